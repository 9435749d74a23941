//! Where experience is kept: the ledger, which is the only truth; the spool in front of it; and the view that hooks read.

mod admission;
pub(crate) mod ageing;
pub(crate) mod draft;
pub mod export;
mod fault;
pub(crate) mod forget;
pub mod import;
pub(crate) mod index;
mod ledger;
mod link;
mod location;
#[cfg(feature = "postgres")]
mod postgres;
mod shelf;
pub(crate) mod spending;
pub mod spool;
mod sqlite;
pub(crate) mod store;
pub mod tables;
pub mod tallies;
mod view;

use std::path::Path;
use std::sync::Arc;

use crate::asset::Asset;
use crate::config::{Approval, Config};
pub(crate) use admission::Admission;
pub use fault::{BankError, Fault};
pub use ledger::{Filter, Ledger};
use link::{Link, Links};
pub use location::Location;
pub use shelf::{Shelf, Slot};
use spool::Spool;
use store::Access;
use view::View;
pub use view::Workspace;

/// One bank, as one process has it open.
pub struct Bank {
    pub spool: Spool,
    pub(crate) admission: Arc<dyn Admission>,
    approval: Approval,
    view: View,
    links: Links,
}

impl Bank {
    /// The bank with its spool ready. The ledger is opened when it is first needed. [`Bank::open`] is the way in for
    /// everyone else, and gives it the configured ontology as its rule.
    pub(crate) fn new(config: &Config, admission: Arc<dyn Admission>) -> Result<Self, BankError> {
        let location = Location::of(config)?;
        let spool = Spool::open(location.folder.join("spool"))?;
        Ok(Self { spool, admission, approval: config.approval, view: View::default(), links: Links::new(location) })
    }

    pub fn location(&self) -> &Location {
        &self.links.location
    }

    /// Why the ledger's server could not be reached at the last attempt. No I/O.
    pub fn outage(&self) -> Option<String> {
        self.links.outage()
    }

    /// The bank's folder on this machine.
    pub fn folder(&self) -> &Path {
        &self.location().folder
    }

    /// Opens the ledger again after [`Bank::disconnect`].
    pub fn connect(&self) -> Result<(), BankError> {
        self.links.reset(|| Link::Closed);
        self.follow()
    }

    /// Closes the ledger, once the transactions under way have ended. The spool and the view go on working.
    pub fn disconnect(&self) {
        self.links.reset(|| Link::Released);
    }

    /// Reads one snapshot of the ledger.
    pub fn read<T, E: From<BankError>>(&self, work: impl FnOnce(&mut Ledger) -> Result<T, E>) -> Result<T, E> {
        self.links.transact(Access::Read, work)
    }

    /// Changes the ledger, all or nothing. When this returns, this process's hooks see the change.
    pub fn write<T, E: From<BankError>>(&self, work: impl FnOnce(&mut Ledger) -> Result<T, E>) -> Result<T, E> {
        let result = self.links.transact(Access::Write, |ledger| {
            // A newer release may have upgraded the bank while this process ran.
            ledger.is_current()?;
            ledger.admission = Some(self.admission.clone());
            ledger.approval = self.approval;
            work(ledger)
        })?;
        self.follow()?;
        Ok(result)
    }

    /// Leaves nothing of deleted rows in the ledger's files. Other writers wait meanwhile.
    pub fn scrub(&self) -> Result<(), BankError> {
        match &mut *self.links.lock(Access::Write) {
            Link::Open(store) => store.scrub(),
            Link::Closed | Link::Released => Err(BankError::Released),
        }
    }

    /// Tries the spool and reads every asset, which finds faults that opening does not.
    pub fn examine(&self) -> Result<(), BankError> {
        let spool = self.folder().join("spool");
        let written = tempfile::tempfile_in(&spool).and_then(|mut file| std::io::Write::write_all(&mut file, b"{}"));
        written.map_err(BankError::at(&spool))?;
        self.read(|ledger| {
            ledger.check_files()?;
            ledger.each("SELECT body FROM assets", &[], |row| row.json::<Asset>(0).map(drop))
        })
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
        let _turn = self.links.lock(Access::Read);
        if !workspace.is_searchable() {
            workspace.build_index()?;
        }
        Ok(workspace)
    }
}

/// Creates a folder, and any parents, that only its owner can enter.
pub fn create_private(folder: &Path) -> Result<(), BankError> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(BankError::at(folder))
}
