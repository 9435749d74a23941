//! The chat completions route. Providers disagree on `temperature`, `max_tokens` and much else, so a request holds only
//! the model, the messages and, where it is taken, the schema.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};
use ttse_host_api::{LlmReply, LlmRequest, Usage};

use crate::services::endpoint::{Endpoint, EndpointError};

pub(super) struct Chat {
    model: String,
    endpoint: Endpoint,
    takes_schema: AtomicBool,
}

impl Chat {
    pub fn new(model: &str, base_url: &str, api_key: Option<&str>) -> Self {
        let endpoint = Endpoint::new(base_url, "chat/completions", api_key);
        Self { model: model.into(), endpoint, takes_schema: true.into() }
    }

    pub fn complete(&self, request: &LlmRequest, timeout: Duration) -> Result<LlmReply, EndpointError> {
        let mut body = json!({"model": self.model, "messages": request.messages});
        if let Some(schema) = request.schema.as_ref().filter(|_| self.takes_schema.load(Relaxed)) {
            body["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
        }
        let reply = self.endpoint.post(&body, timeout)?;
        let message = reply.pointer("/choices/0/message").ok_or_else(|| self.endpoint.foreign())?;
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let count = |field: &str| reply["usage"][field].as_u64();
        let usage = count("prompt_tokens")
            .zip(count("completion_tokens"))
            .map(|(input_tokens, output_tokens)| Usage { input_tokens, output_tokens });
        Ok(LlmReply { text, usage })
    }

    /// Leaves the schema out from now on. False if it was left out already.
    pub fn give_up_schema(&self) -> bool {
        self.takes_schema.swap(false, Relaxed)
    }
}
