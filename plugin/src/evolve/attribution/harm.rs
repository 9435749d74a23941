//! When a procedure that was approved has started to do harm.

use super::{Case, Sign, errors};
use crate::asset::Asset;
use crate::episode::attribution::{Blame, Repair};
use crate::episode::{Episode, Outcome};
use crate::recall::procedure;

/// Fewer failures than this are no pattern, however well things went before.
const FAILURES: usize = 3;
/// Among so many of its latest tasks.
const WINDOW: usize = 6;
/// The chance of such a run of failures, at the rate before it, below which it is no accident. Every failure is tested
/// so, hence the low figure.
const CHANCE: f64 = 0.005;

pub fn is_followed(asset: &Asset, episode: &Episode) -> bool {
    match (asset.skill(), asset.playbook()) {
        (Some(skill), _) => skill.is_followed_by(&episode.steps),
        (_, Some(playbook)) => {
            let mut called = playbook.members().filter(|mount| mount.kind != ttse_host_api::CallKind::Skill);
            called.all(|mount| episode.steps.iter().any(|step| step.tool == mount.name))
        }
        _ => false,
    }
}

/// The scored tasks that were shown the asset since its approval, the latest first.
fn since_approval<'a>(asset: &'a Asset, peers: &'a [Episode]) -> impl Iterator<Item = &'a Episode> {
    let since = asset.decision().map(|decision| decision.at).unwrap_or_default();
    let was_shown = move |peer: &&Episode| peer.ended_at > since && peer.shown.iter().any(|shown| shown.id == asset.id);
    peers.iter().rev().filter(was_shown).filter(|peer| peer.outcome() != Outcome::Unknown)
}

/// Whether one more verdict against the asset makes it a pattern.
pub fn is_often_blamed(asset: &Asset, peers: &[Episode]) -> bool {
    1 + since_approval(asset, peers).take(WINDOW - 1).filter(|peer| peer.blames(&asset.id)).count() >= FAILURES
}

/// Tasks that follow the latest procedure keep failing for no other reason, where such tasks used to succeed.
pub fn signs(case: &Case) -> Vec<Sign> {
    if case.skills().any(|(_, skill)| skill.required().next().is_some() && !skill.is_followed_by(&case.episode.steps)) {
        return Vec::new();
    }
    let followed = case.shown.iter().filter(|asset| is_followed(asset, case.episode));
    let Some(asset) = followed.max_by_key(|asset| asset.decision().map(|decision| decision.at)) else {
        return Vec::new();
    };
    let is_unexplained = |peer: &&Episode| {
        peer.blames(&asset.id) || peer.attribution.as_ref().is_none_or(|verdict| verdict.blame == Blame::Weak)
    };
    let tried = since_approval(asset, case.peers).filter(is_unexplained).filter(|peer| is_followed(asset, peer));
    let streak: Vec<&Episode> = tried.take_while(|peer| peer.outcome() == Outcome::Failure).collect();
    let began = streak.last().map_or(case.episode.ended_at, |first| first.ended_at);
    let earlier = case.peers.iter().filter(|peer| peer.ended_at < began && peer.outcome() != Outcome::Unknown);
    let earlier =
        earlier.filter(is_unexplained).filter(|peer| procedure::is_for(procedure::purpose(asset), peer.request()));
    let (failed, good): (Vec<&Episode>, Vec<&Episode>) = earlier.partition(|peer| peer.outcome() == Outcome::Failure);
    let (count, before) = (streak.len() + 1, failed.len() + good.len());
    let rate = (failed.len() + 1) as f64 / (before + 2) as f64;
    if count < FAILURES || good.is_empty() || rate.powi(count as i32) >= CHANCE {
        return Vec::new();
    }
    // An error that nothing explains may be a change outside, unless tasks without the procedure still get through.
    let gets_through = |peer: &Episode| {
        peer.ended_at > began
            && peer.outcome() == Outcome::Success
            && procedure::is_for(procedure::purpose(asset), peer.request())
    };
    let has_error = streak.iter().chain([&case.episode]).any(|it| errors::unrecovered(it).next().is_some());
    if has_error && !case.peers.iter().any(gets_through) {
        return Vec::new();
    }
    let reason = format!(
        "the last {count} tasks that followed it failed, after {} of {before} such tasks had succeeded",
        good.len()
    );
    vec![Sign::against(asset, reason, Some(Repair::Withdraw))]
}
