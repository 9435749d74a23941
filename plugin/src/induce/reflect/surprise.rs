//! Which episodes are worth a model's time.

use std::collections::BTreeSet;

use ttse_host_api::Verdict;

use super::reading::speaks_of_the_system;
use super::unverified;
use crate::asset::{Check, Status};
use crate::bank::Shelf;
use crate::episode::attribution::Blame;
use crate::episode::failure::Cause;
use crate::episode::{Episode, Key, Outcome, Step};
use crate::text::{digest, pattern};

/// A task with this many failed calls lost its way, even if each failure is explained.
const DETOUR_FAILURES: usize = 4;
/// A shorter task that succeeded has no method worth learning.
const NEW_KIND_STEPS: usize = 3;
/// A shorter message is a "yes" or an id.
const FOLLOW_UP_BYTES: usize = 20;

/// Why an episode is surprising, the most urgent last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// It was shown an asset that nothing has borne out yet.
    Untested,
    NewKind,
    /// A named user spoke again after the agent had acted. In a language that we have no cues for, this is a correction.
    FollowUp,
    Detour,
    FailedTask,
    /// A call was rejected, and no FACT or TIP says why.
    UnexplainedError,
    /// The user corrected the agent, stated a rule, or gave feedback.
    Told,
}

pub struct Surprise {
    pub reason: Reason,
    /// The same for the same surprise, so that it is not asked about for ever.
    pub topic: u32,
}

impl Reason {
    /// Whether the lesson is in what the user said, and not in what the tools showed.
    pub fn is_about_words(self) -> bool {
        matches!(self, Self::Told | Self::FollowUp)
    }
}

pub fn of(episode: &Episode, shelf: &Shelf) -> Option<Surprise> {
    let (reason, detail) = told(episode).or_else(|| seen(episode, shelf))?;
    let topic = digest(&serde_json::json!([episode.scope, reason as u8, detail]).to_string());
    Some(Surprise { reason, topic })
}

fn told(episode: &Episode) -> Option<(Reason, String)> {
    let turns = episode.turns.iter().enumerate().filter(|_| has_speaker(episode));
    // In a conversation, a request may answer the task before it.
    let is_reply = |at: usize| at > 0 || episode.conversation.is_some();
    let telling = turns.filter(|(at, turn)| {
        sets_rule(&turn.text)
            || (episode.scope.user.is_some() && states_wish(&turn.text))
            || (is_reply(*at) && corrects(&turn.text))
    });
    let words: String = telling.map(|(_, turn)| turn.text.clone()).chain(feedback(episode)).collect();
    (!words.is_empty()).then_some((Reason::Told, words))
}

fn seen(episode: &Episode, shelf: &Shelf) -> Option<(Reason, String)> {
    if let Some(step) = episode.steps.iter().find(|step| is_unexplained(step, episode, shelf)) {
        return Some((Reason::UnexplainedError, format!("{} {}", step.tool, step.failure.as_ref()?.signature)));
    }
    // A failure that is charged to another layer, or to a cause outside, must not change memory.
    if episode.attribution.as_ref().is_some_and(|verdict| !matches!(verdict.blame, Blame::Memory | Blame::Weak)) {
        return None;
    }
    let causes = || episode.steps.iter().filter_map(|step| Some(step.failure.as_ref()?.cause));
    let had_outage = causes().any(|cause| cause == Cause::Passing);
    let actions: BTreeSet<&str> = episode.steps.iter().map(|step| step.action.as_str()).collect();
    // Every claim must quote something.
    let is_readable = !had_outage && episode.steps.iter().any(speaks_of_the_system);
    let mut follow_ups = episode.turns.iter().skip(1).filter(|turn| turn.text.len() >= FOLLOW_UP_BYTES);
    if episode.outcome() == Outcome::Failure && is_readable {
        Some((Reason::FailedTask, format!("{actions:?}")))
    } else if causes().filter(|cause| cause.is_rejection()).count() >= DETOUR_FAILURES {
        Some((Reason::Detour, format!("{actions:?}")))
    } else if let Some(turn) = follow_ups.rfind(|turn| turn.after_steps > 0 && episode.scope.user.is_some()) {
        Some((Reason::FollowUp, turn.text.clone()))
    } else if episode.shown.is_empty() && !episode.held_out && is_readable && episode.steps.len() >= NEW_KIND_STEPS {
        Some((Reason::NewKind, format!("{actions:?}")))
    } else {
        let untested = unverified(episode, shelf).find(|asset| asset.support == 0 && !asset.pinned && !asset.held)?;
        is_readable.then(|| (Reason::Untested, untested.id.to_string()))
    }
}

fn is_unexplained(step: &Step, episode: &Episode, shelf: &Shelf) -> bool {
    let Some(failure) = step.failure.as_ref().filter(|failure| failure.cause.is_rejection()) else { return false };
    let has_tip = shelf.visible(Key::of(("tool", &step.tool)), &episode.scope).any(|tip| {
        tip.status == Status::Active
            && matches!(&tip.check, Some(Check::Recovery(recovery)) if recovery.signature == failure.signature)
    });
    step.findings.is_empty() && step.verdict != Verdict::Deny && !has_tip
}

/// Behind a service account there are many people. Unless the host names the user, their words belong to nobody.
pub fn has_speaker(episode: &Episode) -> bool {
    episode.scope.user.is_some() || episode.scope.account.is_none()
}

/// The comments on a task, and the lines that the user wrote into its answer.
pub fn feedback(episode: &Episode) -> Vec<String> {
    let answer = episode.answer.as_deref().unwrap_or_default();
    let words = episode.feedback.iter().flat_map(|feedback| {
        let lines = feedback.edited.iter().flat_map(|edited| edited.lines());
        let changed: Vec<&str> = lines.filter(|line| !answer.contains(line.trim())).collect();
        [feedback.comment.clone().unwrap_or_default(), changed.join("\n")]
    });
    words.filter(|words| !words.trim().is_empty()).collect()
}

/// Whether a message says that it holds beyond this task. "Customers who never ordered" does not.
pub fn sets_rule(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)(?:\A|[\n.!?:;,]|\b(?:please|should|must|you))\s*\b(?:always|never)\b|\A\s*remember\b|\bremember(?: that|:)",
        r"|\bfrom now on\b|\bgoing forward\b|\bin (?:the )?future,|\bnext time(?:,| please| use| do)|\bkeep in mind\b",
        r"|(?u:以后(?:都|请|要|不|别|用)|(?:\A|[，。！])以后|今后|从现在起|从现在开始|下次|记住|一律|永远|请始终|总是用)"
    ))
    .is_match(text)
}

/// Whether a message states a liking. It may be for this task only, so it counts only from a user who is named.
pub fn states_wish(text: &str) -> bool {
    pattern!(r"(?i-u)\b(?:i|we) (?:prefer|always|never)\b|(?u:我更喜欢|我偏好|我习惯)").is_match(text)
}

/// Whether a reply to the agent puts it right. "No, thank you" does not.
pub fn corrects(text: &str) -> bool {
    let is_polite_no =
        pattern!(r"(?i)\A\s*no\W+(?:thanks|thank you|that\W+(?:s |is |ll be |will be )(?:all|it|everything))");
    !is_polite_no.is_match(text)
        && pattern!(concat!(
            r"(?i-u)\A\s*(?:no|nope|actually|stop|wait)\s*[,.!:;-]|\b(?:wrong|incorrect|mistake|instead|rather than)\b",
            r"|\bnot (?:right|correct|what)\b|, not \w|\bi (?:meant|said|told you)\b|\bshould(?:n(?u:\W)+t| not)? have\b",
            r"|\b(?:don(?u:\W)+t|do not) use\b|\byou (?:forgot|missed)\b|(?u:不对|错了|不是|应该|不要|别用|改用|改成)"
        ))
        .is_match(text)
}
