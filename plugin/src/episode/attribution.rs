//! The attribution gate's verdict on a failed task, as its episode records it. `evolve::attribution` reaches it.

use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::{AssetId, Episode};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attribution {
    pub blame: Blame,
    /// What in the episode says so.
    pub reasons: Vec<String>,
    /// The assets at fault. Empty unless a layer is named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assets: Vec<AssetId>,
    /// The change to a skill or a playbook that would have helped, if the evidence shows one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
}

/// One layer, or why there is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Blame {
    Memory,
    Skill,
    Playbook,
    /// A service's fault or changed API, missing source material, or the model's own limits.
    External,
    /// The evidence points several ways.
    Ambiguous,
    Weak,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repair {
    /// The skill lacks a step, which goes before this action or else last.
    Step {
        tool: String,
        action: String,
        before: Option<String>,
    },
    Checkpoint {
        action: String,
        checkpoint: Checkpoint,
    },
    /// A call fails in a way that the skill does not warn of.
    KnownFailure {
        action: String,
        signature: String,
    },
    Mount {
        remove: Option<String>,
        add: Option<ttse_host_api::Mount>,
    },
    /// Tasks do worse with it than they did without.
    Withdraw,
}

impl Repair {
    /// Whether it adds a step right before this action.
    pub fn leads_to(&self, action: &str) -> bool {
        matches!(self, Self::Step { before: Some(before), .. } if before == action)
    }
}

impl Episode {
    /// Whether the gate holds this asset responsible for the task's failure. Only then may the failure change it.
    pub fn blames(&self, asset: &AssetId) -> bool {
        self.attribution.as_ref().is_some_and(|attribution| attribution.assets.contains(asset))
    }
}
