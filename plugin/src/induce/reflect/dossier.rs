//! What the model is shown of an episode: a few short lines, each one quoted.
//!
//! A dossier is about the user's words or about the tools' results, never both. Only the first kind can yield an
//! instruction, and it holds no page, file or record that a tool fetched.

use std::fmt::Write;
use std::sync::Arc;

use indexmap::IndexSet;

use super::reading::speaks_of_the_system;
use super::{surprise, unverified};
use crate::asset::{Asset, wording};
use crate::bank::Shelf;
use crate::episode::call::Effect;
use crate::episode::failure::Cause;
use crate::episode::{Episode, Outcome, Step};
use crate::text::{head, pattern};

/// With the instructions, under a thousand tokens.
const LINES_BYTES: usize = 2_000;
const WORDS_BYTES: usize = 600;
const CALL_BYTES: usize = 160;
const RESULT_BYTES: usize = 400;
const NOTE_BYTES: usize = 240;
const MOST_NOTES: usize = 5;
/// A shorter quote can be found anywhere.
pub const LEAST_QUOTE_BYTES: usize = 8;

pub struct Dossier<'a> {
    pub episode: &'a Episode,
    pub is_about_words: bool,
    /// In the order in which they happened.
    pub lines: Vec<Line>,
    /// The unverified assets that the task was shown. The model knows them by number, from 1.
    pub notes: Vec<Arc<Asset>>,
}

pub struct Line {
    pub source: Source,
    /// What may be quoted: the user's words, or a result.
    pub text: String,
    /// Which lines stay when there is no room for all.
    interest: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    User,
    Feedback,
    Step(usize),
}

impl<'a> Dossier<'a> {
    pub fn of(episode: &'a Episode, shelf: &Shelf) -> Self {
        let is_about_words = surprise::of(episode, shelf).is_some_and(|surprise| surprise.reason.is_about_words());
        let notes = unverified(episode, shelf).take(MOST_NOTES).cloned().collect();
        let mut dossier = Self { episode, is_about_words, lines: Vec::new(), notes };
        let mut turns = episode.turns.iter().enumerate().peekable();
        for at in 0..=episode.steps.len() {
            while let Some((number, turn)) = turns.next_if(|(_, turn)| turn.after_steps <= at) {
                dossier.add_turn(number, &turn.text);
            }
            dossier.add_step(at);
        }
        for words in surprise::feedback(episode) {
            dossier.lines.push(Line { source: Source::Feedback, text: head(&words, WORDS_BYTES).into(), interest: 6 });
        }
        dossier.shorten();
        dossier
    }

    fn add_turn(&mut self, number: usize, text: &str) {
        let is_telling =
            |text: &str| surprise::sets_rule(text) || surprise::states_wish(text) || surprise::corrects(text);
        let interest = match number {
            0 => 5,
            _ if !self.is_about_words => return,
            _ if is_telling(text) => 4,
            _ => 2,
        };
        // A rule may come at the end of a long message.
        let rest = &text[head(text, WORDS_BYTES).len()..];
        let text = match text.split_inclusive(['.', '\n', '。']).rfind(|part| !rest.is_empty() && is_telling(part)) {
            Some(rule) => format!("{} … {}", head(text, WORDS_BYTES / 2), head(rule, WORDS_BYTES / 2)),
            None => head(text, WORDS_BYTES).to_owned(),
        };
        self.lines.push(Line { source: Source::User, text, interest });
    }

    fn add_step(&mut self, at: usize) {
        let steps = &self.episode.steps;
        let Some(step) = steps.get(at) else { return };
        let is_like = |other: &Step| other.action == step.action && other.failure == step.failure;
        let is_first = !steps[..at].iter().any(is_like);
        let recovers = || steps[..at].iter().any(|other| other.action == step.action && !other.succeeded());
        let interest = match &step.failure {
            Some(failure) if failure.cause == Cause::Passing => return,
            _ if !is_first && (self.is_about_words || !step.succeeded()) => return,
            _ if self.is_about_words => 1,
            Some(_) if is_first => 4,
            None if is_first && recovers() => 3,
            // It only thought aloud.
            None if step.output.is_empty() && step.effect != Effect::Writes => return,
            _ if is_first || speaks_of_the_system(step) => 1 + u8::from(is_first),
            _ => return,
        };
        // What the model may not quote, it is not sent.
        let is_quotable = !self.is_about_words && speaks_of_the_system(step);
        let text = if is_quotable { head(step.output.trim(), RESULT_BYTES) } else { "" };
        self.lines.push(Line { source: Source::Step(at), text: text.to_owned(), interest });
    }

    /// Keeps the most interesting lines that fit, and of equals the latest.
    fn shorten(&mut self) {
        let mut order: Vec<usize> = (0..self.lines.len()).collect();
        order.sort_by_key(|at| std::cmp::Reverse((self.lines[*at].interest, *at)));
        let (mut kept, mut left) = (vec![false; order.len()], LINES_BYTES);
        for at in order {
            if let Some(rest) = left.checked_sub(self.render(&self.lines[at]).len()) {
                (kept[at], left) = (true, rest);
            }
        }
        let mut kept = kept.into_iter();
        self.lines.retain(|_| kept.next() == Some(true));
    }

    fn render(&self, line: &Line) -> String {
        let text = wording::quoted(&line.text);
        let step = match line.source {
            Source::User => return format!("user: {text}\n"),
            Source::Feedback => return format!("user, afterwards: {text}\n"),
            Source::Step(at) => &self.episode.steps[at],
        };
        let call = wording::code(head(&step.call_text(), CALL_BYTES));
        match (step.succeeded(), line.text.is_empty()) {
            (true, true) => format!("agent called {call}\n"),
            (false, true) => format!("agent called {call}, which failed\n"),
            (true, false) => format!("agent called {call}\n  result: {text}\n"),
            (false, false) => format!("agent called {call}\n  ERROR: {text}\n"),
        }
    }

    /// What may be quoted, sentence by sentence.
    pub fn sentences(&self) -> IndexSet<&str> {
        let quotable = self.lines.iter().filter(|line| self.may_quote(line));
        let sentences = quotable.flat_map(|line| pattern!(r"[.!?]\s+|[\n。！？]").split(&line.text));
        sentences.map(str::trim).filter(|sentence| sentence.len() >= LEAST_QUOTE_BYTES).collect()
    }

    pub fn may_quote(&self, line: &Line) -> bool {
        // What an unnamed user says is kept for the whole workspace, so it must be a rule or a correction.
        let is_for_all = || surprise::sets_rule(&line.text) || surprise::corrects(&line.text);
        let may_be_kept = || self.episode.scope.user.is_some() || (surprise::has_speaker(self.episode) && is_for_all());
        line.source != Source::User || (self.is_about_words && may_be_kept())
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for (number, note) in (1..).zip(&self.notes) {
            let _ = writeln!(text, "note {number} ({}): {}", note.kind, wording::quoted(head(&note.text, NOTE_BYTES)));
        }
        text.extend(self.lines.iter().map(|line| self.render(line)));
        text + match self.episode.outcome() {
            Outcome::Success => "The task succeeded.",
            Outcome::Failure => "The task failed.",
            Outcome::Unknown => "",
        }
    }
}
