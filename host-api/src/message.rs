//! The hook messages. One JSON form serves the ABI, `ttse stdio`, HTTP and Python.
//!
//! Unknown fields are ignored and new fields are optional, so either side can be the newer one. Build messages with
//! `..Default::default()`, and a new field will not break your code either.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Capability, Govern, Governed};

/// A hook's request. The default of its reply is the neutral one, given when the rail is off or cannot work.
pub trait Hook: Serialize + DeserializeOwned + Into<Request> {
    type Reply: Serialize + DeserializeOwned + Default;
    /// The request's `hook` field.
    const NAME: &'static str;
    /// The task that the request is part of.
    fn task(&self) -> Option<&str> {
        None
    }
}

macro_rules! hooks {
    ($($name:literal: $hook:ident $(($task:ident))? -> $reply:ty,)*) => {
        /// Any request, told apart by its `hook` field.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "hook")]
        pub enum Request {
            $(#[serde(rename = $name)] $hook($hook),)*
        }
        /// The neutral reply to the hook of this name, as JSON.
        pub(crate) fn neutral_reply(hook: &str) -> Option<String> {
            match hook {
                $($name => serde_json::to_string(&<$reply>::default()).ok(),)*
                _ => None,
            }
        }
        $(
            impl Hook for $hook {
                type Reply = $reply;
                const NAME: &'static str = $name;
                $(fn task(&self) -> Option<&str> {
                    Some(&self.$task)
                })?
            }
            impl From<$hook> for Request {
                fn from(hook: $hook) -> Self {
                    Self::$hook(hook)
                }
            }
        )*
    };
}

hooks! {
    "hello": Hello -> Status,
    "pre_task": PreTask(task) -> Recall,
    "user_turn": UserTurn(task) -> Recall,
    "pre_tool": PreTool(task) -> Advice,
    "post_tool": PostTool(task) -> Note,
    "pre_answer": PreAnswer(task) -> Advice,
    "post_task": PostTask(task) -> Done,
    "feedback": Feedback(task) -> Done,
    "consult": Consult -> Recall,
    "flush": Flush -> Done,
    "govern": Govern -> Governed,
}

/// Says what the host can do, and asks whether the rail is at work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub capabilities: Option<Vec<Capability>>,
}

/// A task begins.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PreTask {
    /// The host's id for the task. It may be used again once the task has finished.
    pub task: String,
    pub query: String,
    pub scope: Scope,
    /// Tasks of one conversation share prerequisites and a holdout group, and count once as evidence.
    pub conversation: Option<String>,
    /// The agent's mode; `agent` when absent.
    pub mode: Option<String>,
    /// The names of the tools on offer.
    #[serde(default, deserialize_with = "or_default")]
    pub tools: Vec<String>,
}

/// Whose experience a task reads and adds to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope {
    pub workspace: String,
    /// Owns what the user said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Owns what tools showed. Defaults to the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    /// A release or a branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

impl Scope {
    /// A whole workspace.
    pub fn workspace(name: impl Into<String>) -> Self {
        Self { workspace: name.into(), ..Self::default() }
    }
}

/// A later message of the user in the same task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UserTurn {
    pub task: String,
    pub text: String,
}

/// What is being called.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Skill,
    Subagent,
    #[default]
    #[serde(other)]
    Tool,
}

/// A call is about to run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PreTool {
    pub task: String,
    pub tool: String,
    #[serde(default)]
    pub args: Value,
    /// Pairs a call with its result when calls run in parallel.
    pub call_id: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub kind: CallKind,
    #[serde(default, deserialize_with = "or_default")]
    pub tags: Vec<String>,
}

/// A call has run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PostTool {
    pub task: String,
    pub tool: String,
    #[serde(default)]
    pub args: Value,
    /// The result or the error message. Any other JSON value is read as its JSON text.
    #[serde(default, deserialize_with = "as_text")]
    pub output: String,
    #[serde(default, deserialize_with = "or_default")]
    pub error: bool,
    pub call_id: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub kind: CallKind,
}

/// The agent is about to answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PreAnswer {
    pub task: String,
    pub answer: String,
    #[serde(default, deserialize_with = "or_default")]
    pub claims: Vec<Claim>,
}

/// Something that an answer says about an instance of an ontology's concept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub concept: String,
    #[serde(deserialize_with = "as_text")]
    pub id: String,
    pub value: Option<Value>,
    /// The ids of other claims, by relation id.
    #[serde(default, deserialize_with = "as_links")]
    pub relations: BTreeMap<String, Vec<String>>,
}

/// What a score may be. The rail takes any other number as no score: 3 out of 10 must not pass for a success.
pub const SCORES: RangeInclusive<f64> = 0.0..=1.0;

/// A task has ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PostTask {
    pub task: String,
    /// From 0 to 1. Without it the outcome is unknown.
    pub score: Option<f64>,
    pub answer: Option<String>,
    pub usage: Option<Usage>,
}

/// Tokens that a model read and wrote.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A later verdict on a finished task, a correction, or the answer as the user fixed it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub task: String,
    pub score: Option<f64>,
    pub comment: Option<String>,
    pub edited: Option<String>,
}

/// Asks for experience outside the flow of a task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Consult {
    pub query: String,
    pub scope: Scope,
    /// `fact`, `tip`, `skill` or `playbook`.
    pub kind: Option<String>,
}

/// Waits until all learning so far is visible.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Flush {}

/// Whether the rail is at work, and why not or within which limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub active: bool,
    pub reason: String,
}

/// Experience for the model's context. Place `prompt` after the host's own text, so that prompt caches keep working.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recall {
    /// Empty when there is nothing to say.
    pub prompt: String,
    /// The assets in `prompt`.
    pub items: Vec<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playbook: Option<Playbook>,
}

/// An asset that was shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub id: String,
    pub version: u32,
    pub kind: String,
    pub text: String,
    pub confidence: f64,
}

/// What a kind of task starts with. It names only tools that the host offered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Playbook {
    pub id: String,
    pub name: String,
    /// What to mount, in order of use.
    pub mounts: Vec<Mount>,
    /// The subagent that reviews the answer.
    pub reviewer: Option<String>,
}

/// A tool, skill or subagent of a playbook.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Mount {
    pub kind: CallKind,
    pub name: String,
}

/// Experience only warns; an ontology may deny.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Allow,
    Warn,
    Deny,
}

/// A verdict on a call or an answer, with what to tell the agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Advice {
    pub verdict: Verdict,
    pub message: String,
}

/// Text to add to a tool's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub note: Option<String>,
}

/// A reply with nothing to say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {}

/// Many languages send `null` for an absent value.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

fn as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Value::deserialize(from).map(text_of)
}

/// Ids are often numbers.
fn as_links<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, Vec<String>>, D::Error> {
    let links: BTreeMap<String, Vec<Value>> = or_default(from)?;
    Ok(links.into_iter().map(|(relation, ids)| (relation, ids.into_iter().map(text_of).collect())).collect())
}

fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
