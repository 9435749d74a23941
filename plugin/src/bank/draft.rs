//! Changes to one workspace's assets that are not in the ledger yet.
//!
//! A running task keeps a draft, so that it acts at once on what it has seen. The learner fills one from the same rules
//! and commits it.

use std::sync::Arc;

use ttse_host_api::Scope;

use super::{BankError, Ledger, Shelf};
use crate::asset::{Asset, AssetId, Change, Evidence, Stance, Status, scope_of_results};
use crate::clock::Time;
use crate::episode::{EpisodeId, Key, Place, Step};

#[derive(Debug, Default)]
pub struct Draft {
    /// The changed assets, which hide their stored selves.
    changed: Shelf,
    versions: Vec<(Arc<Asset>, Change)>,
    evidence: Vec<(AssetId, Evidence)>,
}

/// The episode that the learner is reading.
#[derive(Clone, Copy)]
pub struct Testimony<'a> {
    pub episode: &'a EpisodeId,
    /// The terms of the request that the step served.
    pub cues: &'a [u32],
}

/// A draft over its shelf, as one step of one task sees and changes it.
pub struct Editor<'a> {
    pub shelf: &'a Shelf,
    pub draft: &'a mut Draft,
    pub scope: &'a Scope,
    pub witness: u32,
    pub step: &'a Step,
    /// Absent in a running task, whose draft is thrown away and needs no versions, evidence or counts.
    pub testimony: Option<Testimony<'a>>,
}

impl Draft {
    pub fn len(&self) -> usize {
        self.changed.all().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The assets under a key that a task may see, as the draft has them.
    pub fn visible<'a>(&'a self, shelf: &'a Shelf, key: Key, task: &'a Scope) -> impl Iterator<Item = &'a Arc<Asset>> {
        let stored = shelf.visible(key, task).filter(|asset| self.changed.get(&asset.id).is_none());
        stored.chain(self.changed.visible(key, task))
    }

    /// The one among them that speaks for the task.
    pub fn find<'a>(&'a self, shelf: &'a Shelf, key: Key, task: &'a Scope) -> Option<&'a Arc<Asset>> {
        self.visible(shelf, key, task).max_by_key(|asset| asset.precedence(task))
    }

    /// The FACT by which a name is not in a place.
    pub fn absence<'a>(
        &'a self,
        shelf: &'a Shelf,
        task: &'a Scope,
        place: &Place,
        name: &str,
    ) -> Option<&'a Arc<Asset>> {
        match self.find(shelf, place.key(Some(name)), task) {
            Some(dead_end) if dead_end.status == Status::Active => Some(dead_end),
            // A person who switches off a dead end wants no warning of it.
            Some(dead_end) if dead_end.held => None,
            _ => self.find(shelf, place.key(None), task).filter(|fact| {
                matches!(fact.status, Status::Active | Status::Candidate)
                    && !fact.is_unconfirmed_in(task)
                    && !fact.held
                    && fact.listing().is_some_and(|listing| listing.excludes(name))
            }),
        }
    }

    /// Drops the changes to all other assets, and returns those that are left.
    pub fn retain(&mut self, wanted: impl Fn(&AssetId) -> bool) -> Vec<Asset> {
        let changed = std::mem::take(&mut self.changed);
        changed.all().iter().filter(|asset| wanted(&asset.id)).for_each(|asset| _ = self.changed.put(asset.clone()));
        self.versions.retain(|(asset, _)| wanted(&asset.id));
        self.evidence.retain(|(id, _)| wanted(id));
        self.changed.all().iter().map(|asset| Asset::clone(asset)).collect()
    }

    pub fn commit(self, ledger: &mut Ledger) -> Result<(), BankError> {
        let mut revised = rustc_hash::FxHashMap::default();
        for (asset, change) in self.versions {
            let version = ledger.revise(Asset::clone(&asset), change)?.version;
            revised.insert(asset.id.clone(), (version, asset));
        }
        for asset in self.changed.all() {
            match revised.get(&asset.id) {
                Some((_, saved)) if Arc::ptr_eq(saved, asset) => {}
                Some((version, _)) => ledger.save(&Asset { version: *version, ..Asset::clone(asset) })?,
                None => ledger.save(asset)?,
            }
        }
        self.evidence.iter().try_for_each(|(id, evidence)| ledger.cite(id, evidence))
    }
}

impl Editor<'_> {
    pub fn find(&self, key: Key) -> Option<Arc<Asset>> {
        self.draft.find(self.shelf, key, self.scope).cloned()
    }

    pub fn get(&self, id: &AssetId) -> Option<Arc<Asset>> {
        self.draft.changed.get(id).or_else(|| self.shelf.get(id)).cloned()
    }

    /// Whether the asset rests on a later result than this step's. One dated in the future is a clock's mistake.
    pub fn is_newer(&self, asset: &Asset) -> bool {
        asset.seen_at > self.step.at && asset.seen_at <= Time::now()
    }

    /// Takes the step as evidence, and `new` as what it makes of the asset `old`, if there was one.
    ///
    /// An asset of a wider scope or another version is never changed: the task gets its own copy. What a person holds
    /// only gains the evidence.
    pub fn put(&mut self, old: Option<&Asset>, new: Asset, stance: Stance, cause: &str) {
        self.change(old, new, Some(stance), cause);
    }

    /// Changes an asset's check on a step that is neither for nor against it.
    pub fn adjust(&mut self, old: &Asset, new: Asset, cause: &str) {
        self.change(Some(old), new, None, cause);
    }

    fn change(&mut self, old: Option<&Asset>, mut new: Asset, stance: Option<Stance>, cause: &str) {
        if let Some(check) = new.check.as_ref().filter(|_| !new.held) {
            new.text = check.text();
        }
        // What waits for a person goes on waiting, and what they rejected comes back only when it says something new.
        new.status = match old {
            Some(old) if old.status == Status::Proposed && new.status == Status::Active => Status::Proposed,
            _ => new.approved_status(crate::config::Approval::Skills),
        };
        let differs = |old: &Asset| old.text != new.text || old.status != new.status;
        let own = scope_of_results(self.scope, new.kind);
        let mut is_version = old.is_none_or(differs);
        match old {
            Some(old) if old.held && old.scope != own => return,
            Some(old) if old.held => (new, is_version) = (old.clone(), false),
            Some(old) if old.scope != own => {
                if old.check == new.check && !is_version && old.scope.version == own.version {
                    return;
                }
                let Some(check) = new.check.clone() else { return };
                new = Asset {
                    id: AssetId::of(&own, new.kind, &check.identity()),
                    scope: own,
                    witnesses: Vec::new(),
                    ..new
                };
                is_version = true;
            }
            _ => {}
        }
        if !matches!(new.status, Status::Doubted | Status::Retired) {
            new.reason = None;
        } else if is_version {
            new.reason = Some(cause.to_owned());
        }
        if !self.is_newer(&new) {
            new.seen_at = self.step.at;
        }
        let Some(testimony) = self.testimony else {
            self.draft.changed.put(Arc::new(new));
            return;
        };
        if stance == Some(Stance::Supports) {
            new.cue(testimony.cues);
        }
        let (episode, at) = (Some(testimony.episode.clone()), self.step.at);
        if let Some(stance) = stance.filter(|stance| new.count(self.witness, *stance) || is_version) {
            self.draft.evidence.push((
                new.id.clone(),
                Evidence { stance, episode: episode.clone(), excerpt: self.step.excerpt(), at },
            ));
        }
        let new = Arc::new(new);
        self.draft.changed.put(new.clone());
        if !is_version {
            return;
        }
        // What one episode builds up, step by step, is one version.
        let this_episode = self.draft.versions.iter_mut().rev().take_while(|(_, change)| change.episode == episode);
        match this_episode.into_iter().find(|(asset, _)| asset.id == new.id) {
            Some((asset, _)) if asset.status == new.status || asset.status == Status::Candidate => *asset = new,
            _ => self
                .draft
                .versions
                .push((new, Change { cause: cause.to_owned(), by: "learning".to_owned(), episode, at })),
        }
    }
}
