//! From broken rules to a verdict, and to advice that gets firmer each time a rule is broken again.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use ttse_host_api::{Advice, Verdict};

use super::Ontology;
use super::breach::{Breach, MAX_BREACHES};
use super::review::{Choice, Vote};
use crate::asset::wording::quoted;

pub(super) const AWAITS_A_PERSON: &str = "This answer is held, and awaits a person's decision. Do not send it.";

/// The guard's decision on a call or an answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ruling {
    pub advice: Advice,
    /// Enforced rules first.
    pub breaches: Vec<Breach>,
    /// Why a person must now decide on the answer. Empty if nobody need be asked.
    pub escalated: Vec<Vote>,
}

impl Ruling {
    pub(super) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { advice: Advice { verdict, message: message.into() }, ..Self::default() }
    }

    /// The denial of a call or an answer that the guard could not judge.
    pub fn unchecked(why: &str) -> Self {
        Self::new(
            Verdict::Deny,
            format!("This cannot be checked against the configured ontology, so it is denied: {why}"),
        )
    }

    pub(super) fn revise(votes: &[Vote]) -> Self {
        Self::new(Verdict::Deny, format!("Revise this answer; you may do so once.{}", objections(votes)))
    }

    pub(super) fn held(votes: Vec<Vote>) -> Self {
        let ruling = Self::new(Verdict::Deny, format!("{AWAITS_A_PERSON}{}", objections(&votes)));
        Self { escalated: votes, ..ruling }
    }

    pub fn denies(&self) -> bool {
        self.advice.verdict == Verdict::Deny
    }
}

/// Reviewers have read tools' text, so their words are quoted.
fn objections(votes: &[Vote]) -> String {
    let reasons: BTreeSet<_> = votes.iter().filter(|it| it.vote != Choice::Pass).map(|it| &it.reason).collect();
    reasons.into_iter().map(|reason| format!("\n- Review: {}", quoted(reason))).collect()
}

/// How hard an agent is pressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pressure {
    Repair,
    Rethink,
    Stop,
}

/// How often each rule has denied one task.
#[derive(Debug, Default)]
pub(super) struct Denials(FxHashMap<String, u32>);

impl Denials {
    /// Counts the breaches, and says what they lead to. `what` is "call" or "answer".
    pub(super) fn rule(&mut self, ontology: &Ontology, what: &str, mut breaches: Vec<Breach>) -> (Ruling, Pressure) {
        if breaches.is_empty() {
            return (Ruling::default(), Pressure::Repair);
        }
        breaches.sort_by_key(|breach| !breach.is_enforced());
        breaches.dedup();
        breaches.truncate(MAX_BREACHES);
        let enforced: BTreeSet<_> = breaches.iter().filter(|it| it.is_enforced()).map(|it| &it.rule).collect();
        let worst = enforced.into_iter().map(|rule| self.count(ontology, rule)).max();

        let (verdict, mut message) = match worst {
            Some(_) => (Verdict::Deny, format!("This {what} is denied by the domain's rules:")),
            None => (Verdict::Warn, format!("This {what} is allowed, but goes against the domain's rules:")),
        };
        breaches.iter().for_each(|breach| message += &format!("\n- {breach}"));
        match worst {
            None | Some((Pressure::Repair, _)) => {}
            Some((Pressure::Rethink, times)) => {
                message += &format!(
                    "\nThat is denial {times} by the same rule. Repeating the {what} cannot work: do what the rule asks \
                     first, or change your approach."
                );
            }
            Some((Pressure::Stop, times)) => {
                message += &format!("\nThat is denial {times} by the same rule. Stop, and ask a person how to go on.");
            }
        }
        (Ruling { breaches, ..Ruling::new(verdict, message) }, worst.map_or(Pressure::Repair, |it| it.0))
    }

    fn count(&mut self, ontology: &Ontology, rule: &str) -> (Pressure, u32) {
        let times = self.0.entry(rule.to_owned()).or_default();
        *times += 1;
        let config = ontology.pack_of(rule).map(|rules| rules.pack.config.clone()).unwrap_or_default();
        let pressure = if *times >= config.circuit_breaker_threshold {
            Pressure::Stop
        } else if *times >= config.repeated_denial_threshold {
            Pressure::Rethink
        } else {
            Pressure::Repair
        };
        (pressure, *times)
    }
}
