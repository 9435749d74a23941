//! `ttse forget`: erase a user, a workspace or a task for good.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use ttse_plugin::clock::Time;
use ttse_plugin::forget::{Forgotten, Target, forget};

use super::counted;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Forget {
    /// The host's id for a task. With --user, --account or --workspace, only what matches all of them is erased
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let Context { workspace, user, account, .. } = context.clone();
        let target = Target { workspace, user, account, task: self.task };
        if target.is_empty() {
            let usage = "say what to forget: --user, --account, --workspace or --task\n";
            clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, usage).exit();
        }
        let bank = context.open_bank()?;
        if !self.yes && std::io::stdin().is_terminal() {
            let tasks = counted(bank.read(|ledger| ledger.traces(&target))?.len(), "task");
            eprint!("Erase {tasks} and the assets that go with them? This cannot be undone. [y/N] ");
            let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was erased");
        }
        let forgotten = forget(&bank, &target, Time::now())?;
        context.print(&forgotten, || match forgotten {
            Forgotten { tasks: 0, assets: 0, .. } => {
                "No task or asset has that name. Names must match exactly.".to_owned()
            }
            Forgotten { tasks, assets, rebuilt } => {
                let (tasks, assets) = (counted(tasks, "task"), counted(assets, "asset"));
                format!("Erased {tasks} and {assets}. Shared assets rebuilt without them: {rebuilt}.")
            }
        })
    }
}
