//! `ttse recall`: the prompt that a task would get.

use anyhow::Result;
use ttse_host_api::Scope;
use ttse_plugin::bank::Bank;
use ttse_plugin::recall::{Query, recall};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Recall {
    /// The task's request
    #[arg(required = true)]
    query: Vec<String>,
    /// The release or branch that the task would run in
    #[arg(long, value_name = "NAME")]
    app_version: Option<String>,
}

impl Recall {
    pub fn run(self, context: &Context) -> Result<()> {
        let config = context.config()?;
        let scope = Scope { version: self.app_version, ..context.scope()? };
        let workspace = Bank::open(&config)?.load_searchable(&scope.workspace)?;
        let text = &self.query.join(" ");
        let query = Query {
            text,
            scope: &scope,
            kind: None,
            budget_chars: config.inject_budget_chars,
            most_items: usize::MAX,
            told: &[],
            tools: &[],
        };
        let reply = recall(&workspace, &query);
        if reply.prompt.is_empty() && !context.json {
            match workspace.shelf.read().all().len() {
                0 => eprintln!("The workspace {} has no experience yet; --workspace names another.", scope.workspace),
                _ => eprintln!("Nothing in the workspace {} bears on this request.", scope.workspace),
            }
        }
        context.print(&reply, || reply.prompt.clone())
    }
}
