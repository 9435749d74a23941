//! The check of a TIP that tells a task, up front, of an ontology's rule that earlier tasks ran into.

use serde::{Deserialize, Serialize};

use super::wording;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reminder {
    /// `PACK_ID/ID`.
    pub rule: String,
    pub tool: String,
    /// The rule in the pack's words. The TIP lasts as long as the pack has them.
    pub advice: String,
}

impl Reminder {
    pub fn text(&self) -> String {
        format!("When calling {}, keep the rule that denied earlier tasks: {}", wording::name(&self.tool), self.advice)
    }
}
