//! A domain's concepts and hard rules, which bound both what an agent does and what the rail may learn.

mod answer;
mod breach;
mod briefing;
mod claims;
mod conduct;
mod gate;
pub mod pack;
mod packs;
mod prose;
pub mod review;
mod rules;
mod ruling;
mod validate;

use std::path::PathBuf;
use std::sync::Arc;

pub use breach::Breach;
pub use conduct::{Checked, Conduct, Succeeded};
pub use gate::PlannedCall;
pub use packs::Packs;
pub use rules::Rules;
pub use ruling::Ruling;
pub use validate::{Finding, Severity, unresolved_tools};

/// The configured packs at one moment. With none, it allows everything.
#[derive(Debug, Default)]
pub struct Ontology {
    pub files: Vec<PackFile>,
}

/// One configured pack.
#[derive(Debug, Clone)]
pub struct PackFile {
    pub path: PathBuf,
    /// Its last good version, if it ever had one.
    pub rules: Option<Arc<Rules>>,
    /// Why it does not load as it is now: the file, the place and the cause.
    pub error: Option<String>,
}

impl Ontology {
    /// The packs in force.
    pub fn packs(&self) -> impl Iterator<Item = &Rules> {
        self.files.iter().filter_map(|file| file.rules.as_deref())
    }

    /// The pack that a [`Breach::rule`] belongs to.
    pub fn pack_of(&self, rule: &str) -> Option<&Rules> {
        self.packs().find(|rules| rule.strip_prefix(&rules.pack.pack_id).is_some_and(|rest| rest.starts_with('/')))
    }

    /// Why a configured pack has never loaded. Its rules are unknown, so nothing can be said to keep them.
    pub fn unloaded(&self) -> Option<&str> {
        self.files.iter().find(|file| file.rules.is_none())?.error.as_deref()
    }
}
