//! The demo as a runner for live replay, lent to the rail or run as `host-demo replay`. See `docs/replay.md`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use ttse_host_api::{ConfigSource, Host, Rail, Scope};

use super::clerk::Clerk;
use super::desk::{Desk, order_in};
use crate::agent::Agent;
use crate::environment::Environment;

#[derive(Deserialize)]
struct Request {
    task: String,
    query: String,
    scope: Scope,
    seed: u64,
    /// It points the rail at a frozen bank, with learning off.
    config: PathBuf,
}

/// Runs one past task of the returns desk again, in a shop of its own.
pub fn run(library: &Path, request: Value) -> Result<Value> {
    let Request { task, query, scope, seed, config } = serde_json::from_value(request)?;
    ensure!(order_in(&query).is_some(), "the demo can only replay requests to refund an order, and not {query:?}");
    let (rail, shop) = (Rail::load(library, ConfigSource::File(config), Host::default()), Environment::new()?);
    ensure!(rail.status().active, "{}", rail.status().reason);
    let mut desk = Desk { workspace: &scope.workspace, ..Desk::new(query, &shop, &rail) };
    let run = Agent { mind: &Clerk { seed }, rail: &rail }.run(&task, &mut desk, || ())?;
    Ok(json!({"score": f64::from(run.solved), "calls": run.context.steps().count()}))
}
