//! Tells an app's own words (its commands, menus and routes) from the data that it shows.
//!
//! As with any record, a text that is in doubt is data.

use crate::episode::call::path;
use crate::episode::vocabulary::{is_common, is_known, opens_command};
use crate::episode::{personal, record};
use crate::text::{is_one_of, pattern};

/// A command is named in a few words. Anything longer is content.
const MOST_CHARS: usize = 40;
const MOST_WORDS: usize = 5;

/// Whether a text could be the label of a command: short, and without a number or anybody's name.
pub fn is_label(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphabetic() || " '’&/-+.…?!()".contains(c) || is_icon(c);
    let is_acronym = |word: &str| word.len() <= 4 && word.bytes().all(|b| b.is_ascii_uppercase());
    // `Update Price` is a command, and `Sarah Price` is not.
    let is_apps_own = |word: &str| is_common(word) || (is_known(word) && words(text).next().is_some_and(is_known));
    // Any word may open a label with a capital. Later on, a capital marks a name.
    let is_general = |(at, word): (usize, &str)| {
        let is_name = if at == 0 { word.starts_with(char::is_lowercase) } else { word.starts_with(char::is_uppercase) };
        !(is_name || word.ends_with("'s") || word.ends_with("’s")) || is_acronym(word) || is_apps_own(word)
    };
    text.chars().take(MOST_CHARS + 1).count() <= MOST_CHARS
        && text.chars().all(is_plain)
        && text.trim() == text
        && (1..=MOST_WORDS).contains(&words(text).count())
        && words(text).enumerate().all(is_general)
}

/// Whether a label opens with a word that any app might use. It is asked of labels that stand among data.
pub fn is_familiar(text: &str) -> bool {
    is_label(text) && words(text).next().is_some_and(opens_command)
}

/// Whether a label has no other words than those.
pub fn is_stock(text: &str) -> bool {
    is_label(text) && words(text).all(is_common)
}

/// Whether a label is one word that apps are not known to use, as a first name is.
pub fn may_be_name(text: &str) -> bool {
    words(text).count() == 1 && !words(text).any(is_known)
}

/// The same, where nothing else suggests a name. Any Chinese label is one word, so it must start with a surname.
pub fn looks_like_name(text: &str) -> bool {
    may_be_name(text) && words(text).all(|word| !word.starts_with(personal::is_han) || personal::is_chinese_name(word))
}

/// Whether a label is that of a control which gets rid of a notice, a tour or a request for consent.
pub fn dismisses(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)\A(?:(?:close|dismiss|skip|accept|reject|decline|allow|agree)(?: (?:all|only|optional|necessary|essential|cookies|tour|banner|notice|popup|this))*",
        r"|(?:ok(?:ay)?,? )?got it|ok(?:ay)?|i (?:agree|accept|understand)|not now|no,? thanks|(?:maybe |remind me )?later|x",
        r"|(?u:[×✕✖]|关闭|我?知道了|跳过|同意|接受))[.!]?\z"
    ))
    .is_match(text)
}

/// Arrows, shapes, emoji and the glyphs of icon fonts, which a browser counts as part of a label.
fn is_icon(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{e000}'..='\u{f8ff}' | '\u{fe0f}' | '\u{1f300}'..='\u{1faff}' | '›' | '»')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic() && !"'’".contains(c)).filter(|word| !word.is_empty())
}

/// A URL without its query and its anchor. A route after `#` is part of it.
pub fn document(url: &str) -> String {
    let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
    let route = fragment.trim_start_matches('!');
    [address, if route.starts_with('/') { route } else { "" }].map(|part| part.split('?').next().unwrap_or("")).concat()
}

/// The page that a URL shows: its host and route, with `{id}` for whatever singles out one record.
pub fn page(url: &str) -> String {
    let document = document(url);
    let (host, path) = path::host_and_path(&document);
    let mut page = host;
    let mut in_collection = false;
    for segment in path::route(path).split('/').skip(1) {
        let is_slug = segment.contains(|c: char| c.is_uppercase() || "~@+".contains(c) || !c.is_ascii());
        let is_id = !segment.is_empty() && (in_collection || is_slug) && !words(segment).all(is_common);
        page.extend(["/", if is_id { path::ID } else { segment }]);
        in_collection =
            !is_id && (segment.ends_with('s') || record::names_records(segment) || is_one_of!(segment, "d u p wiki"));
    }
    page
}
