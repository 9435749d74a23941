//! `evolve`: runs the engines over each workspace, and decides which of their sketches are put before a person.

use indexmap::IndexMap;
use serde::Serialize;
use ttse_host_api::Scope;

use super::approval::change;
use super::kinds::{RUNS_NEEDED, Run, Sample};
use super::recorded::Records;
use super::{Evolver, Proposal, distil, playbooks, proposals, repair, retired_at};
use crate::asset::review::Grade;
use crate::asset::{Asset, AssetId, Check, Kind, Origin, Skill, Status, scope_of_results};
use crate::bank::BankError;
use crate::clock::Time;

/// The author of what the engines propose.
const BY: &str = "evolve";

/// What an engine makes of a kind of task.
pub struct Sketch<'r, 'a> {
    pub kind: Kind,
    pub text: String,
    pub sample: Sample<'r, 'a>,
}

/// What one `evolve` came to.
#[derive(Debug, Default, Serialize)]
pub struct Evolution {
    pub episodes: usize,
    /// How many accounts had too few episodes for any skill. Each account's are read apart.
    pub small_accounts: usize,
    /// The proposals that it made or changed.
    pub proposed: Vec<AssetId>,
    /// What it would have proposed, but for the ontology.
    pub refused: Vec<Proposal>,
    /// All that now waits for a person.
    pub proposals: Vec<Proposal>,
}

impl Evolver<'_> {
    /// Proposes skills, playbooks and repairs in one workspace or in all, and checks all that wait against the
    /// recordings. It never runs a tool.
    pub fn evolve(&self, workspace: Option<&str>) -> Result<Evolution, BankError> {
        let sql =
            "SELECT workspace FROM episodes UNION SELECT workspace FROM assets WHERE status = 'proposed' ORDER BY 1";
        let names = match workspace {
            Some(name) => vec![name.to_owned()],
            None => self.bank.read(|ledger| ledger.query(sql, &[], |row| Ok(row.text(0).to_owned())))?,
        };
        let mut evolution = Evolution::default();
        names.iter().try_for_each(|name| self.evolve_workspace(name, &mut evolution))?;
        Ok(Evolution { proposals: proposals(self.bank, workspace)?, ..evolution })
    }

    fn evolve_workspace(&self, workspace: &str, evolution: &mut Evolution) -> Result<(), BankError> {
        let records = self.records(workspace)?;
        evolution.episodes += records.episodes.len();
        let mut by_scope: IndexMap<Scope, Vec<Run>> = IndexMap::new();
        for episode in &records.episodes {
            by_scope.entry(scope_of_results(&episode.scope, Kind::Skill)).or_default().push(Run::of(episode));
        }
        evolution.small_accounts +=
            by_scope.iter().filter(|(scope, runs)| scope.account.is_some() && runs.len() < RUNS_NEEDED).count();
        let mut drafts = repair::proposals(&records);
        for (scope, runs) in &by_scope {
            for sketch in distil::skills(runs).into_iter().chain(playbooks::playbooks(runs, &records.active_skills())) {
                let Some(asset) = draft(&sketch, scope) else { continue };
                let is_new = is_wanted(&asset, &sketch, &records);
                // One that was proposed while no model was at hand gets its prose when there is one.
                let is_plain = |old: &Asset| {
                    (&old.id, old.status, old.origin, old.held) == (&asset.id, Status::Proposed, Origin::Mined, false)
                        && old.current_review().is_some_and(|review| review.replayed.is_none())
                };
                if is_new || records.procedures.iter().any(is_plain) {
                    let asset = self.polished(asset, &sketch.sample)?;
                    let cause = format!("distilled from {} runs", sketch.sample.good.len());
                    drafts.extend((is_new || asset.origin == Origin::Model).then_some((asset, cause)));
                }
            }
        }
        for waiting in
            records.procedures.iter().filter(|asset| matches!(asset.status, Status::Proposed | Status::Doubted))
        {
            let mut checked = waiting.clone();
            records.check(&mut checked);
            if checked != *waiting {
                self.store_checks(&checked)?;
            }
        }
        drafts.into_iter().try_for_each(|(asset, cause)| self.propose(asset, cause, &records, evolution))
    }

    fn propose(
        &self,
        mut asset: Asset,
        cause: String,
        records: &Records,
        evolution: &mut Evolution,
    ) -> Result<(), BankError> {
        records.check(&mut asset);
        let old = records.procedures.iter().find(|old| old.id == asset.id);
        if let Some(old) = old {
            asset.inherit_failure(old);
        }
        let seen = old.map(|old| old.version);
        let stored = self.bank.write(|ledger| {
            // Someone may have decided on it since it was read.
            let is_as_seen = ledger.asset(&asset.id)?.map(|old| old.version) == seen;
            is_as_seen.then(|| ledger.revise(asset, change(cause, BY, Time::now()))).transpose()
        })?;
        match stored {
            Some(stored) if stored.status == Status::Proposed => evolution.proposed.push(stored.id),
            refused => evolution.refused.extend(refused.as_ref().map(Proposal::from)),
        }
        Ok(())
    }
}

fn draft(sketch: &Sketch, scope: &Scope) -> Option<Asset> {
    let asset = Asset::prose(sketch.kind, scope.clone(), &sketch.text, Origin::Mined, Time::now()).reread().ok()?;
    let id = AssetId::of(scope, sketch.kind, asset.name()?);
    let support = if sketch.sample.is_unverified { 0 } else { sketch.sample.good.len() as u32 };
    let mut asset = Asset { id, status: Status::Proposed, support, ..asset };
    if let Some(Check::Playbook(playbook)) = &mut asset.check {
        playbook.unlisted = playbooks::unlisted(playbook, &sketch.sample.good);
    }
    let review = asset.review_mut();
    review.sources = sketch.sample.all().map(|run| run.episode.witness()).collect();
    review.outcome_unverified = sketch.sample.is_unverified;
    Some(asset)
}

/// Whether a draft says something that the bank does not hold, and that nobody has turned down on the same evidence.
fn is_wanted(draft: &Asset, sketch: &Sketch, records: &Records) -> bool {
    let runs_since = |time: Time| sketch.sample.all_good.iter().filter(|run| run.episode.ended_at > time).count();
    let covers = |old: &&Asset| {
        let is_within =
            |a: &Skill, b: &Skill| a.required().all(|step| b.steps.iter().any(|it| it.action == step.action));
        let is_alike = old.skill().zip(draft.skill()).is_some_and(|(a, b)| is_within(a, b) && is_within(b, a));
        old.kind == draft.kind
            && old.is_visible_to(&draft.scope)
            && (old.id == draft.id || old.name() == draft.name() || is_alike)
    };
    records.procedures.iter().filter(covers).all(|old| match old.status {
        // A person who said no once is asked again only when the evidence has doubled.
        Status::Retired => {
            let new = runs_since(retired_at(old));
            new >= RUNS_NEEDED && (2 * new >= sketch.sample.all_good.len() || old.decision().is_none())
        }
        // A proposal holds still while a person looks at it, unless the method itself has changed.
        Status::Proposed if old.id == draft.id && !old.held => {
            let replayed = old.current_review().and_then(|review| review.replayed.as_ref());
            shape(old) != shape(draft) && replayed.is_none_or(|test| test.result == Grade::Failed)
        }
        _ => false,
    })
}

/// A procedure without its wording.
fn shape(asset: &Asset) -> impl PartialEq {
    let steps =
        asset.skill().map(|skill| skill.steps.iter().map(|step| (&step.action, step.is_required)).collect::<Vec<_>>());
    let members = asset.playbook().map(|playbook| playbook.members().collect::<Vec<_>>());
    (steps, members, asset.review.as_ref().map(|review| review.outcome_unverified))
}
