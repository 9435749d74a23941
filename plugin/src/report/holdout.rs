//! Compares the tasks that were given experience with those that were held out.
//!
//! Conversations were drawn, not tasks, so variances are those of ratios over conversations. People look at a report
//! whenever they like and at every line of it, so its intervals hold at all times and for all measures together.

use serde::Serialize;
use strum::{EnumCount, VariantArray};

use crate::episode::figures::{Groups, Measure, Moments};

/// With fewer conversations in a group, its mean is too far from normal for an interval to be trusted.
pub const CONVERSATIONS_NEEDED: u64 = 30;
/// The chance that any interval of a report, at any time, misses the truth.
const RISK: f64 = 0.05;
/// Makes intervals tightest at about 200 conversations in the smaller group, where decisions tend to be made.
const TUNING: f64 = 0.06;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// No task ran under a holdout, so no trend is proof.
    NoHoldout,
    TooEarly,
    /// The interval holds zero.
    NoClearDifference,
    Better,
    Worse,
    /// Better in one measure and worse in another.
    Mixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Group {
    pub conversations: u64,
    pub tasks: u64,
    /// For each task.
    pub mean: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub measure: Measure,
    pub given: Group,
    pub held_out: Group,
    /// Given minus held out. Absent while it is too early.
    pub difference: Option<Interval>,
    pub verdict: Verdict,
}

/// A comparison for each measure. `shares` holds the groups of each holdout share.
pub fn compare(shares: &[Groups]) -> Vec<Comparison> {
    Measure::VARIANTS.iter().filter(|_| !shares.is_empty()).map(|measure| compare_in(*measure, shares)).collect()
}

/// What the comparisons come to.
pub fn verdict(comparisons: &[Comparison]) -> Verdict {
    let any = |verdict| comparisons.iter().any(|comparison| comparison.verdict == verdict);
    if any(Verdict::Better) && any(Verdict::Worse) {
        return Verdict::Mixed;
    }
    let weightiest_first = [Verdict::Better, Verdict::Worse, Verdict::NoClearDifference, Verdict::TooEarly];
    weightiest_first.into_iter().find(|verdict| any(*verdict)).unwrap_or(Verdict::NoHoldout)
}

/// Tasks are compared only with those drawn under the same share. Otherwise a change of the share would put more of
/// an easy month into one group.
fn compare_in(measure: Measure, shares: &[Groups]) -> Comparison {
    let all: Vec<[Moments; 2]> =
        shares.iter().map(|groups| [groups.given[measure as usize], groups.held_out[measure as usize]]).collect();
    let has_variance = |pair: &[Moments; 2]| pair.iter().all(|group| group.conversations > 1);
    let usable: Vec<[Moments; 2]> = all.iter().copied().filter(has_variance).collect();
    let weight = |[a, b]: &[Moments; 2]| 1.0 / (1.0 / a.conversations as f64 + 1.0 / b.conversations as f64);
    let total: f64 = usable.iter().map(weight).sum();
    let [given, held_out] = [0, 1].map(|side| {
        let counted = if usable.is_empty() { &all } else { &usable };
        let count = |of: fn(&Moments) -> i128| counted.iter().map(|pair| of(&pair[side]) as u64).sum();
        let mean = usable.iter().map(|pair| weight(pair) / total * mean(&pair[side])).reduce(|a, b| a + b);
        Group { conversations: count(|group| group.conversations), tasks: count(|group| group.n), mean }
    });
    let smaller = given.conversations.min(held_out.conversations);
    let difference = given.mean.zip(held_out.mean).filter(|_| smaller >= CONVERSATIONS_NEEDED).map(|(a, b)| {
        let variance: f64 = usable.iter().map(|pair| (weight(pair) / total).powi(2) * variance(pair)).sum();
        let radius = standard_errors(smaller) * variance.sqrt();
        Interval { estimate: a - b, low: a - b - radius, high: a - b + radius }
    });
    let verdict = match difference {
        None => Verdict::TooEarly,
        Some(interval) if interval.low <= 0.0 && interval.high >= 0.0 => Verdict::NoClearDifference,
        Some(interval) if (interval.estimate > 0.0) == (measure == Measure::Success) => Verdict::Better,
        Some(_) => Verdict::Worse,
    };
    Comparison { measure, given, held_out, difference, verdict }
}

fn mean(group: &Moments) -> f64 {
    group.y as f64 / group.n as f64
}

/// Of the difference of two groups' means. A small group that has yet to meet a rare event looks steadier than it is,
/// so neither is taken to vary less than both together.
fn variance(pair: &[Moments; 2]) -> f64 {
    let spread = |group: &Moments| {
        let (mean, count) = (mean(group), group.conversations as f64);
        let residuals = group.yy as f64 - 2.0 * mean * group.ny as f64 + mean * mean * group.nn as f64;
        residuals.max(0.0) / (count - 1.0) / (group.n as f64 / count).powi(2)
    };
    let conversations: f64 = pair.iter().map(|group| group.conversations as f64).sum();
    let pooled = pair.iter().map(|group| spread(group) * group.conversations as f64).sum::<f64>() / conversations;
    pair.iter().map(|group| spread(group).max(pooled) / group.conversations as f64).sum()
}

/// The half-width of an asymptotic confidence sequence (Waudby-Smith and others, "Time-uniform central limit theory"),
/// with the risk shared among the measures.
fn standard_errors(conversations: u64) -> f64 {
    let (information, risk) = (conversations as f64 * TUNING, RISK / Measure::COUNT as f64);
    ((1.0 + 1.0 / information) * ((information + 1.0) / (risk * risk)).ln()).sqrt()
}
