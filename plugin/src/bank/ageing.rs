//! How old things are, by a calendar that a wrong clock cannot rush, and the removal of what has aged out.
//!
//! The bank counts the days that it has lived: each new day on which it is used adds the days since the one before,
//! up to a few. A thing is old only if both the clock and this count say so.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::store::Cell;
use super::{BankError, Ledger};
use crate::asset::AssetId;
use crate::clock::{DAY, Time};
use crate::episode::{Episode, Outcome};

/// A long weekend. A longer silence cannot be told from a clock that has jumped.
const LONGEST_GAP_DAYS: i64 = 3;

/// The days on which the bank was used, as seen from one moment.
#[derive(Debug)]
pub struct Calendar {
    pub now: Time,
    /// For each day, how many the bank had lived when it was last used on it.
    lived: BTreeMap<Time, i64>,
    lived_now: i64,
}

/// What has aged out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Aged {
    pub episodes: u64,
    pub rejections: u64,
}

impl Calendar {
    /// How many days the bank has lived since then. A day that it never saw counts as the next that it did.
    pub fn days_since(&self, then: Time) -> i64 {
        self.lived.range(then.day()..).next().map_or(0, |(_, lived)| self.lived_now - lived)
    }

    pub fn is_older(&self, then: Time, days: f64) -> bool {
        then < self.horizon(days) && self.days_since(then) >= days as i64
    }

    fn horizon(&self, days: f64) -> Time {
        Time(self.now.0.saturating_sub((days * DAY as f64) as i64))
    }

    /// The times that are older than `days`, as ranges that end before their second bound. There is one for each day.
    pub fn older(&self, days: f64) -> Vec<(Time, Time)> {
        let ends = || self.lived.keys().map(|day| Time(day.0 + DAY));
        let spans = [Time(i64::MIN)].into_iter().chain(ends()).zip(ends()).zip(self.lived.keys());
        spans
            .filter(|(_, day)| self.days_since(**day) >= days as i64)
            .map(|((from, to), _)| (from, to.min(self.horizon(days))))
            .filter(|(from, to)| from < to)
            .collect()
    }
}

impl Ledger<'_> {
    /// Notes that the bank is used on a day.
    pub fn note_day(&mut self, at: Time) -> Result<(), BankError> {
        let (before, lived) = self.lived_by(at)?;
        if before == Some((at.day(), lived)) {
            return Ok(());
        }
        let sql = "INSERT INTO calendar VALUES ($1, $2) ON CONFLICT (day) DO UPDATE SET lived = $2";
        self.execute(sql, &[at.day().0.into(), lived.into()])
    }

    /// The calendar's last entry up to a time, and the days that the bank has lived once it is used at that time.
    fn lived_by(&mut self, at: Time) -> Result<(Option<(Time, i64)>, i64), BankError> {
        let sql = "SELECT day, lived FROM calendar WHERE day <= $1 ORDER BY day DESC LIMIT 1";
        let before = self.query(sql, &[at.0.into()], |row| Ok((Time(row.integer(0)), row.integer(1))))?.pop();
        let lived = self.query("SELECT max(lived) FROM calendar", &[], |row| Ok(row.integer(0)))?.pop().unwrap_or(0);
        Ok((before, lived + before.map_or(0, |(day, _)| (at.0.saturating_sub(day.0) / DAY).min(LONGEST_GAP_DAYS))))
    }

    pub fn calendar(&mut self, now: Time) -> Result<Calendar, BankError> {
        let days =
            self.query("SELECT day, lived FROM calendar", &[], |row| Ok((Time(row.integer(0)), row.integer(1))))?;
        let lived_now = self.lived_by(now)?.1;
        Ok(Calendar { now, lived: days.into_iter().chain([(now.day(), lived_now)]).collect(), lived_now })
    }

    /// Notes the assets that a task was shown, unless it failed.
    pub(super) fn note_uses(&mut self, episode: &Episode) -> Result<(), BankError> {
        for shown in episode.shown.iter().filter(|_| episode.outcome() != Outcome::Failure) {
            self.execute(
                "INSERT INTO uses SELECT id, $2 FROM assets WHERE id = $1 ON CONFLICT (asset) DO UPDATE SET at = $2",
                &[shown.id.0.as_str().into(), episode.ended_at.0.into()],
            )?;
        }
        Ok(())
    }

    /// When each of a workspace's assets was last shown to a task that did not fail.
    pub fn uses(&mut self, workspace: &str) -> Result<FxHashMap<AssetId, Time>, BankError> {
        let sql = "SELECT asset, at FROM uses JOIN assets ON id = asset WHERE workspace = $1";
        let uses =
            self.query(sql, &[workspace.into()], |row| Ok((AssetId(row.text(0).to_owned()), Time(row.integer(1)))));
        Ok(uses?.into_iter().collect())
    }

    /// What is left to age out in a range of time.
    pub fn count_aged(&mut self, workspace: Option<&str>, range: (Time, Time)) -> Result<Aged, BankError> {
        let (params, only) = bounds(workspace, range);
        let mut count = |table: &str, at: &str| {
            let sql =
                format!("SELECT count(*) FROM {table} WHERE body IS NOT NULL AND {at} >= $1 AND {at} < $2 {only}");
            self.query(&sql, &params, |row| Ok(row.integer(0) as u64)).map(|counts| counts.iter().sum())
        };
        Ok(Aged { episodes: count("episodes", "ended_at")?, rejections: count("rejections", "at")? })
    }

    /// An episode keeps its mark as learned and its figures. A rejection is emptied first, so that views can follow,
    /// and goes once it has aged again. An escalated answer goes only if a person has decided on it.
    pub fn age_out(&mut self, workspace: Option<&str>, range: (Time, Time), now: Time) -> Result<(), BankError> {
        let (mut params, only) = bounds(workspace, range);
        let sql = format!(
            "UPDATE episodes SET body = NULL WHERE body IS NOT NULL AND ended_at >= $1 AND ended_at < $2 {only}"
        );
        self.execute(&sql, &params)?;
        self.execute(&format!("DELETE FROM rejections WHERE body IS NULL AND at >= $1 AND at < $2 {only}"), &params)?;
        self.execute(&format!("DELETE FROM escalations WHERE decided <> 0 AND at >= $1 AND at < $2 {only}"), &params)?;
        for table in ["waiting_feedback", "forgotten"].into_iter().filter(|_| workspace.is_none()) {
            self.execute(&format!("DELETE FROM {table} WHERE at >= $1 AND at < $2"), &params)?;
        }
        if self.count_aged(workspace, range)?.rejections > 0 {
            params.extend([now.0.into(), self.seq()?.into()]);
            let (at, seq) = (params.len() - 1, params.len());
            let sql = format!(
                "UPDATE rejections SET body = NULL, at = ${at}, seq = ${seq} WHERE at >= $1 AND at < $2 {only}"
            );
            self.execute(&sql, &params)?;
        }
        Ok(())
    }
}

fn bounds(workspace: Option<&str>, (from, to): (Time, Time)) -> (Vec<Cell>, &'static str) {
    let params = [from.0.into(), to.0.into()].into_iter().chain(workspace.map(Cell::from)).collect();
    (params, if workspace.is_some() { "AND workspace = $3" } else { "" })
}
