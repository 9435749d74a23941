//! Before a call: why experience expects it to fail.

use super::knowledge::{Knowledge, Remarks};
use crate::asset::wording;
use crate::clock::Time;
use crate::episode::Role;
use crate::episode::call::{Call, Language, Mention, Usage};
use crate::episode::feature::Feature;

/// When a task last did something that could make a missing thing appear.
#[derive(Debug, Default, Clone, Copy)]
pub struct Disturbed {
    pub files: Time,
    pub programs: Time,
}

impl Knowledge<'_> {
    /// Adds the names in a call that are known to be missing.
    pub fn dead_ends(self, call: &Call, disturbed: Disturbed, remarks: &mut Remarks) {
        let is_made = |mention: &Mention| {
            call.mentions.iter().any(|other| other.usage == Usage::Creates && other.name == mention.name)
        };
        let is_needed = |mention: &&Mention| match mention.usage {
            Usage::Reads => !is_made(mention),
            Usage::Maybe => mention.role() == Role::Command,
            _ => false,
        };
        for mention in call.mentions.iter().filter(is_needed) {
            let changed_at = match mention.role() {
                Role::File | Role::Command => disturbed.files,
                Role::Value if call.language == Language::Shell => disturbed.files,
                Role::Program => disturbed.programs,
                _ => Time::default(),
            };
            let absent = |place| {
                self.draft
                    .absence(self.shelf, self.scope, place, &mention.name)
                    .filter(|fact| fact.seen_at >= changed_at)
            };
            let Some(facts) = mention.places.iter().map(absent).collect::<Option<Vec<_>>>() else { continue };
            for (place, fact) in mention.places.iter().zip(facts) {
                let lack = if fact.listing().is_some() {
                    wording::lack(place, &mention.name)
                } else {
                    wording::shown(fact, self.scope)
                };
                remarks.add(lack, Some(fact));
            }
            if let [place] = &mention.places[..]
                && let Some(fact) = self.listing(place)
            {
                remarks.add(wording::shown(fact, self.scope), Some(fact));
            }
        }
    }

    /// Adds the pitfall that a call is about to step into.
    pub fn pitfalls(self, tool: &str, action: &str, features: impl FnOnce() -> Vec<Feature>, remarks: &mut Remarks) {
        let mut pitfalls = self.recoveries(tool);
        pitfalls.retain(|(_, recovery)| recovery.is_pitfall() && recovery.is_about(action));
        if !pitfalls.is_empty() {
            let features = features();
            for (tip, _) in pitfalls.into_iter().filter(|(_, recovery)| recovery.is_at_risk(action, &features)) {
                remarks.add(wording::shown(tip, self.scope), Some(tip));
            }
        }
    }
}
