//! A bank's two connections to its ledger. Each is opened when it is needed, and again after it was lost.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::store::{Access, Store};
use super::{BankError, Ledger, Location};

/// After a failed attempt to connect, all work fails at once for this long, which spares the server and the callers.
const RETRY_AFTER: Duration = Duration::from_millis(500);

pub(super) enum Link {
    Closed,
    Open(Box<dyn Store>),
    /// Closed, and not to be opened: a newer copy of the rail has the ledger.
    Released,
}

pub(super) struct Links {
    pub location: Location,
    writer: Mutex<Link>,
    /// Reading never waits for a writer's turn.
    reader: Mutex<Link>,
    /// When and why the last attempt to connect failed, unless one has worked since.
    outage: Mutex<Option<(Instant, String)>>,
}

impl Links {
    pub fn new(location: Location) -> Self {
        Self { location, writer: Mutex::new(Link::Closed), reader: Mutex::new(Link::Closed), outage: Mutex::default() }
    }

    /// Waits for the connection's turn.
    pub fn lock(&self, access: Access) -> MutexGuard<'_, Link> {
        if access == Access::Write { &self.writer } else { &self.reader }.lock()
    }

    pub fn reset(&self, state: impl Fn() -> Link) {
        for access in [Access::Write, Access::Read] {
            *self.lock(access) = state();
        }
    }

    pub fn outage(&self) -> Option<String> {
        self.outage.lock().as_ref().map(|(_, why)| why.clone())
    }

    pub fn transact<T, E: From<BankError>>(
        &self,
        access: Access,
        work: impl FnOnce(&mut Ledger) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut link = self.lock(access);
        // A connection may have died while it was idle. Nothing has been done on it, so a new one can take over.
        if let Link::Open(store) = &mut *link {
            match store.begin(access) {
                Err(BankError::Down(_)) => *link = Link::Closed,
                begun => begun?,
            }
        }
        if matches!(*link, Link::Closed) {
            let mut store = self.open()?;
            store.begin(access)?;
            *link = Link::Open(store);
        }
        let Link::Open(store) = &mut *link else { return Err(BankError::Released.into()) };
        let mut ledger = Ledger::begun(store.as_mut());
        let result = work(&mut ledger)?;
        ledger.commit()?;
        Ok(result)
    }

    fn open(&self) -> Result<Box<dyn Store>, BankError> {
        if let Some((_, why)) = self.outage.lock().as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
            return Err(BankError::Down(why.clone()));
        }
        let opened = self.location.connect().and_then(|mut store| migrate(store.as_mut()).map(|()| store));
        *self.outage.lock() = match &opened {
            Err(BankError::Down(why) | BankError::Denied(why)) => Some((Instant::now(), why.clone())),
            _ => None,
        };
        opened
    }
}

/// Brings the format up to date, in one transaction.
fn migrate(store: &mut dyn Store) -> Result<(), BankError> {
    store.begin(Access::Read)?;
    if Ledger::begun(store).is_current()? {
        return Ok(());
    }
    store.begin(Access::Write)?;
    let mut ledger = Ledger::begun(store);
    ledger.migrate()?;
    ledger.commit()
}
