//! Whom runs were about. What one person says in every run is theirs, however often they come back.
//!
//! When in doubt two runs are one person's: that costs a skill a word, while the other mistake is a leak.

use rustc_hash::FxHashSet;

use super::kinds::Run;
use super::triggers::leaves;
use crate::asset::terms;
use crate::episode::checkpoint::Fields;
use crate::episode::{Episode, personal, record};
use crate::text::{head, is_one_of, pattern, words};

/// People say who they are in the first lines of a message, or sign a short one.
const READ_BYTES: usize = 2_048;

/// What tells whom a run was about, in lower case. Runs that share a mark are one person's.
pub struct Marks {
    /// The user of a shared account, whose words are their own whomever they served.
    speaker: Option<String>,
    /// From arguments that say who somebody is.
    given: Vec<String>,
    /// From the user's words and from results. Strangers may share one, so they count only where none is given.
    hints: Vec<String>,
}

/// How many different people these runs were about. A run that names nobody counts as one.
pub fn count(runs: &[&Run]) -> usize {
    let mut known = FxHashSet::default();
    let mut people = 0;
    for Marks { speaker, given, hints } in runs.iter().map(|run| run.marks()) {
        let mut telling = speaker.iter().chain(if given.is_empty() { hints } else { given });
        people += usize::from(!telling.any(|mark| known.contains(mark)));
        known.extend(speaker.iter().chain(given).chain(hints));
    }
    people
}

impl Marks {
    pub fn of(episode: &Episode) -> Self {
        let arguments = episode.steps.iter().filter_map(|step| step.args.as_object()).flatten();
        let given = arguments.filter(|(key, _)| identifies(key)).flat_map(|(_, value)| leaves(value));
        let fields = episode.steps.iter().flat_map(|step| Fields::read(&step.output).all);
        let shown = fields.filter(|field| field.is_direct && identifies(field.top)).map(|field| field.value);

        // A word in a tool's name is nobody's name.
        let public =
            terms::of_request(&Vec::from_iter(episode.steps.iter().map(|step| step.action.as_str())).join(" "));
        let is_own = |name: &&str| terms::of_request(name).iter().any(|term| !public.contains(term));
        let said = episode.turns.iter().flat_map(|turn| names(head(&turn.text, READ_BYTES))).filter(is_own);
        Self {
            speaker: episode.scope.user.clone().filter(|_| episode.shares_account()),
            given: folded(given),
            hints: folded(said.chain(shown)),
        }
    }
}

fn folded(marks: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    marks.map(|mark| mark.as_ref().trim().to_lowercase()).filter(|mark| !mark.is_empty()).collect()
}

/// What may be a name, an address or an id in a message.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let by_place = [
        // With a capital, inside a sentence.
        pattern!(r"[^\s.!?][ \t]+\W?(\p{Lu}\p{Ll}+)"),
        // At its start, a capital says nothing unless the word signs the message or speaks.
        pattern!(r"(?m)(?:^|[.!?] )\W*(\p{Lu}\p{Ll}+)(?:[:,'’]|\.?\s*$| \p{Lu}| (?:needs|wants|asks|would|has|is)\b)"),
        pattern!(r"(\w+) (?:here|speaking|again)\b"),
        pattern!(
            r"(?i)\b(?:i['’]?m|i am|it['’]s|this is|name is|mrs?\.?|ms\.?|dr\.?|customer|client|patient|for) (\w+)"
        ),
        pattern!(r"(?:我是|我叫)(\p{Han}{2})"),
        pattern!(r"(\p{Han}(?:先生|女士|小姐))"),
    ];
    let placed = by_place.into_iter().flat_map(|form| form.captures_iter(text)).filter_map(|found| found.get(1));
    let ids = pattern!(r"(?-u)[\w@.+-]*\w").find_iter(text).filter(|word| record::is_record(word.as_str()));
    let served = pattern!(r"(?:客户|用户|患者|给|为|帮|替)+").find_iter(text).filter_map(|before| {
        let rest = &text[before.end()..];
        let (at, last) = rest.char_indices().nth(1)?;
        Some(&rest[..at + last.len_utf8()]).filter(|name| personal::is_chinese_name(name))
    });
    placed.chain(ids).map(|name| name.as_str()).chain(served)
}

/// Whether an argument or a field says who somebody is, as `customer_id` does and `customer_tier` does not.
fn identifies(key: &str) -> bool {
    let noun = words(key).filter(|word| !is_one_of!(word, "id no number name address")).last();
    key.contains("姓名")
        || noun.is_some_and(|noun| {
            is_one_of!(
                noun,
                "user username login customer client person employee member patient passenger student guest contact \
                 candidate applicant owner holder recipient account full last surname email phone"
            )
        })
}
