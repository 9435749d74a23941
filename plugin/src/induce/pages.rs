//! What hindsight adds on a page: which clicks were detours, what closed a dialog, and what opens the way to a control.

use super::Lesson;
use super::recoveries::{features, put_trial, support};
use crate::asset::tip::{Remedy, Trial};
use crate::asset::{Asset, AssetId, Check, Recovery, Status};
use crate::episode::feature::Feature;
use crate::episode::page::aim::Aim;
use crate::episode::page::{MOST_REVEALED, Scene, location};
use crate::episode::{Episode, Key, Step};

fn aim(step: &Step) -> Option<&Aim> {
    step.scene.as_ref()?.aims.first()
}

fn revealed(step: &Step) -> Option<&(String, Vec<String>)> {
    step.scene.as_ref()?.revealed.as_ref()
}

/// Whether a step opened something that the agent left for the control beside it, as when it searches menus.
pub fn is_detour(episode: &Episode, at: usize) -> bool {
    let steps = &episode.steps[at..];
    let next = steps.iter().enumerate().skip(1).find_map(|(next, step)| Some((next, aim(step)?)));
    aim(&steps[0]).zip(next).is_some_and(|(own, (next, other))| {
        own.location == other.location && steps[..next].iter().any(|step| revealed(step).is_some())
    })
}

/// The remedy of a call that failed under a dialog and worked without it.
pub fn closing(before: &Step, between: &[&Step], after: &Step) -> Option<Remedy> {
    let is_covered = |step: &Step| step.scene.as_ref().is_some_and(Scene::is_covered);
    let by = between.iter().filter_map(|step| aim(step)).rfind(|aim| aim.in_dialog).and_then(|aim| aim.label.clone());
    (is_covered(before) && !is_covered(after)).then_some(Remedy::Close { by })
}

/// Mines the controls that had to be opened, and judges the TIPs that say so.
pub fn mine(lesson: &mut Lesson, tried: &mut Vec<AssetId>) {
    let episode = lesson.episode;
    for (at, step) in episode.steps.iter().enumerate().filter(|(_, step)| step.succeeded()) {
        // What a dialog offers is the next step of a procedure, and in plain view by then.
        if let Some(Aim { label: Some(label), location: Some(location), in_dialog: false, .. }) = aim(step)
            && let Some(opener) = location::opener(location).filter(|opener| !opener.is_empty())
            && let Some(opened) = latest_use(episode, at, opener)
            && !is_detour(episode, at)
            // What the user asked for by name is a step of the task, and not the way to one.
            && !episode.asks_for(opener)
        {
            let remedy = Remedy::Open { opener: opener.to_owned(), to_reach: label.clone() };
            let recovery =
                Recovery::new(&episode.steps[opened].tool, &step.action, "the element is out of view", remedy);
            support(lesson, recovery, opened, tried);
        }
    }
    for (at, step) in episode.steps.iter().enumerate() {
        let Some((used, labels)) = revealed(step).filter(|(_, labels)| labels.len() < MOST_REVEALED) else { continue };
        let Some(opened) = latest_use(episode, at, used) else { continue };
        let tips: Vec<_> = lesson.draft.visible(lesson.shelf, Key::of("sight"), &episode.scope).cloned().collect();
        let features = features(episode, opened);
        for tip in tips.iter().filter(|tip| tip.status == Status::Active) {
            if let Some(Check::Recovery(recovery @ Recovery { remedy: Remedy::Open { opener, to_reach }, .. })) =
                &tip.check
                && opener == used
                && !tried.contains(&tip.id)
                && episode.was_shown(&tip.id)
                && !recovery.is_excepted(&features)
                && !features.contains(&Feature::Shows(to_reach.clone()))
            {
                tried.push(tip.id.clone());
                put_trial(
                    lesson,
                    tip,
                    Asset::clone(tip),
                    at,
                    Trial { worked: labels.contains(to_reach), features: features.clone() },
                );
            }
        }
    }
}

fn latest_use(episode: &Episode, until: usize, label: &str) -> Option<usize> {
    let uses = |step: &Step| step.succeeded() && aim(step).is_some_and(|aim| aim.label.as_deref() == Some(label));
    episode.steps[..=until].iter().rposition(uses)
}
