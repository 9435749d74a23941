//! `ttse recall`: the prompt that a task would get.

use std::sync::Arc;

use anyhow::Result;
use ttse_host_api::Scope;
use ttse_plugin::bank::Bank;
use ttse_plugin::episode::secret::Masker;
use ttse_plugin::ontology::recheck_assets;
use ttse_plugin::recall::{Meanings, Query, hybrid};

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
        let bank = Arc::new(Bank::open(&config)?);
        recheck_assets(&bank)?;
        let workspace = bank.load_searchable(&scope.workspace)?;
        let text = &Masker::new(&config.redact).mask(&self.query.join(" "));
        let query = Query::new(text, &scope, &config);
        let reply = hybrid(Meanings::configured(&config, &bank).as_ref(), &workspace, &query);
        if reply.prompt.is_empty() && !context.json {
            match workspace.shelf.read().all().len() {
                0 => eprintln!("The workspace {} has no experience yet; --workspace names another.", scope.workspace),
                _ => eprintln!("Nothing in the workspace {} bears on this request.", scope.workspace),
            }
        }
        context.print(&reply, || reply.prompt.clone())
    }
}
