//! The loader, against real dynamic libraries: the rail itself, and the small ones of `libraries/`.

mod degrading;
mod real_rail;
mod reloading;
mod settings;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use ttse_host_api::*;
use ttse_tests::built;
use ttse_tests::worker::eventually;

/// `cargo build --workspace --all-targets` makes these.
fn test_library(name: &str) -> PathBuf {
    built(&format!("examples/{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

/// A folder with a library and a configuration in it, as a host's operator has them.
struct Install(TempDir);

impl Install {
    fn without_library(keys: &str) -> Self {
        let install = Self(TempDir::new().unwrap());
        install.configure(keys);
        install
    }

    fn of(library: PathBuf, keys: &str) -> Self {
        let install = Self::without_library(keys);
        fs::copy(library, install.library()).unwrap();
        install
    }

    fn stand_in(keys: &str) -> Self {
        Self::of(test_library("stand_in"), keys)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn library(&self) -> PathBuf {
        self.path(&library_file_name())
    }

    fn configure(&self, keys: &str) {
        self.write_config(&format!("react:\n  ttse: {{enabled: true, {keys}}}\n"));
    }

    fn write_config(&self, text: &str) {
        fs::write(self.path("agent.yaml"), text).unwrap();
    }

    /// Makes the library another build of the same code, in place.
    fn rebuild(&self) {
        fs::OpenOptions::new().append(true).open(self.library()).unwrap().write_all(b"+").unwrap();
    }

    fn load(&self) -> Rail {
        self.load_for(Host::default())
    }

    fn load_for(&self, host: Host) -> Rail {
        Rail::load(self.library(), ConfigSource::File(self.path("agent.yaml")), host)
    }

    /// What the stand-in has done so far.
    fn journal(&self) -> String {
        fs::read_to_string(self.path("journal")).unwrap_or_default().lines().collect::<Vec<_>>().join(", ")
    }
}

fn begin(rail: &Rail, task: &str) -> String {
    rail.call(&PreTask { task: task.into(), scope: Scope::workspace("shop"), ..Default::default() }).prompt
}

fn ask(rail: &Rail, task: &str) -> Advice {
    rail.call(&PreTool { task: task.into(), tool: "sql".into(), ..Default::default() })
}

fn end(rail: &Rail, task: &str) {
    rail.call(&PostTask { task: task.into(), score: Some(1.0), ..Default::default() });
}

fn send(rail: &Rail, request: Value) -> Value {
    serde_json::from_str(&rail.call_json(&request.to_string())).unwrap()
}

fn which_copy(rail: &Rail) -> Value {
    send(rail, json!({ "hook": "which_copy" }))
}

/// Runs `story` in a process of its own, where threads, files and warnings are its alone, and gives what it logged.
fn alone(story: impl FnOnce()) -> String {
    const INSIDE: &str = "TTSE_TEST_ALONE";
    if std::env::var_os(INSIDE).is_some() {
        story();
        std::process::exit(0);
    }
    let mut this_test = Command::new(std::env::current_exe().unwrap());
    this_test.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]).env(INSIDE, "1");
    let output = this_test.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("running 1 test"), "{log}");
    log
}

/// How many threads and open files this process has.
#[cfg(target_os = "linux")]
fn threads_and_files() -> [usize; 2] {
    ["/proc/self/task", "/proc/self/fd"].map(|folder| fs::read_dir(folder).unwrap().count())
}
