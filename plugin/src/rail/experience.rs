//! The hooks of a rail that has a working bank. They only route: to recall, to the running task, and to the spool.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ttse_host_api::{Advice, Consult, Host, PostTask, PostTool, PreTask, PreTool, Recall, UserTurn};

use super::models::Models;
use super::tasks::{Handle, Running, Tasks};
use super::{Abilities, RailError};
use crate::asset::Kind;
use crate::asset::terms::REQUEST_BYTES;
use crate::bank::spool::Entry;
use crate::bank::{Bank, BankError, Workspace};
use crate::clock::Time;
use crate::config::Config;
use crate::dream::Dreamer;
use crate::episode::feedback::Feedback;
use crate::episode::secret::Masker;
use crate::induce::learner::Learner;
use crate::recall::Query;
use crate::text::digest;
use crate::verify::{Gives, Task};

/// How long a task waits for its workspace's first load. After that it starts without experience.
const FIRST_LOAD: Duration = Duration::from_secs(2);

pub struct Experience {
    config: Arc<Config>,
    pub bank: Arc<Bank>,
    pub learner: Learner,
    pub dreamer: Arc<Dreamer>,
    models: Models,
    host: Host,
    masker: Arc<Masker>,
    tasks: Arc<Mutex<Tasks>>,
}

impl Experience {
    pub fn open(config: Arc<Config>, host: &Host) -> Result<Self, RailError> {
        let bank = Arc::new(Bank::unconnected(&config)?);
        // A database that is down will be back, and the learner reports it meanwhile.
        let outage = match bank.follow() {
            Err(error @ BankError::Down(_)) => Some(error),
            opened => opened.map(|()| None)?,
        };
        let tasks = Arc::new(Mutex::new(Tasks::default()));
        let (idle_bank, idle_tasks) = (bank.clone(), tasks.clone());
        let learner = Learner::start(bank.clone(), move || {
            let idle = idle_tasks.lock().remove_idle();
            idle.iter().for_each(|handle| drop(close(&idle_bank, &idle_tasks, handle, PostTask::default())));
        })?;
        outage.iter().for_each(|error| learner.complain(error));
        let dreamer = Arc::new(Dreamer::new(bank.clone(), config.clone(), host));
        let scheduled = dreamer.clone();
        learner.every(Duration::from_secs(1), move || scheduled.dream_if_due());
        let masker = Arc::new(Masker::new(&config.redact));
        let models = Models::start(&config, host, &bank, &masker, &learner);
        Ok(Self { host: host.clone(), masker, models, config, bank, learner, dreamer, tasks })
    }

    pub fn evolver(&self) -> crate::evolve::Evolver<'_> {
        crate::evolve::Evolver::new(&self.bank, &self.config).hosted(&self.host)
    }

    pub fn pre_task(&self, request: PreTask, abilities: Abilities) -> Recall {
        self.begin(request, abilities, |_| {})
    }

    /// `prepare` gets the task before it is told anything.
    pub fn begin(&self, request: PreTask, abilities: Abilities, prepare: impl FnOnce(&mut Task)) -> Recall {
        // An id that is used again ends the task that had it.
        self.post_task(PostTask { task: request.task.clone(), ..PostTask::default() });
        let Some(switches) = self.config.switches(request.mode.as_deref().unwrap_or("agent")) else {
            return Recall::default();
        };
        let id = request.task.clone();
        let earlier = request
            .conversation
            .as_ref()
            .map(|conversation| self.tasks.lock().earlier_actions(&request.scope, conversation));
        let workspace = self.workspace(&request.scope.workspace);
        let mut task = Task::begin(request, earlier.unwrap_or_default(), workspace, self.masker.clone());
        let draw = digest(&format!("holdout {}", task.episode.witness()));
        task.episode.holdout = if switches.inject { self.config.holdout } else { 0.0 };
        task.episode.held_out = f64::from(draw) < task.episode.holdout * 2f64.powi(32);
        let injects = switches.inject && !task.episode.held_out;
        task.gives =
            Gives { prompts: injects && abilities.prompts, warnings: injects && abilities.gates && abilities.reports };
        task.kinds = self.config.inject_kinds.clone();
        prepare(&mut task);
        let request = task.episode.request().to_owned();
        let handle = Arc::new(Mutex::new(Running { task, evolves: switches.evolve && abilities.reports }));
        self.tasks.lock().insert(id.clone(), handle);
        self.with_task(&id, |running| self.tell(&mut running.task, &request))
    }

    pub fn user_turn(&self, turn: &UserTurn) -> Recall {
        self.with_task(&turn.task, |running| {
            let text = running.task.hear(&turn.text);
            self.tell(&mut running.task, &text)
        })
    }

    /// `guard` is the verdict of whatever else has a say in the call.
    pub fn pre_tool(&self, request: &PreTool, guard: Advice) -> Advice {
        let advise = |running: &mut Running| {
            (!self.config.ignores(&request.tool)).then(|| running.task.before(request, guard.clone()))
        };
        self.with_task(&request.task, advise).unwrap_or(guard)
    }

    pub fn denied(&self, task: &str, call: Option<&PreTool>, rules: Vec<String>, message: &str) {
        if !call.is_some_and(|call| self.config.ignores(&call.tool)) {
            self.with_task(task, |running| running.task.denied(call, rules, message));
        }
    }

    pub fn post_tool(&self, result: &PostTool) -> Option<String> {
        if self.config.ignores(&result.tool) {
            return None;
        }
        self.with_task(&result.task, |running| {
            let (note, alarm) = running.task.after(result);
            alarm.filter(|_| running.evolves).into_iter().for_each(|alarm| self.learner.raise(alarm));
            note
        })
    }

    pub fn post_task(&self, end: PostTask) {
        let handle = self.tasks.lock().remove(&end.task);
        if let Some(handle) = handle {
            self.close(&handle, end);
        }
    }

    pub fn feedback(&self, given: &ttse_host_api::Feedback) {
        let Some(mut feedback) = Feedback::read(given, &self.masker, Time::now()) else { return };
        let evolves = self.with_task(&given.task, |running| {
            let episode = &running.task.episode;
            (feedback.episode, feedback.scope) = (Some(episode.id.clone()), Some(episode.scope.clone()));
            Some(running.evolves)
        });
        if !evolves.unwrap_or_else(|| self.config.ever_evolves()) {
            return;
        }
        match self.bank.spool.append(&Entry::Feedback(feedback)) {
            Ok(_) => self.learner.wake(),
            Err(error) => self.learner.complain(&error),
        }
    }

    pub fn consult(&self, request: &Consult) -> Recall {
        let Ok(kind) = request.kind.as_deref().map(str::parse::<Kind>).transpose() else { return Recall::default() };
        let (text, scope) =
            (&self.masker.excerpt(&request.query, REQUEST_BYTES, &mut Default::default()), &request.scope);
        let query = Query::new(text, scope, &self.config);
        let kinds: Vec<Kind> = query.kinds.iter().copied().filter(|it| kind.is_none_or(|kind| kind == *it)).collect();
        let query = Query { most_items: self.config.consult_top_k, kinds: &kinds, ..query };
        self.models.recall(&self.workspace(&scope.workspace), &query)
    }

    /// Runs `hook` on a running task. An unknown task gets the neutral reply.
    pub fn with_task<R: Default>(&self, id: &str, hook: impl FnOnce(&mut Running) -> R) -> R {
        let Some(handle) = self.tasks.lock().get(id) else { return R::default() };
        let mut running = handle.lock();
        let (reply, bytes) = (hook(&mut running), running.task.bytes());
        drop(running);
        let evicted = self.tasks.lock().touch(id, bytes);
        evicted.iter().for_each(|handle| self.close(handle, PostTask::default()));
        reply
    }

    pub fn flush(&self) {
        self.learner.flush();
        self.models.flush().unwrap_or_else(|error| self.learner.complain(&error));
    }

    pub fn finish(&self) {
        self.learner.flush();
        self.models.finish();
        self.dreamer.stop_asking();
    }

    pub fn close_all(&self) {
        let open = self.tasks.lock().remove_all();
        open.iter().for_each(|handle| self.close(handle, PostTask::default()));
    }

    fn workspace(&self, name: &str) -> Arc<Workspace> {
        let workspace = self.bank.workspace(name);
        if !workspace.is_searchable() {
            self.learner.load(name, FIRST_LOAD);
        }
        workspace
    }

    fn tell(&self, task: &mut Task, text: &str) -> Recall {
        if !task.gives.prompts {
            return Recall::default();
        }
        let (scope, told) = (&task.episode.scope, &task.episode.shown);
        let query = Query { told, tools: &task.episode.tools, ..Query::new(text, scope, &self.config) };
        let recall = self.models.recall(&task.workspace, &query);
        task.told(&recall);
        recall
    }

    fn close(&self, handle: &Handle, end: PostTask) {
        match close(&self.bank, &self.tasks, handle, end) {
            Ok(()) => self.learner.wake(),
            Err(error) => self.learner.complain(&error),
        }
    }
}

/// Ends a task, and puts its episode in the spool.
fn close(bank: &Bank, tasks: &Mutex<Tasks>, handle: &Handle, end: PostTask) -> Result<(), BankError> {
    let mut running = handle.lock();
    let episode = running.task.finish(end);
    // A hook that was waiting for this task must not store it again.
    let evolves = std::mem::take(&mut running.evolves);
    if let Some(conversation) = &episode.conversation {
        tasks.lock().remember(episode.scope.clone(), conversation.clone(), running.task.actions());
    }
    if evolves { bank.spool.append(&Entry::Episode(episode)).map(drop) } else { Ok(()) }
}

impl Drop for Experience {
    fn drop(&mut self) {
        self.models.close();
        self.dreamer.stop_asking();
        self.close_all();
    }
}
