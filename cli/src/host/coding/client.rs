//! The process that a coding agent starts for one event. It always ends in time: with the resident's reply, the neutral
//! one, or a denial where a guard was asked for and could not be consulted.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use ttse_host_api::Scope;
use ttse_plugin::config::{Config, ConfigError};

use super::event::{Delivery, Event, denial};
use super::{Agent, resident};
use crate::context::Context;
use crate::host::json;

/// Room for a resident's start and a large workspace's first load, and short of what a person would call hanging.
const DEADLINE: Duration = Duration::from_secs(3);
/// With packs, `Stop` may wait for a model to review the answer.
pub const REVIEW_DEADLINE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(2);
/// Far above any file that an agent reads or writes in one call.
const MOST_BYTES: u64 = 32 << 20;

/// What the work has found out so far, which decides the reply if it gets no further.
enum Progress {
    Guarded,
    Event(String),
    Done(Result<String>),
}

/// Answers the event on standard input. `agent` is an error if the command line could not be read.
pub fn answer(context: Context, agent: Result<Agent>) {
    let (started, (report, progress)) = (Instant::now(), mpsc::channel());
    // On a thread of its own, so that neither a panic nor a read that never ends can hold the agent up.
    let _ = std::thread::Builder::new().spawn(move || report.send(Progress::Done(work(&context, agent, &report))));
    let (mut is_guarded, mut event) = (false, None);
    let outcome = loop {
        let deadline = if is_guarded && event.as_deref() == Some("Stop") { REVIEW_DEADLINE } else { DEADLINE };
        match progress.recv_timeout(deadline.saturating_sub(started.elapsed())) {
            Ok(Progress::Guarded) => is_guarded = true,
            Ok(Progress::Event(name)) => event = Some(name),
            Ok(Progress::Done(outcome)) => break outcome,
            Err(_) => break Err(anyhow::anyhow!("no answer came within {deadline:?}")),
        }
    };
    let reply = outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "ttse: {error:#}");
        // An event that could not be read may have been a call.
        if is_guarded && event.is_none_or(|name| name == "PreToolUse") {
            let reason = format!("The ontology could not check this call: {error:#}. `ttse doctor` says more.");
            format!("{}\n", denial(&reason))
        } else {
            String::new()
        }
    });
    let _ = std::io::stdout().write_all(reply.trim_start().as_bytes());
}

fn work(context: &Context, agent: Result<Agent>, report: &Sender<Progress>) -> Result<String> {
    let config = context.config();
    if config.as_ref().map_or_else(ConfigError::asked_for_guard, Config::asks_for_guard) {
        let _ = report.send(Progress::Guarded);
    }
    // Read even when the rail is off: an agent may take a closed pipe for a failed hook.
    let mut event = read_event()?;
    let _ = report.send(Progress::Event(event.hook_event_name.clone()));
    let (agent, config) = (agent?, config?);
    if !config.enabled {
        return Ok(String::new());
    }
    ensure!(!event.session_id.is_empty(), "the event has no session_id");
    event.cwd = std::path::absolute(std::path::Path::new(".").join(&event.cwd))?;
    let (user, account) = (context.user.clone(), context.account.clone());
    let scope = Scope { workspace: context.workspace.clone().unwrap_or_default(), user, account, version: None };
    let mut request = serde_json::to_vec(&Delivery { agent, event, scope })?;
    request.push(b'\n');
    let mut start = Command::new(std::env::current_exe()?);
    start.args(context.arguments()?).arg("resident");
    let socket = resident::enter(&config)?;
    // A resident that was just leaving closes without a word. The next one answers.
    ask(&socket, &request, &mut start).or_else(|_| ask(&socket, &request, &mut start))
}

fn read_event() -> Result<Event> {
    let mut bytes = Vec::new();
    let length = std::io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= MOST_BYTES, "the event is larger than {} MB", MOST_BYTES >> 20);
    let event: Event = serde_json::from_str(&json::text(&bytes)).context("standard input holds no hook event")?;
    ensure!(!event.hook_event_name.is_empty(), "the event has no hook_event_name");
    Ok(event)
}

fn ask(socket: &str, request: &[u8], start: &mut Command) -> Result<String> {
    let mut stream = UnixStream::connect(socket).or_else(|_| summon(socket, start))?;
    stream.write_all(request)?;
    let mut reply = String::new();
    BufReader::new(stream).read_line(&mut reply)?;
    ensure!(reply.ends_with('\n'), "the resident process gave no answer; see {}", resident::log().display());
    Ok(reply)
}

/// Starts a resident that holds none of the agent's pipes and gets none of its signals.
fn summon(socket: &str, start: &mut Command) -> Result<UnixStream> {
    let log = resident::open_log().map_or_else(|_| Stdio::null(), Stdio::from);
    let mut resident = start.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).process_group(0).spawn()?;
    loop {
        // One that finds another at work leaves at once.
        let has_left = resident.try_wait()?.is_some();
        match UnixStream::connect(socket) {
            Ok(stream) => return Ok(stream),
            Err(_) if has_left => bail!("the resident process did not start; see {}", resident::log().display()),
            Err(_) => std::thread::sleep(POLL),
        }
    }
}
