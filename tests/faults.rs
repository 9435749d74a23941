//! Whatever fails around it, the host goes on, its user is told once, and nothing is lost or overwritten.

mod clock;
mod crashes;
mod disk;
mod format;
mod memory;

use std::process::Command;

use ttse_tests::World;
use ttse_tests::worker::{Worker, count, eventually};

use crate::fleet::{assert_one_warning, counted, diagnosis, learn_column, learned};

/// A `ttse` command, started by another program that changes what it runs in.
fn under(wrapper: &[&str], inner: Command) -> Command {
    let mut outer = Command::new("env");
    outer.args(wrapper).arg(inner.get_program()).args(inner.get_args()).current_dir(inner.get_current_dir().unwrap());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}
