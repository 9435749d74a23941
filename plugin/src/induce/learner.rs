//! The work behind the hooks: draining the spool, loading workspaces, and following other processes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use crate::bank::{Bank, BankError};
use crate::verify::Alarm;

/// How often other processes' changes are looked for.
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
/// How often the spool is looked at without a reason: for dead processes' leftovers, and after an outage.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
/// Episodes for each transaction: enough to share its cost, few enough to let other writers in.
pub(super) const BATCH: usize = 64;
/// Past this many waiting alarms, a step waits for its episode.
const MOST_ALARMS: usize = 256;
/// How long closing waits for the work under way. What is left stays in the spool.
const CLOSING: Duration = Duration::from_secs(5);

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
    /// A fault is reported once, until the bank works again.
    complained: AtomicBool,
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
        let (alarms, turn) = (Mutex::default(), Mutex::default());
        let work =
            Arc::new(Work { bank, wake: Notify::new(), alarms, turn, closing: false.into(), complained: false.into() });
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
        learner.every(Duration::from_secs(1), each_second);
        Ok(learner)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.iter().zip([task]).for_each(|(runtime, task)| drop(runtime.spawn(task)));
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

    /// Loads a workspace and makes it searchable, waiting no longer than `deadline`. The load goes on after that.
    pub fn load(&self, workspace: &str, deadline: Duration) {
        let (work, workspace) = (self.work.clone(), workspace.to_owned());
        let (done, finished) = mpsc::channel::<()>();
        if let Some(runtime) = &self.runtime {
            runtime.spawn_blocking(move || {
                let _done = done;
                work.bank.load_searchable(&workspace).map(drop).unwrap_or_else(|error| work.complain(&error));
            });
        }
        let _ = finished.recv_timeout(deadline);
    }

    /// There is something new in the spool.
    pub fn wake(&self) {
        self.work.wake.notify_one();
    }

    /// Withholds the contradicted FACTs from every task at once, and has the ledger corrected.
    pub fn raise(&self, alarm: Alarm) {
        let mut alarms = self.work.alarms.lock();
        if alarms.len() < MOST_ALARMS {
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
                self.complained.store(false, Ordering::Relaxed);
                self.correct()?;
            }
            Ok(())
        });
        drained.unwrap_or_else(|error| self.complain(&error));
    }

    fn correct(&self) -> Result<(), BankError> {
        let alarms = std::mem::take(&mut *self.alarms.lock());
        for alarm in &alarms {
            super::correct(&self.bank, &alarm.episode)?;
            self.bank.workspace(&alarm.episode.scope.workspace).withheld.lock().retain(|id| !alarm.facts.contains(id));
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
                Err(error @ BankError::Record(_)) => spool.set_aside(path, &error),
                Err(error) => return Err(error),
            }
        }
        match (catch_unwind(AssertUnwindSafe(|| super::learn(&self.bank, entries))), paths) {
            (Ok(learned), _) => learned.map(|_| paths.iter().for_each(|path| spool.remove(path)))?,
            (Err(_), [path]) => spool.set_aside(path, &"learning it panicked"),
            (Err(_), _) => paths.chunks(1).try_for_each(|path| self.learn(path))?,
        }
        Ok(())
    }

    fn complain(&self, error: &BankError) {
        if !matches!(error, BankError::Released) && !self.complained.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "the bank in {} is not working, and tasks go on without it: {error}",
                self.bank.folder().display()
            );
        }
    }
}
