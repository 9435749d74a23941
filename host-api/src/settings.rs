//! Finds the rail's block in a host's configuration, and expands the variables in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

/// Far above any host's whole configuration.
const MAX_CONFIG_BYTES: u64 = 4 << 20;

/// A configuration from which the rail's block cannot be read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SettingsError {
    #[error("not valid YAML: {0}")]
    Syntax(String),
    #[error("`ttse` must hold keys and values, such as `enabled: true`")]
    NotAMapping,
    #[error("both `react.ttse` and a top-level `ttse` are set; keep one of them")]
    TwoBlocks,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    react: Option<React>,
    ttse: Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum React {
    Ours { ttse: Value },
    TheHosts(IgnoredAny),
}

/// The file that is read when a host or a command names none.
pub fn user_config_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("ttse").join("ttse.yaml"))
}

/// The text of a configuration file. One that is too large to be a configuration is refused without being read.
pub fn read_configuration(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_CONFIG_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_CONFIG_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it in that encoding"))
}

/// The `react.ttse` or top-level `ttse` block of a YAML or JSON document; `Null` when it has none.
///
/// `${VAR}` and `${VAR:-default}` expand from the environment, and what they expand to stays a string. Keys and list
/// items that are null, empty or expand to nothing are left out.
///
/// ```
/// let block = ttse_host_api::settings("react: {ttse: {enabled: '${UNSET_VARIABLE:-true}', bank: ~}}").unwrap();
/// assert_eq!(block, serde_json::json!({"enabled": "true"}));
/// ```
pub fn settings(text: &str) -> Result<Value, SettingsError> {
    let text = text.trim_start_matches('\u{feff}');
    block(text, DuplicateKeyPolicy::Error).or_else(|error| {
        // A key that is repeated in the host's part of the file leaves our block the same whichever one wins.
        let first = block(text, DuplicateKeyPolicy::FirstWins);
        if first == block(text, DuplicateKeyPolicy::LastWins) { first } else { Err(error) }
    })
}

fn block(text: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<Value, SettingsError> {
    let options = serde_saphyr::options! {
        // A snippet would copy the lines around the fault, API keys included, into the host's log.
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        duplicate_keys: duplicate_keys,
    };
    let document: Option<Document> = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| SettingsError::Syntax(error.render_with_formatter(&UserMessageFormatter)))?;
    let document = document.unwrap_or_default();
    let nested = match document.react {
        Some(React::Ours { ttse }) => ttse,
        _ => Value::Null,
    };
    match (expand_value(nested), expand_value(document.ttse)) {
        (None, None) => Ok(Value::Null),
        (Some(_), Some(_)) => Err(SettingsError::TwoBlocks),
        (Some(block), None) | (None, Some(block)) if block.is_object() => Ok(block),
        _ => Err(SettingsError::NotAMapping),
    }
}

fn expand_value(value: Value) -> Option<Value> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(expand(&text)).filter(|text| !text.is_empty()).map(Value::String),
        Value::Array(items) => Some(items.into_iter().filter_map(expand_value).collect()),
        Value::Object(keys) => {
            Some(keys.into_iter().filter_map(|(key, value)| Some((key, expand_value(value)?))).collect())
        }
        other => Some(other),
    }
}

/// Expands in one pass, so that a `${` inside a variable's value stays text. A default may name variables itself.
fn expand(mut text: &str) -> String {
    let mut expanded = String::new();
    // For each default that is open: the variable's value, if it has one, and where the default's text starts.
    let mut defaults: Vec<(Option<String>, usize)> = Vec::new();
    while let Some(next) = text.chars().next() {
        if let Some((name, rest)) = variable(text) {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            if let Some(rest) = rest.strip_prefix(":-") {
                defaults.push((value, expanded.len()));
                text = rest;
            } else {
                expanded.extend(value);
                text = &rest[1..];
            }
            continue;
        }
        match defaults.pop_if(|_| next == '}') {
            Some((Some(value), start)) => expanded.replace_range(start.., &value),
            Some((None, _)) => {}
            None => expanded.push(next),
        }
        text = &text[next.len_utf8()..];
    }
    expanded
}

/// The name in a leading `${NAME}` or `${NAME:-`, and what follows the name.
fn variable(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("${")?;
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    let closed = rest.starts_with('}') || (rest.starts_with(":-") && rest.contains('}'));
    (closed && !name.is_empty()).then_some((name, rest))
}
