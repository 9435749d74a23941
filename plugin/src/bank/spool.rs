//! Finished tasks, on local disk until they are learned.
//!
//! Each entry is a file of its own, which appears whole or not at all. Any process may learn any entry, since the ledger
//! takes an episode only once. So the spool needs no locks, and what a dead process left is like any other entry.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::BankError;
use crate::clock::Time;
use crate::episode::Episode;
use crate::episode::escalation::Escalation;
use crate::episode::feedback::Feedback;

const WAITING: &str = "json";
const SET_ASIDE: &str = "failed";
/// How the name of a file starts until it is whole.
const UNFINISHED: &str = ".tmp";
/// A file that is unfinished for this long was left by a process that died, and its task was never acknowledged.
const ABANDONED: Duration = Duration::from_secs(60);

/// Something to learn from.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is the large one")]
pub enum Entry {
    Episode(Episode),
    Escalation(Escalation),
    Feedback(Feedback),
}

#[derive(Debug)]
pub struct Spool {
    folder: PathBuf,
    /// The number in the latest name. It is the time, but never goes back, so a clock that does cannot reorder entries.
    latest: AtomicI64,
}

impl Spool {
    pub fn open(folder: PathBuf) -> Result<Self, BankError> {
        super::create_private(&folder)?;
        let spool = Self { folder, latest: AtomicI64::new(0) };
        let number = |path: &PathBuf| path.file_name()?.to_str()?.split_once('-')?.0.parse().ok();
        spool.latest.store(spool.files()?.iter().filter_map(number).max().unwrap_or(0), Ordering::Relaxed);
        Ok(spool)
    }

    /// Removes what dead processes left half written.
    pub fn sweep(&self) -> Result<(), BankError> {
        let is_abandoned = |path: &&PathBuf| {
            let age =
                || Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_else(|ahead| ahead.duration()));
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(UNFINISHED.as_bytes()))
                && age().is_some_and(|age| age > ABANDONED)
        };
        self.files()?.iter().filter(is_abandoned).for_each(|path| self.remove(path));
        Ok(())
    }

    /// Once this returns, the entry survives the death of the process.
    pub fn append(&self, entry: &Entry) -> Result<PathBuf, BankError> {
        let body = serde_json::to_vec(entry)?;
        let now = Time::now().0;
        let next = |latest: i64| now.max(latest.saturating_add(1));
        let number = next(self.latest.update(Ordering::Relaxed, Ordering::Relaxed, next));
        let path = self.folder.join(format!("{number:020}-{}.{WAITING}", uuid::Uuid::new_v4().simple()));
        let write = || write_whole(&self.folder, &path, &body);
        // A process whose clock is wrong may have swept the file away.
        write().or_else(|_| write())?;
        Ok(path)
    }

    /// Oldest first.
    pub fn waiting(&self) -> Result<Vec<PathBuf>, BankError> {
        self.with_extension(WAITING)
    }

    /// The entries that could not be learned.
    pub fn failed(&self) -> Result<Vec<PathBuf>, BankError> {
        self.with_extension(SET_ASIDE)
    }

    fn with_extension(&self, extension: &str) -> Result<Vec<PathBuf>, BankError> {
        let mut paths = self.files()?;
        paths.retain(|path| path.extension() == Some(extension.as_ref()));
        paths.sort();
        Ok(paths)
    }

    /// Every file, those that a dead process left half written too.
    pub(super) fn files(&self) -> Result<Vec<PathBuf>, BankError> {
        let entries = std::fs::read_dir(&self.folder).map_err(BankError::at(&self.folder))?;
        Ok(entries.flatten().map(|entry| entry.path()).collect())
    }

    /// `None` if another process has learned it meanwhile.
    pub fn read(&self, path: &Path) -> Result<Option<Entry>, BankError> {
        match std::fs::read(path) {
            Ok(body) => Ok(Some(serde_json::from_slice(&body)?)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(BankError::at(path)(error)),
        }
    }

    /// An entry that cannot be removed is met again, and recognised as learned.
    pub fn remove(&self, path: &Path) {
        let _ = std::fs::remove_file(path);
    }

    /// Keeps an entry that cannot be learned out of the way of the others. Returns where, unless it was gone.
    pub fn set_aside(&self, path: &Path) -> Option<PathBuf> {
        let kept = path.with_extension(SET_ASIDE);
        std::fs::rename(path, &kept).ok().map(|()| kept)
    }
}

/// Writes a file in `folder`, which appears whole or not at all.
pub(crate) fn write_whole(folder: &Path, path: &Path, body: &[u8]) -> Result<(), BankError> {
    let write = || {
        let mut file = tempfile::NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
        file.write_all(body)?;
        file.persist(path).map_err(|error| error.error)
    };
    write().map(drop).map_err(BankError::at(folder))
}
