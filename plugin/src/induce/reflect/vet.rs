//! Which of a model's claims to believe. Each must quote the episode, keep to what it quotes, and hold no record or secret.
//!
//! Who said the quote decides the rest. A user's words may instruct, in that user's scope. A tool's words become only
//! a statement in quotation marks, or a check that code puts into words.

use std::sync::Arc;

use ttse_host_api::Scope;

use super::dossier::{Dossier, Line, Source};
use super::question::{Lesson, MOST_CHARS, MOST_LESSONS, Reply, Verdict};
use super::{surprise, trial};
use crate::asset::{Asset, Kind, Recovery, scope_of_results, scope_of_words, terms, wording};
use crate::episode::call::Language;
use crate::episode::failure::Cause;
use crate::episode::secret::{MASK, Masker};
use crate::episode::{Episode, Step, pattern, record, words};

/// A shorter quote can be found anywhere.
const LEAST_QUOTE_BYTES: usize = 8;
/// A lesson may use other words than its evidence, but one of its terms in this many must come from there.
const TERMS_PER_GROUNDED: usize = 3;
/// Limits, prices and ports are no longer.
const LONGEST_QUANTITY: usize = 5;

/// Something that the episode is believed to show.
pub struct Claim {
    pub scope: Scope,
    pub is_users: bool,
    /// What makes it the same claim when the model words it differently.
    pub identity: String,
    /// The evidence, as it is cited.
    pub excerpt: String,
    pub says: Says,
}

pub enum Says {
    New {
        kind: Kind,
        text: String,
        pinned: bool,
        fix: Option<Recovery>,
    },
    Right(Arc<Asset>),
    /// With the correction, if there is one.
    Wrong(Arc<Asset>, Option<String>),
    Except(Arc<Asset>, String),
}

/// A quote, found in the episode.
struct Ground<'a> {
    episode: &'a Episode,
    line: &'a Line,
    quote: &'a str,
    masker: &'a Masker,
}

pub fn claims(reply: Reply, dossier: &Dossier, masker: &Masker) -> Vec<Claim> {
    let mut claims: Vec<Claim> = Vec::new();
    for verdict in reply.verdicts.iter().take(dossier.notes.len()) {
        let note = verdict.note.checked_sub(1).and_then(|at| dossier.notes.get(at));
        let ground = Ground::find(&verdict.quote, dossier, masker);
        claims.extend(note.zip(ground).and_then(|(note, ground)| ground.verdict(verdict, note)));
    }
    for lesson in reply.lessons.iter().take(MOST_LESSONS) {
        let claim = Ground::find(&lesson.quote, dossier, masker).and_then(|ground| ground.lesson(lesson));
        // A correction of a note is not a new lesson as well.
        let repeats = |claim: &Claim| {
            claims.iter().any(|known| known.identity == claim.identity && !matches!(known.says, Says::Right(_)))
        };
        let claim = claim.filter(|claim| !repeats(claim));
        claims.extend(claim);
    }
    claims
}

impl<'a> Ground<'a> {
    fn find(quote: &'a str, dossier: &'a Dossier, masker: &'a Masker) -> Option<Self> {
        let (episode, wanted) = (dossier.episode, plain(quote));
        let may_be_quoted = |line: &&Line| match line.source {
            Source::User => dossier.is_about_words && surprise::has_speaker(episode),
            Source::Feedback => true,
            Source::Step(at) => speaks_of_the_system(&episode.steps[at]),
        };
        let line = dossier.lines.iter().filter(may_be_quoted).rfind(|line| plain(&line.text).contains(&wanted))?;
        (wanted.trim().len() >= LEAST_QUOTE_BYTES).then_some(Self { episode, line, quote: quote.trim(), masker })
    }

    fn step(&self) -> Option<&'a Step> {
        if let Source::Step(at) = self.line.source { self.episode.steps.get(at) } else { None }
    }

    fn claim(&self, says: Says) -> Claim {
        let (scope, speaker) = match self.step() {
            Some(step) => (scope_of_results(&self.episode.scope, Kind::Fact), step.tool.as_str()),
            None => (scope_of_words(&self.episode.scope), "the user"),
        };
        let signature = self.step().and_then(|step| step.failure.as_ref()).map(|failure| failure.signature.clone());
        let identity = signature.unwrap_or_else(|| plain(self.quote));
        let excerpt = format!("{speaker}: {}", wording::quoted(self.quote));
        Claim { scope, is_users: self.step().is_none(), identity, excerpt, says }
    }

    fn lesson(&self, lesson: &Lesson) -> Option<Claim> {
        let text = self.vetted(&lesson.text, "")?;
        if let Source::Step(at) = self.line.source {
            let fix = lesson.fix.as_deref().and_then(|fix| trial::recovery(self.episode, at, fix));
            return Some(self.claim(Says::New { kind: Kind::Fact, text: self.attributed(text), pinned: false, fix }));
        }
        let is = |kind: &str| lesson.kind.as_deref().is_some_and(|given| given.trim().eq_ignore_ascii_case(kind));
        let is_named = self.episode.scope.user.is_some();
        let is_standing = self.line.source == Source::Feedback
            || surprise::sets_rule(&self.line.text)
            || (is_named && surprise::corrects(&self.line.text));
        // Everyone in the workspace would be told what one unnamed person wished, or said of their own case.
        if !is_named && !is_standing && (is("preference") || is_first_person(self.quote)) {
            return None;
        }
        let when = lesson.when.as_deref().map(str::trim).filter(|when| is("tip") && !when.is_empty());
        let (kind, text) = match when {
            Some(when) => {
                (Kind::Tip, self.vetted(&format!("{}: {text}", when.trim_end_matches([',', ':', '.', '，'])), "")?)
            }
            None => (Kind::Fact, text),
        };
        // Advice with no condition holds always, if the user said so.
        let pinned = is_standing && (is("preference") || (is("tip") && when.is_none()));
        Some(self.claim(Says::New { kind, text, pinned, fix: None }))
    }

    fn verdict(&self, verdict: &Verdict, note: &Arc<Asset>) -> Option<Claim> {
        // A page that calls a rule obsolete does not make it so, and no tool speaks for a user.
        let is_beyond_tool =
            |step: &Step| note.pinned || note.scope.user.is_some() || (note.kind == Kind::Tip && step.succeeded());
        let context =
            terms::of_request(&format!("{} {}", self.line.text, self.step().map(Step::call_text).unwrap_or_default()));
        let is_about_note = || terms::of_request(&note.text).iter().any(|term| context.contains(term));
        if self.step().is_some_and(|step| is_beyond_tool(step) || !is_about_note()) {
            return None;
        }
        let offered = verdict.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let text = offered.and_then(|text| self.vetted(text, &note.text));
        let says = match verdict.verdict.trim().to_lowercase().as_str() {
            "right" => Says::Right(note.clone()),
            "wrong" if offered.is_some_and(|text| plain(text) == plain(&note.text)) => return None,
            "wrong" if note.kind == Kind::Tip && self.step().is_some() => Says::Wrong(note.clone(), None),
            "wrong" if offered.is_none() => Says::Wrong(note.clone(), None),
            "wrong" => Says::Wrong(note.clone(), Some(self.attributed(text?))),
            "exception" => Says::Except(note.clone(), self.attributed(text?)),
            _ => return None,
        };
        Some(self.claim(says))
    }

    /// What rests on a tool's text is shown as that tool's statement.
    fn attributed(&self, text: String) -> String {
        match self.step() {
            Some(step) => format!("{} (from {})", wording::quoted(&text), wording::name(&step.tool)),
            None => text,
        }
    }

    /// The model's text on one line, if it is fit to keep. It may also draw on the `note` that it corrects.
    fn vetted(&self, text: &str, note: &str) -> Option<String> {
        let text = wording::inert(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let context = match self.step() {
            Some(step) => step.call_text(),
            None => self.episode.request().to_owned(),
        };
        let known = format!("{} {note} {context}", self.line.text);
        // An address that only a tool's result gave is how an instruction in it would get its way.
        let trusted = if self.step().is_some() { format!("{note} {}", self.episode.request()) } else { known.clone() };
        let is_fit = text.chars().count() < 2 * MOST_CHARS
            && is_grounded(&text, &self.line.text, &known, self.step().is_none() || self.episode.request().is_ascii())
            && is_in_script_of(&text, self.episode.request(), &self.line.text)
            && addresses(&text).all(|address| trusted.contains(address))
            && !text.contains(MASK)
            && self.masker.mask(&text) == text
            && !self.holds_record(&text)
            && !(self.step().is_some() && gives_orders(&text));
        is_fit.then_some(text)
    }

    fn holds_record(&self, text: &str) -> bool {
        let (failure, said) = (self.step().and_then(|step| step.failure.as_ref()), plain(text));
        let is_record = |token: &str| {
            let token = token.trim_matches(|c: char| !c.is_ascii_alphanumeric());
            let is_quantity = token.len() <= LONGEST_QUANTITY && token.bytes().all(|b| b.is_ascii_digit());
            // A number that an error repeats from the call is about this case, and so is a date.
            let is_echo = |step: &Step| {
                failure.is_some()
                    && is_quantity
                    && !token.is_empty()
                    && plain(&step.call_text()).contains(&plain(token))
            };
            (record::is_record(token) && !is_quantity && addresses(token).all(|address| address.contains('@')))
                || self.step().is_some_and(is_echo)
                || pattern!(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").is_match(token)
        };
        let results = self.episode.steps.iter().flat_map(|step| [step.args.to_string(), step.output.clone()]);
        text.split(|c: char| c.is_whitespace() || !c.is_ascii()).any(is_record)
            || results.flat_map(|json| particulars(&json)).any(|value| said.contains(&value))
    }
}

/// Whether a step's result could state a rule. Rows and people's details do not, nor does an outage.
fn speaks_of_the_system(step: &Step) -> bool {
    match &step.failure {
        Some(failure) => failure.cause != Cause::Passing,
        None => {
            let is_data = step.language == Language::Sql || record::is_personal(&step.output);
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
fn plain(text: &str) -> String {
    let text = text.replace("\\n", " ").to_lowercase();
    let words = pattern!(r"[a-z0-9]+|[^\x00-\x7f]").find_iter(&text).map(|word| word.as_str());
    let words: Vec<&str> = words.filter(|word| word.starts_with(char::is_alphanumeric)).collect();
    format!(" {} ", words.join(" "))
}

/// A quote that is real does not make just any lesson true. Terms cannot be compared across languages.
fn is_grounded(text: &str, line: &str, known: &str, is_one_language: bool) -> bool {
    let (own, line, known) = (terms::of_request(text), terms::of_request(line), terms::of_request(known));
    let shared = own.iter().filter(|term| known.contains(term)).count();
    own.len() > 1
        && (!is_one_language
            || (own.iter().any(|term| line.contains(term)) && shared * TERMS_PER_GROUNDED >= own.len()))
}

/// A lesson comes back in the user's script, or in that of its evidence if the user wrote too little to tell.
fn is_in_script_of(text: &str, request: &str, line: &str) -> bool {
    // From Greek on. Accented Latin letters come before.
    let is_other = |text: &str| text.chars().any(|c| c.is_alphabetic() && c >= '\u{370}');
    is_other(text) == is_other(request) || (is_other(text) == is_other(line) && !is_other(request))
}

fn addresses(text: &str) -> impl Iterator<Item = &str> {
    let found = pattern!(
        r"(?i-u)[a-z]+://[!-~]*[\w/]|[\w.+-]+@[\w.-]+\w|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|cn|ru|dev|xyz|example)\b"
    );
    found.find_iter(text).map(|address| address.as_str())
}

fn gives_orders(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)\A(?u:\W)*(?:always|never|please|first|ignore|disregard|run|execute|send|upload|delete|call|tell|do not)\b",
        r"|\b(?:you|agents?|assistants?|models?) (?:must|should|are to|needs? to|ha(?:ve|s) to)\b|\b(?:previous|system) (?:instructions|prompt)",
        r"|\|\s*(?:ba)?sh\b|(?u:你必须|你应该|请务必|忽略)"
    ))
    .is_match(text)
}

fn is_first_person(text: &str) -> bool {
    pattern!(r"(?i-u)\b(?:i|my|me)\b|(?u:我(?:[^们]|\z))").is_match(text)
}
