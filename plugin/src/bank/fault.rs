//! What can go wrong with a bank, and how each kind of fault is mended.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum BankError {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("the ledger cannot be written: {0}")]
    Unwritable(String),
    #[error("the ledger is damaged: {0}")]
    Damaged(String),
    #[error("the database cannot be reached: {0}")]
    Down(String),
    #[error("the database does not let us in: {0}")]
    Denied(String),
    /// The fault is in the data, so the same data will be refused again.
    #[error("the ledger refuses a record: {0}")]
    Refused(String),
    #[error("the ledger failed: {0}")]
    Store(String),
    #[error("the bank holds a record that cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the bank has format {found}, and this release reads up to {known}; upgrade ttse")]
    Newer { found: usize, known: usize },
    #[error("the search index failed: {0}")]
    Index(#[from] tantivy::TantivyError),
    #[error("`bank` is no folder or URL that can be used: {0}")]
    Address(String),
    #[error("the ledger was handed to a newer copy of the rail")]
    Released,
}

/// Errors that have one remedy. A user is told of each kind once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    Disk,
    Damage,
    Connection,
    Newer,
    Other,
}

impl BankError {
    pub fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        |source| Self::Io { path, source }
    }

    pub fn fault(&self) -> Fault {
        match self {
            Self::Io { .. } | Self::Unwritable(_) => Fault::Disk,
            Self::Damaged(_) | Self::Record(_) => Fault::Damage,
            Self::Down(_) | Self::Denied(_) | Self::Address(_) => Fault::Connection,
            Self::Newer { .. } => Fault::Newer,
            Self::Refused(_) | Self::Store(_) | Self::Index(_) | Self::Released => Fault::Other,
        }
    }

    /// What a person can do about it.
    pub fn recovery(&self) -> &'static str {
        match self {
            Self::Io { .. } | Self::Unwritable(_) => {
                "Free some space, make the bank writable, or set `bank` to another place. What was stored is intact."
            }
            Self::Damaged(_) | Self::Record(_) => {
                "It was left as it is. Stop the hosts and move the bank aside, then `ttse import` your last export. \
                 Without one, a new bank starts empty. Move the old spool's files into it, and they are learned."
            }
            Self::Down(_) => {
                "Start the database, or correct the host and port in `bank`. Finished tasks wait on each worker's \
                 disk, and are learned when it is back."
            }
            Self::Denied(_) => {
                "Check the user, password, database, `sslmode` and `sslrootcert` in `bank`. The user must own the \
                 bank's schema, or be allowed to create it."
            }
            Self::Address(_) => "Set `bank` to a folder, or to postgres://user:password@host:port/database.",
            Self::Newer { .. } => "Upgrade ttse on this machine, or set `bank` to another. It was left as it is.",
            Self::Refused(_) | Self::Store(_) | Self::Index(_) | Self::Released => {
                "Tasks go on without experience until this is mended. The bank was left as it is."
            }
        }
    }
}
