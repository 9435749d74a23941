//! What the rail would have foreseen in recorded runs. They are played in order to a real rail on an empty, temporary
//! bank, so each is judged only by the runs before it.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use ttse_host_api::{Host, PostTask, PostTool, PreAnswer, PreTask, PreTool, Recall, UserTurn, Verdict};

use super::run::{Event, Run};
use super::{Inputs, Item, Problems, Progress};
use crate::asset::{Asset, AssetId};
use crate::bank::{Bank, BankError};
use crate::config::Config;
use crate::episode::finding::Finding;
use crate::episode::{Denial, Episode, Step};
use crate::rail::Rail;
use crate::text::head;

/// How much of a call or a result an example shows.
const EXAMPLE_BYTES: usize = 300;

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("cannot make a temporary bank: {0}")]
    Folder(#[from] std::io::Error),
    #[error("the rail cannot start: {0}")]
    Rail(String),
    #[error("an ontology pack does not load, so every call would be denied: {0}")]
    Pack(String),
}

#[derive(Debug, Default, Serialize)]
pub struct Foresight {
    pub runs: usize,
    /// Documents and WorkSwarm banks, which play no part.
    pub documents: usize,
    pub calls: usize,
    pub failed_calls: usize,
    /// Failed calls that would have been warned of before they ran.
    pub flagged: Cases,
    /// Warnings on calls that went on to succeed.
    pub false_alarms: Cases,
    /// Successful calls that listed names: tables, columns, files, flags.
    pub lookups: usize,
    /// Look-ups of which every name was in the task's prompt already.
    pub known_lookups: Cases,
    /// Calls and answers that the ontology would have denied.
    pub denied: Cases,
    /// The characters of prompts, warnings and notes that this would have cost.
    pub injected_chars: usize,
    pub problems: Problems,
}

#[derive(Debug, Default, Serialize)]
pub struct Cases {
    pub count: usize,
    /// The first few.
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize)]
pub struct Example {
    pub file: String,
    /// Where the run starts.
    pub line: usize,
    pub call: String,
    pub result: String,
    /// What the agent would have been told.
    pub told: String,
}

/// Keeps up to `examples` of each kind of case. No model is asked, and nothing of the configured bank is opened.
pub fn evaluate(
    config: Config,
    inputs: &Inputs,
    examples: usize,
    tell: &mut dyn FnMut(Progress),
) -> Result<Foresight, EvalError> {
    let folder = tempfile::tempdir()?;
    let Config { inject_budget_chars, inject_kinds, redact, ignore_tools, ontology, base_dir, .. } = config;
    let (bank, unset) = (Some(folder.path().display().to_string()), Config::default());
    let config = Config {
        enabled: true,
        dream_enabled: false,
        bank,
        inject_budget_chars,
        inject_kinds,
        redact,
        ignore_tools,
        ontology,
        base_dir,
        ..unset
    };
    let rail = Rail::open(config, Host::default());
    let bank = rail.bank().ok_or_else(|| EvalError::Rail(rail.status().reason))?;
    if let Some(error) = bank.packs().current().files.iter().find_map(|file| file.error.clone()) {
        return Err(EvalError::Pack(error));
    }
    let mut foresight = Foresight::default();
    let problems = inputs.read(tell, |file, item| {
        match item {
            Item::Run(run) => foresight.count(file, play(&rail, bank, *run, foresight.runs)?, examples),
            _ => foresight.documents += 1,
        }
        Ok::<_, BankError>(())
    })?;
    Ok(Foresight { problems, ..foresight })
}

/// A run, as the rail saw it.
struct Played {
    line: usize,
    episode: Episode,
    /// What it was told after each of the user's turns.
    told: Vec<Told>,
}

struct Told {
    prompt: String,
    assets: Vec<Arc<Asset>>,
}

fn play(rail: &Rail, bank: &Bank, run: Run, number: usize) -> Result<Played, BankError> {
    let (id, workspace) = (number.to_string(), bank.load_searchable(&run.begin.scope.workspace)?);
    let hear = |Recall { prompt, items, .. }| {
        let shelf = workspace.shelf.read();
        let assets = items.into_iter().filter_map(|item| shelf.get(&AssetId(item.id)).cloned()).collect();
        Told { prompt: prompt.to_lowercase(), assets }
    };
    let mut told = vec![hear(rail.pre_task(PreTask { task: id.clone(), ..run.begin }))];
    for (event, _) in run.events {
        let task = id.clone();
        match event {
            Event::Turn(text) => told.push(hear(rail.user_turn(&UserTurn { task, text }))),
            Event::Call(call, site) => drop(rail.pre_tool_at(&PreTool { task, ..call }, site.as_deref())),
            Event::Result(result, site) => drop(rail.post_tool_at(&PostTool { task, ..result }, site.as_deref())),
        }
    }
    if let Some(answer) = run.end.answer.clone() {
        rail.pre_answer(&PreAnswer { task: id.clone(), answer, claims: Vec::new() });
    }
    rail.post_task(PostTask { task: id.clone(), ..run.end });
    rail.flush();
    let mut stored =
        bank.read(|ledger| ledger.bodies("SELECT body FROM episodes WHERE task = $1", &[id.as_str().into()]))?;
    Ok(Played { line: run.line, episode: stored.pop().unwrap_or_default(), told })
}

impl Foresight {
    fn count(&mut self, file: &Path, Played { line, episode, told }: Played, most: usize) {
        let add = |cases: &mut Cases, call: &str, result: &str, told: &str| {
            cases.count += 1;
            let [call, result] = [call, result].map(|text| head(text, EXAMPLE_BYTES).to_owned());
            let example = || Example { file: file.display().to_string(), line, call, result, told: told.to_owned() };
            cases.examples.extend((cases.count <= most).then(example));
        };
        self.runs += 1;
        self.calls += episode.steps.len();
        self.injected_chars += episode.injected_chars;
        for (index, step) in episode.steps.iter().enumerate() {
            self.failed_calls += usize::from(!step.succeeded());
            let cases = match step.verdict {
                Verdict::Warn if step.succeeded() => Some(&mut self.false_alarms),
                Verdict::Warn => Some(&mut self.flagged),
                Verdict::Allow | Verdict::Deny => None,
            };
            if let Some(cases) = cases {
                add(cases, &step.call_text(), &step.output, step.warning.as_deref().unwrap_or_default());
            }
            if step.findings.iter().any(|finding| matches!(finding, Finding::Listed { .. })) {
                self.lookups += 1;
                let turns = episode.turns.partition_point(|turn| turn.after_steps <= index);
                if let Some(fact) = known(step, &told[..turns.min(told.len())]) {
                    add(&mut self.known_lookups, &step.call_text(), &step.output, &fact.text);
                }
            }
        }
        for Denial { tool, args, message, .. } in &episode.denials {
            match tool {
                Some(tool) => add(&mut self.denied, &format!("{tool} {args}"), "", message),
                None => add(&mut self.denied, "the answer", episode.answer.as_deref().unwrap_or_default(), message),
            }
        }
    }
}

/// The FACT that had told the task all that a look-up showed. A prompt may show a long listing only in part.
fn known<'a>(step: &Step, told: &'a [Told]) -> Option<&'a Arc<Asset>> {
    let telling = |finding: &Finding| {
        let Finding::Listed { place, names, .. } = finding else { return None };
        let has_all = |fact: &&Arc<Asset>| {
            fact.listing()
                .is_some_and(|known| known.place == *place && names.iter().all(|name| known.member(name).is_some()))
        };
        let shows_all = |told: &&Told| names.iter().all(|name| told.prompt.contains(&name.to_lowercase()));
        Some(told.iter().filter(shows_all).find_map(|told| told.assets.iter().find(has_all)))
    };
    step.findings.iter().filter_map(telling).collect::<Option<Vec<_>>>()?.pop()
}
