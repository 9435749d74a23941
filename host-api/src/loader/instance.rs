//! A rail that is open inside a loaded library, and the rule that gives each ledger to one loaded build at a time.
//!
//! Each build holds its own SQLite. Two of them in a process share POSIX locks, so one that closes the file drops the
//! other's locks and corrupts the ledger. The build that opened a rail last owns it; rails of other builds wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use abi_stable::std_types::RString;
use parking_lot::Mutex;

use super::library::Library;
use super::source::Document;
use crate::Host;
use crate::abi::{self, Peer, Setup, State, from_json, to_json, topic};

/// Every open rail of this process, oldest first.
static OPEN: Mutex<Vec<Arc<Seat>>> = Mutex::new(Vec::new());

struct Seat {
    rail: Peer,
    build: blake3::Hash,
    ledger: String,
    released: AtomicBool,
}

/// A rail whose configuration was accepted.
pub struct Configured(Seat);

/// An open rail. Dropping it closes the rail, which waits for its threads.
pub struct Instance(Option<Arc<Seat>>);

impl Configured {
    pub fn new(library: Library, document: &Document, host: &Host) -> Result<Self, String> {
        let lends = [host.llm.as_ref().map(|_| topic::LLM), host.replay.as_ref().map(|_| topic::REPLAY)];
        let setup = to_json(&Setup {
            config: document.text.clone(),
            base_dir: document.base_dir.clone(),
            capabilities: host.capabilities.clone(),
            lends: lends.into_iter().flatten().map(String::from).collect(),
        })?;
        let rail = library.module.configure()(setup.as_str().into(), lend(host.clone())).into_result()?;
        let ledger = abi::send(&rail, topic::LEDGER, "")?.into();
        Ok(Self(Seat { rail, build: library.build, ledger, released: AtomicBool::new(false) }))
    }

    pub fn open(self) -> Result<Instance, String> {
        let (seat, mut open) = (Arc::new(self.0), OPEN.lock());
        let instance = open
            .iter()
            .filter(|other| other.shares_ledger(&seat) && other.build != seat.build)
            .try_for_each(|rival| rival.set_released(true))
            .and_then(|()| abi::send(&seat.rail, topic::OPEN, ""))
            .map(|_| {
                open.push(Arc::clone(&seat));
                Instance(Some(seat))
            });
        hand_back_ledgers(&open);
        instance
    }
}

fn lend(host: Host) -> Peer {
    abi::serve(move |topic, request| match (topic, &host.llm, &host.replay) {
        (topic::LLM, Some(llm), _) => to_json(&llm(from_json(request)?)?),
        (topic::REPLAY, _, Some(replay)) => to_json(&replay(from_json(request)?)?),
        _ => Err(format!("this host does not lend `{topic}`")),
    })
}

/// Lets each waiting rail have its ledger again, if its build is now the owner.
fn hand_back_ledgers(open: &[Arc<Seat>]) {
    for seat in open {
        if open.iter().rfind(|other| other.shares_ledger(seat)).is_some_and(|owner| owner.build == seat.build) {
            let _ = seat.set_released(false);
        }
    }
}

impl Seat {
    fn shares_ledger(&self, other: &Self) -> bool {
        !self.ledger.is_empty() && self.ledger == other.ledger
    }

    fn set_released(&self, released: bool) -> Result<(), String> {
        if self.released.load(Ordering::Relaxed) != released {
            abi::send(&self.rail, if released { topic::RELEASE_LEDGER } else { topic::RECLAIM_LEDGER }, "")?;
            self.released.store(released, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Instance {
    fn send(&self, topic: &str, message: &str) -> Result<RString, String> {
        abi::send(&self.0.as_ref().ok_or("it is closed")?.rail, topic, message)
    }

    pub fn hook(&self, request: &str) -> Result<RString, String> {
        self.send(topic::HOOK, request)
    }

    pub fn state(&self) -> Result<State, String> {
        from_json(&self.send(topic::STATE, "")?)
    }

    /// Whether another build has its ledger.
    pub fn is_waiting(&self) -> bool {
        self.0.as_ref().is_some_and(|seat| seat.released.load(Ordering::Relaxed))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        if let Some(seat) = self.0.take() {
            open.retain(|other| !Arc::ptr_eq(other, &seat));
        }
        // Only now has this build closed the file.
        hand_back_ledgers(&open);
    }
}
