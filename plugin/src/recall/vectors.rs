//! One workspace's embeddings: scanned in memory, and kept in the ledger by model so that each text is embedded once.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::asset::{Asset, Check, Kind, Status};
use crate::bank::{Bank, BankError, Ledger, Slot, Workspace};
use crate::services::embedder::{EmbedError, Embedder, Vector};
use crate::text::digest;

/// Texts for each request and transaction. Some services take no more.
const BATCH: usize = 32;
/// For loading the model, and for each batch.
const PATIENCE: Duration = Duration::from_secs(20);
/// The more assets, the nearer the nearest stranger. The floor rises by this share of what is above it for each
/// tenfold of assets past the first ten.
const CROWDING: f32 = 0.05;

#[derive(Debug, thiserror::Error)]
pub enum VectorsError {
    #[error(transparent)]
    Embed(#[from] EmbedError),
    #[error(transparent)]
    Bank(#[from] BankError),
}

/// An asset that is related to a request.
#[derive(Debug)]
pub struct Near {
    /// As it was when it was embedded.
    pub asset: Arc<Asset>,
    /// From 0, barely related, to 1.
    pub closeness: f32,
}

#[derive(Default)]
pub struct Vectors {
    table: RwLock<Table>,
    /// Held while filling.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Table {
    /// By slot.
    rows: Vec<Option<(Arc<Asset>, Vector)>>,
    floor: f32,
}

impl Vectors {
    pub fn is_empty(&self) -> bool {
        self.table.read().rows.iter().all(Option::is_none)
    }

    /// Nearest first. `None` if the request cannot be compared with these vectors.
    pub fn near(&self, request: &Vector) -> Option<Vec<Near>> {
        let table = self.table.read();
        let rows = || table.rows.iter().flatten().filter(|(_, vector)| vector.width() == request.width());
        let tenfolds = (Some(rows().count()).filter(|count| *count > 0 && request.width() > 0)? as f32).log10();
        let floor = table.floor + (1.0 - table.floor) * CROWDING * (tenfolds - 1.0).max(0.0);
        let mut near: Vec<Near> = rows()
            .filter_map(|(asset, vector)| {
                let above = request.similarity(vector) - floor;
                (above > 0.0).then(|| Near { asset: asset.clone(), closeness: above / (1.0 - floor) })
            })
            .collect();
        near.sort_by(|a, b| b.closeness.total_cmp(&a.closeness).then_with(|| a.asset.id.cmp(&b.asset.id)));
        Some(near)
    }

    /// Gives every asset that lacks one a vector, from the ledger or else from the embedder.
    pub fn fill(&self, bank: &Bank, workspace: &Workspace, embedder: &Embedder) -> Result<(), VectorsError> {
        let _turn = self.turn.lock();
        let lacking = self.lacking(workspace);
        if lacking.is_empty() {
            return Ok(());
        }
        let profile = embedder.profile(PATIENCE)?;
        self.table.write().floor = profile.floor;
        let mut unknown = Vec::new();
        // In batches, since hooks that load a workspace wait for the same connection.
        for batch in lacking.chunks(BATCH * BATCH) {
            let mut stored = bank.read(|ledger| stored(ledger, &profile.key, batch))?;
            for (slot, asset) in batch {
                match stored.remove(slot) {
                    Some(vector) => self.table.write().rows[*slot as usize] = Some((asset.clone(), vector)),
                    None => unknown.push((*slot, asset)),
                }
            }
        }
        for batch in unknown.chunks(BATCH) {
            let texts: Vec<&str> = batch.iter().map(|(_, asset)| asset.text.as_str()).collect();
            let embedded: Vec<_> = batch.iter().zip(embedder.embed(&texts, PATIENCE)?).collect();
            bank.write(|ledger| {
                embedded.iter().try_for_each(|((_, asset), vector)| store(ledger, &profile.key, asset, vector))
            })?;
            for ((slot, asset), vector) in embedded {
                self.table.write().rows[*slot as usize] = Some((Arc::clone(asset), vector));
            }
        }
        Ok(())
    }

    /// Drops the rows that no longer fit the shelf, and returns the assets that need one.
    fn lacking(&self, workspace: &Workspace) -> Vec<(Slot, Arc<Asset>)> {
        let shelf = workspace.shelf.read();
        let rows = &mut self.table.write().rows;
        rows.resize(shelf.all().len(), None);
        let mut lacking = Vec::new();
        for ((slot, asset), row) in (0..).zip(shelf.all()).zip(rows) {
            let is_wanted = is_found_by_meaning(asset);
            match row {
                Some((known, _)) if Arc::ptr_eq(known, asset) => {}
                Some((known, _)) if is_wanted && known.text == asset.text => *known = asset.clone(),
                _ => {
                    *row = None;
                    lacking.extend(is_wanted.then(|| (slot, asset.clone())));
                }
            }
        }
        lacking
    }
}

/// A dead end is about one exact name, and examples and procedures are found by the requests that they served.
fn is_found_by_meaning(asset: &Asset) -> bool {
    asset.status == Status::Active
        && matches!(asset.kind, Kind::Fact | Kind::Tip)
        && !matches!(asset.test(), Some(Check::DeadEnd(_) | Check::WorkedCall(_)))
}

fn stored(
    ledger: &mut Ledger,
    model: &str,
    assets: &[(Slot, Arc<Asset>)],
) -> Result<FxHashMap<Slot, Vector>, BankError> {
    let mut found = FxHashMap::default();
    for (slot, asset) in assets {
        let params = [asset.id.0.as_str().into(), model.into(), i64::from(digest(&asset.text)).into()];
        ledger.each("SELECT vector FROM vectors WHERE asset = $1 AND model = $2 AND digest = $3", &params, |row| {
            found.insert(*slot, Vector::from_hex(row.text(0)));
            Ok(())
        })?;
    }
    Ok(found)
}

/// An asset that was forgotten in the meantime gets no vector.
fn store(ledger: &mut Ledger, model: &str, asset: &Asset, vector: &Vector) -> Result<(), BankError> {
    ledger.execute(
        "INSERT INTO vectors SELECT id, $2, $3, $4 FROM assets WHERE id = $1
         ON CONFLICT (asset, model) DO UPDATE SET digest = $3, vector = $4",
        &[
            asset.id.0.as_str().into(),
            model.into(),
            i64::from(digest(&asset.text)).into(),
            vector.to_hex().as_str().into(),
        ],
    )
}
