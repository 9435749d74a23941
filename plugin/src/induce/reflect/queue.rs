//! The episodes that wait for a model. The queue is in the ledger, so each is taken by one process and outlives it.

use super::surprise::{Reason, Surprise};
use crate::bank::{BankError, Ledger};
use crate::clock::Time;
use crate::episode::{Episode, EpisodeId};

/// Requests that the bank may always make, so that a new one learns quickly, and how many more each hundred tasks earn.
/// What a user tells the agent is exempt: a correction must not be needed twice.
const FIRST_CALLS: i64 = 10;
const CALLS_PER_HUNDRED_TASKS: i64 = 15;
const CALLS: &str = "reflection_calls";
/// A model that has twice had its say on a topic has nothing to add for a while.
const ANSWERS_PER_TOPIC: i64 = 2;
const TOPIC_MICROSECONDS: i64 = 7 * 24 * 60 * 60 * 1_000_000;
/// With no model, or a slow one, the least urgent and oldest give way.
const MOST_WAITING: i64 = 128;
/// After this long, the process that took an episode is presumed dead.
const LEASE_MICROSECONDS: i64 = 15 * 60 * 1_000_000;
/// A second try is for a question that was cut short by its process's end.
const MOST_TRIES: i64 = 2;

/// How a reflection ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Answered,
    /// The one call is spent, to no avail.
    Failed,
    TimedOut,
    /// The rail closed.
    Interrupted,
    /// The budget or the provider allowed no call.
    Unasked,
}

pub fn add(ledger: &mut Ledger, episode: &Episode, surprise: &Surprise, now: Time) -> Result<(), BankError> {
    let (id, topic, urgency) = (episode.id.0.as_str(), i64::from(surprise.topic), surprise.reason as i64);
    // An episode is read again only for new words of the user.
    ledger.execute(
        "INSERT INTO reflections VALUES ($1, $2, $3, $4, 0, 0) ON CONFLICT (episode)
         DO UPDATE SET topic = $2, urgency = $3, at = $4, due = 0, tries = 0 WHERE reflections.topic <> $2 AND $3 = $5",
        &[id.into(), topic.into(), urgency.into(), now.0.into(), (Reason::Told as i64).into()],
    )
}

pub fn trim(ledger: &mut Ledger) -> Result<(), BankError> {
    ledger.execute(
        "DELETE FROM reflections WHERE episode IN
         (SELECT episode FROM reflections WHERE due = 0 ORDER BY urgency DESC, at DESC LIMIT $1 OFFSET $2)",
        &[i64::MAX.into(), MOST_WAITING.into()],
    )
}

pub fn has_work(ledger: &mut Ledger, now: Time) -> Result<bool, BankError> {
    Ok(next(ledger, now)?.is_some())
}

/// Takes the next episode that is still worth a question.
pub fn take(ledger: &mut Ledger, now: Time) -> Result<Option<Episode>, BankError> {
    while let Some(Waiting { id, topic, tries }) = next(ledger, now)? {
        let sql = "SELECT count(*) FROM reflections WHERE topic = $1 AND due IS NULL AND at > $2";
        let answers =
            ledger.query(sql, &[topic.into(), (now.0 - TOPIC_MICROSECONDS).into()], |row| Ok(row.integer(0)))?;
        let is_open = tries < MOST_TRIES && answers.iter().sum::<i64>() < ANSWERS_PER_TOPIC;
        if let Some(episode) = ledger.episode(&id)?.filter(|_| is_open) {
            let lease = [id.0.as_str().into(), (now.0 + LEASE_MICROSECONDS).into()];
            ledger.execute("UPDATE reflections SET due = $2, tries = tries + 1 WHERE episode = $1", &lease)?;
            return Ok(Some(episode));
        }
        ledger.execute("DELETE FROM reflections WHERE episode = $1", &[id.0.as_str().into()])?;
    }
    Ok(None)
}

/// Ends the lease, unless feedback has put the episode back in the queue. Returns whether the episode is still stored.
pub fn finish(ledger: &mut Ledger, episode: &Episode, ending: Ending, calls: u32) -> Result<bool, BankError> {
    let change = match ending {
        Ending::Answered => "due = NULL",
        // It does not count as the model's say on the topic.
        Ending::Failed | Ending::TimedOut => "due = NULL, at = 0",
        Ending::Interrupted => "due = 0",
        Ending::Unasked => "due = 0, tries = tries - 1",
    };
    let id = [episode.id.0.as_str().into()];
    let sql = "SELECT urgency FROM reflections WHERE episode = $1";
    if ledger.query(sql, &id, |row| Ok(row.integer(0)))? != [Reason::Told as i64] {
        ledger.add_to(CALLS, calls.into())?;
    }
    ledger.execute(&format!("UPDATE reflections SET {change} WHERE episode = $1 AND due > 0"), &id)?;
    Ok(ledger.episode(&episode.id)?.is_some())
}

struct Waiting {
    id: EpisodeId,
    topic: i64,
    tries: i64,
}

/// The most urgent episode that may be asked about; of those the oldest, so that a later correction has the last word.
fn next(ledger: &mut Ledger, now: Time) -> Result<Option<Waiting>, BankError> {
    let sql =
        "SELECT episode, topic, tries, urgency FROM reflections WHERE due <= $1 ORDER BY urgency DESC, at LIMIT 1";
    let mut found = ledger.query(sql, &[now.0.into()], |row| {
        let waiting = Waiting { id: EpisodeId(row.text(0).to_owned()), topic: row.integer(1), tries: row.integer(2) };
        Ok((waiting, row.integer(3)))
    })?;
    let Some((waiting, urgency)) = found.pop() else { return Ok(None) };
    Ok((urgency == Reason::Told as i64 || is_earned(ledger)?).then_some(waiting))
}

fn is_earned(ledger: &mut Ledger) -> Result<bool, BankError> {
    let tasks_needed = (ledger.number(CALLS)? + 1 - FIRST_CALLS) * 100 / CALLS_PER_HUNDRED_TASKS;
    let sql = "SELECT 1 FROM episodes LIMIT 1 OFFSET $1";
    Ok(tasks_needed <= 0 || !ledger.query(sql, &[(tasks_needed - 1).into()], Ok)?.is_empty())
}
