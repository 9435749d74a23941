//! What the dynamic library exports: the rail behind the stable ABI, and its events forwarded to the host.
//!
//! `ttse_host_api::abi` catches panics at the boundary. Nothing here runs when this crate is linked into a program.

// The export's symbol is not mangled.
#![allow(unsafe_code)]

use std::fmt::{Debug, Write};
use std::path::Path;

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::{Context, SubscriberExt};
use ttse_host_api::abi::{Log, ModuleRef, Plugin, State};
use ttse_host_api::{Host, Request};

use crate::bank::Location;
use crate::config::Config;
use crate::rail::Rail;

#[abi_stable::export_root_module]
fn module() -> ModuleRef {
    ttse_host_api::abi::module::<Exported>()
}

struct Exported(Rail);

impl Plugin for Exported {
    type Config = Config;

    /// The library has its own copies of `tracing` and `std`, so neither of these touches the host's.
    fn log_to(log: Log) {
        let subscriber = tracing_subscriber::registry().with(LevelFilter::from_level(log.level)).with(Forward(log));
        let _ = tracing::subscriber::set_global_default(subscriber);
        // A panic's message may quote a tool's output before it was masked, so only the place is logged.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!("panicked at {}", panic.location().map(ToString::to_string).unwrap_or_default());
        }));
    }

    fn configure(text: &str, base_dir: &Path) -> Result<Config, String> {
        Config::parse(text, base_dir).map_err(|error| error.to_string())
    }

    /// Only a file must be handed from one build to the next; a server takes both at once.
    fn ledger(config: &Config) -> String {
        Location::of(config).ok().and_then(|location| location.file()).unwrap_or_default().display().to_string()
    }

    fn open(config: Config, host: Host) -> Self {
        Self(Rail::open(config, host))
    }

    fn state(&self) -> State {
        State { status: self.0.status(), idle: self.0.is_idle(), broken: self.0.bank().is_none() }
    }

    fn call_json(&self, request: &str) -> String {
        match serde_json::from_str(request) {
            Ok(Request::Govern(order)) => serde_json::json!(self.0.govern(&order)).to_string(),
            Ok(request) => self.0.call(request),
            Err(_) => self.0.call_json(request),
        }
    }

    fn release_ledger(&self) {
        self.0.release_ledger();
    }

    fn reclaim_ledger(&self) {
        self.0.reclaim_ledger();
    }
}

struct Forward(Log);

impl<S: Subscriber> Layer<S> for Forward {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(line, "{value:?} "),
                name => write!(line, "{name}={value:?} "),
            };
        });
        self.0.write(*event.metadata().level(), line.trim_end());
    }
}
