//! The agent loop. This file is all that a host does with the rail.

use anyhow::Result;
use serde_json::Value;
use ttse_host_api::{
    CallKind, Mount, PostTask, PostTool, PreAnswer, PreTask, PreTool, Rail, Recall, Scope, Usage, Verdict,
};

use crate::tools::Outcome;

const SYSTEM_PROMPT: &str = "You are the data assistant of a small shop. It has a SQLite database and a folder of \
    files. Use the tools to do what is asked, then answer briefly.";
/// An agent that has not answered after this many turns is lost.
const MAX_TURNS: usize = 12;
pub const WORKSPACE: &str = "demo-shop";

/// What decides the agent's next move: a model, or the scripted explorer.
pub trait Mind {
    /// What to call it in the display.
    fn label(&self) -> String;
    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)>;
}

/// One task in its world.
pub trait Job {
    fn request(&self) -> &str;
    fn workspace(&self) -> &str;
    fn mode(&self) -> &str {
        "agent"
    }
    /// The tools and subagents that the host has for it.
    fn offers(&self) -> Vec<Mount>;
    fn call(&mut self, tool: &str, args: &Value) -> Outcome;
    fn is_solved(&self, answer: &str) -> bool;
}

pub enum Move {
    Calls(Vec<Call>),
    Answer(String),
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub args: Value,
}

/// All that a mind knows.
#[derive(Clone)]
pub struct Context {
    /// The rail's prompt.
    pub experience: String,
    pub request: String,
    /// The names of what is mounted.
    pub tools: Vec<String>,
    pub turns: Vec<Turn>,
}

#[derive(Clone)]
pub enum Turn {
    Calls(Vec<Step>),
    /// An answer that the rail sent back.
    Refused {
        answer: String,
        reason: String,
    },
}

/// A call and what came of it.
#[derive(Clone)]
pub struct Step {
    pub call: Call,
    pub output: String,
    pub failed: bool,
    /// What the rail said before the call.
    pub warning: Option<String>,
    /// What the rail said about the result.
    pub note: Option<String>,
}

/// A finished task.
pub struct Run {
    pub context: Context,
    pub answer: String,
    pub solved: bool,
}

impl Context {
    /// The rail's text comes last, so that a provider's cache of the host's own keeps working.
    pub fn system_prompt(&self, host_rules: &str) -> String {
        [SYSTEM_PROMPT, host_rules, &self.experience]
            .iter()
            .filter(|part| !part.is_empty())
            .copied()
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.turns.iter().flat_map(|turn| match turn {
            Turn::Calls(steps) => steps.as_slice(),
            Turn::Refused { .. } => &[],
        })
    }
}

impl Step {
    /// The result as the mind reads it.
    pub fn text(&self) -> String {
        let output = if self.failed { format!("Error: {}", self.output) } else { self.output.clone() };
        [Some(output), self.warning.clone(), self.note.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}

pub struct Agent<'a> {
    pub mind: &'a dyn Mind,
    pub rail: &'a Rail,
}

impl Agent<'_> {
    /// Runs one task. `meanwhile` is called once it is under way.
    pub fn run(&self, id: &str, job: &mut dyn Job, meanwhile: impl FnOnce()) -> Result<Run> {
        let recall = self.rail.call(&PreTask {
            task: id.into(),
            query: job.request().into(),
            scope: Scope::workspace(job.workspace()),
            mode: Some(job.mode().into()),
            tools: job.offers().into_iter().map(|offer| offer.name).collect(),
            ..Default::default()
        });
        meanwhile();

        let (tools, mut reviewer) = (mounted(job, &recall), recall.playbook.and_then(|playbook| playbook.reviewer));
        let mut context =
            Context { experience: recall.prompt, request: job.request().into(), tools, turns: Vec::new() };
        let (mut answer, mut usage) = (None, None::<Usage>);
        while answer.is_none() && context.turns.len() < MAX_TURNS {
            let (next, spent) = self.mind.decide(&context)?;
            if let Some(spent) = spent {
                let usage = usage.get_or_insert_default();
                usage.input_tokens += spent.input_tokens;
                usage.output_tokens += spent.output_tokens;
            }
            match next {
                Move::Calls(calls) => {
                    let steps = calls.into_iter().map(|call| self.step(id, call, job));
                    context.turns.push(Turn::Calls(steps.collect()));
                }
                // The mind answers again once it has read the review.
                Move::Answer(text) if let Some(tool) = reviewer.take() => {
                    let call = Call { id: "review".into(), tool, args: serde_json::json!({ "answer": text }) };
                    context.turns.push(Turn::Calls(vec![self.step(id, call, job)]));
                }
                Move::Answer(text) => {
                    let advice =
                        self.rail.call(&PreAnswer { task: id.into(), answer: text.clone(), ..Default::default() });
                    match advice.verdict {
                        Verdict::Deny => context.turns.push(Turn::Refused { answer: text, reason: advice.message }),
                        Verdict::Allow | Verdict::Warn => answer = Some(text),
                    }
                }
            }
        }

        let solved = answer.as_ref().is_some_and(|answer| job.is_solved(answer));
        self.rail.call(&PostTask { task: id.into(), score: Some(solved.into()), answer: answer.clone(), usage });
        Ok(Run { context, answer: answer.unwrap_or_else(|| "(no answer)".into()), solved })
    }

    fn step(&self, id: &str, call: Call, job: &mut dyn Job) -> Step {
        let (task, tool, args, call_id) = (id.to_owned(), call.tool.clone(), call.args.clone(), Some(call.id.clone()));
        let kind = job.offers().iter().find(|offer| offer.name == tool).map_or(CallKind::Tool, |offer| offer.kind);
        let request = PreTool { task, tool, args, call_id, kind, ..Default::default() };
        let advice = self.rail.call(&request);
        if advice.verdict == Verdict::Deny {
            return Step {
                call,
                output: "the call was denied".into(),
                failed: true,
                warning: Some(advice.message),
                note: None,
            };
        }
        let outcome = job.call(&call.tool, &call.args);
        let (failed, Ok(output) | Err(output)) = (outcome.is_err(), outcome);
        let PreTool { task, tool, args, call_id, .. } = request;
        let result = PostTool { task, tool, args, call_id, kind, output: output.clone(), error: failed };
        let note = self.rail.call(&result).note;
        Step { call, output, failed, warning: (advice.verdict == Verdict::Warn).then_some(advice.message), note }
    }
}

/// All that the host offers or, under a playbook, what that mounts and what its skills call.
fn mounted(job: &dyn Job, recall: &Recall) -> Vec<String> {
    let is_mounted = |name: &String| {
        let Some(playbook) = &recall.playbook else { return true };
        let mut skills = recall.items.iter().filter(|item| item.kind == "skill");
        playbook.mounts.iter().any(|mount| mount.name == *name)
            || skills.any(|skill| skill.text.contains(&format!("`{name}`")))
    };
    job.offers().into_iter().map(|offer| offer.name).filter(is_mounted).collect()
}
