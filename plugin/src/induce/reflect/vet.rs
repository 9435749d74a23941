//! Which of a model's claims to believe. Each must quote the episode, keep to what it quotes, and hold no record or secret.
//!
//! Who said the quote decides the rest. A user's words may instruct, in that user's scope. A tool's words become only
//! a statement in quotation marks, or a check that code puts into words.

use std::sync::Arc;

use ttse_host_api::Scope;

use super::dossier::{Dossier, LEAST_QUOTE_BYTES, Line, Source};
use super::question::{Lesson, MOST_CHARS, MOST_LESSONS, Reply, Verdict};
use super::reading::{
    addresses, gives_orders, holds_record, is_about_speaker, is_grounded, is_in_script_of, plain, states_rule,
};
use super::{surprise, trial};
use crate::asset::{Asset, Kind, Recovery, scope_of_results, scope_of_words, terms, wording};
use crate::episode::secret::{MASK, Masker};
use crate::episode::{Episode, Step};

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
        let line = dossier
            .lines
            .iter()
            .filter(|line| dossier.may_quote(line))
            .rfind(|line| plain(&line.text).contains(&wanted))?;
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
            if !self.episode.steps[at].succeeded() && !states_rule(&text) && !states_rule(self.quote) {
                return None;
            }
            let fix = lesson.fix.as_deref().and_then(|fix| trial::recovery(self.episode, at, fix));
            return Some(self.claim(Says::New { kind: Kind::Fact, text: self.attributed(text), pinned: false, fix }));
        }
        let is = |kind: &str| lesson.kind.as_deref().is_some_and(|given| given.trim().eq_ignore_ascii_case(kind));
        if self.is_in_passing(&text, is("preference")) {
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
        let pinned = self.is_standing() && (is("preference") || (is("tip") && when.is_none()));
        Some(self.claim(Says::New { kind, text, pinned, fix: None }))
    }

    /// Whether the user's words hold beyond this task.
    fn is_standing(&self) -> bool {
        let is_named = self.episode.scope.user.is_some();
        self.line.source == Source::Feedback
            || surprise::sets_rule(&self.line.text)
            || (is_named && (surprise::corrects(&self.line.text) || surprise::states_wish(&self.line.text)))
    }

    /// Whether everyone in the workspace would be told what one unnamed person wished, or said of their own case.
    fn is_in_passing(&self, text: &str, is_wish: bool) -> bool {
        self.step().is_none()
            && self.episode.scope.user.is_none()
            && !self.is_standing()
            && (is_wish || is_about_speaker(&self.line.text, self.quote) || is_about_speaker(text, text))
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
        let is_beside_the_point = self.episode.scope.user.is_none() && !self.is_standing() && !is_about_note();
        if is_beside_the_point || self.is_in_passing(offered.unwrap_or(self.quote), false) {
            return None;
        }
        let text = offered.and_then(|text| self.vetted(text, &note.text));
        let says = match verdict.verdict.trim().to_lowercase().as_str() {
            "right" if is_about_note() => Says::Right(note.clone()),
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
        let text = wording::one_line(text);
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
            && !holds_record(&text, self.episode, self.step())
            && !(self.step().is_some() && gives_orders(&text));
        is_fit.then_some(text)
    }
}
