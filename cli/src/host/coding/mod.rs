//! Claude Code and Codex, which start a process for each event and give it the same shapes of JSON.
//!
//! `client` is that process. It hands the event to the `resident`, where `event` turns it into hooks.

pub mod client;
mod event;
pub mod resident;
mod result;
mod workdir;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
}
