//! What a FACT is about: a name and its containers, whichever tool or spelling named it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::call::path;
use super::record;
use super::secret::MASK;
use crate::text::is_one_of;

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Database,
    Table,
    Column,
    /// A file or a folder.
    File,
    Program,
    /// A program's subcommand, script or target.
    Command,
    Flag,
    /// An HTTP method and path.
    Endpoint,
    /// The name of an argument.
    Parameter,
    /// A value from a catalogue: a region, a project, a format.
    Value,
    /// A control on a page, by its label.
    Element,
    /// Where an element is. Its containers are the page or document, and the element's label.
    Location,
}

impl Role {
    /// Whether this is part of a database's schema, where letter case rarely matters and a listing is exhaustive.
    pub fn is_schema(self) -> bool {
        matches!(self, Self::Database | Self::Table | Self::Column)
    }

    /// Whether two spellings are one name.
    pub fn same(self, a: &str, b: &str) -> bool {
        if self.is_schema() { a.eq_ignore_ascii_case(b) } else { a == b }
    }
}

/// Where names of one role live: the columns of a table, the files of a folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub role: Role,
    /// The containers, outermost first.
    pub within: Vec<String>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.role == other.role
            && self.within.len() == other.within.len()
            && self.within.iter().zip(&other.within).all(|(a, b)| self.role.same(a, b))
    }
}

impl Place {
    /// A place one level below `outer`.
    pub fn new(role: Role, outer: &[String], container: impl Into<String>) -> Self {
        Self { role, within: outer.iter().cloned().chain([container.into()]).collect() }
    }

    /// This argument's values in calls about one subject: the fields of that object, as opposed to any other's.
    pub fn about(&self, subject: &str) -> Self {
        let mut within = self.within.clone();
        within.insert(within.len().saturating_sub(1), subject.to_owned());
        Self { role: self.role, within }
    }

    /// The place that one of this place's names contains: a table's columns, a folder's files.
    pub fn inside(&self, name: &str) -> Option<Self> {
        match (self.role, self.within.split_last()) {
            (Role::Database, _) => Some(Self::new(Role::Table, &self.within, name)),
            (Role::Table, _) => Some(Self::new(Role::Column, &self.within, name)),
            (Role::File, Some((folder, outer))) => Some(Self::new(Role::File, outer, path::join(folder, name))),
            _ => None,
        }
    }

    /// Whether a name here may be remembered, as opposed to being a record.
    pub fn admits(&self, name: &str) -> bool {
        let container = self.within.last().map_or("", String::as_str);
        !name.is_empty()
            && match self.role {
                Role::Value => record::is_catalogue_value(name) && !record::holds_records(container),
                // `customers/` holds one file for each; `src/users/` holds code.
                Role::File if record::names_records(container.rsplit('/').next().unwrap_or_default()) => {
                    is_source(name)
                }
                _ => !record::is_record(name),
            }
    }

    /// Whether the place itself may be remembered. Its outer containers are the user's own set-up.
    pub fn is_admitted(&self) -> bool {
        let innermost = self.within.last().and_then(|container| container.rsplit('/').next());
        let masked = self.within.iter().any(|container| container.contains(MASK));
        !masked && (self.role == Role::Endpoint || !innermost.is_some_and(record::is_record))
    }

    /// Identifies the listing of this place or, with a name, that name's dead end.
    pub fn key(&self, name: Option<&str>) -> Key {
        let mut hasher = DefaultHasher::new();
        (self.role, name.is_some()).hash(&mut hasher);
        for part in self.within.iter().map(String::as_str).chain(name) {
            if self.role.is_schema() && part.bytes().any(|b| b.is_ascii_uppercase()) {
                part.to_ascii_lowercase().hash(&mut hasher);
            } else {
                part.hash(&mut hasher);
            }
        }
        Key(hasher.finish())
    }

    /// Finds all that is known of the page or document that this place is on.
    pub fn resource_key(&self) -> Option<Key> {
        self.within
            .first()
            .filter(|_| matches!(self.role, Role::Element | Role::Location))
            .map(|on| Key::of(("on", on)))
    }

    /// The same identity as [`Place::key`], as text that is stable between releases.
    pub fn identity(&self, name: Option<&str>) -> String {
        let identity = serde_json::json!([self.role, self.within, name]).to_string();
        if self.role.is_schema() { identity.to_ascii_lowercase() } else { identity }
    }
}

fn is_source(file: &str) -> bool {
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    is_one_of!(extension, "py rs go js jsx ts tsx java kt rb php cs c h cpp sh sql") && !record::is_record(file)
}

/// Finds, in memory, the assets of all scopes that speak of one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    pub fn of(identity: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        identity.hash(&mut hasher);
        Self(hasher.finish())
    }
}
