//! The files that `ttse init` changes: the configuration (`switch`) and a coding agent's settings (`hooks`).

mod hooks;
mod switch;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub use switch::switched;

/// A change to a file that is worked out and not yet made.
#[derive(Serialize)]
pub struct Edit {
    pub file: PathBuf,
    pub diff: String,
    #[serde(skip)]
    text: String,
}

impl Edit {
    /// `None` if the text stays as it is.
    pub fn of(file: PathBuf, change: impl FnOnce(&str) -> Result<String>) -> Result<Option<Self>> {
        let old = read_or_empty(&file);
        let both = old.map_err(Into::into).and_then(|old| Ok((change(&old)?, old)));
        let (text, old) =
            both.map_err(|why: anyhow::Error| anyhow::anyhow!("{}: {why:#}. Nothing was changed", file.display()))?;
        let diff = similar::TextDiff::from_lines(&old, &text).unified_diff().context_radius(0).to_string();
        Ok((text != old).then_some(Self { file, diff, text }))
    }

    /// The file changes whole or not at all, keeps its permissions, and stays a link if it is one.
    pub fn make(&self) -> std::io::Result<()> {
        let named = std::path::absolute(&self.file)?;
        // A link may point to a file that is yet to be written.
        let linked = named.read_link().map_or(named.clone(), |target| named.with_file_name("").join(target));
        let file = linked.canonicalize().unwrap_or(linked);
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(self.text.as_bytes())?;
        if let Ok(old) = file.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.persist(&file).map(drop).map_err(|error| error.error)
    }
}

pub fn read_or_empty(file: &Path) -> std::io::Result<String> {
    match ttse_host_api::read_configuration(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        other => other,
    }
}
