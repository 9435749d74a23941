//! Reads a call before it runs: which names it uses, in which role and containers, and whether it looks something up.
//!
//! It knows languages (SQL, the shell, paths, URLs) and the words that tools commonly use for their arguments. It knows
//! no particular tool.

pub mod path;
pub mod routine;
pub mod shell;
pub mod sql;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{is_one_of, record, words};
use crate::asset::{Place, Role};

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
        let tool = Tool::new(tool, fields, position);
        let mut call = Self { action: tool.name.to_owned(), effect: tool.effect(), ..Self::default() };
        if let Some(statement) = tool.statement() {
            call.language = Language::Sql;
            sql::read(statement, &tool.database, &mut call);
        } else if let Some(command) = tool.command() {
            call.language = Language::Shell;
            shell::read(&command, &tool.host, &tool.folder, &mut call);
            // A tool that is told its folder each time does not keep one.
            call.moves_to.take_if(|_| folder_of(args).is_some());
        } else if let Some((method, url)) = tool.request() {
            path::request(method, url, &mut call);
            tool.read_fields(&mut call);
        } else {
            tool.read_files(&mut call);
            tool.read_schema(&mut call);
            tool.read_fields(&mut call);
        }
        call.mentions.truncate(MOST_MENTIONS);
        call
    }
}

/// The argument that holds a call's statement or command, if it has one.
pub fn main_text(args: &Value) -> Option<&str> {
    match args {
        Value::Object(fields) => text_of(fields, |key| is_statement_key(key) || is_command_key(key)),
        other => other.as_str(),
    }
}

/// The folder that a call says it runs in.
pub fn folder_of(args: &Value) -> Option<&str> {
    text_of(args.as_object()?, is_folder_key)
}

fn is_folder_key(key: &str) -> bool {
    is_one_of!(key, "cwd workdir working_dir working_directory")
}

fn text_of(fields: &Map<String, Value>, is_key: impl Fn(&str) -> bool) -> Option<&str> {
    fields.iter().filter(|(key, _)| is_key(key)).find_map(|(_, value)| value.as_str()).filter(|text| !text.is_empty())
}

fn is_statement_key(key: &str) -> bool {
    is_one_of!(key, "sql query statement stmt sql_query sqlquery q input")
}

fn is_command_key(key: &str) -> bool {
    is_one_of!(key, "command cmd commands command_line commandline")
}

fn is_host_key(key: &str) -> bool {
    is_one_of!(key, "host hostname server cluster instance connection container bucket repo repository")
}

fn is_database_key(key: &str) -> bool {
    is_one_of!(
        key,
        "database db db_name dbname database_name db_id db_path catalog dataset schema schema_name keyspace"
    )
}

fn is_table_key(key: &str) -> bool {
    is_one_of!(key, "table table_name tablename table_names collection sheet sheet_name entity sobject")
}

fn is_column_key(key: &str) -> bool {
    is_one_of!(key, "column columns column_name field fields select order_by sort_by group_by")
}

fn is_path_key(key: &str) -> bool {
    is_one_of!(
        key,
        "path file file_path filepath filename file_name dir directory folder dir_path target_file notebook_path"
    )
}

/// A tool's name and arguments, with the containers that they set.
struct Tool<'a> {
    name: &'a str,
    fields: &'a Map<String, Value>,
    host: Vec<String>,
    /// The host, the database and the schema, as far as they are given.
    database: Vec<String>,
    folder: String,
}

impl<'a> Tool<'a> {
    fn new(name: &'a str, fields: &'a Map<String, Value>, position: &Position) -> Self {
        let containers = |is_key: fn(&str) -> bool| {
            let mut found: Vec<_> = fields.iter().filter(|(key, _)| is_key(key)).collect();
            found.sort_by_key(|(key, _)| *key);
            found.into_iter().filter_map(|(_, value)| value.as_str()).filter(|name| !name.is_empty()).map(str::to_owned)
        };
        let host: Vec<_> = containers(is_host_key).collect();
        let mut database = host.clone();
        database.extend(containers(is_database_key).filter(|name| !sql::is_default_schema(name)));
        if database.len() == host.len() {
            database.extend(position.database.clone());
        }
        let folder = text_of(fields, is_folder_key);
        let folder = path::join(".", folder.or(position.folder.as_deref()).unwrap_or("."));
        Self { name, fields, host, database, folder }
    }

    fn is(&self, matches: impl Fn(&str) -> bool) -> bool {
        words(self.name).any(matches)
    }

    fn effect(&self) -> Effect {
        let reads = self.is(|word| {
            is_one_of!(
                word,
                "get list ls read search find show describe view fetch lookup look check inspect glob grep cat stat \
                 count calculate think snapshot screenshot query schema info status tree"
            )
        });
        if reads && !self.creates() && !self.removes() { Effect::Reads } else { Effect::Writes }
    }

    fn creates(&self) -> bool {
        self.is(|word| is_one_of!(word, "write create save make mkdir touch put upload append export add new download"))
    }

    fn removes(&self) -> bool {
        self.is(|word| is_one_of!(word, "delete remove rm unlink drop"))
    }

    fn usage(&self) -> Usage {
        match self.effect() {
            _ if self.is(|word| is_one_of!(word, "exists exist")) => Usage::Maybe,
            _ if self.creates() => Usage::Creates,
            _ if self.removes() => Usage::Removes,
            Effect::Reads => Usage::Reads,
            _ if self.is(|word| is_one_of!(word, "open load edit")) => Usage::Reads,
            _ => Usage::Maybe,
        }
    }

    /// SQL that the tool runs. A tool that plans, checks or searches only talks about it.
    fn statement(&self) -> Option<&'a str> {
        let talks = self
            .is(|word| is_one_of!(word, "think plan note todo search ask message checker format save write"))
            && !self.is(|word| is_one_of!(word, "query execute run"));
        let runs_sql = self.is(|word| is_one_of!(word, "sql psql mysql sqlite db database"));
        text_of(self.fields, |key| is_statement_key(key) || (runs_sql && is_command_key(key)))
            .filter(|text| !talks && sql::is_statement(text))
    }

    fn command(&self) -> Option<String> {
        let is_shell =
            self.is(|word| is_one_of!(word, "bash shell sh zsh terminal exec execute run command cmd cli ssh"));
        let is_key =
            |key: &str| is_command_key(key) || (key == "input" && self.is(|word| is_one_of!(word, "bash shell")));
        match self.fields.iter().find(|(key, _)| is_shell && is_key(key))?.1 {
            Value::Array(words) => Some(shell::from_words(&words.iter().filter_map(Value::as_str).collect::<Vec<_>>())),
            other => other.as_str().map(str::to_owned),
        }
    }

    fn request(&self) -> Option<(&'a str, &'a str)> {
        let named = words(self.name).find(|word| is_one_of!(word, "get post put patch delete"));
        let method = text_of(self.fields, |key| key == "method");
        let is_web = method.is_some() || self.is(|word| is_one_of!(word, "http api rest request"));
        let url = text_of(self.fields, |key| is_one_of!(key, "url uri endpoint") || (is_web && key == "path"))?;
        let is_url = url.starts_with("http") || url.starts_with('/');
        is_url.then_some((method.or(named).unwrap_or("GET"), url))
    }

    /// Whether only these arguments, and containers, are given: any other may filter or page a listing.
    fn has_only(&self, is_key: fn(&str) -> bool) -> bool {
        let is_unset = |value: &Value| matches!(value, Value::Null | Value::Bool(false)) || value == "";
        self.fields
            .iter()
            .all(|(key, value)| is_key(key) || is_host_key(key) || is_database_key(key) || is_unset(value))
    }

    fn read_files(&self, call: &mut Call) {
        let given = text_of(self.fields, is_path_key);
        call.mentions.extend(given.and_then(|given| path::file(given, &self.host, &self.folder, self.usage())));
        let about_files = given.is_some() || self.is(|word| is_one_of!(word, "ls dir directory folder files"));
        if about_files && self.is(|word| is_one_of!(word, "ls list listdir readdir")) {
            let place = Place::new(Role::File, &self.host, path::join(&self.folder, given.unwrap_or(".")));
            call.lookup = Some(Lookup { place, shape: Shape::Rows, complete: self.has_only(is_path_key) });
        }
    }

    fn read_schema(&self, call: &mut Call) {
        let describes =
            call.effect == Effect::Reads && self.is(|word| is_one_of!(word, "describe schema columns fields"));
        let lookup = |place| {
            Some(Lookup {
                place,
                shape: Shape::Rows,
                complete: self.has_only(|key| is_table_key(key) || key == "name"),
            })
        };
        let table = text_of(self.fields, |key| is_table_key(key) || (describes && key == "name"));
        let Some(table) = table.filter(|table| !table.contains(',')) else {
            let lists = |things: fn(&str) -> bool| call.effect == Effect::Reads && self.is(things);
            if table.is_some() || (describes && call.lookup.is_none() && self.has_only(is_table_key)) {
                let place = Place { role: Role::Table, within: self.database.clone() };
                call.lookup = Some(Lookup { place, shape: Shape::Pairs, complete: true });
            } else if lists(|word| is_one_of!(word, "tables collections sheets")) {
                call.lookup = lookup(Place { role: Role::Table, within: self.database.clone() });
            } else if lists(|word| is_one_of!(word, "databases")) {
                call.lookup = lookup(Place { role: Role::Database, within: self.host.clone() });
            }
            return;
        };
        // A workbook is to its sheets what a database is to its tables. Any other file is where the rows go or come from.
        let is_sheet = self.fields.keys().any(|key| is_one_of!(key, "sheet sheet_name"));
        let holds_it = |file: &&str| is_sheet || super::pattern!(r"(?i-u)\.(?:db|sqlite3?|duckdb)\z").is_match(file);
        let mut database = self.database.clone();
        database.extend(text_of(self.fields, is_path_key).filter(holds_it).map(str::to_owned));
        let (tables, table) = sql::table_place(&database, &table.split('.').collect::<Vec<_>>());
        let columns = Place::new(Role::Column, &tables.within, table);
        let makes_table = self.is(|word| is_one_of!(word, "table collection sheet")) && call.effect != Effect::Reads;
        let usage = if makes_table { self.usage() } else { Usage::Reads };
        call.mentions.push(Mention { usage, ..Mention::new(table, tables) });
        for (_, value) in self.fields.iter().filter(|(key, _)| is_column_key(key)) {
            let names = texts(value).flat_map(|list| list.split(',')).map(str::trim);
            let plain = names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'));
            call.mentions
                .extend(plain.map(|name| Mention { usage: self.usage(), ..Mention::new(name, columns.clone()) }));
        }
        if describes {
            call.lookup = lookup(columns);
        }
    }

    /// Any argument's name can be blamed, and any plain value may come from a catalogue.
    fn read_fields(&self, call: &mut Call) {
        let nested = self.fields.iter().filter(|(key, _)| is_one_of!(key, "params body json data filter filters"));
        for (key, value) in self.fields.iter().chain(nested.filter_map(|(_, value)| value.as_object()).flatten()) {
            call.mentions.push(Mention::new(key, Place::new(Role::Parameter, &[], &call.action)));
            if is_path_key(key) || is_table_key(key) || is_database_key(key) || key == "method" {
                continue;
            }
            // `create_project(name)` makes its name; its other values must exist already.
            let is_own = is_one_of!(key, "name id key slug title");
            let usage = if is_own && self.usage() != Usage::Maybe { self.usage() } else { Usage::Reads };
            for value in texts(value).filter(|value| record::is_catalogue_value(value)) {
                let place = Place::new(Role::Value, &[], noun(if is_own { self.name } else { key }));
                call.mentions.push(Mention { usage, ..Mention::new(value, place) });
            }
        }
    }
}

/// What an argument or a tool is named for: `project` for `project_id` and for `get_project`.
fn noun(name: &str) -> String {
    let filler =
        |word: &str| is_one_of!(word, "get list read create delete update set add remove find show id ids name key by");
    let kept: Vec<_> = words(name).filter(|word| !filler(word)).collect();
    if kept.is_empty() { name.to_owned() } else { kept.join("_").to_lowercase() }
}

/// A text, or the texts of a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// Whether two statements or commands share most of their words.
pub fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<rustc_hash::FxHashSet<_>>());
    2 * a.intersection(&b).count() >= a.len().max(b.len())
}
