//! Learning outside the learner's own round: for a command that must not miss what is waiting, or that has erased it.

use super::Lesson;
use crate::asset::{Asset, AssetId};
use crate::bank::draft::Draft;
use crate::bank::{Bank, BankError, Ledger, Shelf};
use crate::episode::Episode;

/// Learns what is in the spool now, on the caller's thread.
pub fn catch_up(bank: &Bank) -> Result<(), BankError> {
    for paths in bank.spool.waiting()?.chunks(super::learner::BATCH) {
        // An entry that cannot be read is for a learner to set aside.
        let readable = paths.iter().filter_map(|path| Some((path, bank.spool.read(path).ok()??)));
        let (paths, entries): (Vec<_>, Vec<_>) = readable.unzip();
        super::learn(bank, entries)?;
        paths.into_iter().for_each(|path| bank.spool.remove(path));
    }
    Ok(())
}

/// Mines stored episodes of one workspace afresh, and stores and returns only the assets that are `wanted`.
pub fn relearn(
    ledger: &mut Ledger,
    mut episodes: Vec<Episode>,
    wanted: impl Fn(&AssetId) -> bool,
) -> Result<Vec<Asset>, BankError> {
    episodes.sort_by_key(|episode| episode.ended_at);
    let (nothing, mut draft) = (Shelf::default(), Draft::default());
    for episode in &episodes {
        Lesson::new(&nothing, &mut draft, episode).mine();
    }
    let assets = draft.retain(wanted);
    draft.commit(ledger)?;
    Ok(assets)
}
