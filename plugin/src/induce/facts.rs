//! Mines observations and dead ends. The rules are those of verifying, with what only hindsight can add.

use super::Lesson;
use crate::episode::call::Effect;
use crate::episode::finding::Finding;
use crate::episode::personal::Personal;
use crate::episode::{Episode, Place, Role, Step};
use crate::verify::{facts, sharing};

/// How many steps apart a cause and its effect can be.
pub const REACH: usize = 8;
/// From this likeness up, one of several new names is taken to stand for the missing one.
const ALIKE: f64 = 0.75;

pub fn mine(lesson: &mut Lesson) {
    let episode = lesson.episode;
    let personal = Personal::of(episode);
    for (at, step) in episode.steps.iter().enumerate() {
        let findings = sharing::findings(step, episode, &personal, lesson.shelf, lesson.draft);
        facts::apply(&mut lesson.editor(at), &findings, &|place, name| was_found(episode, &personal, at, place, name));
    }
    for (at, step) in episode.steps.iter().enumerate() {
        for finding in &step.findings {
            if let Finding::Missing { place, name } = finding
                && let Some((retry, instead)) = alternative(episode, at, place, name)
                    .map(|(retry, instead)| (retry, instead.to_owned()))
                    .or_else(|| super::detours::substitute(episode, at, place, name))
                && !is_personal(&personal, place, &instead)
            {
                facts::note_alternative(&mut lesson.editor(retry), place, name, &instead);
            }
        }
    }
}

fn is_personal(personal: &Personal, place: &Place, name: &str) -> bool {
    personal.is_named(place, name)
        || (place.role == Role::Value && place.within.last().is_some_and(|key| personal.owns(key, name)))
}

/// Whether the agent came by a name at some cost: it read it in a result, or tried another one first.
fn was_found(episode: &Episode, personal: &Personal, at: usize, place: &Place, name: &str) -> bool {
    if place.role == Role::Location {
        return !super::pages::is_detour(episode, at);
    }
    let name = if place.role == Role::Endpoint { name.split_once(' ').map_or(name, |(_, route)| route) } else { name };
    let is_missing = |finding: &Finding| match finding {
        // What stands in for somebody's file is theirs too.
        Finding::Missing { place: tried, name: wrong } if personal.is_named(tried, wrong) => false,
        Finding::Missing { place: tried, .. } if place.role == Role::Flag => tried == place,
        Finding::Missing { place: tried, name: wrong } => tried.role == place.role && (tried == place || wrong == name),
        _ => false,
    };
    let is_made = |finding: &Finding| matches!(finding, Finding::Created { name: made, .. } if made == name);
    // A result that only repeats its own call brought nothing, and what a task makes was not there to find.
    let brought = |step: &Step| {
        step.effect != Effect::Writes && has_word(&step.output, name) && !step.args.to_string().contains(name)
    };
    let earlier = &episode.steps[..episode.steps[at].after_steps.min(at)];
    !earlier.iter().flat_map(|step| &step.findings).any(is_made)
        && earlier.iter().rev().take(REACH).any(|step| step.findings.iter().any(is_missing) || brought(step))
}

fn has_word(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let starts_apart = |at: usize| word.starts_with('/') || !text[..at].ends_with(joins);
    text.match_indices(word).any(|(at, _)| starts_apart(at) && !text[at + word.len()..].starts_with(joins))
}

/// The name that worked in place of a missing one, in the next call of the same kind that succeeded.
fn alternative<'a>(episode: &'a Episode, failed: usize, place: &Place, missing: &str) -> Option<(usize, &'a str)> {
    let step = &episode.steps[failed];
    let is_retry = |(_, retry): &(usize, &Step)| {
        retry.succeeded() && retry.after_steps > failed && retry.tool == step.tool && !retry.is_lookup()
    };
    let (at, retry) = episode.steps.iter().enumerate().skip(failed + 1).take(REACH).find(is_retry)?;
    let tried = step.call().mentions;
    let is_new = |name: &str| !tried.iter().any(|old| place.role.same(&old.name, name));
    let new = retry.worked().filter(|(places, name)| places.contains(place) && is_new(name));
    let likeness = |name: &&str| strsim::jaro_winkler(&name.to_lowercase(), &missing.to_lowercase());
    let best = new.map(|(_, name)| name.as_str()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    // Only in the same call with one name changed does an unlike name stand for the missing one.
    let is_swap = || step.call_text().replace(missing, best) == retry.call_text();
    (likeness(&best) >= ALIKE || is_swap()).then_some((at, best))
}
