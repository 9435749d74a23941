//! A real, throw-away PostgreSQL, which `tests/postgres` runs for as long as this process wants it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

/// As a URL spells it.
pub const PASSWORD: &str = "open%2Fsesame";

pub struct Postgres {
    script: Mutex<Child>,
    pub port: u16,
    /// Holds `authority.crt`, which signed the certificates of `localhost` and of `client`, and `stranger.crt`.
    pub folder: PathBuf,
}

/// Whether `TTSE_TEST_STORE=postgres` asks for every world's bank to be there.
pub fn is_chosen() -> bool {
    std::env::var("TTSE_TEST_STORE").is_ok_and(|store| store == "postgres")
}

impl Postgres {
    /// A server for a test that stops or freezes it.
    pub fn start() -> Self {
        // Below the range that the system hands out, so that nothing takes the port while the server is stopped.
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let first = 10_000 + std::process::id() % 1_000 * 20 + STARTED.fetch_add(1, Ordering::Relaxed) as u32 * 2;
        let port = (first as u16..).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/postgres"));
        let mut script = script.arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { folder: reply(&mut script).into(), script: script.into(), port }
    }

    /// The server of all tests that leave it running.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> = LazyLock::new(Postgres::start);
        &SHARED
    }

    /// `stop`, as in a crash; `start`; `freeze`, so that it takes connections and never answers; or `thaw`.
    pub fn order(&self, order: &str) {
        let mut script = self.script.lock().unwrap();
        writeln!(script.stdin.as_mut().unwrap(), "{order}").unwrap();
        reply(&mut script);
    }

    /// The URL of a bank that does not exist yet.
    pub fn new_bank(&self) -> String {
        static BANKS: AtomicUsize = AtomicUsize::new(0);
        let bank = BANKS.fetch_add(1, Ordering::Relaxed);
        format!("postgres://ttse:{PASSWORD}@127.0.0.1:{}/postgres?schema=bank_{bank}", self.port)
    }
}

/// Every row of a bank, as `pg_dump` writes them.
pub fn dump(bank: &str) -> String {
    let (database, schema) = bank.split_once("?schema=").unwrap();
    let dump = Command::new("pg_dump").args(["--data-only", "--schema", schema, database]).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    String::from_utf8(dump.stdout).unwrap()
}

fn reply(script: &mut Child) -> String {
    let line = BufReader::new(script.stdout.as_mut().unwrap()).lines().next();
    line.expect("PostgreSQL did not start; tests/run installs it").unwrap()
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.script.get_mut().map(Child::wait);
    }
}
