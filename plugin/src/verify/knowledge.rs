//! What a running task knows, and the remarks that it is given from that.

use std::sync::Arc;

use ttse_host_api::Scope;

use crate::asset::{Asset, Check, Kind, Recovery, Status};
use crate::bank::Shelf;
use crate::bank::draft::Draft;
use crate::episode::call::{Call, argument};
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
    pub fn recoveries(self, tool: &str) -> Vec<(&'a Arc<Asset>, &'a Recovery)> {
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
}
