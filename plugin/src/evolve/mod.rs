//! How experience grows into skills and playbooks, and the gates in front of them: attribution, the ontology, the
//! checks against recorded and replayed tasks, and a person.

mod approval;
pub mod attribution;
mod distil;
mod govern;
mod kinds;
mod lineup;
mod origins;
mod people;
mod playbooks;
mod polish;
mod propose;
mod recorded;
mod repair;
mod replay;
pub mod sharing;
mod triggers;

use std::path::PathBuf;

use serde_json::Value;
use ttse_host_api::{Host, Service};

use crate::asset::skill::FormError;
use crate::asset::{Asset, AssetId, Status};
use crate::bank::{Bank, BankError, Ledger};
use crate::clock::Time;
use crate::config::Config;
use crate::curate::CurateError;
use crate::episode::Episode;
use crate::services::llm::Llm;
pub use approval::{Proposal, proposals};
pub use propose::Evolution;

#[derive(Debug, thiserror::Error)]
pub enum EvolveError {
    #[error(transparent)]
    Curate(#[from] CurateError),
    #[error("{id} is {status}, and only a proposed or doubted asset waits for a decision")]
    NotWaiting { id: AssetId, status: Status },
    #[error("{0} has changed since it was last checked; run `ttse replay {0}`")]
    Unchecked(AssetId),
    #[error("{id} failed its check, and cannot be approved as it is: {why}")]
    Failed { id: AssetId, why: String },
    #[error("{0} is not a skill; `ttse list --kind skill` shows the skills")]
    NotASkill(AssetId),
    #[error(
        "no recorded task would be shown {0}, besides those that it was distilled from; try again after more tasks, \
         if `inject_kinds` has its kind"
    )]
    NothingToReplay(AssetId),
    #[error("the replay was abandoned, and decides nothing: {0}")]
    Runner(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{id} cannot be shared, because its text holds {what}; take that out with `ttse edit {id}`")]
    Private { id: AssetId, what: String },
}

impl From<BankError> for EvolveError {
    fn from(error: BankError) -> Self {
        Self::Curate(error.into())
    }
}

impl From<FormError> for EvolveError {
    fn from(error: FormError) -> Self {
        Self::Curate(error.into())
    }
}

/// The engines and their gates, at work on a bank.
pub struct Evolver<'a> {
    bank: &'a Bank,
    config: &'a Config,
    llm: Option<Llm>,
    lent_runner: Option<Service<Value, Value>>,
}

impl<'a> Evolver<'a> {
    /// With the configured model and runner.
    pub fn new(bank: &'a Bank, config: &'a Config) -> Self {
        Self::with_model(bank, config, Llm::configured(&config.llm, &Host::default()))
    }

    pub fn with_model(bank: &'a Bank, config: &'a Config, llm: Option<Llm>) -> Self {
        Self { bank, config, llm, lent_runner: None }
    }

    /// With the model and the runner that a host lends, each used when none is configured.
    pub fn hosted(self, host: &Host) -> Self {
        Self { llm: Llm::configured(&self.config.llm, host), lent_runner: host.replay.clone(), ..self }
    }
}

/// A workspace's latest episodes after the first `skipped`, the latest first.
fn episodes(ledger: &mut Ledger, workspace: &str, most: i64, skipped: i64) -> Result<Vec<Episode>, BankError> {
    let sql = "SELECT body FROM episodes WHERE workspace = $1 AND body IS NOT NULL ORDER BY ended_at DESC, id LIMIT $2 OFFSET $3";
    ledger.bodies(sql, &[workspace.into(), most.into(), skipped.into()])
}

/// A workspace's skills and playbooks, whatever their status, oldest first.
fn procedures(ledger: &mut Ledger, workspace: &str) -> Result<Vec<Asset>, BankError> {
    let sql = "SELECT body FROM assets WHERE workspace = $1 AND kind IN ('skill', 'playbook') ORDER BY id";
    let mut found: Vec<Asset> = ledger.bodies(sql, &[workspace.into()])?;
    found.sort_by_key(|asset| asset.created_at);
    Ok(found)
}

/// Whether a procedure is one that a change would replace: it is active, or was until it was doubted.
fn is_in_use(asset: &Asset) -> bool {
    matches!(asset.status, Status::Active | Status::Doubted)
}

/// When a retired procedure was rejected or, if nobody decided on it, last seen.
fn retired_at(asset: &Asset) -> Time {
    asset.decision().map_or(asset.seen_at, |decision| decision.at)
}
