//! Where the arguments of a step come from: the user, an earlier result, or nowhere because they never change.

use indexmap::{IndexMap, IndexSet};

use super::kinds::{Move, Run, share};
use super::people;
use super::triggers::leaves;
use crate::asset::tip::WITNESSES_NEEDED;
use crate::asset::wording;
use crate::episode::call::argument;
use crate::episode::checkpoint::Fields;
use crate::episode::{Step, record};
use crate::text::holds;

/// A value of fewer bytes turns up anywhere by chance.
const SHORTEST_VALUE: usize = 3;
/// A source is named when it served this share of the runs.
const USUAL: f64 = 0.25;
const MOST_SOURCES: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    User,
    /// The result of an earlier action, and the field if it has them.
    Result {
        action: String,
        field: Option<String>,
    },
    Constant(String),
}

/// One step's arguments, over all runs.
#[derive(Default)]
pub struct Arguments {
    /// The sources of each key, the most usual first.
    pub sources: IndexMap<String, Vec<Source>>,
    /// The earlier result for each of whose items the step is repeated.
    pub for_each: Option<Source>,
}

pub fn of(action: &str, runs: &[&Run]) -> Arguments {
    let runs: Vec<&Run> = runs.iter().copied().filter(|run| run.does(action)).collect();
    let calls: Vec<&Step> = runs.iter().flat_map(|run| run.calls(action)).map(|call| call.step).collect();
    let keys: IndexSet<&String> =
        calls.iter().filter_map(|call| call.args.as_object()).flat_map(|args| args.keys()).collect();
    let is_usual = |key: &&String| {
        let given = calls.iter().filter(|call| !call.args[key.as_str()].is_null()).count();
        2 * given >= calls.len() && wording::name(key) == **key && !record::is_record(key)
    };
    let (mut arguments, mut repeats) = (Arguments::default(), Vec::new());
    for key in keys.into_iter().filter(is_usual) {
        let mut seen = Vec::new();
        for run in &runs {
            let by_value: IndexMap<String, Source> = run
                .calls(action)
                .filter_map(|call| Some((call.step.args[key].to_string(), source(run, call, key)?)))
                .collect();
            let distinct: IndexSet<&Source> = by_value.values().collect();
            let is_list = |source: &&&Source| {
                **source != &Source::User && by_value.values().filter(|it| it == *source).count() > 1
            };
            repeats.extend(distinct.iter().filter(is_list).map(|source| (*source).clone()));
            seen.extend(distinct.into_iter().cloned());
        }
        let values: IndexSet<_> = calls.iter().map(|call| argument::constant(key, &call.args[key])).collect();
        let sources = match values.into_iter().collect::<Vec<_>>().as_slice() {
            // What a user said or a result brought is that task's own, however often it was the same.
            [Some(value)]
                if seen.is_empty() && is_setting(key, value) && people::count(&runs) > WITNESSES_NEEDED as usize =>
            {
                vec![Source::Constant(value.clone())]
            }
            _ => usual(seen, &runs),
        };
        arguments.sources.insert(key.clone(), sources);
    }
    arguments.for_each = usual(repeats, &runs).into_iter().next();
    arguments
}

/// A value that could be somebody's name is none, whatever its key is called.
fn is_setting(key: &str, value: &str) -> bool {
    let is_capitalised = value.starts_with(char::is_uppercase) && value.contains(char::is_lowercase);
    value.is_ascii() && !is_capitalised && !key.ends_with("name")
}

/// `seen` holds each source once for each run that it served. A result is judged in the runs that had it.
fn usual(seen: Vec<Source>, runs: &[&Run]) -> Vec<Source> {
    let mut counts: IndexMap<Source, usize> = IndexMap::new();
    seen.into_iter().for_each(|source| *counts.entry(source).or_default() += 1);
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.retain(|source, count| {
        let had_it = |run: &&&Run| if let Source::Result { action, .. } = source { run.does(action) } else { true };
        *count >= WITNESSES_NEEDED as usize && share(*count, runs.iter().filter(had_it).count()) >= USUAL
    });
    // One result is named once, by its most usual field.
    let mut named = IndexSet::new();
    let is_new =
        |source: &Source| if let Source::Result { action, .. } = source { named.insert(action.clone()) } else { true };
    counts.into_keys().filter(is_new).take(MOST_SOURCES).collect()
}

/// Whether one of a call's arguments came from the result of an earlier action.
pub fn takes_from(run: &Run, call: &Move, earlier: &str) -> bool {
    let mut keys = call.step.args.as_object().into_iter().flat_map(|args| args.keys());
    keys.any(|key| matches!(source(run, call, key), Some(Source::Result { action, .. }) if action == earlier))
}

/// Where one call's argument came from. Of a value with several parts, the part that turned up last tells most.
fn source(run: &Run, call: &Move, key: &str) -> Option<Source> {
    let said_by = |value: &str, at: usize| {
        let mut turns = run.episode.turns.iter().filter(|turn| turn.after_steps <= at);
        turns.any(|turn| holds(&turn.text.to_lowercase(), &value.to_lowercase()))
    };
    let parts = leaves(&call.step.args[key]);
    let found = parts.iter().filter(|part| !part.is_empty()).filter_map(|part| {
        let is_telling = part.len() >= SHORTEST_VALUE;
        let field_in = |earlier: &Move| {
            let fields = Fields::read(&earlier.step.output).all.into_iter();
            fields
                .filter(|field| field.value.trim() == part)
                .map(|field| field.top.to_owned())
                .min_by_key(|top| top != key)
        };
        // A result that only repeats its own call brought nothing.
        let brought = |earlier: &&Move| {
            earlier.action != call.action
                && holds(&earlier.step.output, part)
                && !holds(&earlier.step.args.to_string(), part)
                && (is_telling || field_in(earlier).is_some_and(|field| field == key))
        };
        match run.moves.iter().take_while(|earlier| earlier.at < call.step.after_steps.min(call.at)).find(brought) {
            // A user who picks from what a result offered is not its source.
            Some(earlier) if !(is_telling && said_by(part, earlier.at)) => {
                let field = field_in(earlier).filter(|top| wording::name(top) == *top && !record::is_record(top));
                Some((earlier.at + 1, Source::Result { action: earlier.action.clone(), field }))
            }
            _ => (is_telling && said_by(part, call.at)).then_some((0, Source::User)),
        }
    });
    found.max_by_key(|(at, _)| *at).map(|(_, source)| source)
}
