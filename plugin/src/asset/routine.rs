//! The check of a TIP that says how a folder's code is built, tested or linted.

use super::{WorkedCall, wording};
use crate::episode::Key;
use crate::episode::call::routine::Routine;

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
