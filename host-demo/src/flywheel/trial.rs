//! `host-demo attribution`: runs tasks with known causes of failure injected, and scores the gate's verdicts.

use std::fs;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use ttse_host_api::{Flush, Mount, Order, Rail, Usage};

use super::clerk::Clerk;
use super::desk::{self, Desk};
use super::faults::{Fault, Scenario};
use super::held_out::HELD_OUT;
use super::tuned::TUNED;
use super::{govern, id, propose, waiting, words};
use crate::agent::{Agent, Call, Context, Job, Mind, Move};
use crate::environment::Environment;
use crate::explorer::Explorer;
use crate::task::{Errand, Task};
use crate::tools::Outcome;

/// Enough healthy runs for a skill and a playbook.
const HEALTHY_RUNS: usize = 9;
const LAYERS: [&str; 3] = ["memory", "skill", "playbook"];

/// How the gate did on one scenario.
#[derive(Serialize)]
pub struct Score {
    pub scenario: &'static str,
    pub held_out: bool,
    pub cause: &'static str,
    pub verdicts: Vec<String>,
    /// The runs whose verdict named the right layer, or rightly named none.
    pub right: usize,
    /// The runs after which a FACT or TIP was blamed, a procedure doubted, or a change proposed or revised.
    pub updates: usize,
}

pub fn measure(rail: &Rail, runs: usize, with_held_out: bool) -> Result<Vec<Score>> {
    let held_out = HELD_OUT.iter().filter(|_| with_held_out).map(|scenario| (scenario, true));
    let scenarios = TUNED.iter().map(|scenario| (scenario, false)).chain(held_out);
    scenarios.map(|(scenario, held_out)| Ok(Score { held_out, ..score(rail, scenario, runs)? })).collect()
}

/// Each scenario has a workspace and a shop of its own.
fn score(rail: &Rail, scenario: &Scenario, runs: usize) -> Result<Score> {
    let (shop, name) = (Environment::new()?, scenario.name);
    let mut workspace = name.to_owned();
    let is_in_shop =
        scenario.faults.iter().any(|fault| matches!(fault, Fault::Table(..) | Fault::Column(..) | Fault::Moved));
    let mut procedures = if is_in_shop { Vec::new() } else { prepare_desk(rail, &shop, scenario, &workspace)? };
    let mut score =
        Score { scenario: name, held_out: false, cause: scenario.blame, verdicts: Vec::new(), right: 0, updates: 0 };
    let mut known = waiting(rail, &workspace)?;
    for turn in 0..runs {
        let (task, injection) = (format!("{name} {turn}"), Injection { faults: scenario.faults, turn });
        let solved = if is_in_shop {
            in_shop(rail, &shop, &task, injection)?
        } else {
            let desk = Desk { workspace: &workspace, ..Desk::new(desk::request(HEALTHY_RUNS + turn), &shop, rail) };
            let mind = Erring { mind: &Clerk { seed: 0 }, injection, is_hasty: false };
            Agent { mind: &mind, rail }.run(&task, &mut Broken { job: desk, injection }, || ())?.solved
        };
        ensure!(!solved, "`{name}` did not make its task fail");
        let blame = words(&govern(rail, Order::Attribution { task })?["blame"]).to_owned();
        let layer = |blame: &str| LAYERS.iter().position(|layer| *layer == blame);
        score.right += usize::from(layer(&blame) == layer(scenario.blame));
        let news: Vec<Value> = waiting(rail, &workspace)?;
        let is_update = |proposal: &Value| {
            known.iter().all(|old| old["version"] != proposal["version"] || old["id"] != proposal["id"])
        };
        score.updates += usize::from(blame == "memory" || news.iter().any(is_update));
        score.verdicts.push(blame);
        known = news;
        // The next run needs the same fault in place, and a doubted procedure is out of use, so it starts afresh.
        if known.iter().any(|proposal| procedures.contains(&id(proposal))) {
            workspace = format!("{name} after {turn}");
            procedures = prepare_desk(rail, &shop, scenario, &workspace)?;
            known = waiting(rail, &workspace)?;
        }
    }
    Ok(score)
}

/// Learns and approves the desk's skill and playbook, with the scenario's edits. Returns their ids.
fn prepare_desk(rail: &Rail, shop: &Environment, scenario: &Scenario, workspace: &str) -> Result<Vec<String>> {
    for number in 0..HEALTHY_RUNS {
        let mut desk = Desk { workspace, ..Desk::new(desk::request(number), shop, rail) };
        Agent { mind: &Clerk { seed: 0 }, rail }.run("healthy", &mut desk, || ())?;
    }
    let mut approved = Vec::new();
    for kind in ["skill", "playbook"] {
        let proposal = propose(rail, workspace, kind)?;
        govern(rail, Order::Approve { id: id(&proposal) })?;
        approved.push(proposal);
    }
    for proposal in &approved {
        let text = scenario.faults.iter().fold(words(&proposal["text"]).to_owned(), edited);
        if text != proposal["text"] {
            govern(rail, Order::Edit { id: id(proposal), text })?;
            govern(rail, Order::Replay { id: id(proposal) })?;
            govern(rail, Order::Approve { id: id(proposal) })?;
        }
    }
    Ok(approved.iter().map(id).collect())
}

fn edited(text: String, fault: &Fault) -> String {
    match *fault {
        Fault::Mounts(old, new) => text.replace(old, new),
        Fault::Unchecked(checkpoint) => text.replace(checkpoint, "it succeeds"),
        Fault::Without(tool) => {
            let mut lines: Vec<&str> = text.lines().collect();
            if let Some(at) = lines.iter().position(|line| line.contains(&format!(". Call `{tool}`"))) {
                lines.drain(at..at + 2);
            }
            lines.join("\n")
        }
        _ => text,
    }
}

/// The explorer learns a FACT, the shop changes, and the explorer has no time to recover. Each run has a workspace
/// of its own, since the rail stops believing in a place that keeps changing.
fn in_shop(rail: &Rail, shop: &Environment, id: &str, injection: Injection) -> Result<bool> {
    let pages = ["handbook/returns-policy.md", "handbook/returns-terms.md"].map(|page| shop.files().join(page));
    let (now, next) = (injection.turn % 2, 1 - injection.turn % 2);
    let (request, renaming) = match injection.faults[0] {
        Fault::Table(request, names) => (request, Some(format!("{} RENAME TO {}", names[now], names[next]))),
        Fault::Column(request, table, names) => {
            (request, Some(format!("{table} RENAME {} TO {}", names[now], names[next])))
        }
        _ => ("What does the handbook say about returns?", None),
    };
    // No answer is this number, so the healthy run teaches FACTs and no example.
    let task = Task::question(request, u32::MAX);
    let errand = || Errand { workspace: id, ..Errand::new(&task, shop) };
    Agent { mind: &Explorer, rail }.run("healthy", &mut errand(), || ())?;
    rail.call(&Flush {});
    match renaming {
        Some(renaming) => shop.alter(&format!("ALTER TABLE {renaming}"))?,
        None => fs::rename(&pages[now], &pages[next])?,
    }
    let mind = Erring { mind: &Explorer, injection, is_hasty: true };
    Ok(Agent { mind: &mind, rail }.run(id, &mut Broken { job: errand(), injection }, || ())?.solved)
}

#[derive(Clone, Copy)]
struct Injection {
    faults: &'static [Fault],
    turn: usize,
}

impl Injection {
    fn pick(self, choices: &[&'static str]) -> &'static str {
        choices[self.turn % choices.len()]
    }
}

/// A job whose tools have the faults.
struct Broken<J> {
    job: J,
    injection: Injection,
}

impl<J: Job> Job for Broken<J> {
    fn request(&self) -> &str {
        self.job.request()
    }

    fn workspace(&self) -> &str {
        self.job.workspace()
    }

    fn offers(&self) -> Vec<Mount> {
        self.job.offers()
    }

    fn call(&mut self, tool: &str, args: &Value) -> Outcome {
        let pick = |choices| self.injection.pick(choices);
        let injected = self.injection.faults.iter().find_map(|fault| match *fault {
            Fault::Fails(tools, errors) if pick(tools) == tool => Some(Err(pick(errors).to_owned())),
            Fault::Answers(own, results) if own == tool => Some(Ok(pick(results).to_owned())),
            _ => None,
        });
        injected.unwrap_or_else(|| self.job.call(tool, args))
    }

    fn is_solved(&self, answer: &str) -> bool {
        self.job.is_solved(answer)
    }
}

/// A mind that has the faults. A hasty one gives up after a failed call and one more look.
struct Erring<'a> {
    mind: &'a dyn Mind,
    injection: Injection,
    is_hasty: bool,
}

impl Mind for Erring<'_> {
    fn label(&self) -> String {
        self.mind.label()
    }

    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)> {
        if let Some(failed) = context.steps().position(|step| step.failed).filter(|_| self.is_hasty) {
            let look = Call { id: "look".into(), tool: "list_dir".into(), args: json!({"path": "."}) };
            let has_looked = context.steps().count() > failed + 1;
            return Ok((if has_looked { Move::Answer("I give up.".into()) } else { Move::Calls(vec![look]) }, None));
        }
        let (mut next, usage) = self.mind.decide(context)?;
        for fault in self.injection.faults {
            let Move::Calls(calls) = &mut next else { break };
            match *fault {
                Fault::Garbles(tool, forms) if calls[0].tool == tool => {
                    let form = self.injection.pick(forms);
                    calls[0].args = serde_json::from_str(form).unwrap_or_else(|_| form.into());
                }
                Fault::Miscalls(tool, name) if calls[0].tool == tool => {
                    if !name.is_empty() && context.steps().all(|step| step.call.tool != name) {
                        calls[0].tool = name.into();
                        continue;
                    }
                    let experience = context.experience.replace(&format!(". Call `{tool}`"), "");
                    next = self.mind.decide(&Context { experience, ..context.clone() })?.0;
                }
                _ => {}
            }
        }
        Ok((next, usage))
    }
}

/// The scores as a table, and their totals.
pub fn report(scores: &[Score]) -> String {
    let mut lines = vec![format!("{:42}{:11}{:>7}{:>9}", "scenario", "cause", "right", "updates")];
    for (title, held_out) in [("tuned", false), ("held out", true)] {
        let own: Vec<&Score> = scores.iter().filter(|score| score.held_out == held_out).collect();
        let row = |it: &&Score| {
            format!("{:42}{:11}{:>4}/{:<2}{:>9}", it.scenario, it.cause, it.right, it.verdicts.len(), it.updates)
        };
        lines.extend(own.iter().map(row));
        let sum = |cause: Option<&str>, of: fn(&Score) -> usize| -> usize {
            own.iter().filter(|it| cause.is_none_or(|cause| it.cause == cause)).map(|it| of(it)).sum()
        };
        let (runs, outside) = (|it: &Score| it.verdicts.len(), Some("external"));
        let (right, updates) = (sum(None, |it| it.right), sum(outside, |it| it.updates));
        let (all, external) = (sum(None, runs), sum(outside, runs));
        lines.push(format!(
            "{title}: {right} of {all} right; {updates} of {external} external causes led to an update\n"
        ));
    }
    lines.join("\n")
}
