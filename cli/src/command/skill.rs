//! `ttse skill export`, `import` and `share`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ttse_host_api::Scope;
use ttse_plugin::asset::{Kind, Status};
use ttse_plugin::bank::Filter;
use ttse_plugin::curate;
use ttse_plugin::evolve::sharing;

use super::evolve::{text, with_evolver};
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Skill {
    /// Write skills as FOLDER/NAME/SKILL.md, which other agents read
    Export {
        /// Such as .claude/skills
        folder: PathBuf,
        /// The skills [default: all that are active]
        ids: Vec<String>,
        /// Replace a different SKILL.md that is already there
        #[arg(long)]
        force: bool,
    },
    /// Propose a SKILL.md, a skill's folder, or a folder of skills
    Import { path: PathBuf },
    /// Propose a skill to the --workspace, --user or --account that you name, without its evidence
    Share {
        /// The skill's id, or enough of its start
        id: String,
    },
}

impl Skill {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Export { folder, mut ids, force } => {
                let bank = context.open_bank()?;
                if ids.is_empty() {
                    let workspace = context.workspace.clone();
                    let active = Filter { workspace, kind: Some(Kind::Skill), status: Some(Status::Active) };
                    ids.extend(bank.read(|ledger| ledger.assets(&active))?.into_iter().map(|skill| skill.id.0));
                }
                ensure!(!ids.is_empty(), "no skill is active; approve one, or give its id after the folder");
                let paths = ids.iter().map(|id| sharing::export(&bank, id, &folder, force));
                let paths = paths.collect::<Result<Vec<_>, _>>()?;
                context.print(&paths, || paths.iter().map(|path| format!("{}\n", path.display())).collect())
            }
            Self::Import { path } => {
                let scope = context.scope()?;
                let proposals = with_evolver(context, |evolver, by| evolver.import(&path, &scope, by))?;
                context.print(&proposals, || proposals.iter().map(text).collect::<Vec<_>>().join("\n\n"))
            }
            Self::Share { id } => {
                let own = context.open_bank()?.read(|ledger| curate::find(ledger, &id))?.scope;
                let workspace = context.workspace.clone().unwrap_or(own.workspace.clone());
                let scope =
                    Scope { workspace, user: context.user.clone(), account: context.account.clone(), version: None };
                ensure!(scope != own, "it is there already; name another --workspace, --user or --account");
                let proposal = with_evolver(context, |evolver, by| evolver.share(&id, &scope, by))?;
                context.print(&proposal, || text(&proposal))
            }
        }
    }
}
