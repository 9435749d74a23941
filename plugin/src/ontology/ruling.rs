//! From broken rules to a verdict, and to advice that gets firmer each time a rule is broken again.

use rustc_hash::FxHashMap;
use ttse_host_api::{Advice, Verdict};

use super::Ontology;
use super::breach::Breach;
use super::review::Vote;

/// An agent repairs a few things at a time, and meets the others on its next try.
const MAX_BREACHES: usize = 5;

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

    pub fn denies(&self) -> bool {
        self.advice.verdict == Verdict::Deny
    }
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
        let mut enforced: Vec<_> = breaches.iter().filter(|it| it.is_enforced()).map(|it| &it.rule).collect();
        enforced.sort();
        enforced.dedup();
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
