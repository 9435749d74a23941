//! The little that the ledger needs of a database, so that its SQL is written once.

use super::BankError;

/// A parameter or a cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Null,
    Integer(i64),
    Text(String),
}

/// A row of a query's result.
#[derive(Debug)]
pub struct Row(pub Vec<Cell>);

/// What a transaction may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Reads one snapshot.
    Read,
    /// Excludes all other writers, so that changes are numbered in the order of their commits.
    Write,
}

/// A connection. Parameters are `$1`, `$2`…
pub trait Store: Send {
    /// Runs one statement, and hands over its rows one at a time. Of one that writes, returns how many rows it changed.
    fn run(
        &mut self,
        sql: &str,
        params: &[Cell],
        each: &mut dyn FnMut(Row) -> Result<(), BankError>,
    ) -> Result<u64, BankError>;
    /// Runs statements that have no parameters.
    fn script(&mut self, sql: &str) -> Result<(), BankError>;
    /// Runs a migration, in which a store may need to say more than the others.
    fn define(&mut self, sql: &str) -> Result<(), BankError> {
        self.script(sql)
    }
    fn begin(&mut self, access: Access) -> Result<(), BankError>;
    /// Sets how much of its files is kept in memory, in a store that has files.
    fn cache(&mut self, _kibibytes: u32) -> Result<(), BankError> {
        Ok(())
    }
    /// Looks for damage, in a store that does not look after its own files.
    fn check_files(&mut self) -> Result<(), BankError> {
        Ok(())
    }
    fn has_table(&mut self, name: &str) -> Result<bool, BankError>;
    /// Rewrites its files without what was deleted. Not for use in a transaction.
    fn scrub(&mut self) -> Result<(), BankError>;
}

impl Row {
    pub fn integer(&self, column: usize) -> i64 {
        match self.0[column] {
            Cell::Integer(value) => value,
            _ => 0,
        }
    }

    pub fn text(&self, column: usize) -> &str {
        match &self.0[column] {
            Cell::Text(text) => text,
            _ => "",
        }
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, column: usize) -> Result<T, BankError> {
        Ok(serde_json::from_str(self.text(column))?)
    }
}

impl Cell {
    pub fn json(value: &impl serde::Serialize) -> Result<Self, BankError> {
        Ok(Self::Text(serde_json::to_string(value)?))
    }
}

impl From<i64> for Cell {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
