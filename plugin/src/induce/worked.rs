//! Mines worked calls: the call that settled a request, with its values masked.

use super::Lesson;
use crate::asset::{Asset, Check, Kind, Stance, Status, WorkedCall, scope_of_results};
use crate::episode::Outcome;
use crate::episode::personal::Personal;

pub fn mine(lesson: &mut Lesson) {
    let episode = lesson.episode;
    let Some((at, step)) = episode.steps.iter().enumerate().rfind(|(_, step)| step.succeeded()) else { return };
    let Some(worked) = WorkedCall::of(step).filter(|worked| !worked.gives_away(step, &Personal::of(episode))) else {
        return;
    };
    let fresh =
        Asset::mined(scope_of_results(&episode.scope, Kind::Tip), Check::WorkedCall(worked), Status::Active, step.at);
    let mut editor = lesson.editor(at);
    let old = editor.get(&fresh.id);
    match (episode.outcome(), old.as_deref()) {
        (Outcome::Success, _) => {
            let new = old.as_deref().map_or(fresh, Asset::clone);
            let status =
                if new.status == Status::Retired && new.support >= new.conflict { Status::Active } else { new.status };
            editor.put(old.as_deref(), Asset { status, ..new }, Stance::Supports, "it settled a task that succeeded");
        }
        (Outcome::Failure, Some(old)) if episode.blames(&old.id) => {
            let status = if old.conflict >= old.support { Status::Retired } else { old.status };
            editor.put(
                Some(old),
                Asset { status, ..old.clone() },
                Stance::Contradicts,
                "tasks that followed it failed",
            );
        }
        _ => {}
    }
}
