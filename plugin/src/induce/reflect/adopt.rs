//! Commits a believed claim: as a new asset, as evidence, or as the next version of the note that it corrects.

use super::vet::{Claim, Says};
use crate::asset::{Asset, AssetId, Change, Check, Evidence, Kind, Origin, Stance, Status, scope_of_results, terms};
use crate::bank::{BankError, Ledger, Shelf};
use crate::clock::Time;
use crate::episode::Episode;

/// Pinned assets are in every prompt, so there is room for few. Further preferences are recalled like any FACT.
const MOST_PINNED: usize = 6;
const EXCEPT: &str = " Except: ";
/// A note that needs more exceptions than this is wrong.
const MOST_EXCEPTIONS: usize = 2;

pub fn claim(ledger: &mut Ledger, shelf: &Shelf, episode: &Episode, claim: Claim) -> Result<(), BankError> {
    let mut adoption = Adoption { ledger, episode, claim: &claim, at: Time::now() };
    match &claim.says {
        Says::New { kind, text, pinned, fix } => {
            let pins = shelf.pinned().filter(|pin| pin.status == Status::Active && pin.scope == claim.scope).count();
            let twin = shelf.all().iter().find(|known| known.text == *text && known.scope == claim.scope);
            let new = Asset { pinned: *pinned && pins < MOST_PINNED, ..adoption.prose(*kind, text, &claim.identity) };
            adoption.add(Asset { id: twin.map_or(new.id.clone(), |twin| twin.id.clone()), ..new })?;
            let Some(fix) = fix else { return Ok(()) };
            let scope = scope_of_results(&episode.scope, Kind::Tip);
            let tip = Asset::mined(scope, Check::Recovery(fix.clone()), Status::Active, adoption.at);
            adoption.add(Asset { origin: Origin::Model, ..tip })
        }
        Says::Right(note) => adoption.current(note)?.map_or(Ok(()), |note| adoption.weigh(note, Stance::Supports)),
        Says::Wrong(note, correction) => adoption.correct(note, correction.clone(), "the task showed it to be wrong"),
        Says::Except(note, case) => {
            let has_room = note.text.matches(EXCEPT).count() < MOST_EXCEPTIONS;
            let narrowed = has_room.then(|| format!("{}{EXCEPT}{case}", note.text));
            adoption.correct(note, narrowed, "the task showed an exception")
        }
    }
}

struct Adoption<'a, 'l> {
    ledger: &'a mut Ledger<'l>,
    episode: &'a Episode,
    claim: &'a Claim,
    at: Time,
}

impl Adoption<'_, '_> {
    /// The id leaves out the kind and the wording, on which a model changes its mind.
    fn prose(&self, kind: Kind, text: &str, identity: &str) -> Asset {
        let id = AssetId::of(&self.claim.scope, Kind::Fact, &format!("reflected {identity}"));
        Asset { id, ..Asset::prose(kind, self.claim.scope.clone(), text, Origin::Model, self.at) }
    }

    fn add(&mut self, new: Asset) -> Result<(), BankError> {
        // A user may go back on a correction. A model may not bring back what evidence has put away.
        let is_restated = |old: &Asset| self.claim.is_users && (old.status != Status::Active || old.version > 1);
        let asset = match self.ledger.asset(&new.id)? {
            None => self.revise(new, "a model drew it from the task")?,
            Some(old) if old.held || old.status == Status::Proposed => old,
            Some(old) if old.status == Status::Candidate => self
                .revise(Asset { status: Status::Active, ..old }, "a model named it, and stored episodes bear it out")?,
            Some(old) if is_restated(&old) && (&old.text, old.status) != (&new.text, new.status) => {
                self.revise(Asset { kind: old.kind, ..new }, "the user said it again")?
            }
            Some(old) => old,
        };
        self.weigh(asset, Stance::Supports)
    }

    /// The note as it is stored, unless it has changed since the model read it.
    fn current(&mut self, note: &Asset) -> Result<Option<Asset>, BankError> {
        Ok(self.ledger.asset(&note.id)?.filter(|now| now.version == note.version))
    }

    /// Gives a note a new text or, with none, doubts it. One that others rely on is overridden for this task's scope alone.
    fn correct(&mut self, note: &Asset, text: Option<String>, cause: &str) -> Result<(), BankError> {
        let Some(note) = self.current(note)? else { return Ok(()) };
        let own = if self.claim.is_users {
            self.claim.scope.clone()
        } else {
            scope_of_results(&self.episode.scope, note.kind)
        };
        let (status, reason) =
            if text.is_some() { (Status::Active, None) } else { (Status::Doubted, Some(cause.into())) };
        let fresh = self.prose(note.kind, text.as_ref().unwrap_or(&note.text), &format!("over {}", note.id));
        let fresh = Asset { status, reason, pinned: note.pinned, cues: note.cues.clone(), ..fresh };
        if note.held {
            // What a person wrote stays. The user's word is kept beside it.
            if self.claim.is_users && text.is_some() {
                self.add(fresh)?;
            }
            return if note.scope == own { self.weigh(note, Stance::Contradicts) } else { Ok(()) };
        }
        let new = if note.scope == own {
            Asset { id: note.id, scope: own, overrides: note.overrides, created_at: note.created_at, ..fresh }
        } else if self.ledger.asset(&fresh.id)?.is_some_and(|known| known.held) {
            return Ok(());
        } else {
            Asset { overrides: Some(note.id), scope: own, ..fresh }
        };
        let revised = self.revise(new, cause)?;
        self.weigh(revised, if text.is_some() { Stance::Supports } else { Stance::Contradicts })
    }

    fn revise(&mut self, asset: Asset, cause: &str) -> Result<Asset, BankError> {
        let episode = Some(self.episode.id.clone());
        self.ledger.revise(asset, Change { cause: cause.to_owned(), by: "learning".to_owned(), episode, at: self.at })
    }

    fn weigh(&mut self, mut asset: Asset, stance: Stance) -> Result<(), BankError> {
        if !asset.count(self.episode.witness(), stance) {
            return Ok(());
        }
        asset.seen_at = self.at;
        // One user's words are not kept with an asset that others can read.
        let is_private = self.claim.is_users && asset.scope != self.claim.scope;
        if stance == Stance::Supports && !is_private {
            asset.cue(&terms::cues(self.episode.request()));
        }
        let excerpt = if is_private { "a user agreed".to_owned() } else { self.claim.excerpt.clone() };
        self.ledger
            .cite(&asset.id, &Evidence { stance, episode: Some(self.episode.id.clone()), excerpt, at: self.at })?;
        self.ledger.save(&asset)
    }
}
