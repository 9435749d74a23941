//! The adapters for hosts that are other programs. Each only translates its host's events into the rail's hooks.

pub mod coding;
pub mod http;
mod json;
pub mod mcp;
pub mod stdio;
