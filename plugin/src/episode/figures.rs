//! A task in numbers, and sums of those. They hold no text, and outlive the episode.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};
use ttse_host_api::Usage;

use super::{Episode, Outcome};
use crate::clock::Time;

/// How a warning from experience begins, which tells it from a guard's.
pub const LIKELY_TO_FAIL: &str = "This call is likely to fail. ";
/// Shares are kept as whole numbers, so that they can be keys.
const MILLION: f64 = 1e6;

/// What is measured of each task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, EnumCount, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Success,
    Calls,
    FailedCalls,
    Milliseconds,
    InputTokens,
    OutputTokens,
    Tokens,
}

/// What the rail did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub warnings: i64,
    /// The warned calls that were made anyway. Only these can show whether a warning was right.
    pub warnings_tested: i64,
    pub warnings_borne_out: i64,
    pub facts_corrected: i64,
    /// Estimated from the text, and counted once, though a host may send it with each request.
    pub tokens_injected: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub ended_at: Time,
    /// Stands for its conversation.
    pub witness: u32,
    /// Of a million tasks, how many were being held out when it began.
    pub holdout: u32,
    pub held_out: bool,
    pub score: Option<f64>,
    pub calls: u32,
    pub failed_calls: u32,
    pub milliseconds: Option<u32>,
    pub usage: Option<Usage>,
    pub work: Work,
}

/// One measure: the number of tasks for which it is known, and its total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sum(pub i64, pub i64);

/// Some tasks, added up. Whole numbers, so that taking a task out again leaves no trace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub tasks: i64,
    pub sums: [Sum; Measure::COUNT],
    pub work: Work,
}

/// What the mean of one measure and its variance need to know of a group's conversations, where each has `n` tasks
/// that add up to `y`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moments {
    pub conversations: i128,
    pub n: i128,
    pub y: i128,
    pub nn: i128,
    pub ny: i128,
    pub yy: i128,
}

/// The two groups under one holdout share.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Groups {
    pub given: [Moments; Measure::COUNT],
    pub held_out: [Moments; Measure::COUNT],
}

impl Figures {
    pub fn of(episode: &Episode) -> Self {
        let warned = || {
            episode.steps.iter().filter(|step| step.warning.as_ref().is_some_and(|text| text.contains(LIKELY_TO_FAIL)))
        };
        let milliseconds = episode.ended_at.since(episode.started_at).as_millis();
        Self {
            ended_at: episode.ended_at,
            witness: episode.witness(),
            holdout: (episode.holdout * MILLION).ceil() as u32,
            held_out: episode.held_out,
            score: episode.score,
            calls: episode.steps.len() as u32,
            failed_calls: episode.steps.iter().filter(|step| !step.succeeded()).count() as u32,
            milliseconds: u32::try_from(milliseconds).ok().filter(|time| *time > 0 || !episode.recorded),
            usage: episode.usage,
            work: Work {
                warnings: episode.warnings.into(),
                warnings_tested: warned().count() as i64,
                warnings_borne_out: warned().filter(|step| !step.succeeded()).count() as i64,
                facts_corrected: episode.corrected.len() as i64,
                tokens_injected: episode.injected_tokens as i64,
            },
        }
    }

    pub fn value(&self, measure: Measure) -> Option<i64> {
        // The counts come from the host, and must not overflow a sum.
        let tokens = |count: fn(Usage) -> u64| self.usage.map(|usage| count(usage).min(u32::MAX.into()) as i64);
        match measure {
            Measure::Success => self.score.map(|_| (Outcome::of(self.score) == Outcome::Success).into()),
            Measure::Calls => Some(self.calls.into()),
            Measure::FailedCalls => Some(self.failed_calls.into()),
            Measure::Milliseconds => self.milliseconds.map(Into::into),
            Measure::InputTokens => tokens(|usage| usage.input_tokens),
            Measure::OutputTokens => tokens(|usage| usage.output_tokens),
            Measure::Tokens => tokens(|usage| usage.input_tokens.saturating_add(usage.output_tokens)),
        }
    }
}

impl Tally {
    /// Counts a task in or, with a `sign` of -1, out.
    pub fn add(&mut self, task: &Figures, sign: i64) {
        let sums = std::array::from_fn(|at| task.value(Measure::VARIANTS[at]).map_or(Sum(0, 0), |value| Sum(1, value)));
        self.merge(&Self { tasks: 1, sums, work: task.work }, sign);
    }

    fn merge(&mut self, other: &Self, sign: i64) {
        self.tasks += sign * other.tasks;
        for (ours, theirs) in self.sums.iter_mut().zip(other.sums) {
            *ours = Sum(ours.0 + sign * theirs.0, ours.1 + sign * theirs.1);
        }
        self.work.warnings += sign * other.work.warnings;
        self.work.warnings_tested += sign * other.work.warnings_tested;
        self.work.warnings_borne_out += sign * other.work.warnings_borne_out;
        self.work.facts_corrected += sign * other.work.facts_corrected;
        self.work.tokens_injected += sign * other.work.tokens_injected;
    }

    pub fn mean(&self, measure: Measure) -> Option<f64> {
        let Sum(tasks, total) = self.sums[measure as usize];
        (tasks > 0).then(|| total as f64 / tasks as f64)
    }
}

impl<'a> std::iter::Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total.merge(part, 1));
        total
    }
}

impl Groups {
    /// Counts a whole conversation in or, with a `sign` of -1, out.
    pub fn add(&mut self, held_out: bool, conversation: &Tally, sign: i128) {
        let group = if held_out { &mut self.held_out } else { &mut self.given };
        for (moments, Sum(n, y)) in group.iter_mut().zip(conversation.sums) {
            let (n, y) = (i128::from(n), i128::from(y));
            moments.conversations += sign * i128::from(n > 0);
            moments.n += sign * n;
            moments.y += sign * y;
            moments.nn += sign * n * n;
            moments.ny += sign * n * y;
            moments.yy += sign * y * y;
        }
    }
}
