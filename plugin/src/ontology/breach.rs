//! A broken rule, and how an agent is told of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::pack::Mode;

/// An agent repairs a few things at a time, and meets the others on its next try.
pub(super) const MAX_BREACHES: usize = 5;

/// A rule that a call, an answer or an asset breaks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    /// `PACK_ID/ID`, with the id of a constraint, workflow, relation or concept.
    pub rule: String,
    pub mode: Mode,
    pub message: String,
    /// How to repair it.
    pub suggestion: String,
    /// What exactly is wrong this time.
    pub reasons: Vec<String>,
}

impl Breach {
    pub fn is_enforced(&self) -> bool {
        self.mode == Mode::Enforce
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.rule, self.message)?;
        if !self.reasons.is_empty() {
            write!(f, " ({})", self.reasons.join("; "))?;
        }
        if !self.suggestion.is_empty() {
            write!(f, " {}", self.suggestion)?;
        }
        Ok(())
    }
}

impl std::error::Error for Breach {}
