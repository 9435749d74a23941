//! The default store: one SQLite file, shared by the processes of one machine.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};

use super::BankError;
use super::store::{Access, Cell, Row, Store};

/// How long a writer waits for its turn. No hook waits for a writer.
const BUSY: Duration = Duration::from_secs(30);

pub struct Sqlite(Connection);

impl Sqlite {
    pub fn open(file: &Path) -> Result<Self, BankError> {
        // Closing any handle on an open ledger would drop this process's locks on it, so an existing file is not touched.
        if !file.exists() {
            let created = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))
                .map(tempfile::NamedTempFile::into_temp_path);
            let created = created.map_err(BankError::at(file))?;
            // A new ledger appears with its header, so an empty one has lost its contents.
            Connection::open(&created)?.pragma_update(None, "journal_mode", "wal")?;
            let _ = created.persist_noclobber(file);
        }
        if file.metadata().map_err(BankError::at(file))?.len() == 0 {
            return Err(BankError::Damaged("its file is empty".to_owned()));
        }
        let connection = Connection::open(file)?;
        connection.busy_timeout(BUSY)?;
        connection.set_prepared_statement_cache_capacity(64);
        // The change to WAL does not wait for other processes by itself.
        let started = Instant::now();
        while let Err(error) = connection.pragma_update(None, "journal_mode", "wal") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > BUSY {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        // A commit must be on disk before its episode leaves the spool.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")?;
        Ok(Self(connection))
    }
}

impl Store for Sqlite {
    fn run(
        &mut self,
        sql: &str,
        params: &[Cell],
        each: &mut dyn FnMut(Row) -> Result<(), BankError>,
    ) -> Result<u64, BankError> {
        let mut statement = self.0.prepare_cached(&sql.replace('$', "?"))?;
        let width = statement.column_count();
        let values = params.iter().map(|param| match param {
            Cell::Null => ValueRef::Null,
            Cell::Integer(value) => ValueRef::Integer(*value),
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
        });
        let mut rows = statement.query(rusqlite::params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            let cell = |column| match row.get_ref(column)? {
                ValueRef::Integer(value) => Ok(Cell::Integer(value)),
                ValueRef::Null => Ok(Cell::Null),
                _ => row.get(column).map(Cell::Text),
            };
            each(Row((0..width).map(cell).collect::<Result<_, _>>()?))?;
        }
        Ok(self.0.changes())
    }

    fn script(&mut self, sql: &str) -> Result<(), BankError> {
        Ok(self.0.execute_batch(sql)?)
    }

    fn begin(&mut self, access: Access) -> Result<(), BankError> {
        self.script(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })
    }

    fn scrub(&mut self) -> Result<(), BankError> {
        self.script("VACUUM")?;
        let is_blocked: bool = self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked {
            Err(BankError::Store("another process is in the middle of a long read".into()))
        } else {
            Ok(())
        }
    }

    fn cache(&mut self, kibibytes: u32) -> Result<(), BankError> {
        self.script(&format!("PRAGMA cache_size = -{kibibytes}"))
    }

    fn check_files(&mut self) -> Result<(), BankError> {
        let verdict: String = self.0.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict == "ok" { Ok(()) } else { Err(BankError::Damaged(verdict.replace('\n', " "))) }
    }

    fn has_table(&mut self, name: &str) -> Result<bool, BankError> {
        // `table_exists` would answer from the schema as it was before another process created the bank.
        Ok(self.0.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?1")?.exists([name])?)
    }
}

impl From<rusqlite::Error> for BankError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        let kind = match error.sqlite_error_code() {
            Some(DiskFull | ReadOnly | CannotOpen | SystemIoFailure | PermissionDenied) => Self::Unwritable,
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged,
            Some(ConstraintViolation | TooBig) => Self::Refused,
            _ => Self::Store,
        };
        kind(error.to_string())
    }
}
