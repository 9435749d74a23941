//! A playbook's check: what a kind of task starts with. As with a skill, code reads it from the text.

use serde::{Deserialize, Serialize};
use ttse_host_api::{CallKind, Mount};

use super::skill::{self, FormError};
use super::wording;
use crate::text::pattern;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Playbook {
    pub name: String,
    pub description: String,
    /// The terms of both, by which a request finds it.
    pub terms: Vec<u32>,
    /// In order of use.
    pub mounts: Vec<Mount>,
    /// The subagent that reviews the answer.
    pub reviewer: Option<String>,
    /// The subagents that the host ran without naming them among its tools, so that its list says nothing about them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlisted: Vec<String>,
}

impl Playbook {
    pub fn read(text: &str) -> Result<Self, FormError> {
        let head = pattern!(r"(?i)\Aplaybook (\S+): *(\S.*)").captures(text).ok_or(FormError::Playbook)?;
        let (name, description) = (head[1].to_owned(), head[2].to_owned());
        skill::check_name(&name)?;
        let mut playbook =
            Self { terms: skill::purpose_terms(&name, &description), name, description, ..Self::default() };
        for line in text.lines().skip(1).map(str::trim).filter(|line| !line.is_empty()) {
            let entry = pattern!(r"(?i)\A(?:[0-9]+[.)] *(tool|skill|subagent)|reviewer: *(subagent)) `([^`]+)`\z")
                .captures(line);
            let entry = entry.ok_or(FormError::Playbook)?;
            let (name, word) = (entry[3].to_owned(), entry.get(1).map(|word| word.as_str().to_lowercase()));
            match word.as_deref() {
                None => playbook.reviewer = Some(name),
                Some("skill") => playbook.mounts.push(Mount { kind: CallKind::Skill, name }),
                Some("subagent") => playbook.mounts.push(Mount { kind: CallKind::Subagent, name }),
                Some(_) => playbook.mounts.push(Mount { kind: CallKind::Tool, name }),
            }
        }
        if playbook.mounts.is_empty() { Err(FormError::Playbook) } else { Ok(playbook) }
    }

    pub fn text(&self) -> String {
        let mounts = (1..).zip(&self.mounts).map(|(number, mount)| format!("\n{number}. {}", label(mount)));
        let reviewer = self.reviewer.iter().map(|name| format!("\nReviewer: subagent {}", wording::code(name)));
        format!("Playbook {}: {}{}", self.name, self.description, mounts.chain(reviewer).collect::<String>())
    }

    /// Its mounts, and then its reviewer.
    pub fn members(&self) -> impl Iterator<Item = Mount> {
        let reviewer = self.reviewer.clone().map(|name| Mount { kind: CallKind::Subagent, name });
        self.mounts.iter().cloned().chain(reviewer)
    }

    /// As much of it as a host that offers these tools can mount.
    pub fn within(&self, offered: &[String]) -> Self {
        let is_there = |name: &String| offered.contains(name) || self.unlisted.contains(name);
        let mut playbook = self.clone();
        playbook.mounts.retain(|mount| mount.kind == CallKind::Skill || is_there(&mount.name));
        playbook.reviewer.take_if(|name| !is_there(name));
        playbook
    }
}

pub fn label(mount: &Mount) -> String {
    let kind = match mount.kind {
        CallKind::Skill => "skill",
        CallKind::Subagent => "subagent",
        CallKind::Tool => "tool",
    };
    format!("{kind} {}", wording::code(&mount.name))
}
