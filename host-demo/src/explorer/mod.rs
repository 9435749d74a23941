//! The scripted explorer: not a model, but a careful agent in code, for when there is no model to drive the demo.
//!
//! It keeps nothing between moves and knows no name in the shop. It looks up what its prompt does not tell it, never
//! guesses, and acts the same whether the rail is on or off.

mod beliefs;
mod request;

use anyhow::Result;
use serde_json::{Value, json};
use ttse_host_api::Usage;

use self::beliefs::{Beliefs, Listing, words};
use self::request::Request;
use crate::agent::{Call, Context, Mind, Move, Step};
use crate::tools::TOOLS;

pub struct Explorer;

/// A tool and its arguments.
type Plan = (&'static str, Value);

impl Mind for Explorer {
    fn label(&self) -> String {
        "a scripted explorer (not a model)".to_owned()
    }

    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)> {
        Ok((next_move(context), None))
    }
}

fn next_move(context: &Context) -> Move {
    let Some(request) = Request::read(&context.request) else {
        return Move::Answer("I do not understand the request.".into());
    };
    let plan = match plan(&request, &Beliefs::of(context)) {
        Ok(plan) => plan,
        Err(unknown) if tries(context, &unknown.lookup()).next().is_none() => unknown.lookup(),
        Err(_) => return Move::Answer("I cannot find what was asked for.".into()),
    };
    if let Some(done) = tries(context, &plan).find(|step| !step.failed) {
        return Move::Answer(done.output.lines().last().unwrap_or_default().into());
    }
    let repeats = |step: &&Step| step.call.tool == plan.0 && step.call.args == plan.1;
    let (tool, args) = match (prerequisite(context, &plan), context.steps().last().filter(repeats)) {
        (Some(first), _) => first,
        (None, Some(failure)) => return Move::Answer(format!("I am stuck: {}", failure.output)),
        (None, None) => plan,
    };
    Move::Calls(vec![Call { id: format!("call-{}", context.turns.len() + 1), tool: tool.into(), args }])
}

/// The call that settles the request, or the listing that is needed to write it.
fn plan(request: &Request, beliefs: &Beliefs) -> Result<Plan, Listing> {
    let find = |word: &str, listing: Listing| beliefs.name_for(word, &listing).ok_or(listing);
    let column = |things, attribute| {
        let table = find(things, Listing::Tables)?;
        find(attribute, Listing::Columns(table.clone())).map(|column| (table, column))
    };
    Ok(match *request {
        Request::Count { things, attribute, value } => {
            let (table, column) = column(things, attribute)?;
            ("sql", json!({ "query": format!("SELECT count(*) FROM {table} WHERE {column} = '{value}'") }))
        }
        Request::Aggregate { function, attribute, things } => {
            let (table, column) = column(things, attribute)?;
            ("sql", json!({ "query": format!("SELECT {function}({column}) FROM {table}") }))
        }
        Request::Read { folder, topic } => {
            ("read_file", json!({ "path": format!("{folder}/{}", find(topic, Listing::Folder(folder.into()))?) }))
        }
        Request::Export { things, path } => {
            ("export", json!({ "table": find(things, Listing::Tables)?, "path": path }))
        }
    })
}

/// Another tool to call first: one that an error on this call names, or a line of advice that names both.
fn prerequisite(context: &Context, plan: &Plan) -> Option<Plan> {
    let names = |text: &str, tool| words(text).any(|word| word == tool);
    let mut advice: Vec<String> = tries(context, plan).map(Step::text).collect();
    advice.extend(context.experience.lines().filter(|line| names(line, plan.0)).map(String::from));
    let untried = TOOLS.iter().filter(|tool| tool.name != plan.0 && context.steps().all(|s| s.call.tool != tool.name));
    untried.filter(|tool| advice.iter().any(|text| names(text, tool.name))).find_map(|tool| {
        let args = tool.parameters.iter().map(|&name| Some((name, plan.1.get(name)?.clone())));
        Some((tool.name, args.collect::<Option<Value>>()?))
    })
}

fn tries<'a>(context: &'a Context, (tool, args): &'a Plan) -> impl Iterator<Item = &'a Step> {
    context.steps().filter(move |step| step.call.tool == *tool && step.call.args == *args)
}
