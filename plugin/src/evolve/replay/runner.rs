//! One run of a past task by the user's own agent. `docs/replay.md` describes the protocol.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ttse_host_api::{SCORES, Service};

use crate::asset::review::Run;
use crate::config::Config;
use crate::episode::Episode;
use crate::evolve::EvolveError;
use crate::text::head;

/// A command that takes longer than this over one task has hung.
const DEADLINE: Duration = Duration::from_secs(30 * 60);
const POLL: Duration = Duration::from_millis(5);

pub enum Runner<'a> {
    Command(&'a str),
    Lent(&'a Service<Value, Value>),
}

impl Runner<'_> {
    /// Each run has its own copy of the snapshot and its own sandbox, under names that do not give its side away.
    pub fn run(&self, config: &Config, task: &Episode, snapshot: &Path, seed: usize) -> Result<Run, EvolveError> {
        let run = || {
            let folder = tempfile::tempdir()?;
            let request = prepare(folder.path(), config, task, snapshot, seed)?;
            let reply = match self {
                Self::Command(command) => run_command(command, config, folder.path(), &request)?,
                Self::Lent(service) => service(request).map_err(std::io::Error::other)?,
            };
            let run = serde_json::from_value::<Run>(reply.clone()).ok().filter(|run| SCORES.contains(&run.score));
            run.ok_or_else(|| unreadable(&reply.to_string()))
        };
        run().map_err(|error: std::io::Error| EvolveError::Runner(format!("on task {:?}, {error}", task.task)))
    }
}

fn unreadable(reply: &str) -> std::io::Error {
    let form = r#"{"score": 0 to 1, "calls": a count}"#;
    std::io::Error::other(format!("the runner answered {:?}, and must answer {form}", head(reply, 200)))
}

fn prepare(folder: &Path, config: &Config, task: &Episode, snapshot: &Path, seed: usize) -> std::io::Result<Value> {
    let (bank, sandbox, file) = (folder.join("bank"), folder.join("sandbox"), folder.join("ttse.json"));
    fs::create_dir(&bank)?;
    fs::create_dir(&sandbox)?;
    for entry in fs::read_dir(snapshot)?.flatten().filter(|entry| entry.path().is_file()) {
        fs::copy(entry.path(), bank.join(entry.file_name()))?;
    }
    // Only what shapes a prompt or guards a call is carried over: no keys, and nothing that learns.
    let settings = json!({"ttse": {
        "enabled": true,
        "bank": bank,
        "modes": {&task.mode: true},
        "evolve_enabled": false,
        "dream_enabled": false,
        "inject_budget_chars": config.inject_budget_chars,
        "inject_kinds": config.inject_kinds,
        "consult_top_k": config.consult_top_k,
        "ignore_tools": config.ignore_tools,
        "ontology": config.ontology,
    }});
    fs::write(&file, settings.to_string())?;
    let later: Vec<&str> = task.turns.iter().skip(1).map(|turn| turn.text.as_str()).collect();
    Ok(json!({
        "task": task.task,
        "query": task.request(),
        "turns": later,
        "scope": task.scope,
        "mode": task.mode,
        "tools": task.tools,
        "seed": seed,
        "config": file,
        "bank": bank,
        "sandbox": sandbox,
    }))
}

/// Its streams are files, so that neither a full pipe nor a process that it leaves behind can hold us up.
fn run_command(command: &str, config: &Config, folder: &Path, request: &Value) -> std::io::Result<Value> {
    let [input, output, errors] = ["input", "output", "errors"].map(|name| folder.join(name));
    fs::write(&input, format!("{request}\n"))?;
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut child = Command::new(shell)
        .args([flag, command])
        .current_dir(Path::new(".").join(&config.base_dir))
        .envs(
            [("TTSE_CONFIG", "config"), ("TTSE_BANK", "bank")]
                .map(|(name, key)| (name, request[key].as_str().unwrap_or_default())),
        )
        .stdin(File::open(&input)?)
        .stdout(File::create(&output)?)
        .stderr(File::create(&errors)?)
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if started.elapsed() > DEADLINE => {
                child.kill().and_then(|()| child.wait())?;
                return Err(std::io::Error::other(format!("`replay.command` took over {} s", DEADLINE.as_secs())));
            }
            None => std::thread::sleep(POLL),
        }
    };
    let last_line = |file: &Path| {
        let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
        std::io::Result::Ok(text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().to_owned())
    };
    if !status.success() {
        return Err(std::io::Error::other(format!(
            "`replay.command` ended with {status}: {}",
            head(&last_line(&errors)?, 300)
        )));
    }
    let reply = last_line(&output)?;
    serde_json::from_str(reply.trim_start_matches('\u{feff}')).map_err(|_| unreadable(&reply))
}
