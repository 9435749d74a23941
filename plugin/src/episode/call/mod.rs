//! Reads a call before it runs: which names it uses, in which role and containers, and whether it looks something up.
//!
//! It knows languages (SQL, the shell, paths, URLs) and the words that tools commonly use for their arguments. It knows
//! no particular tool.

pub mod argument;
pub mod path;
pub mod printing;
pub mod routine;
pub mod shell;
pub mod sql;
mod tool;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Place, Role};
pub use argument::{folder_of, main_text};

/// No more names than this are followed in one call.
const MOST_MENTIONS: usize = 128;

/// What a call is about.
#[derive(Debug, Clone, Default)]
pub struct Call {
    /// What it does, without its values: a tool, a program, a statement's verb or a route.
    pub action: String,
    pub effect: Effect,
    pub language: Language,
    pub mentions: Vec<Mention>,
    pub lookup: Option<Lookup>,
    /// Where later calls stand, if this one succeeds.
    pub moves_to: Option<Position>,
    /// What it aims at on a page, and what is in front of it.
    pub scene: Option<super::page::Scene>,
}

/// What a call may do to its environment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    #[default]
    Reads,
    Writes,
    /// It runs a program, which may change anything.
    Runs,
}

/// What a call's main argument is written in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    Fields,
    Sql,
    Shell,
}

/// The folder and the database that a task has moved to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Position {
    pub folder: Option<String>,
    pub database: Option<String>,
}

/// A name in a call.
#[derive(Debug, Clone)]
pub struct Mention {
    pub name: String,
    /// Where it must be for the call to work: one place, or any of several, as with a column in a join.
    pub places: Vec<Place>,
    /// How an error would quote it, where that is more than the name: a path, or `alias.column`.
    pub spelled: Option<String>,
    pub usage: Usage,
}

/// What a call does with a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// The call works only if the name exists.
    Reads,
    /// It may not be a name at all. An error can blame it, but success proves nothing.
    Maybe,
    /// Success proves that it exists, and failure proves nothing.
    Probes,
    Creates,
    Removes,
}

/// A call that asks which names a place has.
#[derive(Debug, Clone, PartialEq)]
pub struct Lookup {
    pub place: Place,
    pub shape: Shape,
    /// Nothing in the call filters or pages the answer.
    pub complete: bool,
}

/// Where in a look-up's result the names are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One in each row, or in table definitions.
    Rows,
    /// Each row holds a table and one of its columns.
    Pairs,
    /// In the heading of the rows.
    Heading,
    /// Among the prose of a help text.
    Help,
}

impl Mention {
    pub fn new(name: &str, place: Place) -> Self {
        Self { name: name.to_owned(), places: vec![place], spelled: None, usage: Usage::Reads }
    }

    pub fn role(&self) -> Role {
        self.places[0].role
    }
}

impl Call {
    /// Reads a call whose arguments are already masked.
    pub fn read(tool: &str, args: &Value, position: &Position) -> Self {
        let wrapped;
        let fields = match args {
            Value::Object(fields) => fields,
            other => {
                wrapped = Map::from_iter([("input".to_owned(), other.clone())]);
                &wrapped
            }
        };
        let mut call = tool::read(tool, fields, position);
        call.mentions.truncate(MOST_MENTIONS);
        call
    }
}

/// Whether two statements or commands share most of their words.
pub fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<rustc_hash::FxHashSet<_>>());
    2 * a.intersection(&b).count() >= a.len().max(b.len())
}
