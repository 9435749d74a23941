//! The rail as a host meets it: one method for each hook, each with a neutral reply for when it cannot work.

pub mod conversation;
mod experience;
mod guarding;
mod models;
mod tasks;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Serialize;
use ttse_host_api::{
    Advice, Capability, Consult, Done, Feedback, Hello, Host, Note, PostTask, PostTool, PreAnswer, PreTask, PreTool,
    Recall, Request, SCORES, Status, UserTurn,
};

use crate::bank::{Bank, BankError};
use crate::config::{Config, ConfigError};
use crate::ontology::{Guard, Ruling};
use crate::services::llm::Llm;
use conversation::{Site, evidence};
use experience::Experience;
use guarding::{Guarding, joined, with_rules};

#[derive(Debug, thiserror::Error)]
enum RailError {
    #[error("the bank cannot be used: {0}")]
    Bank(#[from] BankError),
    #[error("the background work cannot start: {0}")]
    Threads(#[from] std::io::Error),
}

/// What the host does for the rail.
#[derive(Debug, Clone, Copy)]
struct Abilities {
    prompts: bool,
    reports: bool,
    gates: bool,
}

impl Abilities {
    fn of(capabilities: &[Capability]) -> Self {
        let has = |capability| capabilities.contains(&capability);
        Self {
            prompts: has(Capability::SystemPrompt),
            reports: has(Capability::ToolEvents),
            gates: has(Capability::ToolGate),
        }
    }

    fn are_enough(self) -> bool {
        self.prompts || self.reports
    }
}

pub struct Rail {
    abilities: RwLock<Abilities>,
    guard: Guarding,
    /// Or why there is none.
    experience: Result<Experience, String>,
}

impl Rail {
    /// Opens the bank and starts learning. A rail that is off, or cannot work, touches nothing and starts no thread.
    pub fn open(config: Config, host: Host) -> Self {
        let abilities = Abilities::of(&host.capabilities);
        let config = Arc::new(config);
        let experience = if !config.enabled {
            Err("the rail is off; set `enabled: true` under react.ttse".to_owned())
        } else if !abilities.are_enough() {
            Err(USELESS_HOST.to_owned())
        } else {
            Experience::open(config.clone(), &host)
                .map_err(|error| error.to_string())
                .inspect_err(|why| tracing::warn!("{why}; tasks go on without experience"))
        };
        let bank = experience.as_ref().ok().map(|experience| experience.bank.clone());
        let guard = Guarding::open(config.clone(), bank, || Llm::configured(&config.llm, &host));
        guard.complain(abilities);
        Self { abilities: RwLock::new(abilities), guard, experience }
    }

    /// A rail whose configuration cannot be used: it says so once, and does nothing.
    pub fn misconfigured(error: &ConfigError) -> Self {
        let (guard, abilities) = (Guarding::misconfigured(error), Abilities::of(&Capability::DEFAULT));
        tracing::warn!("{}", guard.explain(&format!("{error}; tasks go on without experience"), abilities));
        Self { abilities: RwLock::new(abilities), guard, experience: Err(error.to_string()) }
    }

    /// Closes the tasks that are still open, with their outcome unknown, and learns all that is waiting.
    pub fn finish(self) {
        self.with_experience(|experience, _| experience.close_all());
        self.guard.run(Guard::flush);
        self.with_experience(|experience, _| experience.finish());
        // A host that never runs for long would otherwise never dream.
        self.with_experience(|experience, _| experience.dreamer.dream_if_due());
    }

    pub fn status(&self) -> Status {
        let abilities = *self.abilities.read();
        let outage = self.bank().and_then(|bank| bank.outage());
        let outage = outage.map(|why| format!("finished tasks wait on disk until the ledger is back: {why}"));
        let (active, reason) = match &self.experience {
            Err(why) => (false, why.as_str()),
            Ok(_) if !abilities.are_enough() => (false, USELESS_HOST),
            Ok(_) if let Some(outage) = &outage => (true, outage.as_str()),
            Ok(_) if !abilities.prompts => (true, "the host lacks system_prompt: learning, and injecting nothing"),
            Ok(_) if !abilities.reports => {
                (true, "the host lacks tool_events: injecting, and neither verifying nor learning")
            }
            Ok(_) if !abilities.gates => (true, "the host lacks tool_gate: giving no warnings"),
            Ok(_) => (true, "learning and injecting"),
        };
        Status { active, reason: self.guard.explain(reason, abilities) }
    }

    /// Whether every hook would give its neutral reply, whatever the host goes on to say.
    pub fn is_idle(&self) -> bool {
        self.experience.is_err() && !self.guard.is_asked_for()
    }

    /// The bank, if the rail has one open.
    pub fn bank(&self) -> Option<&Arc<Bank>> {
        self.experience.as_ref().ok().map(|experience| &experience.bank)
    }

    /// Closes the ledger for a newer copy of the library. Running tasks finish from memory, into the spool.
    pub fn release_ledger(&self) {
        self.experience.iter().for_each(|experience| experience.learner.pause(|| experience.bank.disconnect()));
    }

    /// Opens the ledger again, when the newer copy did not work.
    pub fn reclaim_ledger(&self) {
        if let Ok(experience) = &self.experience {
            experience.bank.connect().unwrap_or_else(|error| experience.learner.complain(&error));
        }
    }

    /// Answers one request in JSON. One that cannot be read gets `{"error": …}`.
    pub fn call_json(&self, request: &str) -> String {
        match serde_json::from_str(request) {
            Ok(request) => self.call(request),
            Err(error) => json(serde_json::json!({"error": format!("not a hook request: {error}")})),
        }
    }

    /// As [`Rail::call_json`], for a request whose long texts were cut. What a guard cannot see whole, it denies.
    pub fn call_cut_json(&self, request: &str) -> String {
        match serde_json::from_str(request) {
            Ok(Request::PreTool(_) | Request::PreAnswer(_)) if self.guard.is_asked_for() => {
                json(Ruling::unchecked("it is too long to be read whole; send less at a time").advice)
            }
            _ => self.call_json(request),
        }
    }

    /// Answers a request, in JSON.
    pub fn call(&self, request: Request) -> String {
        match request {
            Request::Hello(hello) => json(self.hello(hello)),
            Request::PreTask(request) => json(self.pre_task(request)),
            Request::UserTurn(turn) => json(self.user_turn(&turn)),
            Request::PreTool(request) => json(self.pre_tool(&request)),
            Request::PostTool(result) => json(self.post_tool(&result)),
            Request::PreAnswer(answer) => json(self.pre_answer(&answer)),
            Request::PostTask(end) => json(self.post_task(end)),
            Request::Feedback(feedback) => json(self.feedback(&feedback)),
            Request::Consult(request) => json(self.consult(&request)),
            Request::Flush(_) => json(self.flush()),
            Request::Govern(_) => json(serde_json::json!({"error": "only a host that loads the library may govern"})),
        }
    }

    /// Carries out a person's order. No line of JSON gets here but through the library's own exports.
    pub fn govern(&self, order: &ttse_host_api::Govern) -> ttse_host_api::Governed {
        self.flush();
        self.with_experience(|experience, _| experience.evolver().govern(order))
    }

    pub fn hello(&self, hello: Hello) -> Status {
        if let Some(capabilities) = hello.capabilities {
            *self.abilities.write() = Abilities::of(&capabilities);
            self.guard.complain(Abilities::of(&capabilities));
        }
        self.status()
    }

    pub fn pre_task(&self, request: PreTask) -> Recall {
        let rules = self.guard.run(|guard| guard.pre_task(&request, self.abilities.read().prompts));
        with_rules(rules, self.with_experience(|experience, abilities| experience.pre_task(request, abilities)))
    }

    pub fn user_turn(&self, turn: &UserTurn) -> Recall {
        let rules = self.guard.run(|guard| guard.user_turn(turn));
        with_rules(rules, self.with_experience(|experience, _| experience.user_turn(turn)))
    }

    pub fn pre_tool(&self, call: &PreTool) -> Advice {
        self.pre_tool_at(call, None)
    }

    /// The guard judges a call as it was made, and experience reads its evidence.
    pub(crate) fn pre_tool_at(&self, call: &PreTool, site: Option<&Site>) -> Advice {
        let evidence = evidence::before(call, site);
        let evidence = evidence.as_deref();
        let ruling = self.guard.judge(|guard| guard.pre_tool(call));
        self.record_denial(&call.task, Some(evidence.unwrap_or(call)), &ruling);
        let advice = self.with_experience(|experience, _| Some(experience.pre_tool(evidence?, ruling.advice.clone())));
        advice.unwrap_or(ruling.advice)
    }

    pub fn post_tool(&self, result: &PostTool) -> Note {
        Note { note: self.post_tool_at(result, None) }
    }

    pub(crate) fn post_tool_at(&self, result: &PostTool, site: Option<&Site>) -> Option<String> {
        let guards = self.guard.run(|guard| guard.post_tool(result));
        let note = |step| {
            self.with_experience(|experience, abilities| abilities.reports.then(|| experience.post_tool(step))?)
        };
        evidence::after(result, site).iter().map(note).fold(guards, joined)
    }

    pub fn pre_answer(&self, answer: &PreAnswer) -> Advice {
        // An agent that can call no tool must still be able to say so.
        if matches!(self.guard, Guarding::Impossible(_)) {
            return Advice::default();
        }
        let ruling = self.guard.judge(|guard| guard.pre_answer(answer));
        self.record_denial(&answer.task, None, &ruling);
        if !ruling.escalated.is_empty() {
            self.with_experience(|experience, _| experience.learner.wake());
        }
        ruling.advice
    }

    pub fn post_task(&self, end: PostTask) -> Done {
        self.guard.run(|guard| guard.post_task(&end.task));
        self.with_experience(|experience, _| experience.post_task(PostTask { score: usable(end.score), ..end }));
        Done {}
    }

    pub fn feedback(&self, feedback: &Feedback) -> Done {
        self.with_experience(|experience, _| {
            experience.feedback(&Feedback { score: usable(feedback.score), ..feedback.clone() })
        });
        Done {}
    }

    pub fn consult(&self, request: &Consult) -> Recall {
        self.with_experience(|experience, _| experience.consult(request))
    }

    pub fn flush(&self) -> Done {
        self.guard.run(Guard::flush);
        self.with_experience(|experience, _| experience.flush());
        Done {}
    }

    /// Puts a denial of a call, or of the answer, into the task's episode.
    fn record_denial(&self, task: &str, call: Option<&PreTool>, ruling: &Ruling) {
        if ruling.denies() {
            let rules = ruling.breaches.iter().filter(|it| it.is_enforced()).map(|it| it.rule.clone()).collect();
            self.with_experience(|experience, _| experience.denied(task, call, rules, &ruling.advice.message));
        }
    }

    /// A fault of ours costs the host one neutral reply.
    fn with_experience<R: Default>(&self, hook: impl FnOnce(&Experience, Abilities) -> R) -> R {
        let abilities = *self.abilities.read();
        match &self.experience {
            Ok(experience) if abilities.are_enough() => {
                catch_unwind(AssertUnwindSafe(|| hook(experience, abilities))).unwrap_or_default()
            }
            _ => R::default(),
        }
    }
}

const USELESS_HOST: &str = "the host has neither system_prompt nor tool_events";

/// A score on another scale says nothing of the outcome. The rest of its message is still of use.
fn usable(score: Option<f64>) -> Option<f64> {
    if let Some(score) = score.filter(|score| !SCORES.contains(score)) {
        tracing::warn!("the score {score} is left out; give a number from 0 to 1");
        return None;
    }
    score
}

fn json(reply: impl Serialize) -> String {
    serde_json::to_string(&reply).unwrap_or_else(|_| "{}".to_owned())
}
