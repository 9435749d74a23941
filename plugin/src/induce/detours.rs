//! What took the place of a missing file, program or script, when the very next call was not the same one mended.

use super::facts::REACH;
use super::routines;
use crate::episode::call::path;
use crate::episode::finding::Finding;
use crate::episode::{Episode, Place, Role, Step};
use crate::text::is_one_of;

/// The later step that got round a missing name, and the name that it used.
pub fn substitute(episode: &Episode, failed: usize, place: &Place, missing: &str) -> Option<(usize, String)> {
    let before = &episode.steps[failed];
    let later = episode.steps.iter().enumerate().skip(failed + 1).take(REACH);
    later.filter(|(_, step)| step.after_steps > failed).find_map(|(at, step)| {
        let name = match place.role {
            Role::File => moved(step, place, missing),
            Role::Program => sibling(step, missing).or_else(|| for_same_purpose(before, step, place)),
            Role::Command => for_same_purpose(before, step, place),
            _ => None,
        };
        Some((at, name.filter(|name| name != missing)?))
    })
}

fn worked(step: &Step) -> impl Iterator<Item = (&Place, &String)> {
    step.worked().filter_map(|(places, name)| Some((places.first()?, name)))
}

/// The same file in another folder, unless any folder may have one of that name.
fn moved(step: &Step, place: &Place, missing: &str) -> Option<String> {
    let (stem, _) = missing.split_once('.')?;
    let is_common = is_one_of!(stem, "mod lib main index __init__ conftest readme package cargo");
    let (folder, host) = place.within.split_last()?;
    worked(step).filter(|(found, name)| found.role == Role::File && *name == missing && !is_common).find_map(
        |(found, _)| {
            let (other, _) = found.within.split_last().filter(|(other, outer)| *other != folder && *outer == host)?;
            Some(path::join(other, missing))
        },
    )
}

/// `python3` for `python`. It was there if it ran at all, however its work turned out.
fn sibling(step: &Step, missing: &str) -> Option<String> {
    let unnumbered = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned();
    let has_run = !step.findings.iter().any(|finding| matches!(finding, Finding::Missing { .. }));
    let mentions = step.call().mentions.into_iter();
    let mut programs = mentions.filter(|mention| mention.role() == Role::Program).map(|mention| mention.name);
    programs.find(|program| has_run && unnumbered(program) == unnumbered(missing))
}

/// Another way to run the same folder's tests, build or checks.
fn for_same_purpose(before: &Step, step: &Step, place: &Place) -> Option<String> {
    let ([tried], [found]) = (&routines::of(before)[..], &routines::of(step)[..]) else { return None };
    let is_alike = (&tried.folder, tried.purpose) == (&found.folder, found.purpose);
    let is_in_head = |name: &str| found.head.split(' ').any(|word| word == name);
    worked(step).find(|(at, name)| is_alike && *at == place && is_in_head(name)).map(|(_, name)| name.clone())
}
