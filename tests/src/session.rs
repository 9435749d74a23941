//! A scripted session of a coding agent: it sends the agent's documented events to `ttse hook`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::World;

pub struct Session<'a> {
    world: &'a World,
    agent: &'static str,
    pub id: String,
    pub cwd: PathBuf,
    /// Variables for the hook's process.
    pub env: Vec<(&'static str, &'static str)>,
}

fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Runs a command to its end, with this on its standard input.
pub fn piped(mut command: Command, input: impl AsRef<[u8]>) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child.wait_with_output().unwrap()
}

/// A git repository on the branch `main`, with these folders.
pub fn git_repository(world: &World, name: &str, folders: &[&str]) -> PathBuf {
    let root = world.path(name);
    for folder in folders.iter().chain(&[".git"]) {
        std::fs::create_dir_all(root.join(folder)).unwrap();
    }
    std::fs::write(root.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    root.canonicalize().unwrap()
}

impl<'a> Session<'a> {
    pub fn claude_code(world: &'a World, cwd: &Path) -> Self {
        Self { world, agent: "claude-code", id: unique("session"), cwd: cwd.to_owned(), env: Vec::new() }
    }

    pub fn codex(world: &'a World, cwd: &Path) -> Self {
        Self { agent: "codex", ..Self::claude_code(world, cwd) }
    }

    /// Sends an event, and returns the reply: null for the neutral one.
    pub fn send(&self, name: &str, mut event: Value) -> Value {
        (event["hook_event_name"], event["session_id"], event["cwd"]) = (name.into(), json!(self.id), json!(self.cwd));
        let mut command = self.world.command(&["hook", self.agent]);
        command.envs(self.env.iter().copied());
        let output = piped(command, event.to_string());
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    /// Sends an event, and returns the context that the reply adds.
    pub fn context(&self, name: &str, event: Value) -> String {
        let reply = &self.send(name, event)["hookSpecificOutput"];
        assert!(reply.is_null() || reply["hookEventName"] == name, "{reply}");
        assert_ne!(reply["permissionDecision"], "allow", "that would skip the user's own permission prompt");
        reply["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    pub fn prompt(&self, text: &str) -> String {
        self.context("UserPromptSubmit", json!({"prompt": text}))
    }

    /// The warning on a command that is then not run.
    pub fn warning(&self, command: &str) -> String {
        self.context("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    /// Makes a call, and returns the note on its result. Codex reports a failure like any other result.
    pub fn tool(&self, tool: &str, input: Value, result: Result<Value, &str>) -> String {
        let mut event = json!({"tool_name": tool, "tool_input": input, "tool_use_id": unique("call")});
        self.send("PreToolUse", event.clone());
        let (name, key, value) = match result {
            Ok(response) => ("PostToolUse", "tool_response", response),
            Err(error) if self.agent == "codex" => ("PostToolUse", "tool_response", error.into()),
            Err(error) if tool == "Bash" => ("PostToolUseFailure", "error", format!("Exit code 1\n{error}").into()),
            Err(error) => ("PostToolUseFailure", "error", error.into()),
        };
        event[key] = value;
        self.context(name, event)
    }

    pub fn bash(&self, command: &str, result: Result<&str, &str>) -> String {
        if self.agent == "codex" {
            return self.tool("Bash", json!({"command": command}), result.map(Value::from));
        }
        let response = |stdout| json!({"stdout": stdout, "stderr": "", "interrupted": false, "isImage": false});
        self.tool("Bash", json!({"command": command, "description": unique("Step")}), result.map(response))
    }

    /// Reads a file, which has this content or is not there.
    pub fn read(&self, file: &str, content: Option<&str>) -> String {
        let path = self.cwd.join(file);
        let missing = format!("File does not exist. Note: your current working directory is {}.", self.cwd.display());
        let response = content.map(|content| json!({"type": "text", "file": {"filePath": path, "content": content}}));
        self.tool("Read", json!({"file_path": path}), response.ok_or(&missing))
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let path = self.cwd.join(file);
        let response = json!({"filePath": path, "originalFile": old, "structuredPatch": [{"lines": [old, new]}]});
        self.tool("Edit", json!({"file_path": path, "old_string": old, "new_string": new}), Ok(response));
    }

    /// Ends the task, and waits until it is learned.
    pub fn stop(&self) {
        let reply = self.send("Stop", json!({"last_assistant_message": "Done.", "stop_hook_active": false}));
        assert_eq!(reply, Value::Null, "any reply to Stop makes the agent go on");
        self.world.rail.flush();
    }
}
