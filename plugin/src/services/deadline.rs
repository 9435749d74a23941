//! Bounds the wait for work that cannot be interrupted, such as a host's function or a model's forward pass.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

/// Work that hangs keeps its thread, so a service that always hangs must not be given threads without end.
const MAX_RUNNING: usize = 32;

/// Why no result came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Late {
    #[error("no answer came in time")]
    TimedOut,
    #[error("the rail is closing")]
    Closed,
    #[error("too many earlier calls have not returned")]
    Busy,
    #[error("the call panicked")]
    Panicked,
}

/// Runs each piece of work on a thread of its own, which the caller can walk away from.
#[derive(Clone, Default)]
pub(crate) struct Calls(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    running: usize,
    closed: bool,
}

impl Calls {
    /// Waits for `work` until `deadline` or [`Calls::close`].
    pub fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Late> {
        let mut state = self.0.state.lock();
        if state.closed {
            return Err(Late::Closed);
        }
        if state.running >= MAX_RUNNING {
            return Err(Late::Busy);
        }
        let (sender, result) = mpsc::channel();
        let shared = self.0.clone();
        // A thread starts with no subscriber but the global one, which a loaded library may not have.
        let log = tracing::dispatcher::get_default(Clone::clone);
        let call = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| tracing::dispatcher::with_default(&log, work)));
            sender.send(outcome.map_err(|_| Late::Panicked)).ok();
            shared.state.lock().running -= 1;
            shared.changed.notify_all();
        };
        thread::Builder::new().name("ttse-model".into()).spawn(call).map_err(|_| Late::Busy)?;
        state.running += 1;
        loop {
            let timed_out = self.0.changed.wait_until(&mut state, deadline).timed_out();
            match result.try_recv() {
                Ok(outcome) => return outcome,
                Err(_) if state.closed => return Err(Late::Closed),
                Err(_) if timed_out => return Err(Late::TimedOut),
                Err(_) => {}
            }
        }
    }

    /// Sleeps until `until` or [`Calls::close`].
    pub fn pause(&self, until: Instant) {
        self.0.changed.wait_while_until(&mut self.0.state.lock(), |state| !state.closed, until);
    }

    /// Ends every wait, and refuses new work.
    pub fn close(&self) {
        self.0.state.lock().closed = true;
        self.0.changed.notify_all();
    }
}
