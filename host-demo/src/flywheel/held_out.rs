//! The scenarios that judge the attribution gate, and are kept out of its tuning.

use super::faults::Fault::{self, *};
use super::faults::{CHAIN, NEWSLETTER, NO_EMAIL, Scenario, scenario};

pub const HELD_OUT: &[Scenario] = &[];
