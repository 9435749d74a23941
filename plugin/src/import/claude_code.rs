//! Claude Code's transcripts: an entry on each line, around an Anthropic message. As with its hooks, each prompt
//! starts a task and the session is their conversation. Nothing says whether a task succeeded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use ttse_host_api::Scope;

use super::Inputs;
use super::run::{self, Recorder};
use crate::rail::conversation::{Checkout, Site};
use crate::text::pattern;

/// More agents than this never work at once, so the oldest has finished.
const MOST_OPEN: usize = 32;

/// The tasks under way: one for the session's own agent, and one for each subagent.
#[derive(Default)]
pub struct Transcript {
    open: IndexMap<String, Recorder>,
    /// The latest entry's folder and its site, which takes a look at the disk and seldom changes.
    latest: Option<(PathBuf, Arc<Site>)>,
}

/// Entries without a message are bookkeeping, of which each release has new kinds.
pub fn is_entry(record: &Value) -> bool {
    let is_marked = ["sessionId", "uuid", "leafUuid", "messageId"].iter().any(|key| record.get(key).is_some());
    record["type"].is_string() && (is_marked || record["message"]["role"].is_string())
}

impl Transcript {
    /// Reads an entry, and returns the task that it ends.
    pub fn entry(&mut self, line: usize, entry: &Value, inputs: &Inputs) -> Option<Recorder> {
        let is_inserted = ["isMeta", "isCompactSummary", "isApiErrorMessage"].iter().any(|key| entry[key] == true);
        let mut message = entry.get("message").filter(|message| run::is_message(message) && !is_inserted)?.clone();
        let agent = json!([entry["sessionId"], entry["isSidechain"] == true, entry["agentId"]]).to_string();
        let mut ended = None;
        if message["role"] == "user" {
            let blocks = message["content"].as_array().into_iter().flatten();
            let results: Vec<_> = blocks.filter(|block| block["type"] == "tool_result").cloned().collect();
            message["content"] = if results.is_empty() {
                let prompt = prompt(&run::text(&message["content"]))?;
                let is_full = self.open.len() >= MOST_OPEN;
                ended = self
                    .open
                    .shift_remove(&agent)
                    .or_else(|| is_full.then(|| self.open.shift_remove_index(0))?.map(|(_, oldest)| oldest));
                self.open.insert(agent.clone(), begin(line, entry, inputs));
                prompt.into()
            } else {
                results.into()
            };
        } else if self.open.len() < MOST_OPEN && message["content"][0]["type"] == "tool_use" {
            // A resumed session may open in the middle of a task.
            self.open.entry(agent.clone()).or_insert_with(|| begin(line, entry, inputs));
        }
        let recorder = self.open.get_mut(&agent)?;
        let folder = Path::new(entry["cwd"].as_str().unwrap_or("/"));
        self.latest.take_if(|(known, _)| known.as_os_str() != folder.as_os_str());
        let locate = || (folder.to_owned(), Arc::new(Site::new(Checkout::of(folder).root, folder)));
        recorder.site = Some(self.latest.get_or_insert_with(locate).1.clone());
        recorder.message_at(&message, run::time(&entry["timestamp"]));
        ended
    }

    /// The tasks that the end of the file ends.
    pub fn close(&mut self) -> impl Iterator<Item = Recorder> {
        self.open.drain(..).map(|(_, recorder)| recorder)
    }
}

fn begin(line: usize, entry: &Value, inputs: &Inputs) -> Recorder {
    let own = entry["cwd"].as_str().filter(|_| !inputs.is_workspace_named);
    let workspace = own.map_or_else(|| inputs.scope.workspace.clone(), |own| Checkout::of(own.as_ref()).workspace);
    let mut recorder = Recorder::new(line, Scope { workspace, ..inputs.scope.clone() });
    recorder.flags_errors = true;
    recorder.run.begin.task = run::name(&entry["uuid"]).unwrap_or_default();
    recorder.run.begin.conversation = run::name(&entry["sessionId"]);
    recorder
}

/// What the person typed, without what the program writes in their name.
fn prompt(text: &str) -> Option<String> {
    let inserted = pattern!(concat!(
        r"(?s)<(?:system-reminder|local-command-\w+|command-message|bash-\w+|ide_\w+|task-notification)>.*?",
        r"</(?:system-reminder|local-command-\w+|command-message|bash-\w+|ide_\w+|task-notification)>",
        r"|</?command-(?:name|args)>|\[Request interrupted[^\]]*\]"
    ));
    Some(inserted.replace_all(text, "").trim().to_owned()).filter(|prompt| !prompt.is_empty())
}
