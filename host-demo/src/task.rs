//! What the agent is asked, and how its work is graded. The agent sees only the request.

use std::fs;

use serde_json::Value;
use ttse_host_api::{CallKind, Mount};

use crate::agent::{Job, WORKSPACE};
use crate::environment::Environment;
use crate::tools::{Outcome, TOOLS, Workbench};

#[derive(Clone, Copy)]
pub struct Task {
    pub request: &'static str,
    goal: Goal,
}

#[derive(Clone, Copy)]
enum Goal {
    /// The answer holds this number.
    Number(u32),
    /// This file holds a header and so many rows.
    File(&'static str, usize),
}

impl Task {
    pub const fn question(request: &'static str, answer: u32) -> Self {
        Self { request, goal: Goal::Number(answer) }
    }

    pub const fn export(request: &'static str, path: &'static str, rows: usize) -> Self {
        Self { request, goal: Goal::File(path, rows) }
    }

    fn is_solved(&self, answer: &str, environment: &Environment) -> bool {
        match self.goal {
            Goal::Number(number) => answer
                .split(|c: char| !c.is_ascii_digit() && c != '.')
                .any(|word| word.trim_end_matches('.').parse() == Ok(f64::from(number))),
            Goal::File(path, rows) => {
                fs::read_to_string(environment.files().join(path)).is_ok_and(|text| text.lines().count() == rows + 1)
            }
        }
    }
}

/// A task in a shop.
pub struct Errand<'a> {
    pub task: &'a Task,
    pub workspace: &'a str,
    pub shop: &'a Environment,
    pub bench: Workbench<'a>,
}

impl<'a> Errand<'a> {
    pub fn new(task: &'a Task, shop: &'a Environment) -> Self {
        Self { task, workspace: WORKSPACE, shop, bench: Workbench::new(shop) }
    }
}

impl Job for Errand<'_> {
    fn request(&self) -> &str {
        self.task.request
    }

    fn workspace(&self) -> &str {
        self.workspace
    }

    fn offers(&self) -> Vec<Mount> {
        TOOLS.iter().map(|tool| Mount { kind: CallKind::Tool, name: tool.name.into() }).collect()
    }

    fn call(&mut self, tool: &str, args: &Value) -> Outcome {
        self.bench.run(tool, args)
    }

    fn is_solved(&self, answer: &str) -> bool {
        self.task.is_solved(answer, self.shop)
    }
}
