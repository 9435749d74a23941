//! `ttse export` and `import`: back a bank up, or move it.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ttse_plugin::bank::export::{ExportError, Rows, export};
use ttse_plugin::bank::import::{ImportError, import};
use ttse_plugin::induce;

use super::counted;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Export {
    /// Where to write it [default: standard output]
    file: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Import {
    /// A file that `ttse export` wrote [default: standard input]
    file: Option<PathBuf>,
}

fn named(file: Option<PathBuf>) -> Option<PathBuf> {
    file.filter(|path| path != Path::new("-"))
}

fn counts(rows: &Rows) -> String {
    format!("{} and {}", counted(rows.of("assets"), "asset"), counted(rows.of("episodes"), "task"))
}

impl Export {
    pub fn run(self, context: &Context) -> Result<()> {
        context.refuse_narrower_scope("export")?;
        let (bank, workspace) = (context.open_bank()?, context.workspace.as_deref());
        induce::catch_up(&bank)?;
        let Some(path) = named(self.file) else {
            return match export(&bank, workspace, BufWriter::new(std::io::stdout().lock())) {
                Err(ExportError::Write(error)) => Err(error.into()),
                other => Ok(other.map(drop)?),
            };
        };
        ensure!(self.force || !path.exists(), "{} exists; --force replaces it", path.display());
        let unwritable = |error: std::io::Error| anyhow!("cannot write {}: {}", path.display(), error.kind());
        // It is private as the bank is, and takes the place of an older backup only once it is whole.
        let absolute = std::path::absolute(&path)?;
        let file = tempfile::NamedTempFile::new_in(absolute.parent().unwrap_or(&absolute)).map_err(unwritable)?;
        let rows = export(&bank, workspace, BufWriter::new(&file))?;
        file.as_file().sync_all().and_then(|()| Ok(file.persist(&path)?)).map_err(unwritable)?;
        context.print(&rows, || format!("Wrote {} to {}.", counts(&rows), path.display()))
    }
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        context.refuse_narrower_scope("import")?;
        ensure!(context.workspace.is_none(), "an import keeps the workspaces of its file; leave out --workspace");
        let (bank, path) = (context.open_bank()?, named(self.file));
        let imported = match &path {
            Some(path) => File::open(path).map_err(ImportError::Read).and_then(|file| import(&bank, file)),
            None => import(&bank, std::io::stdin().lock()),
        };
        let name = path.map_or("standard input".to_owned(), |path| path.display().to_string());
        let imported = imported.map_err(|error| anyhow!("nothing was imported from {name}: {error}"))?;
        context.print(&imported, || {
            let remarks = [
                (imported.differing, "differ in this bank, and stay as they are"),
                (imported.refused, "break an ontology pack, and are retired; `ttse show ID` names the rule"),
                (imported.waiting, "wait for approval; `ttse list --status proposed` shows them"),
            ];
            let remarks = remarks.iter().filter(|(count, _)| *count > 0);
            remarks.fold(format!("Added {}.", counts(&imported.added)), |text, (count, remark)| {
                format!("{text} {count} assets {remark}.")
            })
        })
    }
}
