//! Which assets a task may be shown, and how well each matches its request.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Query;
use crate::asset::{Asset, AssetId, Check, Status};
use crate::bank::Shelf;
use crate::bank::index::{Hit, Index};

/// More than any budget has room for.
const CANDIDATES: usize = 64;
/// In a request of more terms than this, one shared with a sentence is chance.
const SHORT_REQUEST: usize = 12;
/// The share of a request's terms that earlier requests must hold, for an asset that it does not name.
const CUE_COVERAGE: f32 = 0.4;
/// With this many terms in common, a smaller share will do.
const SEVERAL: usize = 3;
const CUE_COVERAGE_OF_SEVERAL: f32 = CUE_COVERAGE / 1.5;
/// What is left of the score of an asset that no check can test.
const UNVERIFIED: f32 = 0.8;

/// The task that is being told.
pub struct Audience<'a> {
    pub shelf: &'a Shelf,
    pub query: &'a Query<'a>,
    pub withheld: &'a FxHashSet<AssetId>,
}

pub struct Candidate<'a> {
    pub asset: &'a Arc<Asset>,
    pub score: f32,
    /// The share of the request's terms that the requests that needed it also held.
    pub likeness: f32,
    /// Whether the match is reason enough to show it.
    pub is_related: bool,
}

impl Audience<'_> {
    /// Scope and status, and the narrower scope's word where two assets are about one thing.
    pub fn may_see(&self, asset: &Asset) -> bool {
        let speaks = |key| self.shelf.find(key, self.query.scope).is_some_and(|winner| winner.id == asset.id);
        asset.status == Status::Active
            && asset.is_visible_to(self.query.scope)
            && self.query.kinds.contains(&asset.kind)
            && !self.withheld.contains(&asset.id)
            && !self.shelf.is_overridden(asset, self.query.scope)
            && match &asset.check {
                Some(Check::Listing(listing)) => speaks(listing.place.key(None)),
                Some(Check::DeadEnd(dead_end)) => speaks(dead_end.place.key(Some(&dead_end.name))),
                _ => true,
            }
    }
}

/// The best matches that the audience may see, best first.
pub fn rank<'a>(index: &Index, audience: &Audience<'a>, terms: &[u32]) -> Vec<Candidate<'a>> {
    let mut hits = BinaryHeap::from(index.search(terms).unwrap_or_default());
    let candidate = |hit: Hit| {
        let asset = audience.shelf.at(hit.slot);
        let [in_text, in_cues] = hit.matched.map(usize::from);
        let likeness = in_cues as f32 / terms.len() as f32;
        let is_named = in_text > usize::from(asset.test().is_none() && terms.len() > SHORT_REQUEST);
        let is_related =
            is_named || likeness >= CUE_COVERAGE || (in_cues >= SEVERAL && likeness >= CUE_COVERAGE_OF_SEVERAL);
        let score = hit.score as f32 * if asset.test().is_some() { 1.0 } else { UNVERIFIED };
        audience.may_see(asset).then_some(Candidate { asset, score, likeness, is_related })
    };
    let mut ranked: Vec<_> = std::iter::from_fn(|| hits.pop()).filter_map(candidate).take(CANDIDATES).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}
