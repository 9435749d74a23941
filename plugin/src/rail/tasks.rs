//! The tasks that are running, and their conversations. Both are bounded, whatever a host forgets to end.

use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use ttse_host_api::Scope;

use crate::conversation::IDLE;
use crate::verify::Task;

/// Past either limit, the tasks that have been silent longest are closed.
const MOST_TASKS: usize = 4_096;
const MOST_BYTES: usize = 32 * 1024 * 1024;
const MOST_CONVERSATIONS: usize = 4_096;

/// A task, and whether it is learned from.
pub struct Running {
    pub task: Task,
    pub evolves: bool,
}

pub type Handle = Arc<Mutex<Running>>;

struct Open {
    handle: Handle,
    heard: Instant,
    bytes: usize,
}

#[derive(Default)]
pub struct Tasks {
    open: FxHashMap<String, Open>,
    bytes: usize,
    /// The actions that have succeeded in each conversation, the least recent conversation first.
    conversations: IndexMap<(Scope, String), Vec<String>>,
}

impl Tasks {
    pub fn insert(&mut self, id: String, handle: Handle) {
        self.remove(&id);
        self.open.insert(id, Open { handle, heard: Instant::now(), bytes: 0 });
    }

    pub fn get(&self, id: &str) -> Option<Handle> {
        self.open.get(id).map(|open| open.handle.clone())
    }

    pub fn remove(&mut self, id: &str) -> Option<Handle> {
        let open = self.open.remove(id)?;
        self.bytes -= open.bytes;
        Some(open.handle)
    }

    /// Notes that a task was heard from and has this size. Returns the tasks that must now be closed to make room.
    pub fn touch(&mut self, id: &str, bytes: usize) -> Vec<Handle> {
        if let Some(open) = self.open.get_mut(id) {
            self.bytes = self.bytes + bytes - open.bytes;
            (open.heard, open.bytes) = (Instant::now(), bytes);
        }
        std::iter::from_fn(|| {
            let is_full = self.open.len() > MOST_TASKS || self.bytes > MOST_BYTES;
            let quietest = is_full.then(|| self.open.iter().min_by_key(|(_, open)| open.heard))??.0.clone();
            self.remove(&quietest)
        })
        .collect()
    }

    pub fn remove_idle(&mut self) -> Vec<Handle> {
        self.remove_where(|open| open.heard.elapsed() > IDLE)
    }

    pub fn remove_all(&mut self) -> Vec<Handle> {
        self.remove_where(|_| true)
    }

    fn remove_where(&mut self, is_due: impl Fn(&Open) -> bool) -> Vec<Handle> {
        let due: Vec<_> = self.open.extract_if(|_, open| is_due(open)).map(|(_, open)| open).collect();
        self.bytes -= due.iter().map(|open| open.bytes).sum::<usize>();
        due.into_iter().map(|open| open.handle).collect()
    }

    pub fn earlier_actions(&self, scope: &Scope, conversation: &str) -> Vec<String> {
        self.conversations.get(&(scope.clone(), conversation.to_owned())).cloned().unwrap_or_default()
    }

    pub fn remember(&mut self, scope: Scope, conversation: String, actions: Vec<String>) {
        if self.conversations.len() >= MOST_CONVERSATIONS {
            self.conversations.drain(..MOST_CONVERSATIONS / 4);
        }
        let key = (scope, conversation);
        self.conversations.swap_remove(&key);
        self.conversations.insert(key, actions);
    }
}
