//! The ttse rail: it learns from an agent's finished tasks, tells the next task what it needs to know, and tests that
//! against every tool result.
//!
//! Hosts load this crate's dynamic library through `ttse-host-api`. The `ttse` command links it directly.
//! `docs/architecture.md` walks through the modules.

mod abi;
pub mod asset;
pub mod bank;
pub mod browse;
mod budget;
pub mod clock;
pub mod config;
mod conversation;
pub mod curate;
pub mod dream;
pub mod episode;
pub mod evolve;
pub mod forget;
pub mod import;
pub mod induce;
pub mod ontology;
mod rail;
pub mod recall;
pub mod report;
pub mod services;
pub mod text;
pub mod verify;

pub use rail::Rail;
pub use rail::conversation::{Checkout, Conversations, Ending, Site};
