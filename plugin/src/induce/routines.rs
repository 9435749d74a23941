//! Mines routines, and retires one whose program, script, flag or folder turns out to be missing.

use std::sync::Arc;

use super::Lesson;
use crate::asset::routine::toolchain;
use crate::asset::{Asset, Check, Kind, Stance, Status, scope_of_results};
use crate::episode::call::routine::Routine;
use crate::episode::call::{self, Call, Effect, Language, routine, shell};
use crate::episode::failure::Cause;
use crate::episode::finding::Finding;
use crate::episode::personal::Personal;
use crate::episode::{Step, exit};

pub fn mine(lesson: &mut Lesson) {
    // The commands that have failed since the code last changed.
    let mut failed: Vec<Routine> = Vec::new();
    let personal = Personal::of(lesson.episode);
    for (at, step) in lesson.episode.steps.iter().enumerate() {
        retire_broken(lesson, at);
        let (mut routines, cause) = (of(step), step.cause());
        // A failing test is a result: the command did what it is for.
        let has_run = cause == Some(Cause::Outcome) && routines.len() == 1 && exit::ran_tests(&step.output);
        if cause.is_none() || has_run {
            routines.retain(|routine| !personal.gives_away(&routine.folder) && !personal.is_in_paths(&routine.command));
            routines.into_iter().for_each(|routine| support(lesson, at, routine, &failed));
        } else if cause != Some(Cause::Passing) {
            failed.append(&mut routines);
        }
        if step.succeeded() && step.effect == Effect::Writes {
            failed.clear();
        }
    }
}

pub fn of(step: &Step) -> Vec<Routine> {
    let line = call::main_text(&step.args).filter(|_| step.language == Language::Shell);
    let read = line.into_iter().flat_map(|line| routine::read(line, call::folder_of(&step.args).unwrap_or(".")));
    read.map(|routine| Routine { tool: step.tool.clone(), ..routine }).collect()
}

/// A routine keeps its form, so that it is not told again for each new option, until another form does better.
fn support(lesson: &mut Lesson, at: usize, found: Routine, failed: &[Routine]) {
    let scope = scope_of_results(&lesson.episode.scope, Kind::Tip);
    let fresh = Asset::mined(scope, Check::Routine(found), Status::Active, lesson.episode.steps[at].at);
    let mut editor = lesson.editor(at);
    let old = editor.get(&fresh.id);
    let has_failed = |old: &Asset| matches!(&old.check, Some(Check::Routine(known)) if failed.contains(known));
    let new = match old.as_deref() {
        Some(old) if (old.status == Status::Retired || has_failed(old)) && !editor.is_newer(old) => {
            Asset { status: Status::Active, check: fresh.check, ..old.clone() }
        }
        Some(old) => old.clone(),
        None => fresh,
    };
    editor.put(old.as_deref(), new, Stance::Supports, "the command worked");
}

fn retire_broken(lesson: &mut Lesson, at: usize) {
    let episode = lesson.episode;
    for finding in &episode.steps[at].findings {
        let (Finding::Missing { place, name } | Finding::Removed { place, name }) = finding else { continue };
        let needs_it = |tip: &&Arc<Asset>| {
            let Some(Check::Routine(routine)) = tip.test().filter(|_| tip.status == Status::Active) else {
                return false;
            };
            let mut call = Call::default();
            shell::read(&format!("cd '{}' && {}", routine.folder, routine.command), &[], ".", &mut call);
            call.mentions.iter().any(|mention| mention.name == *name && mention.places.contains(place))
        };
        let broken: Vec<_> =
            lesson.draft.visible(lesson.shelf, toolchain(), &episode.scope).filter(needs_it).cloned().collect();
        let mut editor = lesson.editor(at);
        for old in broken {
            if !editor.is_newer(&old) {
                let new = Asset { status: Status::Retired, ..Asset::clone(&old) };
                editor.put(Some(&old), new, Stance::Contradicts, "something that the command needs is gone");
            }
        }
    }
}
