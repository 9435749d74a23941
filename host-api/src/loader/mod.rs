//! The rail as a host holds it: hooks go to the right generation, and whatever fails gives the neutral reply.

mod generation;
mod instance;
mod library;
mod reload;
mod source;

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use abi_stable::std_types::RString;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tracing::Level;
use tracing::subscriber::NoSubscriber;

pub use self::library::library_file_name;
use self::reload::Shared;
pub use self::source::{ConfigSource, asks_for_guard};
use crate::abi::{from_json, to_json};
use crate::message::neutral_reply;
use crate::{Advice, Flush, Hello, Hook, Host, PreTask, PreTool, Status, Verdict};

/// Why a library and a configuration did not make a working rail.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("cannot copy the library to the temporary folder ({0}); set TMPDIR to a folder that can be written")]
    NoCopy(String),
    #[error("cannot load {} as the ttse library: {cause}", path.display())]
    Foreign { path: PathBuf, cause: String },
    #[error("{} was built for another version of the ABI; use the library of this host's release", path.display())]
    Incompatible { path: PathBuf },
    #[error("bad configuration in {origin}: {cause}")]
    Config { origin: String, cause: String },
    #[error("the rail in {} did not start: {cause}", path.display())]
    Failed { path: PathBuf, cause: String },
}

/// A hot-loaded rail. Share one among all of a host's threads and tasks; dropping it ends its threads.
pub struct Rail {
    shared: Arc<Shared>,
}

#[derive(Serialize)]
struct Tagged<'a, H> {
    hook: &'static str,
    #[serde(flatten)]
    request: &'a H,
}

/// As much of a request as routing needs.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    hook: Cow<'a, str>,
    task: Option<String>,
}

impl Rail {
    /// Loads the library if the configuration turns the rail on, and follows both from then on.
    ///
    /// It never fails: a rail that cannot work warns once, gives neutral replies, and says why in [`Rail::status`].
    pub fn load(library: impl Into<PathBuf>, config: ConfigSource, host: Host) -> Self {
        let shared = Shared::new(source::anchored(library.into()), config.anchored(), host);
        let _ = shared.reload();
        Self { shared }
    }

    /// Runs a hook.
    pub fn call<H: Hook>(&self, request: &H) -> H::Reply {
        if self.can_skip(H::NAME) {
            return H::Reply::default();
        }
        let Ok(json) = to_json(&Tagged { hook: H::NAME, request }) else { return H::Reply::default() };
        self.answer(H::NAME, request.task(), &json).and_then(|reply| from_json(&reply).ok()).unwrap_or_default()
    }

    /// Runs a hook given as JSON, even one that is newer than this crate. An unreadable request gives `{"error": …}`.
    pub fn call_json(&self, request: &str) -> String {
        let refusal = |why: String| json!({ "error": why }).to_string();
        let request = request.trim_start_matches('\u{feff}');
        let Envelope { hook, task } = match serde_json::from_str(request) {
            Ok(envelope) => envelope,
            Err(error) => return refusal(format!("cannot read the request: {error}")),
        };
        let reply = if self.can_skip(&hook) { None } else { self.answer(&hook, task.as_deref(), request) };
        let reply = reply.map(String::from).or_else(|| neutral_reply(&hook));
        reply.unwrap_or_else(|| refusal(format!("unknown hook `{hook:.40}`")))
    }

    /// Whether the rail is at work, and why not or within which limits.
    pub fn status(&self) -> Status {
        let failure = self.shared.serving.read().failure.clone();
        let Some(current) = self.shared.current() else {
            let off = || "the rail is off; set `react.ttse.enabled: true` to turn it on".to_owned();
            return Status { active: false, reason: failure.map_or_else(off, |failure| failure.to_string()) };
        };
        let Status { active, reason } = current.state().status;
        let reasons = [
            Some(reason).filter(|reason| !reason.is_empty()),
            current.instance.is_waiting().then(|| "another build in this process has the ledger".to_owned()),
            failure.map(|failure| format!("the latest change is not in use: {failure}")),
        ];
        Status { active, reason: reasons.into_iter().flatten().collect::<Vec<_>>().join("; ") }
    }

    /// Looks at the library and the configuration now, without waiting for the watcher, and tries again what failed.
    ///
    /// Tells whether new tasks get a new generation. After an error, whatever was serving still is.
    pub fn reload(&self) -> Result<bool, LoadError> {
        self.shared.reload()
    }

    #[inline]
    fn can_skip(&self, hook: &str) -> bool {
        if hook == PreTask::NAME && !self.shared.watched.load(Ordering::Relaxed) {
            self.shared.look_unwatched();
        }
        self.shared.idle.load(Ordering::Relaxed) && hook != Hello::NAME
    }

    /// The reply, unless it is the neutral one.
    fn answer(&self, hook: &str, task: Option<&str>, request: &str) -> Option<RString> {
        match hook {
            Hello::NAME => {
                return Some(self.hello(request).unwrap_or_else(|why| json!({"error": why}).to_string()).into());
            }
            Flush::NAME => self.flush_outgoing(request),
            _ => {}
        }
        let serving = self.shared.serving.read();
        let Some(generation) = serving.generations.route(hook, task, Instant::now()) else {
            let why = || serving.failure.as_ref().map_or("the rail is starting".to_owned(), LoadError::to_string);
            return (serving.guarded && hook == PreTool::NAME).then(|| denial(&why()));
        };
        drop(serving);
        let reply = generation.call(hook, request);
        if !generation.guarded || hook != PreTool::NAME {
            return reply.ok();
        }
        Some(match reply {
            Ok(reply) if has_verdict(&reply) => reply,
            Ok(reply) => denial(&format!("the library answered {reply}")),
            Err(failure) => denial(&failure),
        })
    }

    /// Capabilities hold for later generations too.
    fn hello(&self, request: &str) -> Result<String, String> {
        let hello: Hello = from_json(request)?;
        let mut reloader = self.shared.reloader.lock();
        if let Some(capabilities) = hello.capabilities {
            reloader.host.capabilities = capabilities;
        }
        if let Some(current) = self.shared.current() {
            let _ = current.call(Hello::NAME, request);
        }
        drop(reloader);
        if !self.status().active {
            // A rail that never started, for want of a capability, may be able to now.
            let _ = self.reload();
        }
        to_json(&self.status())
    }

    fn flush_outgoing(&self, request: &str) {
        let outgoing = self.shared.serving.read().generations.outgoing.clone();
        for generation in outgoing.iter().filter(|generation| !generation.instance.is_waiting()) {
            let _ = generation.call(Flush::NAME, request);
        }
    }
}

impl Drop for Rail {
    fn drop(&mut self) {
        self.shared.stop_watching();
        // Oldest first, so that none of them gets the ledger back only to close it again.
        self.shared.serving.write().generations.outgoing.clear();
    }
}

fn has_verdict(reply: &str) -> bool {
    #[derive(Deserialize)]
    struct Judged {
        #[serde(rename = "verdict")]
        _verdict: Verdict,
    }
    from_json::<Judged>(reply).is_ok()
}

fn denial(why: &str) -> RString {
    let message = format!("This call cannot be checked against the configured ontology, so it is denied: {why}");
    json!(Advice { verdict: Verdict::Deny, message }).to_string().into()
}

/// Logs through `tracing`. A host with no subscriber still gets the warnings, on standard error.
fn log(level: Level, line: &str) {
    if level <= Level::WARN && tracing::dispatcher::get_default(|dispatch| dispatch.is::<NoSubscriber>()) {
        let _ = writeln!(std::io::stderr(), "ttse: {line}");
    }
    match level {
        Level::ERROR => tracing::error!(target: "ttse", "{line}"),
        Level::WARN => tracing::warn!(target: "ttse", "{line}"),
        Level::INFO => tracing::info!(target: "ttse", "{line}"),
        Level::DEBUG => tracing::debug!(target: "ttse", "{line}"),
        Level::TRACE => tracing::trace!(target: "ttse", "{line}"),
    }
}
