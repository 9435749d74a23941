//! Where the ontology's guard meets experience in a hook. Experience fails open, and the guard fails closed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ttse_host_api::Recall;

use super::Abilities;
use crate::bank::Bank;
use crate::config::{Config, ConfigError};
use crate::ontology::{Guard, Ruling};
use crate::services::llm::Llm;

pub enum Guarding {
    Unasked,
    On(Box<Guard>),
    /// A guard was asked for in a configuration that cannot be used.
    Impossible(String),
}

impl Guarding {
    pub fn open(config: Arc<Config>, bank: Option<Arc<Bank>>, llm: impl FnOnce() -> Option<Llm>) -> Self {
        if config.asks_for_guard() { Self::On(Box::new(Guard::open(config, bank, llm()))) } else { Self::Unasked }
    }

    pub fn misconfigured(error: &ConfigError) -> Self {
        if error.asked_for_guard() { Self::Impossible(error.to_string()) } else { Self::Unasked }
    }

    pub fn is_asked_for(&self) -> bool {
        !matches!(self, Self::Unasked)
    }

    /// Runs a hook that gives no verdict.
    pub fn run<R: Default>(&self, hook: impl FnOnce(&Guard) -> R) -> R {
        match self {
            Self::On(guard) => catch_unwind(AssertUnwindSafe(|| hook(guard))).unwrap_or_default(),
            Self::Unasked | Self::Impossible(_) => R::default(),
        }
    }

    /// Runs a hook that gives a verdict.
    pub fn judge(&self, hook: impl FnOnce(&Guard) -> Ruling) -> Ruling {
        match self {
            Self::Unasked => Ruling::default(),
            Self::On(guard) => catch_unwind(AssertUnwindSafe(|| hook(guard)))
                .unwrap_or_else(|_| Ruling::unchecked("the check itself failed")),
            Self::Impossible(why) => Ruling::unchecked(why),
        }
    }

    /// What this host keeps the guard from doing.
    fn shortfall(&self, abilities: Abilities) -> Option<&'static str> {
        match self {
            Self::On(_) if !abilities.gates => {
                Some("the ontology CANNOT be enforced, because the host lacks tool_gate")
            }
            Self::On(_) if !abilities.reports => {
                Some("no prerequisite of the ontology can be met, because the host lacks tool_events")
            }
            _ => None,
        }
    }

    /// Logs the shortfall, if there is one.
    pub fn complain(&self, abilities: Abilities) {
        self.shortfall(abilities).into_iter().for_each(|shortfall| tracing::error!("{shortfall}"));
    }

    /// The rail's `reason`, with how the guard stands.
    pub fn explain(&self, reason: &str, abilities: Abilities) -> String {
        let standing = match self {
            Self::Unasked => return reason.to_owned(),
            Self::Impossible(_) => "tool calls are denied, because ontology packs are configured".to_owned(),
            Self::On(guard) => self.shortfall(abilities).map_or_else(|| guard.standing(), str::to_owned),
        };
        format!("{reason}; {standing}")
    }
}

/// Both texts, the first one first.
pub fn joined(first: Option<String>, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).filter(|text| !text.is_empty()).reduce(|first, second| first + "\n" + &second)
}

/// The rules go before the experience, since they change less often and hosts cache prompts.
pub fn with_rules(rules: Option<String>, recall: Recall) -> Recall {
    Recall { prompt: joined(rules, Some(recall.prompt)).unwrap_or_default(), ..recall }
}
