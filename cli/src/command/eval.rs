//! `ttse eval`: what the rail would have foreseen in recorded runs. The bank is untouched.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ttse_plugin::import::eval::{Cases, Example, Foresight, evaluate};

use super::learn::{inputs, with_progress};
use crate::context::Context;

#[derive(clap::Args)]
pub struct Eval {
    /// Recorded runs (.json, .jsonl) or folders of them, the oldest first
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How many cases of each kind to show
    #[arg(long, default_value_t = 3, value_name = "N")]
    examples: usize,
}

impl Eval {
    pub fn run(self, context: &Context) -> Result<()> {
        let (config, inputs) = (context.config()?, inputs(&self.files, context)?);
        let has_packs = !config.ontology.packs.is_empty();
        let foresight = with_progress(&inputs, |tell| evaluate(config, &inputs, self.examples, tell))??;
        ensure!(foresight.runs > 0, "found no recorded run to evaluate");
        context.print(&foresight, || describe(&foresight, has_packs))
    }
}

fn describe(foresight: &Foresight, has_packs: bool) -> String {
    let Foresight { runs, calls, failed_calls, lookups, injected_chars, problems, .. } = foresight;
    let kinds = [
        ("Failed calls flagged beforehand", &foresight.flagged, Some(*failed_calls)),
        ("Successful calls flagged in error", &foresight.false_alarms, Some(calls - failed_calls)),
        ("Look-ups already in the prompt", &foresight.known_lookups, Some(*lookups)),
        ("Denied by the ontology", &foresight.denied, None),
    ];
    let kinds = &kinds[..kinds.len() - usize::from(!has_packs)];
    let mut text = format!("Runs: {runs}, with {calls} calls. Each run is judged only by those before it.\n\n");
    for (title, Cases { count, .. }, total) in kinds {
        let share = total.map(|total| format!(" of {total} ({}%)", 100 * count / total.max(1)));
        text += &format!("{title:<36}{count:>6}{}\n", share.unwrap_or_default());
    }
    text += &format!("{:<36}{:>6}\n", "Characters injected per run", injected_chars / runs);
    if problems.count > 0 {
        text += &format!("{:<36}{:>6}\n", "Records left out", problems.count);
    }
    for (title, cases, _) in kinds.iter().filter(|(_, cases, _)| !cases.examples.is_empty()) {
        text += &format!("\n{title}\n");
        for Example { file, line, call, result, told } in &cases.examples {
            text += &format!("  {file}:{line}\n");
            for (label, part) in [("call", call), ("result", result), ("told", told)] {
                if !part.is_empty() {
                    text += &format!("    {label:<8}{}\n", part.split_whitespace().collect::<Vec<_>>().join(" "));
                }
            }
        }
    }
    text + "\nThis is what the agent would have been told, not what it would have done. Your bank was not touched."
}
