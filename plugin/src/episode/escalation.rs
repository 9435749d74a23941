//! An answer that waits for a person: what its reviewers saw, how they voted, and what the person decided.

use serde::{Deserialize, Serialize};
use ttse_host_api::Scope;

use crate::clock::Time;

/// An answer that reviewers did not pass. Its text is masked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Escalation {
    pub id: String,
    /// The host's id for the task.
    pub task: String,
    pub scope: Scope,
    /// Of the task's id, the whole answer and its claims: a decision holds for nothing else.
    pub digest: String,
    #[serde(flatten)]
    pub case: Case,
    pub votes: Vec<Vote>,
    pub at: Time,
    pub decision: Option<Decision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub passed: bool,
    /// For the agent, if the answer is rejected.
    pub comment: String,
    pub by: String,
    pub at: Time,
}

/// What reviewers are shown, masked. The rules are ours and go into their instructions; the rest is data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The active workflows' rules and concepts, in words.
    #[serde(skip)]
    pub rules: Vec<String>,
    #[serde(skip)]
    pub seats: usize,
    pub request: String,
    pub results: Vec<Source>,
    pub answer: String,
}

/// A tool's result, as evidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The N of `[source:N]`.
    pub source: usize,
    pub tool: String,
    pub succeeded: bool,
    pub output: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vote {
    #[serde(alias = "verdict", alias = "decision")]
    pub vote: Choice,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Choice {
    #[serde(alias = "Pass", alias = "PASS")]
    Pass,
    #[serde(alias = "Revise", alias = "REVISE")]
    Revise,
    #[serde(alias = "Escalate", alias = "ESCALATE")]
    Escalate,
}
