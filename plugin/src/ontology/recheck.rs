//! Checks stored assets against the packs: all of them when a pack has changed, and after that each one that is
//! written, since its writer may have had no packs.

use serde::{Deserialize, Serialize};

use super::Ontology;
use super::admission::{self, needs_admission, refused_by};
use crate::asset::{Asset, Status};
use crate::bank::{Bank, BankError, Ledger};

/// Few enough that other readers of the ledger hardly wait.
const PAGE: i64 = 256;
const META_KEY: &str = "ontology_checked";

/// How far the assets have been checked, in the order of their commits.
#[derive(Debug, Default)]
pub(super) struct Recheck {
    reached: Option<Mark>,
    /// Whether the ledger knows of it, which spares the next process the same work.
    is_noted: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Mark {
    packs: String,
    seq: i64,
    id: String,
}

/// Brings the assets into line with the packs, for a command that runs without a guard to do so.
pub fn recheck_assets(bank: &Bank) -> Result<(), BankError> {
    let mut recheck = Recheck::default();
    while !bank.packs().current().files.is_empty() && recheck.advance(bank)? {}
    Ok(())
}

impl Recheck {
    /// Checks the next page of assets, and says whether there may be more.
    pub(super) fn advance(&mut self, bank: &Bank) -> Result<bool, BankError> {
        let ontology = bank.packs().current();
        let packs = ontology.digest();
        let reached = match &self.reached {
            Some(reached) => Some(reached.clone()),
            None => bank.read(|ledger| ledger.meta(META_KEY))?.and_then(|mark| serde_json::from_str(&mark).ok()),
        };
        let mut mark = reached.filter(|mark| mark.packs == packs).unwrap_or_else(|| {
            self.is_noted = false;
            Mark { packs, ..Mark::default() }
        });
        let page = bank.read(|ledger| {
            ledger.query(
                "SELECT seq, id, body FROM assets WHERE (seq, id) > ($1, $2) ORDER BY seq, id LIMIT $3",
                &[mark.seq.into(), mark.id.as_str().into(), PAGE.into()],
                |row| Ok((row.integer(0), row.text(1).to_owned(), row.json::<Asset>(2).ok())),
            )
        })?;
        let assets = page.iter().filter_map(|(.., asset)| asset.as_ref());
        // Most assets are cleared here, without a turn at writing. A playbook needs its skills from the ledger.
        let is_due = |it: &&Asset| {
            is_ours(&ontology, it) || (needs_admission(it) && it.playbook().is_some()) || ontology.admit(it).is_err()
        };
        let due: Vec<_> = assets.filter(is_due).collect();
        if !due.is_empty() {
            bank.write(|ledger| due.iter().try_for_each(|asset| settle(ledger, &ontology, asset)))?;
        }
        if let Some((seq, id, _)) = page.last() {
            (mark.seq, mark.id) = (*seq, id.clone());
        }
        let is_done = (page.len() as i64) < PAGE;
        if is_done && !self.is_noted {
            bank.write(|ledger| ledger.set_meta(META_KEY, &serde_json::to_string(&mark)?))?;
            self.is_noted = true;
        }
        self.reached = Some(mark);
        Ok(!is_done)
    }
}

/// Whether an asset was refused by a pack that is here. What another process's pack refused stays refused.
fn is_ours(ontology: &Ontology, asset: &Asset) -> bool {
    refused_by(asset).is_some_and(|rule| ontology.pack_of(rule).is_some())
}

/// Withdraws an asset, or gives it back the status that it was withdrawn from.
fn settle(ledger: &mut Ledger, ontology: &Ontology, seen: &Asset) -> Result<(), BankError> {
    let Some(asset) = ledger.asset(&seen.id)? else { return Ok(()) };
    if !is_ours(ontology, &asset) {
        return ledger.refuse(&asset).map(drop);
    }
    if ledger.breach(&Asset { status: Status::Active, ..asset.clone() })?.is_some() {
        return Ok(());
    }
    let earlier = ledger.versions(&asset.id)?.into_iter().rev().map(|version| version.asset);
    // What was refused from the start has passed none of the other gates, and must be learned again.
    match earlier.take_while(|earlier| earlier.text == asset.text).find(|earlier| refused_by(earlier).is_none()) {
        Some(Asset { status, reason, .. }) => {
            let change = admission::change("the rule that it broke has changed".to_owned());
            ledger.revise(Asset { status, reason, ..asset }, change).map(drop)
        }
        None => Ok(()),
    }
}
