//! `ttse mcp`: lets any MCP client consult, report an outcome and propose. It has no way to curate or approve.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::{Json, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use ttse_host_api::{PostTask, PreTask, SCORES, Scope};
use ttse_plugin::Checkout;
use ttse_plugin::Rail;
use ttse_plugin::config::Config;
use ttse_plugin::induce::proposal;

use crate::context::Context;

const INSTRUCTIONS: &str = "Experience from earlier tasks in this workspace. Call ttse_consult when you start a task, \
    ttse_report when you know how it ended, and ttse_propose for what a later task should know.";
/// An agent reports on a recent task or not at all.
const MOST_OPEN: usize = 64;

struct Server {
    rail: Arc<Rail>,
    config: Config,
    context: Context,
    /// The tasks that were consulted for and not reported on, oldest first. A client can report on no others.
    open: Mutex<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct Consult {
    /// The task that you are about to do, in the user's words.
    query: String,
    /// Only experience of this kind.
    kind: Option<Kind>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(inline)]
enum Kind {
    Fact,
    Tip,
    Skill,
    Playbook,
}

#[derive(Serialize, JsonSchema)]
struct Consulted {
    /// Empty when nothing is known.
    experience: String,
    /// The id to report the outcome under.
    task: String,
}

#[derive(Deserialize, JsonSchema)]
struct Report {
    /// The id that ttse_consult gave. Default: the latest.
    task: Option<String>,
    /// From 0 (failed) to 1 (succeeded).
    score: f64,
    /// What came of the task, in a sentence.
    summary: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Propose {
    /// A fact says how the environment is. A tip says what to do, and needs `when`.
    kind: Statement,
    /// One or two sentences, with no secrets and nobody's personal data.
    text: String,
    /// For a tip: the condition under which it applies.
    when: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Statement {
    Fact,
    Tip,
}

#[derive(Serialize, JsonSchema)]
struct Proposed {
    id: String,
    /// `proposed` while it waits for a person.
    status: String,
    text: String,
}

// The rail ignores tools named `ttse_…`, so that what they return is never learned again.
#[tool_router]
impl Server {
    /// What earlier tasks in this workspace learned that bears on a task.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn ttse_consult(
        &self,
        Parameters(Consult { query, kind }): Parameters<Consult>,
    ) -> Result<Json<Consulted>, String> {
        let (scope, task) = (self.scope()?, format!("mcp-{}", uuid::Uuid::new_v4().simple()));
        let begun = PreTask { task: task.clone(), query: query.clone(), scope: scope.clone(), ..PreTask::default() };
        let mut recall = self.rail.pre_task(begun);
        if let Some(kind) = kind {
            recall = self.rail.consult(&ttse_host_api::Consult { query, scope, kind: Some(kind.to_string()) });
        }
        ttse_plugin::asset::push_bounded(&mut *self.open.lock(), task.clone(), MOST_OPEN);
        Ok(Json(Consulted { experience: recall.prompt, task }))
    }

    /// Reports how a task that you consulted for has ended.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn ttse_report(&self, Parameters(Report { task, score, summary }): Parameters<Report>) -> Result<String, String> {
        if !SCORES.contains(&score) {
            return Err("`score` must be from 0 to 1".into());
        }
        let mut open = self.open.lock();
        let at = open.iter().rposition(|open| task.as_ref().is_none_or(|task| task == open));
        let task = open.remove(at.ok_or("no such task is open; ttse_consult gives a task its id")?);
        // As the answer, not as feedback, which would be taken for the user's own words.
        self.rail.post_task(PostTask { task, score: Some(score), answer: summary, usage: None });
        Ok(if self.rail.status().active { "Recorded.".into() } else { self.rail.status().reason })
    }

    /// Proposes a fact or a tip for later tasks. They are shown it as unverified.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    fn ttse_propose(&self, Parameters(given): Parameters<Propose>) -> Result<Json<Proposed>, String> {
        let when = match (given.kind, given.when.filter(|when| !when.trim().is_empty())) {
            (Statement::Tip, None) => return Err("a tip needs `when`: the condition under which it applies".into()),
            (Statement::Fact, Some(_)) => return Err("a fact has no `when`; make it a tip".into()),
            (_, when) => when,
        };
        let bank = self.rail.bank().ok_or_else(|| self.rail.status().reason)?;
        let asset =
            proposal::propose(bank, &self.config, &self.scope()?, &given.text, when.as_deref()).map_err(text)?;
        Ok(Json(Proposed { id: asset.id.0, status: asset.status.to_string(), text: asset.text }))
    }

    /// Fixed by whoever set the server up: an agent cannot name another workspace or user.
    fn scope(&self) -> Result<Scope, String> {
        let version = self.context.workspace.is_none().then(|| Checkout::of(".".as_ref()).branch).flatten();
        Ok(Scope { version, ..self.context.scope().map_err(text)? })
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ttse", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

pub fn serve(context: &Context) -> Result<()> {
    let (rail, config) = context.open_rail();
    let rail = Arc::new(rail);
    let server = Server { rail: rail.clone(), config, context: context.clone(), open: Mutex::default() };
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async { anyhow::Ok(server.serve(rmcp::transport::stdio()).await?.waiting().await?) });
    // The reader of standard input may still be waiting.
    runtime.shutdown_timeout(std::time::Duration::from_millis(100));
    Arc::into_inner(rail).into_iter().for_each(Rail::finish);
    served.map(drop)
}
