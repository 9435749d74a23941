//! What hooks read: each workspace in use, loaded on first use, kept up with the ledger, and dropped when idle.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::store::Row;
use super::{BankError, Ledger, Shelf};
use crate::asset::{Asset, AssetId};

const IDLE: Duration = Duration::from_secs(15 * 60);
/// Beyond this many workspaces, the least recently used ones that no task holds are dropped.
const MOST_LOADED: usize = 128;

/// One workspace in memory.
#[derive(Default)]
pub struct Workspace {
    pub name: String,
    pub shelf: RwLock<Shelf>,
    /// Built when the workspace is first searched. Read it only while holding the shelf, whose slots it refers to.
    pub index: RwLock<Option<Arc<Index>>>,
    /// Assets that a running task has just contradicted. They are not shown while the ledger catches up.
    pub withheld: Mutex<FxHashSet<AssetId>>,
    /// Keys the fingerprints of calls. Set once the workspace is loaded.
    pub hash_key: OnceLock<[u8; 32]>,
}

#[derive(Default)]
pub(super) struct View {
    workspaces: Mutex<FxHashMap<String, (Arc<Workspace>, Instant)>>,
    /// The last commit that was followed.
    seq: Mutex<i64>,
}

impl Workspace {
    pub fn is_loaded(&self) -> bool {
        self.hash_key.get().is_some()
    }

    pub fn is_searchable(&self) -> bool {
        self.index.read().is_some()
    }

    pub(super) fn load(&self, ledger: &mut Ledger) -> Result<(), BankError> {
        let mut shelf = Shelf::default();
        let name = [self.name.as_str().into()];
        ledger.each("SELECT body FROM assets WHERE workspace = $1", &name, |row| {
            row.json(0).map(|asset| _ = shelf.put(asset))
        })?;
        ledger.each("SELECT fingerprint, body FROM rejections WHERE workspace = $1", &name, |row| {
            reject(&mut shelf, &row)
        })?;
        let index = self.is_searchable().then(|| Index::of(shelf.all())).transpose()?;
        let mut current = self.shelf.write();
        (*current, *self.index.write()) = (shelf, index.map(Arc::new));
        drop(current);
        let key = ledger.meta("hash_key")?.unwrap_or_default();
        self.hash_key.get_or_init(|| blake3::derive_key("ttse call fingerprints", key.as_bytes()));
        Ok(())
    }

    pub(super) fn build_index(&self) -> Result<(), BankError> {
        let assets = self.shelf.read().all().to_vec();
        *self.index.write() = Some(Arc::new(Index::of(&assets)?));
        Ok(())
    }

    /// Hooks wait only for the assets to be put in place, not for the indexing.
    fn update(&self, assets: Vec<Arc<Asset>>) -> Result<(), BankError> {
        let mut shelf = self.shelf.write();
        let mut reworded = Vec::new();
        for asset in assets {
            let is_same = shelf.get(&asset.id).is_some_and(|known| Index::sees_alike(known, &asset));
            let slot = shelf.put(asset.clone());
            reworded.extend((!is_same).then_some((slot, asset)));
        }
        drop(shelf);
        let index = self.index.read().clone();
        if let Some(index) = index.filter(|_| !reworded.is_empty()) {
            let updated = index.with(reworded)?;
            *self.index.write() = Some(Arc::new(updated));
        }
        Ok(())
    }
}

fn reject(shelf: &mut Shelf, row: &Row) -> Result<(), BankError> {
    let fingerprint = row.integer(0).cast_unsigned();
    match row.text(1) {
        "" => shelf.rejections.remove(&fingerprint),
        _ => shelf.rejections.insert(fingerprint, row.json(1)?),
    };
    Ok(())
}

impl View {
    /// The workspace, which may still be empty. No I/O.
    pub fn workspace(&self, name: &str) -> Arc<Workspace> {
        let mut workspaces = self.workspaces.lock();
        if let Some((workspace, used)) = workspaces.get_mut(name) {
            *used = Instant::now();
            return workspace.clone();
        }
        let workspace = Arc::new(Workspace { name: name.to_owned(), ..Workspace::default() });
        workspaces.insert(name.to_owned(), (workspace.clone(), Instant::now()));
        workspace
    }

    /// Takes in the commits since the last time. Callers take turns, through the connection that they share.
    pub fn follow(&self, ledger: &mut Ledger) -> Result<(), BankError> {
        self.drop_idle();
        let (seen, latest) = (*self.seq.lock(), ledger.latest_commit()?);
        if seen == latest {
            return Ok(());
        }
        let loaded: FxHashMap<String, Arc<Workspace>> = self
            .workspaces
            .lock()
            .iter()
            .filter(|(_, (workspace, _))| workspace.is_loaded())
            .map(|(name, (workspace, _))| (name.clone(), workspace.clone()))
            .collect();
        if ledger.was_reset_since(seen)? {
            loaded.values().try_for_each(|workspace| workspace.load(ledger))?;
        } else if !loaded.is_empty() {
            let mut changed: FxHashMap<&str, Vec<Arc<Asset>>> = FxHashMap::default();
            ledger.each("SELECT body, workspace FROM assets WHERE seq > $1", &[seen.into()], |row| {
                if let Some(workspace) = loaded.get(row.text(1)) {
                    changed.entry(&workspace.name).or_default().push(row.json(0)?);
                }
                Ok(())
            })?;
            changed.into_iter().try_for_each(|(name, assets)| loaded[name].update(assets))?;
            ledger.each(
                "SELECT fingerprint, body, workspace FROM rejections WHERE seq > $1",
                &[seen.into()],
                |row| loaded.get(row.text(2)).map_or(Ok(()), |workspace| reject(&mut workspace.shelf.write(), &row)),
            )?;
        }
        *self.seq.lock() = latest;
        Ok(())
    }

    fn drop_idle(&self) {
        let mut workspaces = self.workspaces.lock();
        let mut unused: Vec<_> =
            workspaces.iter().filter(|(_, (workspace, _))| Arc::strong_count(workspace) == 1).collect();
        unused.sort_by_key(|(_, (_, used))| *used);
        let excess = workspaces.len().saturating_sub(MOST_LOADED);
        let idle =
            unused.iter().enumerate().take_while(|(rank, (_, (_, used)))| *rank < excess || used.elapsed() > IDLE);
        let names: Vec<String> = idle.map(|(_, (name, _))| (*name).clone()).collect();
        let dropped: Vec<_> = names.iter().map(|name| workspaces.remove(name)).collect();
        // Freeing a large workspace takes a while, and hooks need this lock.
        drop(workspaces);
        drop(dropped);
    }
}
