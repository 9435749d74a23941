//! The check of a TIP that recovers from an error.

use serde::{Deserialize, Serialize};

use super::push_bounded;
use crate::episode::feature::Feature;
use crate::episode::record;

/// A recovery is believed once this many separate conversations show it, so that luck is not learned.
pub const WITNESSES_NEEDED: u32 = 2;
/// One failure of a TIP may be chance.
const FAILURES_TO_JUDGE: usize = 2;
const TRIALS: usize = 12;
/// A warning ahead of the error must have been right this many times for each time that it was wrong.
const RIGHT_PER_WRONG: u32 = 9;

/// What turned a failed call into one that worked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// Another action, before the same call.
    First(String),
    /// An argument added or changed, to this value or form if it was the same each time.
    Set {
        key: String,
        to: Option<String>,
    },
    Omit(String),
    /// Words of a command taken out and put in.
    Reword {
        from: Vec<String>,
        to: Vec<String>,
    },
    /// The dialog in front closed, by this control if it was the same each time.
    Close {
        by: Option<String>,
    },
    /// One control used, to bring another into view.
    Open {
        opener: String,
        to_reach: String,
    },
}

/// When a tool fails in this way, do this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    pub tool: String,
    /// The action that failed, if it was always the same.
    pub action: Option<String>,
    pub signature: String,
    pub remedy: Remedy,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<Feature>,
    /// The latest times that it was followed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
    /// Of the calls that went without the remedy, how many met the error and how many worked.
    #[serde(default)]
    pub unremedied: (u32, u32),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub worked: bool,
    pub features: Vec<Feature>,
}

/// What its trials say of a TIP.
#[derive(Debug, PartialEq)]
pub enum Judgement {
    Stands,
    Narrowed,
    Fails,
}

impl Remedy {
    /// Whether its condition shows on a page, before any call has failed.
    pub fn is_due_on_sight(&self) -> bool {
        matches!(self, Self::Close { .. } | Self::Open { .. })
    }

    /// Whether a call with these features goes without the remedy. `None` if that cannot be seen beforehand.
    pub fn is_lacking(&self, features: &[Feature]) -> Option<bool> {
        let has = |feature: Feature| features.contains(&feature);
        let says = |word: &String| has(Feature::Says(word.clone()));
        match self {
            Self::First(action) => Some(!has(Feature::After(action.clone()))),
            Self::Set { key, .. } if !has(Feature::Has(key.clone())) => Some(true),
            Self::Set { key, to: Some(to) } if record::is_catalogue_value(to) => {
                Some(!has(Feature::Is(key.clone(), to.clone())))
            }
            Self::Set { .. } => None,
            Self::Close { .. } => Some(has(Feature::Covered)),
            Self::Open { .. } => None,
            Self::Omit(key) => Some(has(Feature::Has(key.clone()))),
            Self::Reword { from, to } => Some(from.iter().all(says) && (to.is_empty() || !to.iter().all(says))),
        }
    }
}

impl Recovery {
    /// As one task shows it, before any trial.
    pub fn new(tool: &str, action: &str, signature: &str, remedy: Remedy) -> Self {
        let (tool, action, signature) = (tool.to_owned(), Some(action.to_owned()), signature.to_owned());
        Self { tool, action, signature, remedy, unless: Vec::new(), trials: Vec::new(), unremedied: (0, 0) }
    }

    pub fn identity(&self) -> String {
        let remedy = match &self.remedy {
            Remedy::Set { key, .. } => &Remedy::Set { key: key.clone(), to: None },
            Remedy::Close { .. } => &Remedy::Close { by: None },
            other => other,
        };
        serde_json::json!([self.tool, self.signature, remedy]).to_string()
    }

    pub fn is_excepted(&self, features: &[Feature]) -> bool {
        self.unless.iter().any(|exception| features.contains(exception))
    }

    /// Whether it bears on an action. A dialog is in the way of any.
    pub fn is_about(&self, action: &str) -> bool {
        self.action.as_deref() == Some(action) || matches!(self.remedy, Remedy::Close { .. })
    }

    /// Whether a call is of the kind that meets the error.
    pub fn is_at_risk(&self, action: &str, features: &[Feature]) -> bool {
        self.is_about(action) && self.remedy.is_lacking(features) == Some(true) && !self.is_excepted(features)
    }

    /// Whether going without the remedy fails so reliably that it is worth a warning: the recovery is a pitfall.
    pub fn is_pitfall(&self) -> bool {
        let (failed, worked) = self.unremedied;
        failed >= WITNESSES_NEEDED && failed >= worked.saturating_mul(RIGHT_PER_WRONG)
    }

    /// Whether it can help before the error has happened. Otherwise it arrives as the note on the error.
    pub fn is_preventive(&self, support: u32) -> bool {
        /// An error that this many tasks met is worth naming in advance, even with no sure way around it.
        const COMMON: u32 = 5;
        match &self.remedy {
            Remedy::Set { to: None, .. } => self.is_pitfall() || support >= COMMON,
            Remedy::Reword { from, .. } => self.is_pitfall() || !from.is_empty(),
            _ => true,
        }
    }

    /// Records a time that the TIP was followed. If one feature separates its failures from its successes, that
    /// becomes an exception; if none does and it fails as often as it works, it has had its day.
    pub fn judge(&mut self, trial: Trial) -> Judgement {
        push_bounded(&mut self.trials, trial, TRIALS);
        let (successes, failures): (Vec<&Trial>, Vec<&Trial>) = self.trials.iter().partition(|trial| trial.worked);
        if failures.len() < FAILURES_TO_JUDGE {
            return Judgement::Stands;
        }
        let separates = |feature: &&Feature| {
            failures.iter().all(|trial| trial.features.contains(feature))
                && !successes.iter().any(|trial| trial.features.contains(feature))
        };
        let keeps_failing = self.trials.iter().rev().take(FAILURES_TO_JUDGE + 1).all(|trial| !trial.worked);
        match failures[0].features.iter().find(separates).cloned() {
            Some(exception) if !successes.is_empty() => {
                self.unless.push(exception);
                self.trials.retain(|trial| trial.worked);
                Judgement::Narrowed
            }
            _ if keeps_failing || failures.len() >= successes.len() => Judgement::Fails,
            _ => Judgement::Stands,
        }
    }
}
