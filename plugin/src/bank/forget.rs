//! Erases someone's rows from every table, and their entries from the spool. The `forget` stage decides on their assets.

use ttse_host_api::Scope;

use super::spool::{Entry, Spool};
use super::store::Cell;
use super::tables::Table;
use super::{BankError, Ledger};
use crate::asset::AssetId;
use crate::clock::Time;
use crate::episode::feedback::Feedback;
use crate::episode::figures::{Figures, LIKELY_TO_FAIL};
use crate::episode::{Episode, EpisodeId};

/// What to forget: all that has each of the names that are given.
#[derive(Debug, Clone, Default)]
pub struct Target {
    pub workspace: Option<String>,
    pub user: Option<String>,
    pub account: Option<String>,
    pub task: Option<String>,
}

/// A target's names, hashed.
pub(super) type Marks = [Option<String>; 4];

/// What is to be erased of a task.
#[derive(Debug)]
pub struct Trace {
    pub episode: EpisodeId,
    pub task: String,
    pub workspace: String,
    pub witness: u32,
}

/// The columns of a target's names, and how each is compared. The account defaults to the user.
const COLUMNS: [(&str, &str); 4] = [
    ("workspace", "workspace"),
    ("user_name", "user_name"),
    ("account", "coalesce(account, user_name)"),
    ("task", "task"),
];

impl Target {
    fn names(&self) -> [Option<&str>; 4] {
        [&self.workspace, &self.user, &self.account, &self.task].map(Option::as_deref)
    }

    pub fn is_empty(&self) -> bool {
        self.names().iter().all(Option::is_none)
    }

    pub fn takes(&self, scope: &Scope, task: &str) -> bool {
        is_within(self.names(), names_of(scope, task))
    }

    /// Whether feedback was given on a task of theirs while it ran.
    fn gave(&self, feedback: &Feedback) -> bool {
        feedback.scope.as_ref().is_some_and(|scope| self.takes(scope, &feedback.task))
    }

    /// Whether an asset of this scope is theirs alone.
    pub fn owns(&self, scope: &Scope) -> bool {
        let is_theirs = match (&self.user, &self.account) {
            (None, None) => true,
            (Some(_), Some(_)) => scope.user == self.user,
            (name @ Some(_), None) | (None, name @ Some(_)) => scope.user == *name || scope.account == *name,
        };
        is_theirs && self.task.is_none() && self.workspace.as_ref().is_none_or(|name| *name == scope.workspace)
    }

    /// The condition for a table's rows, if they can be told by the names that are given. A task's id is enough.
    fn condition(&self, has: impl Fn(&str) -> bool) -> Option<(String, Vec<Cell>)> {
        let given = COLUMNS.into_iter().zip(self.names()).filter_map(|(column, name)| Some((column, name?)));
        let (known, unknown): (Vec<_>, Vec<_>) = given.partition(|((column, _), _)| has(column));
        let tests: Vec<String> = (1..).zip(&known).map(|(at, ((_, test), _))| format!("{test} = ${at}")).collect();
        (!known.is_empty() && (unknown.is_empty() || (self.task.is_some() && has("task"))))
            .then(|| (tests.join(" AND "), known.iter().map(|(_, name)| Cell::from(*name)).collect()))
    }
}

/// Takes out what experience said to a task and of it. That it was warned stays, for the report.
pub(crate) fn unquote(episode: &mut Episode) {
    for step in &mut episode.steps {
        step.note = None;
        step.warning =
            step.warning.take().filter(|text| text.contains(LIKELY_TO_FAIL)).map(|_| LIKELY_TO_FAIL.to_owned());
    }
    episode.attribution.iter_mut().for_each(|attribution| attribution.reasons.clear());
}

fn names_of<'a>(scope: &'a Scope, task: &'a str) -> [Option<&'a str>; 4] {
    [Some(&scope.workspace), scope.user.as_deref(), scope.account.as_deref().or(scope.user.as_deref()), Some(task)]
}

fn is_within<T: PartialEq>(wanted: [Option<T>; 4], found: [Option<T>; 4]) -> bool {
    wanted.iter().zip(&found).all(|(wanted, found)| wanted.is_none() || wanted == found)
}

impl Ledger<'_> {
    /// The target's tasks, whether their episodes have aged out or not.
    pub fn traces(&mut self, target: &Target) -> Result<Vec<Trace>, BankError> {
        let Some((condition, params)) = target.condition(|_| true) else { return Ok(Vec::new()) };
        let sql = format!(
            "SELECT id, task, workspace, (SELECT body FROM figures WHERE episode = id) FROM episodes WHERE {condition}"
        );
        self.query(&sql, &params, |row| {
            let text = |column| row.text(column).to_owned();
            let witness = row.json::<Figures>(3).map_or(0, |figures| figures.witness);
            Ok(Trace { episode: EpisodeId(text(0)), task: text(1), workspace: text(2), witness })
        })
    }

    /// Erases an asset with all that hangs on it.
    pub fn erase_asset(&mut self, tables: &[Table], id: &AssetId) -> Result<(), BankError> {
        self.erase_by(tables, "asset", &id.0)?;
        self.execute("DELETE FROM assets WHERE id = $1", &[id.0.as_str().into()])
    }

    /// Erases the target's tasks and all else that bears its names.
    pub fn erase(&mut self, tables: &[Table], target: &Target, traces: &[Trace], now: Time) -> Result<(), BankError> {
        for trace in traces {
            self.set_figures(&trace.episode, &trace.workspace, None)?;
            self.erase_by(tables, "episode", &trace.episode.0)?;
            self.execute("DELETE FROM waiting_feedback WHERE task = $1", &[trace.task.as_str().into()])?;
        }
        for feedback in
            self.bodies::<Feedback>("SELECT body FROM waiting_feedback", &[])?.iter().filter(|it| target.gave(it))
        {
            let key = [feedback.task.as_str().into(), feedback.at.0.into()];
            self.execute("DELETE FROM waiting_feedback WHERE task = $1 AND at = $2", &key)?;
        }
        for table in tables.iter().rev() {
            if let Some((condition, params)) = target.condition(|column| table.has(column)) {
                self.execute(&format!("DELETE FROM {} WHERE {condition}", table.name), &params)?;
            }
        }
        let marks = self.marks(target.names())?;
        self.execute(
            "INSERT INTO forgotten VALUES ($1, $2) ON CONFLICT DO NOTHING",
            &[now.0.into(), Cell::json(&marks)?],
        )?;
        self.reset_views()
    }

    fn erase_by(&mut self, tables: &[Table], column: &str, id: &str) -> Result<(), BankError> {
        let mut holders = tables.iter().rev().filter(|table| table.has(column));
        holders.try_for_each(|table| {
            self.execute(&format!("DELETE FROM {} WHERE {column} = $1", table.name), &[id.into()])
        })
    }

    /// Whether a live task was under way, or waiting in some spool, when it was forgotten. If so, its feedback and
    /// its escalated answers go too.
    pub fn discards(&mut self, episode: &Episode) -> Result<bool, BankError> {
        for marks in self.forgotten_during(episode)? {
            if is_within(marks, self.marks(names_of(&episode.scope, &episode.task))?) {
                self.execute("DELETE FROM waiting_feedback WHERE task = $1", &[episode.task.as_str().into()])?;
                let task = [&episode.task, &episode.scope.workspace].map(|name| Cell::from(name.as_str()));
                let params = [&task[..], &[episode.started_at.0.into(), episode.ended_at.0.into()]].concat();
                self.execute(
                    "DELETE FROM escalations WHERE task = $1 AND workspace = $2 AND at >= $3 AND at <= $4",
                    &params,
                )?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether anything was forgotten since a live task began. It may have been told that.
    pub fn forgot_during(&mut self, episode: &Episode) -> Result<bool, BankError> {
        Ok(!self.forgotten_during(episode)?.is_empty())
    }

    fn forgotten_during(&mut self, episode: &Episode) -> Result<Vec<Marks>, BankError> {
        if episode.recorded {
            return Ok(Vec::new());
        }
        // A mark dated in the future is a clock's mistake, and must not stop all learning until then.
        let since = [episode.started_at.0.into(), Time::now().0.into()];
        self.bodies("SELECT body FROM forgotten WHERE at >= $1 AND at <= $2", &since)
    }

    fn marks(&mut self, names: [Option<&str>; 4]) -> Result<Marks, BankError> {
        let key = blake3::derive_key("ttse forgotten names", self.meta("hash_key")?.unwrap_or_default().as_bytes());
        Ok(names.map(|name| name.map(|name| blake3::keyed_hash(&key, name.as_bytes()).to_hex()[..16].to_owned())))
    }
}

impl Spool {
    /// Removes the target's files, those set aside or half written too, and the feedback on the tasks that `known`
    /// names. Returns the tasks that were waiting.
    pub fn erase(&self, target: &Target, known: &[Trace]) -> Result<Vec<Trace>, BankError> {
        let (mut found, mut feedback) = (Vec::new(), Vec::new());
        let remove = |path: &std::path::Path| match std::fs::remove_file(path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(BankError::at(path)(error)),
            _ => Ok(()),
        };
        for path in self.files()? {
            let is_theirs = match self.read(&path) {
                Ok(None) => false,
                Ok(Some(Entry::Episode(episode))) if target.takes(&episode.scope, &episode.task) => {
                    let (witness, Episode { id, task, scope, .. }) = (episode.witness(), episode);
                    found.push(Trace { episode: id, task, workspace: scope.workspace, witness });
                    true
                }
                Ok(Some(Entry::Episode(_))) => false,
                Ok(Some(Entry::Escalation(answer))) => target.takes(&answer.scope, &answer.task),
                Ok(Some(Entry::Feedback(given))) if target.gave(&given) => true,
                Ok(Some(Entry::Feedback(given))) => {
                    feedback.push((path, given.task));
                    continue;
                }
                Err(BankError::Record(_)) => {
                    let bytes = std::fs::read(&path).unwrap_or_default();
                    let quoted = |name: &str| serde_json::Value::from(name).to_string();
                    let holds = |name| memchr::memmem::find(&bytes, quoted(name).as_bytes()).is_some();
                    target.names().into_iter().flatten().all(holds)
                }
                Err(error) => return Err(error),
            };
            is_theirs.then(|| remove(&path)).transpose()?;
        }
        let is_erased = |task: &String| {
            target.task.as_ref() == Some(task) || known.iter().chain(&found).any(|trace| trace.task == *task)
        };
        feedback.iter().filter(|(_, task)| is_erased(task)).try_for_each(|(path, _)| remove(path))?;
        Ok(found)
    }
}
