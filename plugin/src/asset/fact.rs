//! The checks of FACTs: names that a place has, and a name that it lacks.

use serde::{Deserialize, Serialize};

use crate::episode::listing::MOST_NAMES;
use crate::episode::{Place, Role};

/// A listing that differs this many times in a row is volatile, like a folder of temporary files.
const VOLATILE_AFTER: u8 = 3;

/// The names that a place has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub place: Place,
    pub members: Vec<Member>,
    /// A look-up showed all of them, so that any other name is missing.
    pub complete: bool,
    /// The place also holds records, which are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub others: bool,
    /// Members that a call has since failed on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<String>,
    /// How many complete look-ups in a row differed from the one before.
    #[serde(default)]
    pub changes: u8,
    /// The call that listed it, and would settle a doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub standing: Standing,
}

/// How well a member is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// One task, this witness, made or touched it. It may be that task's own, so it is not shown.
    Glimpsed(u32),
    Listed,
    Used,
}

/// A look-up, as the agent made it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The tool and its arguments.
    pub call: String,
    /// For a catalogue: the key that holds the names in the result, with `*` for any index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
}

/// A name that a place lacks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeadEnd {
    pub place: Place,
    pub name: String,
    /// What worked instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
}

/// How a look-up differed from what was known.
#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub added: Vec<String>,
    pub gone: Vec<String>,
}

impl Listing {
    pub fn empty(place: Place) -> Self {
        Self {
            place,
            members: Vec::new(),
            complete: false,
            others: false,
            suspects: Vec::new(),
            changes: 0,
            source: None,
        }
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| self.place.role.same(&member.name, name))
    }

    /// The members that are shown.
    pub fn known(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.standing >= Standing::Listed)
    }

    /// Whether the name is sure to be missing. Only a schema holds still for long enough to tell.
    pub fn excludes(&self, name: &str) -> bool {
        self.complete && self.place.role.is_schema() && self.place.admits(name) && self.member(name).is_none()
    }

    pub fn is_volatile(&self) -> bool {
        self.changes >= VOLATILE_AFTER
    }

    /// Takes in a look-up. A partial one can add names, never remove them.
    pub fn relist(&mut self, names: &[String], complete: bool, others: bool) -> Difference {
        let role = self.place.role;
        let fold = |name: &str| if role.is_schema() { name.to_ascii_lowercase() } else { name.to_owned() };
        let mut before: indexmap::IndexMap<_, _> =
            self.members.drain(..).map(|member| (fold(&member.name), member)).collect();
        let mut difference = Difference::default();
        let mut listed = Vec::new();
        for name in names {
            let standing = before.get(&fold(name)).map(|member| member.standing);
            if standing.is_none_or(|standing| standing < Standing::Listed) {
                difference.added.push(name.clone());
            }
            listed.push(Member {
                name: name.clone(),
                standing: standing.unwrap_or(Standing::Listed).max(Standing::Listed),
            });
        }
        if complete {
            names.iter().for_each(|name| drop(before.swap_remove(&fold(name))));
            // A plain listing of a folder leaves out its hidden files.
            let (hidden, gone): (Vec<_>, Vec<_>) =
                before.into_values().partition(|member| role == Role::File && member.name.starts_with('.'));
            difference.gone = gone
                .into_iter()
                .filter(|member| member.standing >= Standing::Listed)
                .map(|member| member.name)
                .collect();
            self.members = listed.into_iter().chain(hidden).collect();
            // A place that only grows is not volatile: what was known of it stays true.
            self.changes =
                if difference.gone.is_empty() || role.is_schema() { 0 } else { self.changes.saturating_add(1) };
            self.others = others;
            self.suspects.clear();
        } else {
            before.extend(listed.into_iter().map(|member| (fold(&member.name), member)));
            self.members = before.into_values().take(MOST_NAMES).collect();
            self.others |= others;
            self.suspects.retain(|suspect| !names.iter().any(|name| role.same(name, suspect)));
            // A call failed on the name, and a look-up now shows the rest with a new one in its place.
            if !difference.added.is_empty() && difference.added.len() < names.len() {
                std::mem::take(&mut self.suspects).iter().for_each(|suspect| self.remove(suspect));
            }
        }
        // Names that a complete look-up lacked show that there may be more.
        self.complete = complete || (self.complete && difference.added.is_empty());
        difference
    }

    /// Takes in a name that a call used or made.
    pub fn admit(&mut self, name: &str, standing: Standing) {
        let role = self.place.role;
        self.suspects.retain(|suspect| !role.same(suspect, name));
        if let Some(member) = self.members.iter_mut().find(|member| role.same(&member.name, name)) {
            member.standing = member.standing.max(standing);
            return;
        }
        // A new name works where an old one failed: the old one is gone, and the rest is as it was, for all we know.
        if standing == Standing::Used && !self.suspects.is_empty() {
            for suspect in std::mem::take(&mut self.suspects) {
                self.remove(&suspect);
            }
            self.complete = false;
        }
        if self.members.len() >= MOST_NAMES {
            let weakest = (0..self.members.len()).min_by_key(|at| self.members[*at].standing).unwrap_or_default();
            self.members.remove(weakest);
            self.complete = false;
        }
        self.members.push(Member { name: name.to_owned(), standing });
    }

    pub fn remove(&mut self, name: &str) {
        self.members.retain(|member| !self.place.role.same(&member.name, name));
    }
}
