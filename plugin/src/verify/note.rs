//! After a call: what the agent should know about its result.

use std::sync::Arc;

use super::facts::Contradiction;
use super::knowledge::{Knowledge, Remarks};
use crate::asset::tip::Remedy;
use crate::asset::{Asset, Check, Status, wording};
use crate::episode::feature::Feature;
use crate::episode::finding::Finding;
use crate::episode::{Role, Step};

impl Knowledge<'_> {
    /// Adds what the result has proved wrong, and how to settle it.
    pub fn corrections(self, contradictions: &[Contradiction], remarks: &mut Remarks) {
        for contradiction in contradictions {
            let Some(listing) = contradiction.fact().listing() else { continue };
            let container = wording::container(&listing.place);
            match contradiction {
                _ if listing.place.role == Role::Location => self.relocation(contradiction, listing, remarks),
                Contradiction::Doubted { name, .. } => {
                    let table = listing.place.within.last().map(|table| wording::name(table)).unwrap_or_default();
                    let settles = match (&listing.source, listing.place.role) {
                        (Some(source), _) => format!("The call {}", wording::code(&source.call)),
                        (None, Role::Column) => format!("The call `SELECT * FROM {table} LIMIT 1`"),
                        (None, _) => "Listing it".to_owned(),
                    };
                    let (noun, name) = (wording::noun(listing.place.role), wording::name(name));
                    let doubt =
                        format!("{container} used to have the {noun} {name}, so what was known of it is now in doubt");
                    remarks.add(format!("{doubt}. {settles} would show what it has now"), None);
                }
                Contradiction::Replaced { fact, gone } if !gone.is_empty() && fact.status == Status::Active => {
                    remarks.add(
                        format!(
                            "{container} has changed since earlier tasks, and no longer has {}",
                            wording::names(gone)
                        ),
                        None,
                    );
                }
                _ => {}
            }
        }
    }

    /// Adds what is known to help with a failure: the names that do exist, or else a recovery.
    pub fn remedies(self, step: &Step, features: impl FnOnce() -> Vec<Feature>, remarks: &mut Remarks) {
        let Some(failure) = &step.failure else { return };
        for finding in &step.findings {
            let Finding::Missing { place, name } = finding else { continue };
            let has_alternative =
                |fact: &&Arc<Asset>| matches!(fact.test(), Some(Check::DeadEnd(known)) if known.instead.is_some());
            let alternative = || self.draft.find(self.shelf, place.key(Some(name)), self.scope).filter(has_alternative);
            if let Some(fact) = self.listing(place).or_else(alternative).filter(|fact| fact.status == Status::Active) {
                remarks.add(wording::shown(fact, self.scope), Some(fact));
            }
        }
        let mut recoveries = self.recoveries(&step.tool);
        recoveries.retain(|(_, recovery)| recovery.signature == failure.signature);
        if recoveries.is_empty() || !remarks.sentences.is_empty() {
            return;
        }
        let features = features();
        let applies =
            |remedy: &Remedy| matches!(remedy, Remedy::First(_)) || remedy.is_lacking(&features) != Some(false);
        if let Some((tip, _)) =
            recoveries.iter().find(|(_, recovery)| applies(&recovery.remedy) && !recovery.is_excepted(&features))
        {
            remarks.add(wording::shown(tip, self.scope), Some(tip));
        }
    }
}
