//! A model reads the surprising episodes, and induces what mining cannot: rules, preferences and corrections.
//!
//! The learner only marks an episode (`surprise`, `queue`). Later, and outside any transaction, the model is shown it
//! once (`dossier`, `question`). Code decides which of its claims to believe (`vet`, `reading`, `trial`) and commits them (`adopt`).

mod adopt;
mod dossier;
mod question;
mod queue;
mod reading;
mod surprise;
mod trial;
mod vet;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::asset::{Asset, Kind, Status};
use crate::bank::spending::Charge;
use crate::bank::{Bank, BankError, Ledger, Shelf};
use crate::clock::Time;
use crate::episode::Episode;
use crate::episode::secret::Masker;
use crate::services::Late;
use crate::services::llm::{Llm, LlmError};
use dossier::Dossier;
use question::Reply;
use queue::Ending;

/// How long the queue is left alone when the model can take no question.
const REST: Duration = Duration::from_secs(60);

/// Queues the surprising ones among episodes that were just stored, or just got feedback.
pub(super) fn consider(bank: &Bank, ledger: &mut Ledger, episodes: &[Episode]) -> Result<(), BankError> {
    for episode in episodes {
        let surprise = surprise::of(episode, &bank.workspace(&episode.scope.workspace).shelf.read());
        surprise.iter().try_for_each(|surprise| queue::add(ledger, episode, surprise, Time::now()))?;
    }
    if episodes.is_empty() { Ok(()) } else { queue::trim(ledger) }
}

/// Works through the queue with one model.
pub struct Reflector {
    llm: Llm,
    masker: Arc<Masker>,
    /// When the queue may next be looked at. Held while reflecting, so that `catch_up` returns after the work under way.
    turn: Mutex<Instant>,
    /// A fault is reported once, until the model answers again.
    complained: AtomicBool,
}

impl Reflector {
    pub fn new(llm: Llm, masker: Arc<Masker>) -> Self {
        Self { llm, masker, turn: Mutex::new(Instant::now()), complained: false.into() }
    }

    /// Reflects on all that is waiting, as far as the budget allows.
    pub fn catch_up(&self, bank: &Bank) -> Result<(), BankError> {
        let mut resumes = self.turn.lock();
        while *resumes <= Instant::now() && bank.read(|ledger| queue::has_work(ledger, Time::now()))? {
            let Some(episode) = bank.write(|ledger| queue::take(ledger, Time::now()))? else { break };
            match self.reflect(bank, &episode)? {
                Ending::Answered | Ending::Failed => {}
                // Whoever waits for this should not sit through a time-out for each episode.
                Ending::TimedOut => break,
                Ending::Unasked | Ending::Interrupted => *resumes = Instant::now() + REST,
            }
        }
        Ok(())
    }

    /// Abandons the question under way. Its episode waits for the next rail.
    pub fn close(&self) {
        self.llm.close();
    }

    fn reflect(&self, bank: &Bank, episode: &Episode) -> Result<Ending, BankError> {
        let workspace = bank.load(&episode.scope.workspace)?;
        let dossier = Dossier::of(episode, &workspace.shelf.read());
        if dossier.sentences().is_empty() {
            return bank.write(|ledger| queue::finish(ledger, episode, Ending::Failed, 0)).map(|_| Ending::Failed);
        }
        let charge = Charge { workspace: &episode.scope.workspace, purpose: "reflection", at: Time::now() };
        let (instructions, schema) = question::about(&dossier);
        let answer = self.llm.ask_on_budget::<Reply>(bank, charge, &instructions, &dossier.text(), schema)?;
        let (ending, claims) = match answer.value {
            Ok(reply) => {
                self.complained.store(false, Relaxed);
                (Ending::Answered, vet::claims(reply, &dossier, &self.masker))
            }
            Err(LlmError::Late(Late::Closed)) => (Ending::Interrupted, Vec::new()),
            Err(error) => {
                if !self.complained.swap(true, Relaxed) {
                    tracing::warn!("a reflection failed, and mining goes on: {}", self.masker.mask(&error.to_string()));
                }
                let ending = match error {
                    _ if answer.calls == 0 => Ending::Unasked,
                    LlmError::Late(Late::TimedOut) => Ending::TimedOut,
                    _ => Ending::Failed,
                };
                (ending, Vec::new())
            }
        };
        let claims = trial::survivors(bank, episode, claims)?;
        bank.write(|ledger| {
            // The episode may have been forgotten while the model was reading it.
            if queue::finish(ledger, episode, ending, answer.calls)? {
                let workspace = bank.load(&episode.scope.workspace)?;
                let shelf = workspace.shelf.read();
                claims.into_iter().try_for_each(|claim| adopt::claim(ledger, &shelf, episode, claim))?;
            }
            Ok(ending)
        })
    }
}

/// The FACTs and TIPs that an episode was shown, that no check can test, and that have not changed since.
fn unverified<'a>(episode: &'a Episode, shelf: &'a Shelf) -> impl Iterator<Item = &'a Arc<Asset>> {
    let shown =
        episode.shown.iter().filter_map(|shown| shelf.get(&shown.id).filter(|now| now.version == shown.version));
    shown.filter(|asset| {
        matches!(asset.kind, Kind::Fact | Kind::Tip) && asset.status == Status::Active && asset.test().is_none()
    })
}
