//! A coding agent's events as the rail's hooks, and the rail's replies as the agent reads them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ttse_host_api::{CallKind, PostTool, PreTool, Scope, Verdict};
use ttse_plugin::{Checkout, Conversations, Site};

use super::{Agent, result, workdir};

/// Both agents cut longer context.
const CONTEXT_CHARS: usize = 10_000;
/// More calls than ever run at once.
const MOST_RUNNING: usize = 256;

/// The fields that we read, of any event.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: String,
    pub session_id: String,
    /// Set inside a subagent, whose events carry the session of the agent that started it.
    pub agent_id: Option<String>,
    pub cwd: PathBuf,
    pub transcript_path: Option<PathBuf>,
    pub source: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_use_id: Option<String>,
    pub tool_response: Value,
    pub error: Value,
    pub is_interrupt: Option<bool>,
    pub last_assistant_message: Option<String>,
    pub stop_hook_active: Option<bool>,
}

/// An event, with what only the process that received it knows.
#[derive(Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub agent: Agent,
    pub event: Event,
    /// From the command line. An empty workspace is found from the event's folder.
    pub scope: Scope,
}

pub struct Adapter {
    pub conversations: Conversations,
    /// The folder that each running call began in. By the time of its result, a `cd` in it has moved the event's.
    running: Mutex<VecDeque<(String, PathBuf)>>,
}

impl Adapter {
    pub fn new(conversations: Conversations) -> Self {
        Self { conversations, running: Mutex::default() }
    }

    /// The reply to an event. The neutral one is none at all.
    pub fn reply(&self, delivery: &Delivery) -> Option<Value> {
        let (event, conversations) = (&delivery.event, &self.conversations);
        let (name, id) = (event.hook_event_name.as_str(), event.session_id.as_str());
        match name {
            // A subagent's calls are part of the task. Its prompts and its context are its own.
            "UserPromptSubmit" | "PostCompact" | "SessionStart" if event.agent_id.is_some() => {}
            "UserPromptSubmit" => {
                let scope = delivery.scope_in(&Checkout::of(&event.cwd));
                return context(name, conversations.prompt(id, scope, event.prompt.as_deref().unwrap_or_default()));
            }
            "PreToolUse" => return self.before(delivery),
            "PostToolUse" | "PostToolUseFailure" => return context(name, self.after(delivery)),
            "Stop" => {
                // Sent back once, the agent is let go, so that no rule can keep it in a loop.
                let may_go_on = event.stop_hook_active != Some(true);
                let reason = conversations.answer(id, event.last_assistant_message.clone(), may_go_on)?;
                return Some(json!({"decision": "block", "reason": reason}));
            }
            "SessionEnd" => conversations.end(id),
            "PostCompact" => conversations.forget_told(id),
            "SessionStart" if matches!(event.source.as_deref(), Some("compact" | "clear")) => {
                conversations.forget_told(id);
            }
            _ => {}
        }
        None
    }

    fn before(&self, delivery: &Delivery) -> Option<Value> {
        let event = &delivery.event;
        if let Some(id) = &event.tool_use_id {
            let mut running = self.running.lock();
            running.truncate(MOST_RUNNING);
            running.push_front((id.clone(), event.cwd.clone()));
        }
        let advice = self.conversations.pre_tool(&event.call(), &self.site(delivery, &event.cwd));
        match advice.verdict {
            Verdict::Deny => Some(denial(&advice.message)),
            // An explicit "allow" would skip the user's own permission prompt.
            Verdict::Warn | Verdict::Allow => context("PreToolUse", Some(advice.message)),
        }
    }

    fn after(&self, delivery: &Delivery) -> Option<String> {
        let event = &delivery.event;
        let began_in = {
            let mut running = self.running.lock();
            let at = running.iter().position(|(id, _)| Some(id) == event.tool_use_id.as_ref());
            at.and_then(|at| running.remove(at)).map(|(_, folder)| folder)
        };
        let site = self.site(delivery, began_in.as_deref().unwrap_or(&event.cwd));
        let PreTool { task, tool, args, call_id, kind, .. } = event.call();
        let (output, error, ending) = result::read(delivery.agent, event);
        self.conversations.post_tool(PostTool { task, tool, args, output, error, call_id, kind }, ending, &site)
    }

    fn site(&self, delivery: &Delivery, folder: &Path) -> Site {
        let checkout = Checkout::of(folder);
        let scope = delivery.scope_in(&checkout);
        let workspace = self.conversations.workspace(&delivery.event.session_id, scope.clone());
        // The agent may have wandered out of its task's repository, or into a subfolder where there is no repository.
        let root = if workspace == scope.workspace { checkout.root } else { workspace.into() };
        let chosen = workdir::of(delivery.agent, &delivery.event);
        Site::new(root, &chosen.map_or_else(|| folder.to_owned(), |chosen| folder.join(chosen)))
    }
}

impl Delivery {
    fn scope_in(&self, checkout: &Checkout) -> Scope {
        let named = Some(&self.scope.workspace).filter(|name| !name.is_empty());
        let workspace = named.unwrap_or(&checkout.workspace).clone();
        Scope { workspace, version: checkout.branch.clone(), ..self.scope.clone() }
    }
}

impl Event {
    fn call(&self) -> PreTool {
        let (kind, key) = match self.tool_name.as_str() {
            "Skill" => (CallKind::Skill, "skill"),
            "Task" | "Agent" => (CallKind::Subagent, "subagent_type"),
            "spawn_agent" => (CallKind::Subagent, "agent_type"),
            _ => (CallKind::Tool, ""),
        };
        let named = self.tool_input[key].as_str().filter(|_| kind != CallKind::Tool);
        PreTool {
            task: self.session_id.clone(),
            tool: named.unwrap_or(&self.tool_name).to_owned(),
            args: self.tool_input.clone(),
            call_id: self.tool_use_id.clone(),
            kind,
            ..PreTool::default()
        }
    }
}

fn context(event: &str, text: Option<String>) -> Option<Value> {
    let text: String = text.filter(|text| !text.is_empty())?.chars().take(CONTEXT_CHARS).collect();
    Some(json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
}

pub fn denial(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }})
}
