//! One task's evidence, and the rules that read it: what a call names, what a result shows, why a call failed.
//!
//! Everything here is plain data. Text is masked before it enters an episode.

pub mod attribution;
mod blame;
pub mod call;
pub mod catalogue;
pub mod checkpoint;
pub mod document;
pub mod escalation;
pub mod exit;
pub mod failure;
pub mod feature;
pub mod feedback;
pub mod figures;
pub mod finding;
mod glossary;
pub mod listing;
pub mod page;
pub mod personal;
pub mod record;
pub mod rows;
pub mod secret;
mod subject;
mod vocabulary;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ttse_host_api::{CallKind, Scope, Usage, Verdict};

use crate::clock::Time;
use crate::text::{digest, head};
use call::{Call, Effect, Language, Position};
use failure::{Cause, Failure};
use finding::Finding;
pub use subject::{Key, Place, Role};

/// A task counts as a success from this score up.
const SUCCESS: f64 = 0.8;

/// Identifies an episode in every bank that it is ever moved to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EpisodeId(pub String);

impl EpisodeId {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }
}

/// Identifies an asset. An episode knows no more of the assets that it met.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AssetId(pub String);

impl std::fmt::Display for AssetId {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

/// One task's evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Episode {
    pub id: EpisodeId,
    /// The host's id for the task.
    pub task: String,
    pub scope: Scope,
    pub conversation: Option<String>,
    pub mode: String,
    /// The tools that the host offered.
    pub tools: Vec<String>,
    /// The actions that succeeded in earlier tasks of the conversation.
    pub earlier_actions: Vec<String>,
    /// The request, then the user's later messages.
    pub turns: Vec<Turn>,
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denials: Vec<Denial>,
    /// The asset versions that the task was shown, in prompts, warnings and notes.
    pub shown: Vec<Shown>,
    /// The characters of all prompts, warnings and notes.
    pub injected_chars: usize,
    pub injected_tokens: u64,
    /// How many calls experience warned of. One that was then not made is no step.
    pub warnings: u32,
    /// The FACTs that its results proved wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrected: Vec<AssetId>,
    /// The share of conversations that were being held out when it began.
    pub holdout: f64,
    /// It was given no experience, to measure the benefit.
    pub held_out: bool,
    /// It was learned from a recording: it ran without the rail, and belongs to neither group of a holdout.
    pub recorded: bool,
    pub score: Option<f64>,
    pub answer: Option<String>,
    pub usage: Option<Usage>,
    /// What was said of it afterwards, oldest first. `score` is already the latest verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub feedback: Vec<feedback::Feedback>,
    /// Which layer is responsible, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribution: Option<attribution::Attribution>,
    pub started_at: Time,
    pub ended_at: Time,
}

/// A message of the user.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    /// How many steps came before it.
    pub after_steps: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub id: AssetId,
    pub version: u32,
}

/// A call or an answer that the ontology denied. A denied call never ran, so it is no step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    /// Absent for an answer.
    pub tool: Option<String>,
    pub args: Value,
    /// The rules that it broke, as `PACK_ID/ID`.
    pub rules: Vec<String>,
    /// What the agent was told.
    pub message: String,
    /// How many steps came before it.
    pub after_steps: usize,
    pub at: Time,
}

/// A call and its result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub tool: String,
    pub kind: CallKind,
    pub args: Value,
    /// What the call does, without its values: a tool, a program, a statement's verb or a route.
    pub action: String,
    pub effect: Effect,
    pub language: Language,
    /// A keyed hash of the whole call, by which an exact repeat is known.
    pub fingerprint: u64,
    /// The start of the result.
    pub output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What the result says about the environment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What it met, if it was a call to a browser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene: Option<page::Scene>,
    /// How many steps had finished when this one began. Later ones ran in parallel with it, and cannot be its cause.
    pub after_steps: usize,
    /// What `pre_tool` said.
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub at: Time,
}

/// How a task ended. Unknown is never success.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Failure,
    Unknown,
}

impl Outcome {
    pub fn of(score: Option<f64>) -> Self {
        match score {
            Some(score) if score >= SUCCESS => Self::Success,
            Some(_) => Self::Failure,
            None => Self::Unknown,
        }
    }
}

impl Episode {
    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.score)
    }

    /// The user's first message.
    pub fn request(&self) -> &str {
        self.turns.first().map_or("", |turn| &turn.text)
    }

    /// Whether the user has named something, in any letter case.
    pub fn asks_for(&self, name: &str) -> bool {
        self.turns.iter().any(|turn| turn.text.to_lowercase().contains(&name.to_lowercase()))
    }

    pub fn was_shown(&self, asset: &AssetId) -> bool {
        self.shown.iter().any(|shown| shown.id == *asset)
    }

    /// Whether its account serves other users too, so that what a tool says of this one is not for all of them.
    pub fn shares_account(&self) -> bool {
        self.scope.account.is_some() && !self.is_private()
    }

    /// Whether what it teaches is told to its own user alone. With no user named, the next task may be anybody's.
    pub fn is_private(&self) -> bool {
        let Scope { user, account, .. } = &self.scope;
        user.is_some() && (account.is_none() || account == user)
    }

    /// Who vouches for this evidence. Tasks of one conversation are one witness.
    pub fn witness(&self) -> u32 {
        digest(self.conversation.as_deref().unwrap_or(&self.id.0))
    }

    /// Cuts what only mining needed, before the episode is stored.
    pub fn compact(&mut self) {
        const STORED_OUTPUT: usize = 2_000;
        for step in &mut self.steps {
            step.output.truncate(step.output.floor_char_boundary(STORED_OUTPUT));
        }
    }
}

impl Step {
    pub fn succeeded(&self) -> bool {
        self.failure.is_none()
    }

    pub fn cause(&self) -> Option<Cause> {
        self.failure.as_ref().map(|failure| failure.cause)
    }

    /// Whether it asked a table for its rows. Their heading may list the columns, but that is not what it was for.
    pub fn selects_rows(&self) -> bool {
        self.action == "SELECT"
    }

    /// Whether it asked which names a place has, and was told.
    pub fn is_lookup(&self) -> bool {
        !self.selects_rows() && self.findings.iter().any(|finding| matches!(finding, Finding::Listed { .. }))
    }

    /// The names that worked in it, each with the places of which one has it.
    pub fn worked(&self) -> impl Iterator<Item = (&[Place], &String)> + Clone {
        self.findings.iter().filter_map(|finding| match finding {
            Finding::Worked { places, name } => Some((&places[..], name)),
            _ => None,
        })
    }

    /// Its call, read again as if the task had not moved to another folder or database.
    pub fn call(&self) -> Call {
        Call::read(&self.tool, &self.args, &Position::default())
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        fn of(value: &Value) -> usize {
            size_of::<Value>()
                + match value {
                    Value::String(text) => text.len(),
                    Value::Array(items) => items.iter().map(of).sum(),
                    Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + of(value)).sum(),
                    _ => 0,
                }
        }
        let names = |finding: &Finding| if let Finding::Listed { names, .. } = finding { names.len() } else { 0 };
        let findings: usize = self.findings.iter().map(|finding| 256 + 48 * names(finding)).sum();
        let scene = self.scene.as_ref().map_or(0, |scene| 64 * scene.features.len());
        size_of::<Self>() + self.output.len() + of(&self.args) + findings + scene
    }

    /// The call on one line: its statement or command, or else its tool and arguments.
    pub fn call_text(&self) -> String {
        match call::main_text(&self.args).filter(|_| self.language != Language::Fields) {
            Some(text) => text.trim().to_owned(),
            None if self.args.as_object().is_none_or(serde_json::Map::is_empty) => self.tool.clone(),
            None => format!("{} {}", self.tool, self.args),
        }
    }

    /// The call and the start of its result, as an asset cites them.
    pub fn excerpt(&self) -> String {
        let excerpt = format!("{} {} → {}", self.tool, head(&self.args.to_string(), 300), head(&self.output, 500));
        call::path::without_queries(&excerpt).into_owned()
    }
}
