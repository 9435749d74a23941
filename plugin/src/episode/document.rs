//! Large results that a later call takes a name from: JSON, XML, a directory tree.
//!
//! An episode keeps only their start, so a running task holds on to the latest few until it is seen what they were for.

use super::call::{Effect, Language};
use super::{Place, Step, catalogue, record, rows};
use crate::text::pattern;

/// A location names this many ancestors, the innermost ones.
const MOST_ANCESTORS: usize = 4;

#[derive(Debug)]
pub struct Document {
    /// The step that showed it, with all that was read of its result.
    pub step: Step,
    /// That step's index in its episode.
    pub at: usize,
}

/// Whether a result is one that the episode's own copy would not do for.
pub fn is_document(step: &Step, kept_bytes: usize) -> bool {
    step.succeeded() && step.effect != Effect::Writes && (step.output.len() > kept_bytes || is_xml(&step.output))
}

fn is_xml(output: &str) -> bool {
    output.trim_start_matches(['\u{feff}', ' ', '\r', '\n']).starts_with('<')
}

/// What a step's result is the content of: its URL, its file, or else its call.
pub fn resource(step: &Step) -> Option<String> {
    if step.language != Language::Fields || step.effect != Effect::Reads || step.scene.is_some() {
        return None;
    }
    let given = ["url", "path", "file_path"].into_iter().find_map(|key| step.args[key].as_str());
    let resource =
        given.map_or_else(|| step.call_text(), |given| given.rsplit("://").next().unwrap_or(given).to_owned());
    // A port is no record's number.
    let is_record = || record::is_record(&pattern!(r"\A[\w.-]+:[0-9]+").replace(&resource, ""));
    (!resource.contains(['?', '@']) && !is_record()).then_some(resource)
}

/// Finds names in a JSON or XML result.
pub enum Outline<'a> {
    Json(serde_json::Value),
    Xml(&'a str),
}

impl<'a> Outline<'a> {
    pub fn read(output: &'a str) -> Option<Self> {
        if is_xml(output) {
            return Some(Self::Xml(output));
        }
        let value = rows::value(output.trim_start_matches('\u{feff}'))?;
        Some(Self::Json(rows::unwrapped(&value).and_then(rows::value).unwrap_or(value)))
    }

    /// Such as `value in formats > * > code`. None if it is not there, or is inside a record.
    pub fn location(&self, name: &str) -> Option<String> {
        let pointer = match self {
            Self::Json(value) => catalogue::locate(value, name)?,
            Self::Xml(text) => locate_in_xml(text, name)?,
        };
        let (kind, path) = pointer.strip_suffix("/~").map_or(("value", pointer.as_str()), |path| ("key", path));
        let path: Vec<&str> = path.split('/').skip(1).collect();
        let is_plain = |part: &&str| *part == "*" || record::is_catalogue_value(part.trim_start_matches('@'));
        let inner = if path.is_empty() { &["the top"][..] } else { &path[path.len().saturating_sub(MOST_ANCESTORS)..] };
        (path.iter().all(is_plain) && !record::names_records(&pointer))
            .then(|| format!("{kind} in {}", inner.join(" > ")))
    }
}

impl Document {
    /// Where a value that a call used is, if this is a document of names and not of records.
    pub fn location(&self, place: &Place, name: &str) -> Option<String> {
        let is_safe = self.step.output.contains(name) && catalogue::is_safe(&self.step, place, "", name);
        is_safe.then(|| Outline::read(&self.step.output)?.location(name)).flatten()
    }
}

/// The pointer to the first text, attribute or tag that is the name.
fn locate_in_xml(text: &str, name: &str) -> Option<String> {
    let mut path: Vec<&str> = Vec::new();
    for piece in text.split('<').skip(1) {
        let Some((tag, content)) = piece.split_once('>').filter(|_| !piece.starts_with(['?', '!'])) else { continue };
        if tag.starts_with('/') {
            path.pop();
            continue;
        }
        let own = tag.split([' ', '\t', '\r', '\n', '/']).next().unwrap_or_default();
        path.push(own);
        if piece.contains(name) {
            let mut attributes = pattern!(r#"([\w:.-]+)\s*=\s*["']([^"']*)["']"#).captures_iter(tag);
            match attributes.find(|attribute| &attribute[2] == name) {
                Some(attribute) => return Some(format!("/{}/@{}", path.join("/"), &attribute[1])),
                None if content.trim() == name => return Some(format!("/{}", path.join("/"))),
                None if own == name => {
                    return Some(path[..path.len() - 1].iter().flat_map(|tag| ["/", tag]).chain(["/~"]).collect());
                }
                None => {}
            }
        }
        if tag.ends_with('/') {
            path.pop();
        }
    }
    None
}
