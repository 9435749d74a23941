//! Reads a call as a task sees it, and makes a step of the call and its result.

use serde_json::Value;
use ttse_host_api::{Advice, PostTool, PreTool, Verdict};

use super::knowledge::Knowledge;
use super::{MOST_TRACKED, Task, repeat};
use crate::clock::Time;
use crate::episode::call::{Call, argument};
use crate::episode::failure::{self, Failure};
use crate::episode::finding::{self, Finding};
use crate::episode::page::Scene;
use crate::episode::personal::Personal;
use crate::episode::{Place, Role, Step};
use crate::text::head;

/// How much of a result is read.
pub const READ_BYTES: usize = 128 * 1024;

/// A call, masked, read and hashed. It holds until the task learns anything new.
pub struct Reading {
    pub args: Value,
    pub call: Call,
    pub fingerprint: u64,
}

/// A call that `pre_tool` saw, waiting for its result.
pub struct Pending {
    call_id: Option<String>,
    fingerprint: u64,
    after_steps: usize,
    advice: Advice,
}

impl Task {
    pub(super) fn read(&mut self, tool: &str, given: &Value) -> Reading {
        self.latest = None;
        // Chat APIs give arguments as JSON text.
        let parsed = given.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
        let given = parsed.as_ref().unwrap_or(given);
        let mut args = self.masker.arguments(given, &mut self.secrets);
        let mut call = Call::read(tool, &args, &self.position);
        self.sight.page.read_call(tool, &mut args, &mut call);
        if argument::subjects(&args).nth(1).is_some() {
            let shelf = self.workspace.shelf.read();
            Knowledge { shelf: &shelf, draft: &self.draft, scope: &self.episode.scope }.narrow(&mut call, &args);
        }
        // The same element has another handle in the next snapshot.
        let given = if call.scene.as_ref().is_some_and(Scene::is_named) { &args } else { given };
        // Until the bank's key is known, the episode's random id keys the hash.
        let key =
            self.workspace.hash_key.get().copied().unwrap_or_else(|| blake3::hash(self.episode.id.0.as_bytes()).into());
        let fingerprint = repeat::fingerprint(&key, &self.episode.scope, &self.position, tool, given);
        Reading { args, call, fingerprint }
    }

    /// Remembers a call and what was said of it, until its result comes.
    pub(super) fn expect(&mut self, request: &PreTool, reading: Reading, advice: Advice) {
        if self.pending.len() >= MOST_TRACKED {
            self.pending.pop_front();
        }
        let (call_id, after_steps) = (request.call_id.clone(), self.episode.steps.len());
        self.pending.push_back(Pending { call_id, fingerprint: reading.fingerprint, after_steps, advice });
        self.latest = Some((request.tool.clone(), reading));
    }

    /// A result as evidence, by itself.
    pub(super) fn step(&mut self, result: &PostTool) -> (Step, Call) {
        // Arguments that were masked, cut or resolved on a page differ from the host's, and are read again.
        let latest = self.latest.take().filter(|(tool, reading)| *tool == result.tool && reading.args == result.args);
        let Reading { args, mut call, fingerprint } =
            latest.map_or_else(|| self.read(&result.tool, &result.args), |(_, reading)| reading);
        let output = self.masker.result(result, READ_BYTES, &mut self.secrets);
        let (mut failure, mut findings) = if result.error {
            let (failure, findings) = self.read_error(&call, &args, &output);
            (Some(failure), findings)
        } else {
            (None, finding::of_success(&call, &output, result.output.len() <= READ_BYTES))
        };
        let is_this = |pending: &Pending| match (&pending.call_id, &result.call_id) {
            (Some(asked), Some(answered)) => asked == answered,
            _ => pending.fingerprint == fingerprint,
        };
        let pending = self.pending.iter().rposition(is_this).and_then(|at| self.pending.remove(at));
        let (after_steps, advice) = pending
            .map_or((self.episode.steps.len(), Advice::default()), |pending| (pending.after_steps, pending.advice));
        if let Some(failure) = failure.as_mut().filter(|_| advice.verdict == Verdict::Deny) {
            // Some hosts report our own denial as the call's error. It says nothing about the tool.
            failure.cause = failure::Cause::Passing;
            findings.clear();
        }
        let step = Step {
            tool: head(&result.tool, MOST_TRACKED).to_owned(),
            kind: result.kind,
            args,
            action: head(&call.action, MOST_TRACKED).to_owned(),
            effect: call.effect,
            language: call.language,
            fingerprint,
            output,
            failure,
            findings,
            scene: call.scene.take(),
            after_steps,
            verdict: advice.verdict,
            warning: Some(advice.message).filter(|message| !message.is_empty()),
            note: None,
            at: Time::now(),
        };
        (step, call)
    }

    /// What an error says, without the names of the task's people.
    fn read_error(&self, call: &Call, args: &Value, error: &str) -> (Failure, Vec<Finding>) {
        let (mut failure, blamed) = failure::read(call, args, error);
        let personal = Personal::of(&self.episode);
        failure.signature = personal.mask(&failure.signature, call, args);
        let mut findings = finding::of_failure(call, args, error, &blamed);
        findings.retain(|finding| match finding {
            Finding::Missing { place: place @ Place { role: Role::Value, within }, name } => {
                let is_listed =
                    || self.draft.find(&self.workspace.shelf.read(), place.key(None), &self.episode.scope).is_some();
                !within.last().is_some_and(|key| personal.owns(key, name)) || is_listed()
            }
            _ => true,
        });
        (failure, findings)
    }
}
