//! Reads a call to a browser: which elements it aims at, and what its error says of them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::snapshot::Element;
use super::{Page, label};
use crate::episode::call::Language;
use crate::episode::failure::{Cause, Failure};
use crate::text::{head, is_one_of, pattern, words};

/// An element that a call was aimed at.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Aim {
    /// Absent if it may be data.
    pub label: Option<String>,
    /// Absent unless it was in view, and in a place where it can be expected again.
    pub location: Option<String>,
    pub in_dialog: bool,
    /// The latest snapshot showed it.
    pub is_in_view: bool,
    /// The call gave only its text, which could be anything on the page.
    pub is_text: bool,
}

/// What a tool does to a page, going by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    Loads,
    Acts,
    Waits,
    Looks,
}

/// None for a tool that is not a browser's, such as `fill_order`.
pub fn gesture(tool: &str, language: Language) -> Option<Gesture> {
    if language != Language::Fields {
        return None;
    }
    let own = tool.rsplit("__").next().unwrap_or(tool);
    let is = |matches: fn(&str) -> bool| words(own).any(matches);
    let gesture = match () {
        _ if is(|word| is_one_of!(word, "navigate goto reload")) || own == "new_page" => Gesture::Loads,
        _ if is(|word| is_one_of!(word, "click dblclick tap hover press fill drag type")) => Gesture::Acts,
        _ if is(|word| word == "wait") => Gesture::Waits,
        _ if is(|word| word == "snapshot") => Gesture::Looks,
        _ if !is_browser(tool) => return None,
        _ if is(|word| is_one_of!(word, "option check drop upload evaluate run")) => Gesture::Acts,
        _ => Gesture::Looks,
    };
    let is_bare = words(own).all(|word| {
        is_one_of!(
            word,
            "navigate goto reload click dblclick tap hover press fill drag type wait snapshot \
             new take get for to back page url element form key text"
        )
    });
    (is_bare || is_browser(tool)).then_some(gesture)
}

pub fn is_browser(tool: &str) -> bool {
    words(tool).any(|word| is_one_of!(word, "browser playwright puppeteer chrome"))
}

impl Page {
    /// Finds what the arguments aim at, and puts each element's name in the place of its handle.
    pub(super) fn resolve(&self, args: &mut Value, gesture: Gesture, aims: &mut Vec<Aim>) {
        let fields = match args {
            Value::Object(fields) => fields,
            Value::Array(items) => return items.iter_mut().for_each(|item| self.resolve(item, gesture, aims)),
            _ => return,
        };
        // The agent's own description of an element differs from call to call.
        fields.retain(|key, value| !(value.is_string() && is_one_of!(key, "element startElement endElement")));
        for (key, value) in fields {
            // What is typed into a page is its data, and may be a password.
            if gesture == Gesture::Acts && is_one_of!(key, "text value values") {
                *value = "?".into();
            }
            let is_target =
                words(key).last().is_some_and(|word| is_one_of!(word, "target ref uid bid id selector locator"));
            let given = match value {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                nested => {
                    self.resolve(nested, gesture, aims);
                    continue;
                }
            };
            let handle = pattern!(r"\A(?:@|aria-ref=|ref=)?([a-z0-9_]*[0-9])\z").captures(&given);
            if let Some(handle) = handle.filter(|_| is_target) {
                let element = self.elements.iter().find(|element| element.handle == handle[1]);
                let aim = element.map(Aim::at).unwrap_or_default();
                let kind = element.map_or("element", |element| element.kind);
                *value = aim.label.as_ref().map_or_else(|| kind.to_owned(), |label| format!("{kind} {label}")).into();
                aims.push(aim);
            } else if is_target {
                aims.push(selected(&given).map(|(kind, text)| self.find(kind, text)).unwrap_or_default());
            } else if gesture == Gesture::Waits && key == "text" {
                aims.push(self.find(None, &given));
            }
        }
    }

    fn find(&self, kind: Option<&str>, text: &str) -> Aim {
        let is_meant = |element: &&Element| element.label == text && kind.is_none_or(|kind| kind == element.kind);
        self.controls().find(is_meant).map(Aim::at).unwrap_or_else(|| Aim {
            label: (label::is_label(text) && !label::looks_like_name(text)).then(|| text.to_owned()),
            is_text: !matches!(kind, Some("button" | "menuitem" | "tab")),
            ..Aim::default()
        })
    }
}

impl Aim {
    fn at(element: &Element) -> Self {
        let label = element.name().map(str::to_owned);
        let location = label.as_ref().and_then(|_| super::location::of(element));
        Self { label, location, in_dialog: element.within.in_dialog, is_in_view: true, is_text: false }
    }
}

/// The role and the text by which a selector finds an element.
fn selected(selector: &str) -> Option<(Option<&str>, &str)> {
    let by_role = pattern!(r#"(?:[Rr]ole\(['"]|role=)(\w+).*?name ?[:=] ?['"](.+?)['"]i?(?:[ ,)\]}]|\z)"#);
    let by_text = pattern!(r#"(?:[Tt]ext\(|[Ll]abel\(|aria-label=)['"](.+?)['"][,)\]]|\Atext=['"]?(.+?)['"]?\z"#);
    match by_role.captures(selector) {
        Some(found) => Some((Some(found.get(1)?.as_str()), found.get(2)?.as_str())),
        None => by_text.captures(selector).and_then(|found| Some((None, found.get(1).or(found.get(2))?.as_str()))),
    }
}

/// What an error says of the element that its call aimed at. A browser reports most of these as time-outs, and none of
/// them passes by itself. `is_covered` says that a dialog or an overlay lay over the element.
pub fn failure(output: &str, aim: &Aim, is_covered: bool) -> Option<Failure> {
    const ABSENT: (Cause, &str) = (Cause::Absent, "the element is not on the page");
    let says = |pattern: &regex::Regex| pattern.is_match(head(output, 4_096));
    let is_stale = says(pattern!(r"(?i-u)\b(?:ref|uid)\b(?u:.*)not found|stale|no such element found in the snapshot"));
    let is_timeout = says(pattern!(r"(?i-u)timed? ?out"));
    // The snapshot tells what a bare time-out does not: the element was there, and under something.
    let is_blocked = is_covered && aim.is_in_view && is_timeout;
    let (cause, signature) = match () {
        _ if says(pattern!(r"(?i-u)net::err|closed|crashed|econn|disconnected|for (?:\w+ )?navigation")) => {
            return None;
        }
        _ if is_blocked || says(pattern!(r"(?i-u)intercept|obscure|would receive the click|covered by")) => {
            (Cause::Unready, "something covers the element")
        }
        _ if says(pattern!(r"(?i-u)not (?:enabled|editable|visible|interactable)|is disabled")) => {
            (Cause::Unready, "the element is not ready for use")
        }
        _ if says(pattern!("locator resolved to")) => return None,
        _ if is_stale && aim.label.is_none() => (Cause::Unready, "the handle is not from the latest snapshot"),
        _ if is_stale || says(pattern!(r"(?i-u)not match any|not found|no such element|no element")) => ABSENT,
        _ if is_timeout && aim.is_in_view => (Cause::Absent, "the element does not respond"),
        _ if is_timeout => ABSENT,
        _ => return None,
    };
    Some(Failure { cause, signature: signature.to_owned() })
}
