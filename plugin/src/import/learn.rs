//! Learns from files. A recorded run passes through the same task and the same miners as a live one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use ttse_host_api::{Advice, Host, Scope};

use super::run::{Event, Run};
use super::statement::Source;
use super::{Inputs, Item, Problems, Progress, reader};
use crate::asset::scope_of_words;
use crate::bank::spool::Entry;
use crate::bank::{Bank, BankError};
use crate::clock::Time;
use crate::config::Config;
use crate::episode::secret::Masker;
use crate::episode::{Episode, EpisodeId};
use crate::induce::{self, reflect::Reflector};
use crate::rail::conversation::evidence;
use crate::services::llm::Llm;
use crate::verify::{Gives, Task};

/// Runs for each transaction: enough to share its cost, few enough to let a live rail's writes in.
const BATCH_RUNS: usize = 128;
const BATCH_BYTES: usize = 8 * 1024 * 1024;
/// A conversation's tasks are close together in a log, so older ones can be let go.
const MOST_CONVERSATIONS: usize = 1_024;
/// Enough to tell a person where their experience went.
const MOST_WORKSPACES: usize = 100;

/// What came of it.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    /// Runs that were new to the bank.
    pub runs: usize,
    pub runs_already_learned: usize,
    pub calls: usize,
    pub failed_calls: usize,
    /// Documents and WorkSwarm banks.
    pub documents: usize,
    pub statements_added: usize,
    pub statements_retired: usize,
    pub workspaces: std::collections::BTreeSet<String>,
    pub problems: Problems,
}

pub fn learn(
    bank: &Bank,
    config: &Config,
    inputs: &Inputs,
    tell: &mut dyn FnMut(Progress),
) -> Result<Summary, BankError> {
    let mut student = Student {
        bank,
        config,
        masker: Arc::new(Masker::new(&config.redact)),
        llm: Llm::configured(&config.llm, &Host::default()),
        batch: Vec::new(),
        batch_bytes: 0,
        conversations: FxHashMap::default(),
        summary: Summary::default(),
    };
    let problems = inputs.read(tell, |path, item| match item {
        Item::Run(run) => student.run(*run),
        Item::Statements(statements) => {
            let source = Source::new(path, statements, &scope_of_words(&inputs.scope), &student.masker, Time::now());
            student.source(source, &inputs.scope)
        }
        _ => Ok(()),
    })?;
    student.commit()?;
    // Last, so that a slow model holds up none of the mining.
    if let Some(llm) = student.llm.filter(|_| student.summary.runs + student.summary.runs_already_learned > 0) {
        tell(Progress::Reflecting);
        Reflector::new(llm, student.masker).catch_up(bank)?;
    }
    Ok(Summary { problems, ..student.summary })
}

struct Student<'a> {
    bank: &'a Bank,
    config: &'a Config,
    masker: Arc<Masker>,
    /// Given up when it fails, so that a time-out is not waited for again and again.
    llm: Option<Llm>,
    batch: Vec<Entry>,
    batch_bytes: usize,
    /// The actions that have succeeded in each conversation.
    conversations: FxHashMap<(Scope, String), Vec<String>>,
    summary: Summary,
}

impl Student<'_> {
    fn source(&mut self, mut source: Source, scope: &Scope) -> Result<(), BankError> {
        self.note_workspace(scope);
        self.summary.documents += 1;
        if let Some(llm) = &self.llm
            && let Err(error) = reader::annotate(llm, self.bank, &mut source)?
        {
            tracing::warn!("learning goes on without the model: {}", self.masker.mask(&error.to_string()));
            self.llm = None;
        }
        self.bank.write(|ledger| source.commit(ledger, &mut self.summary))
    }

    fn run(&mut self, run: Run) -> Result<(), BankError> {
        self.note_workspace(&run.begin.scope);
        let episode = self.replay(run)?;
        self.batch.push(Entry::Episode(episode));
        if self.batch.len() >= BATCH_RUNS || self.batch_bytes >= BATCH_BYTES { self.commit() } else { Ok(()) }
    }

    /// The episode that the rail would have recorded, had it been watching and saying nothing.
    fn replay(&mut self, run: Run) -> Result<Episode, BankError> {
        let mut workspace = self.bank.workspace(&run.begin.scope.workspace);
        if !workspace.is_loaded() {
            workspace = self.bank.load(&run.begin.scope.workspace)?;
        }
        let id = identify(&run, workspace.hash_key.get().unwrap_or(&[0; 32]))?;
        let conversation = run.begin.conversation.clone().map(|name| (run.begin.scope.clone(), name));
        let earlier = conversation.as_ref().and_then(|key| self.conversations.remove(key)).unwrap_or_default();
        let mut task = Task::begin(run.begin, earlier, workspace, self.masker.clone());
        task.gives = Gives { prompts: false, warnings: false };
        if task.episode.task.is_empty() {
            task.episode.task = id.0.clone();
        }
        task.episode.id = id;
        // Old evidence must keep its date, or it would undo what the rail has seen since.
        let mut clock = run.started_at.or(run.ended_at);
        let started_at = clock;
        let is_read = |tool: &str| !self.config.ignores(tool);
        for (event, at) in &run.events {
            clock = clock.map(|before| Time(before.0 + 1)).max(*at);
            match event {
                Event::Turn(text) => drop(task.hear(text)),
                Event::Call(call, site) => {
                    if let Some(call) = evidence::before(call, site.as_deref()).filter(|it| is_read(&it.tool)) {
                        task.before(&call, Advice::default());
                    }
                }
                Event::Result(result, site) => {
                    for result in evidence::after(result, site.as_deref()).iter().filter(|it| is_read(&it.tool)) {
                        let index = task.episode.steps.len();
                        task.after(result);
                        if let Some((step, at)) = task.episode.steps.get_mut(index).zip(clock) {
                            step.at = at;
                        }
                    }
                }
            }
        }
        if self.conversations.len() >= MOST_CONVERSATIONS {
            self.conversations.clear();
        }
        self.conversations.extend(conversation.map(|key| (key, task.actions())));
        self.batch_bytes += task.bytes();
        let episode = task.finish(run.end);
        let ended_at = run.ended_at.max(started_at).unwrap_or(episode.ended_at);
        Ok(Episode { recorded: true, started_at: started_at.unwrap_or(ended_at), ended_at, ..episode })
    }

    fn commit(&mut self) -> Result<(), BankError> {
        let given = self.batch.len();
        let learned = induce::learn(self.bank, std::mem::take(&mut self.batch))?;
        self.batch_bytes = 0;
        self.summary.runs += learned.len();
        self.summary.runs_already_learned += given - learned.len();
        for step in learned.iter().flat_map(|episode| &episode.steps) {
            self.summary.calls += 1;
            self.summary.failed_calls += usize::from(!step.succeeded());
        }
        Ok(())
    }

    fn note_workspace(&mut self, scope: &Scope) {
        if self.summary.workspaces.len() < MOST_WORKSPACES {
            self.summary.workspaces.insert(scope.workspace.clone());
        }
    }
}

/// The same run has the same id, whichever file and format it came in. The hash is keyed, since the run may hold secrets.
fn identify(run: &Run, key: &[u8; 32]) -> Result<EpisodeId, BankError> {
    let content = serde_json::to_vec(&(&run.begin, &run.events, run.started_at))?;
    Ok(EpisodeId(blake3::keyed_hash(key, &content).to_hex()[..32].to_owned()))
}
