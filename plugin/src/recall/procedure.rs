//! Which playbook and skills a request starts with, and how they are put to the agent.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use ttse_host_api::CallKind;

use super::rank::Audience;
use crate::asset::wording::indented;
use crate::asset::{Asset, Check, Kind, skill, terms, wording};
use crate::episode::Key;

/// One shared word is chance, unless the request or the description has few more than that.
const FEW_TERMS: usize = 3;
/// How much a word of a description says for its procedure.
const PLAIN_CLAIM: usize = 2;
/// What opens the list of words that ask for a distilled procedure.
pub const TRIGGERS_OPENING: &str = "Use when a request mentions:";

/// Whether a request is of the kind that these terms describe.
pub fn is_for(purpose: &[u32], request: &str) -> bool {
    matches(purpose, &terms::of_request(request))
}

fn matches(purpose: &[u32], request: &[u32]) -> bool {
    let shared = purpose.iter().filter(|term| request.contains(term)).count();
    shared > usize::from(request.len().min(purpose.len()) > FEW_TERMS)
}

/// The terms that say what a skill or a playbook is for.
pub fn purpose(asset: &Asset) -> &[u32] {
    asset.skill().map(|skill| &skill.terms[..]).or(asset.playbook().map(|playbook| &playbook.terms[..])).unwrap_or(&[])
}

/// The best playbook with its skills, or else the best skill. Two procedures for one request would only compete.
/// A playbook comes cut down to what the host can mount.
pub(super) fn choose(audience: &Audience, request: &[u32]) -> Vec<Arc<Asset>> {
    let query = audience.query;
    let usable = |kind: Kind| -> Vec<&Arc<Asset>> {
        let visible = audience.shelf.visible(Key::of(kind), query.scope).filter(|asset| audience.may_see(asset));
        visible.filter(|asset| asset.skill().is_none_or(|skill| skill.can_run_with(query.tools))).collect()
    };
    let skills = usable(Kind::Skill);
    let best_skill = best(&skills, request, audience);
    let Some(asset) = best(&usable(Kind::Playbook), request, audience) else {
        return best_skill.into_iter().cloned().collect();
    };
    let mut playbook = asset.playbook().map(|playbook| playbook.within(query.tools)).unwrap_or_default();
    let ours = |name: &str| {
        skills.iter().filter(|skill| skill.name() == Some(name)).max_by_key(|skill| skill.precedence(query.scope))
    };
    // A skill of ours that was withdrawn is mounted no more. One of the host's own is the host's to find.
    let is_withdrawn = |name: &str| {
        ours(name).is_none()
            && audience.shelf.visible(Key::of(Kind::Skill), query.scope).any(|skill| skill.name() == Some(name))
    };
    playbook.mounts.retain(|mount| mount.kind != CallKind::Skill || !is_withdrawn(&mount.name));
    let mounted = playbook.mounts.iter().filter(|mount| mount.kind == CallKind::Skill);
    let mounted: Vec<_> = mounted.filter_map(|mount| ours(&mount.name).copied()).collect();
    let skills: Vec<_> = if mounted.is_empty() { best_skill.into_iter().collect() } else { mounted };
    let is_left = playbook.members().next().is_some();
    let cut = Asset { text: playbook.text(), check: Some(Check::Playbook(playbook)), ..Asset::clone(asset) };
    is_left.then(|| Arc::new(cut)).into_iter().chain(skills.into_iter().cloned()).collect()
}

/// How much each term that a procedure shares with a request says for it: more in its name. When it lists the
/// words that ask for it, the others in its name are those that any request has, and say half as much.
fn claims(asset: &Asset, request: &[u32]) -> Vec<(u32, usize)> {
    let shared: Vec<u32> = purpose(asset).iter().copied().filter(|term| request.contains(term)).collect();
    if shared.is_empty() {
        return Vec::new();
    }
    let description = asset.skill().map(|it| &it.description).or(asset.playbook().map(|it| &it.description));
    let listed = description.and_then(|it| it.split_once(TRIGGERS_OPENING)).map(|(_, list)| terms::of_request(list));
    let named = terms::of_request(asset.name().unwrap_or_default());
    let strength = |term: u32| match (named.contains(&term), listed.as_ref().is_none_or(|it| it.contains(&term))) {
        // The first word of a name says what is done, and the rest only to what.
        (true, true) if named.first() == Some(&term) => 3 * PLAIN_CLAIM,
        (true, true) => 2 * PLAIN_CLAIM,
        (true, false) => PLAIN_CLAIM / 2,
        (false, _) => PLAIN_CLAIM,
    };
    shared.into_iter().map(|term| (term, strength(term))).collect()
}

/// A term counts for more the fewer procedures claim it as strongly. A lone one must be claimed by no other.
fn best<'a>(rivals: &[&'a Arc<Asset>], request: &[u32], audience: &Audience) -> Option<&'a Arc<Asset>> {
    let claimed: Vec<_> = rivals.iter().map(|asset| (*asset, claims(asset, request))).collect();
    // Namesakes in several scopes are one procedure.
    let mut by_term: FxHashMap<u32, Vec<(Option<&str>, usize)>> = FxHashMap::default();
    for (asset, claims) in &claimed {
        claims.iter().for_each(|(term, strength)| by_term.entry(*term).or_default().push((asset.name(), *strength)));
    }
    let contenders = |asset: &Asset, (term, own): &(u32, usize)| {
        by_term[term].iter().filter(|(name, strength)| *name != asset.name() && strength >= own).count()
    };
    let fitting = claimed.iter().filter(|(asset, claims)| match &claims[..] {
        [lone] => matches(purpose(asset), request) && lone.1 >= PLAIN_CLAIM && contenders(asset, lone) == 0,
        several => !several.is_empty(),
    });
    let ranked = fitting.max_by_key(|(asset, claims)| {
        let score: usize = claims.iter().map(|claim| 1_000 * claim.1 / (1 + contenders(asset, claim))).sum();
        let runs = asset.review.as_ref().map_or(0, |review| review.sources.len());
        (score, asset.scope.user.is_some(), asset.scope.account.is_some(), runs, asset.id.clone())
    });
    let is_told = |asset: &&Arc<Asset>| audience.query.told.iter().any(|told| told.id == asset.id);
    ranked.map(|(asset, _)| *asset).filter(|best| {
        // A later turn brings another procedure only by a word that those already given do not have.
        let is_new = |term: &u32| !rivals.iter().copied().filter(is_told).any(|told| purpose(told).contains(term));
        purpose(best).iter().any(|term| request.contains(term) && is_new(term))
    })
}

pub(super) fn as_data(asset: &Asset) -> Option<ttse_host_api::Playbook> {
    let crate::asset::Playbook { name, mounts, reviewer, .. } = asset.playbook()?.clone();
    Some(ttse_host_api::Playbook { id: asset.id.to_string(), name, mounts, reviewer })
}

/// A procedure as an agent is told it. A skill that does not fit the `room` is told as its purpose and its calls.
pub(super) fn wording(asset: &Asset, room: usize) -> String {
    let (Some(skill), Some((_, body))) = (asset.skill(), skill::parts(&asset.text)) else {
        return indented(&asset.text);
    };
    let lines = body.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("# ") && *line != "## Steps");
    let body: Vec<&str> = lines.map(|line| line.strip_prefix("## ").unwrap_or(line)).collect();
    let whole = indented(&format!("Skill {}:\n{}", skill.name, body.join("\n")));
    if whole.chars().count() + "- \n".len() <= room {
        return whole;
    }
    let calls = skill.required().map(|step| format!("\n{}. {}", step.number, wording::code(&step.action)));
    indented(&format!("Skill {}: {}{}", skill.name, skill.description.trim(), calls.collect::<String>()))
}
