//! `ttse report`: what the rail costs, and what it is proved to bring.

use anyhow::Result;
use ttse_plugin::episode::figures::Measure;
use ttse_plugin::report::holdout::{CONVERSATIONS_NEEDED, Comparison, Verdict};
use ttse_plugin::report::{self, Day, Report, Summary};

use crate::context::Context;

/// Days are put together until the trend fits in this many lines.
const MOST_PERIODS: usize = 14;

pub fn run(context: &Context) -> Result<()> {
    context.refuse_narrower_scope("report")?;
    let report = context.open_bank()?.read(|ledger| report::report(ledger, context.workspace.as_deref()))?;
    context.print(&report, || match report.total.tasks {
        0 => "No tasks yet. They are counted as a host finishes them, or as `ttse learn` reads them.".to_owned(),
        _ => [tasks(&report), work(&report), holdout(&report.holdout), report.conclusion.to_owned()]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n"),
    })
}

/// Each row's name comes last, since a workspace's can be of any length.
fn tasks(report: &Report) -> String {
    let line =
        |cells: [String; 7], name: &str| format!("{}  {name}\n", cells.map(|cell| format!("{cell:>9}")).concat());
    let row = |summary: &Summary, name: &str| {
        let mean = |measure| value(measure, summary.tally.mean(measure));
        use Measure::{Calls, FailedCalls, InputTokens, Milliseconds, OutputTokens, Success};
        let [a, b, c, d, e, f] = [Success, Calls, FailedCalls, Milliseconds, InputTokens, OutputTokens].map(mean);
        line([summary.tasks.to_string(), a, b, c, d, e, f], name)
    };
    let period = |days: &[Day]| {
        let name = match days {
            [first, .., last] => format!("{:.10} to {:.10}", first.day.to_string(), last.day.to_string()),
            _ => format!("{:.10}", days[0].day.to_string()),
        };
        row(&Summary::of_days(days), &name)
    };
    let heading = line(["tasks", "success", "calls", "failed", "time", "input", "output"].map(str::to_owned), "");
    let workspaces: String = report.workspaces.iter().map(|each| row(&each.summary, &each.name)).collect();
    let all = if report.workspaces.len() > 1 { row(&report.total, "all workspaces") } else { String::new() };
    let trend: String = report.days.chunks(report.days.len().div_ceil(MOST_PERIODS).max(1)).map(period).collect();
    let (scored, tasks) = (report.total.scored, report.total.tasks);
    let heading = heading.trim_end();
    format!("For each task ({scored} of {tasks} have a score)\n{heading}\n{workspaces}{all}\nOver time\n{trend}")
}

fn work(Report { total: Summary { work, .. }, tokens, .. }: &Report) -> String {
    let saved = match tokens.saved {
        Some(saved) => format!(
            "{:.0} ({:.0} to {:.0}) after what was injected; {:.0} after learning too",
            saved.estimate,
            saved.low,
            saved.high,
            saved.estimate - tokens.spent_on_learning as f64
        ),
        None => "none proved".to_owned(),
    };
    format!(
        "Warnings         {} given; {} of those calls were made anyway, and {} failed\n\
         FACTs corrected  {}\n\
         Tokens spent     about {} injected, {} on learning\n\
         Tokens saved     {saved}\n",
        work.warnings,
        work.warnings_tested,
        work.warnings_borne_out,
        work.facts_corrected,
        tokens.injected,
        tokens.spent_on_learning
    )
}

fn holdout(comparisons: &[Comparison]) -> String {
    let Some(calls) = comparisons.get(Measure::Calls as usize) else { return String::new() };
    let row = |comparison: &Comparison| {
        let value = |number| value(comparison.measure, number);
        let [given, held_out] = [comparison.given.mean, comparison.held_out.mean].map(value);
        let difference = comparison.difference.map_or_else(String::new, |interval| {
            let [estimate, low, high] = [interval.estimate, interval.low, interval.high].map(Some).map(value);
            format!("{estimate} ({low} to {high})")
        });
        let verdict = match comparison.verdict {
            Verdict::Better => "better".to_owned(),
            Verdict::Worse => "worse".to_owned(),
            Verdict::TooEarly => format!("too early: each group needs {CONVERSATIONS_NEEDED} conversations"),
            _ => "no clear difference".to_owned(),
        };
        format!("  {:<14}{given:>9}{held_out:>10}  {difference:<30}{verdict}\n", name(comparison.measure))
    };
    let measured = comparisons.iter().filter(|comparison| comparison.given.tasks + comparison.held_out.tasks > 0);
    format!(
        "Holdout: {} conversations were given experience, and {} held out\n{:>25}{:>10}  difference (95%)\n{}",
        calls.given.conversations,
        calls.held_out.conversations,
        "given",
        "held out",
        measured.map(row).collect::<String>()
    )
}

fn name(measure: Measure) -> &'static str {
    match measure {
        Measure::Success => "success",
        Measure::Calls => "calls",
        Measure::FailedCalls => "failed calls",
        Measure::Milliseconds => "time",
        Measure::InputTokens => "input tokens",
        Measure::OutputTokens => "output tokens",
        Measure::Tokens => "all tokens",
    }
}

fn value(measure: Measure, value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| match measure {
        Measure::Success => format!("{:.1}%", value * 100.0),
        Measure::Calls | Measure::FailedCalls => format!("{value:.2}"),
        Measure::Milliseconds => format!("{:.2}s", value / 1000.0),
        Measure::InputTokens | Measure::OutputTokens | Measure::Tokens => format!("{value:.0}"),
    })
}
