//! What a person looks up in a bank, a page at a time. No query here reads more rows as the bank grows.

mod directory;

use serde::Deserialize;

use crate::asset::{Asset, AssetId, Evidence, Stance, Status, Version};
use crate::bank::store::Cell;
use crate::bank::{BankError, Ledger};
use crate::clock::{DAY, Time};
use crate::curate::History;
use crate::episode::attribution::Attribution;
use crate::episode::figures::{Figures, Tally};
use crate::episode::{Episode, EpisodeId, Turn};
use crate::report::{Report, Summary};
pub use directory::{Directory, Found, Search};

/// How far back tasks are read one by one. Skills are distilled from no more.
const RECENT_TASKS: i64 = 2_000;
/// With fewer days than this, a trend by day says too little.
const DAYS_FOR_A_TREND: usize = 7;
const POINTS_OF_A_TREND: usize = 24;
/// The mean of fewer tasks is noise.
const TASKS_IN_A_POINT: usize = 3;

/// Tasks over time, oldest first.
#[derive(Debug)]
pub enum Trend {
    /// Periods of equal length, each with its first day. One without tasks is left out.
    Days(Vec<(Time, Summary)>),
    /// The latest tasks in batches, each with the number of its last task.
    Tasks(Vec<(i64, Summary)>),
}

/// What a list says of an episode.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Gist {
    pub turns: Vec<Turn>,
    pub attribution: Option<Attribution>,
}

/// An episode, with what it was told and what came of it.
#[derive(Debug)]
pub struct Story {
    pub episode: Episode,
    /// As they then were. Those that have since been erased are left out.
    pub shown: Vec<Asset>,
    pub changes: Vec<Version>,
    /// The other assets that cite its results.
    pub cited_by: Vec<(Asset, Stance)>,
}

pub fn trend(ledger: &mut Ledger, report: &Report, workspace: Option<&str>) -> Result<Trend, BankError> {
    if let [first, .., last] = &report.days[..]
        && report.days.len() >= DAYS_FOR_A_TREND
    {
        let days = (last.day.0 - first.day.0) / DAY;
        let length = (days / POINTS_OF_A_TREND as i64 + 1) * DAY;
        let period = |day: Time| Time(day.0 - (day.0 - first.day.0) % length);
        let periods = report.days.chunk_by(|a, b| period(a.day) == period(b.day));
        return Ok(Trend::Days(periods.map(|days| (period(days[0].day), Summary::of_days(days))).collect()));
    }
    let tasks = recent(ledger, workspace, Time(i64::MAX))?;
    let count = tasks.len().div_ceil(TASKS_IN_A_POINT).min(POINTS_OF_A_TREND);
    let batch = |at: usize| {
        let [later, end] = [at, at + 1].map(|at| at * tasks.len() / count);
        let mut tally = Tally::default();
        tasks[later..end].iter().for_each(|(_, figures)| tally.add(figures, 1));
        (report.total.tasks - later as i64, tally.into())
    };
    Ok(Trend::Tasks((0..count).rev().map(batch).collect()))
}

/// The latest tasks that had ended by a time, the latest first.
fn recent(ledger: &mut Ledger, workspace: Option<&str>, by: Time) -> Result<Vec<(EpisodeId, Figures)>, BankError> {
    let only = if workspace.is_some() { "AND workspace = $3" } else { "" };
    let sql = format!("SELECT episode, body FROM figures WHERE ended_at <= $1 {only} ORDER BY ended_at DESC LIMIT $2");
    let params: Vec<Cell> = [by.0.into(), RECENT_TASKS.into()].into_iter().chain(workspace.map(Cell::from)).collect();
    ledger.query(&sql, &params, |row| Ok((EpisodeId(row.text(0).to_owned()), row.json(1)?)))
}

/// The tasks that a skill or a playbook was distilled from, the latest first.
pub fn sources(ledger: &mut Ledger, history: &History) -> Result<Vec<(EpisodeId, Figures)>, BankError> {
    let History { asset, versions, .. } = history;
    let Some(review) = asset.review.as_ref().filter(|review| !review.sources.is_empty()) else { return Ok(Vec::new()) };
    let proposed = versions.iter().rfind(|version| version.asset.status == Status::Proposed);
    let by = proposed.map_or(asset.created_at, |version| version.change.at);
    let mut tasks = recent(ledger, Some(&asset.scope.workspace), by)?;
    tasks.retain(|(_, figures)| review.sources.contains(&figures.witness));
    Ok(tasks)
}

/// Absent if the episode has aged out, or if the id is a document's.
pub fn gist(ledger: &mut Ledger, id: &EpisodeId) -> Result<Option<Gist>, BankError> {
    Ok(ledger.bodies("SELECT body FROM episodes WHERE id = $1 AND body IS NOT NULL", &[id.0.as_str().into()])?.pop())
}

pub fn is_kept(ledger: &mut Ledger, id: &EpisodeId) -> Result<bool, BankError> {
    let sql = "SELECT id FROM episodes WHERE id = $1 AND body IS NOT NULL";
    Ok(!ledger.query(sql, &[id.0.as_str().into()], Ok)?.is_empty())
}

/// The latest episode of a host's task.
pub fn episode_of(ledger: &mut Ledger, task: &str) -> Result<Option<EpisodeId>, BankError> {
    let sql = "SELECT id FROM episodes WHERE task = $1 ORDER BY ended_at DESC LIMIT 1";
    Ok(ledger.query(sql, &[task.into()], |row| Ok(EpisodeId(row.text(0).to_owned())))?.pop())
}

pub fn story(ledger: &mut Ledger, id: &EpisodeId) -> Result<Option<Story>, BankError> {
    let Some(episode) = ledger.episode(id)? else { return Ok(None) };
    let mut shown = Vec::new();
    for told in &episode.shown {
        let params = [told.id.0.as_str().into(), i64::from(told.version).into()];
        let found = ledger.bodies::<Version>("SELECT body FROM versions WHERE asset = $1 AND version = $2", &params)?;
        shown.extend(found.into_iter().map(|version| version.asset));
    }
    let id = [id.0.as_str().into()];
    let changes: Vec<Version> = ledger.bodies("SELECT body FROM versions WHERE episode = $1 ORDER BY at", &id)?;
    let sql =
        "SELECT a.body, e.body FROM evidence e JOIN assets a ON a.id = e.asset WHERE e.episode = $1 ORDER BY e.at";
    let mut cited_by = ledger.query(sql, &id, |row| Ok((row.json::<Asset>(0)?, row.json::<Evidence>(1)?.stance)))?;
    let mut seen: Vec<AssetId> = changes.iter().map(|change| change.asset.id.clone()).collect();
    cited_by.retain(|(asset, _)| {
        let is_new = !seen.contains(&asset.id);
        seen.push(asset.id.clone());
        is_new
    });
    Ok(Some(Story { episode, shown, changes, cited_by }))
}
