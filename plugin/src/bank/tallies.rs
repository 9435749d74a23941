//! Each task's figures, and running sums of them, so that a report reads a few rows however many tasks there were.

use std::collections::btree_map::{BTreeMap, Entry};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::Cell;
use super::{BankError, Ledger};
use crate::clock::Time;
use crate::episode::figures::{Figures, Groups, Tally};
use crate::episode::{Episode, EpisodeId};

/// In `meta`: the tasks learned since the last dream.
pub const TASKS_SINCE_DREAM: &str = "tasks_since_dream";
/// Past this many changed rows, they are stored. That bounds an import's memory to a few megabytes for them.
const MOST_UNSTORED: usize = 16_384;

/// What a row of `tallies` adds up: a level and a workspace. The whole bank has levels of its own.
#[derive(Clone, Copy)]
struct Level<'a>(&'static str, &'a str);

impl<'a> Level<'a> {
    fn days(workspace: Option<&'a str>) -> Self {
        workspace.map_or(Self("bank day", ""), |name| Self("day", name))
    }

    fn groups(workspace: Option<&'a str>) -> Self {
        workspace.map_or(Self("bank groups", ""), |name| Self("groups", name))
    }
}

/// Rows of `tallies` that have been changed and not stored yet, so that tasks that come together share the writing.
#[derive(Default)]
pub(super) struct Sums {
    tallies: Changed<Tally>,
    groups: Changed<Groups>,
}

/// By level, workspace and key.
#[derive(Default)]
struct Changed<T>(BTreeMap<(&'static str, String, i64), T>);

impl Sums {
    /// Counts a task in or, with a `sign` of -1, out.
    pub fn add(&mut self, ledger: &mut Ledger, workspace: &str, task: &Figures, sign: i64) -> Result<(), BankError> {
        if self.tallies.0.len() >= MOST_UNSTORED {
            std::mem::take(self).store(ledger)?;
        }
        let day = task.ended_at.day().0;
        for (level, key) in
            [(Level::days(Some(workspace)), day), (Level::days(None), day), (Level("workspace", workspace), 0)]
        {
            self.tallies.row(ledger, level, key)?.add(task, sign);
        }
        if task.holdout == 0 {
            return Ok(());
        }
        let key = i64::from(task.holdout) << 33 | i64::from(task.held_out) << 32 | i64::from(task.witness);
        let conversation = self.tallies.row(ledger, Level("conversation", workspace), key)?;
        let before = conversation.clone();
        conversation.add(task, sign);
        for level in [Level::groups(Some(workspace)), Level::groups(None)] {
            let groups = self.groups.row(ledger, level, task.holdout.into())?;
            groups.add(task.held_out, &before, -1);
            groups.add(task.held_out, conversation, 1);
        }
        Ok(())
    }

    pub fn store(self, ledger: &mut Ledger) -> Result<(), BankError> {
        self.tallies.store(ledger)?;
        self.groups.store(ledger)
    }
}

impl<T: Default + PartialEq + Serialize + DeserializeOwned> Changed<T> {
    fn row(&mut self, ledger: &mut Ledger, Level(level, workspace): Level, key: i64) -> Result<&mut T, BankError> {
        let sql = "SELECT body FROM tallies WHERE level = $1 AND workspace = $2 AND key = $3";
        Ok(match self.0.entry((level, workspace.to_owned(), key)) {
            Entry::Occupied(row) => row.into_mut(),
            Entry::Vacant(row) => {
                row.insert(ledger.bodies(sql, &[level.into(), workspace.into(), key.into()])?.pop().unwrap_or_default())
            }
        })
    }

    /// An empty sum has no row.
    fn store(self, ledger: &mut Ledger) -> Result<(), BankError> {
        for ((level, workspace, key), sum) in self.0 {
            let params = [level.into(), Cell::Text(workspace), key.into(), Cell::json(&sum)?];
            if sum == T::default() {
                ledger.execute("DELETE FROM tallies WHERE level = $1 AND workspace = $2 AND key = $3", &params[..3])?;
            } else {
                ledger.execute(
                    "INSERT INTO tallies VALUES ($1, $2, $3, $4) ON CONFLICT (level, workspace, key) DO UPDATE SET body = $4",
                    &params,
                )?;
            }
        }
        Ok(())
    }
}

impl Ledger<'_> {
    /// Keeps what outlives an episode. Storing it again replaces its figures.
    pub(super) fn count(&mut self, episode: &Episode) -> Result<(), BankError> {
        let figures = Figures::of(episode);
        if self.set_figures(&episode.id, &episode.scope.workspace, Some(&figures))?.is_none() {
            self.add_to(TASKS_SINCE_DREAM, 1)?;
            self.note_day(episode.ended_at)?;
            self.note_uses(episode)?;
        }
        Ok(())
    }

    /// Changes the score of a task whose episode has aged out.
    pub fn rescore(&mut self, id: &EpisodeId, score: f64) -> Result<(), BankError> {
        let sql = "SELECT workspace, body FROM figures WHERE episode = $1";
        for (workspace, old) in
            self.query(sql, &[id.0.as_str().into()], |row| Ok((row.text(0).to_owned(), row.json(1)?)))?
        {
            self.set_figures(id, &workspace, Some(&Figures { score: Some(score), ..old }))?;
        }
        Ok(())
    }

    /// Replaces or removes a task's figures, in every sum too. Returns the old ones.
    pub(super) fn set_figures(
        &mut self,
        id: &EpisodeId,
        workspace: &str,
        new: Option<&Figures>,
    ) -> Result<Option<Figures>, BankError> {
        let id = Cell::from(id.0.as_str());
        let old =
            self.bodies("DELETE FROM figures WHERE episode = $1 RETURNING body", std::slice::from_ref(&id))?.pop();
        let mut sums = Sums::default();
        if let Some(old) = &old {
            sums.add(self, workspace, old, -1)?;
        }
        if let Some(new) = new {
            let row = [id, workspace.into(), new.ended_at.0.into(), Cell::json(new)?];
            self.execute("INSERT INTO figures VALUES ($1, $2, $3, $4)", &row)?;
            sums.add(self, workspace, new, 1)?;
        }
        sums.store(self)?;
        Ok(old)
    }

    /// Each day's tasks, oldest first, in one workspace or in all.
    pub fn daily_tallies(&mut self, workspace: Option<&str>) -> Result<Vec<(Time, Tally)>, BankError> {
        let Level(level, workspace) = Level::days(workspace);
        let sql = "SELECT key, body FROM tallies WHERE level = $1 AND workspace = $2 ORDER BY key";
        self.query(sql, &[level.into(), workspace.into()], |row| Ok((Time(row.integer(0)), row.json(1)?)))
    }

    /// All the tasks of one workspace, or of each.
    pub fn workspace_tallies(&mut self, workspace: Option<&str>) -> Result<Vec<(String, Tally)>, BankError> {
        let only = if workspace.is_some() { "AND workspace = $1" } else { "" };
        let sql = format!("SELECT workspace, body FROM tallies WHERE level = 'workspace' {only} ORDER BY workspace");
        self.query(&sql, workspace.map(Cell::from).as_slice(), |row| Ok((row.text(0).to_owned(), row.json(1)?)))
    }

    /// The two groups of the holdout, for each share that has been in force.
    pub fn groups(&mut self, workspace: Option<&str>) -> Result<Vec<Groups>, BankError> {
        let Level(level, workspace) = Level::groups(workspace);
        let sql = "SELECT body FROM tallies WHERE level = $1 AND workspace = $2 ORDER BY key";
        self.bodies(sql, &[level.into(), workspace.into()])
    }
}
