//! Why each asset is in a request's prompt, or is not. It asks recall itself, so it cannot disagree with it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use ttse_host_api::Recall;

use super::rank::{self, Audience};
use super::{Meanings, Query, fuse, recall_near};
use crate::asset::{Asset, AssetId, Check, Status, terms};
use crate::bank::{Shelf, Workspace};

/// Below so many near misses, a match is chance.
const MOST_LEFT_OUT: usize = 25;
/// The index holds only active assets. Of the others, the latest so many are read, and the best few listed.
const INACTIVE_READ: usize = 1_000;
const MOST_INACTIVE: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Why {
    Pinned,
    /// It shares words with the request.
    Named,
    /// Requests like this one needed it, or it is near in meaning.
    Alike,
    /// The skill or playbook for this kind of task.
    Procedure,
    /// It belongs with a match, as a table does with its database.
    Companion,
    OverBudget,
    NotActive(Status),
    OtherScope,
    /// `inject_kinds` leaves its kind out.
    KindNotInjected,
    /// An asset of a narrower scope speaks of the same thing.
    Overridden,
    /// It is told as a warning or a note, when a call meets it.
    KeptForTheCall,
    WeakMatch,
    Outranked,
}

#[derive(Debug)]
pub struct Explained {
    pub recall: Recall,
    pub told: Vec<(Arc<Asset>, Why)>,
    /// The best matches that are not in the prompt.
    pub left_out: Vec<(Arc<Asset>, Why)>,
}

/// As [`super::hybrid`], with the reasons.
pub fn explain(meanings: Option<&Arc<Meanings>>, workspace: &Arc<Workspace>, query: &Query) -> Explained {
    let nearness = meanings.map(|meanings| meanings.near(workspace, query.text)).unwrap_or_default();
    let recall = recall_near(workspace, query, &nearness);
    let uncut = recall_near(workspace, &Query { budget_chars: usize::MAX, ..*query }, &nearness);
    let (terms, withheld) = (terms::of_request(query.text), workspace.withheld.lock().clone());
    let shelf = workspace.shelf.read();
    let Some(index) = workspace.index.read().clone() else {
        return Explained { recall, told: Vec::new(), left_out: Vec::new() };
    };
    let audience = Audience { shelf: &shelf, query, withheld: &withheld };
    let ranked = fuse::fuse(rank::rank(&index, &audience, &terms), &nearness, &audience);
    let is_related = |asset: &Asset| ranked.iter().any(|it| it.is_related && it.asset.id == asset.id);
    let assets = |recall: &Recall| -> Vec<&Arc<Asset>> {
        recall.items.iter().filter_map(|item| shelf.get(&AssetId(item.id.clone()))).collect()
    };
    let (told, wanted) = (assets(&recall), assets(&uncut));

    let why_in = |asset: &Asset| match () {
        _ if asset.pinned => Why::Pinned,
        _ if asset.kind.is_procedure() => Why::Procedure,
        _ if !is_related(asset) => Why::Companion,
        _ if terms::of_request(&asset.text).iter().any(|term| terms.contains(term)) => Why::Named,
        _ => Why::Alike,
    };
    let why_out = |asset: &Asset| match asset.test() {
        _ if wanted.iter().any(|it| it.id == asset.id) => Why::OverBudget,
        _ if !asset.is_visible_to(query.scope) => Why::OtherScope,
        _ if asset.status != Status::Active => Why::NotActive(asset.status),
        _ if !query.kinds.contains(&asset.kind) => Why::KindNotInjected,
        _ if !audience.may_see(asset) => Why::Overridden,
        Some(Check::DeadEnd(_) | Check::Recovery(_)) => Why::KeptForTheCall,
        _ if is_related(asset) => Why::Outranked,
        _ => Why::WeakMatch,
    };
    let mut hits = BinaryHeap::from(index.search(&terms).unwrap_or_default());
    let best = std::iter::from_fn(|| hits.pop()).map(|hit| shelf.at(hit.slot));
    let mut seen: rustc_hash::FxHashSet<&AssetId> = told.iter().map(|asset| &asset.id).collect();
    let left_out = wanted
        .iter()
        .copied()
        .chain(inactive(&shelf, &terms))
        .chain(best)
        .filter(|asset| seen.insert(&asset.id))
        .take(MOST_LEFT_OUT);
    Explained {
        left_out: left_out.map(|asset| (asset.clone(), why_out(asset))).collect(),
        told: told.iter().map(|asset| (Arc::clone(asset), why_in(asset))).collect(),
        recall,
    }
}

/// The assets that are not active and share terms with a request, those with the most first.
fn inactive<'a>(shelf: &'a Shelf, request: &[u32]) -> Vec<&'a Arc<Asset>> {
    let mut found: Vec<_> = shelf.all().iter().filter(|asset| asset.status != Status::Active).collect();
    found.sort_by_key(|asset| (!asset.held, Reverse(asset.seen_at)));
    let mut analyzer = terms::Analyzer::default();
    let matched = found.into_iter().take(INACTIVE_READ).map(|asset| {
        let mut own = Vec::new();
        analyzer.add(&asset.text, &mut own);
        (request.iter().filter(|term| own.contains(term)).count(), asset)
    });
    let mut matched: Vec<_> = matched.filter(|(shared, _)| *shared > 0).collect();
    matched.sort_by_key(|(shared, _)| Reverse(*shared));
    matched.into_iter().take(MOST_INACTIVE).map(|(_, asset)| asset).collect()
}
