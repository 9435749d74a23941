//! The terms that requests and assets are matched by: stemmed words, and pairs of characters for Chinese.

use rustc_hash::FxHashMap;
use tantivy::tokenizer::{Language, RawTokenizer, Stemmer, TextAnalyzer};

use super::{Asset, Check};
use crate::episode::record;
use crate::text::{digest, head, is_one_of, words};

/// A long request is searched by its start.
pub const REQUEST_BYTES: usize = 8_192;
const REQUEST_TERMS: usize = 96;

/// Turns text into hashed terms.
pub struct Analyzer {
    stemmer: TextAnalyzer,
    /// Stemming is the slow part of indexing, and words repeat.
    known: FxHashMap<String, Option<u32>>,
}

impl Default for Analyzer {
    fn default() -> Self {
        let stemmer = TextAnalyzer::builder(RawTokenizer::default()).filter(Stemmer::new(Language::English)).build();
        Self { stemmer, known: FxHashMap::default() }
    }
}

/// The distinct terms of a request.
pub fn of_request(text: &str) -> Vec<u32> {
    let mut terms = Vec::new();
    Analyzer::default().add(head(text, REQUEST_BYTES), &mut terms);
    let distinct: indexmap::IndexSet<u32> = terms.into_iter().collect();
    distinct.into_iter().take(REQUEST_TERMS).collect()
}

/// The terms of a request that may index a shared asset: none of its numbers, ids or addresses.
pub fn cues(request: &str) -> Vec<u32> {
    let is_general =
        |word: &&str| !word.is_ascii() || (!word.contains(|c: char| c.is_ascii_digit()) && !record::is_record(word));
    of_request(&head(request, REQUEST_BYTES).split_whitespace().filter(is_general).collect::<Vec<_>>().join(" "))
}

impl Analyzer {
    /// The terms of what an asset says. Our own wording around a check's names is left out.
    pub fn of_asset(&mut self, asset: &Asset) -> Vec<u32> {
        let mut terms = Vec::new();
        let mut add = |text: &str| self.add(text, &mut terms);
        match asset.test() {
            // The rest is our own wording, and the app's furniture.
            Some(Check::Listing(listing)) if listing.place.role == crate::episode::Role::Location => {
                listing.place.within.last().into_iter().for_each(|label| add(label));
            }
            Some(Check::Listing(listing)) => {
                listing
                    .place
                    .within
                    .iter()
                    .chain(listing.known().map(|member| &member.name))
                    .for_each(|name| add(name));
            }
            Some(Check::DeadEnd(dead_end)) => add(&dead_end.name),
            Some(Check::Recovery(recovery)) => add(recovery.action.as_ref().unwrap_or(&recovery.tool)),
            Some(Check::Reminder(reminder)) => add(&reminder.tool),
            Some(Check::Routine(routine)) => add(&format!("{} {}", routine.folder, routine.head)),
            Some(Check::WorkedCall(_) | Check::Skill(_) | Check::Playbook(_)) => {}
            None => add(&asset.text),
        }
        terms
    }

    pub fn add(&mut self, text: &str, terms: &mut Vec<u32>) {
        for word in words(text) {
            if word.is_ascii() {
                terms.extend(self.term(word));
                continue;
            }
            // Particles join the words of a sentence, and pairs across them mean nothing.
            for run in word.split(|c| !is_unspaced(c) || "的了吗呢吧啊请把".contains(c)).filter(|run| !run.is_empty())
            {
                let starts: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
                let pairs = starts.windows(3.min(starts.len())).map(|bounds| &run[bounds[0]..bounds[bounds.len() - 1]]);
                terms.extend(pairs.filter(|pair| !is_stop_word(pair)).map(digest));
            }
            terms.extend(word.split(is_unspaced).filter_map(|rest| self.term(rest)));
        }
    }

    fn term(&mut self, word: &str) -> Option<u32> {
        if let Some(term) = self.known.get(word) {
            return *term;
        }
        let lower = word.to_lowercase();
        let term = (lower.len() > 1 && !is_stop_word(&lower)).then(|| {
            let mut stems = self.stemmer.token_stream(&lower);
            stems.next().map_or(0, |stem| digest(&stem.text))
        });
        self.known.insert(word.to_owned(), term);
        term
    }
}

/// Chinese, Japanese and Korean characters.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}')
}

/// Words that any request may hold, whatever it is about.
fn is_stop_word(word: &str) -> bool {
    is_one_of!(
        word,
        "a about above after again all also am an and any are as at be been before being below between both but by can could \
         did do does doing don down during each either every few for from had has have having he her here him his how if in \
         into is it its just ll many me more most much must my need no nor not now of off on once one only or other our out \
         over own please re same she should so some such than thank thanks that the their them then there these they this \
         those through to too under until up us ve very want was we were what when where which while who whom whose why \
         will with would you your hi hello hey yes ok okay help like get give show tell find list return let make use using \
         什么 怎么 如何 一下 我们 你们 可以 这个 那个 帮我 多少 哪些 是否 一个 所有 我想 需要 没有 是 在 和 有 我 你"
    )
}
