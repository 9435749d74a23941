//! Live replay: past tasks are really run again, in pairs, against two frozen banks that differ in one change.
//!
//! We cannot sandbox a user's tools, so only a person starts one.

mod paired;
mod runner;

use std::path::Path;

use super::approval::change;
use super::recorded::Records;
use super::{EvolveError, Evolver, Proposal};
use crate::asset::review::{Decision, Pair, Test};
use crate::asset::{Asset, Status};
use crate::bank::{Bank, BankError, Filter};
use crate::clock::Time;
use crate::config::Config;
use crate::curate::{self, CurateError};
use crate::episode::Episode;
use crate::recall::{self, Query};
use runner::Runner;

/// Each is two runs of a real agent.
const MOST_TASKS: usize = 20;
/// Six pairs are the fewest that can pass, and some will tie. When there are fewer tasks, each is run more than once.
const FEWEST_PAIRS: usize = 8;

impl Evolver<'_> {
    /// Whether [`Evolver::replay`] would run tasks again.
    pub fn has_runner(&self) -> bool {
        self.runner().is_some()
    }

    fn runner(&self) -> Option<Runner<'_>> {
        self.config.replay.command.as_deref().map(Runner::Command).or(self.lent_runner.as_ref().map(Runner::Lent))
    }

    /// Checks an asset anew: against the ontology and recordings, and then live if there is a runner.
    /// `progress` hears how many pairs are done, and of how many.
    pub fn replay(&self, id: &str, progress: impl FnMut(usize, usize)) -> Result<Proposal, EvolveError> {
        let mut asset = self.bank.read(|ledger| curate::find(ledger, id))?;
        let records = self.records(&asset.scope.workspace)?;
        records.check(&mut asset);
        self.store_checks(&asset)?;
        // Tools are not run for something that the ontology forbids.
        let proposed = Asset { status: Status::Proposed, ..asset.clone() };
        self.bank.write(|ledger| ledger.admit(&proposed)).map_err(CurateError::from)?;
        if let Some(runner) = self.runner() {
            let (replayed, pairs) = self.run_pairs(&asset, &records, &runner, progress)?;
            let review = asset.review_mut();
            (review.replayed, review.pairs, review.replays) = (Some(replayed), pairs, review.replays + 1);
        }
        Ok(Proposal::from(&self.store_checks(&asset)?.ok_or(EvolveError::Unchecked(asset.id))?))
    }

    /// Stores the checks that `checked` has had, unless its text has changed meanwhile. They make no new version,
    /// unless they put a procedure in doubt.
    pub(super) fn store_checks(&self, checked: &Asset) -> Result<Option<Asset>, BankError> {
        self.bank.write(|ledger| {
            let Some(mut asset) = ledger.asset(&checked.id)?.filter(|now| now.text == checked.text) else {
                return Ok(None);
            };
            let (review, new) = (asset.review_mut(), checked.current_review().cloned().unwrap_or_default());
            review.recorded = new.recorded;
            // A replay that ended meanwhile is not undone by a check that began before it.
            if new.replays >= review.replays {
                (review.replayed, review.pairs, review.replays) = (new.replayed, new.pairs, new.replays);
            }
            let status = asset.status;
            asset.heed_replay();
            match asset.reason.clone().filter(|_| asset.status != status) {
                Some(cause) => drop(ledger.revise(asset, change(cause, "replay", Time::now()))?),
                None => ledger.save(&asset)?,
            }
            ledger.asset(&checked.id)
        })
    }

    fn run_pairs(
        &self,
        asset: &Asset,
        records: &Records,
        runner: &Runner,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<(Test, Vec<Pair>), EvolveError> {
        let folder = tempfile::tempdir().map_err(BankError::at(&std::env::temp_dir()))?;
        let (without, with) = (folder.path().join("without"), folder.path().join("with"));
        let filter =
            Filter { workspace: Some(asset.scope.workspace.clone()), kind: None, status: Some(Status::Active) };
        let mut frozen = self.bank.read(|ledger| ledger.assets(&filter))?;
        frozen.retain(|other| other.id != asset.id);
        freeze(&without, &frozen)?;
        let mut trial = Asset { status: Status::Active, ..asset.clone() };
        let review = trial.review_mut();
        review.decision = Some(Decision { approved: true, by: "replay".to_owned(), at: Time::now() });
        frozen.retain(|other| Some(&other.id) != review.replaces.as_ref());
        frozen.push(trial);
        let tasks = self.tasks(asset, records, &freeze(&with, &frozen)?)?;

        let count = tasks.len() * FEWEST_PAIRS.div_ceil(tasks.len());
        let mut pairs = Vec::new();
        for (seed, task) in tasks.iter().cycle().take(count).enumerate() {
            progress(seed, count);
            let run = |snapshot: &Path| runner.run(self.config, task, snapshot, seed);
            // Whatever the first run of a pair leaves warm favours neither side.
            pairs.push(if seed % 2 == 0 {
                Pair { episode: task.id.clone(), without: run(&without)?, with: run(&with)? }
            } else {
                Pair { episode: task.id.clone(), with: run(&with)?, without: run(&without)? }
            });
        }
        progress(count, count);
        Ok((paired::test(&pairs, tasks.len()), pairs))
    }

    /// The latest held-out tasks that would be shown the asset, one from each conversation.
    fn tasks<'r>(&self, asset: &'r Asset, records: &'r Records, with: &Bank) -> Result<Vec<&'r Episode>, EvolveError> {
        let workspace = with.load_searchable(&asset.scope.workspace)?;
        let is_shown = |episode: &&Episode| {
            episode.turns.iter().any(|turn| {
                let query = Query::new(&turn.text, &episode.scope, self.config);
                let recall = recall::recall(&workspace, &Query { tools: &episode.tools, ..query });
                recall.items.iter().any(|item| item.id == asset.id.0)
            })
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let held_out: Vec<&Episode> = records.held_out(asset).collect();
        let tasks = held_out.into_iter().rev().filter(is_shown).filter(|episode| seen.insert(episode.witness()));
        let tasks: Vec<&Episode> = tasks.take(MOST_TASKS).collect();
        if tasks.is_empty() { Err(EvolveError::NothingToReplay(asset.id.clone())) } else { Ok(tasks) }
    }
}

/// A new bank with these assets, and no episodes or evidence.
fn freeze(folder: &Path, assets: &[Asset]) -> Result<Bank, BankError> {
    let bank = Bank::open(&Config { bank: Some(folder.to_string_lossy().into_owned()), ..Config::default() })?;
    bank.write(|ledger| assets.iter().try_for_each(|asset| ledger.save(asset)))?;
    Ok(bank)
}
