//! The rule at the ledger's door. The bank is given one when it is opened, and knows nothing of what it asks.

use std::any::Any;

use super::{BankError, Ledger};
use crate::asset::{Asset, Change, Status};

/// Judges every asset that is written. It is `Any` so that its giver can reach it again through the bank.
pub(crate) trait Admission: Any + Send + Sync {
    /// Why the asset may not have its status, as the change that retires it.
    fn objection(&self, ledger: &mut Ledger, asset: &Asset) -> Result<Option<Change>, BankError>;
}

impl Ledger<'_> {
    /// Stores an asset that is not admitted as retired, with the objection as its reason, and returns that.
    pub(crate) fn refuse(&mut self, asset: &Asset) -> Result<Option<Asset>, BankError> {
        let Some(admission) = self.admission.clone() else { return Ok(None) };
        let Some(change) = admission.objection(self, asset)? else { return Ok(None) };
        let mut refused = Asset { status: Status::Retired, reason: Some(change.cause.clone()), ..asset.clone() };
        // Learning the same thing again is no new version.
        match self.asset(&asset.id)?.filter(|old| old.reason == refused.reason && old.text == refused.text) {
            Some(old) => {
                refused.version = old.version;
                self.save(&refused).map(|()| Some(refused))
            }
            None => self.revise(refused, change).map(Some),
        }
    }
}
