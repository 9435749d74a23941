//! `ttse add`, `edit`, `disable`, `enable` and `rollback`.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use ttse_plugin::asset::{Asset, Kind};
use ttse_plugin::curate;

use super::list::line;
use crate::context::Context;
use crate::summary::Summary;

#[derive(clap::Args)]
pub struct Add {
    #[arg(value_parser = ["fact", "tip"], ignore_case = true)]
    kind: String,
    /// For a TIP, say when it applies: "When …, …"
    text: String,
    /// Show it to every task in its scope
    #[arg(long)]
    pin: bool,
}

#[derive(clap::Args)]
pub struct Edit {
    /// The asset's id, or enough of its start
    id: String,
    /// The new text. Without it, $VISUAL or $EDITOR opens the old one, or else standard input is read
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    #[arg(long = "text", hide = true, conflicts_with = "text")]
    named_text: Option<String>,
}

#[derive(clap::Args)]
pub struct Target {
    /// The asset's id, or enough of its start
    id: String,
}

#[derive(clap::Args)]
pub struct Rollback {
    /// The asset's id, or enough of its start
    id: String,
    /// The version to restore [default: the one before the current]
    #[arg(long, value_name = "VERSION")]
    to: Option<u32>,
}

pub fn print(context: &Context, asset: &Asset) -> Result<()> {
    context.print(&Summary::from(asset), || line(asset))
}

impl Add {
    pub fn run(self, context: &Context) -> Result<()> {
        let (kind, scope): (Kind, _) = (self.kind.parse()?, context.scope()?);
        print(context, &context.curate(|curator| curator.add(kind, scope, &self.text, self.pin))?)
    }
}

impl Edit {
    pub fn run(self, context: &Context) -> Result<()> {
        let edited = context.curate(|curator| -> Result<Asset> {
            let old = curator.bank.read(|ledger| curate::find(ledger, &self.id))?;
            let text = self.text.or(self.named_text).map_or_else(|| ask(&old.text), Ok)?;
            Ok(curator.edit(&self.id, &text, Some(old.version))?)
        })?;
        print(context, &edited)
    }
}

/// The new text, from the person's editor or from a pipe.
fn ask(old: &str) -> Result<String> {
    let editor = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|variable| std::env::var(variable).ok().filter(|editor| !editor.is_empty()));
    let Some(editor) = editor.or_else(|| std::io::stdin().is_terminal().then(|| "vi".to_owned())) else {
        return Ok(std::io::read_to_string(std::io::stdin())?);
    };
    let file = tempfile::Builder::new().suffix(".md").tempfile()?.into_temp_path();
    std::fs::write(&file, format!("{old}\n"))?;
    // As with git, the editor's setting may hold arguments.
    let status =
        std::process::Command::new("sh").arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(&file).status()?;
    ensure!(status.success(), "the editor ({editor}) failed, so nothing was changed");
    Ok(std::fs::read_to_string(&file)?)
}

impl Target {
    pub fn disable(self, context: &Context) -> Result<()> {
        print(context, &context.curate(|curator| curator.disable(&self.id, None))?)
    }

    pub fn enable(self, context: &Context) -> Result<()> {
        print(context, &context.curate(|curator| curator.enable(&self.id, None))?)
    }
}

impl Rollback {
    pub fn run(self, context: &Context) -> Result<()> {
        print(context, &context.curate(|curator| curator.rollback(&self.id, self.to, None))?)
    }
}
