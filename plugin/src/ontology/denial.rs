//! Denials as evidence: they are kept in the episode, listed for people, and a rule that keeps denying becomes a TIP.

use serde::Serialize;

use super::{Breach, Ontology, Rules};
use crate::asset::tip::WITNESSES_NEEDED;
use crate::asset::{Asset, Change, Check, Evidence, Kind, Reminder, Stance, Status, scope_of_results, terms};
use crate::bank::{BankError, Ledger};
use crate::episode::{Denial, Episode, EpisodeId};
use crate::text::head;

/// A denial, with where it happened.
#[derive(Debug, Clone, Serialize)]
pub struct Denied {
    pub episode: EpisodeId,
    pub task: String,
    pub workspace: String,
    #[serde(flatten)]
    pub denial: Denial,
}

/// The latest denials in finished tasks, newest first.
pub fn recent(ledger: &mut Ledger, workspace: Option<&str>, most: usize) -> Result<Vec<Denied>, BankError> {
    let episodes: Vec<Episode> = ledger.bodies(
        // Without CROSS, SQLite starts from the episodes and reads them all.
        "SELECT body FROM denials CROSS JOIN episodes
         WHERE id = episode AND body IS NOT NULL AND workspace = coalesce($1, workspace) ORDER BY at DESC LIMIT $2",
        &[workspace.into(), (most as i64).into()],
    )?;
    let mut found = Vec::new();
    for Episode { id, task, scope, denials, .. } in episodes {
        let denied =
            |denial| Denied { episode: id.clone(), task: task.clone(), workspace: scope.workspace.clone(), denial };
        found.extend(denials.into_iter().map(denied));
    }
    found.sort_by_key(|denied| std::cmp::Reverse(denied.denial.at));
    found.truncate(most);
    Ok(found)
}

/// Learns from an episode's denials.
pub fn learn(ledger: &mut Ledger, episode: &Episode) -> Result<(), BankError> {
    let Some(last) = episode.denials.last() else { return Ok(()) };
    let ontology = ledger.ontology();
    let params = [episode.id.0.as_str().into(), last.at.0.into()];
    ledger.execute("INSERT INTO denials VALUES ($1, $2) ON CONFLICT DO NOTHING", &params)?;
    for denial in &episode.denials {
        let Some(tool) = &denial.tool else { continue };
        for reminder in denial.rules.iter().filter_map(|rule| ontology.reminder(rule, tool)) {
            remind(ledger, episode, denial, reminder)?;
        }
    }
    Ok(())
}

fn remind(ledger: &mut Ledger, episode: &Episode, denial: &Denial, reminder: Reminder) -> Result<(), BankError> {
    let scope = scope_of_results(&episode.scope, Kind::Tip);
    let fresh = Asset::mined(scope, Check::Reminder(reminder), Status::Candidate, denial.at);
    let old = ledger.asset(&fresh.id)?;
    let mut tip = old.clone().unwrap_or(fresh);
    if !tip.count(episode.witness(), Stance::Supports) {
        return Ok(());
    }
    tip.seen_at = denial.at;
    tip.cue(&terms::cues(episode.request()));
    if let Some(turn) = episode.turns.iter().rfind(|turn| turn.after_steps <= denial.after_steps) {
        tip.cue(&terms::cues(&turn.text));
    }
    if !tip.held && tip.support >= WITNESSES_NEEDED && matches!(tip.status, Status::Candidate | Status::Retired) {
        (tip.status, tip.reason) = (Status::Active, None);
    }
    // The arguments are one user's, and the TIP may be many users'.
    let (excerpt, episode, at) = (head(&denial.message, 500).to_owned(), Some(episode.id.clone()), denial.at);
    ledger.cite(&tip.id, &Evidence { stance: Stance::Supports, episode: episode.clone(), excerpt, at })?;
    if old.is_some_and(|old| old.status == tip.status) {
        return ledger.save(&tip);
    }
    let change = Change { cause: "the rule denied a call".to_owned(), by: "learning".to_owned(), episode, at };
    ledger.revise(tip, change).map(drop)
}

impl Ontology {
    /// A constraint's reminder, as the pack now words it. A workflow's rules are injected whenever they apply.
    fn reminder(&self, rule: &str, tool: &str) -> Option<Reminder> {
        let rules: &Rules = self.pack_of(rule)?;
        let id = &rule[rules.pack.pack_id.len() + 1..];
        let (constraint, _) = rules.on_tool(tool).find(|(constraint, _)| constraint.id == id)?;
        let mut advice = format!("{} {}", constraint.message, constraint.suggestion).trim().to_owned();
        if constraint.prerequisite_tools.iter().any(|tool| !advice.contains(tool)) {
            advice += &format!(" First call {}.", constraint.prerequisite_tools.join(", "));
        }
        Some(Reminder { rule: rule.to_owned(), tool: tool.to_owned(), advice })
    }

    /// A reminder of a rule that is gone, or reworded, would mislead.
    pub(super) fn admit_reminder(&self, reminder: &Reminder) -> Result<(), Breach> {
        match self.pack_of(&reminder.rule) {
            Some(rules) if self.reminder(&reminder.rule, &reminder.tool).as_ref() != Some(reminder) => Err(Breach {
                rule: reminder.rule.clone(),
                ..rules.breach("", "The pack no longer has this rule in these words.", "")
            }),
            _ => Ok(()),
        }
    }
}
