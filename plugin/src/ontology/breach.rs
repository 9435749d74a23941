//! A broken rule, and how an agent is told of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::pack::Mode;
use crate::asset::wording::{inert, one_line, quoted};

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

/// Always one inert line, since its parts name what a call or an answer held. A reason that tried to be more is quoted.
impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let as_data = |it: &String| if it.contains('\n') || inert(it) != *it { quoted(it) } else { it.clone() };
        let reasons: Vec<_> = self.reasons.iter().map(as_data).collect();
        let reasons = if reasons.is_empty() { String::new() } else { format!("({})", reasons.join("; ")) };
        f.write_str(&one_line(&format!("[{}] {} {reasons} {}", self.rule, self.message, self.suggestion)))
    }
}

impl std::error::Error for Breach {}
