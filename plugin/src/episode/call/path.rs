//! Names in file paths and URLs.

use std::borrow::Cow;

use regex::Captures;

use super::{Call, Effect, Mention, Usage};
use crate::episode::{Place, Role, record};
use crate::text::{is_one_of, pattern};

/// `path` as seen from `folder`, without `.`, `..` and doubled slashes.
pub fn join(folder: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    let rooted = path.starts_with(['/', '~']) || path.get(1..3) == Some(":/");
    let base = if rooted { "" } else { folder };
    let mut parts: Vec<&str> = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match (if rooted { &path } else { folder }.starts_with('/'), parts.is_empty()) {
        (true, _) => format!("/{}", parts.join("/")),
        (false, true) => ".".to_owned(),
        (false, false) => parts.join("/"),
    }
}

/// The file or folder that a path names, unless it is a pattern or a root.
pub fn file(path: &str, host: &[String], folder: &str, usage: Usage) -> Option<Mention> {
    if path.is_empty() || path.contains(['*', '?', '$', '{', '\n', '`']) || path.starts_with("/dev/") {
        return None;
    }
    let full = join(folder, path);
    let (parent, name) = match full.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(split) => split,
        None => (".", full.as_str()),
    };
    (!matches!(name, "" | "." | ".." | "~")).then(|| Mention {
        spelled: Some(path.to_owned()),
        usage,
        ..Mention::new(name, Place::new(Role::File, host, parent))
    })
}

/// Reads an HTTP request: its endpoint, and the parameters of its query.
pub fn request(method: &str, url: &str, call: &mut Call) {
    let url = url.split('#').next().unwrap_or_default();
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let (host, path) = host_and_path(address);
    let method = method.to_uppercase();
    let route = route(path);
    let name = format!("{method} {route}");
    let within = if host.is_empty() { Vec::new() } else { vec![host] };
    for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        call.mentions.push(Mention::new(key, Place::new(Role::Parameter, &within, &name)));
        for value in value.split(',').filter(|value| record::is_catalogue_value(value)) {
            call.mentions.push(Mention::new(value, Place::new(Role::Value, &within, key)));
        }
    }
    // A missing order says nothing about the endpoint that was asked for it.
    let usage = if route.contains(ID) || method == "PUT" { Usage::Probes } else { Usage::Reads };
    let place = Place { role: Role::Endpoint, within };
    call.mentions.push(Mention { usage, ..Mention::new(&name, place) });
    call.effect = if matches!(method.as_str(), "GET" | "HEAD") { Effect::Reads } else { Effect::Writes };
    call.action = name;
}

/// The parts of a URL that has no query. A user name and password are left out.
pub fn host_and_path(address: &str) -> (String, &str) {
    let (host, path) = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("", address),
    };
    (host.rsplit('@').next().unwrap_or_default().to_lowercase(), path)
}

/// A text with `?` for each value in the query or the anchor of its URLs, unless that is a setting. A query holds what
/// somebody searched for, who they are, and the tokens of links.
pub fn without_queries(text: &str) -> Cow<'_, str> {
    let part = |part: &str| match part.split_once('=') {
        Some((key, value)) if record::names_setting(key) && !record::is_record(value) => part.to_owned(),
        Some((key, _)) => format!("{key}=?"),
        None => "?".to_owned(),
    };
    // What follows `#/` is a route.
    let urls = pattern!(
        r##"((?:https?://|["']/)[^ \t\r\n"'\\<>?#]*(?:#!?/[^ \t\r\n"'\\<>?#]*)?[?#])([^/! \t\r\n"'\\<>][^ \t\r\n"\\<>]*)"##
    );
    urls.replace_all(text, |url: &Captures| {
        // A route can follow a query, and has a query of its own.
        let (query, route) = url[2].split_at(url[2].find("#/").or(url[2].find("#!/")).unwrap_or(url[2].len()));
        let query: Vec<String> = query.split(['&', '#']).map(part).collect();
        [&url[1], &query.join("&"), route.split('?').next().unwrap_or_default()].concat()
    })
}

pub const ID: &str = "{id}";

/// A URL's path, with `{id}` for each segment that names a record.
pub fn route(path: &str) -> String {
    let mut route = String::new();
    let mut records: Option<&str> = None;
    for segment in path.split('/').filter(|segment| !segment.is_empty()) {
        let is_verb = is_one_of!(segment, "search list export import count new me all bulk batch query");
        // `/users/dana` and `/user/dana` name a record, and `/user/settings` names a part of one.
        let is_part = || segment.ends_with('s') || record::names_records(segment);
        let is_id = records.is_some_and(|noun| !is_verb && (noun.ends_with('s') || !is_part()))
            || segment.starts_with(|c: char| c.is_ascii_digit())
            || segment.contains('%')
            || record::is_record(segment);
        route.push('/');
        route.push_str(if is_id { ID } else { segment });
        records = (!is_id && record::names_records(segment)).then_some(segment);
    }
    if route.is_empty() { "/".to_owned() } else { route }
}
