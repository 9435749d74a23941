//! The words by which a kind of task is asked for. They go into a description that others read, so none is a record.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::kinds::{RUNS_NEEDED, Run, share};
use super::people;
use crate::asset::terms::{self, Analyzer};
use crate::episode::call::Language;
use crate::episode::checkpoint::Fields;
use crate::episode::{Episode, Outcome, record};
use crate::recall::procedure::TRIGGERS_OPENING;
use crate::text::{head, pattern, words};

const MOST_WORDS: usize = 6;
/// A word of fewer people than this may be somebody's own.
const PEOPLE_NEEDED: usize = 3;
/// The share of a kind's requests that a word must be in.
const COMMON: f64 = 0.35;
/// A word belongs to another kind if it is this much more common there.
const OUTWEIGHED: f64 = 1.5;
/// So many requests of other kinds show which words every request has.
const MOST_OTHERS: usize = 100;
const READ_BYTES: usize = 1_024;

/// For each term, a word that has it and the share of requests that it is in.
pub type Vocabulary = IndexMap<u32, (String, f64)>;

pub fn vocabulary(runs: &[&Run]) -> Vocabulary {
    let (mut analyzer, mut counts) = (Analyzer::default(), IndexMap::<u32, (String, Vec<&Run>)>::new());
    for run in runs {
        let (request, values) = (head(run.episode.request(), READ_BYTES), values(run.episode));
        let mut own = IndexMap::new();
        // Without spaces, a pair of characters could hold half of a name.
        let unspaced = values.iter().filter(|value| !value.is_ascii());
        let request = unspaced.fold(request.to_owned(), |request, value| request.replace(value, " "));
        for word in candidates(&request).into_iter().filter(|word| !is_among(&values, word)) {
            let mut found = Vec::new();
            analyzer.add(&word, &mut found);
            own.extend(found.first().map(|term| (*term, word)));
        }
        for (term, word) in own {
            let (shortest, saying) = counts.entry(term).or_insert((word.clone(), Vec::new()));
            *shortest = std::cmp::min_by_key(word, shortest.clone(), String::len);
            saying.push(run);
        }
    }
    // A word in a tool's name is nobody's own.
    let actions: IndexSet<&str> = runs.iter().flat_map(|run| run.path()).collect();
    let public = terms::of_request(&Vec::from_iter(actions).join(" "));
    let voices = |term: &u32, saying: &[&Run]| if public.contains(term) { saying.len() } else { people::count(saying) };
    let common = counts.into_iter().filter(|(term, (_, saying))| voices(term, saying) >= PEOPLE_NEEDED);
    common.map(|(term, (word, saying))| (term, (word, share(saying.len(), runs.len())))).collect()
}

/// The words of a request that are no names or codes, and the pairs of characters where there are no spaces.
fn candidates(request: &str) -> Vec<String> {
    let mut found = Vec::new();
    for sentence in request.split(['.', '!', '?', '\n', '。']).flat_map(|it| pattern!(r"\S+@\S*").split(it)) {
        for (place, word) in pattern!(r"\w+").find_iter(sentence).map(|word| word.as_str()).enumerate() {
            let capitals = word.chars().skip(usize::from(place == 0)).any(char::is_uppercase);
            for run in pattern!(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}--[我你您是请帮的了吗]]+").find_iter(word)
            {
                found.extend(run.as_str().chars().collect::<Vec<_>>().windows(2).map(String::from_iter));
            }
            let is_plain = word.chars().all(|c| c.is_lowercase() || c.is_uppercase());
            found.extend((is_plain && !capitals && word.len() > 2 && !is_courtesy(word)).then(|| word.to_lowercase()));
        }
    }
    found
}

/// Words of any spoken request, which the stop words of a search can afford to keep.
fn is_courtesy(word: &str) -> bool {
    crate::text::is_one_of!(
        word,
        "really actually kindly hope hoping wondering looking trying assist assistance possible wanted sure bit today recently \
         morning afternoon dear regards sorry going got know"
    )
}

/// What is particular to a task, in lower case: its short arguments, and what its results say of people or call by name.
pub fn values(episode: &Episode) -> Vec<String> {
    const LONGEST_VALUE: usize = 4;
    let mut found = Vec::new();
    for step in &episode.steps {
        let given = if step.language == Language::Fields { leaves(&step.args) } else { Vec::new() };
        found.extend(given.into_iter().filter(|value| value.split(' ').count() <= LONGEST_VALUE));
        let is_personal = |key: &str| record::names_records(key) || key.ends_with("name") || key.contains('名');
        let is_name = |value: &str| value.starts_with(char::is_uppercase) && value.split(' ').count() <= LONGEST_VALUE;
        let fields = Fields::read(&step.output).all.into_iter();
        let fields = fields.filter(|field| is_personal(field.top) || is_name(field.value));
        found.extend(
            fields.filter(|field| !field.value.starts_with(char::is_lowercase)).map(|field| field.value.to_owned()),
        );
        // A name is one at any depth, and in any letter case.
        let names = pattern!(r#"(?:[nN]ame|名\w?)["']\s*:\s*["']([^"']+)"#).captures_iter(&step.output);
        found.extend(names.map(|name| name[1].to_owned()));
    }
    found.iter().map(|value| value.to_lowercase()).collect()
}

pub fn is_among(values: &[String], word: &str) -> bool {
    values.iter().any(|value| value.contains(word) && (!word.is_ascii() || words(value).any(|own| own == word)))
}

/// The texts and numbers in a value.
pub fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// What a procedure is for, and the words that ask for it rather than for one of its `rivals`. A word that most
/// requests of the `others` have too, the runs of other kinds, asks for nothing.
pub fn description<'r, 'a: 'r>(
    purpose: &str,
    own: &Vocabulary,
    rivals: &[Vocabulary],
    others: impl DoubleEndedIterator<Item = &'r Run<'a>>,
) -> String {
    // A failed run may be of this kind, and have stopped short.
    let others = others.rev().filter(|run| run.episode.outcome() != Outcome::Failure).take(MOST_OTHERS);
    let others: Vec<Vec<u32>> = others.map(request_terms).collect();
    let is_everywhere = |term: &u32| {
        others.len() >= RUNS_NEEDED && 2 * others.iter().filter(|other| other.contains(term)).count() > others.len()
    };
    let elsewhere =
        |term: &u32| rivals.iter().filter_map(|rival| rival.get(term)).map(|(_, share)| *share).fold(0.0, f64::max);
    let is_ours = |(term, (_, share)): &(&u32, &(String, f64))| {
        *share >= COMMON && *share * OUTWEIGHED >= elsewhere(term) && !is_everywhere(term)
    };
    let mut found: Vec<&(String, f64)> = own.iter().filter(is_ours).map(|(_, word)| word).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    match found.iter().take(MOST_WORDS).map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => format!("{purpose}."),
        words => format!("{purpose}. {TRIGGERS_OPENING} {words}."),
    }
}

/// How many of an action's words the runs' requests hold, in all.
pub fn times_named(action: &str, runs: &[&Run]) -> usize {
    let own = terms::of_request(action);
    runs.iter().copied().flat_map(request_terms).filter(|term| own.contains(term)).count()
}

/// Whether at least half of the runs' requests hold one of these words.
pub fn is_named(words: &str, runs: &[&Run]) -> bool {
    let own = terms::of_request(words);
    2 * runs.iter().filter(|run| request_terms(run).iter().any(|term| own.contains(term))).count() >= runs.len()
}

fn request_terms(run: &Run) -> Vec<u32> {
    terms::of_request(head(run.episode.request(), READ_BYTES))
}
