//! Where experience is kept: the ledger, which is the only truth; the spool in front of it; and the view that hooks read.

pub mod ageing;
pub mod draft;
pub mod export;
pub mod forget;
pub mod import;
pub mod index;
mod ledger;
mod shelf;
pub mod spending;
pub mod spool;
mod sqlite;
pub mod store;
pub mod tables;
pub mod tallies;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use crate::config::Config;
use crate::ontology::Packs;
pub use ledger::{Filter, Ledger};
pub use shelf::{Shelf, Slot};
use spool::Spool;
use store::{Access, Store};
use view::View;
pub use view::Workspace;

#[derive(Debug, thiserror::Error)]
pub enum BankError {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("the ledger failed: {0}")]
    Store(String),
    #[error("the bank holds a record that cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the bank has format {found}, and this release reads up to {known}; upgrade ttse")]
    Newer { found: usize, known: usize },
    #[error("the search index failed: {0}")]
    Index(#[from] tantivy::TantivyError),
    #[error("`bank` is a URL that this build cannot open; give a folder")]
    Unsupported,
    #[error("the ledger was handed to a newer copy of the rail")]
    Released,
}

impl BankError {
    pub fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        |source| Self::Io { path, source }
    }
}

/// A connection, absent while the ledger is released.
type Connection = Mutex<Option<Box<dyn Store>>>;

/// One bank, as one process has it open.
pub struct Bank {
    folder: PathBuf,
    pub spool: Spool,
    /// What every write of an asset is checked against. Read at the first write.
    packs: LazyLock<Arc<Packs>, Box<dyn FnOnce() -> Arc<Packs> + Send>>,
    approval: crate::config::Approval,
    view: View,
    writer: Connection,
    /// Reading never waits for a writer's turn.
    reader: Connection,
}

impl Bank {
    /// Opens the configured bank, creating it if there is none. One that cannot be read is left as it is.
    pub fn open(config: &Config) -> Result<Self, BankError> {
        let folder = match &config.bank {
            Some(url) if url.contains("://") => return Err(BankError::Unsupported),
            Some(folder) => std::path::absolute(folder).map_err(BankError::at(folder.as_ref()))?,
            None => crate::config::data_dir().join("bank"),
        };
        let spool = Spool::open(folder.join("spool"))?;
        let paths = config.ontology.packs.clone();
        let packs = LazyLock::new(Box::new(move || Arc::new(Packs::open(&paths))) as _);
        let bank = Self {
            folder,
            spool,
            packs,
            approval: config.approval,
            view: View::default(),
            writer: Mutex::default(),
            reader: Mutex::default(),
        };
        bank.connect()?;
        Ok(bank)
    }

    /// The bank's folder on this machine.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn packs(&self) -> &Arc<Packs> {
        &self.packs
    }

    /// Opens the ledger, and brings its format up to date.
    pub fn connect(&self) -> Result<(), BankError> {
        let file = self.folder.join("ledger.sqlite");
        for connection in [&self.writer, &self.reader] {
            *connection.lock() = Some(Box::new(sqlite::Sqlite::open(&file)?));
        }
        if !self.read(|ledger| ledger.is_current())? {
            transact(&self.writer, Access::Write, |ledger| ledger.migrate())?;
        }
        Ok(())
    }

    /// Closes the ledger, once the transactions under way have ended. The spool and the view go on working.
    pub fn disconnect(&self) {
        *self.writer.lock() = None;
        *self.reader.lock() = None;
    }

    /// Reads one snapshot of the ledger.
    pub fn read<T, E: From<BankError>>(&self, work: impl FnOnce(&mut Ledger) -> Result<T, E>) -> Result<T, E> {
        transact(&self.reader, Access::Read, work)
    }

    /// Changes the ledger, all or nothing. When this returns, this process's hooks see the change.
    pub fn write<T, E: From<BankError>>(&self, work: impl FnOnce(&mut Ledger) -> Result<T, E>) -> Result<T, E> {
        let result = transact(&self.writer, Access::Write, |ledger| {
            ledger.ontology = Some(self.packs.current());
            ledger.approval = self.approval;
            work(ledger)
        })?;
        self.follow()?;
        Ok(result)
    }

    /// Leaves nothing of deleted rows in the ledger's files. Other writers wait meanwhile.
    pub fn scrub(&self) -> Result<(), BankError> {
        self.writer.lock().as_deref_mut().ok_or(BankError::Released)?.scrub()
    }

    /// Brings the view up to date with every commit so far.
    pub fn follow(&self) -> Result<(), BankError> {
        self.read(|ledger| self.view.follow(ledger))
    }

    /// A workspace as far as it is in memory. No I/O.
    pub fn workspace(&self, name: &str) -> Arc<Workspace> {
        self.view.workspace(name)
    }

    /// A workspace, loaded and up to date. Within [`Bank::write`], it shows the ledger as the transaction found it.
    pub fn load(&self, name: &str) -> Result<Arc<Workspace>, BankError> {
        let workspace = self.workspace(name);
        self.read(|ledger| {
            self.view.follow(ledger)?;
            if workspace.is_loaded() { Ok(()) } else { workspace.load(ledger) }
        })?;
        Ok(workspace)
    }

    /// A workspace that is loaded and can be searched.
    pub fn load_searchable(&self, name: &str) -> Result<Arc<Workspace>, BankError> {
        let workspace = self.load(name)?;
        // Holding the reader keeps changes out while the index is built.
        let _turn = self.reader.lock();
        if !workspace.is_searchable() {
            workspace.build_index()?;
        }
        Ok(workspace)
    }
}

fn transact<T, E: From<BankError>>(
    connection: &Connection,
    access: Access,
    work: impl FnOnce(&mut Ledger) -> Result<T, E>,
) -> Result<T, E> {
    let mut store = connection.lock();
    let mut ledger = Ledger::begin(store.as_deref_mut().ok_or(BankError::Released)?, access)?;
    let result = work(&mut ledger)?;
    ledger.commit()?;
    Ok(result)
}

/// Creates a folder, and any parents, that only its owner can enter.
pub fn create_private(folder: &Path) -> Result<(), BankError> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(BankError::at(folder))
}
