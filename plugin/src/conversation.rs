//! Conversations on local disk, a file for each, so that they outlive the process that serves them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use ttse_host_api::PreTask;

use crate::bank::forget::unquote;
use crate::bank::spool::{Entry, write_whole};
use crate::bank::{Bank, BankError, create_private};
use crate::clock::Time;
use crate::episode::Episode;
use crate::recall::told::Told;

/// A task that is silent for this long has been abandoned.
pub const IDLE: Duration = Duration::from_secs(60 * 60);
/// A conversation that is taken up later than this is simply told again.
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// All that is known of a conversation. Its text is masked.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// Its latest task.
    pub task: PreTask,
    pub is_open: bool,
    /// The open task's evidence. In memory, the rail holds it instead.
    pub episode: Option<Episode>,
    pub told: Told,
    /// The digest of the ontology's rules, as they were last told.
    pub rules: Option<u32>,
    /// What has succeeded, as experience names it and as the ontology does.
    pub actions: Vec<String>,
    pub tools: IndexSet<String>,
    pub heard_at: Time,
}

fn folder(bank: &Bank) -> PathBuf {
    bank.folder().join("conversations")
}

fn path(bank: &Bank, id: &str) -> PathBuf {
    folder(bank).join(&blake3::hash(id.as_bytes()).to_hex()[..32]).with_extension("json")
}

fn read(path: &Path) -> Option<Conversation> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Each saved conversation, with its file.
fn all(bank: &Bank) -> impl Iterator<Item = (PathBuf, Conversation)> + use<> {
    let files = std::fs::read_dir(folder(bank)).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some()).filter_map(|path| read(&path).map(|saved| (path, saved)))
}

pub fn load(bank: &Bank, id: &str) -> Option<Conversation> {
    read(&path(bank, id))
}

pub fn save(bank: &Bank, conversation: &Conversation) -> Result<(), BankError> {
    let (folder, body) = (folder(bank), serde_json::to_vec(conversation)?);
    create_private(&folder)?;
    write_whole(&folder, &path(bank, &conversation.task.task), &body)
}

/// Hands the tasks that nobody came back to over to learning, and removes old conversations.
pub fn sweep(bank: &Bank, now: Time) -> Result<(), BankError> {
    for (path, mut conversation) in all(bank) {
        let silence = now.since(conversation.heard_at);
        if let Some(episode) = conversation.episode.take_if(|_| silence > IDLE) {
            bank.spool.append(&Entry::Episode(Episode { ended_at: conversation.heard_at, ..episode }))?;
            conversation.is_open = false;
            save(bank, &conversation)?;
        }
        if silence > KEPT {
            std::fs::remove_file(&path).map_err(BankError::at(&path))?;
        }
    }
    Ok(())
}

/// Erases the conversations that are to be forgotten, and the others' copies of assets, which may quote them.
pub fn erase(bank: &Bank, is_forgotten: impl Fn(&PreTask) -> bool) -> Result<(), BankError> {
    all(bank).try_for_each(|(path, mut conversation)| match is_forgotten(&conversation.task) {
        true => std::fs::remove_file(&path).map_err(BankError::at(&path)),
        false => {
            conversation.episode.iter_mut().for_each(unquote);
            save(bank, &Conversation { told: Told::default(), ..conversation })
        }
    })
}
