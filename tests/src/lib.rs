//! What the tests and the benchmark share.

pub mod console;
pub mod postgres;
pub mod served;
pub mod session;
pub mod stand_in;
pub mod worker;
mod world;

pub use world::{Task, WORKSPACE, World, built};
