//! Before a task: which experience it is told. Code decides what may be shown, BM25 orders it, and the budget cuts it.

mod choose;
pub mod explain;
mod fuse;
mod meaning;
pub(crate) mod procedure;
mod prompt;
mod rank;
pub mod told;
mod toolchain;
mod vectors;

use std::sync::Arc;

use ttse_host_api::{Recall, Scope};

use crate::asset::{Kind, terms};
use crate::bank::Workspace;
use crate::config::Config;
use crate::episode::Shown;
pub use meaning::Meanings;
use meaning::Nearness;

/// A request for experience.
#[derive(Debug, Clone, Copy)]
pub struct Query<'a> {
    pub text: &'a str,
    pub scope: &'a Scope,
    pub kinds: &'a [Kind],
    pub budget_chars: usize,
    pub most_items: usize,
    /// What the task has been told already.
    pub told: &'a [Shown],
    /// The tools that its host offers.
    pub tools: &'a [String],
}

impl<'a> Query<'a> {
    /// For all that the configuration lets a task be told.
    pub fn new(text: &'a str, scope: &'a Scope, config: &'a Config) -> Self {
        let (kinds, budget_chars) = (&config.inject_kinds, config.inject_budget_chars);
        Self { text, scope, kinds, budget_chars, most_items: usize::MAX, told: &[], tools: &[] }
    }
}

/// The prompt for a request. The same bank and request give the same bytes.
pub fn recall(workspace: &Workspace, query: &Query) -> Recall {
    recall_near(workspace, query, &Nearness::default())
}

/// As [`recall`], and by meaning too where there is an embedder that works.
pub fn hybrid(meanings: Option<&Arc<Meanings>>, workspace: &Arc<Workspace>, query: &Query) -> Recall {
    recall_near(workspace, query, &meanings.map(|meanings| meanings.near(workspace, query.text)).unwrap_or_default())
}

fn recall_near(workspace: &Workspace, query: &Query, nearness: &Nearness) -> Recall {
    let terms = terms::of_request(query.text);
    let withheld = workspace.withheld.lock().clone();
    let shelf = workspace.shelf.read();
    let Some(index) = workspace.index.read().clone() else { return Recall::default() };
    let audience = rank::Audience { shelf: &shelf, query, withheld: &withheld };
    let ranked = fuse::fuse(rank::rank(&index, &audience, &terms), nearness, &audience);
    let (mut chosen, procedures) = (choose::choose(&audience, &ranked), procedure::choose(&audience, &terms));
    let after_pinned = chosen.iter().take_while(|asset| asset.pinned).count();
    chosen.splice(after_pinned..after_pinned, &procedures);
    prompt::write(&chosen, query, &terms)
}
