//! A recorded run, as the hook messages that its host would have sent. Only the fields named here are ever read.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use ttse_host_api::{CallKind, PostTask, PostTool, PreTask, PreTool, SCORES, Scope, Usage};

use super::{Item, anthropic, openai};
use crate::clock::Time;
use crate::episode::failure::looks_failed;
use crate::rail::conversation::{Ending, Site, evidence};
use crate::text::head;

/// More than a task reads of any text, so that it still knows when a result was cut.
const TEXT_BYTES: usize = 256 * 1024;
/// Far above a day's work in one task.
const RUN_BYTES: usize = 64 * 1024 * 1024;
/// More calls than this are never waiting at once.
const MOST_WAITING: usize = 256;

#[derive(Default)]
pub struct Run {
    pub line: usize,
    pub begin: PreTask,
    /// Each with its time, if the recording has it.
    pub events: Vec<(Event, Option<Time>)>,
    pub end: PostTask,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
}

/// As it was recorded. A coding agent's calls have a site, which is read from today's disk, and so is no part of what
/// a run is known by.
#[derive(Serialize)]
pub enum Event {
    Turn(String),
    Call(PreTool, #[serde(skip)] Option<Arc<Site>>),
    Result(PostTool, #[serde(skip)] Option<Arc<Site>>),
}

/// Builds a run from its messages, and pairs each result with its call.
#[derive(Default)]
pub struct Recorder {
    pub run: Run,
    /// The time of the message being read.
    at: Option<Time>,
    waiting: Vec<Waiting>,
    replies: usize,
    calls: usize,
    results_without_call: usize,
    /// The id of the model's latest message, and where its next call belongs among the events.
    reply: (String, usize),
    /// What the latest message has added to the usage.
    reply_usage: Usage,
    bytes: usize,
    /// The format marks every failed result, so that content need not be judged.
    pub flags_errors: bool,
    /// Where a coding agent is working.
    pub site: Option<Arc<Site>>,
}

/// A call with no result yet.
struct Waiting {
    /// The recording's id for it, which may be empty or used again.
    id: String,
    /// The number of the reply that made it.
    reply: usize,
    call: PreTool,
    site: Option<Arc<Site>>,
}

pub fn is_message(record: &Value) -> bool {
    record["role"].is_string() || openai::is_item(record)
}

/// A whole run: its messages, and the `record` around them.
pub fn read(line: usize, record: &Value, messages: &[Value], default: &Scope) -> Vec<Item> {
    let field = |names: &[&str]| {
        let places = [record, &record["scope"], &record["metadata"]];
        places.into_iter().flat_map(|place| names.iter().map(|name| &place[*name])).find(|value| !value.is_null())
    };
    let name = |names: &[&str]| field(names).and_then(name);
    let scope = Scope {
        workspace: name(&["workspace"]).unwrap_or_else(|| default.workspace.clone()),
        user: name(&["user", "user_id"]).or_else(|| default.user.clone()),
        account: name(&["account"]).or_else(|| default.account.clone()),
        version: self::name(&record["scope"]["version"]),
    };
    let mut recorder = Recorder::new(line, scope);
    messages.iter().for_each(|message| recorder.message(message));
    let run = &mut recorder.run;
    run.begin.task = name(&["id", "task"]).unwrap_or_default();
    run.begin.conversation = name(&["conversation", "conversation_id", "session_id"]);
    let tools = record["tools"].as_array().into_iter().flatten();
    let tool_name = |tool: &Value| [tool, &tool["name"], &tool["function"]["name"]].into_iter().find_map(self::name);
    run.begin.tools = tools.filter_map(tool_name).collect();
    run.end.usage = field(&["usage"]).and_then(usage).or(run.end.usage);
    run.started_at =
        field(&["started_at", "timestamp", "time", "created_at", "created"]).and_then(time).or(run.started_at);
    run.ended_at = field(&["ended_at"]).and_then(time).or(run.ended_at);
    if let Some(given) = field(&["score", "reward", "success"]).filter(|given| **given != "") {
        run.end.score = given.as_bool().map(f64::from).or_else(|| number(given));
        if !run.end.score.is_some_and(|score| SCORES.contains(&score)) {
            return vec![Item::Bad(Some(line), "its score is not a number from 0 to 1".to_owned())];
        }
    }
    recorder.finish()
}

impl Recorder {
    pub fn new(line: usize, scope: Scope) -> Self {
        Self { run: Run { line, begin: PreTask { scope, ..PreTask::default() }, ..Run::default() }, ..Self::default() }
    }

    /// Reads a message in either provider's form.
    pub fn message(&mut self, message: &Value) {
        self.message_at(message, time(&message["timestamp"]));
    }

    pub fn message_at(&mut self, message: &Value, at: Option<Time>) {
        if self.bytes > RUN_BYTES {
            return;
        }
        self.at = at;
        self.run.started_at = self.run.started_at.or(at);
        self.run.ended_at = self.run.ended_at.max(at);
        let role = name(&message["role"]).unwrap_or_default().to_ascii_lowercase();
        if role == "assistant" {
            self.reply(message);
        }
        anthropic::read(message, self);
        openai::read(&role, message, self);
        let said = text(&message["content"]);
        match &*role {
            _ if said.trim().is_empty() => {}
            "user" if self.run.begin.query.is_empty() && self.run.events.is_empty() => self.run.begin.query = said,
            "user" => self.push(said.len(), Event::Turn(said)),
            "assistant" if self.waiting.last().is_none_or(|waiting| waiting.reply != self.replies) => {
                self.run.end.answer = Some(said)
            }
            _ => {}
        }
    }

    /// A transcript gives one reply of the model in several parts, each with the usage so far.
    fn reply(&mut self, message: &Value) {
        let id = message["id"].as_str().unwrap_or_default();
        if id.is_empty() || id != self.reply.0 {
            (self.reply, self.reply_usage) = ((id.to_owned(), self.run.events.len()), Usage::default());
            self.replies += 1;
        }
        if let Some(new) = usage(&message["usage"]) {
            let (sum, old) =
                (self.run.end.usage.get_or_insert_default(), std::mem::replace(&mut self.reply_usage, new));
            sum.input_tokens = (sum.input_tokens - old.input_tokens).saturating_add(new.input_tokens);
            sum.output_tokens = (sum.output_tokens - old.output_tokens).saturating_add(new.output_tokens);
        }
    }

    /// The calls of one reply are all made before any of their results is known.
    pub fn call(&mut self, id: &Value, tool: &Value, args: &Value) {
        let Some(tool) = name(tool) else { return };
        let kind = match &*tool {
            "Task" | "Agent" if args["subagent_type"].is_string() => CallKind::Subagent,
            "Skill" => CallKind::Skill,
            _ => CallKind::Tool,
        };
        // Chat APIs give arguments as JSON text.
        let parsed = args.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
        self.calls += 1;
        let (args, call_id) = (parsed.unwrap_or_else(|| args.clone()), Some(self.calls.to_string()));
        let call = PreTool { tool, args, call_id, kind, ..PreTool::default() };
        if self.waiting.len() >= MOST_WAITING {
            self.waiting.remove(0);
        }
        // An id that an earlier reply left unanswered now means this call.
        let id = name(id).unwrap_or_default();
        self.waiting.retain(|waiting| waiting.id != id || waiting.reply == self.replies);
        self.waiting.push(Waiting { id, reply: self.replies, call: call.clone(), site: self.site.clone() });
        self.run.end.answer = None;
        self.push(call.args.to_string().len(), Event::Call(call, self.site.clone()));
        if !self.reply.0.is_empty() {
            self.run.events[self.reply.1..].rotate_right(1);
            self.reply.1 += 1;
        }
    }

    /// Notes that the calls that follow belong to no message.
    pub fn end_reply(&mut self) {
        self.reply.0.clear();
    }

    /// A result whose call is not in the recording proves nothing.
    pub fn result(&mut self, id: &Value, content: &Value, error: Option<bool>) {
        let id = name(id).unwrap_or_default();
        let in_order = |waiting: &Waiting| waiting.reply == self.replies && (waiting.id.is_empty() || id.is_empty());
        let Some(at) =
            self.waiting.iter().position(|waiting| (!id.is_empty() && waiting.id == id) || in_order(waiting))
        else {
            self.results_without_call += 1;
            return;
        };
        let Waiting { call: PreTool { tool, args, call_id, kind, .. }, site, .. } = self.waiting.remove(at);
        let output = text(content);
        let error = error.unwrap_or_else(|| !self.flags_errors && looks_failed(&output));
        let mut result = PostTool { task: String::new(), tool, args, output, error, call_id, kind };
        result.error |= site.is_some() && evidence::has_failed(&result, Ending::Stated);
        self.push(result.output.len(), Event::Result(result, site));
    }

    fn push(&mut self, bytes: usize, event: Event) {
        self.bytes += bytes + size_of::<Event>();
        self.run.events.push((event, self.at));
    }

    pub fn finish(self) -> Vec<Item> {
        let line = self.run.line;
        let bad = |why: String| Item::Bad(Some(line), why);
        let strays =
            format!("results left out of this run, since no named call has their id: {}", self.results_without_call);
        match () {
            _ if self.bytes > RUN_BYTES => vec![bad(format!("the run is larger than {} MiB", RUN_BYTES >> 20))],
            _ if self.run.events.is_empty() && self.run.begin.query.is_empty() => {
                vec![bad("the run has no user message and no tool call, in OpenAI's form or Anthropic's".to_owned())]
            }
            _ if self.results_without_call > 0 => vec![bad(strays), Item::Run(Box::new(self.run))],
            _ => vec![Item::Run(Box::new(self.run))],
        }
    }
}

/// The text of a message or a result: a string, the text among its parts, or else its JSON.
pub fn text(content: &Value) -> String {
    let is_part =
        |part: &Value| part["type"].as_str().is_some_and(|kind| part["text"].is_string() || is_other_part(kind));
    let cut = |text: &str| head(text, TEXT_BYTES).to_owned();
    match content {
        Value::Null => String::new(),
        Value::String(text) => cut(text),
        Value::Array(parts) if parts.iter().any(is_part) => {
            cut(&parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"))
        }
        other => cut(&other.to_string()),
    }
}

fn is_other_part(kind: &str) -> bool {
    ["tool_", "image", "thinking", "audio", "document", "refusal"].iter().any(|word| kind.contains(word))
}

/// A string or a number that names something.
pub fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A number, however it was written.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// ISO 8601, in UTC unless it says otherwise, or seconds or milliseconds since the epoch. Never in the future.
pub fn time(value: &Value) -> Option<Time> {
    /// In seconds this is the year 5138, and in milliseconds 1973.
    const MILLISECONDS_FROM: f64 = 1e11;
    let micros = match (number(value), value.as_str().unwrap_or_default().trim()) {
        (Some(number), _) => (number * if number < MILLISECONDS_FROM { 1e6 } else { 1e3 }) as i64,
        (None, text) => text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}Z").parse()).ok()?.as_microsecond(),
    };
    Some(Time(micros)).filter(|time| time.0 > 0 && *time <= Time::now())
}

fn usage(usage: &Value) -> Option<Usage> {
    let sum = |names: &[&str]| names.iter().filter_map(|name| number(&usage[*name])).sum::<f64>() as u64;
    let input_tokens =
        sum(&["input_tokens", "prompt_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]);
    Some(Usage { input_tokens, output_tokens: sum(&["output_tokens", "completion_tokens"]) })
        .filter(|usage| *usage != Usage::default())
}

/// Whether a result is marked as failed, if it is marked at all.
pub fn error_flag(result: &Value) -> Option<bool> {
    match ["is_error", "isError", "error"].into_iter().map(|name| &result[name]).find(|flag| !flag.is_null())? {
        Value::Bool(flag) => Some(*flag),
        other => match &*name(other)?.to_ascii_lowercase() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        },
    }
}
