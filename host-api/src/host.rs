//! What a host can do for the rail: its capabilities, and the services that it lends.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something that a host can do. The rail does without whatever is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// It adds the rail's prompt to the model's context.
    SystemPrompt,
    /// It reports each tool call and its result.
    ToolEvents,
    /// It asks before each tool call, and honours the verdict.
    ToolGate,
    /// It lends its model.
    Llm,
    /// It can run a past task again in a sandbox.
    Replay,
    /// A capability of a newer host.
    #[serde(other)]
    Unknown,
}

impl Capability {
    /// What a host is taken to have unless it says otherwise.
    pub const DEFAULT: [Self; 3] = [Self::SystemPrompt, Self::ToolEvents, Self::ToolGate];
}

/// A function that the host lends. It may block, and is called from any thread.
pub type Service<In, Out> = Arc<dyn Fn(In) -> Result<Out, String> + Send + Sync>;

/// The host, as the rail sees it.
#[derive(Clone)]
pub struct Host {
    /// Which hooks the host honours. `llm` and `replay` follow from the two fields below.
    pub capabilities: Vec<Capability>,
    /// The host's model, used when the configuration names none.
    pub llm: Option<Service<LlmRequest, LlmReply>>,
    /// The host's runner, which speaks the same JSON as `replay.command`.
    pub replay: Option<Service<Value, Value>>,
}

impl Default for Host {
    fn default() -> Self {
        Self { capabilities: Capability::DEFAULT.to_vec(), llm: None, replay: None }
    }
}

/// One chat completion.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LlmRequest {
    pub messages: Vec<LlmMessage>,
    /// The JSON Schema that the reply should follow. The messages describe it too, so a host may ignore it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
}

/// A message with the role `system`, `user` or `assistant`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LlmMessage {
    pub role: String,
    pub content: String,
}

/// The model's reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LlmReply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<crate::Usage>,
}
