//! What stands between an asset and an agent: the checks that its text has had, and a person's decision on that text.

use serde::{Deserialize, Serialize};

use super::{Asset, AssetId, Kind, Origin, Status};
use crate::clock::Time;
use crate::episode::EpisodeId;

/// What waits for a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Skills,
    All,
}

/// An asset's way to approval. Checks and decisions are of one text, so an edit leaves them behind,
/// all but a failed live replay.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// The hash of the text that was checked and decided on.
    pub text: String,
    /// The conversations that it was distilled from, which cannot test it.
    pub sources: Vec<u32>,
    /// None of them had a score.
    pub outcome_unverified: bool,
    /// The asset that it is a change to, and retires when approved.
    pub replaces: Option<AssetId>,
    pub recorded: Option<Test>,
    pub replayed: Option<Test>,
    /// The runs of that replay.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pairs: Vec<Pair>,
    /// How many live replays it has had. Each is another chance to pass by luck.
    pub replays: u32,
    /// Why an earlier text failed its live replay. It stands until this text has had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_before: Option<String>,
    pub decision: Option<Decision>,
}

/// How one run of a replay went, as the runner reports it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub score: f64,
    pub calls: u32,
}

/// A past task, run again without the asset and with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub episode: EpisodeId,
    pub without: Run,
    pub with: Run,
}

/// The result of one check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub result: Grade,
    /// How many past tasks it rests on.
    pub tasks: usize,
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grade {
    Passed,
    /// No other task bears on it.
    Inconclusive,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub approved: bool,
    pub by: String,
    pub at: Time,
}

impl Review {
    /// Why it may not be approved, if a check says so.
    pub fn failure(&self) -> Option<String> {
        let failed = [&self.recorded, &self.replayed].into_iter().flatten().find(|test| test.result == Grade::Failed);
        let earlier = |why| format!("an earlier text failed its live replay, so this one must pass one ({why})");
        failed.map(|test| test.summary.clone()).or(self.failed_replay().map(earlier))
    }

    /// Why the latest live replay failed, be it of this text or of an earlier one.
    fn failed_replay(&self) -> Option<&str> {
        match &self.replayed {
            Some(test) => (test.result == Grade::Failed).then_some(&test.summary),
            None => self.failed_before.as_deref(),
        }
    }
}

impl Kind {
    pub fn is_procedure(self) -> bool {
        matches!(self, Self::Skill | Self::Playbook)
    }
}

impl Asset {
    fn text_hash(&self) -> String {
        blake3::hash(self.text.as_bytes()).to_hex()[..32].to_owned()
    }

    /// The review, if it is of the text as it now is.
    pub fn current_review(&self) -> Option<&Review> {
        self.review.as_deref().filter(|review| review.text == self.text_hash())
    }

    /// The review of the text as it now is. Of an earlier text's, only where the asset came from is kept,
    /// and a procedure's failed replay.
    pub fn review_mut(&mut self) -> &mut Review {
        let text = self.text_hash();
        let review = self.review.get_or_insert_default();
        if review.text != text {
            let failed_before = review.failed_replay().filter(|_| self.kind.is_procedure()).map(str::to_owned);
            let Review { sources, outcome_unverified, replaces, .. } = std::mem::take(&mut **review);
            **review = Review { text, sources, outcome_unverified, replaces, failed_before, ..Review::default() };
        }
        review
    }

    /// Takes over the failed replay of the procedure whose place it takes.
    pub fn inherit_failure(&mut self, old: &Asset) {
        if let Some(why) = old.review.as_deref().and_then(Review::failed_replay).filter(|_| self.kind.is_procedure()) {
            self.review_mut().failed_before = Some(why.to_owned());
        }
    }

    /// Takes the approval from a procedure that has failed a live replay. One in use is doubted.
    pub fn heed_replay(&mut self) {
        let Some(why) = self.current_review().and_then(Review::failed_replay).map(str::to_owned) else { return };
        if self.kind.is_procedure() && self.is_approved() {
            self.review_mut().decision = None;
            if self.status == Status::Active {
                (self.status, self.reason) = (Status::Doubted, Some(format!("it failed a live replay: {why}")));
            }
        }
    }

    pub fn is_approved(&self) -> bool {
        self.decision().is_some_and(|decision| decision.approved)
    }

    /// Whether it waits for a person. A doubted FACT or TIP waits for evidence instead.
    pub fn waits(&self) -> bool {
        self.status == Status::Proposed || (self.status == Status::Doubted && self.kind.is_procedure())
    }

    pub fn decision(&self) -> Option<&Decision> {
        self.current_review()?.decision.as_ref()
    }

    /// The status that it may be stored with: whoever asks, what needs approval is not active without it.
    pub fn approved_status(&self, approval: Approval) -> Status {
        let needs_approval = self.kind.is_procedure() || (approval == Approval::All && self.origin != Origin::Person);
        match (self.status, self.decision()) {
            (Status::Active | Status::Proposed, Some(Decision { approved: false, .. })) => Status::Retired,
            (Status::Active, None) if needs_approval => Status::Proposed,
            (status, _) => status,
        }
    }
}
