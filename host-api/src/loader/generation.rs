//! A generation is one build with one configuration. A task stays on the generation that it began on.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use abi_stable::std_types::RString;
use parking_lot::Mutex;
use tracing::Level;

use super::instance::Instance;
use super::log;
use crate::abi::State;
use crate::{Feedback, Hook, PostTask, PreTask, Status};

/// A task that is silent for this long is taken to be abandoned: longer than a slow tool call or a person's pause.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);
/// Far more tasks than one process runs at once. Past it, the least recently heard are forgotten.
const MAX_TASKS: usize = 50_000;
/// Each holds its threads and indexes, so tasks that never end may keep only this many alive.
const MAX_OUTGOING: usize = 8;

pub struct Generation {
    pub instance: Instance,
    /// A `pre_tool` that this generation fails to evaluate is denied.
    pub guarded: bool,
    idle: AtomicBool,
    has_failed: AtomicBool,
    /// When each running task was last heard of, by the hash of its id, which may be of any length.
    tasks: Mutex<HashMap<u64, Instant>>,
}

impl Generation {
    pub fn new(instance: Instance, guarded: bool) -> Self {
        Self { instance, guarded, idle: false.into(), has_failed: false.into(), tasks: Mutex::default() }
    }

    /// Asks the library how it is doing, and remembers whether hooks can skip it.
    pub fn state(&self) -> State {
        let state = self.instance.state().unwrap_or_else(|cause| State {
            status: Status { active: false, reason: format!("the library failed: {cause}") },
            idle: false,
            broken: true,
        });
        self.idle.store(state.idle, Ordering::Relaxed);
        state
    }

    pub fn call(&self, hook: &str, request: &str) -> Result<RString, String> {
        self.instance.hook(request).map_err(|cause| {
            let failure = format!("the library failed in `{hook}`: {cause}");
            if !self.has_failed.swap(true, Ordering::Relaxed) {
                log(Level::WARN, &format!("{failure}. Please report this; later failures are not logged"));
            }
            failure
        })
    }

    fn hear(&self, task: u64, now: Instant) {
        let mut tasks = self.tasks.lock();
        if tasks.len() >= MAX_TASKS {
            let mut times: Vec<Instant> = tasks.values().copied().collect();
            let median = *times.select_nth_unstable(MAX_TASKS / 2).1;
            tasks.retain(|_, heard| *heard > median);
        }
        tasks.insert(task, now);
    }
}

/// The generations of one rail.
#[derive(Default)]
pub struct Generations {
    /// Takes new tasks.
    pub current: Option<Arc<Generation>>,
    /// Finish their tasks; oldest first.
    pub outgoing: Vec<Arc<Generation>>,
    hasher: RandomState,
}

impl Generations {
    pub fn replace_current(&mut self, next: Option<Generation>) {
        self.outgoing.extend(std::mem::replace(&mut self.current, next.map(Arc::new)));
    }

    /// Whether every hook would give its neutral reply.
    pub fn are_idle(&self) -> bool {
        self.current.iter().chain(&self.outgoing).all(|generation| generation.idle.load(Ordering::Relaxed))
    }

    /// The generation that answers this hook.
    pub fn route(&self, hook: &str, task: Option<&str>, now: Instant) -> Option<Arc<Generation>> {
        let Some(task) = task.map(|id| self.hasher.hash_one(id)) else { return self.current.clone() };
        let mut began_on = self.outgoing.iter().find(|generation| generation.tasks.lock().contains_key(&task));
        if let Some(earlier_use) = began_on.take_if(|_| hook == PreTask::NAME) {
            earlier_use.tasks.lock().remove(&task);
        }
        let generation = began_on.or(self.current.as_ref())?;
        match hook {
            PostTask::NAME => drop(generation.tasks.lock().remove(&task)),
            Feedback::NAME => {}
            _ => generation.hear(task, now),
        }
        Some(Arc::clone(generation))
    }

    /// Takes out the generations that are due to close. None of them is inside a hook, so the caller's drop closes
    /// them, and no hook ever waits for that.
    pub fn take_finished(&mut self, now: Instant) -> Vec<Arc<Generation>> {
        for generation in &self.outgoing {
            generation.tasks.lock().retain(|_, heard| now.duration_since(*heard) < ABANDONED_AFTER);
        }
        let mut busy: Vec<_> = self.outgoing.iter().filter(|old| !old.tasks.lock().is_empty()).collect();
        busy.sort_by_cached_key(|old| old.tasks.lock().values().max().copied());
        for quietest in &busy[..busy.len().saturating_sub(MAX_OUTGOING)] {
            quietest.tasks.lock().clear();
        }
        self.outgoing.extract_if(.., |old| Arc::strong_count(old) == 1 && old.tasks.lock().is_empty()).collect()
    }
}
