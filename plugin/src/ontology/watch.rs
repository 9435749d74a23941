//! The guard's background work: it loads edited packs, and checks the bank's assets against them.
//!
//! It has a thread of its own, because the learner's exist only while the bank works.

use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use super::recheck::Recheck;
use super::{Packs, succeeded};
use crate::bank::Bank;

/// Soon enough that an edit is in force by the time its author has switched windows.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// Old conversations are swept about once an hour.
const LOOKS_PER_SWEEP: u64 = 4 * 60 * 60;
/// How long the start waits for the first look, so that the first task is not told what a pack has come to forbid
/// while no rail ran. Enough for some thousands of assets.
const FIRST_LOOK: Duration = Duration::from_millis(250);

pub(super) struct Watch {
    work: Arc<Work>,
    /// Dropping the sender ends the thread.
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

struct Work {
    packs: Arc<Packs>,
    bank: Option<Arc<Bank>>,
    recheck: Mutex<Recheck>,
}

impl Watch {
    pub(super) fn start(packs: Arc<Packs>, bank: Option<Arc<Bank>>) -> Self {
        let work = Arc::new(Work { packs, bank, recheck: Mutex::default() });
        let (stop, stopped) = mpsc::channel();
        let (looked, first_look) = mpsc::sync_channel(1);
        let watched = work.clone();
        let watch = move || {
            let is_wanted = || stopped.try_recv() != Err(mpsc::TryRecvError::Disconnected);
            for looks in 0.. {
                watched.look(is_wanted);
                let _ = looked.try_send(());
                if let Some(bank) = watched.bank.as_deref().filter(|_| looks % LOOKS_PER_SWEEP == 0) {
                    succeeded::sweep(bank);
                }
                if stopped.recv_timeout(LOOK_EVERY) != Err(mpsc::RecvTimeoutError::Timeout) {
                    break;
                }
            }
        };
        let thread = std::thread::Builder::new().name("ttse-ontology".into()).spawn(watch);
        let thread = thread.inspect_err(|error| tracing::warn!("edited ontology packs will not be noticed: {error}"));
        let _ = first_look.recv_timeout(FIRST_LOOK);
        Self { work, thread: thread.ok().map(|thread| (stop, thread)) }
    }

    pub(super) fn look(&self) {
        self.work.look(|| true);
    }
}

impl Work {
    fn look(&self, is_wanted: impl Fn() -> bool) {
        self.packs.refresh();
        let Some(bank) = &self.bank else { return };
        let mut recheck = self.recheck.lock();
        // The learner reports a bank that does not work, and the next look goes on from where this one stopped.
        while is_wanted() && recheck.advance(bank).unwrap_or(false) {}
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
