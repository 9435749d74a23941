//! Turns a model's fix for an error into a check, and tries it on the stored episodes before it is believed.

use super::vet::{Claim, Says};
use crate::asset::tip::Remedy;
use crate::asset::{Kind, Recovery, scope_of_results};
use crate::bank::{Bank, BankError};
use crate::episode::{Episode, Step, record};
use crate::induce::recoveries;

/// The latest episodes that called the tool are enough to refute a check, and are read in a moment.
const EPISODES_TRIED: i64 = 100;
/// A fix must have worked this many times for each time that it did not.
const WORKED_PER_FAILED: usize = 2;

/// The check for "`fix` overcomes the error of this step", where `fix` names an argument or an action of the episode.
pub fn recovery(episode: &Episode, failed: usize, fix: &str) -> Option<Recovery> {
    let (step, fix) = (&episode.steps[failed], fix.trim().trim_matches('`'));
    let signature = step.failure.as_ref()?.signature.as_str();
    let later = &episode.steps[failed + 1..];
    let retry = later.iter().find(|other| other.action == step.action && other.succeeded()).unwrap_or(step);
    let remedy = match (retry.args.get(fix), step.args.get(fix)) {
        _ if signature.is_empty() || record::is_record(fix) || fix == step.action => return None,
        (Some(value), _) => Remedy::Set { key: fix.to_owned(), to: recoveries::constant(episode, fix, value) },
        (None, Some(_)) => Remedy::Omit(fix.to_owned()),
        (None, None) => Remedy::First(episode.steps.iter().find(|other| other.action == fix)?.action.clone()),
    };
    recoveries::of(episode, step, remedy)
}

/// Drops the claims whose fix the stored episodes refute, and the fixes that no episode has seen work.
pub fn survivors(bank: &Bank, episode: &Episode, claims: Vec<Claim>) -> Result<Vec<Claim>, BankError> {
    let mut survivors = Vec::new();
    for mut claim in claims {
        if let Says::New { fix, .. } = &mut claim.says
            && let Some(recovery) = fix
        {
            let others = stored(bank, episode, &recovery.tool)?;
            let outcomes: Vec<bool> =
                others.iter().chain([episode]).filter_map(|each| outcome(each, recovery)).collect();
            let worked = outcomes.iter().filter(|worked| **worked).count();
            if worked < (outcomes.len() - worked) * WORKED_PER_FAILED {
                continue;
            }
            fix.take_if(|_| worked == 0);
        }
        survivors.push(claim);
    }
    Ok(survivors)
}

/// Other episodes that ran with the same permissions, and called the tool.
fn stored(bank: &Bank, episode: &Episode, tool: &str) -> Result<Vec<Episode>, BankError> {
    let sql =
        "SELECT body FROM episodes WHERE workspace = $1 AND id <> $2 AND body LIKE $3 ORDER BY ended_at DESC LIMIT $4";
    let (workspace, id, called) = (episode.scope.workspace.as_str(), episode.id.0.as_str(), format!("%{tool}%"));
    let params = [workspace.into(), id.into(), called.as_str().into(), EPISODES_TRIED.into()];
    let mut others: Vec<Episode> = bank.read(|ledger| ledger.bodies(sql, &params))?;
    others.retain(|other| scope_of_results(&other.scope, Kind::Tip) == scope_of_results(&episode.scope, Kind::Tip));
    Ok(others)
}

/// Whether the remedy ever got past the error in an episode. `None` if it was not tried there.
fn outcome(episode: &Episode, recovery: &Recovery) -> Option<bool> {
    let meets = |step: &Step| step.failure.as_ref().is_some_and(|failure| failure.signature == recovery.signature);
    let failed = episode.steps.iter().position(|step| step.tool == recovery.tool && meets(step))?;
    let before = &episode.steps[failed];
    let is_remedied = |retry: &Step| match &recovery.remedy {
        Remedy::First(action) => {
            let mut between = episode.steps.iter().take(retry.after_steps).skip(failed + 1);
            between.any(|step| step.action == *action && step.succeeded())
        }
        Remedy::Set { key, .. } => retry.args.get(key).is_some_and(|value| Some(value) != before.args.get(key)),
        Remedy::Omit(key) => before.args.get(key).is_some() && retry.args.get(key).is_none(),
        Remedy::Reword { .. } | Remedy::Close { .. } | Remedy::Open { .. } => false,
    };
    let retries = episode.steps[failed + 1..].iter().filter(|step| step.action == before.action && is_remedied(step));
    retries.filter(|retry| retry.succeeded() || meets(retry)).map(Step::succeeded).max()
}
