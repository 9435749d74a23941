//! `ttse dream`: tidy the bank now.

use anyhow::Result;
use ttse_plugin::bank::Bank;
use ttse_plugin::clock::Time;
use ttse_plugin::dream::{self, Action, Options};

use super::counted;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Dream {
    /// Say what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Dream {
    pub fn run(self, context: &Context) -> Result<()> {
        context.refuse_narrower_scope("dream")?;
        let config = context.config()?;
        let options = Options { workspace: context.workspace.as_deref(), dry_run: self.dry_run };
        let dream = dream::dream(&Bank::open(&config)?, &config, options, Time::now())?;
        context.print(&dream, || {
            let line = |Action { id, rule, status, reason, text }: &Action| {
                format!("{id}  {rule:<9} {status:<7}  {:.70}\n{:16}{reason}\n", text.replace('\n', " "), "")
            };
            let (assets, aged) = (dream.actions.len(), dream.aged);
            let outcome = match assets {
                _ if dream.dry_run => " This was a dry run, and nothing was changed.",
                0 => "",
                _ => " `ttse rollback ID` undoes a change.",
            };
            let proposed = match dream.proposed.len() {
                0 => String::new(),
                count => format!("\nSkills and playbooks proposed: {count}. `ttse evolve` lists them."),
            };
            format!(
                "{}Assets changed: {assets}. Aged out: {}, {}.{outcome}{proposed}",
                dream.actions.iter().map(line).collect::<String>(),
                counted(aged.episodes, "episode"),
                counted(aged.rejections, "rejected call")
            )
        })
    }
}
