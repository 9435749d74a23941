//! `ttse learn`: a cold start from recorded runs, documents and WorkSwarm banks.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ttse_plugin::bank::Bank;
use ttse_plugin::import::learn::{Summary, learn};
use ttse_plugin::import::{Inputs, Progress};

use crate::context::Context;

#[derive(clap::Args)]
pub struct Learn {
    /// Recorded runs (.json, .jsonl), documents (.md, .txt), a WorkSwarm bank.json, or folders of these
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Learn {
    pub fn run(self, context: &Context) -> Result<()> {
        let (config, inputs) = (context.config()?, inputs(&self.files, context)?);
        let bank = Bank::open(&config)?;
        let summary = with_progress(&inputs, |tell| learn(&bank, &config, &inputs, tell))??;
        context.print(&summary, || describe(&summary))?;
        ensure!(
            summary.runs + summary.runs_already_learned + summary.documents > 0,
            "found no run and no document to learn from"
        );
        Ok(())
    }
}

/// A transcript belongs to the folder that it ran in, unless a workspace is named.
pub fn inputs(files: &[PathBuf], context: &Context) -> Result<Inputs> {
    Ok(Inputs::find(files, context.scope()?, context.workspace.is_some())?)
}

/// Shows a bar on a terminal, and each problem on standard error as it is met.
pub fn with_progress<T>(inputs: &Inputs, work: impl FnOnce(&mut dyn FnMut(Progress)) -> T) -> Result<T> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(inputs.bytes()).with_style(style);
    let result = work(&mut |progress| match progress {
        Progress::Read(bytes) => bar.inc(bytes),
        Progress::Reflecting => bar
            .println("The model is reading the surprising runs. All else is saved, and Ctrl-C leaves these for later."),
        Progress::Problem(problem) => {
            bar.suspend(|| eprintln!("{}", problem.to_string().replace(char::is_control, "\u{fffd}")))
        }
    });
    bar.finish_and_clear();
    Ok(result)
}

fn describe(summary: &Summary) -> String {
    let Summary { runs, runs_already_learned: known, calls, failed_calls, documents, .. } = summary;
    let Summary { statements_added: added, statements_retired: retired, workspaces, problems, .. } = summary;
    let names: Vec<_> = workspaces.iter().take(5).map(String::as_str).collect();
    let more = if workspaces.len() > names.len() { " and others" } else { "" };
    let lines = [
        (
            runs + known,
            format!(
                "Runs        {runs} learned, with {calls} calls of which {failed_calls} failed; {known} learned before"
            ),
        ),
        (*documents, format!("Documents   {documents} read; statements: {added} added, {retired} retired")),
        (problems.count, format!("Left out    {}, for the reasons above", problems.count)),
        (names.len(), format!("Workspaces  {}{more}", names.join(", "))),
        (
            runs + added,
            "\n`ttse list` shows what is known, and `ttse recall REQUEST` what a task would be told.".to_owned(),
        ),
    ];
    lines.into_iter().filter(|(count, _)| *count > 0).map(|(_, line)| line + "\n").collect()
}
