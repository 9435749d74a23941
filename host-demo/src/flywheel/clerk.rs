//! The scripted clerk: not a model. It follows a skill to the letter when its prompt has one, and otherwise looks
//! around and tries tools until the refund goes through.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::{Map, Value, json};
use ttse_host_api::Usage;

use super::desk::{REVIEWER, TOOLS, order_in};
use crate::agent::{Call, Context, Mind, Move};

/// What the request asks for.
const GOALS: [&str; 2] = ["issue_refund", "email_buyer"];
/// How many look-ups it tries at random when it has no method.
const LOOKS: usize = 2;

pub struct Clerk {
    pub seed: u64,
}

impl Mind for Clerk {
    fn label(&self) -> String {
        "a scripted clerk (not a model)".to_owned()
    }

    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)> {
        let is_untried = |tool: &&str| context.steps().all(|step| step.call.tool != *tool);
        let mut told = told(&context.experience).peekable();
        let next = match told.peek() {
            Some(_) => told.filter(is_untried).find_map(|tool| call(context, tool)),
            None => self.unaided(context),
        };
        // A reviewer that the host runs is not among the clerk's tools.
        let review = || Some(REVIEWER).filter(is_untried).filter(|_| context.tools.iter().any(|tool| tool == REVIEWER));
        let next = next.or_else(|| call(context, review()?));
        let answer = if is_done(context, GOALS[0]) { "The refund is made." } else { "I could not make the refund." };
        Ok((next.map_or_else(|| Move::Answer(answer.into()), |call| Move::Calls(vec![call])), None))
    }
}

impl Clerk {
    fn unaided(&self, context: &Context) -> Option<Call> {
        let offered = || context.tools.iter().map(String::as_str);
        let untried = || offered().filter(|tool| context.steps().all(|step| step.call.tool != *tool));
        if context.steps().count() < LOOKS {
            let draw = |tool: &&str| {
                let mut hasher = DefaultHasher::new();
                (self.seed, &context.request, tool).hash(&mut hasher);
                hasher.finish()
            };
            let looks =
                untried().filter(|tool| ["search_", "check_", "list_"].iter().any(|verb| tool.starts_with(verb)));
            return call(context, looks.min_by_key(draw)?);
        }
        let goal = GOALS.into_iter().find(|goal| !is_done(context, goal))?;
        let is_advised =
            |tool: &&str| context.experience.lines().any(|line| line.contains(goal) && line.contains(tool));
        let advised = untried().filter(|tool| *tool != goal).filter(is_advised).find_map(|tool| call(context, tool));
        let has_just_failed = context.steps().last().is_some_and(|step| step.failed);
        let attempt = || call(context, goal).filter(|_| !has_just_failed);
        advised
            .or_else(attempt)
            .or_else(|| untried().filter(|tool| !GOALS.contains(tool)).find_map(|tool| call(context, tool)))
    }
}

/// The calls in a skill's numbered steps, and then the tools in a playbook's.
fn told(experience: &str) -> impl Iterator<Item = &str> {
    let after = |marker| experience.lines().filter_map(move |line| line.split_once(marker)?.1.split('`').next());
    after(". Call `").chain(after(". tool `"))
}

fn is_done(context: &Context, tool: &str) -> bool {
    context.steps().any(|step| step.call.tool == tool && !step.failed)
}

/// A call of the tool, if the request and the results so far hold all of its arguments.
fn call(context: &Context, tool: &str) -> Option<Call> {
    let results = context.steps().filter_map(|step| serde_json::from_str::<Map<String, Value>>(&step.output).ok());
    let mut known: Map<String, Value> = results.flatten().collect();
    known.insert("order_no".into(), json!(order_in(&context.request)?));
    let (_, parameters) = TOOLS.iter().find(|(name, _)| *name == tool)?;
    let args = parameters.iter().map(|&name| Some((name, known.get(name)?.clone()))).collect::<Option<Value>>()?;
    Some(Call { id: format!("call-{}", context.turns.len() + 1), tool: tool.into(), args })
}
