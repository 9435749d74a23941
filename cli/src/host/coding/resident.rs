//! The process that holds the rail between a coding agent's events, behind a socket that only its owner can reach.
//!
//! There is one for each bank, configuration and build. It leaves when it is idle, or when its socket is removed.

use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use ttse_plugin::Conversations;
use ttse_plugin::config::{Config, data_dir};

use super::event::{Adapter, Delivery};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// A client that is silent for this long has given up.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_LOG_BYTES: u64 = 1 << 20;

/// The folder of the sockets and the log.
fn folder() -> PathBuf {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|folder| folder.is_dir());
    runtime.map_or_else(|| data_dir().join("run"), |runtime| runtime.join("ttse"))
}

pub fn log() -> PathBuf {
    folder().join("resident.log")
}

pub fn open_log() -> std::io::Result<File> {
    if log().metadata().is_ok_and(|log| log.len() > MOST_LOG_BYTES) {
        fs::remove_file(log())?;
    }
    File::options().create(true).append(true).open(log())
}

/// Moves this process into the sockets' folder, since a socket's path may hold only about 100 bytes, and returns the
/// name of the socket for this bank, configuration and build.
pub fn enter(config: &Config) -> Result<String> {
    let build = std::env::current_exe()?.metadata()?;
    let bank = config.bank.as_ref().map(|bank| crate::context::anchored(bank)).transpose()?;
    let mut identity = DefaultHasher::new();
    (build.ino(), build.len(), build.modified()?, data_dir()).hash(&mut identity);
    format!("{:?}", Config { bank, ..config.clone() }).hash(&mut identity);
    let folder = folder();
    ttse_plugin::bank::create_private(&folder)?;
    fs::set_permissions(&folder, Permissions::from_mode(0o700))
        .and_then(|()| std::env::set_current_dir(&folder))
        .with_context(|| format!("cannot use {}", folder.display()))?;
    Ok(format!("{:016x}.sock", identity.finish()))
}

/// Serves events until none has come for `idle`.
pub fn serve(mut config: Config, idle: Duration) -> Result<()> {
    config.bank = config.bank.as_deref().map(crate::context::anchored).transpose()?;
    let socket = enter(&config)?;
    let Some(listener) = claim(&socket)? else { return Ok(()) };
    let ours = fs::metadata(&socket)?.ino();
    let is_ours = || fs::metadata(&socket).is_ok_and(|now| now.ino() == ours);
    // Clients queue at the socket meanwhile.
    let adapter = Arc::new(Adapter::new(Conversations::open(config)));
    let (heard, has_heard) = std::sync::mpsc::channel();
    let is_leaving = Arc::new(AtomicBool::new(false));
    let (serving, leaving) = (Arc::downgrade(&adapter), is_leaving.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let Some(adapter) = serving.upgrade().filter(|_| !leaving.load(Ordering::SeqCst)) else { return };
            let _ = heard.send(());
            std::thread::spawn(move || answer(&adapter, &stream).inspect_err(|error| tracing::warn!("{error}")));
        }
    });
    // Without its bank it makes way soon, so that the next one can try again.
    let idle = if adapter.conversations.rail().status().active { idle } else { idle.min(PATIENCE) };
    let mut last = Instant::now();
    while is_ours() && (last.elapsed() < idle || Arc::strong_count(&adapter) > 1) {
        if has_heard.recv_timeout(LOOK_EVERY).is_ok() {
            last = Instant::now();
        }
    }
    is_leaving.store(true, Ordering::SeqCst);
    if is_ours() {
        fs::remove_file(&socket)?;
    }
    let mut adapter = adapter;
    loop {
        match Arc::try_unwrap(adapter) {
            Ok(adapter) => break adapter.conversations.suspend(),
            Err(in_use) => adapter = in_use,
        }
        std::thread::sleep(LOOK_EVERY);
    }
    Ok(())
}

/// Takes the socket, unless a living resident has it.
fn claim(socket: &str) -> Result<Option<UnixListener>> {
    let turn = File::create("start.lock")?;
    turn.lock()?;
    if UnixStream::connect(socket).is_ok() {
        return Ok(None);
    }
    // One that was killed has left its socket behind.
    let _ = fs::remove_file(socket);
    let listener = UnixListener::bind(socket)?;
    fs::set_permissions(socket, Permissions::from_mode(0o600))?;
    Ok(Some(listener))
}

fn answer(adapter: &Adapter, mut stream: &UnixStream) -> Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut request = String::new();
    if BufReader::new(stream).read_line(&mut request)? == 0 {
        return Ok(());
    }
    let delivery: Delivery = serde_json::from_str(&request)?;
    let reply = adapter.reply(&delivery).map_or_else(String::new, |reply| reply.to_string());
    let sent = stream.write_all(format!("{reply}\n").as_bytes());
    if delivery.event.hook_event_name != "PreToolUse" {
        adapter.conversations.save(&delivery.event.session_id);
    }
    Ok(sent?)
}
