//! What a conversation has been told and still has in its context: what not to repeat, and what to take back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ttse_host_api::{Item, Recall, Scope};

use crate::asset::{Asset, AssetId, Check, Status, wording};
use crate::bank::{Shelf, Workspace};
use crate::text::head;

/// More than a context window keeps between two compactions.
const MOST_TOLD: usize = 192;
/// The rest wait for the next prompt.
const MOST_TAKEN_BACK: usize = 8;
/// Enough of a statement for its reader to recognise it.
const QUOTED_BYTES: usize = 240;
const OPENING: &str = "Told earlier in this conversation, and since proved wrong or withdrawn:\n";

/// The assets as they were when they were told, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Told(Vec<Asset>);

impl Told {
    pub fn add(&mut self, workspace: &Workspace, items: &[Item]) {
        let shelf = workspace.shelf.read();
        for asset in items.iter().filter_map(|item| shelf.get(&AssetId(item.id.clone()))) {
            self.0.retain(|earlier| earlier.id != asset.id);
            crate::asset::push_bounded(&mut self.0, statement(asset), MOST_TOLD);
        }
    }

    /// What a task in this workspace knows before it is told anything.
    pub fn known(&self, scope: &Scope) -> Recall {
        let items = self.0.iter().filter(|asset| asset.is_visible_to(scope)).map(Asset::item).collect();
        Recall { items, ..Recall::default() }
    }

    /// Forgets what no longer holds, and returns the block that says so.
    pub fn take_back(&mut self, workspace: &Workspace, scope: &Scope) -> Option<String> {
        let withheld = workspace.withheld.lock().clone();
        let shelf = workspace.shelf.read();
        let mut lines = Vec::new();
        self.0.retain_mut(|then| {
            if !then.is_visible_to(scope) || !workspace.is_loaded() || lines.len() >= MOST_TAKEN_BACK {
                return true;
            }
            // What was erased is not quoted once more.
            let Some(now) = successor(then, &shelf, scope) else { return false };
            let correction = correction(then, now, withheld.contains(&now.id));
            // Another branch's copy, or a new version in the same words, is no news.
            if then.text == now.text {
                *then = statement(now);
            }
            correction.map(|line| lines.push(format!("- {line}\n"))).is_none()
        });
        (!lines.is_empty()).then(|| format!("{OPENING}{}", lines.concat()))
    }
}

/// An asset without what only learning needs.
fn statement(asset: &Asset) -> Asset {
    Asset { witnesses: Vec::new(), cues: Vec::new(), ..asset.clone() }
}

/// The asset that now speaks of the same thing.
fn successor<'a>(then: &Asset, shelf: &'a Shelf, scope: &Scope) -> Option<&'a Arc<Asset>> {
    match then.test() {
        Some(Check::Listing(listing)) => shelf.find(listing.place.key(None), scope),
        Some(Check::DeadEnd(dead_end)) => shelf.find(dead_end.place.key(Some(&dead_end.name)), scope),
        _ => shelf.get(&then.id),
    }
}

/// How a statement has turned out wrong. One that has only gained detail has not.
fn correction(then: &Asset, now: &Asset, is_withheld: bool) -> Option<String> {
    if let (Some(before), Some(after)) = (then.listing(), now.listing()) {
        let is_gone = |name: &&String| after.member(name).is_none() || after.suspects.contains(name);
        let gone: Vec<&String> = before.known().map(|member| &member.name).filter(is_gone).collect();
        if !gone.is_empty() {
            let names = wording::names(gone.into_iter().take(MOST_TAKEN_BACK));
            return Some(format!("{} no longer has {names}", wording::container(&before.place)));
        }
    }
    let is_rewritten = then.text != now.text && matches!(now.test(), None | Some(Check::Routine(_)));
    (now.status != Status::Active || is_withheld || is_rewritten)
        .then(|| format!("No longer holds: {}", wording::inert(head(&then.text, QUOTED_BYTES)).replace('\n', " ")))
}
