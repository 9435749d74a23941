//! Answers that wait for a person, and the person's decision on them. The command line and the console call these.

use ttse_host_api::{PreAnswer, Scope, Verdict};

use super::Ruling;
use super::review::{Case, Vote};
use crate::bank::store::Cell;
use crate::bank::{BankError, Ledger};
use crate::clock::Time;
pub use crate::episode::escalation::{Decision, Escalation};

#[derive(Debug, thiserror::Error)]
pub enum DecisionError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("no escalated answer has the id {0:?}; `ttse ontology answers` shows the ids")]
    Unknown(String),
    #[error("{by} has already decided on the answer {id}")]
    Decided { id: String, by: String },
}

impl Escalation {
    pub(super) fn new(task: &str, scope: Scope, digest: &str, case: Case, votes: Vec<Vote>) -> Self {
        let id = uuid::Uuid::new_v4().simple().to_string()[..12].to_owned();
        Self {
            id,
            task: task.to_owned(),
            scope,
            digest: digest.to_owned(),
            case,
            votes,
            at: Time::now(),
            decision: None,
        }
    }

    /// What a host is told when it asks about the answer again.
    pub(super) fn ruling(&self) -> Ruling {
        match &self.decision {
            None => Ruling { escalated: Vec::new(), ..Ruling::held(self.votes.clone()) },
            Some(Decision { passed: true, .. }) => Ruling::default(),
            Some(Decision { comment, .. }) => {
                Ruling::new(Verdict::Deny, format!("A person rejected this answer. {comment}").trim_end())
            }
        }
    }

    /// Stores an answer from the spool, once.
    pub fn store(&self, ledger: &mut Ledger) -> Result<(), BankError> {
        let Scope { workspace, user, account, .. } = &self.scope;
        let texts =
            [Some(&self.id), Some(&self.digest), Some(&self.task), Some(workspace), user.as_ref(), account.as_ref()];
        let texts = texts.map(|text| Cell::from(text.map(String::as_str)));
        let params = [&texts[..], &[self.at.0.into(), Cell::json(self)?]].concat();
        ledger.execute(
            "INSERT INTO escalations VALUES ($1, $2, $3, $4, $5, $6, $7, 0, $8) ON CONFLICT DO NOTHING",
            &params,
        )
    }
}

pub(super) fn digest(answer: &PreAnswer) -> String {
    blake3::hash(serde_json::json!(answer).to_string().as_bytes()).to_hex().to_string()
}

pub(super) fn latest(ledger: &mut Ledger, digest: &str) -> Result<Option<Escalation>, BankError> {
    Ok(ledger
        .bodies("SELECT body FROM escalations WHERE digest = $1 ORDER BY at DESC LIMIT 1", &[digest.into()])?
        .pop())
}

/// The answers that wait, or those that were decided, newest first.
pub fn list(
    ledger: &mut Ledger,
    workspace: Option<&str>,
    decided: bool,
    most: usize,
) -> Result<Vec<Escalation>, BankError> {
    ledger.bodies(
        "SELECT body FROM escalations WHERE decided = $1 AND workspace = coalesce($2, workspace) ORDER BY at DESC LIMIT $3",
        &[i64::from(decided).into(), workspace.into(), (most as i64).into()],
    )
}

/// Passes or rejects an answer. Its host learns of it by sending the same `pre_answer` again.
pub(crate) fn decide(ledger: &mut Ledger, id: &str, decision: Decision) -> Result<Escalation, DecisionError> {
    let found = ledger.bodies("SELECT body FROM escalations WHERE id = $1", &[id.trim().into()])?.pop();
    let mut held: Escalation = found.ok_or_else(|| DecisionError::Unknown(id.to_owned()))?;
    if let Some(Decision { by, .. }) = held.decision {
        return Err(DecisionError::Decided { id: held.id, by });
    }
    held.decision = Some(decision);
    let params = [held.id.as_str().into(), Cell::json(&held)?];
    ledger.execute("UPDATE escalations SET decided = 1, body = $2 WHERE id = $1", &params)?;
    Ok(held)
}
