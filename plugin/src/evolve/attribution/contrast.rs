//! The signs that come from comparing a failed task with tasks of its kind that succeeded.

use ttse_host_api::{CallKind, Mount};

use super::{Case, Sign};
use crate::asset::wording::name;
use crate::asset::{Asset, Skill, playbook};
use crate::episode::attribution::Repair;
use crate::episode::checkpoint::{Checkpoint, Fields};
use crate::episode::{Episode, Outcome, Step};
use crate::evolve::kinds::{OFTEN, Run, share};
use crate::evolve::{distil, playbooks};
use crate::recall::procedure;

/// With fewer successes, what they have in common is chance.
const SUCCESSES_NEEDED: usize = 3;
/// Only the latest successes show how the task is done now.
const LATEST: usize = 20;

/// The latest successes of the kind that a procedure is for; none if they are too few.
fn successes<'a>(case: &Case<'a>, asset: &Asset) -> Vec<Run<'a>> {
    let is_of_kind = |peer: &&Episode| match (asset.skill(), asset.playbook()) {
        (Some(skill), _) => skill.is_followed_by(&peer.steps),
        (_, playbook) => playbook.is_some_and(|playbook| procedure::is_for(&playbook.terms, peer.request())),
    };
    let good = case.peers.iter().rev().filter(|peer| peer.outcome() == Outcome::Success).filter(is_of_kind);
    let runs: Vec<Run> = good.take(LATEST).map(Run::of).collect();
    if runs.len() >= SUCCESSES_NEEDED { runs } else { Vec::new() }
}

pub fn signs(case: &Case) -> Vec<Sign> {
    if let Some(sign) = wrong_lineup(case) {
        return vec![sign];
    }
    let sign = |(asset, skill): (&Asset, &Skill)| {
        // Of a skill that was broken off, only a step that leads up to the break counts.
        let repair = match skill.required().find(|step| !step.is_done_in(&case.episode.steps)) {
            None => missing_step(case, asset).or_else(|| missing_checkpoint(case, asset))?,
            Some(undone) => missing_step(case, asset).filter(|repair| repair.leads_to(&undone.action))?,
        };
        let reason = match &repair {
            Repair::Step { action, .. } => {
                format!("every success did {}, which skill {} lacks", name(action), skill.name)
            }
            Repair::Checkpoint { action, checkpoint } => {
                let held = Checkpoint::sentence(std::slice::from_ref(checkpoint));
                format!("in every success, after {} {held}; skill {} does not check that", name(action), skill.name)
            }
            _ => return None,
        };
        Some(Sign::against(asset, reason, Some(repair)))
    };
    case.skills().filter_map(sign).collect()
}

/// A call that every success made, that the skill does not have and that this task did not try.
pub fn missing_step(case: &Case, asset: &Asset) -> Option<Repair> {
    let (skill, runs) = (asset.skill()?, successes(case, asset));
    let is_mounted =
        |tool: &str| case.playbook().is_some_and(|(_, playbook)| playbook.members().any(|it| it.name == tool));
    let latest = runs.first()?;
    let missing = latest.moves.iter().find(|each| {
        runs.iter().all(|run| run.does(&each.action))
            && skill.step_of(each.step).is_none()
            && !is_mounted(&each.step.tool)
            && !case.episode.steps.iter().any(|step| crate::asset::skill::action(step) == each.action)
    })?;
    let comes_after = |run: &Run, action: &str| {
        run.calls(action).next_back().zip(run.calls(&missing.action).next()).is_some_and(|(next, it)| next.at > it.at)
    };
    let before = skill.required().find(|step| runs.iter().all(|run| comes_after(run, &step.action)));
    let (tool, action) = (missing.step.tool.clone(), missing.action.clone());
    Some(Repair::Step { tool, action, before: before.map(|step| step.action.clone()) })
}

/// A state that a step's result showed in every success, and that was different here.
pub fn missing_checkpoint(case: &Case, asset: &Asset) -> Option<Repair> {
    let runs = successes(case, asset);
    asset.skill()?.required().find_map(|step| {
        let ours = Fields::read(&case.episode.steps.iter().rfind(|call| call.succeeded() && step.is(call))?.output);
        let theirs: Vec<&Step> =
            runs.iter().filter_map(|run| run.calls(&step.action).next_back()).map(|it| it.step).collect();
        let differs = |state: &Checkpoint| {
            state.value.is_some() && !state.holds(&ours) && Checkpoint { value: None, ..state.clone() }.holds(&ours)
        };
        let checkpoint = distil::always_shown(&theirs).into_iter().find(differs)?;
        Some(Repair::Checkpoint { action: step.action.clone(), checkpoint })
    })
}

/// How a playbook differs from the successes of its kind.
struct Difference {
    /// What it mounts and this task used, though it is no part of their method. Each comes with how many of them used
    /// it all the same, the fewest first.
    extra: Vec<(Mount, usize)>,
    /// What they used, it does not mount, and this task did not try.
    missing: Option<Mount>,
}

fn difference(case: &Case) -> Option<Difference> {
    let (asset, playbook) = case.playbook()?;
    let runs = Some(successes(case, asset)).filter(|runs| !runs.is_empty())?;
    let uses = |episode: &Episode, mount: &Mount| episode.steps.iter().any(|step| step.tool == mount.name);
    let users = |mount: &Mount| runs.iter().filter(|run| uses(run.episode, mount)).count();
    let used = playbook.members().filter(|mount| uses(case.episode, mount));
    let mut extra: Vec<_> = used.map(|mount| (mount.clone(), users(&mount))).collect();
    extra.retain(|(_, users)| share(*users, runs.len()) < OFTEN);
    extra.sort_by_key(|(_, users)| *users);
    let skills: Vec<&Asset> = case.skills().map(|(asset, _)| asset).collect();
    let common = playbooks::common(&runs.iter().collect::<Vec<_>>(), &skills);
    let is_missing = |mount: &Mount| {
        users(mount) == runs.len() && !uses(case.episode, mount) && playbook.members().all(|it| it != *mount)
    };
    Some(Difference { extra, missing: common.into_iter().find(is_missing) })
}

/// A wrong mount that was used shows whatever else went wrong, unlike one that is only missing.
pub fn swapped(case: &Case) -> Option<Sign> {
    wrong_lineup(case).filter(|sign| matches!(sign.repair, Some(Repair::Mount { remove: Some(_), .. })))
}

/// The playbook has one thing where the successes had another, or lacks what is no step of a skill.
fn wrong_lineup(case: &Case) -> Option<Sign> {
    let ((asset, playbook), Difference { extra, missing }) = (case.playbook()?, difference(case)?);
    let missing =
        missing.filter(|it| !extra.is_empty() || it.kind != CallKind::Tool || case.skills().next().is_none())?;
    let instead = extra
        .first()
        .map(|(extra, _)| format!(", which mounts {} instead", playbook::label(extra)))
        .unwrap_or_default();
    let reason =
        format!("every success used {}, unlike playbook {}{instead}", playbook::label(&missing), playbook.name);
    let remove = extra.into_iter().next().map(|(extra, _)| extra.name);
    Some(Sign::against(asset, reason, Some(Repair::Mount { remove, add: Some(missing) })))
}

/// A mounted tool rejected its call, and the successes did without it.
pub fn wrong_mount(case: &Case, step: &Step, failed: &str) -> Option<Sign> {
    let ((asset, playbook), Difference { extra, missing }) = (case.playbook()?, difference(case)?);
    let remove = extra.into_iter().find(|(extra, users)| extra.name == step.tool && *users == 0)?.0.name;
    let reason = format!("{failed}; playbook {} mounts it, and the successes did without it", playbook.name);
    Some(Sign::against(asset, reason, Some(Repair::Mount { remove: Some(remove), add: missing })))
}
