//! Finds the kinds of task that recur. A kind is known by its goal: the action that its runs are there to do.

use std::cell::OnceCell;

use indexmap::{IndexMap, IndexSet};
use ttse_host_api::CallKind;

use super::lineup::counts;
use super::people::Marks;
use super::{origins, triggers};
use crate::asset::skill;
use crate::episode::call::{Effect, Language};
use crate::episode::{Episode, Outcome, Step};
use crate::text::{is_one_of, words};

/// Three runs to tell a habit from chance, and one to check it on.
pub const RUNS_NEEDED: usize = 4;
/// Every third run is kept back, to check the proposal on.
const HELD_OUT_EVERY: usize = 3;
/// More runs than this change nothing in a procedure.
const MOST_RUNS: usize = 90;
/// What this share of the runs did is part of the method.
pub const NEARLY_ALL: f64 = 0.8;
/// What fewer than this share did is an agent's wandering.
pub const OFTEN: f64 = 0.6;

/// An episode, as the calls in it that did something.
pub struct Run<'a> {
    pub episode: &'a Episode,
    pub moves: Vec<Move<'a>>,
    marks: OnceCell<Marks>,
}

pub struct Move<'a> {
    pub action: String,
    /// Its place in the episode.
    pub at: usize,
    pub step: &'a Step,
}

impl Move<'_> {
    pub fn has_arguments(&self) -> bool {
        !self.step.args.is_null() && self.step.args.as_object().is_none_or(|args| !args.is_empty())
    }
}

/// The runs that a procedure is distilled from.
pub struct Sample<'r, 'a> {
    /// Those that went well.
    pub good: Vec<&'r Run<'a>>,
    /// The rest, which only tell how it can go wrong.
    pub others: Vec<&'r Run<'a>>,
    /// Too few runs have a score, so the unscored ones stand in for successes.
    pub is_unverified: bool,
    /// The good runs with those that are kept back.
    pub all_good: Vec<&'r Run<'a>>,
}

impl<'a> Run<'a> {
    pub fn of(episode: &'a Episode) -> Self {
        // FACTs spare an agent these, so no procedure needs them.
        let is_lookup = |step: &Step| step.language != Language::Fields && step.is_lookup();
        let steps = episode.steps.iter().enumerate();
        let steps = steps.filter(|(_, step)| step.kind == CallKind::Tool && counts(step) && !is_lookup(step));
        let moves = steps.map(|(at, step)| Move { action: skill::action(step).into(), at, step }).collect();
        Self { episode, moves, marks: OnceCell::new() }
    }

    /// Whom it was about. Each word of a kind's requests asks, so it is read once.
    pub fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| Marks::of(self.episode))
    }

    /// Its actions, in order of first use.
    pub fn path(&self) -> IndexSet<&str> {
        self.moves.iter().map(|each| each.action.as_str()).collect()
    }

    pub fn calls<'s>(&'s self, action: &'s str) -> impl DoubleEndedIterator<Item = &'s Move<'a>> {
        self.moves.iter().filter(move |each| each.action == action)
    }

    pub fn does(&self, action: &str) -> bool {
        self.calls(action).next().is_some()
    }

    /// The changes that it went on to make after a call, but for telling someone and tidying up.
    fn changes_after(&self, call: &Move) -> impl Iterator<Item = &Move<'a>> {
        let later = self.moves.iter().filter(|each| each.at > call.at && each.action != call.action);
        later.filter(|each| each.step.effect != Effect::Reads && !is_aftermath(&each.action))
    }

    /// Whether a later change used an action's result.
    fn builds_on(&self, action: &str) -> bool {
        let first = self.calls(action).next();
        first.is_some_and(|call| self.changes_after(call).any(|later| origins::takes_from(self, later, action)))
    }

    /// What it changed. A run that changed nothing was there for the last thing that it found out.
    fn goals(&self) -> IndexSet<&str> {
        let changes = self.moves.iter().filter(|each| each.step.effect != Effect::Reads);
        // A call with no arguments, on the way to a change, is a look-up whatever it is called.
        let changes = changes.filter(|each| each.has_arguments() || self.changes_after(each).next().is_none());
        let changes: IndexSet<&str> = changes.map(|each| each.action.as_str()).collect();
        let has_method = self.moves.iter().any(|each| each.step.action != self.moves[0].step.action);
        if changes.is_empty() && has_method { self.path().pop().into_iter().collect() } else { changes }
    }
}

pub fn share(count: usize, of: usize) -> f64 {
    count as f64 / of.max(1) as f64
}

impl<'r, 'a> Sample<'r, 'a> {
    /// `None` if too few of these runs went well. `reached` says whether one got to its goal.
    pub fn of(runs: impl Iterator<Item = &'r Run<'a>>, reached: impl Fn(&Run) -> bool) -> Option<Self> {
        let by_witness: IndexMap<u32, &Run> = runs.map(|run| (run.episode.witness(), run)).collect();
        let with = |outcomes: &[Outcome]| -> Vec<&Run> {
            let is_good = |run: &&Run| reached(run) && outcomes.contains(&run.episode.outcome());
            let good: Vec<&Run> = by_witness.values().copied().filter(is_good).collect();
            good[good.len().saturating_sub(MOST_RUNS)..].to_vec()
        };
        let is_unverified = with(&[Outcome::Success]).len() < RUNS_NEEDED;
        let all_good = match is_unverified {
            true => with(&[Outcome::Success, Outcome::Unknown]),
            false => with(&[Outcome::Success]),
        };
        let all_good = Some(proven(all_good)).filter(|good| good.len() >= RUNS_NEEDED)?;
        let is_other = |run: &&Run| !reached(run) || run.episode.outcome() == Outcome::Failure;
        let others: Vec<&Run> = by_witness.values().copied().filter(is_other).rev().take(MOST_RUNS).collect();
        Some(Self { good: without_held_out(&all_good), others: without_held_out(&others), is_unverified, all_good })
    }

    pub fn all(&self) -> impl Iterator<Item = &'r Run<'a>> {
        self.good.iter().chain(&self.others).copied()
    }

    /// Whether nearly all of its good runs do this.
    fn needs(&self, action: &str) -> bool {
        share(self.good.iter().filter(|run| run.does(action)).count(), self.good.len()) >= NEARLY_ALL
    }
}

/// The runs whose path worked more than once, if those are at least half. Otherwise every run has its own way.
fn proven<'r, 'a>(good: Vec<&'r Run<'a>>) -> Vec<&'r Run<'a>> {
    let paths: Vec<Vec<&str>> = good.iter().map(|run| run.path().into_iter().collect()).collect();
    let is_repeated = |(_, path): &(&&Run, &Vec<&str>)| paths.iter().filter(|other| other == path).count() > 1;
    let repeated: Vec<&Run> = good.iter().zip(&paths).filter(is_repeated).map(|(run, _)| *run).collect();
    if repeated.len() >= RUNS_NEEDED && 2 * repeated.len() >= good.len() { repeated } else { good }
}

fn without_held_out<T: Copy>(runs: &[T]) -> Vec<T> {
    (1..).zip(runs).filter(|(number, _)| number % HELD_OUT_EVERY != 0).map(|(_, run)| *run).collect()
}

/// Each kind's goal and its runs. An action that only ever serves another goal, as a lock does, is no goal itself.
pub fn find<'r, 'a>(runs: &'r [Run<'a>]) -> Vec<(&'r str, Sample<'r, 'a>)> {
    let mut by_goal: IndexMap<&str, Vec<&Run>> = IndexMap::new();
    for run in runs {
        run.goals().into_iter().for_each(|goal| by_goal.entry(goal).or_default().push(run));
    }
    for run in runs {
        let tried: IndexSet<_> = run.episode.steps.iter().filter(|step| !step.succeeded()).map(skill::action).collect();
        for goal in tried.iter().filter(|goal| !run.does(goal)) {
            by_goal.get_mut(&**goal).into_iter().for_each(|runs| runs.push(run));
        }
    }
    let sampled =
        |(goal, runs): (&'r str, Vec<&'r Run<'a>>)| Some((goal, Sample::of(runs.into_iter(), |run| run.does(goal))?));
    let mut found: Vec<_> = by_goal.into_iter().filter_map(sampled).collect();
    found.retain(|(goal, sample)| !only_supplies(goal, &sample.all_good));
    let goals: Vec<&str> = found.iter().map(|(goal, _)| *goal).collect();
    found.retain(|(goal, sample)| !goals.iter().any(|other| only_prepares(goal, other, &sample.all_good)));
    // Of actions that always come together, the one that requests name is the goal, or else the last.
    found.sort_by_cached_key(|(goal, sample)| {
        let first = sample.good[0];
        let reads = first.calls(goal).all(|each| each.step.effect == Effect::Reads);
        let (is_asked, times) = (is_asked(goal, &sample.good), triggers::times_named(goal, &sample.good));
        let fit = (is_asked, !is_aftermath(goal), times, first.path().get_index_of(goal));
        (reads, sample.all_good.len(), std::cmp::Reverse(fit))
    });
    let mut kinds: Vec<(&str, Sample)> = Vec::new();
    for (goal, sample) in found {
        let served: Vec<&(&str, Sample)> = kinds.iter().filter(|(_, other)| other.needs(goal)).collect();
        let own = sample.all_good.iter().filter(|run| !served.iter().any(|(other, _)| run.does(other))).count();
        // A look-up that mostly leads on to a change is where other tasks stopped short.
        let doing: Vec<&Run> = runs.iter().filter(|run| run.does(goal)).collect();
        let is_part = 2 * doing.iter().filter(|run| run.goals().contains(goal)).count() < doing.len();
        if own >= RUNS_NEEDED && share(own, sample.all_good.len()) > 1.0 - NEARLY_ALL && !is_part {
            kinds.push((goal, sample));
        }
    }
    kinds
}

/// Whether an action is there for its result, which a later change needs, and requests do not ask for it by its verb.
fn only_supplies(action: &str, runs: &[&Run]) -> bool {
    share(runs.iter().filter(|run| run.builds_on(action)).count(), runs.len()) >= NEARLY_ALL
        && !words(action).next().is_some_and(|verb| triggers::is_named(verb, runs))
}

/// Whether all of an action's runs go on to another goal, which is the one that they ask for.
fn only_prepares(action: &str, goal: &str, runs: &[&Run]) -> bool {
    let goes_on = |run: &&Run| {
        run.calls(action)
            .next()
            .zip(run.calls(goal).next_back())
            .is_some_and(|(first, last)| first.at < last.at && last.step.effect != Effect::Reads)
    };
    runs.iter().all(goes_on) && is_asked(goal, runs) && !is_asked(action, runs)
}

/// Whether requests name an action. One that is usually an aftermath must be named by its verb: "account" does not ask
/// for `unlock_account`.
fn is_asked(action: &str, runs: &[&Run]) -> bool {
    let verbs: Vec<&str> = words(action).filter(|word| is_aftermath(word)).collect();
    triggers::is_named(&if verbs.is_empty() { action.to_owned() } else { verbs.join(" ") }, runs)
}

/// Telling someone, or tidying up, is seldom what a task is for.
fn is_aftermath(action: &str) -> bool {
    words(action)
        .any(|word| is_one_of!(word, "send email mail notify sms message log logout unlock release close cleanup"))
}
