//! The rail with no model: what it learns from tasks, tells the next one, and takes back.

mod commands;
mod config;
mod dead_ends;
mod drift;
mod never_learned;
mod observations;
mod people;
mod properties;
mod recall;
mod scopes;
mod stdio;
mod tips;
mod unknown_tools;

use serde_json::json;
use ttse_host_api::Verdict;
use ttse_tests::{Task, World};

/// A task looks up a table's columns and uses the first.
fn describe(task: Task, table: &str, columns: &[&str]) {
    let rows: Vec<_> = columns.iter().map(|column| json!([column, "text"])).collect();
    task.sql(&format!("DESCRIBE {table}"), Ok(&json!(rows).to_string()));
    task.sql(&format!("SELECT {} FROM {table}", columns[0]), Ok("[(1,)]"));
    task.end(1.0);
}

fn world_with_orders() -> World {
    let world = World::default();
    describe(world.task("What did we sell last week?"), "orders", &["total", "placed_on", "buyer_id"]);
    world
}

fn warns(task: &Task, query: &str) -> bool {
    task.ask("sql", json!({"query": query})).verdict == Verdict::Warn
}

fn warns_in_shell(task: &Task, command: &str) -> bool {
    task.ask("bash", json!({"command": command})).verdict == Verdict::Warn
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
