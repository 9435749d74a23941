//! The tools that have succeeded in a task or its conversation, which is what prerequisites ask about.
//!
//! A conversation outlives a reload and a restart, and its tasks may go to different processes. So the tools that a pack
//! waits for are also noted in a small file, which is named by a hash and holds nothing that anyone said.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use ttse_host_api::Scope;

use crate::bank::{Bank, BankError, create_private};
use crate::text::head;

/// More tools, and longer names, than any host has. A host that makes up names cannot grow a task without bound.
pub(super) const MAX_TOOLS: usize = 2_048;
pub(super) const MAX_NAME_BYTES: usize = 256;
/// A look-up that is older than this says little of today, and is simply made again.
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Clones share their tools.
#[derive(Debug, Clone, Default)]
pub struct Succeeded {
    tools: Arc<Mutex<FxHashSet<String>>>,
    file: Option<PathBuf>,
}

impl Succeeded {
    /// The same tools, with those that were noted for this conversation by any process on this machine.
    pub(super) fn noted_in(self, bank: &Bank, scope: &Scope, conversation: &str) -> Self {
        let name = blake3::hash(serde_json::json!([scope, conversation]).to_string().as_bytes());
        let file = folder(bank).join(&name.to_hex()[..32]);
        let noted = fs::read_to_string(&file).unwrap_or_default();
        // Each name is in quotes, so one that was cut short is not taken for another.
        let tools = noted.lines().take(MAX_TOOLS).filter_map(|line| serde_json::from_str::<String>(line).ok());
        self.tools.lock().extend(tools);
        Self { file: Some(file), ..self }
    }

    pub(super) fn has(&self, tool: &str) -> bool {
        self.tools.lock().contains(tool)
    }

    /// `is_awaited` says whether any rule waits for this tool.
    pub(super) fn add(&self, tool: &str, is_awaited: impl FnOnce() -> bool) {
        let mut tools = self.tools.lock();
        if tools.contains(tool) || tools.len() >= MAX_TOOLS {
            return;
        }
        tools.insert(head(tool, MAX_NAME_BYTES).to_owned());
        if let Some(file) = self.file.as_ref().filter(|_| is_awaited()) {
            // Without the note, a later process only asks for the prerequisite again.
            note(file, tool).unwrap_or_else(|error| tracing::debug!("a prerequisite was not noted: {error}"));
        }
    }
}

/// Removes the notes of conversations that are long over.
pub(super) fn sweep(bank: &Bank) {
    for entry in fs::read_dir(folder(bank)).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn folder(bank: &Bank) -> PathBuf {
    bank.folder().join("prerequisites")
}

fn note(file: &Path, tool: &str) -> Result<(), BankError> {
    file.parent().map(create_private).transpose()?;
    let line = serde_json::to_string(tool)? + "\n";
    let opened = File::options().create(true).append(true).open(file);
    opened.and_then(|mut opened| opened.write_all(line.as_bytes())).map_err(BankError::at(file))
}
