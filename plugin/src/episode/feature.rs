//! The features of a call, which the conditions of TIPs are made of.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{self, Language, argument, shell, sql};
use super::page::Scene;
use super::record;
use crate::text::pattern;

/// A TIP keeps the features of each of its trials, so a call has no more than these.
const MOST_FEATURES: usize = 32;

/// Something that is true of a call or not. The closed vocabulary of TIPs' conditions.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// An argument is given.
    Has(String),
    /// An argument has a value from a catalogue.
    Is(String, String),
    /// A command holds a word: a program, a flag, a keyword, a function.
    Says(String),
    /// An action succeeded earlier in the conversation.
    After(String),
    /// A dialog that came by itself covers the page.
    Covered,
    /// The name of the latest such dialog, open or not.
    Dialog(String),
    /// The call is made on a page.
    On(String),
    /// A control is in view.
    Shows(String),
}

/// All that is true of a call: of the page in front of it, of the call itself, and of the actions `done` before it.
pub fn in_context<'a>(
    args: &Value,
    language: Language,
    scene: Option<&Scene>,
    done: impl IntoIterator<Item = &'a String>,
) -> Vec<Feature> {
    let seen = scene.into_iter().flat_map(|scene| scene.features.clone());
    seen.chain(of(args, language)).chain(done.into_iter().cloned().map(Feature::After)).collect()
}

/// What is true of a call by itself. No feature holds a record.
pub fn of(args: &Value, language: Language) -> Vec<Feature> {
    let mut found = Vec::new();
    for (key, value) in argument::all(args).filter(|(key, value)| !value.is_null() && !record::is_record(key)) {
        found.push(Feature::Has(key.clone()));
        found.extend(argument::constant(&key, value).map(|value| Feature::Is(key, value)));
    }
    let text = call::main_text(args).unwrap_or_default();
    let words = match language {
        Language::Shell => command_words(text),
        Language::Sql => sql::vocabulary(text),
        Language::Fields => Vec::new(),
    };
    found.extend(words.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().map(Feature::Says));
    found.truncate(MOST_FEATURES);
    found
}

/// The programs, subcommands, flags and settings of a command line.
fn command_words(line: &str) -> Vec<String> {
    let mut call = call::Call::default();
    shell::read(line, &[], ".", &mut call);
    let is_word = |mention: &&call::Mention| {
        use super::Role::{Command, Flag, Program};
        matches!(mention.role(), Program | Flag) || (mention.role() == Command && mention.usage == call::Usage::Reads)
    };
    let names = call.mentions.iter().filter(is_word).map(|mention| mention.name.clone());
    let settings =
        pattern!(r"(?:\A| )([A-Z][A-Z_]+=[a-z.01/]{1,12}) ").captures_iter(line).map(|found| found[1].to_owned());
    names.chain(settings).filter(|word| !record::is_record(word)).collect()
}
