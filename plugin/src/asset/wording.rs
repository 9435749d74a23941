//! Puts checks into words. Every name and message here came from a tool, so it appears as a plain name or in quotes.

use ttse_host_api::Scope;

use super::fact::{DeadEnd, Listing, Member, Standing};
use super::tip::{Recovery, Remedy};
use super::{Asset, Origin, WorkedCall};
use crate::episode::feature::Feature;
use crate::episode::{Place, Role};
use crate::text::{is_plain_name, pattern};

/// Of a listing with more names than this, only those that were used or asked about are shown.
const SHOWN_IN_FULL: usize = 40;

/// Untrusted text as one line of quoted data.
pub fn quoted(text: &str) -> String {
    inert(&serde_json::Value::from(text).to_string())
}

/// A call as one line of code, which a model can copy without undoing escapes.
pub fn code(call: &str) -> String {
    let call = inert(call).replace('\n', " ");
    let longest_run = call.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{call}{space}{fence}")
}

/// Text that can neither close a host's tag nor open one of its own, nor hide characters.
pub fn inert(text: &str) -> String {
    let text = pattern!(r"[\p{Cf}\p{Zl}\p{Zp}\p{Cc}--\n]").replace_all(text, " ");
    pattern!(r"<(\s*/|[A-Za-z|!?])").replace_all(&text, "‹$1").into_owned()
}

/// Inert text that cannot start a line either.
pub fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Inert text as a list's item, which its further lines cannot leave.
pub fn indented(text: &str) -> String {
    inert(text).replace('\n', "\n  ")
}

/// An asset as a task in this scope is told it. No line that nobody has reviewed may pass for a heading of ours.
pub fn shown(asset: &Asset, task: &Scope) -> String {
    let text = match asset.origin {
        Origin::Model | Origin::Agent => one_line(&asset.text),
        // Its code needs its lines.
        Origin::Document => indented(&asset.text.trim().replace('\n', "\n> ")),
        _ => indented(asset.text.trim()),
    };
    qualified(text, asset, task)
}

/// An asset's text, with how far it can be trusted.
pub fn qualified(text: String, asset: &Asset, task: &Scope) -> String {
    match asset.origin {
        _ if asset.is_unconfirmed_in(task) => text + " (unconfirmed in this version)",
        Origin::Model | Origin::Document | Origin::Agent if asset.check.is_none() => text + " (unverified)",
        _ => text,
    }
}

/// A name as it is if it is plain, else quoted.
pub fn name(name: &str) -> String {
    if is_plain_name(name) { name.to_owned() } else { quoted(name) }
}

pub fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|each| name(each)).collect::<Vec<_>>().join(", ")
}

/// What holds a place's names, as the subject of a sentence.
pub fn container(place: &Place) -> String {
    let (last, outer) = place.within.split_last().map_or(("", &[][..]), |(last, outer)| (last.as_str(), outer));
    let beside =
        |word: &str| if outer.is_empty() { String::new() } else { format!(" {word} {}", name(&outer.join("/"))) };
    match place.role {
        Role::Table if last.is_empty() => "The database".to_owned(),
        Role::Table => format!("Database {}", name(&place.within.join("."))),
        Role::Column => format!("Table {}", name(&place.within.join("."))),
        Role::File => format!("Folder {}{}", name(last), beside("on")),
        Role::Database | Role::Program if last.is_empty() => "This machine".to_owned(),
        Role::Database | Role::Program => format!("Host {}", name(&place.within.join("/"))),
        Role::Endpoint if last.is_empty() => "The API".to_owned(),
        Role::Endpoint => format!("The API at {}", name(last)),
        Role::Command if outer == ["."] => format!("Command {}", name(last)),
        Role::Command => format!("Command {}{}", name(last), beside("in")),
        Role::Flag => format!("Command {}{}", name(last), beside("on")),
        Role::Parameter => format!("Call {}{}", name(last), beside("at")),
        Role::Element => format!("Page {}", name(last)),
        Role::Location => format!("{}{}", quoted(last), beside("on")),
        Role::Value => format!("Argument {}{}", name(last), beside("for")),
    }
}

pub fn noun(role: Role) -> &'static str {
    match role {
        Role::File => "entry",
        Role::Command => "subcommand",
        other => other.into(),
    }
}

pub fn is_long(listing: &Listing) -> bool {
    let most = if listing.place.role == Role::Flag { SHOWN_IN_FULL / 4 } else { SHOWN_IN_FULL };
    listing.known().count() > most
}

/// A listing in words. Of a long one, the members that are `wanted`, then those that were used.
pub fn listing(listing: &Listing, mut wanted: impl FnMut(&str) -> bool) -> String {
    if listing.place.role == Role::Location {
        return format!("{} is {}", container(&listing.place), locations(listing));
    }
    let known: Vec<&Member> = listing.known().collect();
    let is_short = !is_long(listing);
    let (first, rest): (Vec<&Member>, Vec<&Member>) = known.iter().partition(|member| is_short || wanted(&member.name));
    let used = rest.into_iter().filter(|member| member.standing == Standing::Used);
    let mut shown: Vec<&String> =
        first.into_iter().chain(used).take(SHOWN_IN_FULL).map(|member| &member.name).collect();
    if shown.is_empty() {
        shown.extend(listing.members.iter().take(SHOWN_IN_FULL / 4).map(|member| &member.name));
    }
    let start = match listing.place.role {
        Role::Table if listing.place.within.is_empty() => "Tables".to_owned(),
        Role::File => format!("{} has", container(&listing.place)),
        role => format!("{} has {}s", container(&listing.place), noun(role)),
    };
    let is_all = listing.complete && !listing.others && shown.len() == known.len();
    format!("{start}: {}{}", names(shown), if is_all { "" } else { " (and maybe others)" })
}

/// Where an element is. A location is our own wording around labels, which are quoted and hold no markup.
pub fn locations(listing: &Listing) -> String {
    let locations: Vec<String> = listing.members.iter().map(|member| inert(&member.name)).collect();
    format!("the {}", locations.join(", or the "))
}

pub fn dead_end(dead_end: &DeadEnd) -> String {
    let lack = lack(&dead_end.place, &dead_end.name);
    match &dead_end.instead {
        Some(instead) => format!("{lack}; {} worked instead", name(instead)),
        None => lack,
    }
}

pub fn lack(place: &Place, missing: &str) -> String {
    format!("{} has no {} {}", container(place), noun(place.role), name(missing))
}

pub fn recovery(recovery: &Recovery) -> String {
    let words = |words: &[String]| code(&words.join(" "));
    let unless: Vec<String> = recovery.unless.iter().map(feature).collect();
    let unless = if unless.is_empty() { String::new() } else { format!(" (unless {})", unless.join(" or ")) };
    let remedy = match &recovery.remedy {
        Remedy::Close { by } => {
            let by = by.as_ref().map(|by| format!(" ({} did before)", quoted(by))).unwrap_or_default();
            return format!("When a dialog that you did not open covers the page{unless}, close it first{by}");
        }
        Remedy::Open { opener, to_reach } => {
            let (opener, wanted) = (quoted(opener), quoted(to_reach));
            return format!(
                "When {wanted} is visible and nothing covers it, click it; otherwise open {opener}{unless}"
            );
        }
        Remedy::First(action) => format!("call {} first", name(action)),
        Remedy::Set { key, to: Some(form) } if form.starts_with('#') => {
            format!("give {} in the form {}", name(key), name(form))
        }
        Remedy::Set { key, to: Some(value) } => format!("set {} to {}", name(key), name(value)),
        Remedy::Set { key, to: None } => format!("check the argument {}", name(key)),
        Remedy::Omit(key) => format!("leave out {}", name(key)),
        Remedy::Reword { from, to } if from.is_empty() => format!("add {}", words(to)),
        Remedy::Reword { from, to } if to.is_empty() => format!("leave out {}", words(from)),
        Remedy::Reword { from, to } => format!("use {} in place of {}", words(to), words(from)),
    };
    let call = name(recovery.action.as_ref().unwrap_or(&recovery.tool));
    if recovery.is_pitfall() && recovery.action.is_some() {
        format!("When calling {call}{unless}, {remedy}; otherwise it fails with {}", quoted(&recovery.signature))
    } else {
        format!("When {call} fails with {}{unless}, {remedy}", quoted(&recovery.signature))
    }
}

pub fn feature(feature: &Feature) -> String {
    match feature {
        Feature::Has(key) => format!("{} is given", name(key)),
        Feature::Is(key, value) => format!("{} is {}", name(key), name(value)),
        Feature::Says(word) => format!("the command has {}", name(word)),
        Feature::Covered => "a dialog covers the page".to_owned(),
        Feature::Dialog(title) if title.is_empty() => "the dialog has no title".to_owned(),
        Feature::Dialog(title) => format!("the dialog is {}", quoted(title)),
        Feature::On(page) => format!("the page is {}", name(page)),
        Feature::Shows(label) => format!("{} is visible", quoted(label)),
        Feature::After(action) => format!("{} was called earlier", name(action)),
    }
}

pub fn worked_call(worked: &WorkedCall) -> String {
    format!(
        "When the request is like an earlier one, adapt the {} call that settled it: {}",
        name(&worked.tool),
        code(&worked.call)
    )
}
