//! Where the arguments of a step come from: the user, an earlier result, or nowhere because they never change.

use indexmap::{IndexMap, IndexSet};

use super::kinds::{Move, Run, share};
use super::triggers::leaves;
use crate::asset::checkpoint::Fields;
use crate::asset::{tip, wording};
use crate::episode::{Step, record};

/// A shorter value turns up anywhere by chance.
const SHORTEST_VALUE: usize = 3;
/// A source is named when it served this share of the runs.
const USUAL: f64 = 0.25;
const MOST_SOURCES: usize = 2;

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
        let values: IndexSet<_> = calls.iter().map(|call| tip::constant(key, &call.args[key])).collect();
        let sources = match values.into_iter().collect::<Vec<_>>().as_slice() {
            // What a user said or a result brought is that task's own, however often it was the same.
            [Some(value)] if seen.is_empty() && !key.ends_with("name") => vec![Source::Constant(value.clone())],
            _ => usual(seen, runs.len()),
        };
        arguments.sources.insert(key.clone(), sources);
    }
    arguments.for_each = usual(repeats, runs.len()).into_iter().next();
    arguments
}

fn usual(seen: Vec<Source>, runs: usize) -> Vec<Source> {
    let mut counts: IndexMap<Source, usize> = IndexMap::new();
    seen.into_iter().for_each(|source| *counts.entry(source).or_default() += 1);
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts
        .into_iter()
        .filter(|(_, count)| share(*count, runs) >= USUAL)
        .map(|(source, _)| source)
        .take(MOST_SOURCES)
        .collect()
}

/// Where one call's argument came from. Of a value with several parts, the part that turned up last tells most.
fn source(run: &Run, call: &Move, key: &str) -> Option<Source> {
    let said = |value: &str| {
        let turns = run.episode.turns.iter().filter(|turn| turn.after_steps <= call.at);
        turns.into_iter().any(|turn| holds(&turn.text.to_lowercase(), &value.to_lowercase()))
    };
    let parts = leaves(&call.step.args[key]);
    let found = parts.iter().filter(|part| part.chars().count() >= SHORTEST_VALUE).filter_map(|part| {
        // A result that only repeats its own call brought nothing.
        let brought =
            |earlier: &&Move| holds(&earlier.step.output, part) && !holds(&earlier.step.args.to_string(), part);
        let earlier =
            run.moves.iter().take_while(|earlier| earlier.at < call.step.after_steps.min(call.at)).find(brought);
        match earlier {
            _ if said(part) => Some((0, Source::User)),
            Some(earlier) if earlier.action != call.action => {
                let field = Fields::read(&earlier.step.output).all.into_iter().find(|field| field.value.trim() == part);
                let is_plain = |top: &&str| wording::name(top) == *top && !record::is_record(top);
                let field = field.map(|field| field.top).filter(is_plain).map(str::to_owned);
                Some((earlier.at + 1, Source::Result { action: earlier.action.clone(), field }))
            }
            _ => None,
        }
    });
    found.max_by_key(|(at, _)| *at).map(|(_, source)| source)
}

/// Whether a text holds a value as a whole, and not as a part of a longer word or number.
pub fn holds(text: &str, value: &str) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(value)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + value.len()..].starts_with(joins))
}
