//! Erases a user, a workspace or a task for good, with all that was learned from them alone.
//!
//! A shared asset that one of their tasks wrote may hold their words in any of its versions. So it is erased too, and
//! then mined again from the other tasks that bore it out.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::asset::fact::Standing;
use crate::asset::{Asset, AssetId, Change, Check, Origin, Status, Version};
pub use crate::bank::forget::Target;
use crate::bank::forget::{Trace, unquote};
use crate::bank::store::Cell;
use crate::bank::tables::{Table, tables};
use crate::bank::{Bank, BankError, Filter, Ledger};
use crate::clock::Time;
use crate::conversation;
use crate::episode::{Episode, EpisodeId};
use crate::induce;
use crate::verify::repeat::IN_AN_EARLIER_TASK;

#[derive(Debug, thiserror::Error)]
pub enum ForgetError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("say what to forget: --user, --account, --workspace or --task")]
    Nothing,
    #[error("it is out of the ledger, but may still be in its files ({0}); run the same command again")]
    Unscrubbed(BankError),
}

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Forgotten {
    pub tasks: usize,
    pub assets: usize,
    /// Shared assets that stay, without their history.
    pub rebuilt: usize,
}

pub fn forget(bank: &Bank, target: &Target, now: Time) -> Result<Forgotten, ForgetError> {
    if target.is_empty() {
        return Err(ForgetError::Nothing);
    }
    let tables = tables()?;
    let forgotten = bank.write(|ledger| {
        let mut traces = ledger.traces(target)?;
        traces.extend(bank.spool.erase(target, &traces)?);
        let episodes = traces.iter().map(|trace| &trace.episode).collect();
        let witnesses = traces.iter().map(|trace| trace.witness).collect();
        let mut eraser =
            Eraser { ledger, tables: &tables, target, episodes, witnesses, now, count: Forgotten::default() };
        eraser.erase_assets(&traces)?;
        let count = Forgotten { tasks: eraser.episodes.len(), ..eraser.count };
        ledger.erase(&tables, target, &traces, now).map(|()| count)
    })?;
    conversation::erase(bank, |task| target.takes(&task.scope, &task.task))?;
    // Others' tasks lose their quotations as they are learned. One that cannot be learned must not stop the scrubbing.
    induce::catch_up(bank).unwrap_or_else(|error| tracing::warn!("tasks are still waiting in the spool: {error}"));
    bank.scrub().map_err(ForgetError::Unscrubbed)?;
    Ok(forgotten)
}

struct Eraser<'a, 'l> {
    ledger: &'a mut Ledger<'l>,
    tables: &'a [Table],
    target: &'a Target,
    episodes: FxHashSet<&'a EpisodeId>,
    witnesses: FxHashSet<u32>,
    now: Time,
    count: Forgotten,
}

impl Eraser<'_, '_> {
    fn erase_assets(&mut self, traces: &[Trace]) -> Result<(), BankError> {
        let touched: FxHashSet<&str> = traces.iter().map(|trace| trace.workspace.as_str()).collect();
        let sql = "SELECT workspace FROM assets UNION SELECT workspace FROM episodes";
        let mut workspaces = self.ledger.query(sql, &[], |row| Ok(row.text(0).to_owned()))?;
        workspaces.retain(|name| self.target.workspace.as_ref().is_none_or(|wanted| wanted == name));
        for workspace in workspaces {
            let is_touched = touched.contains(workspace.as_str());
            let (mut shared, mut erased) = (Vec::new(), FxHashSet::default());
            for asset in self.ledger.assets(&Filter { workspace: Some(workspace.clone()), ..Filter::default() })? {
                if self.target.owns(&asset.scope) {
                    self.ledger.erase_asset(self.tables, &asset.id)?;
                    self.count.assets += 1;
                    erased.insert(asset.id);
                } else if is_touched {
                    shared.push(asset);
                }
            }
            erased.extend(self.cleanse(shared)?);
            if is_touched || !erased.is_empty() {
                self.unquote_others(&workspace, &erased)?;
            }
        }
        Ok(())
    }

    /// Takes the forgotten tasks out of one workspace's shared assets, and returns those that lost their history.
    fn cleanse(&mut self, shared: Vec<Asset>) -> Result<FxHashSet<AssetId>, BankError> {
        let (mut to_mine, mut others, mut erased) = (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
        for asset in shared {
            let versions = self.ledger.versions(&asset.id)?;
            let authors = || versions.iter().filter_map(|version| version.change.episode.clone());
            let sources = asset.review.as_ref().map_or(&[][..], |review| &review.sources);
            let is_distilled_from_them = !sources.is_empty() && sources.iter().all(|one| self.witnesses.contains(one));
            if !is_distilled_from_them && !authors().any(|author| self.episodes.contains(&author)) {
                self.strip(asset, versions)?;
                continue;
            }
            let cited = self.ledger.evidence(&asset.id)?.into_iter().filter_map(|evidence| evidence.episode);
            self.ledger.erase_asset(self.tables, &asset.id)?;
            self.count.assets += 1;
            erased.insert(asset.id.clone());
            match asset.origin {
                Origin::Mined => {
                    others.extend(authors().chain(cited).filter(|other| !self.episodes.contains(other)));
                    to_mine.insert(asset.id.clone(), asset);
                }
                // The person's own text stays.
                Origin::Person => self.restore(Asset { check: None, reason: None, ..asset })?,
                _ => {}
            }
        }
        let others: Vec<_> = others.iter().map(|id| self.ledger.episode(id)).collect::<Result<_, _>>()?;
        for new in induce::relearn(self.ledger, others.into_iter().flatten().collect(), |id| to_mine.contains_key(id))?
        {
            match &to_mine[&new.id] {
                // Forgetting must not bring back what was withdrawn.
                Asset { status: status @ (Status::Doubted | Status::Disabled | Status::Retired), held, .. } => {
                    self.restore(Asset { status: *status, held: *held, ..new })?
                }
                _ => self.restore(new)?,
            }
        }
        Ok(erased)
    }

    /// What the rail told other tasks, and its verdicts on them, may quote the assets and errors that are erased.
    fn unquote_others(&mut self, workspace: &str, erased: &FxHashSet<AssetId>) -> Result<(), BankError> {
        let mut told = Vec::new();
        let sql = "SELECT body FROM episodes WHERE workspace = $1 AND body IS NOT NULL";
        self.ledger.each(sql, &[workspace.into()], |row| {
            let Episode { id, shown, steps, .. } = row.json(0)?;
            let mut warnings = steps.iter().filter_map(|step| step.warning.as_ref());
            let quotes_an_error = warnings.any(|warning| warning.contains(IN_AN_EARLIER_TASK));
            told.extend((quotes_an_error || shown.iter().any(|shown| erased.contains(&shown.id))).then_some(id));
            Ok(())
        })?;
        for id in told {
            let Some(mut episode) = self.ledger.episode(&id)? else { continue };
            unquote(&mut episode);
            self.ledger.save_episode(&episode)?;
        }
        Ok(())
    }

    fn restore(&mut self, asset: Asset) -> Result<(), BankError> {
        (self.count.assets, self.count.rebuilt) = (self.count.assets - 1, self.count.rebuilt + 1);
        let cause = "it was rebuilt without the tasks that were forgotten".to_owned();
        self.ledger.revise(asset, Change { cause, by: "forget".to_owned(), episode: None, at: self.now }).map(drop)
    }

    /// A task can leave words in a check without changing the asset's text, and so without a version.
    fn strip(&mut self, asset: Asset, versions: Vec<Version>) -> Result<(), BankError> {
        if let Some(stripped) = stripped(&asset, &self.witnesses) {
            self.ledger.save(&stripped)?;
        }
        for Version { change, asset } in versions {
            let Some(asset) = stripped(&asset, &self.witnesses) else { continue };
            let key = [asset.id.0.as_str().into(), i64::from(asset.version).into()];
            let params = [&key[..], &[Cell::json(&Version { change, asset })?]].concat();
            self.ledger.execute("UPDATE versions SET body = $3 WHERE asset = $1 AND version = $2", &params)?;
        }
        Ok(())
    }
}

/// The asset without what these witnesses may have left in its check; `None` if that is nothing.
fn stripped(asset: &Asset, witnesses: &FxHashSet<u32>) -> Option<Asset> {
    // A mark is its witness, or one more for a contradiction.
    let testified =
        asset.witnesses.iter().any(|mark| witnesses.contains(mark) || witnesses.contains(&mark.wrapping_sub(1)));
    let mut new = asset.clone();
    match new.check.as_mut()? {
        Check::Listing(listing) => {
            listing
                .members
                .retain(|member| !matches!(member.standing, Standing::Glimpsed(by) if witnesses.contains(&by)));
            // A catalogue is known by its source, which is then the same call in every task.
            listing.source.take_if(|source| testified && source.pointer.is_none());
        }
        Check::Recovery(recovery) if testified => recovery.trials.clear(),
        _ => {}
    }
    (new != *asset).then_some(new)
}
