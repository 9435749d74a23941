//! Each task's figures, and running sums of them, so that a report reads a few rows however many tasks there were.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::Cell;
use super::{BankError, Ledger};
use crate::clock::Time;
use crate::episode::figures::{Figures, Groups, Tally};
use crate::episode::{Episode, EpisodeId};

/// In `meta`: the tasks learned since the last dream.
pub const TASKS_SINCE_DREAM: &str = "tasks_since_dream";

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
        if let Some(old) = &old {
            self.tally(workspace, old, -1)?;
        }
        if let Some(new) = new {
            let row = [id, workspace.into(), new.ended_at.0.into(), Cell::json(new)?];
            self.execute("INSERT INTO figures VALUES ($1, $2, $3, $4)", &row)?;
            self.tally(workspace, new, 1)?;
        }
        Ok(old)
    }

    pub(super) fn tally(&mut self, workspace: &str, task: &Figures, sign: i64) -> Result<(), BankError> {
        let add = |tally: &mut Tally| tally.add(task, sign);
        let day = task.ended_at.day().0;
        self.adjust(Level::days(Some(workspace)), day, add)?;
        self.adjust(Level::days(None), day, add)?;
        self.adjust(Level("workspace", workspace), 0, add)?;
        if task.holdout == 0 {
            return Ok(());
        }
        let conversation = i64::from(task.holdout) << 33 | i64::from(task.held_out) << 32 | i64::from(task.witness);
        let (before, after) = self.adjust(Level("conversation", workspace), conversation, add)?;
        for level in [Level::groups(Some(workspace)), Level::groups(None)] {
            self.adjust(level, task.holdout.into(), |groups: &mut Groups| {
                groups.add(task.held_out, &before, -1);
                groups.add(task.held_out, &after, 1);
            })?;
        }
        Ok(())
    }

    /// Changes one row, and returns it as it was and as it is. An empty sum has no row.
    fn adjust<T: Clone + Default + PartialEq + Serialize + DeserializeOwned>(
        &mut self,
        Level(level, workspace): Level,
        key: i64,
        change: impl FnOnce(&mut T),
    ) -> Result<(T, T), BankError> {
        let mut params = vec![level.into(), workspace.into(), key.into()];
        let sql = "SELECT body FROM tallies WHERE level = $1 AND workspace = $2 AND key = $3";
        let before: T = self.bodies(sql, &params)?.pop().unwrap_or_default();
        let mut after = before.clone();
        change(&mut after);
        if after == T::default() {
            self.execute("DELETE FROM tallies WHERE level = $1 AND workspace = $2 AND key = $3", &params)?;
        } else {
            params.push(Cell::json(&after)?);
            self.execute(
                "INSERT INTO tallies VALUES ($1, $2, $3, $4) ON CONFLICT (level, workspace, key) DO UPDATE SET body = $4",
                &params,
            )?;
        }
        Ok((before, after))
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
