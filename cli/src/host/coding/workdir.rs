//! The folder that an agent chose for one command. Codex leaves it out of the event, and has it in the transcript.

use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use super::Agent;
use super::event::Event;

/// A call is among the last things in its transcript.
const TRANSCRIPT_TAIL: u64 = 256 * 1024;

pub fn of(agent: Agent, event: &Event) -> Option<String> {
    let workdir = |args: &Value| args["workdir"].as_str().map(str::to_owned);
    workdir(&event.tool_input).or_else(|| {
        let id = event.tool_use_id.as_deref().filter(|_| agent == Agent::Codex && event.tool_name == "Bash")?;
        let mut file = std::fs::File::open(event.transcript_path.as_ref().filter(|path| path.is_file())?).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL))).ok()?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail).ok()?;
        String::from_utf8_lossy(&tail).lines().rev().filter(|line| line.contains(id)).find_map(|line| {
            let item = serde_json::from_str::<Value>(line).ok().filter(|item| item["payload"]["call_id"] == id)?;
            workdir(&serde_json::from_str(item["payload"]["arguments"].as_str()?).ok()?)
        })
    })
}
