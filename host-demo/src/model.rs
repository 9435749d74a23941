//! A model behind an OpenAI-compatible endpoint, acting through native tool calls or JSON actions.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde_json::{Map, Value, json};
use ttse_host_api::{LlmReply, LlmRequest, Usage};

use crate::agent::{Call, Context, Mind, Move, Step, Turn};
use crate::tools::{TOOLS, Tool};

/// Long enough for a small model on a laptop.
const REPLY_DEADLINE: Duration = Duration::from_secs(180);

/// How the model says what it wants done.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Actions {
    /// The API's own tool calls.
    Native,
    /// One JSON object a reply, for models without tool calls.
    Json,
}

#[derive(Clone)]
pub struct Model {
    pub base_url: String,
    pub name: String,
    pub api_key: Option<String>,
    pub actions: Actions,
}

impl Mind for Model {
    fn label(&self) -> String {
        let actions = if self.actions == Actions::Native { "native tool calls" } else { "JSON actions" };
        format!("the model {}, through {actions}", self.name)
    }

    fn decide(&self, context: &Context) -> Result<(Move, Option<Usage>)> {
        let mut body = json!({ "messages": self.messages(context) });
        if self.actions == Actions::Native {
            body["tools"] = TOOLS.iter().map(declaration).collect();
        }
        let (message, usage) = self.chat(body)?;
        Ok((read_move(&message, context.steps().count()), usage))
    }
}

impl Model {
    /// A plain completion, as lent to the rail.
    pub fn complete(&self, request: &LlmRequest) -> Result<LlmReply> {
        let (message, usage) = self.chat(json!({ "messages": request.messages }))?;
        Ok(LlmReply { text: message["content"].as_str().unwrap_or_default().into(), usage })
    }

    /// Sends only what is needed, since some providers reject `temperature` or `max_tokens`.
    fn chat(&self, mut body: Value) -> Result<(Value, Option<Usage>)> {
        body["model"] = self.name.as_str().into();
        let url = format!("{}/chat/completions", self.base_url.trim_end_matches('/'));
        let mut request =
            ureq::post(&url).config().timeout_global(Some(REPLY_DEADLINE)).http_status_as_error(false).build();
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send_json(&body).with_context(|| format!("cannot reach the model at {url}"))?;
        let (status, text) = (response.status(), response.body_mut().read_to_string()?);
        if !status.is_success() {
            let hint =
                if text.contains("tool") { "\nFor a model without tool calls, pass --actions json." } else { "" };
            bail!("{url} answered {status}: {text:.300}{hint}");
        }
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        let message = reply.pointer("/choices/0/message").with_context(|| format!("{url} gave no chat completion"))?;
        let tokens = |name| reply["usage"][name].as_u64();
        let usage = tokens("prompt_tokens").zip(tokens("completion_tokens"));
        Ok((message.clone(), usage.map(|(input_tokens, output_tokens)| Usage { input_tokens, output_tokens })))
    }

    fn messages(&self, context: &Context) -> Vec<Value> {
        let rules = if self.actions == Actions::Json { json_rules() } else { String::new() };
        let mut messages = vec![said("system", context.system_prompt(&rules)), said("user", &context.request)];
        for turn in &context.turns {
            match (turn, self.actions) {
                (Turn::Refused { answer, reason }, _) => {
                    messages.extend([said("assistant", answer), said("user", reason)])
                }
                (Turn::Calls(steps), Actions::Native) => {
                    let calls: Value = steps.iter().map(|step| native_call(&step.call)).collect();
                    messages.push(json!({ "role": "assistant", "content": "", "tool_calls": calls }));
                    let result =
                        |step: &Step| json!({ "role": "tool", "tool_call_id": step.call.id, "content": step.text() });
                    messages.extend(steps.iter().map(result));
                }
                (Turn::Calls(steps), Actions::Json) => messages.extend(steps.iter().flat_map(|step| {
                    let action = json!({ "tool": step.call.tool, "args": step.call.args });
                    [said("assistant", action), said("user", format!("Result:\n{}", step.text()))]
                })),
            }
        }
        messages
    }
}

fn said(role: &str, content: impl ToString) -> Value {
    json!({ "role": role, "content": content.to_string() })
}

fn native_call(call: &Call) -> Value {
    json!({ "id": call.id, "type": "function", "function": { "name": call.tool, "arguments": call.args.to_string() } })
}

fn declaration(tool: &Tool) -> Value {
    let properties: Map<_, _> =
        tool.parameters.iter().map(|&name| (name.into(), json!({ "type": "string" }))).collect();
    let parameters = json!({ "type": "object", "properties": properties, "required": tool.parameters });
    json!({ "type": "function", "function": { "name": tool.name, "description": tool.description, "parameters": parameters } })
}

/// Each tool as a reply to copy, which a small model follows better than a grammar in words.
fn json_rules() -> String {
    let example = |tool: &Tool| {
        let args: Map<_, _> = tool.parameters.iter().map(|&name| (name.into(), json!("…"))).collect();
        format!("{} {}\n", json!({ "tool": tool.name, "args": args }), tool.description)
    };
    format!(
        "Each reply of yours is one of these JSON objects, and nothing else:\n{}\
         {{\"answer\":\"…\"}} Ends the task, once a result has given you the answer.",
        TOOLS.iter().map(example).collect::<String>()
    )
}

fn read_move(message: &Value, earlier_calls: usize) -> Move {
    let call = |number: usize, id: &Value, tool: &Value, args: &Value| Call {
        id: id.as_str().map_or_else(|| format!("call-{}", earlier_calls + number + 1), String::from),
        tool: tool.as_str().unwrap_or_default().into(),
        // The API sends arguments as JSON text; some servers send the object itself.
        args: args.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| args.clone()),
    };
    if let Some(calls) = message["tool_calls"].as_array().filter(|calls| !calls.is_empty()) {
        let calls = calls.iter().enumerate();
        return Move::Calls(
            calls.map(|(n, c)| call(n, &c["id"], &c["function"]["name"], &c["function"]["arguments"])).collect(),
        );
    }
    let content = message["content"].as_str().unwrap_or_default();
    let content = content.rsplit("</think>").next().unwrap_or(content).trim();
    // The action may stand in a code fence, or among prose.
    let action = content.match_indices('{').find_map(|(start, _)| {
        let object: Value = serde_json::Deserializer::from_str(&content[start..]).into_iter().next()?.ok()?;
        (object["tool"].is_string() || !object["answer"].is_null()).then_some(object)
    });
    match action {
        Some(action) if action["tool"].is_string() => {
            Move::Calls(vec![call(0, &Value::Null, &action["tool"], &action["args"])])
        }
        Some(action) => {
            Move::Answer(action["answer"].as_str().map_or_else(|| action["answer"].to_string(), String::from))
        }
        None => Move::Answer(content.into()),
    }
}
