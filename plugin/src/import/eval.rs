//! What the rail would have foreseen in recorded runs. They are played in order to a real rail on an empty, temporary
//! bank, so each is judged only by the runs before it.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use ttse_host_api::{Advice, Host, PostTask, PostTool, PreAnswer, PreTask, PreTool, Recall, UserTurn, Verdict};

use super::run::{Event, Run};
use super::{Inputs, Item, Problems, Progress};
use crate::Rail;
use crate::asset::{Asset, AssetId};
use crate::bank::{Bank, BankError};
use crate::config::Config;
use crate::episode::finding::Finding;
use crate::episode::{Episode, Step, head};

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
}

#[derive(Debug, Default, Serialize)]
pub struct Foresight {
    pub runs: usize,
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
    let Config { inject_budget_chars, redact, ignore_tools, ontology, base_dir, .. } = config;
    let (bank, unset) = (Some(folder.path().display().to_string()), Config::default());
    let config = Config {
        enabled: true,
        dream_enabled: false,
        bank,
        inject_budget_chars,
        redact,
        ignore_tools,
        ontology,
        base_dir,
        ..unset
    };
    let rail = Rail::open(config, Host::default());
    let bank = rail.bank().ok_or_else(|| EvalError::Rail(rail.status().reason))?;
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
    /// The assets in its prompts, each with how many results had come by then.
    told: Vec<(usize, Arc<Asset>)>,
    on_answer: Advice,
}

fn play(rail: &Rail, bank: &Bank, run: Run, number: usize) -> Result<Played, BankError> {
    let (id, workspace) = (number.to_string(), bank.load_searchable(&run.begin.scope.workspace)?);
    let (mut told, mut results) = (Vec::new(), 0);
    let mut hear = |recall: Recall, results: usize| {
        let shelf = workspace.shelf.read();
        told.extend(recall.items.into_iter().filter_map(|item| Some((results, shelf.get(&AssetId(item.id))?.clone()))));
    };
    hear(rail.pre_task(PreTask { task: id.clone(), ..run.begin }), 0);
    for (event, _) in run.events {
        let task = id.clone();
        match event {
            Event::Turn(text) => hear(rail.user_turn(&UserTurn { task, text }), results),
            Event::Call(call) => drop(rail.pre_tool(&PreTool { task, ..call })),
            Event::Result(result) => {
                rail.post_tool(&PostTool { task, ..result });
                results += 1;
            }
        }
    }
    let ask = |answer| rail.pre_answer(&PreAnswer { task: id.clone(), answer, claims: Vec::new() });
    let on_answer = run.end.answer.clone().map(ask).unwrap_or_default();
    rail.post_task(PostTask { task: id.clone(), ..run.end });
    rail.flush();
    let mut stored =
        bank.read(|ledger| ledger.bodies("SELECT body FROM episodes WHERE task = $1", &[id.as_str().into()]))?;
    Ok(Played { line: run.line, episode: stored.pop().unwrap_or_default(), told, on_answer })
}

impl Foresight {
    fn count(&mut self, file: &Path, Played { line, episode, told, on_answer }: Played, most: usize) {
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
                Verdict::Deny => Some(&mut self.denied),
                Verdict::Warn if step.succeeded() => Some(&mut self.false_alarms),
                Verdict::Warn => Some(&mut self.flagged),
                Verdict::Allow => None,
            };
            if let Some(cases) = cases {
                add(cases, &step.call_text(), &step.output, step.warning.as_deref().unwrap_or_default());
            }
            if step.findings.iter().any(|finding| matches!(finding, Finding::Listed { .. })) {
                self.lookups += 1;
                if let Some(fact) = known(step, &told[..told.partition_point(|(after, _)| *after <= index)]) {
                    add(&mut self.known_lookups, &step.call_text(), &step.output, &fact.text);
                }
            }
        }
        if on_answer.verdict == Verdict::Deny {
            add(&mut self.denied, "the answer", episode.answer.as_deref().unwrap_or_default(), &on_answer.message);
        }
    }
}

/// The FACT that had told the task all that a look-up showed.
fn known<'a>(step: &Step, told: &'a [(usize, Arc<Asset>)]) -> Option<&'a Asset> {
    let telling = |finding: &Finding| {
        let Finding::Listed { place, names, .. } = finding else { return None };
        let has_all = |fact: &&Asset| {
            fact.listing().is_some_and(|listing| {
                listing.place == *place
                    && names.iter().all(|name| listing.known().any(|member| place.role.same(&member.name, name)))
            })
        };
        Some(told.iter().map(|(_, fact)| &**fact).find(has_all))
    };
    step.findings.iter().filter_map(telling).collect::<Option<Vec<_>>>()?.pop()
}
