//! A running task: it records each step as evidence, warns before a call, and tests FACTs against each result.

mod checkpoints;
pub mod facts;
mod note;
pub mod repeat;
mod resume;
mod sight;
pub mod warn;

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;
use ttse_host_api::{Advice, PostTask, PostTool, PreTask, PreTool, Recall, Verdict};

use crate::asset::{AssetId, Kind};
use crate::bank::Workspace;
use crate::bank::draft::{Draft, Editor};
use crate::clock::Time;
use crate::episode::call::{self, Call, Effect, Position};
use crate::episode::feature::{self, Feature};
use crate::episode::figures::LIKELY_TO_FAIL;
use crate::episode::page::Scene;
use crate::episode::secret::{Masker, Met};
use crate::episode::{Denial, Episode, EpisodeId, Key, Shown, Step, Turn, catalogue, failure, finding};
use crate::text::head;
use repeat::Repeats;
use sight::Sight;
use warn::{Disturbed, Knowledge, Remarks};

/// How much of a result is read.
const READ_BYTES: usize = 128 * 1024;
/// How much of a result is kept for mining, and how much once the episode has grown past `HEAVY_BYTES`.
const KEPT_BYTES: usize = 16 * 1024;
const KEPT_WHEN_HEAVY: usize = 256;
const HEAVY_BYTES: usize = 512 * 1024;
/// Past these, steps are still verified, and no longer recorded.
const MOST_STEPS: usize = 1_000;
const MOST_BYTES: usize = 2 * 1024 * 1024;
const TURN_BYTES: usize = 8_192;
const MOST_TURNS: usize = 200;
/// Bounds each of the small sets that a task keeps.
const MOST_TRACKED: usize = 256;
const MOST_DRAFTED: usize = 2_000;

/// What a task is given.
#[derive(Debug, Clone, Copy)]
pub struct Gives {
    pub prompts: bool,
    pub warnings: bool,
}

/// A step that contradicted the bank. The ledger should hear of it now, not when the task ends.
#[derive(Debug)]
pub struct Alarm {
    /// The task's episode, with this step alone.
    pub episode: Episode,
    pub facts: Vec<AssetId>,
}

/// A call that `pre_tool` saw, waiting for its result.
struct Pending {
    call_id: Option<String>,
    fingerprint: u64,
    after_steps: usize,
    advice: Advice,
}

pub struct Task {
    pub episode: Episode,
    pub gives: Gives,
    /// The kinds of asset that its warnings and notes may come from.
    pub kinds: Arc<[Kind]>,
    pub workspace: Arc<Workspace>,
    masker: Arc<Masker>,
    secrets: Met,
    /// What this task has seen and the ledger may not have yet.
    draft: Draft,
    position: Position,
    sight: Sight,
    pending: VecDeque<Pending>,
    repeats: Repeats,
    disturbed: Disturbed,
    /// The actions that have succeeded, in this task or earlier in its conversation.
    actions: IndexSet<String>,
    /// The skills that it was given.
    skills: Vec<Arc<crate::asset::Asset>>,
    bytes: usize,
}

impl Task {
    pub fn begin(
        request: PreTask,
        earlier_actions: Vec<String>,
        workspace: Arc<Workspace>,
        masker: Arc<Masker>,
    ) -> Self {
        let PreTask { task, query, scope, conversation, mode, mut tools } = request;
        tools.truncate(MOST_STEPS);
        let actions = earlier_actions.iter().cloned().collect();
        let (id, mode, started_at) = (EpisodeId::random(), mode.unwrap_or_else(|| "agent".to_owned()), Time::now());
        let episode =
            Episode { id, task, scope, conversation, mode, tools, earlier_actions, started_at, ..Episode::default() };
        let mut task = Self {
            episode,
            gives: Gives { prompts: true, warnings: true },
            kinds: Kind::ALL.into(),
            workspace,
            masker,
            secrets: Met::default(),
            draft: Draft::default(),
            position: Position::default(),
            sight: Sight::default(),
            pending: VecDeque::new(),
            repeats: Repeats::default(),
            disturbed: Disturbed::default(),
            actions,
            skills: Vec::new(),
            bytes: 0,
        };
        task.hear(&query);
        task
    }

    /// Records a message of the user, and returns it masked.
    pub fn hear(&mut self, text: &str) -> String {
        let text = self.masker.excerpt(text, TURN_BYTES, &mut self.secrets);
        if self.episode.turns.len() < MOST_TURNS {
            self.bytes += text.len();
            self.episode.turns.push(Turn { text: text.clone(), after_steps: self.episode.steps.len() });
        }
        text
    }

    /// Records that the task was given a prompt.
    pub fn told(&mut self, recall: &Recall) {
        let shown = recall.items.iter().map(|item| Shown { id: AssetId(item.id.clone()), version: item.version });
        self.record_shown(&recall.prompt, shown);
        let skills = recall.items.iter().filter(|item| item.kind == "skill");
        self.skills
            .extend(skills.filter_map(|item| self.workspace.shelf.read().get(&AssetId(item.id.clone())).cloned()));
    }

    /// About how much memory the task holds.
    pub fn bytes(&self) -> usize {
        self.bytes + self.sight.bytes()
    }

    pub fn actions(&self) -> Vec<String> {
        self.actions.iter().cloned().collect()
    }

    /// The verdict of experience on a call, or the `guard`'s if that is stricter.
    pub fn before(&mut self, request: &PreTool, guard: Advice) -> Advice {
        let (args, call, fingerprint) = self.read(&request.tool, &request.args);
        let mut remarks = Remarks::of(&self.kinds);
        if self.gives.warnings && guard.verdict != Verdict::Deny {
            let shelf = self.workspace.shelf.read();
            let knowledge = Knowledge { shelf: &shelf, draft: &self.draft, scope: &self.episode.scope };
            knowledge.dead_ends(&call, self.disturbed, &mut remarks);
            knowledge.pitfalls(
                &request.tool,
                &call.action,
                || self.features(&args, call.language, &call.scene),
                &mut remarks,
            );
            if remarks.sentences.is_empty() {
                let repeat = self.repeats.warning(fingerprint, call.effect, &shelf);
                if let Some(repeat) = repeat.or_else(|| self.repeats.rut_warning(&args)) {
                    remarks.add(repeat, None);
                }
            }
        }
        self.episode.warnings += u32::from(!remarks.sentences.is_empty());
        let advice = match self.say(LIKELY_TO_FAIL, remarks) {
            Some(warning) => Advice {
                verdict: Verdict::Warn,
                message: format!("{} {warning}", guard.message).trim_start().to_owned(),
            },
            None => guard,
        };
        if self.pending.len() >= MOST_TRACKED {
            self.pending.pop_front();
        }
        let (call_id, after_steps) = (request.call_id.clone(), self.episode.steps.len());
        self.pending.push_back(Pending { call_id, fingerprint, after_steps, advice: advice.clone() });
        advice
    }

    /// Records that the ontology denied a call or, without one, the answer.
    pub fn denied(&mut self, call: Option<&PreTool>, rules: Vec<String>, message: &str) {
        if self.episode.denials.len() < MOST_TRACKED && self.bytes < MOST_BYTES {
            let tool = call.map(|call| head(&call.tool, MOST_TRACKED).to_owned());
            let args = call.map_or(Value::Null, |call| self.read(&call.tool, &call.args).0);
            let message = self.masker.excerpt(message, TURN_BYTES, &mut self.secrets);
            self.bytes += message.len() + args.to_string().len();
            let (after_steps, at) = (self.episode.steps.len(), Time::now());
            self.episode.denials.push(Denial { tool, args, rules, message, after_steps, at });
        }
    }

    /// Records and verifies a result. Returns the note for the agent.
    pub fn after(&mut self, result: &PostTool) -> (Option<String>, Option<Alarm>) {
        let (mut step, call) = self.step(result);
        if let Some(failure) = step.failure.as_mut().filter(|_| step.verdict == Verdict::Deny) {
            // Some hosts report our own denial as the call's error. It says nothing about the tool.
            failure.cause = failure::Cause::Passing;
            step.findings.clear();
        }
        let workspace = self.workspace.clone();
        let shelf = workspace.shelf.read();
        let scope = &self.episode.scope.clone();
        let knowledge = Knowledge { shelf: &shelf, draft: &self.draft, scope };
        self.sight.observe(&mut step, result.output.len() <= READ_BYTES, knowledge, &mut self.episode);
        if step.succeeded() && step.language != call::Language::Sql {
            let catalogues =
                shelf.visible(Key::of(("source", step.call_text())), scope).filter_map(|fact| fact.listing());
            let found = catalogues
                .filter_map(|known| catalogue::read(&step, &known.place, known.source.as_ref()?.pointer.as_ref()?));
            step.findings.extend(found.collect::<Vec<_>>());
        }
        if self.draft.len() > MOST_DRAFTED {
            self.draft = Draft::default();
        }
        let mut contradictions = Vec::new();
        if !step.findings.is_empty() {
            let witness = self.episode.witness();
            let mut editor =
                Editor { shelf: &shelf, draft: &mut self.draft, scope, witness, step: &step, testimony: None };
            contradictions = facts::apply(&mut editor, &|_, _| false);
        }
        self.repeats.record(&step, !contradictions.is_empty());
        contradictions.retain(|contradiction| shelf.get(&contradiction.fact().id).is_some());

        let mut remarks = Remarks::of(&self.kinds);
        if self.gives.prompts {
            let knowledge = Knowledge { shelf: &shelf, draft: &self.draft, scope };
            knowledge.corrections(&contradictions, &mut remarks);
            self.sight.advise(&step, knowledge, &self.episode, &mut remarks);
            knowledge.remedies(&step, || self.features(&step.args, step.language, &step.scene), &mut remarks);
            for skill in &self.skills {
                checkpoints::verify(skill, &step, &self.episode, &mut remarks);
            }
        }
        remarks.assets.retain(|asset| shelf.get(&asset.id).is_some());
        drop(shelf);
        step.note = self.say("From experience: ", remarks);
        let note = step.note.clone();
        let alarm = (!contradictions.is_empty()).then(|| {
            let Episode { id, task, scope, conversation, started_at, .. } = &self.episode;
            let (id, task, scope, conversation) = (id.clone(), task.clone(), scope.clone(), conversation.clone());
            let (started_at, steps) = (*started_at, vec![step.clone()]);
            let episode = Episode { id, task, scope, conversation, started_at, steps, ..Episode::default() };
            Alarm {
                episode,
                facts: contradictions.iter().map(|contradiction| contradiction.fact().id.clone()).collect(),
            }
        });
        for fact in alarm.iter().flat_map(|alarm| &alarm.facts) {
            if self.episode.corrected.len() < MOST_TRACKED && !self.episode.corrected.contains(fact) {
                self.episode.corrected.push(fact.clone());
            }
        }
        self.record(step, call);
        (note, alarm)
    }

    /// The finished episode.
    pub fn finish(&mut self, end: PostTask) -> Episode {
        let answer = end.answer.map(|answer| self.masker.excerpt(&answer, TURN_BYTES, &mut self.secrets));
        let PostTask { score, usage, .. } = end;
        Episode { score, answer, usage, ended_at: Time::now(), ..std::mem::take(&mut self.episode) }
    }

    fn read(&mut self, tool: &str, given: &Value) -> (Value, Call, u64) {
        // Chat APIs give arguments as JSON text.
        let parsed = given.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
        let given = parsed.as_ref().unwrap_or(given);
        let mut args = self.masker.arguments(given, &mut self.secrets);
        let mut call = Call::read(tool, &args, &self.position);
        self.sight.page.read_call(tool, &mut args, &mut call);
        if call::argument::subjects(&args).nth(1).is_some() {
            let shelf = self.workspace.shelf.read();
            Knowledge { shelf: &shelf, draft: &self.draft, scope: &self.episode.scope }.narrow(&mut call, &args);
        }
        // The same element has another handle in the next snapshot.
        let given = if call.scene.as_ref().is_some_and(Scene::is_named) { &args } else { given };
        // Until the bank's key is known, the episode's random id keys the hash.
        let key =
            self.workspace.hash_key.get().copied().unwrap_or_else(|| blake3::hash(self.episode.id.0.as_bytes()).into());
        let fingerprint = repeat::fingerprint(&key, &self.episode.scope, &self.position, tool, given);
        (args, call, fingerprint)
    }

    fn step(&mut self, result: &PostTool) -> (Step, Call) {
        let (args, call, fingerprint) = self.read(&result.tool, &result.args);
        let output = self.masker.result(result, READ_BYTES, &mut self.secrets);
        let (failure, findings) = if result.error {
            let (failure, blamed) = failure::read(&call, &args, &output);
            (Some(failure), finding::of_failure(&call, &args, &output, &blamed))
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
            scene: call.scene.clone(),
            after_steps,
            verdict: advice.verdict,
            warning: Some(advice.message).filter(|message| !message.is_empty()),
            note: None,
            at: Time::now(),
        };
        (step, call)
    }

    fn record(&mut self, mut step: Step, call: Call) {
        if step.succeeded() {
            if let Some(Position { folder, database }) = call.moves_to {
                self.position = Position {
                    folder: folder.or(self.position.folder.take()),
                    database: database.or(self.position.database.take()),
                };
            }
            if step.effect != Effect::Reads {
                self.disturbed.files = step.at;
            }
            if step.language == call::Language::Shell && call::main_text(&step.args).is_none_or(call::shell::is_setup) {
                self.disturbed.programs = step.at;
            }
            if self.actions.len() < MOST_TRACKED && !self.actions.contains(&step.action) {
                self.actions.insert(step.action.clone());
            }
        }
        if self.episode.steps.len() < MOST_STEPS && self.bytes < MOST_BYTES {
            let kept = if self.bytes < HEAVY_BYTES { KEPT_BYTES } else { KEPT_WHEN_HEAVY };
            step.output.truncate(step.output.floor_char_boundary(kept));
            step.output.shrink_to_fit();
            self.bytes += step.bytes();
            self.episode.steps.push(step);
        }
    }

    fn features(&self, args: &Value, language: call::Language, scene: &Option<Scene>) -> Vec<Feature> {
        let seen = scene.iter().flat_map(|scene| scene.features.clone());
        seen.chain(feature::of(args, language)).chain(self.actions.iter().cloned().map(Feature::After)).collect()
    }

    fn say(&mut self, opening: &str, remarks: Remarks) -> Option<String> {
        let text = (!remarks.sentences.is_empty()).then(|| format!("{opening}{}.", remarks.sentences.join(". ")))?;
        self.record_shown(
            &text,
            remarks.assets.iter().map(|asset| Shown { id: asset.id.clone(), version: asset.version }),
        );
        Some(text)
    }

    fn record_shown(&mut self, text: &str, assets: impl Iterator<Item = Shown>) {
        self.episode.injected_chars += text.chars().count();
        self.episode.injected_tokens += crate::text::tokens(text);
        for shown in assets {
            if self.episode.shown.len() < MOST_TRACKED && !self.episode.shown.contains(&shown) {
                self.episode.shown.push(shown);
            }
        }
    }
}
