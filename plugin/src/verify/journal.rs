//! Writes a task's episode, within bounds, however long the task runs.

use serde_json::Value;
use ttse_host_api::{PostTask, PreTool, Recall};

use super::facts::Contradiction;
use super::knowledge::Remarks;
use super::{Alarm, MOST_TRACKED, Task, sharing};
use crate::bank::draft::Draft;
use crate::clock::Time;
use crate::episode::personal::Personal;
use crate::episode::{AssetId, Denial, Episode, Shown, Step, Turn};
use crate::text::{head, tokens};

/// How much of a result is kept for mining, and how much once the episode has grown past `HEAVY_BYTES`.
pub const KEPT_BYTES: usize = 16 * 1024;
const KEPT_WHEN_HEAVY: usize = 256;
const HEAVY_BYTES: usize = 512 * 1024;
/// Past these, steps are still verified, and no longer recorded.
pub const MOST_STEPS: usize = 1_000;
const MOST_BYTES: usize = 2 * 1024 * 1024;
const TURN_BYTES: usize = 8_192;
const MOST_TURNS: usize = 200;

impl Task {
    /// Records a message of the user, and returns it masked.
    pub fn hear(&mut self, text: &str) -> String {
        // It may reveal that a word in the latest call is a secret.
        self.latest = None;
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

    /// Records that the ontology denied a call or, without one, the answer.
    pub fn denied(&mut self, call: Option<&PreTool>, rules: Vec<String>, message: &str) {
        if self.episode.denials.len() < MOST_TRACKED && self.bytes < MOST_BYTES {
            let tool = call.map(|call| head(&call.tool, MOST_TRACKED).to_owned());
            let args = call.map_or(Value::Null, |call| self.read(&call.tool, &call.args).args);
            let message = self.masker.excerpt(message, TURN_BYTES, &mut self.secrets);
            self.bytes += message.len() + args.to_string().len();
            let (after_steps, at) = (self.episode.steps.len(), Time::now());
            self.episode.denials.push(Denial { tool, args, rules, message, after_steps, at });
        }
    }

    /// The finished episode.
    pub fn finish(&mut self, end: PostTask) -> Episode {
        let answer = end.answer.map(|answer| self.masker.excerpt(&answer, TURN_BYTES, &mut self.secrets));
        let PostTask { score, usage, .. } = end;
        Episode { score, answer, usage, ended_at: Time::now(), ..std::mem::take(&mut self.episode) }
    }

    pub(super) fn keep(&mut self, mut step: Step) {
        if self.episode.steps.len() < MOST_STEPS && self.bytes < MOST_BYTES {
            let kept = if self.bytes < HEAVY_BYTES { KEPT_BYTES } else { KEPT_WHEN_HEAVY };
            step.output.truncate(step.output.floor_char_boundary(kept));
            step.output.shrink_to_fit();
            self.bytes += step.bytes();
            self.episode.steps.push(step);
        }
    }

    /// Records that a step proved FACTs wrong, if it did.
    pub(super) fn alarm(&mut self, step: &Step, contradictions: &[Contradiction]) -> Option<Alarm> {
        let facts: Vec<AssetId> = contradictions.iter().map(|contradiction| contradiction.fact().id.clone()).collect();
        for fact in &facts {
            if self.episode.corrected.len() < MOST_TRACKED && !self.episode.corrected.contains(fact) {
                self.episode.corrected.push(fact.clone());
            }
        }
        (!facts.is_empty()).then(|| {
            let Episode { id, task, scope, conversation, started_at, .. } = &self.episode;
            let (id, task, scope, conversation) = (id.clone(), task.clone(), scope.clone(), conversation.clone());
            let (personal, shelf) = (Personal::of(&self.episode), self.workspace.shelf.read());
            let findings = sharing::findings(step, &self.episode, &personal, &shelf, &Draft::default());
            let (started_at, steps) = (*started_at, vec![Step { findings, ..step.clone() }]);
            Alarm { episode: Episode { id, task, scope, conversation, started_at, steps, ..Episode::default() }, facts }
        })
    }

    /// Records that the task is told these remarks, and returns their text.
    pub(super) fn say(&mut self, opening: &str, remarks: Remarks) -> Option<String> {
        let text = (!remarks.sentences.is_empty()).then(|| format!("{opening}{}.", remarks.sentences.join(". ")))?;
        self.record_shown(
            &text,
            remarks.assets.iter().map(|asset| Shown { id: asset.id.clone(), version: asset.version }),
        );
        Some(text)
    }

    fn record_shown(&mut self, text: &str, assets: impl Iterator<Item = Shown>) {
        self.episode.injected_chars += text.chars().count();
        self.episode.injected_tokens += tokens(text);
        for shown in assets {
            if self.episode.shown.len() < MOST_TRACKED && !self.episode.shown.contains(&shown) {
                self.episode.shown.push(shown);
            }
        }
    }
}
