//! Turns the attribution gate's verdicts on a skill or a playbook into a proposed change to its text.

use super::distil::{FAILURES_HEADING, Merged, call_words, failure_words};
use super::kinds::Run;
use super::recorded::Records;
use super::{is_in_use, retired_at};
use crate::asset::tip::WITNESSES_NEEDED;
use crate::asset::{Asset, AssetId, Status, skill};
use crate::clock::Time;
use crate::episode::attribution::Repair;
use crate::episode::checkpoint::Checkpoint;
use crate::episode::{Episode, Outcome};
use crate::text::pattern;

/// For each procedure in use that was blamed, the changed one and its cause. It is an asset of its own, so that the old
/// one stays in use until a person decides.
pub fn proposals(records: &Records) -> Vec<(Asset, String)> {
    let in_use = records.procedures.iter().filter(|asset| is_in_use(asset));
    in_use.filter_map(|asset| proposal(asset, records)).collect()
}

fn proposal(old: &Asset, records: &Records) -> Option<(Asset, String)> {
    let id = AssetId::of(&old.scope, old.kind, &format!("a change to {} as {}", old.id, old.text));
    let blaming: Vec<&Episode> = records.episodes.iter().filter(|episode| episode.blames(&old.id)).collect();
    let (mut new, mut reasons) = (old.clone(), Vec::new());
    for attribution in blaming.iter().filter_map(|episode| episode.attribution.as_ref()) {
        let text = attribution.repair.as_ref().and_then(|repair| repaired(&new, repair, records));
        if let Some(next) =
            text.filter(|text| *text != new.text).and_then(|text| Asset { text, ..new.clone() }.reread().ok())
        {
            new = next;
            reasons.extend(attribution.reasons.first().cloned());
        }
    }
    let is_wanted = records.procedures.iter().find(|known| known.id == id).is_none_or(|known| match known.status {
        Status::Proposed => !known.held && known.text != new.text,
        Status::Retired => {
            blaming.iter().filter(|episode| episode.ended_at > retired_at(known)).count() >= WITNESSES_NEEDED as usize
        }
        _ => false,
    });
    if reasons.is_empty() || !is_wanted {
        return None;
    }
    let (cause, now) = (format!("proposed because {}", reasons.join(", and ")), Time::now());
    let fresh = Asset::prose(old.kind, old.scope.clone(), &new.text, old.origin, now);
    let mut new = Asset {
        id,
        status: Status::Proposed,
        held: false,
        reason: Some(cause.clone()),
        check: new.check,
        review: new.review,
        ..fresh
    };
    let review = new.review_mut();
    review.replaces = Some(old.id.clone());
    review.sources.extend(blaming.iter().map(|episode| episode.witness()));
    Some((new, cause))
}

/// The text with one repair made; `None` if it needs none of this kind.
fn repaired(asset: &Asset, repair: &Repair, records: &Records) -> Option<String> {
    let mut lines: Vec<String> = asset.text.lines().map(str::to_owned).collect();
    let step = |action: &str| asset.skill()?.steps.iter().find(|step| step.action == action);
    match repair {
        Repair::Step { tool, action, before } if step(action).is_none() => {
            let at = before.as_deref().and_then(step).map(|next| next.lines.start);
            let good =
                records.episodes.iter().filter(|it| asset.is_visible_to(&it.scope) && it.outcome() == Outcome::Success);
            let runs: Vec<Run> = good.map(Run::of).filter(|run| run.does(action)).collect();
            let runs: Vec<&Run> = runs.iter().collect();
            let earlier =
                asset.skill()?.steps.iter().map(|step| Merged::of(&step.action, true, &[])).collect::<Vec<_>>();
            let text = match runs.len() > WITNESSES_NEEDED as usize {
                true => Merged::of(action, true, &runs).text(&earlier, &[], &runs),
                false => format!("{}.", call_words(tool, action)),
            };
            lines.insert(at.or(Some(asset.skill()?.steps.last()?.lines.end))?, format!("0. {text}"));
            return Some(renumbered(&lines.join("\n")));
        }
        Repair::Checkpoint { action, checkpoint } => {
            let step = step(action).filter(|step| !step.checkpoints.contains(checkpoint))?;
            lines.insert(
                step.lines.end,
                format!("   Checkpoint: {}.", Checkpoint::sentence(std::slice::from_ref(checkpoint))),
            );
        }
        Repair::KnownFailure { action, signature } if !asset.text.contains(&failure_words(action, signature)) => {
            match lines.iter().position(|line| line == FAILURES_HEADING) {
                Some(heading) => lines.insert((heading + 2).min(lines.len()), failure_words(action, signature)),
                None => lines.push(format!("\n{FAILURES_HEADING}\n\n{}", failure_words(action, signature))),
            }
        }
        Repair::Mount { remove, add } => {
            let mut playbook = asset.playbook()?.clone();
            let place = playbook.mounts.iter().position(|mount| Some(&mount.name) == remove.as_ref());
            let add = add.clone().filter(|add| playbook.members().all(|known| known != *add));
            playbook.mounts.splice(place.map_or(playbook.mounts.len()..playbook.mounts.len(), |at| at..at + 1), add);
            return Some(playbook.text());
        }
        _ => return None,
    }
    Some(lines.join("\n"))
}

/// Numbers each list of a text from 1. A new item is numbered 0.
fn renumbered(text: &str) -> String {
    let old: Vec<&str> = text.lines().collect();
    let mut lines: Vec<String> = old.iter().map(|line| (*line).to_owned()).collect();
    let (mut number, mut end) = (0, 0);
    for item in skill::numbered(&old) {
        let follows = old[end..item.start].iter().all(|line| line.trim().is_empty());
        (number, end) = (if follows { number + 1 } else { 1 }, item.end);
        lines[item.start] = pattern!(r"\A[0-9]+").replace(old[item.start], number.to_string()).into_owned();
    }
    lines.join("\n")
}
