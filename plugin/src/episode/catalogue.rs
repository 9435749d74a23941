//! Catalogues: lists of regions, projects, formats or fields, from tools of which nothing is known.
//!
//! A result turns out to be one when a later call uses one of its values. Its other values in the same position are
//! then names too, unless anything suggests that they are records.

use serde_json::Value;

use super::finding::Finding;
use super::listing::MOST_NAMES;
use super::rows::{self, Rows};
use super::{Episode, Step, call::Effect, call::Language, is_one_of, record};
use crate::asset::{Place, Role, tip};

/// Ends a pointer to an object's keys, as opposed to its values.
const KEYS: &str = "~";
/// How far back a used value is looked for.
const STEPS_BACK: usize = 12;

/// Adds a listing to each step whose result a later call took a value from.
pub fn discover(episode: &mut Episode) {
    for user in 0..episode.steps.len() {
        let (earlier, rest) = episode.steps.split_at_mut(user);
        let before = rest[0].after_steps.min(user);
        for finding in &rest[0].findings {
            let Finding::Worked { places, name } = finding else { continue };
            let place = &places[0];
            let sources = earlier[..before].iter_mut().rev().take(STEPS_BACK);
            let is_source = |step: &&mut Step| {
                step.succeeded() && step.effect != Effect::Runs && step.output.contains(name.as_str())
            };
            for step in sources.filter(|_| place.role == Role::Value).filter(is_source) {
                let is_known = step
                    .findings
                    .iter()
                    .any(|found| matches!(found, Finding::Listed { place: known, .. } if known == place));
                let pointer = locate(&as_value(&step.output), name)
                    .filter(|pointer| !is_known && is_safe(step, place, pointer, name));
                step.findings.extend(pointer.and_then(|pointer| read(step, place, &pointer)));
            }
        }
    }
}

/// The names at a pointer in a step's result, if they are a catalogue.
pub fn read(step: &Step, place: &Place, pointer: &str) -> Option<Finding> {
    let mut found = indexmap::IndexSet::new();
    collect(&as_value(&step.output), &pointer.split('/').skip(1).collect::<Vec<_>>(), &mut found);
    let total = found.len();
    let names: Vec<String> = found.into_iter().filter(|name| place.admits(name)).collect();
    // Where many of the values are records, the rest are records that happen to look harmless.
    let is_catalogue = (2..=MOST_NAMES).contains(&total) && names.len() * 5 >= total * 4;
    let complete = step.args.as_object().is_none_or(|args| args.is_empty()) || step.action.starts_with("GET ");
    is_catalogue.then(|| Finding::Listed {
        place: place.clone(),
        others: names.len() < total,
        names,
        complete,
        pointer: Some(pointer.to_owned()),
    })
}

/// Whether the name at a pointer in a step's result is part of the environment, and no record.
pub fn is_safe(step: &Step, place: &Place, pointer: &str, name: &str) -> bool {
    let names_fields = place
        .within
        .last()
        .is_some_and(|noun| is_one_of!(noun, "field fields column columns sort select include expand"));
    let is_setting = |(key, value): (&String, &Value)| {
        is_one_of!(key, "url path endpoint method limit page")
            || tip::constant(key, value).is_some_and(|value| value != name)
    };
    // The keys of a record are its shape.
    (names_fields && pointer.ends_with(KEYS))
        || (step.language == Language::Fields
            && step.args.as_object().into_iter().flatten().all(is_setting)
            && !step.action.contains("{id}")
            && !record::names_records(&step.action)
            && !record::names_records(pointer)
            && !record::is_personal(&step.output))
}

fn as_value(output: &str) -> Value {
    match rows::value(output) {
        Some(value) => rows::unwrapped(&value).map(as_value).unwrap_or(value),
        None => serde_json::json!(Rows::read(output).cells),
    }
}

/// Where a name is, with `*` for any item of a list. A row's cells keep their index.
pub fn locate(value: &Value, name: &str) -> Option<String> {
    match value {
        Value::String(text) => (text == name).then(String::new),
        Value::Object(fields) if fields.contains_key(name) => Some(format!("/{KEYS}")),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| Some(format!("/{key}{}", locate(value, name)?))),
        Value::Array(items) => items.iter().find_map(|item| match item {
            Value::Array(cells) => cells.iter().position(|cell| cell == name).map(|at| format!("/*/{at}")),
            _ => Some(format!("/*{}", locate(item, name)?)),
        }),
        _ => None,
    }
}

fn collect(value: &Value, pointer: &[&str], into: &mut indexmap::IndexSet<String>) {
    match (pointer, value) {
        ([], Value::String(text)) => drop(into.insert(text.clone())),
        ([KEYS], Value::Object(fields)) => into.extend(fields.keys().cloned()),
        (["*", rest @ ..], Value::Array(items)) => items.iter().for_each(|item| collect(item, rest, into)),
        ([index, rest @ ..], Value::Array(cells)) => {
            index
                .parse()
                .ok()
                .and_then(|at: usize| cells.get(at))
                .into_iter()
                .for_each(|cell| collect(cell, rest, into));
        }
        ([key, rest @ ..], Value::Object(_)) => collect(&value[key], rest, into),
        _ => {}
    }
}
