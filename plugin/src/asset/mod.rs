//! Anything learned or written by a person, with one lifecycle. Plain data and its rules.

pub mod fact;
pub mod playbook;
mod reminder;
pub mod review;
pub mod routine;
pub mod skill;
pub mod terms;
pub mod tip;
pub mod wording;
mod worked;

use serde::{Deserialize, Serialize};
use ttse_host_api::{Item, Scope};

use crate::clock::Time;
pub use crate::episode::AssetId;
use crate::episode::call::routine::Routine;
use crate::episode::{EpisodeId, Key, Role};
pub use fact::{DeadEnd, Listing};
pub use playbook::Playbook;
pub use reminder::Reminder;
pub use skill::{Skill, SkillStep};
pub use tip::Recovery;
pub use worked::WorkedCall;

/// How many recent witnesses an asset remembers, so as to count each once.
const WITNESSES: usize = 16;
/// How many request terms an asset is indexed by.
const CUES: usize = 96;
/// What is left of the confidence of an asset that no check can test.
const UNVERIFIED: f64 = 0.6;
/// What is left of an asset's confidence each time that it fades.
const FADING: f64 = 0.8;

impl AssetId {
    /// Scope, kind and identity give the id, so that equal findings merge.
    pub fn of(scope: &Scope, kind: Kind, identity: &str) -> Self {
        let Scope { workspace, user, account, version } = scope;
        let parts = serde_json::json!([workspace, user, account, version, kind, identity]);
        Self(blake3::hash(parts.to_string().as_bytes()).to_hex()[..14].to_owned())
    }
}

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }
    };
}

vocabulary! {
    Kind {
        /// How the environment is.
        Fact,
        /// When this holds, do that.
        Tip,
        Skill,
        Playbook,
    }
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Fact, Self::Tip, Self::Skill, Self::Playbook];
}

vocabulary! {
    Status {
        /// Too little evidence to be shown.
        Candidate,
        /// Waits for a person.
        Proposed,
        Active,
        /// Contradicted, and not shown until fresh evidence settles it.
        Doubted,
        /// Switched off by a person.
        Disabled,
        Retired,
    }
}

vocabulary! {
    /// Where an asset's text comes from.
    Origin {
        Mined,
        Model,
        Document,
        Agent,
        Person,
    }
}

/// An asset's machine-readable test. Never code to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Listing(Listing),
    DeadEnd(DeadEnd),
    Recovery(Recovery),
    WorkedCall(WorkedCall),
    Reminder(Reminder),
    Routine(Routine),
    Skill(Skill),
    Playbook(Playbook),
}

impl Check {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Listing(_) | Self::DeadEnd(_) => Kind::Fact,
            Self::Recovery(_) | Self::WorkedCall(_) | Self::Reminder(_) | Self::Routine(_) => Kind::Tip,
            Self::Skill(_) => Kind::Skill,
            Self::Playbook(_) => Kind::Playbook,
        }
    }

    /// What the asset is about. With scope and kind, it gives the id.
    pub fn identity(&self) -> String {
        match self {
            Self::Listing(listing) => listing.place.identity(None),
            Self::DeadEnd(dead_end) => dead_end.place.identity(Some(&dead_end.name)),
            Self::Recovery(recovery) => recovery.identity(),
            Self::Routine(routine) => routine.identity(),
            Self::Skill(Skill { name, .. }) | Self::Playbook(Playbook { name, .. }) => name.clone(),
            Self::Reminder(reminder) => reminder.text(),
            Self::WorkedCall(worked) => serde_json::json!([worked.tool, worked.call.to_lowercase()]).to_string(),
        }
    }

    /// The keys that a hook finds the asset by.
    pub fn keys(&self) -> Vec<Key> {
        match self {
            Self::Listing(listing) => {
                let by_source = listing.source.as_ref().map(|source| Key::of(("source", &source.call)));
                [listing.place.key(None)].into_iter().chain(by_source).chain(listing.place.resource_key()).collect()
            }
            Self::DeadEnd(DeadEnd { place, name, .. }) => {
                let among_programs = (place.role == Role::Program).then(|| Key::of(Role::Program));
                let in_toolchain = matches!(place.role, Role::Program | Role::Command).then(routine::toolchain);
                [place.key(Some(name))]
                    .into_iter()
                    .chain(among_programs)
                    .chain(in_toolchain)
                    .chain(place.resource_key())
                    .collect()
            }
            Self::Routine(_) => vec![routine::toolchain()],
            Self::Skill(_) | Self::Playbook(_) => vec![Key::of(self.kind())],
            Self::Recovery(recovery) => {
                let on_sight = recovery.remedy.is_due_on_sight().then(|| Key::of("sight"));
                [Key::of(("tool", &recovery.tool))].into_iter().chain(on_sight).collect()
            }
            Self::WorkedCall(_) | Self::Reminder(_) => Vec::new(),
        }
    }

    /// The text that an agent is shown.
    pub fn text(&self) -> String {
        match self {
            Self::Listing(listing) => wording::listing(listing, |_| false),
            Self::DeadEnd(dead_end) => wording::dead_end(dead_end),
            Self::Skill(skill) => skill.description.clone(),
            Self::Playbook(playbook) => playbook.text(),
            Self::Routine(routine) => routine.text(),
            Self::Recovery(recovery) => wording::recovery(recovery),
            Self::WorkedCall(worked) => wording::worked_call(worked),
            Self::Reminder(reminder) => reminder.text(),
        }
    }
}

/// The current state of an asset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Asset {
    pub id: AssetId,
    /// From 1. Evidence that only adds to the counts makes no new version.
    pub version: u32,
    pub kind: Kind,
    pub status: Status,
    /// An absent user, account or version means any.
    pub scope: Scope,
    pub text: String,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// Shown to every task in its scope.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// A person wrote, disabled or rolled back this version: learning leaves it as it is, and it does not expire.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
    /// The unverified asset of a wider scope that this one corrects, and hides within its own scope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides: Option<AssetId>,
    /// Why it is doubted or retired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many separate conversations bore it out.
    pub support: u32,
    /// How many contradicted it.
    pub conflict: u32,
    /// How many times dreaming has found it unconfirmed since it was last borne out.
    #[serde(default)]
    pub faded: u8,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<u32>,
    /// Hashed terms of the requests that needed it. They find the asset without keeping anyone's words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cues: Vec<u32>,
    /// Its checks and approval, once it has been put before a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Box<review::Review>>,
    pub created_at: Time,
    /// When a result last bore on it.
    pub seen_at: Time,
}

vocabulary! {
    /// What a piece of evidence says of an asset.
    Stance {
        Supports,
        Contradicts,
    }
}

/// A result, or a place in a document, that bears on an asset. It outlives its episode.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub stance: Stance,
    pub episode: Option<EpisodeId>,
    pub excerpt: String,
    pub at: Time,
}

/// Why an asset has a new version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub cause: String,
    /// `learning`, `dream`, or a person's name.
    pub by: String,
    pub episode: Option<EpisodeId>,
    pub at: Time,
}

/// An asset as it once was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    #[serde(flatten)]
    pub change: Change,
    pub asset: Asset,
}

impl Asset {
    /// An active asset with no check. The same text in the same scope is the same asset.
    pub fn prose(kind: Kind, scope: Scope, text: &str, origin: Origin, at: Time) -> Self {
        let identity = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            id: AssetId::of(&scope, kind, &identity),
            version: 1,
            kind,
            status: Status::Active,
            scope,
            text: text.to_owned(),
            origin,
            check: None,
            pinned: false,
            held: origin == Origin::Person,
            overrides: None,
            reason: None,
            support: 0,
            conflict: 0,
            faded: 0,
            witnesses: Vec::new(),
            cues: Vec::new(),
            review: None,
            created_at: at,
            seen_at: at,
        }
    }

    /// An asset that is its check, put into words.
    pub fn mined(scope: Scope, check: Check, status: Status, at: Time) -> Self {
        let unworded = Self::prose(check.kind(), scope, &check.identity(), Origin::Mined, at);
        Self { status, text: check.text(), check: Some(check), ..unworded }
    }

    /// The check, unless a person has rewritten the text that it stood for. A procedure's is read from its text.
    pub fn test(&self) -> Option<&Check> {
        self.check.as_ref().filter(|_| self.origin != Origin::Person || self.kind.is_procedure())
    }

    pub fn listing(&self) -> Option<&Listing> {
        if let Some(Check::Listing(listing)) = &self.check { Some(listing) } else { None }
    }

    /// From 0 to 1.
    pub fn confidence(&self) -> f64 {
        let borne_out = f64::from(self.support + 1) / f64::from(self.support + self.conflict + 2);
        let confidence = if self.test().is_some() { borne_out } else { borne_out * UNVERIFIED };
        (confidence * FADING.powi(self.faded.into()) * 100.0).round() / 100.0
    }

    /// Counts a witness, once for each stance. Returns whether it was new.
    pub fn count(&mut self, witness: u32, stance: Stance) -> bool {
        if stance == Stance::Supports {
            self.faded = 0;
        }
        let mark = witness.wrapping_add(stance as u32);
        if self.witnesses.contains(&mark) {
            return false;
        }
        push_bounded(&mut self.witnesses, mark, WITNESSES);
        *match stance {
            Stance::Supports => &mut self.support,
            Stance::Contradicts => &mut self.conflict,
        } += 1;
        true
    }

    /// Indexes the asset by the terms of a request that needed it.
    pub fn cue(&mut self, terms: &[u32]) {
        for term in terms {
            if !self.cues.contains(term) {
                push_bounded(&mut self.cues, *term, CUES);
            }
        }
    }

    /// Whether a task in this scope may see the asset. Other versions' assets are inherited.
    pub fn is_visible_to(&self, task: &Scope) -> bool {
        self.scope.workspace == task.workspace
            && (self.scope.user.is_none() || self.scope.user == task.user)
            && (self.scope.account.is_none()
                || self.scope.account.as_ref() == task.account.as_ref().or(task.user.as_ref()))
    }

    /// Whether it was learned in another version than the task's.
    pub fn is_unconfirmed_in(&self, task: &Scope) -> bool {
        self.kind == Kind::Fact
            && self.scope.version != task.version
            && (self.scope.version.is_some() || self.origin == Origin::Mined)
    }

    /// Of the visible assets about one thing, the highest of these speaks for the task: the narrower scope wins.
    pub fn precedence(&self, task: &Scope) -> impl Ord + use<> {
        (
            self.held,
            self.scope.version == task.version,
            self.scope.user.is_some(),
            self.scope.account.is_some(),
            self.seen_at,
        )
    }

    pub fn item(&self) -> Item {
        let (id, kind) = (self.id.to_string(), self.kind.to_string());
        Item { id, version: self.version, kind, text: self.text.clone(), confidence: self.confidence() }
    }
}

/// The scope of what a task's tools showed. TIPs hold across versions.
pub fn scope_of_results(task: &Scope, kind: Kind) -> Scope {
    Scope {
        workspace: task.workspace.clone(),
        user: None,
        account: task.account.clone().or_else(|| task.user.clone()),
        version: task.version.clone().filter(|_| kind == Kind::Fact),
    }
}

/// The scope of what a task's user said.
pub fn scope_of_words(task: &Scope) -> Scope {
    let account = task.account.clone().filter(|_| task.user.is_none());
    Scope { workspace: task.workspace.clone(), user: task.user.clone(), account, version: None }
}

/// Appends, dropping the oldest item when there are too many.
pub fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() >= most {
        items.remove(0);
    }
    items.push(item);
}
