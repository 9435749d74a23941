//! Does it pay? What tasks cost over time, what the rail did and spent, and what the holdout proves.
//!
//! The command line and the console call the same functions. They read running sums, never episodes.

pub mod holdout;

use serde::Serialize;

use crate::bank::spending::REVIEW;
use crate::bank::store::Cell;
use crate::bank::{BankError, Ledger};
use crate::clock::Time;
use crate::episode::EpisodeId;
use crate::episode::figures::{Figures, Measure, Tally, Work};
use holdout::{Comparison, Interval, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The verdict in a sentence.
    pub conclusion: &'static str,
    pub total: Summary,
    pub workspaces: Vec<Workspace>,
    /// The days (UTC) that had tasks, oldest first.
    pub days: Vec<Day>,
    /// Empty unless tasks have run under a holdout.
    pub holdout: Vec<Comparison>,
    pub tokens: Tokens,
}

/// Some tasks. The means are for each task that reported the measure, and absent if none did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    pub tasks: i64,
    /// The tasks that have a score.
    pub scored: i64,
    pub success: Option<f64>,
    pub calls: Option<f64>,
    pub failed_calls: Option<f64>,
    pub milliseconds: Option<f64>,
    pub input_tokens: Option<f64>,
    pub output_tokens: Option<f64>,
    #[serde(flatten)]
    pub work: Work,
    /// To add summaries up, as into weeks.
    #[serde(skip)]
    pub tally: Tally,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Workspace {
    pub name: String,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Day {
    /// When it began.
    pub day: Time,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tokens {
    pub injected: i64,
    pub spent_on_learning: u64,
    /// By the tasks that were compared and given experience. What was injected is in their usage, so it is already
    /// taken off. Absent unless the holdout shows a difference in tokens; negative if they used more.
    pub saved: Option<Interval>,
}

/// A line in a list of tasks.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Task {
    pub episode: EpisodeId,
    pub task: String,
    pub workspace: String,
    #[serde(flatten)]
    pub figures: Figures,
}

impl From<Tally> for Summary {
    fn from(tally: Tally) -> Self {
        Self {
            tasks: tally.tasks,
            scored: tally.sums[Measure::Success as usize].0,
            success: tally.mean(Measure::Success),
            calls: tally.mean(Measure::Calls),
            failed_calls: tally.mean(Measure::FailedCalls),
            milliseconds: tally.mean(Measure::Milliseconds),
            input_tokens: tally.mean(Measure::InputTokens),
            output_tokens: tally.mean(Measure::OutputTokens),
            work: tally.work,
            tally,
        }
    }
}

impl Summary {
    pub fn of_days(days: &[Day]) -> Self {
        days.iter().map(|day| &day.summary.tally).sum::<Tally>().into()
    }
}

/// On one workspace, or on all.
pub fn report(ledger: &mut Ledger, workspace: Option<&str>) -> Result<Report, BankError> {
    let days: Vec<Day> =
        ledger.daily_tallies(workspace)?.into_iter().map(|(day, tally)| Day { day, summary: tally.into() }).collect();
    let workspaces = ledger.workspace_tallies(workspace)?;
    let workspaces = workspaces.into_iter().map(|(name, tally)| Workspace { name, summary: tally.into() }).collect();
    let (total, holdout) = (Summary::of_days(&days), holdout::compare(&ledger.groups(workspace)?));
    let spending = ledger.spending()?.into_iter().filter(|spent| workspace.is_none_or(|name| name == spent.workspace));
    // Reviews are the price of the ontology, and would be paid without any experience.
    let spending = spending.filter(|spent| spent.purpose != REVIEW);
    let tokens = Tokens {
        injected: total.work.tokens_injected,
        spent_on_learning: spending.map(|spent| spent.usage.input_tokens + spent.usage.output_tokens).sum(),
        saved: holdout.get(Measure::Tokens as usize).and_then(saved),
    };
    let verdict = holdout::verdict(&holdout);
    Ok(Report { verdict, conclusion: conclusion(verdict), total, workspaces, days, holdout, tokens })
}

/// A page of tasks, the latest first. `after` is the last task of the page before. [`Ledger::episode`] has the rest of
/// a task, until that ages out.
pub fn tasks(
    ledger: &mut Ledger,
    workspace: Option<&str>,
    after: Option<(Time, &EpisodeId)>,
    most: u32,
) -> Result<Vec<Task>, BankError> {
    let (ended_at, episode) = after.map_or((i64::MAX, ""), |(at, id)| (at.0, &id.0));
    let mut params = vec![ended_at.into(), episode.into(), i64::from(most).into()];
    params.extend(workspace.map(Cell::from));
    let only = if workspace.is_some() { "AND f.workspace = $4" } else { "" };
    let sql = format!(
        "SELECT f.episode, e.task, f.workspace, f.body FROM figures f JOIN episodes e ON e.id = f.episode
         WHERE (f.ended_at, f.episode) < ($1, $2) {only} ORDER BY f.ended_at DESC, f.episode DESC LIMIT $3"
    );
    ledger.query(&sql, &params, |row| {
        let text = |column| row.text(column).to_owned();
        Ok(Task { episode: EpisodeId(text(0)), task: text(1), workspace: text(2), figures: row.json(3)? })
    })
}

fn saved(tokens: &Comparison) -> Option<Interval> {
    let more = tokens.difference.filter(|_| tokens.verdict != Verdict::NoClearDifference)?;
    let tasks = tokens.given.tasks as f64;
    Some(Interval { estimate: -more.estimate * tasks, low: -more.high * tasks, high: -more.low * tasks })
}

fn conclusion(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::NoHoldout => {
            "A trend is no proof: tasks, models and tools change too. Set `holdout: 0.2` to measure the benefit."
        }
        Verdict::TooEarly => "It is too early to tell: the holdout needs more conversations in each group.",
        Verdict::NoClearDifference => "The holdout shows no clear difference so far.",
        Verdict::Better => "Tasks that were given experience did better than those held out.",
        Verdict::Worse => "Tasks that were given experience did worse than those held out.",
        Verdict::Mixed => "Tasks that were given experience did better in some measures, and worse in others.",
    }
}
