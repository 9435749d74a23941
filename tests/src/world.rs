//! A throw-away bank and home folder, with the rail and the `ttse` command pointed at them.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;
use ttse_host_api::{Advice, Host, PostTask, PostTool, PreTask, PreTool, Recall, Scope, UserTurn};
use ttse_plugin::Rail;
use ttse_plugin::asset::{Asset, Status};
use ttse_plugin::bank::Filter;
use ttse_plugin::config::Config;

use crate::postgres::{self, Postgres};

/// The workspace of tasks that name no other.
pub const WORKSPACE: &str = "shop";

/// A binary or library that `cargo build` has made.
pub fn built(file: &str) -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map_or_else(|| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../target"), PathBuf::from);
    let path = target.join(if cfg!(debug_assertions) { "debug" } else { "release" }).join(file);
    assert!(path.exists(), "{} is missing; run tests/run, or `cargo build --workspace` first", path.display());
    path
}

pub struct World {
    pub rail: Rail,
    pub folder: TempDir,
}

impl Default for World {
    fn default() -> Self {
        Self::with("")
    }
}

impl World {
    /// The rail is on, with these further lines of YAML in its block.
    pub fn with(settings: &str) -> Self {
        Self::hosted(settings, Host::default())
    }

    pub fn hosted(settings: &str, host: Host) -> Self {
        let bank = if postgres::is_chosen() { Postgres::shared().new_bank() } else { "bank".to_owned() };
        Self::at(bank, settings, host)
    }

    /// For a test that is about SQLite's files, whichever store is chosen.
    pub fn on_sqlite(settings: &str) -> Self {
        Self::at("bank".into(), settings, Host::default())
    }

    pub fn at(bank: String, settings: &str, host: Host) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let block = format!("enabled: true\nbank: {bank}\nspool_dir: bank\n{settings}");
        let block: String = block.lines().map(|line| format!("  {line}\n")).collect();
        std::fs::write(folder.path().join("ttse.yaml"), format!("ttse:\n{block}")).unwrap();
        let config = Config::load(Some(&folder.path().join("ttse.yaml"))).unwrap();
        Self { rail: Rail::open(config, host), folder }
    }

    pub fn config(&self) -> Config {
        Config::load(Some(&self.path("ttse.yaml"))).unwrap()
    }

    /// The bank's folder or URL.
    pub fn bank(&self) -> String {
        self.config().bank.unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn task(&self, query: &str) -> Task<'_> {
        self.task_in(Scope::workspace(WORKSPACE), query)
    }

    pub fn task_in(&self, scope: Scope, query: &str) -> Task<'_> {
        self.begin(PreTask { query: query.into(), scope, ..PreTask::default() })
    }

    /// Starts a task, under a new id unless it has one.
    pub fn begin(&self, mut request: PreTask) -> Task<'_> {
        static TASKS: AtomicUsize = AtomicUsize::new(0);
        if request.task.is_empty() {
            request.task = format!("task-{}", TASKS.fetch_add(1, Ordering::Relaxed));
        }
        Task { rail: &self.rail, id: request.task.clone(), recall: self.rail.pre_task(request) }
    }

    /// What a task with this request is told.
    pub fn prompt(&self, query: &str) -> String {
        self.task(query).recall.prompt
    }

    pub fn assets(&self) -> Vec<Asset> {
        self.rail.flush();
        self.rail.bank().unwrap().read(|ledger| ledger.assets(&Filter::default())).unwrap()
    }

    /// The texts of the assets with a status, sorted.
    pub fn texts(&self, status: Status) -> Vec<String> {
        let mut texts: Vec<_> =
            self.assets().into_iter().filter(|asset| asset.status == status).map(|asset| asset.text).collect();
        texts.sort();
        texts
    }

    /// Every byte in the bank. Another process reads it, since closing the ledger's file here would drop its locks.
    pub fn stored(&self) -> String {
        self.rail.flush();
        let cat = Command::new("find")
            .arg(self.path("bank"))
            .args(["-type", "f", "-exec", "cat", "{}", "+"])
            .output()
            .unwrap();
        let rows = if self.rail.bank().is_some_and(|bank| bank.location().file().is_none()) {
            postgres::dump(&self.bank())
        } else {
            String::new()
        };
        rows + &String::from_utf8_lossy(&cat.stdout)
    }

    /// `ttse`, at home in this world.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(built("ttse"));
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("HOME", self.folder.path())
            .env("TTSE_CONFIG", self.path("ttse.yaml"));
        for inherited in ["TTSE_BANK", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "VISUAL", "EDITOR"] {
            command.env_remove(inherited);
        }
        // Nothing may lead out of this home folder, to the real user's agents or sockets.
        command.env_remove("CLAUDE_CONFIG_DIR").env_remove("CODEX_HOME").env_remove("XDG_RUNTIME_DIR");
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.rail.flush();
        let output = self.command(args).output().unwrap();
        self.rail.flush();
        output
    }

    /// The JSON that a command prints. It must succeed.
    pub fn ttse(&self, args: &[&str]) -> Value {
        let output = self.run(&[args, &["--json"]].concat());
        assert!(output.status.success(), "ttse {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

/// A running task, as a host drives it.
pub struct Task<'a> {
    pub rail: &'a Rail,
    pub id: String,
    pub recall: Recall,
}

impl Task<'_> {
    pub fn ask(&self, tool: &str, args: Value) -> Advice {
        self.rail.pre_tool(&PreTool { task: self.id.clone(), tool: tool.into(), args, ..PreTool::default() })
    }

    /// Reports a result, and returns the note on it.
    pub fn report(&self, tool: &str, args: Value, result: Result<&str, &str>) -> String {
        let (output, error) = (result.unwrap_or_else(|error| error).into(), result.is_err());
        let result = PostTool { task: self.id.clone(), tool: tool.into(), args, output, error, ..PostTool::default() };
        self.rail.post_tool(&result).note.unwrap_or_default()
    }

    /// Asks, then reports.
    pub fn call(&self, tool: &str, args: Value, result: Result<&str, &str>) -> String {
        self.ask(tool, args.clone());
        self.report(tool, args, result)
    }

    pub fn sql(&self, query: &str, result: Result<&str, &str>) -> String {
        self.call("sql", json!({"query": query}), result)
    }

    pub fn shell(&self, command: &str, result: Result<&str, &str>) -> String {
        self.call("bash", json!({"command": command}), result)
    }

    pub fn say(&self, text: &str) -> Recall {
        self.rail.user_turn(&UserTurn { task: self.id.clone(), text: text.into() })
    }

    /// Ends the task, and waits until it is learned.
    pub fn end(self, score: impl Into<Option<f64>>) {
        self.rail.post_task(PostTask { task: self.id, score: score.into(), ..PostTask::default() });
        self.rail.flush();
    }
}
