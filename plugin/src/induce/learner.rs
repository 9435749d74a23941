//! The work behind the hooks: draining the spool, loading workspaces, and following other processes.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use crate::bank::{Bank, BankError, Fault};
use crate::verify::Alarm;

/// How often other processes' changes are looked for.
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
/// How often the spool is looked at without a reason: for dead processes' leftovers, and after an outage.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
/// Episodes for each transaction: enough to share its cost, few enough to let other writers in.
pub(super) const BATCH: usize = 64;
/// Past this many waiting alarms, a step waits for its episode.
const MOST_ALARMS: usize = 256;
/// Past this many workspaces waiting for their load, a task starts without experience.
const MOST_LOADING: usize = 1_024;
/// How long closing waits for the work under way. What is left stays in the spool.
const CLOSING: Duration = Duration::from_secs(5);
/// A fault that comes and goes is one fault, until it has stayed away for this long.
const FORGIVEN: Duration = Duration::from_secs(10 * 60);

pub struct Learner {
    work: Arc<Work>,
    /// Taken when closing.
    runtime: Option<Runtime>,
}

struct Work {
    bank: Arc<Bank>,
    wake: Notify,
    alarms: Mutex<Vec<Alarm>>,
    /// Held while draining, so that one drain runs at a time and `flush` returns after it.
    turn: Mutex<()>,
    closing: AtomicBool,
    /// When each kind of fault was last met. Having no kind stands for an entry that was set aside.
    faults: Mutex<FxHashMap<Option<Fault>, Instant>>,
    /// The workspaces that are being loaded, and since when.
    loading: Mutex<FxHashMap<String, Instant>>,
    loaded: Condvar,
}

impl Learner {
    /// Starts the background work. `each_second` is the rail's own housekeeping.
    pub fn start(bank: Arc<Bank>, each_second: impl Fn() + Send + Sync + 'static) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(8)
            .thread_name("ttse")
            .enable_time()
            .build()?;
        let work = Arc::new(Work {
            bank,
            wake: Notify::new(),
            alarms: Mutex::default(),
            turn: Mutex::default(),
            closing: false.into(),
            faults: Mutex::default(),
            loading: Mutex::default(),
            loaded: Condvar::new(),
        });
        let learner = Self { work: work.clone(), runtime: Some(runtime) };
        learner.spawn(async move {
            loop {
                let drainer = work.clone();
                let _ = tokio::task::spawn_blocking(move || drainer.drain()).await;
                let _ = tokio::time::timeout(SWEEP_EVERY, work.wake.notified()).await;
            }
        });
        let work = learner.work.clone();
        learner.every(FOLLOW_EVERY, move || work.bank.follow().unwrap_or_else(|error| work.complain(&error)));
        let bank = learner.work.bank.clone();
        learner.every(SWEEP_EVERY, move || drop(bank.spool.sweep()));
        learner.every(Duration::from_secs(1), each_second);
        Ok(learner)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(runtime) = &self.runtime {
            runtime.spawn(task);
        }
    }

    /// Runs a blocking job again and again, with a pause before each run.
    pub fn every(&self, pause: Duration, job: impl Fn() + Send + Sync + 'static) {
        let job = Arc::new(job);
        self.spawn(async move {
            loop {
                tokio::time::sleep(pause).await;
                let job = job.clone();
                let _ = tokio::task::spawn_blocking(move || job()).await;
            }
        });
    }

    /// Loads a workspace and makes it searchable, waiting no longer than `patience`. The load goes on after that.
    ///
    /// Loads take turns, so while one is overdue, or the ledger is down, nobody waits at all.
    pub fn load(&self, workspace: &str, patience: Duration) {
        let Some(runtime) = self.runtime.as_ref().filter(|_| self.work.bank.outage().is_none()) else { return };
        let mut loading = self.work.loading.lock();
        let deadline = loading.values().min().copied().unwrap_or_else(Instant::now) + patience;
        if !loading.contains_key(workspace) && loading.len() < MOST_LOADING {
            loading.insert(workspace.to_owned(), Instant::now());
            let (work, workspace) = (self.work.clone(), workspace.to_owned());
            runtime.spawn_blocking(move || {
                if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| work.bank.load_searchable(&workspace))) {
                    work.complain(&error);
                }
                work.loading.lock().remove(&workspace);
                work.loaded.notify_all();
            });
        }
        self.work.loaded.wait_while_until(&mut loading, |loading| loading.contains_key(workspace), deadline);
    }

    /// There is something new in the spool.
    pub fn wake(&self) {
        self.work.wake.notify_one();
    }

    /// Withholds the contradicted FACTs from every task at once, and has the ledger corrected.
    pub fn raise(&self, alarm: Alarm) {
        let mut alarms = self.work.alarms.lock();
        let repeats = |earlier: &Alarm| alarm.facts.iter().all(|fact| earlier.facts.contains(fact));
        // In an outage every task meets the same stale FACT, and must leave room for the alarms about others.
        if alarms.len() < MOST_ALARMS && !(alarms.len() > MOST_ALARMS / 8 && alarms.iter().any(repeats)) {
            self.work
                .bank
                .workspace(&alarm.episode.scope.workspace)
                .withheld
                .lock()
                .extend(alarm.facts.iter().cloned());
            alarms.push(alarm);
            self.wake();
        }
    }

    /// Learns everything that is waiting, on the caller's thread.
    pub fn flush(&self) {
        self.work.drain();
        self.work.bank.follow().unwrap_or_else(|error| self.work.complain(&error));
    }

    /// Reports a fault of the bank, once.
    pub fn complain(&self, error: &BankError) {
        self.work.complain(error);
    }

    /// Runs `job` while nothing is being learned.
    pub fn pause(&self, job: impl FnOnce()) {
        self.work.closing.store(true, Ordering::Relaxed);
        let _turn = self.work.turn.lock();
        job();
        self.work.closing.store(false, Ordering::Relaxed);
    }
}

impl Drop for Learner {
    fn drop(&mut self) {
        self.work.closing.store(true, Ordering::Relaxed);
        // A runtime cannot be shut down from within another, and a host may drop us there.
        let runtime = self.runtime.take();
        std::thread::scope(|scope| drop(scope.spawn(|| runtime.map(|runtime| runtime.shutdown_timeout(CLOSING)))));
    }
}

impl Work {
    fn drain(&self) {
        let _turn = self.turn.lock();
        let drained = self.correct().and_then(|()| {
            for batch in self.bank.spool.waiting()?.chunks(BATCH).take_while(|_| !self.closing.load(Ordering::Relaxed))
            {
                self.learn(batch)?;
                self.correct()?;
            }
            Ok(())
        });
        drained.unwrap_or_else(|error| self.complain(&error));
    }

    /// An alarm waits, and its FACTs stay withheld, until the ledger has taken it or never will.
    fn correct(&self) -> Result<(), BankError> {
        let waiting = self.alarms.lock().len();
        for _ in 0..waiting {
            let episode = self.alarms.lock()[0].episode.clone();
            match catch_unwind(AssertUnwindSafe(|| super::correct(&self.bank, &episode))) {
                Ok(Err(error)) if !is_lasting(&error) => return Err(error),
                // Its episode meets the same fault, and is reported.
                _ => {}
            }
            let mut alarms = self.alarms.lock();
            let done = alarms.remove(0);
            let is_settled = |id: &_| done.facts.contains(id) && !alarms.iter().any(|later| later.facts.contains(id));
            self.bank.workspace(&episode.scope.workspace).withheld.lock().retain(|id| !is_settled(id));
        }
        Ok(())
    }

    /// An entry that is at fault is set aside. If the bank is at fault, the entries wait for it.
    fn learn(&self, paths: &[PathBuf]) -> Result<(), BankError> {
        let spool = &self.bank.spool;
        let mut entries = Vec::new();
        for path in paths {
            match spool.read(path) {
                Ok(entry) => entries.extend(entry),
                Err(error @ BankError::Record(_)) => self.set_aside(path, &error),
                Err(error) => return Err(error),
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        match (catch_unwind(AssertUnwindSafe(|| super::learn(&self.bank, entries))), paths) {
            (Ok(Ok(_)), _) => paths.iter().for_each(|path| spool.remove(path)),
            (Ok(Err(error)), _) if !is_lasting(&error) => return Err(error),
            (Ok(Err(error)), [path]) => self.set_aside(path, &error),
            (Err(_), [path]) => self.set_aside(path, &"learning it panicked"),
            _ => paths.chunks(1).try_for_each(|path| self.learn(path))?,
        }
        Ok(())
    }

    fn set_aside(&self, path: &Path, why: &dyn Display) {
        if let Some(kept) = self.bank.spool.set_aside(path).filter(|_| self.is_news(None)) {
            let kept = kept.display();
            tracing::warn!(
                "a finished task could not be learned ({why}); it is kept as {kept}, and `ttse doctor` counts any more"
            );
        }
    }

    fn complain(&self, error: &BankError) {
        if !matches!(error, BankError::Released) && self.is_news(Some(error.fault())) {
            let bank = self.bank.location();
            tracing::warn!(
                "the bank at {bank} is not working, and tasks go on: {error}; `ttse doctor` says what to do"
            );
        }
    }

    fn is_news(&self, fault: Option<Fault>) -> bool {
        self.faults.lock().insert(fault, Instant::now()).is_none_or(|last| last.elapsed() > FORGIVEN)
    }
}

/// Whether trying the same work again would fail again, while other work may well succeed.
fn is_lasting(error: &BankError) -> bool {
    matches!(error, BankError::Refused(_) | BankError::Record(_))
}
