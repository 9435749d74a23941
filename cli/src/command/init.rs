//! `ttse init`: switches the rail on, and adds the hooks to a coding agent's settings.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use ttse_plugin::config::Config;

use crate::context::Context;
use crate::host::coding::Agent;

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

#[derive(Serialize)]
struct Edit {
    file: PathBuf,
    diff: String,
    #[serde(skip)]
    text: String,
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

impl Edit {
    fn of(file: PathBuf, change: impl FnOnce(&str) -> Result<String>) -> Result<Option<Self>> {
        let old = read_or_empty(&file);
        let both = old.map_err(Into::into).and_then(|old| Ok((change(&old)?, old)));
        let (text, old) =
            both.map_err(|why: anyhow::Error| anyhow::anyhow!("{}: {why:#}. Nothing was changed", file.display()))?;
        let diff = similar::TextDiff::from_lines(&old, &text).unified_diff().context_radius(0).to_string();
        Ok((text != old).then_some(Self { file, diff, text }))
    }

    /// The file changes whole or not at all, keeps its permissions, and stays a link if it is one.
    fn make(&self) -> std::io::Result<()> {
        let named = std::path::absolute(&self.file)?;
        // A link may point to a file that is yet to be written.
        let linked = named.read_link().map_or(named.clone(), |target| named.with_file_name("").join(target));
        let file = linked.canonicalize().unwrap_or(linked);
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(self.text.as_bytes())?;
        if let Ok(old) = file.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.persist(&file).map(drop).map_err(|error| error.error)
    }
}

pub fn read_or_empty(file: &Path) -> std::io::Result<String> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        other => other,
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

/// A configuration's text with the rail on or off. It may be a host's whole file, comments and all, so it is edited as
/// text: of the edits that might do, the first that changes this one setting and no other.
fn switched(text: &str, on: bool) -> Result<String> {
    let old = Config::parse(text, Path::new(""))?;
    if old.enabled == on {
        return Ok(text.to_owned());
    }
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let spliced = |at: usize, removed: usize, new: &str| format!("{}{new}{}", &text[..at], &text[at + removed..]);
    let values = |key: &'static str| {
        text.match_indices(key).filter_map(move |(at, _)| {
            let rest = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')?;
            Some((at, text.len() - rest.trim_start_matches(' ').len()))
        })
    };
    let in_braces = |at: usize, entry: &str| {
        let comma = if text[at..].strip_prefix('{')?.trim_start().starts_with('}') { "" } else { ", " };
        Some(spliced(at + 1, 0, &format!("{entry}{comma}")))
    };
    let mut edits = Vec::new();
    for (_, value) in values("enabled") {
        let length = text[value..].find(|c: char| c.is_whitespace() || ",}".contains(c)).unwrap_or(text.len() - value);
        edits.push(spliced(value, length, &on.to_string()));
    }
    for (key, value) in values("ttse") {
        edits.extend(in_braces(value, &format!("\"enabled\": {on}")));
        let line_end = text[value..].find(['\r', '\n']).map_or(text.len(), |length| value + length);
        if matches!(text[value..line_end].split_whitespace().next(), Some("~" | "null")) {
            let length = text[value..line_end].find(' ').unwrap_or(line_end - value);
            edits.push(spliced(value, length, &format!("{{enabled: {on}}}")));
        }
        let column = text[..key].rsplit(['\n', '\u{feff}']).next().map_or(0, str::len);
        let indented = |by: usize| spliced(line_end, 0, &format!("{end}{}enabled: {on}", " ".repeat(column + by)));
        edits.extend([2, 4, 1, 3, 8].map(indented));
    }
    let start = text.len() - text.trim_start_matches('\u{feff}').trim_start().len();
    edits.extend(in_braces(start, &format!("\"ttse\": {{\"enabled\": {on}}}")));
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    edits.push(format!("{text}{gap}ttse:{end}  enabled: {on}{end}"));
    let wanted = Config { enabled: on, ..old };
    let is_right = |edit: &String| Config::parse(edit, Path::new("")).is_ok_and(|new| new == wanted);
    edits.into_iter().find(is_right).with_context(|| format!("set `enabled: {on}` under `ttse` by hand, and try again"))
}
