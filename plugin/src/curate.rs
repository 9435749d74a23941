//! What a person does to assets. The command line and the console call the same functions.

use serde::Serialize;
use ttse_host_api::Scope;

use crate::asset::{Asset, AssetId, Change, Evidence, Kind, Origin, Status, Version};
use crate::bank::{Bank, BankError, Ledger};
use crate::clock::Time;
use crate::config::Config;
use crate::episode::secret::Masker;
use crate::ontology::Refusal;
use crate::ontology::escalation::{self, Decision, DecisionError, Escalation};

/// Room for a long skill. Anything larger is a mistake.
pub(crate) const LONGEST_TEXT: usize = 64 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum CurateError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("no asset has the id {0:?}; `ttse list` shows the ids")]
    Unknown(String),
    #[error("several ids start with {0:?}; give more of it")]
    Ambiguous(String),
    #[error("asset {id} has no version {version}; its versions are 1 to {latest}")]
    NoVersion { id: AssetId, version: u32, latest: u32 },
    #[error("asset {0} has no earlier version; `ttse disable {0}` withdraws it")]
    NoEarlierVersion(AssetId),
    #[error(
        "{0} has no approval to undo; `ttse rollback {0} --to VERSION` restores one of the versions in `ttse show {0}`"
    )]
    NoApproval(AssetId),
    #[error("asset {id} is now at version {current}, and you started from {expected}; look at it again")]
    Conflict { id: AssetId, expected: u32, current: u32 },
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0} has no approval for its present text; `ttse approve {0}` gives it, once it is proposed and checked")]
    Unapproved(AssetId),
    #[error(transparent)]
    Form(#[from] crate::asset::skill::FormError),
    #[error("the text is empty")]
    Empty,
    #[error("the text is longer than {LONGEST_TEXT} bytes")]
    TooLong,
}

/// An asset with all that is known about it.
#[derive(Debug, Serialize)]
pub struct History {
    pub asset: Asset,
    pub versions: Vec<Version>,
    pub evidence: Vec<Evidence>,
}

/// A person at work on a bank.
pub struct Curator<'a> {
    pub bank: &'a Bank,
    pub masker: Masker,
    /// Recorded with each change.
    pub name: String,
}

/// The asset whose id is, or starts with, `id`.
pub fn find(ledger: &mut Ledger, id: &str) -> Result<Asset, CurateError> {
    let start = id.trim().to_lowercase();
    // Ids are hexadecimal, so `g` comes after all that can follow.
    let bounds = [start.as_str().into(), format!("{start}g").as_str().into()];
    let mut found: Vec<Asset> = ledger.bodies("SELECT body FROM assets WHERE id >= $1 AND id < $2 LIMIT 2", &bounds)?;
    match found.pop().filter(|_| !start.is_empty()) {
        Some(asset) if found.is_empty() => Ok(asset),
        Some(_) => Err(CurateError::Ambiguous(start)),
        None => Err(CurateError::Unknown(id.to_owned())),
    }
}

pub fn history(bank: &Bank, id: &str) -> Result<History, CurateError> {
    bank.read(|ledger| {
        let asset = find(ledger, id)?;
        Ok(History { versions: ledger.versions(&asset.id)?, evidence: ledger.evidence(&asset.id)?, asset })
    })
}

impl<'a> Curator<'a> {
    pub fn new(bank: &'a Bank, config: &Config, name: &str) -> Self {
        Self { bank, masker: Masker::new(&config.redact), name: name.to_owned() }
    }

    /// Adding the same text again gives the same asset, active.
    pub fn add(&self, kind: Kind, scope: Scope, text: &str, pinned: bool) -> Result<Asset, CurateError> {
        let new =
            Asset { pinned, ..Asset::prose(kind, scope, &clean(text, &self.masker)?, Origin::Person, Time::now()) };
        self.bank.write(|ledger| match ledger.asset(&new.id)? {
            Some(old) if (&old.text, old.status, old.pinned, old.held) == (&new.text, new.status, new.pinned, true) => {
                Ok(old)
            }
            _ => self.store(ledger, new, "added"),
        })
    }

    /// `expected` is the version that the person was looking at, if someone else may have changed it since.
    pub fn edit(&self, id: &str, text: &str, expected: Option<u32>) -> Result<Asset, CurateError> {
        let text = clean(text, &self.masker)?;
        self.revise(id, expected, |_, old| {
            let status =
                if matches!(old.status, Status::Disabled | Status::Proposed) { old.status } else { Status::Active };
            let new = if old.text == text {
                old
            } else {
                Asset { text, status, origin: Origin::Person, held: true, reason: None, ..old }
            };
            Ok((new.reread()?, "edited".to_owned()))
        })
    }

    pub fn disable(&self, id: &str, expected: Option<u32>) -> Result<Asset, CurateError> {
        self.revise(id, expected, |_, old| {
            Ok((Asset { status: Status::Disabled, held: true, ..old }, "disabled".to_owned()))
        })
    }

    /// Makes an asset active. One that was learned goes back under learning's care.
    pub fn enable(&self, id: &str, expected: Option<u32>) -> Result<Asset, CurateError> {
        self.revise(id, expected, |ledger, old| {
            let was = old.status;
            let new = Asset { status: Status::Active, held: old.origin == Origin::Person, reason: None, ..old };
            match new.approved_status(ledger.approval) {
                Status::Active if was != Status::Proposed => Ok((new, "enabled".to_owned())),
                // It goes back to waiting for a person.
                Status::Proposed if !matches!(was, Status::Proposed | Status::Doubted) => {
                    Ok((new, "enabled".to_owned()))
                }
                _ => Err(CurateError::Unapproved(new.id)),
            }
        })
    }

    /// Restores a version, as a new version: by default the one before the current, or before a procedure's approval.
    pub fn rollback(&self, id: &str, to: Option<u32>, expected: Option<u32>) -> Result<Asset, CurateError> {
        self.revise(id, expected, |ledger, old| {
            let versions = ledger.versions(&old.id)?;
            let version = match to {
                Some(version) => version,
                None if old.version == 1 => return Err(CurateError::NoEarlierVersion(old.id)),
                None if old.kind.is_procedure() => rollback_target(&old, &versions)?,
                None => old.version - 1,
            };
            let earlier = versions.into_iter().find(|earlier| earlier.asset.version == version);
            let earlier =
                earlier.ok_or(CurateError::NoVersion { id: old.id.clone(), version, latest: old.version })?.asset;
            let Asset { text, status, origin, check, pinned, reason, review, faded, .. } = earlier;
            let restored =
                Asset { text, status, origin, check, pinned, reason, review, faded, held: true, ..old.clone() };
            let restored = self.rolled_back(ledger, &old, restored)?;
            Ok((restored, format!("rolled back to version {version}")))
        })
    }

    /// Completes a rollback from `old` to `restored`, an earlier state with that version's review.
    ///
    /// The decision goes back with it, and the checks that the same text has had since stay. When the approval of a
    /// change is undone, what it replaced is as it was before.
    fn rolled_back(&self, ledger: &mut Ledger, old: &Asset, mut restored: Asset) -> Result<Asset, BankError> {
        if restored.text == old.text && old.review.is_some() {
            let decision = restored.decision().cloned();
            restored.review.clone_from(&old.review);
            restored.review_mut().decision = decision;
        } else if restored.is_approved() {
            // An approved text answers for its own replays, and not for those of a later edit.
            let versions = ledger.versions(&old.id)?;
            if let Some(latest) = versions.iter().rfind(|it| it.asset.text == restored.text) {
                restored.inherit_failure(&latest.asset);
            }
        } else {
            restored.inherit_failure(old);
        }
        restored.heed_replay();
        let replaces = old.review.as_ref().and_then(|review| review.replaces.as_ref());
        if let Some(id) = replaces.filter(|_| restored.status != Status::Active)
            && let [.., before, latest] = &ledger.versions(id)?[..]
            && latest.asset.reason == Some(replaced_by(&old.id))
        {
            let cause = format!("the approval of {} was rolled back", old.id);
            ledger.revise(before.asset.clone(), self.change(&cause))?;
        }
        Ok(restored)
    }

    /// Passes or rejects an answer that reviewers escalated.
    pub fn decide_answer(&self, id: &str, passed: bool, comment: &str) -> Result<Escalation, DecisionError> {
        let decision =
            Decision { passed, comment: self.masker.mask(comment.trim()), by: self.name.clone(), at: Time::now() };
        self.bank.write(|ledger| escalation::decide(ledger, id, decision))
    }

    /// Makes the next version of an asset, unless nothing changes. `edit` returns it with its cause.
    pub fn revise(
        &self,
        id: &str,
        expected: Option<u32>,
        edit: impl FnOnce(&mut Ledger, Asset) -> Result<(Asset, String), CurateError>,
    ) -> Result<Asset, CurateError> {
        self.bank.write(|ledger| {
            let old = find(ledger, id)?;
            if let Some(expected) = expected.filter(|expected| *expected != old.version) {
                return Err(CurateError::Conflict { id: old.id, expected, current: old.version });
            }
            let (new, cause) = edit(ledger, old.clone())?;
            if new == old { Ok(old) } else { self.store(ledger, new, &cause) }
        })
    }

    /// Learning's refused assets are kept as retired. A person is told instead, and nothing changes.
    fn store(&self, ledger: &mut Ledger, asset: Asset, cause: &str) -> Result<Asset, CurateError> {
        ledger.admit(&asset)?;
        Ok(ledger.revise(asset, self.change(cause))?)
    }

    fn change(&self, cause: &str) -> Change {
        Change { cause: cause.to_owned(), by: self.name.clone(), episode: None, at: Time::now() }
    }
}

/// A text as a person gave it, fit to be stored.
pub(crate) fn clean(text: &str, masker: &Masker) -> Result<String, CurateError> {
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(CurateError::Empty),
        long if long.len() > LONGEST_TEXT => Err(CurateError::TooLong),
        text => Ok(masker.mask(&text.replace("\r\n", "\n"))),
    }
}

/// Where a rollback takes a procedure when no version is named: to before its approval, or else one step back.
/// It never puts one back into use.
fn rollback_target(old: &Asset, versions: &[Version]) -> Result<u32, CurateError> {
    let was_approved = |asset: &Asset| asset.is_approved() || asset.status == Status::Doubted;
    let mut earlier = versions.iter().rev().map(|it| &it.asset).filter(|asset| asset.version < old.version);
    let target = match was_approved(old) {
        true => earlier.find(|asset| asset.status == Status::Proposed),
        false => earlier.next().filter(|asset| !was_approved(asset)),
    };
    target.map(|asset| asset.version).ok_or(CurateError::NoApproval(old.id.clone()))
}

/// The reason that an approval gives to what it retires, and that a rollback knows it by.
pub(crate) fn replaced_by(id: &AssetId) -> String {
    format!("replaced by {id}")
}
