//! Our hooks in a coding agent's own settings file, which keeps all else that it holds.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::host::coding::{Agent, client};

impl Agent {
    pub fn settings_file(self) -> Result<PathBuf> {
        let (variable, folder, file) = match self {
            Self::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
            Self::Codex => ("CODEX_HOME", ".codex", "hooks.json"),
        };
        let chosen = std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(std::env::home_dir()?.join(folder)));
        Ok(home.with_context(|| format!("there is no home folder; set {variable}"))?.join(file))
    }

    fn events(self) -> [&'static str; 7] {
        let own = if self == Self::ClaudeCode { "PostToolUseFailure" } else { "PostCompact" };
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", own, "Stop", "SessionEnd"]
    }

    /// Ours runs `ttse hook AGENT` and nothing else. A line that does more is the user's own work, and must stay.
    fn is_ours(self, hook: &Value) -> bool {
        let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
        let program = words.first().and_then(|program| program.rsplit('/').next());
        program.is_some_and(|name| name.starts_with("ttse"))
            && words.windows(2).any(|pair| pair[0] == "hook" && pair[1] == self.to_string())
            && !words.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|") || word.ends_with(';'))
    }

    /// The commands of our hooks in a settings file's text.
    pub fn installed(self, text: &str) -> Result<Vec<String>> {
        let settings = parse(text)?;
        let events = settings.get("hooks").and_then(Value::as_object).into_iter().flat_map(Map::values);
        let groups = events.filter_map(Value::as_array).flatten();
        let hooks = groups.filter_map(|group| group["hooks"].as_array()).flatten().filter(|hook| self.is_ours(hook));
        Ok(hooks.filter_map(|hook| hook["command"].as_str().map(str::to_owned)).collect())
    }

    /// Whether a settings file's text switches every hook off.
    pub fn disables_hooks(self, text: &str) -> bool {
        self == Self::ClaudeCode
            && parse(text).is_ok_and(|settings| settings.get("disableAllHooks") == Some(&Value::Bool(true)))
    }

    /// The text with our hooks running `command`, or without them. A file that needs no change keeps its bytes.
    pub fn with_hooks(self, text: &str, command: Option<&str>) -> Result<String> {
        let before = parse(text)?;
        let mut settings = before.clone();
        let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut().context("`hooks` is not an object")?;
        let wanted = |event: &str| command.filter(|_| self.events().contains(&event)).map(|line| group(event, line));
        hooks.retain(|event, groups| {
            let (Some(groups), wanted) = (groups.as_array_mut(), wanted(event)) else { return true };
            let had = groups.len();
            groups.retain_mut(|group| Some(&*group) == wanted.as_ref() || self.remove_from(group));
            had == 0 || !groups.is_empty() || wanted.is_some()
        });
        for (event, group) in self.events().into_iter().filter_map(|event| Some((event, wanted(event)?))) {
            let groups = hooks.entry(event).or_insert(json!([]));
            let groups = groups.as_array_mut().with_context(|| format!("`hooks.{event}` is not a list"))?;
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
        if hooks.is_empty() && before.get("hooks") != Some(&json!({})) {
            settings.shift_remove("hooks");
        }
        if settings == before { Ok(text.to_owned()) } else { written_like(text, &settings) }
    }

    /// Takes our hooks out of a group, and says whether the group is still of use.
    fn remove_from(self, group: &mut Value) -> bool {
        let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
        let had = hooks.len();
        hooks.retain(|hook| !self.is_ours(hook));
        had == 0 || !hooks.is_empty()
    }
}

/// Without a matcher, a group applies to every tool. The agent's time limit lies beyond ours, so that ours decides.
fn group(event: &str, command: &str) -> Value {
    let mut hook = json!({"type": "command", "command": command});
    match event {
        // Both agents are leaving by then, and keep a short limit of their own.
        "SessionEnd" => {}
        "Stop" => hook["timeout"] = (client::REVIEW_DEADLINE.as_secs() + 10).into(),
        _ => hook["timeout"] = 10.into(),
    }
    json!({"hooks": [hook]})
}

fn parse(text: &str) -> Result<Map<String, Value>> {
    match text.trim_start_matches('\u{feff}') {
        blank if blank.trim().is_empty() => Ok(Map::new()),
        json => serde_json::from_str(json).context("it is not a JSON object"),
    }
}

/// JSON with the indentation and line ends of an earlier text.
fn written_like(earlier: &str, settings: &Map<String, Value>) -> Result<String> {
    let indents = earlier.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
    let (mut bytes, style) = (Vec::new(), serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes()));
    settings.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, style))?;
    let text = String::from_utf8(bytes)? + "\n";
    Ok(if earlier.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
}
