//! The reviewer: a subagent with its own loop, mind and tools, which reads the books for itself.

use anyhow::Result;
use serde_json::{Value, json};
use ttse_host_api::{CallKind, Mount, Usage};

use super::desk::{Desk, order_in};
use crate::agent::{Agent, Call, Context, Job, Mind, Move};
use crate::tools::Outcome;

pub const APPROVED: &str = "approved";
const TOOLS: [&str; 2] = ["read_order", "read_refund"];

/// [`APPROVED`], or what is wrong.
pub fn review(desk: &Desk) -> Outcome {
    let agent = Agent { mind: &Reviewer, rail: desk.rail };
    agent.run("review", &mut Audit(desk), || ()).map(|run| run.answer).map_err(|error| error.to_string())
}

struct Reviewer;

impl Mind for Reviewer {
    fn label(&self) -> String {
        "a scripted reviewer (not a model)".to_owned()
    }

    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)> {
        let read: Vec<&str> = context.steps().map(|step| step.output.as_str()).collect();
        let next = match read[..] {
            [paid, refunded] if paid == refunded => Move::Answer(APPROVED.into()),
            [paid, refunded] => Move::Answer(format!("{paid} euros were paid, and {refunded} refunded")),
            _ => {
                Move::Calls(vec![Call { id: read.len().to_string(), tool: TOOLS[read.len()].into(), args: json!({}) }])
            }
        };
        Ok((next, None))
    }
}

struct Audit<'a>(&'a Desk<'a>);

impl Job for Audit<'_> {
    fn request(&self) -> &str {
        "Does the refund match what was paid?"
    }

    fn workspace(&self) -> &str {
        self.0.workspace
    }

    /// The rail is off in any mode that its configuration does not name.
    fn mode(&self) -> &str {
        "review"
    }

    fn offers(&self) -> Vec<Mount> {
        TOOLS.map(|name| Mount { kind: CallKind::Tool, name: name.into() }).into()
    }

    fn call(&mut self, tool: &str, _: &Value) -> Outcome {
        match tool {
            "read_order" => Ok(self.0.order(&json!(order_in(&self.0.request)))?["total_eur"].to_string()),
            _ => Ok(self.0.books.refunded_eur.unwrap_or(0).to_string()),
        }
    }

    fn is_solved(&self, _: &str) -> bool {
        true
    }
}
