//! `ttse feedback`: a later verdict on a task, a correction, or its answer as it should have been.

use anyhow::Result;
use ttse_host_api::SCORES;
use ttse_plugin::induce;

use crate::context::Context;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("feedback").required(true).multiple(true))]
pub struct Feedback {
    /// The host's id for the task. If it was used again, the latest task is meant
    task: String,
    /// From 0 to 1; 0.8 and above is a success
    #[arg(long, group = "feedback", value_parser = score)]
    score: Option<f64>,
    /// What was wrong, or what to do next time
    #[arg(long, group = "feedback")]
    comment: Option<String>,
    /// The answer as it should have been
    #[arg(long, group = "feedback", value_name = "ANSWER")]
    edited: Option<String>,
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|score| SCORES.contains(score)).ok_or("give a number from 0 to 1")
}

impl Feedback {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { task, score, comment, edited } = self;
        let given = ttse_host_api::Feedback { task: task.clone(), score, comment, edited };
        let reached = context.curate(|curator| induce::feedback::give(curator, &given, None))?;
        let episode = reached.as_ref().map(|episode| &episode.id);
        context.print(&serde_json::json!({"task": task, "episode": episode}), || match &reached {
            Some(episode) => format!("Recorded on task {task:?}, which ended {}.", episode.ended_at),
            None => format!(
                "The bank holds no episode of task {task:?}. If it is still running, it gets the feedback when it ends."
            ),
        })
    }
}
