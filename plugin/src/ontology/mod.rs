//! A domain's concepts and hard rules, which bound both what an agent does and what the rail may learn.
//!
//! | question | files |
//! |---|---|
//! | What are the rules? | `pack`, `validate`, `rules`, `packs`, `watch` |
//! | May the agent do this? | `guard`, `conduct`, `succeeded`, `briefing`, `answer`, `claims`, `review`, `ruling`, `breach` |
//! | May the rail learn this? | `admission`, `gate`, `prose`, `recheck` |
//! | What is kept of it? | `denial`, `escalation` |

mod admission;
mod answer;
mod breach;
mod briefing;
mod claims;
mod conduct;
pub mod denial;
pub mod escalation;
mod gate;
mod guard;
pub mod pack;
mod packs;
mod procedure;
mod prose;
mod recheck;
pub mod review;
mod rules;
mod ruling;
mod succeeded;
mod validate;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

pub use admission::{Refusal, refused_by};
pub use breach::Breach;
pub use gate::PlannedCall;
pub use guard::Guard;
pub use packs::Packs;
pub use recheck::recheck_assets;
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

    /// Changes whenever a pack in force does.
    fn digest(&self) -> String {
        self.packs().map(|rules| rules.digest.to_hex()[..16].to_owned()).collect()
    }

    /// Why a configured pack has never loaded. Its rules are unknown, so nothing can be said to keep them.
    pub fn unloaded(&self) -> Option<&str> {
        self.files.iter().find(|file| file.rules.is_none())?.error.as_deref()
    }
}
