//! Who may call the server or open the console, and what each caller may reach.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use ttse_host_api::Request;

/// Shorter ones can be guessed.
const SHORTEST: usize = 16;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It calls the hooks.
    #[default]
    Hook,
    /// It also lists, disables, enables, approves and rejects assets.
    Curator,
}

/// What a token allows. A misspelt key is refused, since it could lift a limit.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// Recorded with a curator's changes, and put before the caller's task ids.
    pub name: String,
    token: String,
    #[serde(default)]
    pub role: Role,
    /// Absent for all. A key without a value is an empty list, not an absent one.
    #[serde(default, deserialize_with = "present")]
    workspaces: Option<Vec<String>>,
}

fn present<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    Ok(Some(Option::deserialize(from)?.unwrap_or_default()))
}

/// A token that nobody can guess.
pub fn random() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub struct Tokens(Vec<Grant>);

impl Tokens {
    /// One token for every workspace.
    pub fn single(name: &str, token: &str, role: Role) -> Result<Self> {
        Self::checked(vec![Grant { name: name.into(), token: token.trim().into(), role, workspaces: None }])
    }

    pub fn read(file: &Path) -> Result<Self> {
        let read = || {
            let text = ttse_host_api::read_configuration(file)?;
            // A snippet would print the tokens around the fault.
            let options = serde_saphyr::options! { with_snippet: false };
            let grants: Vec<Grant> = serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options)?;
            let is_name = |name: &str| !name.is_empty() && !name.contains('/');
            ensure!(grants.iter().all(|grant| is_name(&grant.name)), "each token needs a name, without a `/`");
            Self::checked(grants)
        };
        read().map_err(|why| anyhow::anyhow!("cannot use the tokens in {}: {why}", file.display()))
    }

    fn checked(grants: Vec<Grant>) -> Result<Self> {
        grants.first().context("there are none")?;
        for (at, grant) in grants.iter().enumerate() {
            ensure!(grant.token.len() >= SHORTEST, "a token needs at least {SHORTEST} characters");
            for earlier in &grants[..at] {
                ensure!(earlier.token != grant.token, "{} and {} have the same token", earlier.name, grant.name);
                // They share their tasks, which lets a token be replaced without a gap.
                let is_alike = earlier.name != grant.name || earlier.workspaces == grant.workspaces;
                ensure!(is_alike, "the tokens named {} must have the same workspaces", grant.name);
            }
        }
        Ok(Self(grants))
    }

    /// The grant for an `Authorization` header.
    pub fn grant(&self, header: &str) -> Option<&Grant> {
        let (_, token) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        self.holder(token)
    }

    /// The grant for a token. Hashes compare in constant time.
    pub fn holder(&self, token: &str) -> Option<&Grant> {
        let given = blake3::hash(token.trim().as_bytes());
        self.0.iter().find(|grant| blake3::hash(grant.token.as_bytes()) == given)
    }
}

impl Grant {
    pub fn curates_everything(&self) -> bool {
        self.role == Role::Curator && self.workspaces.is_none()
    }

    pub fn reaches(&self, workspace: &str) -> bool {
        self.workspaces.as_ref().is_none_or(|allowed| allowed.iter().any(|name| name == workspace))
    }

    /// A request as this caller may make it, or why it may not. Most hooks name only a task, so
    /// each caller's tasks get ids of their own.
    pub fn confine(&self, mut request: Request) -> Result<Request, String> {
        let (task, scope) = match &mut request {
            Request::PreTask(it) => (Some(&mut it.task), Some(&it.scope)),
            Request::Consult(it) => (None, Some(&it.scope)),
            Request::UserTurn(it) => (Some(&mut it.task), None),
            Request::PreTool(it) => (Some(&mut it.task), None),
            Request::PostTool(it) => (Some(&mut it.task), None),
            Request::PreAnswer(it) => (Some(&mut it.task), None),
            Request::PostTask(it) => (Some(&mut it.task), None),
            Request::Feedback(it) => (Some(&mut it.task), None),
            Request::Flush(_) => (None, None),
            // Its orders reach every workspace, in any name that the caller gives.
            Request::Govern(_) => return Err("a hook cannot curate or approve; a curator uses /v1/assets".into()),
            // One caller's capabilities must not switch anything off for the others.
            Request::Hello(hello) => {
                hello.capabilities = None;
                (None, None)
            }
        };
        if let Some(scope) = scope.filter(|scope| !self.reaches(&scope.workspace)) {
            return Err(format!("this token does not reach the workspace {:?}", scope.workspace));
        }
        if let Some(task) = task.filter(|task| !self.name.is_empty() && !task.is_empty()) {
            *task = format!("{}/{task}", self.name);
        }
        Ok(request)
    }
}
