//! What the agent is asked, and how its work is graded. The agent sees only the request.

use std::fs;

use crate::environment::Environment;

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

    pub fn is_solved(&self, answer: &str, environment: &Environment) -> bool {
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
