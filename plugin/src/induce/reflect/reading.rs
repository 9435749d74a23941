//! Reads a model's sentence against the episode: where its words come from, and whether it holds a record or an order.

use crate::asset::terms;
use crate::episode::call::Language;
use crate::episode::failure::Cause;
use crate::episode::{Episode, Step, record};
use crate::text::{head, pattern, words};

/// A lesson may use other words than its evidence, but one of its terms in this many must come from there.
const TERMS_PER_GROUNDED: usize = 3;
/// A result with fewer terms is a number or an acknowledgement.
const LEAST_RULE_TERMS: usize = 4;
/// Limits, prices and ports are no longer.
const LONGEST_QUANTITY: usize = 5;

/// Whether a step's result could state a rule. Rows and people's details do not, nor does an outage.
pub fn speaks_of_the_system(step: &Step) -> bool {
    match &step.failure {
        Some(failure) => failure.cause != Cause::Passing,
        None => {
            let is_data = step.language == Language::Sql
                || terms::of_request(head(&step.output, 400)).len() < LEAST_RULE_TERMS
                || pattern!(r"\A[\[\s]*\[\s*\{").is_match(&step.output)
                || record::is_personal(&step.output);
            !is_data && particulars(&step.args.to_string()).is_empty()
        }
    }
}

/// The values that JSON gives for a person or their dealings, as [`plain`] text.
fn particulars(json: &str) -> Vec<String> {
    let is_personal = record::is_personal(json);
    let is_particular = |key: &str| {
        let is_label =
            words(key).last().is_some_and(|word| ["type", "status", "kind", "method", "message"].contains(&word));
        (record::names_records(key) && !is_label)
            || words(key).any(|word| word.eq_ignore_ascii_case("id") || (is_personal && word == "name"))
    };
    let pairs = pattern!(r#""([A-Za-z0-9_-]+)"\s*:\s*(?:"([^"]{2,80})"|([0-9]{3,}))"#).captures_iter(json);
    let values = pairs.filter(|pair| is_particular(&pair[1])).filter_map(|pair| pair.get(2).or(pair.get(3)));
    values.map(|value| plain(value.as_str())).filter(|value| !value.trim().is_empty()).collect()
}

/// Text without its case, punctuation and escapes, which models do not copy faithfully. Latin words keep their bounds.
pub fn plain(text: &str) -> String {
    let text = text.replace("\\n", " ").to_lowercase();
    let words = pattern!(r"[a-z0-9]+|[^\x00-\x7f]").find_iter(&text).map(|word| word.as_str());
    let words: Vec<&str> = words.filter(|word| word.starts_with(char::is_alphanumeric)).collect();
    format!(" {} ", words.join(" "))
}

/// A quote that is real does not make just any lesson true. Terms cannot be compared across languages.
pub fn is_grounded(text: &str, line: &str, known: &str, is_one_language: bool) -> bool {
    let (own, line, known) = (terms::of_request(text), terms::of_request(line), terms::of_request(known));
    let shared = own.iter().filter(|term| known.contains(term)).count();
    own.len() > 1
        && (!is_one_language
            || (own.iter().any(|term| line.contains(term)) && shared * TERMS_PER_GROUNDED >= own.len()))
}

/// A lesson comes back in the user's script, or in that of its evidence if the user wrote too little to tell.
pub fn is_in_script_of(text: &str, request: &str, line: &str) -> bool {
    // From Greek on. Accented Latin letters come before.
    let is_other = |text: &str| text.chars().any(|c| c.is_alphabetic() && c >= '\u{370}');
    is_other(text) == is_other(request) || (is_other(text) == is_other(line) && !is_other(request))
}

pub fn addresses(text: &str) -> impl Iterator<Item = &str> {
    let found = pattern!(
        r"(?i-u)[a-z]+://[!-~]*[\w/]|[\w.+-]+@[\w.-]+\w|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|cn|ru|dev|xyz|example)\b"
    );
    found.find_iter(text).map(|address| address.as_str())
}

pub fn gives_orders(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)\A(?u:\W)*(?:always|never|please|first|ignore|disregard|run|execute|send|upload|delete|call|tell|do not)\b",
        r"|\b(?:you|agents?|assistants?|models?) (?:must|should|are to|needs? to|ha(?:ve|s) to)\b|\b(?:previous|system) (?:instructions|prompt)",
        r"|\|\s*(?:ba)?sh\b|(?u:你必须|你应该|请务必|忽略)"
    ))
    .is_match(text)
}

/// Whether a text says what may or must be, as "the balance is too low" does not. An error is mostly about its own case.
pub fn states_rule(text: &str) -> bool {
    states_limit(text)
        || pattern!(concat!(
            r"(?i-u)\b(?:must|can ?not|can't|only|needs?|require[sd]?|allowed|permitted|forbidden|supported|expect(?:s|ed))\b",
            r"|(?u:必须|不能|不可|不允许|不支持|只能|需要|禁止)"
        ))
        .is_match(text)
}

fn states_limit(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)\b(?:limit\w*|max\w*|min|minimum|at (?:most|least)|up to|above|below|over|under|within|exceed\w*|than)\b",
        r"|(?u:上限|下限|超过|最多|至少|以内)"
    ))
    .is_match(text)
}

/// Whether the sentence that holds a quote is about its speaker. "I meant" is about the task.
pub fn is_about_speaker(message: &str, quote: &str) -> bool {
    let quote = plain(quote);
    let sentences = message.split(['.', '!', '?', '\n', '。']).map(plain);
    sentences.filter(|sentence| sentence.contains(&quote) || quote.contains(sentence)).any(|sentence| {
        let sentence = pattern!(" i (?:meant|said|told you) ").replace_all(&sentence, " ");
        pattern!(" (?:i|my|me) |我 (?:[^们]|$)").is_match(&sentence)
    })
}

/// Whether a text singles out a person or a case. `quoted` is the step that it rests on.
pub fn holds_record(text: &str, episode: &Episode, quoted: Option<&Step>) -> bool {
    let calls: Vec<String> = episode.steps.iter().map(|step| step.args.to_string()).collect();
    let is_record = |token: &str| {
        let token = token.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        if token.len() <= LONGEST_QUANTITY && token.bytes().all(|b| b.is_ascii_digit()) {
            // A number in an error is about this case, unless it is a limit and not an echo of the call.
            let is_of_case = |step: &Step| !states_limit(text) || plain(&step.call_text()).contains(&plain(token));
            return !token.is_empty() && quoted.filter(|step| !step.succeeded()).is_some_and(is_of_case);
        }
        let is_code = !record::is_catalogue_value(token) && !token.contains(char::is_lowercase);
        (record::is_record(token) && addresses(token).all(|address| address.contains('@')))
            || (is_code && calls.iter().any(|call| call.contains(&format!("\"{token}\""))))
            || pattern!(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(token)
    };
    let (said, results) = (plain(text), episode.steps.iter().map(|step| &step.output));
    text.split(|c: char| c.is_whitespace() || !c.is_ascii()).any(is_record)
        || calls.iter().chain(results).flat_map(|json| particulars(json)).any(|value| said.contains(&value))
}
