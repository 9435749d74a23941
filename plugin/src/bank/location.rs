//! Where a bank is. Everything that needs to know asks here, so that all agree on it.

use std::fmt;
use std::path::{Path, PathBuf};

use super::BankError;
use super::sqlite::Sqlite;
use super::store::Store;
use crate::config::{Config, data_dir};

/// Printing one never shows a password.
pub struct Location {
    /// What the bank keeps on this machine: its spool, and its ledger unless a server has that.
    pub folder: PathBuf,
    server: Option<Box<dyn Server>>,
}

/// A database server that holds a ledger. It prints as what tells its bank from others, and so without credentials.
pub(super) trait Server: fmt::Display + Send + Sync {
    fn connect(&self) -> Result<Box<dyn Store>, BankError>;
}

impl Location {
    /// The same however the bank is spelt, and whether or not its folder exists yet. Nothing is created or contacted.
    pub fn of(config: &Config) -> Result<Self, BankError> {
        let (folder, server) = match config.bank.as_deref().map(str::trim) {
            Some(url) if url.contains("://") => {
                let server = server(url)?;
                let name = blake3::hash(server.to_string().as_bytes()).to_hex();
                let parent = config.spool_dir.clone().unwrap_or_else(|| data_dir().join("spools"));
                (parent.join(&name[..16]), Some(server))
            }
            // It would become a folder with the password in its name.
            Some(pairs) if crate::text::pattern!("(?:^|[/ ])(?:host|dbname|password)=").is_match(pairs) => {
                return Err(BankError::Address("write it as postgres://user:password@host/database".into()));
            }
            Some(folder) => (folder.into(), None),
            None => (data_dir().join("bank"), None),
        };
        let folder = std::path::absolute(&folder).map_err(BankError::at(&folder))?;
        Ok(Self { folder: resolved(&folder).unwrap_or(folder), server })
    }

    /// The ledger's file, unless a server has it.
    pub fn file(&self) -> Option<PathBuf> {
        self.server.is_none().then(|| self.folder.join(LEDGER))
    }

    pub(super) fn connect(&self) -> Result<Box<dyn Store>, BankError> {
        match &self.server {
            Some(server) => server.connect(),
            None => Ok(Box::new(Sqlite::open(&self.folder.join(LEDGER))?)),
        }
    }
}

const LEDGER: &str = "ledger.sqlite";

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.server {
            Some(server) => server.fmt(f),
            None => self.folder.display().fmt(f),
        }
    }
}

fn resolved(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|existing| {
        Some(existing.canonicalize().ok()?.iter().chain(folder.strip_prefix(existing).ok()?).collect())
    })
}

#[cfg(feature = "postgres")]
fn server(url: &str) -> Result<Box<dyn Server>, BankError> {
    Ok(Box::new(super::postgres::Address::parse(url).map_err(BankError::Address)?))
}

#[cfg(not(feature = "postgres"))]
fn server(_: &str) -> Result<Box<dyn Server>, BankError> {
    Err(BankError::Address("this build lacks the `postgres` feature; give a folder".into()))
}
