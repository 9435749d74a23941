//! Finished tasks, on local disk until they are learned.
//!
//! Each entry is a file of its own, which appears whole or not at all. Any process may learn any entry, since the ledger
//! takes an episode only once. So the spool needs no locks, and what a dead process left is like any other entry.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BankError;
use crate::clock::Time;
use crate::episode::Episode;
use crate::episode::feedback::Feedback;

const WAITING: &str = "json";
const SET_ASIDE: &str = "failed";

/// Something to learn from.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is the large one")]
pub enum Entry {
    Episode(Episode),
    Escalation(crate::ontology::escalation::Escalation),
    Feedback(Feedback),
}

#[derive(Debug)]
pub struct Spool {
    folder: PathBuf,
}

impl Spool {
    pub fn open(folder: PathBuf) -> Result<Self, BankError> {
        super::create_private(&folder)?;
        Ok(Self { folder })
    }

    /// Once this returns, the entry survives the death of the process.
    pub fn append(&self, entry: &Entry) -> Result<PathBuf, BankError> {
        let body = serde_json::to_vec(entry)?;
        let path = self.folder.join(format!("{:020}-{}.{WAITING}", Time::now().0, uuid::Uuid::new_v4().simple()));
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&body)?;
            file.persist(&path).map_err(|error| error.error)
        };
        write().map_err(BankError::at(&self.folder))?;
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

    /// Keeps an entry that cannot be learned out of the way of the others.
    pub fn set_aside(&self, path: &Path, why: &dyn std::fmt::Display) {
        let kept = path.with_extension(SET_ASIDE);
        if std::fs::rename(path, &kept).is_ok() {
            tracing::warn!("a finished task could not be learned ({why}); it is kept as {}", kept.display());
        }
    }
}
