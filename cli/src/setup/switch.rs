//! Switches the rail on or off in a configuration file, which keeps all else that it holds.

use std::path::Path;

use anyhow::{Context as _, Result};
use ttse_plugin::config::Config;

/// A configuration's text with the rail on or off. It may be a host's whole file, comments and all, so it is edited as
/// text: of the edits that might do, the first that changes this one setting and no other.
pub fn switched(text: &str, on: bool) -> Result<String> {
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
