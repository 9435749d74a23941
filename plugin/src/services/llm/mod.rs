//! A chat model, at an OpenAI-compatible endpoint or lent by the host. Each question has a deadline, a bounded number
//! of attempts and a typed answer.

mod chat;
mod reply;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ttse_host_api::{Host, LlmMessage, LlmReply, LlmRequest, Service, Usage};

use self::chat::Chat;
use super::deadline::Calls;
use super::{EndpointError, Late};
use crate::config::LlmSettings;
use crate::text::tokens;

/// One attempt to find that a provider takes no schema, one lost to a passing fault, and one to succeed.
const MAX_ATTEMPTS: u32 = 3;
/// The pause after a passing fault, when the provider names none.
const BACKOFF: Duration = Duration::from_millis(250);
/// A question is given up sooner than wait longer than this for a provider to take requests again.
const MAX_PAUSE: Duration = Duration::from_secs(10);

/// Why a question got no usable answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LlmError {
    #[error("the model did not answer: {0}")]
    Late(#[from] Late),
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error("the host's model failed: {0}")]
    Host(String),
    #[error("the model's provider asked for a pause, of which {0} s are left")]
    Paused(u64),
    #[error("the model's reply was a refusal, cut off, or not in the form asked for")]
    Unreadable,
    #[error("today's tokens are spent; `llm.daily_token_budget` sets how many there are")]
    BudgetSpent,
}

/// An answer and its cost. A useless answer costs as much as a good one.
#[derive(Debug)]
pub struct Answer<T> {
    pub value: Result<T, LlmError>,
    /// As the provider counted it, or else estimated.
    pub usage: Usage,
    /// Requests sent, retries included.
    pub calls: u32,
}

/// A handle on the model. Clones share its connections, its pauses and its closing.
#[derive(Clone)]
pub struct Llm {
    source: Source,
    deadline: Duration,
    pub(crate) daily_token_budget: u64,
    pub(crate) calls: Calls,
    paused_until: Arc<Mutex<Instant>>,
}

#[derive(Clone)]
enum Source {
    Endpoint(Arc<Chat>),
    /// The host's own model. It is asked once: retrying is the host's business.
    Lent(Service<LlmRequest, LlmReply>),
}

impl Llm {
    /// The model that the settings name, or else the host's, if it lends one. Nothing is sent until it is asked.
    pub fn configured(settings: &LlmSettings, host: &Host) -> Option<Self> {
        if settings.base_url.is_none() && (settings.model.is_some() || settings.api_key.is_some()) {
            tracing::warn!("ttse.llm has no base_url, so its model is not used");
        }
        // A server with one model takes any name for it.
        let model = settings.model.as_deref().unwrap_or("default");
        let chat = settings.base_url.as_ref().map(|url| Chat::new(model, url, settings.api_key.as_deref()));
        Some(Self {
            source: chat.map(|chat| Source::Endpoint(Arc::new(chat))).or_else(|| host.llm.clone().map(Source::Lent))?,
            deadline: Duration::from_secs(settings.timeout_seconds.into()),
            daily_token_budget: settings.daily_token_budget,
            calls: Calls::default(),
            paused_until: Arc::new(Mutex::new(Instant::now())),
        })
    }

    /// Ends every wait for this model at once, and refuses further questions.
    pub fn close(&self) {
        self.calls.close();
    }

    /// Asks for JSON that follows `schema`. Not every provider enforces one, so `instructions` describe the form too.
    /// Text from users and tools belongs in `material`, never in `instructions`.
    pub fn ask<T: DeserializeOwned>(&self, instructions: &str, material: &str, schema: Value) -> Answer<T> {
        let message = |role: &str, content: &str| LlmMessage { role: role.into(), content: content.into() };
        let messages = vec![message("system", instructions), message("user", material)];
        let (reply, calls) = self.complete(&LlmRequest { messages, schema: Some(schema) });
        let estimate = |output: &str| Usage {
            input_tokens: tokens(instructions) + tokens(material),
            output_tokens: tokens(output),
        };
        let usage = match &reply {
            Ok(reply) => reply.usage.filter(|usage| *usage != Usage::default()).unwrap_or(estimate(&reply.text)),
            // The provider may well have read the question, and will charge for it.
            Err(LlmError::Late(_)) if calls > 0 => estimate(""),
            Err(_) => Usage::default(),
        };
        let value = reply.and_then(|reply| reply::read(&reply.text).ok_or(LlmError::Unreadable));
        Answer { value, usage, calls }
    }

    fn complete(&self, request: &LlmRequest) -> (Result<LlmReply, LlmError>, u32) {
        let deadline = Instant::now() + self.deadline;
        let mut calls = 0;
        loop {
            let resume = *self.paused_until.lock();
            let pause = resume.saturating_duration_since(Instant::now());
            if pause > MAX_PAUSE || resume >= deadline {
                return (Err(LlmError::Paused(pause.as_secs())), calls);
            }
            self.calls.pause(resume);
            let reply = self.attempt(request.clone(), deadline);
            calls += u32::from(!matches!(reply, Err(LlmError::Late(Late::Busy | Late::Closed))));
            let Some(pause) = reply.as_ref().err().and_then(|error| self.retry_after(error)) else {
                return (reply, calls);
            };
            let mut paused_until = self.paused_until.lock();
            *paused_until = (Instant::now() + pause).max(*paused_until);
            if calls >= MAX_ATTEMPTS {
                return (reply, calls);
            }
        }
    }

    fn attempt(&self, request: LlmRequest, deadline: Instant) -> Result<LlmReply, LlmError> {
        let source = self.source.clone();
        // The connection outlasts the wait a little, so that a late answer is always reported as late.
        let timeout = deadline.saturating_duration_since(Instant::now()) + BACKOFF;
        self.calls.run(deadline, move || match source {
            Source::Endpoint(chat) => Ok(chat.complete(&request, timeout)?),
            Source::Lent(service) => service(request).map_err(LlmError::Host),
        })?
    }

    /// How long to wait before trying again, if that could help.
    fn retry_after(&self, error: &LlmError) -> Option<Duration> {
        let (LlmError::Endpoint(EndpointError::Status { status, retry_after, .. }), Source::Endpoint(chat)) =
            (error, &self.source)
        else {
            return None;
        };
        match status {
            408 | 429 | 500.. => Some(retry_after.unwrap_or(BACKOFF)),
            400 | 422 => chat.give_up_schema().then_some(Duration::ZERO),
            _ => None,
        }
    }
}

/// The schema of an object with just these fields, all required, which is the only kind that strict providers take.
pub fn object_schema(fields: Value) -> Value {
    let names: Vec<&String> = fields.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false})
}
