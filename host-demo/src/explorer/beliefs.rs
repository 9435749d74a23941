//! What the explorer believes about the shop: what its prompt says, corrected by what its own calls have shown.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::agent::{Context, Step};

/// A list of names that one call can look up.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listing {
    Tables,
    Columns(String),
    Folder(String),
}

const LIST_TABLES: &str = "SELECT name FROM sqlite_master WHERE type = 'table'";

impl Listing {
    /// The tool and the arguments that look it up.
    pub fn lookup(&self) -> (&'static str, Value) {
        match self {
            Self::Tables => ("sql", json!({ "query": LIST_TABLES })),
            Self::Columns(table) => ("sql", json!({ "query": format!("PRAGMA table_info({table})") })),
            Self::Folder(path) => ("list_dir", json!({ "path": path })),
        }
    }

    /// Reads a line such as `Table t has columns: a, b`.
    fn told(line: &str) -> Option<(Self, Vec<String>)> {
        let (subject, names) = line.split_once(": ")?;
        let listing = match *subject.split(' ').map(bare).filter(|word| !word.is_empty()).collect::<Vec<_>>() {
            ["Tables"] => Self::Tables,
            ["Table", table, "has", "columns"] => Self::Columns(table.into()),
            ["Folder", path, "has"] => Self::Folder(path.into()),
            _ => return None,
        };
        Some((
            listing,
            names.split(", ").filter_map(|name| name.split(' ').next()).map(|name| bare(name).into()).collect(),
        ))
    }

    fn seen(step: &Step) -> Option<(Self, Vec<String>)> {
        let field =
            |at| step.output.lines().skip(1).filter_map(|row| row.split('|').nth(at)).map(String::from).collect();
        match (step.call.tool.as_str(), step.call.args["query"].as_str()) {
            _ if step.failed => None,
            ("sql", Some(LIST_TABLES)) => Some((Self::Tables, field(0))),
            ("sql", Some(query)) => {
                Some((Self::Columns(query.strip_prefix("PRAGMA table_info(")?.strip_suffix(')')?.into()), field(1)))
            }
            ("list_dir", _) => {
                let names = step.output.lines().map(|name| bare(name).into()).collect();
                Some((Self::Folder(step.call.args["path"].as_str()?.into()), names))
            }
            _ => None,
        }
    }
}

pub struct Beliefs(BTreeMap<Listing, Vec<String>>);

impl Beliefs {
    pub fn of(context: &Context) -> Self {
        let mut listings: BTreeMap<_, _> = context.experience.lines().filter_map(Listing::told).collect();
        for step in context.steps() {
            if step.failed {
                let blamed = |name: &String| words(&step.output).any(|word| word.rsplit('/').next() == Some(name));
                listings.retain(|listing, names| {
                    !names.iter().any(blamed) && !matches!(listing, Listing::Columns(table) if blamed(table))
                });
            }
            listings.extend(Listing::seen(step));
        }
        Self(listings)
    }

    /// The name in a listing that holds the user's word. A table is also known from a listing of its columns.
    pub fn name_for(&self, word: &str, listing: &Listing) -> Option<String> {
        let described = self.0.keys().filter_map(|known| match (listing, known) {
            (Listing::Tables, Listing::Columns(table)) => Some(table),
            _ => None,
        });
        self.0.get(listing).into_iter().flatten().chain(described).find(|name| name.contains(word)).cloned()
    }
}

/// The words of a text, with names and paths kept whole.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c)).map(|word| word.trim_end_matches('.'))
}

fn bare(word: &str) -> &str {
    word.trim_matches(['`', '"', '\'', '-']).trim_end_matches('/')
}
