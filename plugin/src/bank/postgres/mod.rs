//! The store of a fleet: a schema in a PostgreSQL database. Every wait for the server has an end.

mod address;
mod tls;

use std::error::Error;
use std::time::Duration;

use futures_util::TryStreamExt;
use rustc_hash::FxHashMap;
use tokio::runtime::Runtime;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Statement};

use super::BankError;
use super::store::{Access, Cell, Row, Store};
pub use address::Address;

/// How long a server may take to begin a transaction, which costs it nothing.
const GREETING: Duration = Duration::from_secs(5);
/// How long it may be silent in a statement: a little longer than its own limit, whose error says more.
const SILENCE: Duration = Duration::from_secs(65);
/// A writer waits for its turn as long as on SQLite. One that freezes in its turn loses it, so that the fleet goes on.
const WRITERS_LIMITS: &str = "SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = '60s';
                              SET LOCAL idle_in_transaction_session_timeout = '60s'";

pub struct Postgres {
    client: Client,
    /// Drives the connection, on the thread of whoever waits for it. Dropping it closes the socket.
    runtime: Driver,
    schema: String,
    statements: FxHashMap<(String, Vec<Type>), Statement>,
}

/// Empty once the connection is lost.
struct Driver(Option<Runtime>);

impl Driver {
    fn wait<T>(
        &mut self,
        patience: Duration,
        reply: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, BankError> {
        let runtime = self.0.as_ref().ok_or_else(|| BankError::Down("the connection was lost".into()))?;
        let timed = async { tokio::time::timeout(patience, reply).await };
        // The caller may be in a runtime of its own.
        let reply = match tokio::task::block_in_place(|| runtime.block_on(timed)) {
            Ok(reply) => reply.map_err(BankError::from),
            Err(_) => Err(BankError::Down(format!("it did not answer in {} s", patience.as_secs()))),
        };
        if matches!(reply, Err(BankError::Down(_))) {
            *self = Self(None);
        }
        reply
    }
}

impl Drop for Driver {
    /// Does not wait for a name server that hangs.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Postgres {
    fn connect(address: &Address) -> Result<Self, BankError> {
        let tls = address.tls.connector().map_err(|error| BankError::Denied(error.to_string()))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_name("ttse").build();
        let mut runtime = Driver(Some(runtime.map_err(|error| BankError::Store(error.to_string()))?));
        // The second covers the greeting after a socket that only just opened in time.
        let (client, encoding) = runtime.wait(address.patience().saturating_add(Duration::from_secs(1)), async {
            let (client, connection) = address.config.connect(tls).await?;
            let encoding = connection.parameter("server_encoding").unwrap_or("UTF8").to_owned();
            tokio::spawn(connection);
            Ok((client, encoding))
        })?;
        if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
            return Err(BankError::Address(format!("the database's encoding is {encoding}; create it as UTF8")));
        }
        Ok(Self { client, runtime, schema: address.schema.clone(), statements: FxHashMap::default() })
    }

    /// A parameter has the type of its value, and a null whichever type its place calls for.
    fn prepare(&mut self, sql: &str, params: &[Cell]) -> Result<Statement, BankError> {
        let types = params.iter().map(|param| match param {
            Cell::Null => Type::UNKNOWN,
            Cell::Integer(_) => Type::INT8,
            Cell::Text(_) => Type::TEXT,
        });
        let key = (sql.to_owned(), types.collect::<Vec<_>>());
        if let Some(statement) = self.statements.get(&key) {
            return Ok(statement.clone());
        }
        let statement = self.runtime.wait(SILENCE, self.client.prepare_typed(sql, &key.1))?;
        Ok(self.statements.entry(key).or_insert(statement).clone())
    }

    fn finds(&mut self, sql: &str, params: &[Cell]) -> Result<bool, BankError> {
        let mut found = false;
        self.run(sql, params, &mut |_| {
            found = true;
            Ok(())
        })?;
        Ok(found)
    }
}

impl Store for Postgres {
    fn run(
        &mut self,
        sql: &str,
        params: &[Cell],
        each: &mut dyn FnMut(Row) -> Result<(), BankError>,
    ) -> Result<u64, BankError> {
        let statement = self.prepare(sql, params)?;
        let values = params.iter().zip(statement.params()).map(|(param, kind)| -> Box<dyn ToSql + Sync> {
            match param {
                Cell::Integer(value) => Box::new(*value),
                Cell::Text(text) => Box::new(escaped(text)),
                Cell::Null if *kind == Type::INT8 => Box::new(None::<i64>),
                Cell::Null => Box::new(None::<String>),
            }
        });
        let mut rows = Box::pin(self.runtime.wait(SILENCE, self.client.query_raw(&statement, values))?);
        while let Some(row) = self.runtime.wait(SILENCE, rows.try_next())? {
            each(Row((0..row.len()).map(|column| cell(&row, column)).collect::<Result<_, _>>()?))?;
        }
        Ok(rows.rows_affected().unwrap_or(0))
    }

    fn script(&mut self, sql: &str) -> Result<(), BankError> {
        self.runtime.wait(SILENCE, self.client.batch_execute(sql))
    }

    /// Text is ordered by its bytes, as in SQLite, whatever the database's language.
    fn define(&mut self, sql: &str) -> Result<(), BankError> {
        // `IF NOT EXISTS` would need the right to create schemas even where an administrator has made ours.
        if !self.finds("SELECT 1 FROM pg_namespace WHERE nspname = $1", &[self.schema.as_str().into()])? {
            self.script(&format!("CREATE SCHEMA \"{}\"", self.schema))?;
        }
        self.script(&sql.replace(" TEXT", " TEXT COLLATE \"C\""))
    }

    /// Every setting ends with its transaction, so none depends on the session.
    fn begin(&mut self, access: Access) -> Result<(), BankError> {
        let path = format!("SET LOCAL search_path = \"{}\"", self.schema);
        let begin = match access {
            Access::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {path}"),
            // Each statement sees all that the writer before it committed.
            Access::Write => format!("BEGIN ISOLATION LEVEL READ COMMITTED; {path}; {WRITERS_LIMITS}"),
        };
        let mut begun = self.runtime.wait(GREETING, self.client.batch_execute(&begin));
        if begun.is_ok() && access == Access::Write {
            let turn = crate::text::digest(&format!("ttse {}", self.schema));
            begun = self.script(&format!("SELECT pg_advisory_xact_lock({turn})"));
        }
        begun.inspect_err(|_| drop(self.script("ROLLBACK")))
    }

    /// Frees the rows for reuse. The server's log and its backups are out of our reach.
    fn scrub(&mut self) -> Result<(), BankError> {
        let tables = super::tables::tables()?;
        tables.iter().try_for_each(|table| self.script(&format!("VACUUM \"{}\".{}", self.schema, table.name)))
    }

    fn has_table(&mut self, name: &str) -> Result<bool, BankError> {
        let sql = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = $2";
        self.finds(sql, &[self.schema.as_str().into(), name.into()])
    }
}

fn cell(row: &tokio_postgres::Row, column: usize) -> Result<Cell, tokio_postgres::Error> {
    Ok(match *row.columns()[column].type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(column)?.into(),
        Type::INT4 => row.try_get::<_, Option<i32>>(column)?.map(i64::from).into(),
        Type::BOOL => row.try_get::<_, Option<bool>>(column)?.map(i64::from).into(),
        _ => row.try_get::<_, Option<&str>>(column)?.map_or(Cell::Null, |text| Cell::Text(unescaped(text))),
    })
}

/// PostgreSQL's text cannot hold NUL. This keeps distinct texts distinct, and in their order.
fn escaped(text: &str) -> String {
    text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0")
}

fn unescaped(text: &str) -> String {
    text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}")
}

/// The driver's errors say little without their sources.
fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl From<tokio_postgres::Error> for BankError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(reported) = error.as_db_error() else {
            let io = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
            return match io {
                Some(io) if io.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                    Self::Denied(causes(&error))
                }
                _ if io.is_some() || error.is_closed() => Self::Down(causes(&error)),
                _ if error.to_string().contains("serializing") => Self::Store(causes(&error)),
                // No TLS where it is required, or no password where one is.
                _ => Self::Denied(causes(&error)),
            };
        };
        // Its detail would quote the row.
        let (code, message) = (reported.code(), reported.message().to_owned());
        match &code.code()[..2] {
            _ if *code == SqlState::DISK_FULL => Self::Unwritable(message),
            _ if *code == SqlState::INSUFFICIENT_PRIVILEGE => Self::Denied(message),
            _ if *code == SqlState::QUERY_CANCELED => Self::Store(message),
            // After a failover, a new connection finds the server that takes writes.
            "08" | "25" | "53" | "57" if *code != SqlState::IN_FAILED_SQL_TRANSACTION => Self::Down(message),
            "22" | "23" | "54" => Self::Refused(message),
            "28" | "3D" => Self::Denied(message),
            "XX" => Self::Damaged(message),
            _ => Self::Store(message),
        }
    }
}
