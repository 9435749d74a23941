//! Look-ups that only hindsight shows to be such: lists of regions, fields or files, from tools of which nothing is known.
//!
//! A result turns out to be one when a later call uses one of its names. Its other names in the same position are then
//! learned too, unless anything suggests that they are records.

use serde_json::{Value, json};

use super::call::{self, Language, Lookup, Shape, argument, path};
use super::finding::Finding;
use super::listing::{self, MOST_NAMES};
use super::rows::{self, Rows};
use super::{Episode, Place, Role, Step, glossary, record};
use crate::text::{head, is_one_of, pattern};

/// Ends a pointer to an object's keys, as opposed to its values.
const KEYS: &str = "~";
/// The pointer to all of a result, which is read as any look-up's is.
const WHOLE: &str = "";
/// The pointer to a table's heading.
const HEADING: &str = "/heading/*";
/// How far back a used name is looked for.
const STEPS_BACK: usize = 12;

/// Adds a listing to each step whose result a later call took a name from.
pub fn discover(episode: &mut Episode) {
    let is_shared = episode.shares_account();
    for at in 0..episode.steps.len() {
        let (earlier, [user, ..]) = episode.steps.split_at_mut(at) else { continue };
        for (used, name) in names_used(user) {
            for source in earlier[..user.after_steps.min(at)].iter_mut().rev().take(STEPS_BACK) {
                let may_list = source.succeeded() && source.language != Language::Sql && source.output.contains(&name);
                let Some(place) = may_list.then(|| place_listed(source, user, &used)).flatten() else { continue };
                let is_known = source
                    .findings
                    .iter()
                    .any(|found| matches!(found, Finding::Listed { place: known, .. } if *known == place));
                if !is_known {
                    let Some(listing) = listing_with(source, &place, &name, is_shared) else { continue };
                    source.findings.push(listing);
                }
                let worked = Finding::Worked { places: vec![place], name: name.clone() };
                if !user.findings.contains(&worked) {
                    user.findings.push(worked);
                }
            }
        }
    }
}

/// The names that worked in a step. An argument that a call on a table takes may be one of its fields.
fn names_used(step: &Step) -> Vec<(Place, String)> {
    let table = step.worked().find(|(places, _)| places[0].role == Role::Table);
    let columns = table.and_then(|(places, name)| places[0].inside(name));
    let place = |place: &Place| if place.role == Role::Parameter { columns.clone() } else { Some(place.clone()) };
    step.worked()
        .flat_map(|(places, name)| places.iter().filter_map(place).map(|place| (place, name.clone())))
        .collect()
}

/// The values that a call was given, unless one is a record or free text. A command's are its words.
fn given(step: &Step) -> Option<Vec<&str>> {
    let values: Vec<&str> = if step.language == Language::Shell {
        call::main_text(&step.args)?.split_whitespace().collect()
    } else {
        let texts = step.args.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key, value.as_str()?)));
        texts.map(|(key, value)| (!record::holds_records(key)).then_some(value)).collect::<Option<_>>()?
    };
    let is_plain = |value: &&str| !value.contains([' ', '|', ';', '&', '"', '\'']) && !record::is_record(value);
    values.iter().all(is_plain).then_some(values)
}

/// The place that a step may have listed, given that a later one used a name in `used`.
fn place_listed(source: &Step, user: &Step, used: &Place) -> Option<Place> {
    if used.role == Role::Value {
        let is_common = |subject: &&str| argument::subjects(&user.args).any(|other| other == *subject);
        let subject = argument::subjects(&source.args).find(is_common).filter(|_| used.within.len() == 1);
        return Some(subject.map_or_else(|| used.clone(), |subject| used.about(subject)));
    }
    let given = given(source)?;
    let is_given = |container: &String| given.iter().any(|value| used.role.same(&path::join(".", value), container));
    let is_about = match used.role {
        Role::Table => source.tool == user.tool || pattern!(r"(?i)tables|schema|表").is_match(head(&source.output, 40)),
        // A shell's ways to list a folder are known, and its other programs print paths for other reasons.
        Role::File => source.language == Language::Fields,
        role => matches!(role, Role::Column | Role::Flag),
    };
    let is_read = source.findings.iter().any(|found| matches!(found, Finding::Listed { pointer: None, .. }));
    (is_about && !is_read && used.within.iter().all(is_given)).then(|| used.clone())
}

/// The listing in a step's result that holds a name.
fn listing_with(step: &Step, place: &Place, name: &str, is_shared: bool) -> Option<Finding> {
    let pointer = locate(&as_value(step), name);
    let may_be_own = || is_shared && (record::is_proper(name) || argument::subjects(&step.args).next().is_some());
    let pointers = match (place.role, pointer.as_deref()) {
        (Role::Value, Some(pointer)) => {
            let is_shape = is_shape(place, pointer) || glossary::senses(pointer).any(names_fields);
            vec![Some(pointer).filter(|_| is_safe(step, place, pointer, name) && (is_shape || !may_be_own()))]
        }
        (Role::Value, None) => vec![Some(WHOLE).filter(|_| is_safe(step, place, WHOLE, name) && !may_be_own())],
        (_, pointer) => vec![Some(WHOLE), pointer],
    };
    let has_name = |found: &Finding| matches!(found, Finding::Listed { names, .. } if names.len() > 1 && names.iter().any(|known| known == name));
    pointers.into_iter().flatten().filter_map(|pointer| read(step, place, pointer)).find(has_name)
}

/// The names at a pointer in a step's result, if they are a catalogue.
pub fn read(step: &Step, place: &Place, pointer: &str) -> Option<Finding> {
    let value = as_value(step);
    let (names, complete, others) = if pointer == WHOLE {
        let shape = if place.role == Role::Flag { Shape::Help } else { Shape::Rows };
        let found = listing::read(&Lookup { place: place.clone(), shape, complete: true }, &step.output, true);
        let Some(Finding::Listed { names, complete, others, .. }) = found.into_iter().next() else { return None };
        // One record shows the fields that it has, and others may have more.
        let is_record =
            value.as_object().is_some_and(|fields| !fields.values().any(|value| value.is_array() || value.is_object()));
        (names, complete && !is_record, others)
    } else {
        let mut found = indexmap::IndexSet::new();
        collect(&value, &pointer.split('/').skip(1).collect::<Vec<_>>(), &mut found);
        let total = found.len();
        let names: Vec<String> = found.into_iter().filter(|name| place.admits(name)).collect();
        // Where many of the values are records, the rest are records that happen to look harmless.
        if !(2..=MOST_NAMES).contains(&total) || names.len() * 5 < total * 4 {
            return None;
        }
        let others = names.len() < total;
        (names, !pointer.ends_with("*/~") && !Rows::read(&step.output).partial, others)
    };
    let complete = complete && is_unfiltered(step, place);
    Some(Finding::Listed { place: place.clone(), names, complete, others, pointer: Some(pointer.to_owned()) })
}

/// Whether a call names nothing but its operation and the place's containers: anything else may narrow its answer.
fn is_unfiltered(step: &Step, place: &Place) -> bool {
    if step.language == Language::Shell {
        let is_all =
            |last: &&str| is_one_of!(last, "list ls") || place.within.iter().any(|container| container == last);
        return given(step)
            .is_some_and(|words| words.last().is_some_and(is_all) && !words.iter().any(|word| word.starts_with('-')));
    }
    step.args.as_object().into_iter().flatten().all(|(key, value)| {
        let value = value.as_str().unwrap_or_default();
        let is_address =
            step.action.starts_with("GET ") && is_one_of!(key, "url uri path endpoint method") && !value.contains('?');
        let is_container = || {
            !value.is_empty()
                && place.within.iter().any(|container| place.role.same(container, &path::join(".", value)))
        };
        argument::is_operation_key(key) || is_address || is_container()
    })
}

/// Whether an argument's values are the fields of something.
pub fn names_fields(noun: &str) -> bool {
    is_one_of!(
        noun,
        "field fields column columns col cols keys properties attribute attributes sort select include expand 字段 列"
    )
}

/// The keys of a record, and the heading of a table, are its shape.
fn is_shape(place: &Place, pointer: &str) -> bool {
    pointer == HEADING || (pointer.ends_with(KEYS) && place.within.last().is_some_and(|noun| names_fields(noun)))
}

/// Whether the name at a pointer in a step's result is part of the environment, and no record.
pub fn is_safe(step: &Step, place: &Place, pointer: &str, name: &str) -> bool {
    // `dana-laptop`, in the answer about `dana`, is hers.
    let is_setting = |(key, value): (&String, &Value)| {
        is_one_of!(key, "url path endpoint method limit page")
            || argument::constant(key, value).is_some_and(|value| !name.contains(&value))
    };
    let asks_for_names = match step.language {
        Language::Fields => step.args.as_object().into_iter().flatten().all(is_setting),
        _ => given(step).is_some_and(|words| {
            words.iter().any(|word| is_one_of!(word, "list ls describe"))
                && !words.iter().any(|word| record::names_records(word))
        }),
    };
    is_shape(place, pointer)
        || (asks_for_names
            && !step.action.contains("{id}")
            && !record::names_records(&step.action)
            && !record::names_records(pointer)
            && !record::is_personal(&step.output))
}

/// A result as JSON. Lines of text become a heading and rows, without their bullets and descriptions.
fn as_value(step: &Step) -> Value {
    let mut text = step.output.clone();
    while let Some(value) = rows::value(&text) {
        let Some(inner) = rows::unwrapped(&value) else { return value };
        text = inner.to_owned();
    }
    let Rows { mut heading, mut cells, .. } = Rows::read(&text);
    let is_sheet = argument::subjects(&step.args).any(|file| file.ends_with(".csv") || file.ends_with(".tsv"));
    let is_shouted = |row: &Vec<String>| !row.concat().contains(char::is_lowercase);
    if heading.is_empty()
        && matches!(&cells[..], [first, second, ..] if is_sheet || (is_shouted(first) && !is_shouted(second)))
    {
        heading = cells.remove(0);
    }
    let decorated = pattern!(r"\A(?:[-*•] |[0-9]+\. )?(\S+)(?:(?:  | \(| - |: ).*)?\z");
    cells.iter_mut().flatten().for_each(|cell| *cell = decorated.replace(cell, "$1").into_owned());
    json!({"heading": heading, "rows": cells})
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
