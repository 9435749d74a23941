//! `ttse init`: switches the rail on, and adds the hooks to a coding agent's settings.

use anyhow::{Context as _, Result, ensure};

use crate::context::Context;
use crate::host::coding::Agent;
use crate::setup::{Edit, switched};

#[derive(clap::Args)]
pub struct Init {
    /// The coding agent to add the hooks to
    agent: Option<Agent>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Take the agent's hooks out again or, without an agent, switch the rail off. The bank stays
    #[arg(long)]
    undo: bool,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<()> {
        // Every edit is worked out before any is made, so that a file that cannot be read leaves all as it was.
        let mut edits = Vec::new();
        if !(self.undo && self.agent.is_some()) {
            let file = context.config_path().or_else(ttse_host_api::user_config_path);
            let file = file.context("there is no configuration folder; name a file with --config")?;
            edits.extend(Edit::of(file, |text| switched(text, !self.undo))?);
        }
        if let Some(agent) = self.agent {
            let command = (!self.undo).then(|| command(context, agent)).transpose()?;
            edits.extend(Edit::of(agent.settings_file()?, |text| agent.with_hooks(text, command.as_deref()))?);
        }
        for edit in edits.iter().filter(|_| !self.dry_run) {
            edit.make().with_context(|| format!("cannot write {}", edit.file.display()))?;
        }
        context.print(&serde_json::json!({"dry_run": self.dry_run, "changes": edits}), || self.summary(&edits))
    }

    fn summary(&self, edits: &[Edit]) -> String {
        let told = |edit: &Edit| match self.dry_run {
            true => format!("Would change {}:\n{}", edit.file.display(), edit.diff.replace('\r', "")),
            false => format!("Changed {}\n", edit.file.display()),
        };
        let next = match self.agent {
            _ if edits.is_empty() => "Nothing to change.",
            _ if self.dry_run => "",
            None if self.undo => "The rail is off. The bank is as it was.",
            Some(_) if self.undo => {
                "The hooks are gone. The bank is as it was; `ttse init --undo` switches the rail off."
            }
            None => "The rail is on. `ttse init claude-code` or `ttse init codex` connects an agent.",
            Some(Agent::ClaudeCode) => "New sessions of Claude Code will use the rail. `ttse doctor` checks on it.",
            Some(Agent::Codex) => "Codex skips new hooks until you trust them: type /hooks in it.",
        };
        edits.iter().map(told).collect::<String>() + next
    }
}

/// The hook's command line. It names this binary in full, since an agent's PATH may not be the user's.
fn command(context: &Context, agent: Agent) -> Result<String> {
    let is_url = context.bank.as_ref().is_some_and(|bank| bank.contains("://"));
    ensure!(!is_url, "a bank's URL may hold a password, so set it as `bank` in the configuration instead");
    let binary = std::env::current_exe()?.to_string_lossy().into_owned();
    let words = [vec![binary, "hook".into(), agent.to_string()], context.arguments()?].concat();
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}
