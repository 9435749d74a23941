//! The check of a TIP that says how a folder's code is built, tested or linted.

use serde::{Deserialize, Serialize};

use super::{Key, WorkedCall, wording};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Testing,
    Building,
    Checking,
}

/// A command that has worked for a purpose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Routine {
    /// The shell that ran it.
    pub tool: String,
    pub folder: String,
    pub purpose: Purpose,
    /// The program with its script or target. Commands that differ only in their options are one routine.
    pub head: String,
    /// The whole command, without what picked out one task's tests.
    pub command: String,
}

/// Finds what any work on a workspace's code needs: its routines, and the programs, scripts and flags that it lacks.
pub fn toolchain() -> Key {
    Key::of("toolchain")
}

impl Routine {
    pub fn identity(&self) -> String {
        serde_json::json!(["routine", self.folder, self.head]).to_string()
    }

    /// The call that it recommends, which an ontology may forbid.
    pub fn as_call(&self) -> WorkedCall {
        WorkedCall { tool: self.tool.clone(), call: self.command.clone(), names: Vec::new() }
    }

    pub fn text(&self) -> String {
        let folder = if self.folder == "." { "the top folder".to_owned() } else { wording::name(&self.folder) };
        format!("When {} in {folder}, {} works", self.purpose, wording::code(&self.command))
    }
}
