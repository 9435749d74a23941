//! The agent's tools. A model may be the caller, so none of them reaches outside the shop's folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::environment::Environment;

/// Above the shop's largest table.
const MAX_ROWS: usize = 200;
/// Only a query that never ends takes this long here.
const QUERY_DEADLINE: Duration = Duration::from_secs(5);

/// A tool's output, or its error message.
pub type Outcome = Result<String, String>;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// All are strings, and all are required.
    pub parameters: &'static [&'static str],
    run: fn(&mut Workbench, &[&str]) -> Outcome,
}

/// As with many real tools, the description of `export` leaves out its prerequisite.
pub const TOOLS: &[Tool] = &[
    Tool {
        name: "sql",
        description: "Runs one read-only SQLite statement. `SELECT sql FROM sqlite_master` shows the tables.",
        parameters: &["query"],
        run: sql,
    },
    Tool { name: "list_dir", description: "Lists a folder; the top one is `.`", parameters: &["path"], run: list_dir },
    Tool { name: "read_file", description: "Reads a text file.", parameters: &["path"], run: read_file },
    Tool { name: "snapshot", description: "Freezes a copy of a table.", parameters: &["table"], run: snapshot },
    Tool { name: "export", description: "Writes a table to a file.", parameters: &["table", "path"], run: export },
    Tool {
        name: "privacy_scan",
        description: "Finds personal data in a table.",
        parameters: &["table"],
        run: privacy_scan,
    },
];

/// The tools as one task has them.
pub struct Workbench<'a> {
    environment: &'a Environment,
    snapshots: HashMap<String, String>,
}

impl<'a> Workbench<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, snapshots: HashMap::new() }
    }

    pub fn run(&mut self, name: &str, args: &Value) -> Outcome {
        let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or(format!("unknown tool: {name}"))?;
        let value = |parameter| args[parameter].as_str().ok_or(format!("missing string argument: {parameter}"));
        (tool.run)(self, &tool.parameters.iter().map(value).collect::<Result<Vec<_>, _>>()?)
    }

    fn path(&self, relative: &str) -> Result<PathBuf, String> {
        let inside =
            Path::new(relative).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        inside.then(|| self.environment.files().join(relative)).ok_or(format!("{relative}: outside the shop's folder"))
    }

    /// A header line and the rows, as the `sqlite3` shell prints them.
    fn query(&self, query: &str, separator: &str) -> Outcome {
        let run = || {
            let database = Connection::open_with_flags(self.environment.database(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            let (interrupt, (_running, finished)) = (database.get_interrupt_handle(), mpsc::channel::<()>());
            std::thread::spawn(move || {
                if finished.recv_timeout(QUERY_DEADLINE) == Err(RecvTimeoutError::Timeout) {
                    interrupt.interrupt();
                }
            });
            table_text(&database, query, separator)
        };
        run().map_err(|error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        })
    }
}

fn table_text(database: &Connection, query: &str, separator: &str) -> rusqlite::Result<String> {
    let mut statement = database.prepare(query)?;
    // A read-only connection would still let `VACUUM INTO` write a file anywhere.
    if !statement.readonly() {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_READONLY);
        return Err(rusqlite::Error::SqliteFailure(code, Some("attempt to write a readonly database".into())));
    }
    let (width, mut lines) =
        (statement.column_count(), vec![statement.column_names().collect::<Vec<_>>().join(separator)]);
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if lines.len() > MAX_ROWS {
            lines.push("... (truncated)".to_owned());
            break;
        }
        let cells = (0..width).map(|column| row.get_ref(column).map(cell_text));
        lines.push(cells.collect::<Result<Vec<_>, _>>()?.join(separator));
    }
    Ok(lines.join("\n"))
}

fn cell_text(cell: ValueRef) -> String {
    match cell {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

fn sql(bench: &mut Workbench, args: &[&str]) -> Outcome {
    bench.query(args[0], "|")
}

fn list_dir(bench: &mut Workbench, args: &[&str]) -> Outcome {
    let entries = fs::read_dir(bench.path(args[0])?).map_err(|error| format!("{}: {error}", args[0]))?;
    let name = |entry: fs::DirEntry| {
        format!("{}{}", entry.file_name().display(), if entry.path().is_dir() { "/" } else { "" })
    };
    let mut names: Vec<String> = entries.flatten().map(name).collect();
    names.sort();
    Ok(names.join("\n"))
}

fn read_file(bench: &mut Workbench, args: &[&str]) -> Outcome {
    fs::read_to_string(bench.path(args[0])?).map_err(|error| format!("{}: {error}", args[0]))
}

fn snapshot(bench: &mut Workbench, args: &[&str]) -> Outcome {
    let rows = bench.query(&format!("SELECT * FROM \"{}\"", args[0].replace('"', "\"\"")), ",")?;
    bench.snapshots.insert(args[0].to_owned(), rows);
    Ok("ready".to_owned())
}

fn export(bench: &mut Workbench, args: &[&str]) -> Outcome {
    let (table, path) = (args[0], args[1]);
    let rows = bench.snapshots.get(table).ok_or("a live table cannot be exported: take a snapshot first")?;
    fs::write(bench.path(path)?, rows).map_err(|error| format!("{path}: {error}"))?;
    Ok(format!("wrote {} rows", rows.lines().count() - 1))
}

fn privacy_scan(bench: &mut Workbench, args: &[&str]) -> Outcome {
    let header = bench.query(&format!("SELECT * FROM \"{}\" LIMIT 0", args[0].replace('"', "\"\"")), ",")?;
    let is_personal = |column: &&str| ["full_name", "city", "mail", "phone"].iter().any(|word| column.contains(word));
    Ok(format!("{} columns hold personal data", header.split(',').filter(is_personal).count()))
}
