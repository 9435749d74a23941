//! Two copies of the shop, side by side: each task runs in one with the rail off, and in the other with it on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use ttse_host_api::{ConfigSource, Flush, Host, Rail, library_file_name};

use crate::agent::{Agent, Mind, Run};
use crate::environment::Environment;
use crate::flywheel::Flywheel;
use crate::task::{Errand, Task};

/// The same thing with the rail off and on.
#[derive(Default, Serialize)]
pub struct Both<T> {
    pub off: T,
    pub on: T,
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub tasks: usize,
    pub solved: usize,
    pub calls: usize,
    pub failed_calls: usize,
}

pub struct Stage {
    pub mind: Box<dyn Mind>,
    pub rails: Both<Rail>,
    pub shops: Both<Environment>,
    pub tallies: Both<Tally>,
    /// What came of that chapter, if the rail went through with it.
    pub flywheel: Option<Flywheel>,
    /// Every request so far.
    pub requests: Vec<&'static str>,
    /// The library that the rails follow.
    pub library: PathBuf,
    /// Holds the bank. It and the next come last, so that they outlive the rails.
    bank: TempDir,
    /// Holds the demo's copy of the library.
    _folder: TempDir,
}

impl Stage {
    pub fn new(mind: Box<dyn Mind>, plugin: &Path, settings: Settings, host: Host) -> Result<Self> {
        let bank = TempDir::with_prefix("ttse-demo-").context("cannot make a temporary folder for the bank")?;
        let folder = TempDir::new()?;
        // The story replaces the library, and must not do that to the user's own file.
        let library = folder.path().join(library_file_name());
        let followed = if fs::copy(plugin, &library).is_ok() { &library } else { plugin };

        let Settings { mut block, base_dir } = settings;
        block["bank"] = json!(bank.path().join("bank"));
        // A runner of the user's own would run real tools.
        block["replay"] = json!({});
        let config =
            |block| ConfigSource::Text { text: json!({ "ttse": block }).to_string(), base_dir: base_dir.clone() };
        let rails = Both {
            off: Rail::load(followed, config(json!({ "enabled": false })), host.clone()),
            on: Rail::load(followed, config(block), host),
        };
        let shops = Both { off: Environment::new()?, on: Environment::new()? };
        Ok(Self {
            mind,
            rails,
            shops,
            tallies: Both::default(),
            flywheel: None,
            requests: Vec::new(),
            library,
            bank,
            _folder: folder,
        })
    }

    /// Lets the bank outlive the demo, and returns its folder.
    pub fn keep_bank(&mut self) -> PathBuf {
        self.bank.disable_cleanup(true);
        self.bank.path().join("bank")
    }

    pub fn play(&mut self, task: &Task) -> Result<Both<Run>> {
        self.play_while(task, |_| ())
    }

    /// Plays a task, and calls `meanwhile` when its run with the rail on is under way.
    pub fn play_while(&mut self, task: &Task, meanwhile: impl FnOnce(&Self)) -> Result<Both<Run>> {
        self.requests.push(task.request);
        let id = format!("task-{}", self.requests.len());
        let agent = |rail| Agent { mind: &*self.mind, rail };
        let off = agent(&self.rails.off).run(&id, &mut Errand::new(task, &self.shops.off), || ())?;
        let on = agent(&self.rails.on).run(&id, &mut Errand::new(task, &self.shops.on), || meanwhile(self))?;
        // Real tasks are further apart than learning takes; these are not.
        self.rails.on.call(&Flush {});
        self.tallies.off.count(&off);
        self.tallies.on.count(&on);
        Ok(Both { off, on })
    }

    /// Changes the database of both shops.
    pub fn alter(&self, statements: &str) -> Result<()> {
        self.shops.off.alter(statements).and(self.shops.on.alter(statements))
    }

    /// Overwrites the library with a file that counts as another build, and has the rail load it.
    pub fn replace_library(&self) -> Result<()> {
        ensure!(self.rails.on.status().active, "the rail is not at work");
        // Loaders ignore bytes after the end of a library.
        fs::OpenOptions::new().append(true).open(&self.library)?.write_all(b"another build")?;
        self.rails.on.reload()?;
        Ok(())
    }
}

/// The rail's configuration, but for its bank.
pub struct Settings {
    pub block: Value,
    base_dir: PathBuf,
}

impl Settings {
    /// Without a file, the rail is on with its defaults.
    pub fn read(file: Option<&Path>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self { block: json!({ "enabled": true }), base_dir: PathBuf::new() }) };
        let read = || anyhow::Ok(ttse_host_api::settings(&fs::read_to_string(file)?)?);
        let block = read().with_context(|| format!("cannot read the configuration {}", file.display()))?;
        Ok(Self { block, base_dir: file.parent().unwrap_or(file).into() })
    }
}

impl Tally {
    fn count(&mut self, run: &Run) {
        self.tasks += 1;
        self.solved += usize::from(run.solved);
        self.calls += run.context.steps().count();
        self.failed_calls += run.context.steps().filter(|step| step.failed).count();
    }
}
