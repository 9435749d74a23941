//! What one result says about the environment. FACTs are made, supported and contradicted by findings alone.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Call, Language, Mention, Usage, argument, path};
use super::{Place, Role, catalogue, failure, glossary, listing, record};
use crate::text::{head, is_one_of, words};

/// An error says what it could not find in its first sentences.
const ERROR_BYTES: usize = 512;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
pub enum Finding {
    /// A look-up showed these names. With `others`, it also showed records, which are left out.
    Listed {
        place: Place,
        names: Vec<String>,
        complete: bool,
        others: bool,
        /// Where in the result a catalogue's names are.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pointer: Option<String>,
    },
    /// A call used the name and succeeded, so it is in one of the places.
    Worked { places: Vec<Place>, name: String },
    /// An error says that the name is not there.
    Missing { place: Place, name: String },
    /// The task made it.
    Created { place: Place, name: String },
    /// The task removed it.
    Removed { place: Place, name: String },
}

fn is_kept(mention: &Mention) -> bool {
    mention.places.iter().all(|place| place.is_admitted() && place.admits(&mention.name))
}

/// The findings of a call that succeeded. `whole` says that none of the output was cut.
pub fn of_success(call: &Call, output: &str, whole: bool) -> Vec<Finding> {
    // Some tools, and any pipeline, report an error as a result.
    if failure::looks_failed(output)
        || (call.language == Language::Shell && call.lookup.is_none() && failure::mentions_absence(output))
    {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for mention in call.mentions.iter().filter(|mention| is_kept(mention)) {
        let (place, name) = (|| mention.places[0].clone(), mention.name.clone());
        let finding = match mention.usage {
            Usage::Reads | Usage::Probes => Finding::Worked { places: mention.places.clone(), name },
            // It is enough to end a dead end, and too little to be told to anyone.
            Usage::Maybe if mention.role() == Role::Command => Finding::Created { place: place(), name },
            Usage::Maybe => continue,
            Usage::Creates => Finding::Created { place: place(), name },
            Usage::Removes => Finding::Removed { place: place(), name },
        };
        let folders = if matches!(finding, Finding::Worked { .. }) { folders_above(mention) } else { Vec::new() };
        for finding in folders.into_iter().chain([finding]) {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    if let Some(lookup) = call.lookup.as_ref().filter(|lookup| lookup.place.is_admitted()) {
        findings.extend(listing::read(lookup, output, whole));
    }
    findings
}

/// A path that works shows each folder that it spells out, below the first.
fn folders_above(file: &Mention) -> Vec<Finding> {
    const DEEPEST: usize = 4;
    let spelled = file.spelled.as_deref().filter(|_| file.role() == Role::File).unwrap_or_default();
    let depth = spelled.split('/').filter(|part| !matches!(*part, "" | "." | "..")).count().saturating_sub(2);
    let parent = |child: &Mention| {
        let (folder, host) = child.places[0].within.split_last()?;
        path::file(folder, host, ".", Usage::Reads).filter(is_kept)
    };
    let folders =
        std::iter::successors(Some(file).filter(|_| depth > 0).and_then(parent), parent).take(depth.min(DEEPEST));
    folders.map(|folder| Finding::Worked { places: folder.places, name: folder.name }).collect()
}

/// The findings of an error that blames these of the call's mentions.
pub fn of_failure(call: &Call, args: &Value, error: &str, blamed: &[usize]) -> Vec<Finding> {
    // A bare word that a program took for a file was misplaced, and is no file that anyone looks for.
    let is_stray = |mention: &Mention| {
        mention.role() == Role::File
            && mention.usage == Usage::Maybe
            && call.language == Language::Shell
            && !mention.spelled.as_ref().is_some_and(|path| path.contains(['.', '/']))
    };
    let mentions =
        blamed.iter().map(|index| &call.mentions[*index]).filter(|mention| is_kept(mention) && !is_stray(mention));
    let missing = |mention: &Mention| {
        let finding = |place: &Place| Finding::Missing { place: place.clone(), name: mention.name.clone() };
        match mention.role() {
            Role::Value => place_of_value(mention, call, args, head(error, ERROR_BYTES)).iter().map(finding).collect(),
            _ => mention.places.iter().map(finding).collect::<Vec<_>>(),
        }
    };
    mentions.flat_map(missing).collect()
}

/// Where a value that an error blames is missing. None if it is a record that could not be found.
fn place_of_value(value: &Mention, call: &Call, args: &Value, error: &str) -> Option<Place> {
    let place = &value.places[0];
    let noun = place.within.last()?;
    let says = |word: &str| {
        if word.is_ascii() { words(error).any(|said| said.eq_ignore_ascii_case(word)) } else { error.contains(word) }
    };
    let is_field = catalogue::names_fields(noun)
        || glossary::senses(error).any(|word| is_one_of!(word, "field fields column attribute"));
    // An error that calls it what its argument is called speaks of a setting: `unknown region`.
    let is_setting = is_field || words(noun).any(|word| says(word) || says(word.trim_end_matches('s')));
    if !is_setting
        && (record::is_proper(&value.name) || record::names_records(error) || record::names_records(&call.action))
    {
        return None;
    }
    let subjects = || argument::subjects(args).filter(|subject| *subject != value.name && place.within.len() == 1);
    // A field belongs to something, whether the error says so or not.
    let subject = subjects().find(|subject| error.contains(subject)).or_else(|| subjects().next().filter(|_| is_field));
    Some(subject.map_or_else(|| place.clone(), |subject| place.about(subject)))
}
