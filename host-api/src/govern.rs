//! What a person decides, passed on by a host with its own screens for that. Only the loaded library answers it: over
//! `ttse stdio` or HTTP, whoever can report a tool's result could otherwise approve a skill.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An order of a person's. It may take as long as the work does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Govern {
    /// Recorded with each change.
    pub by: String,
    #[serde(flatten)]
    pub order: Order,
}

/// Each does what the `ttse` command of its name does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    Evolve {
        workspace: Option<String>,
    },
    /// Uses the runner that the host lends, unless one is configured.
    Replay {
        id: String,
    },
    Approve {
        id: String,
    },
    Reject {
        id: String,
    },
    Edit {
        id: String,
        text: String,
    },
    Rollback {
        id: String,
    },
    Attribution {
        task: String,
    },
}

/// What came of an order. Both are null when the rail is off.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Governed {
    pub result: Value,
    pub error: Option<String>,
}
