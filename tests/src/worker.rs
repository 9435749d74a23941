//! A worker of a fleet: a `ttse stdio` process of its own, which a test drives, watches and kills.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{WORKSPACE, World};

pub struct Worker {
    pub process: Child,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start(world: &World, args: &[&str]) -> Self {
        Self::of(world.command(&[&["stdio"], args].concat()))
    }

    pub fn of(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// `None` if the process died before it answered.
    pub fn try_send(&mut self, line: impl AsRef<[u8]>) -> Option<Value> {
        self.process.stdin.as_mut()?.write_all(&[line.as_ref(), b"\n"].concat()).ok()?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply).ok()?;
        serde_json::from_str(&reply).ok()
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.try_send(line).expect("the worker died")
    }

    pub fn begin(&mut self, task: &str) -> Value {
        self.send(begin(task, WORKSPACE))
    }

    pub fn result(&mut self, task: &str, query: &str, output: &str) -> Value {
        self.send(result(task, query, Ok(output)))
    }

    /// Runs a task that uses a table, and says whether the worker lived to acknowledge it.
    pub fn run_task(&mut self, task: &str, table: &str) -> bool {
        let used = result(task, &format!("SELECT total FROM {table}"), Ok("[]"));
        [begin(task, WORKSPACE), used, end(task)].iter().all(|line| self.try_send(line).is_some())
    }

    /// What the worker would tell a task now, without starting one.
    pub fn consult(&mut self, query: &str) -> String {
        let reply =
            self.send(json!({"hook": "consult", "query": query, "scope": {"workspace": WORKSPACE}}).to_string());
        reply["prompt"].as_str().unwrap().to_owned()
    }

    pub fn flush(&mut self) {
        self.send(r#"{"hook":"flush"}"#);
    }

    /// Resident memory: `VmRSS` is the present, and `VmHWM` the peak.
    pub fn megabytes(&self, field: &str) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1));
        kilobytes.unwrap().parse::<usize>().unwrap() / 1024
    }

    /// Closes the input, and returns what was logged.
    pub fn stop(self) -> String {
        let output = self.process.wait_with_output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        log
    }
}

pub fn begin(task: &str, workspace: &str) -> String {
    json!({"hook": "pre_task", "task": task, "query": "Check the orders", "scope": {"workspace": workspace}, "later": 1}).to_string()
}

pub fn result(task: &str, query: &str, result: Result<&str, &str>) -> String {
    let (output, error) = (result.unwrap_or_else(|error| error), result.is_err());
    json!({"hook": "post_tool", "task": task, "tool": "sql", "args": {"query": query}, "output": output, "error": error}).to_string()
}

pub fn end(task: &str) -> String {
    json!({"hook": "post_task", "task": task, "score": 1}).to_string()
}

/// A name for each number, in letters, since one with digits would be taken for a record.
pub fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).chain("x".chars()).collect()
}

/// The small count of an ordinary run, or the full one of `tests/soak`.
pub fn count(small: usize, full: usize) -> usize {
    if std::env::var_os("TTSE_SOAK").is_some() { full } else { small }
}

/// Waits for what background work brings about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
