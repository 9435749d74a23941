//! The last gate: what waits for a person, with its checks, and their decision.

use serde::Serialize;
use ttse_host_api::Scope;

use super::{EvolveError, Evolver, is_in_use, recorded};
use crate::asset::review::{Decision, Test};
use crate::asset::{Asset, AssetId, Change, Kind, Origin, Status};
use crate::bank::{Bank, BankError, Filter, Ledger};
use crate::clock::Time;
use crate::curate::{self, CurateError, replaced_by};

/// An asset as it is put before a person.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Proposal {
    pub id: AssetId,
    pub version: u32,
    pub kind: Kind,
    pub status: Status,
    pub name: Option<String>,
    pub text: String,
    pub scope: Scope,
    /// Why it is doubted, or what prompted the change.
    pub reason: Option<String>,
    /// The active asset that it would replace.
    pub replaces: Option<AssetId>,
    /// How many separate runs it was drawn from.
    pub runs: usize,
    /// None of them had a score.
    pub outcome_unverified: bool,
    /// Which checks it has had, in a few words.
    pub checked: &'static str,
    pub recorded: Option<Test>,
    pub replayed: Option<Test>,
    pub replays: u32,
    /// Why it cannot be approved as it is.
    pub obstacle: Option<String>,
}

impl From<&Asset> for Proposal {
    fn from(asset: &Asset) -> Self {
        let mut asset = asset.clone();
        let review = asset.review_mut().clone();
        let is_procedure = asset.kind.is_procedure();
        let recorded = if is_procedure { review.recorded.clone() } else { Some(recorded::of_evidence(&asset)) };
        Self {
            name: asset.name().map(str::to_owned),
            runs: if is_procedure { review.sources.len() } else { asset.support as usize },
            checked: match (&recorded, &review.replayed) {
                (None, _) => "not since it was edited",
                (Some(_), None) => "against recordings only",
                (Some(_), Some(_)) => "against recordings, and by live replay",
            },
            obstacle: match recorded {
                None => Some("it has changed since it was last checked".to_owned()),
                Some(_) => review.failure(),
            },
            id: asset.id,
            version: asset.version,
            kind: asset.kind,
            status: asset.status,
            text: asset.text,
            scope: asset.scope,
            reason: asset.reason,
            replaces: review.replaces,
            outcome_unverified: review.outcome_unverified,
            recorded,
            replayed: review.replayed,
            replays: review.replays,
        }
    }
}

/// What waits for a person, in one workspace or in all: proposals, and the skills and playbooks that are in doubt.
pub fn proposals(bank: &Bank, workspace: Option<&str>) -> Result<Vec<Proposal>, BankError> {
    let mut waiting = Vec::new();
    for status in [Status::Doubted, Status::Proposed] {
        let filter = Filter { workspace: workspace.map(str::to_owned), kind: None, status: Some(status) };
        waiting.extend(
            bank.read(|ledger| ledger.assets(&filter))?.iter().filter(|asset| asset.waits()).map(Proposal::from),
        );
    }
    waiting.sort_by_key(|proposal| (!proposal.kind.is_procedure(), std::cmp::Reverse(proposal.runs)));
    Ok(waiting)
}

impl Evolver<'_> {
    /// Makes a proposal active, in the name of `by`. `expected` is the version that the person was looking at.
    pub fn approve(&self, id: &str, by: &str, expected: Option<u32>) -> Result<Asset, EvolveError> {
        self.bank.write(|ledger| {
            let mut asset = waiting(ledger, id, expected)?;
            let Proposal { id, recorded, obstacle, checked, replaces, .. } = Proposal::from(&asset);
            recorded.ok_or(EvolveError::Unchecked(id.clone()))?;
            if let Some(why) = obstacle {
                return Err(EvolveError::Failed { id, why });
            }
            let at = Time::now();
            if let Some(old) = replaces.map(|old| ledger.asset(&old)).transpose()?.flatten().filter(is_in_use) {
                let retired = Asset { status: Status::Retired, reason: Some(replaced_by(&id)), ..old };
                ledger.revise(retired, change(replaced_by(&id), by, at))?;
            }
            asset.review_mut().decision = Some(Decision { approved: true, by: by.to_owned(), at });
            let asset = Asset {
                status: Status::Active,
                held: asset.origin == Origin::Person,
                reason: None,
                seen_at: at,
                ..asset
            };
            // The packs may have changed since it was proposed.
            ledger.admit(&asset).map_err(CurateError::from)?;
            Ok(ledger.revise(asset, change(format!("approved, checked {checked}"), by, at))?)
        })
    }

    /// Retires a proposal. It is not made again without new evidence.
    pub fn reject(&self, id: &str, by: &str, why: Option<&str>, expected: Option<u32>) -> Result<Asset, EvolveError> {
        let masker = crate::episode::secret::Masker::new(&self.config.redact);
        let cause = why.map_or("rejected".to_owned(), |why| format!("rejected: {}", masker.mask(why.trim())));
        self.bank.write(|ledger| {
            let (mut asset, at) = (waiting(ledger, id, expected)?, Time::now());
            asset.review_mut().decision = Some(Decision { approved: false, by: by.to_owned(), at });
            let asset = Asset { status: Status::Retired, reason: Some(cause.clone()), ..asset };
            Ok(ledger.revise(asset, change(cause, by, at))?)
        })
    }
}

fn waiting(ledger: &mut Ledger, id: &str, expected: Option<u32>) -> Result<Asset, EvolveError> {
    let asset = curate::find(ledger, id)?;
    match expected.filter(|expected| *expected != asset.version) {
        Some(expected) => Err(CurateError::Conflict { id: asset.id, expected, current: asset.version }.into()),
        None if asset.waits() => Ok(asset),
        None => Err(EvolveError::NotWaiting { id: asset.id, status: asset.status }),
    }
}

pub(super) fn change(cause: String, by: &str, at: Time) -> Change {
    Change { cause, by: by.to_owned(), episode: None, at }
}
