//! Brings feedback to its episode, and takes back what a task vouched for when its verdict turns bad.
//!
//! Feedback on a task that is still open waits in the ledger until the episode arrives.

use ttse_host_api::SCORES;

use super::{Lesson, worked};
use crate::asset::tip::WITNESSES_NEEDED;
use crate::asset::{Asset, AssetId, Change, Check, Kind, Origin, Stance, Status};
use crate::bank::draft::Draft;
use crate::bank::spool::Entry;
use crate::bank::store::Cell;
use crate::bank::{BankError, Filter, Ledger, Shelf};
use crate::clock::Time;
use crate::curate::Curator;
use crate::episode::feedback::Feedback;
use crate::episode::{Episode, EpisodeId, Outcome};

#[derive(Debug, thiserror::Error)]
pub enum FeedbackError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("the score is {0}; give a number from 0 to 1")]
    Score(f64),
    #[error("the feedback is empty; give a score, a comment or an answer")]
    Empty,
}

/// A person's feedback on an `episode`, or else on the task's latest. It takes the same way as a host's.
/// Returns the episode that it reached: none if the task has not ended, or has aged out.
pub fn give(
    Curator { bank, masker, name }: &Curator,
    given: &ttse_host_api::Feedback,
    episode: Option<EpisodeId>,
) -> Result<Option<Episode>, FeedbackError> {
    if let Some(score) = given.score.filter(|score| !SCORES.contains(score)) {
        return Err(FeedbackError::Score(score));
    }
    let feedback = Feedback::read(given, masker, Time::now()).ok_or(FeedbackError::Empty)?;
    let feedback = Feedback { episode, by: Some(name.clone()), ..feedback };
    bank.spool.append(&Entry::Feedback(feedback.clone()))?;
    super::catch_up(bank)?;
    Ok(bank.read(|ledger| addressee(ledger, &feedback)?.map_or(Ok(None), |id| ledger.episode(&id)))?)
}

/// Delivers the feedback that is `given`, and what waited for the episodes just `learned`.
/// Each episode that gains feedback ends up in `learned`, as it now is.
pub(super) fn deliver(
    ledger: &mut Ledger,
    mut given: Vec<Feedback>,
    learned: &mut Vec<Episode>,
) -> Result<(), BankError> {
    for episode in learned.iter() {
        let sql = "DELETE FROM waiting_feedback WHERE task = $1 RETURNING body";
        given.extend(ledger.bodies::<Feedback>(sql, &[episode.task.as_str().into()])?);
    }
    given.sort_by_key(|feedback| feedback.at);
    for feedback in given {
        let Some(id) = addressee(ledger, &feedback)? else {
            let row = [feedback.task.as_str().into(), feedback.at.0.into(), Cell::json(&feedback)?];
            ledger.execute("INSERT INTO waiting_feedback VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", &row)?;
            continue;
        };
        let Some(mut episode) = ledger.episode(&id)? else {
            feedback.score.map(|score| ledger.rescore(&id, score)).transpose()?;
            continue;
        };
        let before = episode.outcome();
        if episode.receive(feedback) {
            crate::evolve::attribution::judge(ledger, &mut episode, |_| true)?;
            ledger.save_episode(&episode)?;
            react(ledger, &episode, before)?;
            learned.retain(|other| other.id != id);
            learned.push(episode);
        }
    }
    Ok(())
}

/// All that follows from new feedback, in the transaction that stores it. `before` is the outcome until now.
fn react(ledger: &mut Ledger, episode: &Episode, before: Outcome) -> Result<(), BankError> {
    match episode.outcome() {
        unchanged if unchanged == before => {}
        Outcome::Failure => withdraw_support(ledger, episode)?,
        Outcome::Success => give_support(ledger, episode)?,
        Outcome::Unknown => {}
    }
    Ok(())
}

/// The latest episode of the task that had begun when the feedback was given.
fn addressee(ledger: &mut Ledger, feedback: &Feedback) -> Result<Option<EpisodeId>, BankError> {
    if let Some(id) = &feedback.episode {
        return Ok(ledger.is_learned(id)?.then(|| id.clone()));
    }
    let params = [feedback.task.as_str().into(), feedback.at.0.into()];
    let next =
        "SELECT body FROM episodes WHERE task = $1 AND ended_at > $2 AND body IS NOT NULL ORDER BY ended_at LIMIT 1";
    if let Some(open) = ledger.bodies::<Episode>(next, &params)?.pop().filter(|next| next.started_at <= feedback.at) {
        return Ok(Some(open.id));
    }
    let ended = "SELECT id FROM episodes WHERE task = $1 AND ended_at <= $2 ORDER BY ended_at DESC LIMIT 1";
    Ok(ledger.query(ended, &params, |row| Ok(EpisodeId(row.text(0).to_owned())))?.pop())
}

/// The workspace's TIPs as this transaction has them, which may be ahead of the view.
fn tips(ledger: &mut Ledger, episode: &Episode) -> Result<Vec<Asset>, BankError> {
    ledger.assets(&Filter { workspace: Some(episode.scope.workspace.clone()), kind: Some(Kind::Tip), status: None })
}

fn give_support(ledger: &mut Ledger, episode: &Episode) -> Result<(), BankError> {
    let (mut shelf, mut draft) = (Shelf::default(), Draft::default());
    tips(ledger, episode)?.into_iter().for_each(|tip| _ = shelf.put(tip.into()));
    worked::mine(&mut Lesson::new(&shelf, &mut draft, episode));
    draft.commit(ledger)
}

/// Only TIPs lose support: a FACT is true or not, whatever became of the task.
fn withdraw_support(ledger: &mut Ledger, episode: &Episode) -> Result<(), BankError> {
    let support = [episode.id.0.as_str().into(), <&str>::from(Stance::Supports).into()];
    let sql = "SELECT asset FROM evidence WHERE episode = $1 AND stance = $2";
    let cited = ledger.query(sql, &support, |row| Ok(AssetId(row.text(0).to_owned())))?;
    let witness = episode.witness();
    for mut tip in tips(ledger, episode)? {
        let (is_cited, is_counted) = (cited.contains(&tip.id), tip.witnesses.contains(&witness));
        // A model's lesson keeps the quote that it was drawn from.
        if is_cited && tip.origin == Origin::Mined {
            let params = [&support[..], &[tip.id.0.as_str().into()]].concat();
            ledger.execute("DELETE FROM evidence WHERE episode = $1 AND stance = $2 AND asset = $3", &params)?;
        } else if !is_counted || (!is_cited && episode.conversation.is_some()) {
            // In a conversation, the witness may stand for another of its tasks.
            continue;
        }
        tip.witnesses.retain(|mark| *mark != witness);
        tip.support = tip.support.saturating_sub(1);
        let Some(status) = demotion(&tip) else {
            ledger.save(&tip)?;
            continue;
        };
        let cause = "feedback says that a task which supported it failed".to_owned();
        let reason = (status == Status::Retired).then(|| cause.clone());
        let at = episode.feedback.last().map_or(episode.ended_at, |feedback| feedback.at);
        let change = Change { cause, by: "learning".to_owned(), episode: Some(episode.id.clone()), at };
        ledger.revise(Asset { status, reason, ..tip }, change)?;
    }
    Ok(())
}

/// What becomes of a mined TIP that has too little support left. Either way, new evidence brings it back.
fn demotion(tip: &Asset) -> Option<Status> {
    match tip.test().filter(|_| !tip.held && matches!(tip.status, Status::Active | Status::Proposed))? {
        Check::Recovery(_) if tip.support < WITNESSES_NEEDED => Some(Status::Candidate),
        Check::WorkedCall(_) if tip.support == 0 => Some(Status::Retired),
        _ => None,
    }
}
