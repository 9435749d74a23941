//! A running task: it warns before a call, and tests FACTs against each result.

mod checkpoints;
pub mod facts;
mod journal;
mod knowledge;
mod note;
mod reading;
pub mod repeat;
mod resume;
pub mod sharing;
mod sight;
mod warn;

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value;
use ttse_host_api::{Advice, PostTool, PreTask, PreTool, Verdict};

use crate::asset::{Asset, AssetId, Kind};
use crate::bank::draft::{Draft, Editor};
use crate::bank::{Shelf, Workspace};
use crate::clock::Time;
use crate::episode::call::{self, Call, Effect, Position};
use crate::episode::feature::{self, Feature};
use crate::episode::figures::LIKELY_TO_FAIL;
use crate::episode::page::Scene;
use crate::episode::secret::{Masker, Met};
use crate::episode::{Episode, EpisodeId, Key, Step, catalogue};
use facts::Contradiction;
use journal::MOST_STEPS;
use knowledge::{Knowledge, Remarks};
use reading::{Pending, READ_BYTES, Reading};
use repeat::Repeats;
use sight::Sight;
use warn::Disturbed;

/// Bounds each of the small sets that a task keeps.
const MOST_TRACKED: usize = 256;
/// Past this many changed FACTs, a task starts afresh from the bank.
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
    /// The tool that was last asked about and its call, while nothing has happened since. Its result need not read it again.
    latest: Option<(String, Reading)>,
    repeats: Repeats,
    disturbed: Disturbed,
    /// The actions that have succeeded, in this task or earlier in its conversation.
    actions: IndexSet<String>,
    /// The skills that it was given.
    skills: Vec<Arc<Asset>>,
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
            latest: None,
            repeats: Repeats::default(),
            disturbed: Disturbed::default(),
            actions,
            skills: Vec::new(),
            bytes: 0,
        };
        task.hear(&query);
        task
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
        let reading = self.read(&request.tool, &request.args);
        let Reading { args, call, fingerprint } = &reading;
        let mut remarks = Remarks::of(&self.kinds);
        if self.gives.warnings && guard.verdict != Verdict::Deny {
            let shelf = self.workspace.shelf.read();
            let knowledge = Knowledge { shelf: &shelf, draft: &self.draft, scope: &self.episode.scope };
            knowledge.dead_ends(call, self.disturbed, &mut remarks);
            let features = || self.features(args, call.language, call.scene.as_ref());
            knowledge.pitfalls(&request.tool, &call.action, features, &mut remarks);
            if remarks.sentences.is_empty() {
                let repeat = self.repeats.warning(*fingerprint, call.effect, &shelf);
                if let Some(repeat) = repeat.or_else(|| self.repeats.rut_warning(args)) {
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
        self.expect(request, reading, advice.clone());
        advice
    }

    /// Records and verifies a result. Returns the note for the agent.
    pub fn after(&mut self, result: &PostTool) -> (Option<String>, Option<Alarm>) {
        let (mut step, call) = self.step(result);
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
        let mut contradictions = self.verify(&step, &shelf);
        contradictions.retain(|contradiction| shelf.get(&contradiction.fact().id).is_some());

        let mut remarks = Remarks::of(&self.kinds);
        if self.gives.prompts {
            let knowledge = Knowledge { shelf: &shelf, draft: &self.draft, scope };
            knowledge.corrections(&contradictions, &mut remarks);
            self.sight.advise(&step, knowledge, &self.episode, &mut remarks);
            knowledge.remedies(&step, || self.features(&step.args, step.language, step.scene.as_ref()), &mut remarks);
            for skill in &self.skills {
                checkpoints::verify(skill, &step, &self.episode, &mut remarks);
            }
        }
        remarks.assets.retain(|asset| shelf.get(&asset.id).is_some());
        drop(shelf);
        step.note = self.say("From experience: ", remarks);
        let (note, alarm) = (step.note.clone(), self.alarm(&step, &contradictions));
        self.record(step, call);
        (note, alarm)
    }

    /// Tests a step against the FACTs and the rejections that the task knows of, and brings those up to date.
    fn verify(&mut self, step: &Step, shelf: &Shelf) -> Vec<Contradiction> {
        if self.draft.len() > MOST_DRAFTED {
            self.draft = Draft::default();
        }
        let mut contradictions = Vec::new();
        if !step.findings.is_empty() {
            let (scope, witness) = (&self.episode.scope, self.episode.witness());
            let mut editor = Editor { shelf, draft: &mut self.draft, scope, witness, step, testimony: None };
            contradictions = facts::apply(&mut editor, &step.findings, &|_, _| false);
        }
        self.repeats.record(step, !contradictions.is_empty());
        contradictions
    }

    /// Takes in what a step has done to the task.
    fn record(&mut self, step: Step, call: Call) {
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
        self.keep(step);
    }

    fn features(&self, args: &Value, language: call::Language, scene: Option<&Scene>) -> Vec<Feature> {
        feature::in_context(args, language, scene, &self.actions)
    }
}
