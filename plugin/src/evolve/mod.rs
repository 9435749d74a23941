//! How experience grows into skills and playbooks, and the gates in front of them: attribution, the ontology, the
//! checks against recorded and replayed tasks, and a person.

mod approval;
mod lineup;
mod recorded;
mod replay;
pub mod sharing;

use std::path::PathBuf;

use serde_json::Value;
use ttse_host_api::{Host, Service};

use crate::asset::skill::FormError;
use crate::asset::{Asset, AssetId, Status};
use crate::bank::{Bank, BankError, Ledger};
use crate::config::Config;
use crate::curate::CurateError;
use crate::episode::Episode;
pub(crate) use approval::rolled_back;
pub use approval::{Proposal, proposals};

/// How many of a workspace's latest episodes are read. Older ones describe an older way of working.
const RECENT_EPISODES: i64 = 2_000;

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
        "no recorded task would be shown {0}, besides those that it was distilled from; try again after more tasks"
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
    lent_runner: Option<Service<Value, Value>>,
}

impl<'a> Evolver<'a> {
    /// With the configured runner.
    pub fn new(bank: &'a Bank, config: &'a Config) -> Self {
        Self { bank, config, lent_runner: None }
    }

    /// With the runner that a host lends, which is used when none is configured.
    pub fn hosted(self, host: &Host) -> Self {
        Self { lent_runner: host.replay.clone(), ..self }
    }
}

/// A workspace's latest episodes, oldest first.
fn episodes(ledger: &mut Ledger, workspace: &str, most: i64) -> Result<Vec<Episode>, BankError> {
    let sql = "SELECT body FROM episodes WHERE workspace = $1 AND body IS NOT NULL ORDER BY ended_at DESC, id LIMIT $2";
    let mut latest: Vec<Episode> = ledger.bodies(sql, &[workspace.into(), most.into()])?;
    latest.reverse();
    Ok(latest)
}

/// A workspace's skills and playbooks, whatever their status, oldest first.
fn procedures(ledger: &mut Ledger, workspace: &str) -> Result<Vec<Asset>, BankError> {
    let sql = "SELECT body FROM assets WHERE workspace = $1 AND kind IN ('skill', 'playbook') ORDER BY id";
    let mut found: Vec<Asset> = ledger.bodies(sql, &[workspace.into()])?;
    found.sort_by_key(|asset| asset.created_at);
    Ok(found)
}
