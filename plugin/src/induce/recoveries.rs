//! Mines recoveries and pitfalls, and judges them in the tasks where they were followed.

use std::sync::Arc;

use serde_json::Value;

use super::Lesson;
use super::facts::REACH;
use crate::asset::tip::{Judgement, Remedy, Trial, WITNESSES_NEEDED};
use crate::asset::{Asset, AssetId, Check, Kind, Recovery, Stance, Status, scope_of_results};
use crate::episode::call::argument;
use crate::episode::call::{self, Effect, Language};
use crate::episode::failure::Cause;
use crate::episode::feature::{self, Feature};
use crate::episode::finding::Finding;
use crate::episode::personal::Personal;
use crate::episode::{Episode, Key, Role, Step, exit, record, secret};
use crate::text::{is_one_of, pattern, words};

/// A command that changed in more words than this is another command.
const MOST_REWORDED: usize = 3;

pub fn mine(lesson: &mut Lesson) {
    let episode = lesson.episode;
    let mut tried: Vec<AssetId> = Vec::new();
    for failed in 0..episode.steps.len() {
        if let Some(retry) = retry_of(episode, failed).filter(|retry| episode.steps[*retry].succeeded())
            && let Some(recovery) = recovery(episode, failed, retry)
        {
            support(lesson, recovery, retry, &mut tried);
        }
    }
    super::pages::mine(lesson, &mut tried);
    let mut risked: Vec<AssetId> = Vec::new();
    for (at, step) in episode.steps.iter().enumerate() {
        let tips = lesson.draft.visible(lesson.shelf, Key::of(("tool", &step.tool)), &episode.scope);
        let tips: Vec<Arc<Asset>> = tips.filter(|tip| tip.status != Status::Retired).cloned().collect();
        if !tips.is_empty() {
            let features = features(episode, at);
            tips.iter().for_each(|tip| judge(lesson, tip, at, &features, &mut tried, &mut risked));
        }
    }
}

pub fn features(episode: &Episode, at: usize) -> Vec<Feature> {
    let step = &episode.steps[at];
    let done =
        episode.steps[..step.after_steps.min(at)].iter().filter(|step| step.succeeded()).map(|step| &step.action);
    let done: indexmap::IndexSet<&String> = episode.earlier_actions.iter().chain(done).collect();
    feature::in_context(&step.args, step.language, step.scene.as_ref(), done)
}

/// The next attempt at what a failed step tried to do.
fn retry_of(episode: &Episode, failed: usize) -> Option<usize> {
    let step = &episode.steps[failed];
    step.failure.as_ref().filter(|failure| failure.cause != Cause::Passing && !failure.signature.is_empty())?;
    let is_alike = |other: &Step| call::are_alike(&step.call_text(), &other.call_text());
    let is_retry = |other: &Step| {
        other.tool == step.tool
            && (other.action == step.action || (step.language == Language::Shell && is_alike(other)))
    };
    let same_call = |other: &Step| other.fingerprint == step.fingerprint;
    let later = || {
        episode.steps.iter().enumerate().skip(failed + 1).take(REACH).filter(|(_, other)| other.after_steps > failed)
    };
    // `npm install` is much like `npm test`, and is no retry of it if the very call follows.
    let (next, attempt) = later().find(|(_, other)| is_retry(other))?;
    let repeat = later().find(|(_, other)| same_call(other)).filter(|_| attempt.action != step.action);
    Some(repeat.map_or(next, |(at, _)| at))
}

/// What turned a failed step into a success, if one thing did.
fn recovery(episode: &Episode, failed: usize, retry: usize) -> Option<Recovery> {
    let (before, after) = (&episode.steps[failed], &episode.steps[retry]);
    let failure = before.failure.as_ref()?;
    let between = episode.steps[failed + 1..after.after_steps.clamp(failed + 1, retry)].iter();
    let between: Vec<&Step> =
        between.filter(|step| step.succeeded() && step.after_steps > failed && step.action != before.action).collect();
    // A failing test that passes after an edit was fixed by the work, and teaches nothing.
    // Nor does running other tests than the ones that failed.
    let is_edit = |step: &&Step| step.effect == Effect::Writes || matches!(&*step.action, "sed" | "perl" | "patch");
    if failure.cause == Cause::Outcome && (between.iter().any(is_edit) || exit::ran_tests(&before.output)) {
        return None;
    }
    // What time alone mended was a passing fault, whatever its words.
    let only_waits =
        |step: &Step| words(&step.action).any(|word| is_one_of!(word, "wait sleep ping pause")) && step.scene.is_none();
    let first = |step: &&Step| {
        (!record::is_record(&step.action) && !only_waits(step)).then(|| Remedy::First(step.action.clone()))
    };
    let enabler = between
        .iter()
        .rfind(|step| step.effect != Effect::Reads)
        .or(between.last().filter(|_| failure.cause == Cause::Unready));
    let remedy = if let Some(closing) = super::pages::closing(before, &between, after) {
        closing
    } else if before.fingerprint == after.fingerprint {
        enabler.or(between.last().filter(|_| failure.cause == Cause::Refused)).and_then(first)?
    } else if before.language != Language::Fields {
        reworded(before, after).filter(|_| before.findings.is_empty() || before.language == Language::Shell)?
    } else {
        let (key, value) = changed_argument(&before.args, &after.args)?;
        // A dead end says where a missing file is. "Look for it first" would tell nobody anything.
        let lacks_file =
            |finding: &Finding| matches!(finding, Finding::Missing { place, .. } if place.role == Role::File);
        if before.findings.iter().any(lacks_file) {
            return None;
        }
        let old = argument::all(&before.args).find(|(old, _)| *old == key).map(|(_, value)| value);
        let supplies =
            |step: &Step, text: &str| step.output.contains(text) || (text == secret::MASK && step.tool != before.tool);
        let supplier = value.and_then(Value::as_str).and_then(|text| between.iter().rfind(|step| supplies(step, text)));
        match (supplier, value) {
            (Some(supplier), _) => first(supplier)?,
            (None, None) => Remedy::Omit(key),
            // Another record in place of a missing one is no lesson.
            (None, Some(_)) if failure.cause == Cause::Absent && before.findings.is_empty() && old.is_some() => {
                return None;
            }
            (None, Some(value)) => Remedy::Set {
                to: constant(episode, &key, value)
                    .or_else(|| form(value, old.unwrap_or(&Value::Null)))
                    .or_else(|| bound(value, &before.output)),
                key,
            },
        }
    };
    of(episode, before, remedy)
}

/// The recovery from a step's error by a remedy, unless a route or a script in it is called after the task's people.
pub fn of(episode: &Episode, failed: &Step, remedy: Remedy) -> Option<Recovery> {
    let (personal, signature) = (Personal::of(episode), &failed.failure.as_ref()?.signature);
    let is_own = |action: &str| !episode.steps.iter().any(|step| step.tool == action) && personal.is_in_paths(action);
    let names_them = is_own(&failed.action) || matches!(&remedy, Remedy::First(action) if is_own(action));
    (!names_them).then(|| Recovery::new(&failed.tool, &failed.action, signature, remedy))
}

/// The value that a remedy may give an argument: one from a catalogue, and nobody's name.
pub fn constant(episode: &Episode, key: &str, value: &Value) -> Option<String> {
    argument::constant(key, value).filter(|value| !Personal::of(episode).owns(key, value))
}

fn reworded(before: &Step, after: &Step) -> Option<Remedy> {
    let only_in = |step: &Step, other: &Step| -> Vec<String> {
        let theirs = feature::of(&other.args, other.language);
        let ours = feature::of(&step.args, step.language).into_iter().filter(|feature| !theirs.contains(feature));
        ours.filter_map(|feature| if let Feature::Says(word) = feature { Some(word) } else { None }).collect()
    };
    let (from, to) = (only_in(before, after), only_in(after, before));
    (1..=MOST_REWORDED).contains(&(from.len() + to.len())).then_some(Remedy::Reword { from, to })
}

/// The one argument in which two calls differ, with its new value.
fn changed_argument<'a>(before: &'a Value, after: &'a Value) -> Option<(String, Option<&'a Value>)> {
    let [before, after] = [before, after].map(|args| argument::all(args).collect::<indexmap::IndexMap<_, _>>());
    let dropped = before.keys().filter(|key| !after.contains_key(*key));
    let mut changed = after.keys().filter(|key| before.get(*key) != after.get(*key)).chain(dropped);
    match (changed.next(), changed.next()) {
        (Some(key), None) if !record::is_record(key) => Some((key.clone(), after.get(key).copied())),
        _ => None,
    }
}

/// A number that the error itself gives as the most that is allowed.
fn bound(value: &Value, error: &str) -> Option<String> {
    let stated =
        pattern!(r"(?i-u)(?:at most|max(?:imum)?|<=|up to|not exceed|(?u:最大|最多|不能超过))[a-z :=]{0,16}([0-9]+)")
            .captures(error)?;
    value.as_u64().map(|number| number.to_string()).filter(|number| *number == stated[1])
}

/// The form of a date or a number, with `#` for each digit, if that is what changed.
fn form(value: &Value, before: &Value) -> Option<String> {
    let form = |value: &Value| value.as_str().map(|text| text.replace(|c: char| c.is_ascii_digit(), "#"));
    form(value).filter(|new| {
        new.starts_with('#') && new.chars().all(|c| "#-/:.TZ+ ".contains(c)) && Some(new) != form(before).as_ref()
    })
}

pub fn support(lesson: &mut Lesson, found: Recovery, retry: usize, tried: &mut Vec<AssetId>) {
    let episode = lesson.episode;
    let fresh = Asset::mined(
        scope_of_results(&episode.scope, Kind::Tip),
        Check::Recovery(found.clone()),
        Status::Candidate,
        episode.steps[retry].at,
    );
    if tried.contains(&fresh.id) {
        return;
    }
    tried.push(fresh.id.clone());
    let witness = lesson.witness;
    let mut editor = lesson.editor(retry);
    let old = editor.get(&fresh.id);
    let mut new = old.as_deref().cloned().unwrap_or(fresh);
    let mut counted = new.clone();
    counted.count(witness, Stance::Supports);
    let Some(Check::Recovery(known)) = &mut new.check else { return };
    // Only what was the same each time is part of the lesson.
    if known.action != found.action {
        known.action = None;
    }
    if let (true, Remedy::Set { to, .. } | Remedy::Close { by: to }) = (known.remedy != found.remedy, &mut known.remedy)
    {
        *to = None;
    }
    let features = features(episode, retry);
    if !known.is_excepted(&features) {
        known.judge(impersonal(episode, Trial { worked: true, features }));
    }
    if matches!(new.status, Status::Candidate | Status::Retired) && counted.support >= WITNESSES_NEEDED {
        new.status = Status::Active;
    }
    let cause =
        if old.is_some() { "the same remedy worked in another task" } else { "a failed call worked after this remedy" };
    editor.put(old.as_deref(), new, Stance::Supports, cause);
}

/// What one step says of a TIP. Each episode counts once as a trial, and once as a call without the remedy.
fn judge(
    lesson: &mut Lesson,
    tip: &Asset,
    at: usize,
    features: &[Feature],
    tried: &mut Vec<AssetId>,
    risked: &mut Vec<AssetId>,
) {
    let episode = lesson.episode;
    let step = &episode.steps[at];
    let mut new = tip.clone();
    let Some(Check::Recovery(recovery)) = &mut new.check else { return };
    let met_error = |step: &Step| step.failure.as_ref().is_some_and(|failure| failure.signature == recovery.signature);
    if recovery.is_excepted(features) || !(step.succeeded() || met_error(step)) {
        return;
    }
    if recovery.is_at_risk(&step.action, features) {
        if !risked.contains(&tip.id) {
            risked.push(tip.id.clone());
            *if step.succeeded() { &mut recovery.unremedied.1 } else { &mut recovery.unremedied.0 } += 1;
            // Advice that comes unasked is too broad where the call works without it.
            if step.succeeded() && recovery.remedy.is_due_on_sight() {
                let features = features.iter().filter(|feature| **feature != Feature::Covered).cloned().collect();
                return put_trial(lesson, tip, new, at, Trial { worked: false, features });
            }
            lesson.editor(at).adjust(tip, new, "calls without the remedy were counted");
        }
        return;
    }
    let is_retry = || {
        (at.saturating_sub(REACH)..at).any(|failed| {
            met_error(&episode.steps[failed])
                && retry_of(episode, failed) == Some(at)
                && recovery.remedy.is_lacking(&self::features(episode, failed)) == Some(true)
        })
    };
    // A call that never had the word or the argument did not leave it out on anyone's advice.
    let shows_by_itself = match &recovery.remedy {
        Remedy::Omit(_) => false,
        Remedy::Close { .. } => features.iter().any(|feature| matches!(feature, Feature::Dialog(_))),
        Remedy::Reword { to, .. } => {
            !to.is_empty() && to.iter().all(|word| features.contains(&Feature::Says(word.clone())))
        }
        _ => true,
    };
    let was_shown = episode.was_shown(&tip.id);
    let took_advice = shows_by_itself && recovery.is_about(&step.action) && (was_shown || !step.succeeded());
    if tried.contains(&tip.id) || recovery.remedy.is_lacking(features) != Some(false) || !(took_advice || is_retry()) {
        return;
    }
    tried.push(tip.id.clone());
    put_trial(lesson, tip, new, at, Trial { worked: step.succeeded(), features: features.to_vec() });
}

/// Adds a trial to `new`, which then takes the place of the TIP.
pub fn put_trial(lesson: &mut Lesson, tip: &Asset, mut new: Asset, at: usize, trial: Trial) {
    let Some(Check::Recovery(recovery)) = &mut new.check else { return };
    let stance = if trial.worked { Stance::Supports } else { Stance::Contradicts };
    let cause = match recovery.judge(impersonal(lesson.episode, trial)) {
        Judgement::Stands => "it was followed",
        Judgement::Narrowed => "one feature separates its failures from its successes",
        Judgement::Fails => {
            recovery.trials.clear();
            (new.status, new.support) = (Status::Retired, 0);
            "it was followed and failed, and nothing sets those calls apart"
        }
    };
    lesson.editor(at).put(Some(tip), new, stance, cause);
}

/// A TIP keeps its trials, and takes its exceptions from them.
fn impersonal(episode: &Episode, mut trial: Trial) -> Trial {
    let personal = Personal::of(episode);
    trial.features.retain(|feature| !matches!(feature, Feature::Is(key, value) if personal.owns(key, value)));
    trial
}
