//! Writes a bank out as one JSON array, a row on each line, in constant memory.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::ledger::MIGRATIONS;
use super::store::Cell;
use super::tables::{Table, tables};
use super::{Bank, BankError};

/// The key of the first element, which holds the format's version.
pub(super) const HEADER: &str = "ttse_bank";
/// Commit numbers mean something only in their own bank: this column, and these keys of `meta`.
pub(super) const SEQ: &str = "seq";
pub(super) const LOCAL_META: [&str; 4] = ["format", "seq", "reset", "ontology_checked"];
/// Sums of other rows, which an import adds up again.
pub(super) const DERIVED: &str = "tallies";

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("the export cannot be written: {0}")]
    Write(#[from] std::io::Error),
}

/// How many rows each table gave or took.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rows(pub BTreeMap<String, u64>);

impl Rows {
    pub fn of(&self, table: &str) -> u64 {
        self.0.get(table).copied().unwrap_or(0)
    }

    pub(super) fn count(&mut self, table: &Table) {
        *self.0.entry(table.name.clone()).or_default() += 1;
    }
}

/// One snapshot of one workspace, or of the whole bank.
pub fn export(bank: &Bank, workspace: Option<&str>, mut out: impl Write) -> Result<Rows, ExportError> {
    let mut rows = Rows::default();
    write!(out, "[{}", json!({HEADER: MIGRATIONS.len()}))?;
    bank.read(|ledger| {
        for table in tables()?.iter().filter(|table| table.name != DERIVED) {
            let Some(only) = workspace.map_or(Some(""), |_| of_workspace(table)) else { continue };
            let columns = || table.columns.iter().filter(|column| column.name != SEQ);
            let names: Vec<&str> = columns().map(|column| column.name.as_str()).collect();
            let keys: Vec<&str> = columns().filter(|column| column.is_key).map(|column| column.name.as_str()).collect();
            let order = if keys.is_empty() { &names } else { &keys }.join(", ");
            let sql = format!("SELECT {} FROM {} {only} ORDER BY {order}", names.join(", "), table.name);
            let mut unwritten = None;
            let read = ledger.each(&sql, workspace.map(Cell::from).as_slice(), |row| {
                if table.name == "meta" && LOCAL_META.contains(&row.text(0)) {
                    return Ok(());
                }
                rows.count(table);
                let row: Map<_, _> =
                    names.iter().map(|name| (*name).to_owned()).zip(row.0.into_iter().map(value)).collect();
                write!(out, ",\n{}", json!({&table.name: row})).map_err(|error| {
                    let stop = BankError::Store(error.to_string());
                    unwritten = Some(error);
                    stop
                })
            });
            unwritten.map_or(Ok(()), Err)?;
            read?;
        }
        Ok::<_, ExportError>(())
    })?;
    writeln!(out, "\n]")?;
    out.flush()?;
    Ok(rows)
}

/// The condition for a table's rows in the workspace `$1`; none if its rows are the whole bank's.
fn of_workspace(table: &Table) -> Option<&'static str> {
    let conditions = [
        ("workspace", "WHERE workspace = $1"),
        ("asset", "WHERE asset IN (SELECT id FROM assets WHERE workspace = $1)"),
        ("episode", "WHERE episode IN (SELECT id FROM episodes WHERE workspace = $1)"),
    ];
    conditions.into_iter().find(|(column, _)| table.has(column)).map(|(_, condition)| condition)
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Integer(number) => number.into(),
        Cell::Text(text) => text.into(),
    }
}
