//! One workspace's assets in memory, as the ledger last showed them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use ttse_host_api::Scope;

use crate::asset::{Asset, AssetId, Status};
use crate::episode::Key;
use crate::episode::failure::Failure;

/// An asset's position on its shelf, which never changes.
pub type Slot = u32;

#[derive(Debug, Default)]
pub struct Shelf {
    assets: Vec<Arc<Asset>>,
    by_id: FxHashMap<AssetId, Slot>,
    by_key: FxHashMap<Key, Vec<Slot>>,
    pinned: Vec<Slot>,
    /// Rejected calls, by fingerprint.
    pub rejections: FxHashMap<u64, Failure>,
}

impl Shelf {
    /// Adds or replaces an asset.
    pub fn put(&mut self, asset: Arc<Asset>) -> Slot {
        let slot = *self.by_id.entry(asset.id.clone()).or_insert(self.assets.len() as Slot);
        for key in asset.check.iter().flat_map(|check| check.keys()).chain(asset.overrides.as_ref().map(Key::of)) {
            let slots = self.by_key.entry(key).or_default();
            if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        if asset.pinned && !self.pinned.contains(&slot) {
            self.pinned.push(slot);
        }
        match self.assets.get_mut(slot as usize) {
            Some(stored) => *stored = asset,
            None => self.assets.push(asset),
        }
        slot
    }

    pub fn at(&self, slot: Slot) -> &Arc<Asset> {
        &self.assets[slot as usize]
    }

    pub fn get(&self, id: &AssetId) -> Option<&Arc<Asset>> {
        self.by_id.get(id).map(|slot| self.at(*slot))
    }

    /// In the order of their slots.
    pub fn all(&self) -> &[Arc<Asset>] {
        &self.assets
    }

    pub fn pinned(&self) -> impl Iterator<Item = &Arc<Asset>> {
        self.pinned.iter().map(|slot| self.at(*slot)).filter(|asset| asset.pinned)
    }

    /// The assets under a key that a task may see, whatever their status.
    pub fn visible(&self, key: Key, task: &Scope) -> impl Iterator<Item = &Arc<Asset>> {
        self.by_key.get(&key).into_iter().flatten().map(|slot| self.at(*slot)).filter(|asset| asset.is_visible_to(task))
    }

    /// Whether a correction hides the asset from this task. A person's word is never hidden.
    pub fn is_overridden(&self, asset: &Asset, task: &Scope) -> bool {
        let stands = |over: &Arc<Asset>| matches!(over.status, Status::Active | Status::Doubted);
        asset.check.is_none() && !asset.held && self.visible(Key::of(&asset.id), task).any(stands)
    }

    /// The one among them that speaks for the task.
    pub fn find(&self, key: Key, task: &Scope) -> Option<&Arc<Asset>> {
        self.visible(key, task).max_by_key(|asset| asset.precedence(task))
    }
}
