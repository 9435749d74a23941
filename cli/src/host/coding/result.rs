//! A tool's result, from the shapes in which the two agents give it.

use serde_json::Value;
use ttse_plugin::Ending;

use super::Agent;
use super::event::Event;

/// The output as text, whether the agent calls it an error, and how much the agent knows of that.
pub fn read(agent: Agent, event: &Event) -> (String, bool, Ending) {
    let response = &event.tool_response;
    let is_unfinished =
        event.is_interrupt == Some(true) || response["interrupted"] == true || response["backgroundTaskId"].is_string();
    let ending = |is_stated| match () {
        _ if is_unfinished => Ending::Unfinished,
        _ if is_stated => Ending::Stated,
        _ => Ending::Unstated,
    };
    if event.hook_event_name == "PostToolUseFailure" {
        return (text(&event.error), true, ending(true));
    }
    let output = if matches!(event.tool_name.as_str(), "Grep" | "Glob") { &response["filenames"] } else { response };
    let output = text(output);
    // Some releases of Codex put a few lines of their own before the output.
    let headed = output.starts_with("Exit code: ") || output.starts_with("Chunk ID: ");
    let (heading, output) = output.split_once("utput:\n").filter(|_| headed).unwrap_or(("", &output));
    let stated =
        |line: &str| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok();
    let status: Option<i64> = response["exit_code"].as_i64().or_else(|| heading.lines().find_map(stated));
    let error = status.is_some_and(|status| status != 0) || response["isError"] == true;
    (output.to_owned(), error, ending(agent == Agent::ClaudeCode || status.is_some()))
}

/// The text in a tool's response: a shell's streams, or an MCP result's blocks.
fn text(response: &Value) -> String {
    let lines =
        |parts: Vec<&Value>| parts.into_iter().map(text).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    match response {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => lines(blocks.iter().collect()),
        other => {
            let parts: Vec<_> =
                ["stdout", "stderr", "output", "content", "text"].iter().filter_map(|key| other.get(key)).collect();
            if parts.is_empty() { other.to_string() } else { lines(parts) }
        }
    }
}
