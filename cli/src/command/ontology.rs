//! `ttse ontology`: check packs, see what they denied, and decide on the answers that wait for a person.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use ttse_plugin::ontology::escalation::{self, Escalation};
use ttse_plugin::ontology::{Finding, Rules, denial, unresolved_tools};

use super::counted;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Ontology {
    /// Validate packs, and warn of rules that may never fire
    Check {
        /// JSON or YAML files [default: the configured packs]
        #[arg(value_name = "PACK")]
        packs: Vec<PathBuf>,
        /// The host's tools, to find the names that a pack has wrong
        #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
        tools: Vec<String>,
    },
    /// List the latest denials
    Denials {
        #[arg(long, default_value_t = 20)]
        limit: u16,
    },
    /// List the escalated answers that wait for a person
    Answers {
        /// List those that were decided instead
        #[arg(long)]
        decided: bool,
        #[arg(long, default_value_t = 20)]
        limit: u16,
    },
    /// Let an escalated answer go out
    Pass { id: String },
    /// Keep an escalated answer from going out
    Reject {
        id: String,
        /// What the agent is told
        #[arg(default_value = "")]
        comment: String,
    },
}

#[derive(Serialize)]
struct Report {
    valid: bool,
    packs: Vec<Checked>,
}

#[derive(Serialize)]
struct Checked {
    file: PathBuf,
    errors: Vec<Finding>,
    warnings: Vec<Finding>,
    #[serde(skip)]
    contents: String,
}

impl Ontology {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = context.workspace.as_deref();
        let decide = |id: &str, passed, comment: &str| {
            let decided = context.curate(|curator| curator.decide_answer(id, passed, comment))?;
            context.print(&decided, || answer(&decided))
        };
        match self {
            Self::Check { packs, tools } => check(context, packs, &tools),
            Self::Denials { limit } => {
                let found = context.open_bank()?.read(|ledger| denial::recent(ledger, workspace, limit.into()))?;
                let entry = |denial::Denied { task, denial, .. }: &denial::Denied| {
                    let call =
                        denial.tool.as_ref().map_or("the answer".into(), |tool| format!("{tool} {}", denial.args));
                    format!("{}  task {task}: {call}\n{}\n", denial.at, denial.message)
                };
                context.print(&found, || listed(found.iter().map(entry).collect(), "Nothing was denied."))
            }
            Self::Answers { decided, limit } => {
                let bank = context.open_bank()?;
                let found = bank.read(|ledger| escalation::list(ledger, workspace, decided, limit.into()))?;
                context.print(&found, || listed(found.iter().map(answer).collect(), "There are no such answers."))
            }
            Self::Pass { id } => decide(&id, true, ""),
            Self::Reject { id, comment } => decide(&id, false, &comment),
        }
    }
}

fn listed(entries: Vec<String>, otherwise: &str) -> String {
    if entries.is_empty() { otherwise.to_owned() } else { entries.join("\n") }
}

fn answer(held: &Escalation) -> String {
    let state = match &held.decision {
        None => "waiting".to_owned(),
        Some(decision) => format!("{} by {}", if decision.passed { "passed" } else { "rejected" }, decision.by),
    };
    let mut text = format!("{}  {}  task {}: {state}\n", held.id, held.at, held.task);
    let votes = held.votes.iter().map(|vote| (vote.vote.to_string(), &vote.reason));
    for (label, words) in
        [("request".into(), &held.case.request), ("answer".into(), &held.case.answer)].into_iter().chain(votes)
    {
        text += &format!("  {label:<9} {}\n", words.replace('\n', "\n            "));
    }
    text
}

fn check(context: &Context, packs: Vec<PathBuf>, tools: &[String]) -> Result<()> {
    let files = if packs.is_empty() { context.config()?.ontology.packs } else { packs };
    ensure!(!files.is_empty(), "no packs are configured under `ontology.packs`; name a file");
    let tools: Vec<_> = tools.iter().map(|tool| tool.trim().to_owned()).collect();
    let packs: Vec<_> = files.into_iter().map(|file| check_file(file, &tools)).collect();
    let errors: usize = packs.iter().map(|pack| pack.errors.len()).sum();
    let report = Report { valid: errors == 0, packs };
    context.print(&report, || {
        let mut text = String::new();
        for Checked { file, errors, warnings, contents } in &report.packs {
            for finding in errors.iter().chain(warnings) {
                text += &format!("{}: {}: {finding}\n", file.display(), finding.severity);
            }
            if errors.is_empty() {
                text += &format!("{}: valid ({contents})\n", file.display());
            }
        }
        text
    })?;
    ensure!(report.valid, "found {}", counted(errors, "error"));
    Ok(())
}

fn check_file(file: PathBuf, tools: &[String]) -> Checked {
    let (findings, contents) = match Rules::load(&file) {
        Err(findings) => (findings, String::new()),
        Ok(Rules { pack, mut warnings, .. }) => {
            if !tools.is_empty() {
                warnings.extend(unresolved_tools(&pack, tools));
            }
            let counts = [pack.concepts.len(), pack.relations.len(), pack.constraints.len(), pack.workflows.len()];
            let [concepts, relations, constraints, workflows] = counts;
            (
                warnings,
                format!(
                    "concepts: {concepts}, relations: {relations}, constraints: {constraints}, workflows: {workflows}"
                ),
            )
        }
    };
    let (errors, warnings) = findings.into_iter().partition(Finding::is_error);
    Checked { file, errors, warnings, contents }
}
