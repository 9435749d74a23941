//! Tells records (one customer, one order, one handle) from the names that make up an environment.
//!
//! When in doubt a text is a record: a lost name costs one look-up, and a kept record is a leak.

use super::glossary;
use super::secret::MASK;
use crate::text::{is_one_of, pattern};

/// No name is longer.
const LONGEST_NAME: usize = 96;

/// Whether a file name, route or other structured name singles out a record, or holds a secret.
pub fn is_record(name: &str) -> bool {
    let is_year_or_date =
        |digits: &str| matches!(digits.len(), 4 | 6 | 8) && (digits.starts_with("19") || digits.starts_with("20"));
    let is_serial = |digits: &str| digits.len() >= 4 && !is_year_or_date(digits);
    let is_code = |word: &str| {
        let switches = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        word.len() >= 6 && switches.count() >= 3
    };
    name.len() > LONGEST_NAME
        || name.contains(MASK)
        || name.find('@').is_some_and(|at| at > 0 && name[at..].contains('.'))
        || (name.bytes().any(|b| b.is_ascii_digit())
            && (name.split(|c: char| !c.is_ascii_digit()).any(is_serial)
                || name.split(|c: char| !c.is_ascii_alphanumeric()).any(is_code)))
}

/// Whether a plain value could belong to a catalogue: a region, a format, a status. Stricter than [`is_record`].
pub fn is_catalogue_value(value: &str) -> bool {
    const LONGEST_VALUE: usize = 40;
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    // Booking references and the like: six characters, all capitals or digits.
    let is_reference = value.len() == 6 && value.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    value.len() <= LONGEST_VALUE
        && value.starts_with(char::is_alphabetic)
        && value.chars().all(|c| c.is_alphanumeric() || "_-./:".contains(c))
        && digits <= 2
        && !is_reference
        && !is_record(value)
}

/// Whether the things that an argument, tool or folder is named for are people or their dealings.
pub fn names_records(name: &str) -> bool {
    glossary::senses(name).any(|word| is_record_noun(word) || word.strip_suffix('s').is_some_and(is_record_noun))
}

/// Whether an argument's values are records, or free text that may be one.
pub fn holds_records(key: &str) -> bool {
    names_records(key)
        || is_one_of!(
            key,
            "id uid who whom handle holder ref reference to from cc bcc \
             query q search term keyword text subject note comment reason 关键词"
        )
}

/// Whether the values of an argument are choices that the environment offers, whoever asks for one.
pub fn names_setting(key: &str) -> bool {
    let is_setting = |word: &str| {
        is_one_of!(
            word,
            "format type kind mode status state level tier class category region zone location env environment stage \
             project app service cluster namespace branch queue channel template theme encoding currency language locale \
             unit metric model version sort view tab page limit offset size action op operation"
        )
    };
    glossary::senses(key).last().is_some_and(|word| is_setting(word) || word.strip_suffix('s').is_some_and(is_setting))
}

/// Whether a value is made as a name or a login is, and not as a path, a version or a code.
pub fn is_wordlike(value: &str) -> bool {
    value.chars().all(|c| c.is_alphabetic() || "._-".contains(c))
}

/// Whether a word is written as a person's name is. In Chinese, any may be.
pub fn is_proper(word: &str) -> bool {
    !word.is_ascii() || (word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase))
}

fn is_record_noun(word: &str) -> bool {
    is_one_of!(
        word,
        "user username login customer client person people employee staff member patient passenger student guest \
         contact lead candidate applicant author owner assignee recipient sender account profile buyer seller subscriber roster my cart \
         first last surname firstname lastname nickname email mail phone address street city zip dob birth birthday \
         order invoice ticket booking reservation payment card transaction shipment claim case message session"
    )
}

/// Whether a result holds personal details.
pub fn is_personal(output: &str) -> bool {
    pattern!(r#"(?i-u)[a-z0-9]@[a-z0-9-]+\.[a-z]|["'](?:e?mail|phone|dob|ssn|address|(?:first|last|full)_?name|birth\w*)["']"#)
        .is_match(output)
}
