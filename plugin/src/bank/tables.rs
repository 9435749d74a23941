//! The ledger's tables, read from the schema itself, so that export, import and forget cannot miss one.
//!
//! A column's name says whose a row is: `workspace`, `user_name`, `account`, `task`, `episode` or `asset`.

use super::BankError;
use super::ledger::MIGRATIONS;

#[derive(Debug)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub is_number: bool,
    pub is_key: bool,
    pub is_required: bool,
}

impl Table {
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|each| each.name == column)
    }
}

/// In the order of their creation, so that a table comes after those that it refers to.
pub fn tables() -> Result<Vec<Table>, BankError> {
    // The schema is the same on every store, so an empty one in memory speaks for all.
    let empty = rusqlite::Connection::open_in_memory()?;
    MIGRATIONS.iter().try_for_each(|migration| empty.execute_batch(migration))?;
    let mut names = empty.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid")?;
    let mut columns = empty.prepare(
        "SELECT name, type = 'BIGINT', pk > 0, \"notnull\" OR pk > 0 FROM pragma_table_info(?1) ORDER BY cid",
    )?;
    let column = |row: &rusqlite::Row| {
        Ok(Column { name: row.get(0)?, is_number: row.get(1)?, is_key: row.get(2)?, is_required: row.get(3)? })
    };
    let tables = names.query_and_then([], |row| {
        let name: String = row.get(0)?;
        Ok(Table { columns: columns.query_map([&name], column)?.collect::<Result<_, _>>()?, name })
    })?;
    tables.collect()
}
