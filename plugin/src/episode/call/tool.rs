//! Reads a tool's name and arguments: what it does, in which containers, and the language that it is given.

use serde_json::{Map, Value};

use super::argument::{
    self, is_column_key, is_command_key, is_database_key, is_envelope_key, is_folder_key, is_host_key,
    is_operation_key, is_path_key, is_statement_key, is_table_key, text_of,
};
use super::{Call, Effect, Language, Lookup, Mention, Position, Shape, Usage, path, shell, sql};
use crate::episode::{Place, Role, glossary, record};
use crate::text::{is_one_of, pattern, words};

pub fn read(name: &str, fields: &Map<String, Value>, position: &Position) -> Call {
    let tool = Tool::new(name, fields, position);
    let action = tool.operation.map_or_else(|| name.to_owned(), |operation| format!("{name} {operation}"));
    let mut call = Call { action, effect: tool.effect(), ..Call::default() };
    if let Some(statement) = tool.statement() {
        call.language = Language::Sql;
        sql::read(statement, &tool.database, &mut call);
    } else if let Some(command) = tool.command() {
        call.language = Language::Shell;
        shell::read(&command, &tool.host, &tool.folder, &mut call);
        // A tool that is told its folder each time does not keep one.
        call.moves_to.take_if(|_| text_of(fields, is_folder_key).is_some());
    } else if let Some((method, url)) = tool.request() {
        path::request(method, url, &mut call);
        tool.read_fields(&mut call);
    } else {
        tool.read_files(&mut call);
        tool.read_schema(&mut call);
        tool.read_fields(&mut call);
    }
    call
}

/// A tool's name and arguments, with the containers that they set.
struct Tool<'a> {
    name: &'a str,
    /// Which of its jobs it is asked for.
    operation: Option<&'a str>,
    /// The words of both.
    words: Vec<&'a str>,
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
        let is_word =
            |word: &&str| word.chars().all(|c| c.is_alphabetic() || c == '_') && record::is_catalogue_value(word);
        let operation = text_of(fields, is_operation_key).filter(is_word);
        let words = [name].into_iter().chain(operation).flat_map(glossary::senses).collect();
        Self { name, operation, words, fields, host, database, folder }
    }

    fn is(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.words.iter().copied().any(matches)
    }

    fn effect(&self) -> Effect {
        let reads = self.is(|word| {
            is_one_of!(
                word,
                "get list ls read search find show describe view fetch lookup look check inspect glob grep cat stat \
                 count calculate think snapshot screenshot query schema info status tree peek browse sample preview explore"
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
        let talks = self.is(|word| {
            is_one_of!(
                word,
                "think plan note todo search ask message checker format save write submit answer reply respond echo"
            )
        }) && !self.is(|word| is_one_of!(word, "query execute run"));
        let runs_sql = self.is(|word| is_one_of!(word, "sql psql mysql sqlite db database"));
        let expects_sql = runs_sql || self.fields.keys().any(|key| key.contains("sql"));
        let runs = || !self.creates() && (runs_sql || self.is(|word| is_one_of!(word, "run exec execute query")));
        // `describe the refund policy` is a question, unless SQL is what the tool takes.
        text_of(self.fields, |key| is_statement_key(key) || (runs_sql && is_command_key(key)))
            .filter(|text| sql::is_statement(text) && (expects_sql || sql::is_unmistakable(text)))
            .or_else(|| runs().then(|| argument::any_statement(self.fields)).flatten())
            .filter(|_| !talks)
    }

    fn command(&self) -> Option<String> {
        let is_shell =
            self.is(|word| is_one_of!(word, "bash shell sh zsh terminal exec execute run command cmd cli ssh"));
        let is_key =
            |key: &str| is_command_key(key) || (key == "input" && self.is(|word| is_one_of!(word, "bash shell")));
        // Any tool's command of several words is a command line; one word alone is its operation.
        let is_line = |value: &Value| {
            value.as_str().is_some_and(|text| text.starts_with(char::is_alphabetic) && text.contains(' '))
        };
        match self.fields.iter().find(|(key, value)| is_key(key) && (is_shell || is_line(value)))?.1 {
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
        self.fields.iter().all(|(key, value)| {
            is_key(key) || is_operation_key(key) || is_host_key(key) || is_database_key(key) || is_unset(value)
        })
    }

    fn read_files(&self, call: &mut Call) {
        let any_path = || self.fields.values().filter_map(Value::as_str).find(|value| argument::is_path(value));
        let given = text_of(self.fields, is_path_key).or_else(any_path);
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
        let is_any_table = !self.is(record::names_records);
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
            if table.is_some() || (describes && call.lookup.is_none() && self.has_only(is_table_key) && is_any_table) {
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
        let holds_it = |file: &&str| is_sheet || pattern!(r"(?i-u)\.(?:db|sqlite3?|duckdb)\z").is_match(file);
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
        // A store without a schema filters on any field, so that only an error says anything of it.
        let filters = self.fields.iter().filter(|(key, _)| is_one_of!(key, "filter filters where query"));
        for field in
            filters.filter_map(|(_, value)| value.as_object()).flat_map(Map::keys).filter(|key| !key.starts_with('$'))
        {
            call.mentions.push(Mention { usage: Usage::Maybe, ..Mention::new(field, columns.clone()) });
        }
        if describes {
            call.lookup = lookup(columns);
        }
    }

    /// Any argument's name can be blamed, and any plain value may come from a catalogue.
    fn read_fields(&self, call: &mut Call) {
        let nested = self.fields.iter().filter(|(key, _)| is_envelope_key(key));
        for (key, value) in self.fields.iter().chain(nested.filter_map(|(_, value)| value.as_object()).flatten()) {
            call.mentions.push(Mention::new(key, Place::new(Role::Parameter, &[], &call.action)));
            let is_read = |name: &str| {
                call.mentions.iter().any(|mention| match mention.role() {
                    Role::File => mention.spelled.as_deref() == Some(name),
                    role => role == Role::Column && mention.name == name,
                })
            };
            if is_path_key(key)
                || is_table_key(key)
                || is_database_key(key)
                || key == "method"
                || texts(value).any(is_read)
            {
                continue;
            }
            // `create_project(name)` makes its name; its other values must exist already.
            let is_own = is_one_of!(key, "name id key slug title");
            let usage = if is_own && self.usage() != Usage::Maybe { self.usage() } else { Usage::Reads };
            for value in texts(value).filter(|value| record::is_catalogue_value(value)) {
                // Each tool has operations of its own.
                let tool = is_operation_key(key).then(|| self.name.to_owned());
                let place = Place::new(Role::Value, tool.as_slice(), noun(if is_own { self.name } else { key }));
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
