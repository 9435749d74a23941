//! After a task: what its episode teaches, committed together with its mark as learned.

mod again;
mod detours;
mod facts;
pub mod feedback;
pub mod learner;
mod pages;
pub mod proposal;
mod recoveries;
pub mod reflect;
mod routines;
mod worked;

use indexmap::IndexMap;

use crate::asset::terms;
use crate::bank::draft::{Draft, Editor, Testimony};
use crate::bank::spool::Entry;
use crate::bank::{Bank, BankError, Ledger, Shelf};
use crate::episode::{Episode, catalogue, personal};
use crate::evolve::attribution;
use crate::verify;
use crate::verify::repeat::Trail;
pub use again::{catch_up, relearn};

/// Learns from entries in one transaction, and returns the episodes that were new to the bank or got new feedback.
pub fn learn(bank: &Bank, entries: Vec<Entry>) -> Result<Vec<Episode>, BankError> {
    let mut by_workspace: IndexMap<String, Vec<Episode>> = IndexMap::new();
    let (mut given, mut escalated) = (Vec::new(), Vec::new());
    for entry in entries {
        match entry {
            Entry::Episode(episode) => by_workspace.entry(episode.scope.workspace.clone()).or_default().push(episode),
            Entry::Feedback(feedback) => given.push(feedback),
            Entry::Escalation(answer) => escalated.push(answer),
        }
    }
    bank.write(|ledger| {
        escalated.iter().try_for_each(|answer| answer.store(ledger))?;
        let mut learned = Vec::new();
        for (name, episodes) in by_workspace {
            let workspace = bank.load(&name)?;
            let shelf = workspace.shelf.read();
            let mut draft = Draft::default();
            let mut rejected = rustc_hash::FxHashSet::default();
            for mut episode in episodes {
                if ledger.is_learned(&episode.id)? || ledger.discards(&episode)? {
                    continue;
                }
                if ledger.forgot_during(&episode)? {
                    crate::bank::forget::unquote(&mut episode);
                }
                catalogue::discover(&mut episode);
                attribution::judge(ledger, &mut episode, |id| shelf.get(id).is_some_and(|it| it.kind.is_procedure()))?;
                Lesson::new(&shelf, &mut draft, &episode).mine();
                note_rejections(ledger, &shelf, &episode, &mut rejected)?;
                episode.compact();
                ledger.save_episode(&episode)?;
                crate::ontology::denial::learn(ledger, &episode)?;
                learned.push(episode);
            }
            draft.commit(ledger)?;
        }
        feedback::deliver(ledger, given, &mut learned)?;
        reflect::consider(bank, ledger, &learned)?;
        Ok(learned)
    })
}

/// Commits what a running task's step has proved wrong. The task's episode is learned when it ends, as any other.
pub fn correct(bank: &Bank, episode: &Episode) -> Result<(), BankError> {
    bank.write(|ledger| {
        if ledger.discards(episode)? {
            return Ok(());
        }
        let workspace = bank.load(&episode.scope.workspace)?;
        let mut draft = Draft::default();
        let findings = &episode.steps[0].findings;
        verify::facts::apply(
            &mut Lesson::new(&workspace.shelf.read(), &mut draft, episode).editor(0),
            findings,
            &|_, _| false,
        );
        draft.commit(ledger)
    })
}

/// One episode, being read into a draft.
struct Lesson<'a> {
    shelf: &'a Shelf,
    draft: &'a mut Draft,
    episode: &'a Episode,
    witness: u32,
    /// For each of the user's turns, the terms that index what its steps teach.
    cues: Vec<Vec<u32>>,
}

impl<'a> Lesson<'a> {
    fn new(shelf: &'a Shelf, draft: &'a mut Draft, episode: &'a Episode) -> Self {
        // The request says what a task is about, and a later turn what its steps are for.
        let request = terms::cues(episode.request());
        let later = episode.turns.iter().skip(1).map(|turn| [request.clone(), terms::cues(&turn.text)].concat());
        let cues = [request.clone()].into_iter().chain(later).collect();
        Self { shelf, draft, episode, witness: episode.witness(), cues }
    }

    fn mine(&mut self) {
        facts::mine(self);
        recoveries::mine(self);
        routines::mine(self);
        worked::mine(self);
    }

    /// Edits the draft on the evidence of one step.
    fn editor(&mut self, step: usize) -> Editor<'_> {
        let Self { shelf, episode, witness, .. } = *self;
        let turn = episode.turns.iter().rposition(|turn| turn.after_steps <= step).unwrap_or(0);
        let testimony = Some(Testimony { episode: &episode.id, cues: &self.cues[turn] });
        Editor { shelf, draft: self.draft, scope: &episode.scope, witness, step: &episode.steps[step], testimony }
    }
}

/// `rejected` holds the calls that this transaction has noted and the shelf does not show yet.
fn note_rejections(
    ledger: &mut Ledger,
    shelf: &Shelf,
    episode: &Episode,
    rejected: &mut rustc_hash::FxHashSet<u64>,
) -> Result<(), BankError> {
    let mut trail = Trail::default();
    for step in &episode.steps {
        if let Some(key) = trail.key_of_rejection(step) {
            rejected.insert(key);
            // Somebody else may make the same call, and this one's error may be about them alone.
            let mut failure = step.failure.clone();
            if let Some(failure) = failure.as_mut().filter(|_| !episode.is_private()) {
                failure.signature = personal::mask_all(&failure.signature);
            }
            ledger.set_rejection(episode, key, failure.as_ref())?;
        } else if step.succeeded() {
            for key in [step.fingerprint, trail.key(step.fingerprint)] {
                if rejected.remove(&key) || shelf.rejections.contains_key(&key) {
                    ledger.set_rejection(episode, key, None)?;
                }
            }
        }
        trail.follow(step);
    }
    Ok(())
}
