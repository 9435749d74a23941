//! Where an element is, as a name that a listing can hold: `menuitem in menu, after "File"`.

use super::snapshot::Element;
use crate::episode::{Place, Role};
use crate::text::pattern;

/// No label has a quote in it, so this is never part of one.
const AFTER: &str = ", after \"";
const AFTER_DATA: &str = ", after a click";

/// The place whose names are the locations of one element of a page or document.
pub fn place(resource: &str, label: &str) -> Place {
    Place::new(Role::Location, &[resource.to_owned()], label)
}

/// The place whose names are the elements of a page.
pub fn elements(page: &str) -> Place {
    Place::new(Role::Element, &[], page)
}

/// An element has none if its ancestors are unknown, or if it is in a dialog that comes and goes by itself.
pub fn of(element: &Element) -> Option<String> {
    let within = &element.within;
    let after = match element.opener.as_deref() {
        _ if within.is_unknown => return None,
        None if within.in_dialog => return None,
        None => String::new(),
        Some("") => AFTER_DATA.to_owned(),
        Some(opener) => format!("{AFTER}{opener}\""),
    };
    let path = if within.path.is_empty() { "the page".to_owned() } else { within.path.join(" > ") };
    Some(format!("{} in {path}{after}", if element.kind == "generic" { "control" } else { element.kind }))
}

/// The label of the control that brings a location into view, which is empty if that label is data.
pub fn opener(location: &str) -> Option<&str> {
    let named = location.rsplit_once(AFTER).map(|(_, opener)| opener.trim_end_matches('"'));
    named.or(location.ends_with(AFTER_DATA).then_some(""))
}

/// Whether an element that is seen at one location is at a known one. It may have been opened out of our sight.
pub fn is_at(seen: &str, known: &str) -> bool {
    known.strip_prefix(seen).is_some_and(|rest| rest.is_empty() || rest.starts_with(AFTER) || rest == AFTER_DATA)
}

/// Whether there is one for each record, and so none on a page without records.
pub fn is_per_record(location: &str) -> bool {
    pattern!(r" (?:row|listitem|article|feed|log)(?:,|\z)").is_match(location)
}
