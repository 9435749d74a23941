//! The library's side of the ABI: turns a [`Plugin`] into the module that a library exports.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::std_types::{RResult, RStr, RString};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::Level;

use super::{Module, ModuleRef, Peer, Setup, State, contained, from_json, send, serve, to_json, topic};
use crate::{Host, Service};

/// A rail, as a library implements it. Dropping it must end its threads, since its code is never unloaded.
pub trait Plugin: Send + Sync + Sized + 'static {
    type Config: Send + 'static;

    /// Sends this library's events to the host from now on.
    fn log_to(log: Log);
    /// Reads a configuration, and opens nothing.
    fn configure(text: &str, base_dir: &Path) -> Result<Self::Config, String>;
    /// Names the ledger that only one loaded copy may have open; empty when there is none.
    fn ledger(config: &Self::Config) -> String;
    fn open(config: Self::Config, host: Host) -> Self;
    fn state(&self) -> State;
    /// Answers one hook.
    fn call_json(&self, request: &str) -> String;
    /// Returns once the ledger is closed. Running tasks go on from memory.
    fn release_ledger(&self);
    fn reclaim_ledger(&self);
}

/// The host's log.
pub struct Log {
    /// The host has no use for events that are more detailed than this.
    pub level: Level,
    host: Peer,
}

impl Log {
    pub fn write(&self, level: Level, line: &str) {
        let _ = send(&self.host, level.as_str(), line);
    }
}

/// The value for a library's `#[abi_stable::export_root_module]` function.
pub fn module<P: Plugin>() -> ModuleRef {
    Module { log_to: log_to::<P>, configure: configure::<P> }.leak_into_prefix()
}

extern "C" fn log_to<P: Plugin>(level: RStr<'_>, host: Peer) {
    let _ = contained(|| {
        P::log_to(Log { level: level.parse().unwrap_or(Level::INFO), host });
        Ok(())
    });
}

extern "C" fn configure<P: Plugin>(setup: RStr<'_>, host: Peer) -> RResult<Peer, RString> {
    contained(|| configured::<P>(from_json(&setup)?, Arc::new(host))).map_err(RString::from).into()
}

fn configured<P: Plugin>(setup: Setup, host: Arc<Peer>) -> Result<Peer, String> {
    let config = P::configure(&setup.config, &setup.base_dir)?;
    let ledger = P::ledger(&config);
    let host = Host {
        llm: borrow(&host, topic::LLM, &setup),
        replay: borrow(&host, topic::REPLAY, &setup),
        capabilities: setup.capabilities,
    };
    let (unopened, opened) = (Mutex::new(Some((config, host))), OnceLock::<P>::new());
    Ok(serve(move |topic, message| {
        let rail = || opened.get().ok_or("the rail is not open");
        match topic {
            topic::HOOK => return Ok(rail()?.call_json(message)),
            topic::STATE => return to_json(&rail()?.state()),
            topic::LEDGER => return Ok(ledger.clone()),
            topic::OPEN => {
                let (config, host) = unopened.lock().take().ok_or("the rail was opened before")?;
                opened.get_or_init(|| P::open(config, host));
            }
            topic::RELEASE_LEDGER => rail()?.release_ledger(),
            topic::RECLAIM_LEDGER => rail()?.reclaim_ledger(),
            _ => return Err(format!("this library does not know `{topic}`")),
        }
        Ok(String::new())
    }))
}

fn borrow<In: Serialize, Out: DeserializeOwned>(
    host: &Arc<Peer>,
    topic: &'static str,
    setup: &Setup,
) -> Option<Service<In, Out>> {
    let host = setup.lends.iter().any(|lent| lent == topic).then(|| Arc::clone(host))?;
    Some(Arc::new(move |request| from_json(&send(&host, topic, &to_json(&request)?)?)))
}
