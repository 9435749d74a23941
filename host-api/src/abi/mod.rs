//! The stable ABI between a host and the library. Hosts use [`Rail`](crate::Rail) and never need this module.
//!
//! The binary part is two functions and one trait, and is meant never to change. All that may grow (hooks, fields,
//! services) travels through it as JSON under a topic, and a side that does not know a topic answers with an error.

// Both come from the code that abi_stable's macros write.
#![allow(unsafe_code, non_local_definitions)]

mod export;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use abi_stable::library::RootModule;
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, RResult, RStr, RString};
use abi_stable::{StableAbi, sabi_trait};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::export::{Log, Plugin, module};
use crate::{Capability, Status};

/// What the library exports.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)), missing_field(option))]
pub struct Module {
    /// Sends the library's events, down to the given level, to the host. Called once per loaded copy.
    pub log_to: extern "C" fn(level: RStr<'_>, host: Peer),
    /// Reads a setup and gives a rail that has opened nothing yet.
    #[sabi(last_prefix_field)]
    pub configure: extern "C" fn(setup: RStr<'_>, host: Peer) -> RResult<Peer, RString>,
}

impl RootModule for ModuleRef {
    abi_stable::declare_root_module_statics! {ModuleRef}
    const BASE_NAME: &'static str = "ttse_plugin";
    const NAME: &'static str = "ttse";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

/// One side of the boundary, as the other sees it.
#[sabi_trait]
pub trait Endpoint: Send + Sync {
    /// Answers a message on a topic.
    #[sabi(last_prefix_field)]
    fn send(&self, topic: RStr<'_>, message: RStr<'_>) -> RResult<RString, RString>;
}

/// An endpoint on the other side.
pub type Peer = Endpoint_TO<'static, RBox<()>>;

pub(crate) mod topic {
    // To the library.
    pub const LEDGER: &str = "ledger";
    pub const OPEN: &str = "open";
    pub const STATE: &str = "state";
    pub const HOOK: &str = "hook";
    pub const RELEASE_LEDGER: &str = "release_ledger";
    pub const RECLAIM_LEDGER: &str = "reclaim_ledger";
    // To the host, which also takes a log line under its level's name.
    pub const LLM: &str = "llm";
    pub const REPLAY: &str = "replay";
}

/// The error that stands for a panic on the other side.
pub(crate) const PANICKED: &str = "it panicked";

/// What a rail is configured from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub config: String,
    pub base_dir: PathBuf,
    pub capabilities: Vec<Capability>,
    /// The topics of the services that the host lends.
    pub lends: Vec<String>,
}

/// How an open rail is doing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub status: Status,
    /// Every hook would give its neutral reply, so the loader need not call.
    pub idle: bool,
    /// It was asked to work and cannot, so it must not replace a rail that can.
    pub broken: bool,
}

/// Makes an endpoint of a function. A panic that reached the boundary would abort the host, so none does.
pub(crate) fn serve(answer: impl Fn(&str, &str) -> Result<String, String> + Send + Sync + 'static) -> Peer {
    Peer::from_value(Served(Some(answer)), TD_Opaque)
}

struct Served<F>(Option<F>);

impl<F: Fn(&str, &str) -> Result<String, String> + Send + Sync> Endpoint for Served<F> {
    fn send(&self, topic: RStr<'_>, message: RStr<'_>) -> RResult<RString, RString> {
        let answer = contained(|| self.0.as_ref().ok_or("it is closed")?(topic.as_str(), message.as_str()));
        answer.map(RString::from).map_err(RString::from).into()
    }
}

impl<F> Drop for Served<F> {
    fn drop(&mut self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}

fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(PANICKED.to_owned()))
}

pub(crate) fn send(peer: &Peer, topic: &str, message: &str) -> Result<RString, String> {
    peer.send(topic.into(), message.into()).into_result().map_err(String::from)
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<String, String> {
    serde_json::to_string(value).map_err(|error| error.to_string())
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}
