//! Mines worked calls: the call that settled a request, with its values masked.

use super::Lesson;
use crate::asset::{Asset, Check, Kind, Stance, Status, WorkedCall, scope_of_results};
use crate::episode::call::{self, Call, Effect, Language, Usage, shell, sql};
use crate::episode::finding::Finding;
use crate::episode::{Outcome, Step, failure, record};

/// A longer call costs more to read than it saves.
const LONGEST: usize = 300;

pub fn mine(lesson: &mut Lesson) {
    let episode = lesson.episode;
    let Some((at, step)) = episode.steps.iter().enumerate().rfind(|(_, step)| step.succeeded()) else { return };
    let Some(worked) = worked_call(step) else { return };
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

/// A tool with named arguments explains itself; a statement or a command is worth an example.
pub fn worked_call(step: &Step) -> Option<WorkedCall> {
    let text = call::main_text(&step.args)?;
    let read = Call::read(&step.tool, &step.args, &Default::default());
    let call = match step.language {
        Language::Sql if step.effect == Effect::Reads => sql::without_values(text),
        Language::Shell if !read.mentions.iter().any(|mention| mention.usage == Usage::Removes) => {
            shell::without_values(text, &read)
        }
        _ => return None,
    };
    let is_lookup = read.lookup.is_some() && step.action != "SELECT";
    let has_record =
        step.language == Language::Sql && call.split(|c: char| !c.is_alphanumeric() && c != '_').any(record::is_record);
    let is_bare = call.split(' ').filter(|word| *word != "?").count() < 2;
    let name = |finding: &Finding| match finding {
        Finding::Worked { places, name } => {
            Some(places.iter().map(|place| (place.clone(), name.clone())).collect::<Vec<_>>())
                .filter(|all| all.len() == 1)
        }
        _ => None,
    };
    let names = step.findings.iter().filter_map(name).flatten().collect();
    (call.len() <= LONGEST && !is_lookup && !has_record && !is_bare && !failure::looks_failed(&step.output))
        .then(|| WorkedCall { tool: step.tool.clone(), call, names })
}
