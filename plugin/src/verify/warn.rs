//! Before a call: why experience expects it to fail.

use std::sync::Arc;

use ttse_host_api::Scope;

use crate::asset::{Asset, Check, Kind, Status, wording};
use crate::bank::Shelf;
use crate::bank::draft::Draft;
use crate::clock::Time;
use crate::episode::call::{Call, Language, Mention, Usage, argument};
use crate::episode::feature::Feature;
use crate::episode::{Key, Place, Role};

/// More reasons than this would not be read.
const MOST_REASONS: usize = 3;

/// Something to tell the agent, and the assets that say so.
#[derive(Debug)]
pub struct Remarks {
    kinds: Arc<[Kind]>,
    pub sentences: Vec<String>,
    pub assets: Vec<Arc<Asset>>,
}

impl Remarks {
    /// Takes only what assets of these kinds say.
    pub fn of(kinds: &Arc<[Kind]>) -> Self {
        Self { kinds: kinds.clone(), sentences: Vec::new(), assets: Vec::new() }
    }

    /// A sentence without an asset tells what a result showed, and so counts as a FACT.
    pub fn add(&mut self, sentence: String, asset: Option<&Arc<Asset>>) {
        let is_wanted = self.kinds.contains(&asset.map_or(Kind::Fact, |asset| asset.kind));
        if is_wanted && self.sentences.len() < MOST_REASONS && !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
            self.assets.extend(asset.cloned());
        }
    }
}

/// What a task knows: the bank, and what it has seen itself.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub shelf: &'a Shelf,
    pub draft: &'a Draft,
    pub scope: &'a Scope,
}

/// When a task last did something that could make a missing thing appear.
#[derive(Debug, Default, Clone, Copy)]
pub struct Disturbed {
    pub files: Time,
    pub programs: Time,
}

impl<'a> Knowledge<'a> {
    /// The active listing of a place.
    pub fn listing(self, place: &Place) -> Option<&'a Arc<Asset>> {
        self.draft.find(self.shelf, place.key(None), self.scope).filter(|fact| fact.status == Status::Active)
    }

    /// Moves each value of a call into the place that is known for it in calls about the same subject.
    pub fn narrow(self, call: &mut Call, args: &serde_json::Value) {
        for mention in call.mentions.iter_mut().filter(|mention| mention.role() == Role::Value) {
            let is_known = |place: &Place| {
                [None, Some(mention.name.as_str())]
                    .into_iter()
                    .any(|name| self.draft.find(self.shelf, place.key(name), self.scope).is_some())
            };
            let subjects = argument::subjects(args).filter(|subject| *subject != mention.name);
            if let Some(place) = subjects.map(|subject| mention.places[0].about(subject)).find(is_known) {
                mention.places = vec![place];
            }
        }
    }

    /// A tool's active recoveries, the best first.
    pub fn recoveries(self, tool: &str) -> Vec<(&'a Arc<Asset>, &'a crate::asset::Recovery)> {
        let tips = self.shelf.visible(Key::of(("tool", tool)), self.scope).filter(|tip| tip.status == Status::Active);
        let mut found: Vec<_> = tips
            .filter_map(|tip| match &tip.check {
                Some(Check::Recovery(recovery)) => Some((tip, recovery)),
                _ => None,
            })
            .collect();
        found.sort_by_key(|(tip, _)| (std::cmp::Reverse(tip.support), &tip.id));
        found
    }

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
