//! `ttse evolve`, `replay`, `approve`, `reject` and `attribution`.

use anyhow::{Context as _, Result, bail};
use ttse_plugin::asset::Status;
use ttse_plugin::asset::review::Test;
use ttse_plugin::evolve::{EvolveError, Evolver, Proposal, attribution};

use super::counted;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Target {
    /// The proposal's id, or enough of its start
    id: String,
}

#[derive(clap::Args)]
pub struct Reject {
    /// The proposal's id, or enough of its start
    id: String,
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
}

/// Runs the engines on the bank, in the person's name.
pub fn with_evolver<T>(context: &Context, work: impl FnOnce(&Evolver, &str) -> Result<T, EvolveError>) -> Result<T> {
    let config = context.config()?;
    context.curate(|curator| work(&Evolver::new(curator.bank, &config), &curator.name))
}

pub fn run(context: &Context) -> Result<()> {
    context.refuse_narrower_scope("evolve")?;
    let evolution = with_evolver(context, |evolver, _| Ok(evolver.evolve(context.workspace.as_deref())?))?;
    context.print(&evolution, || {
        let (read, new, waiting) =
            (counted(evolution.episodes, "episode"), evolution.proposed.len(), evolution.proposals.len());
        let summary = match waiting {
            0 if evolution.small_accounts > 1 => format!(
                "Read {read}. Nothing waits for a decision: each account's runs are read apart, a user is their \
                 own account, and {} accounts have fewer than the four runs that a skill needs. If these users may \
                 share what tools showed, give their runs one account, as with `ttse learn --account NAME`.",
                evolution.small_accounts
            ),
            0 => {
                format!("Read {read}. Nothing waits for a decision: a skill needs four runs of a kind that went well.")
            }
            _ => format!("Read {read}. Proposals: {new} new or changed, {waiting} waiting for a decision."),
        };
        evolution.refused.iter().chain(&evolution.proposals).map(text).chain([summary]).collect::<Vec<_>>().join("\n\n")
    })
}

pub fn attribution(context: &Context, task: &str) -> Result<()> {
    let episode = attribution::latest(&context.open_bank()?, task)?;
    let verdict = episode.with_context(|| format!("the bank holds no episode of task {task:?}"))?.attribution;
    context.print(&verdict, || match &verdict {
        Some(verdict) => format!("{}\n  {}", verdict.blame, verdict.reasons.join("\n  ")),
        None => "That task is not known to have failed.".to_owned(),
    })
}

impl Target {
    pub fn replay(self, context: &Context) -> Result<()> {
        let bar = indicatif::ProgressBar::no_length();
        let proposal = with_evolver(context, |evolver, _| {
            if !evolver.has_runner() {
                eprintln!("No `replay.command` is configured, so this is checked against recordings only.");
            }
            evolver.replay(&self.id, |done, pairs| {
                bar.set_length(pairs as u64);
                bar.set_position(done as u64);
            })
        });
        bar.finish_and_clear();
        let proposal = proposal?;
        context.print(&proposal, || text(&proposal))?;
        if let Some(why) = &proposal.obstacle {
            bail!("{} failed its check: {why}", proposal.id);
        }
        Ok(())
    }

    pub fn approve(self, context: &Context) -> Result<()> {
        super::curate::print(context, &with_evolver(context, |evolver, by| evolver.approve(&self.id, by, None))?)
    }
}

impl Reject {
    pub fn run(self, context: &Context) -> Result<()> {
        let rejected = with_evolver(context, |evolver, by| evolver.reject(&self.id, by, self.reason.as_deref(), None))?;
        super::curate::print(context, &rejected)
    }
}

/// A proposal with its checks, and what can be done with it.
pub fn text(proposal: &Proposal) -> String {
    let Proposal { id, kind, status, .. } = proposal;
    let test =
        |what: &str, test: &Option<Test>| test.as_ref().map(|it| format!("{what}: {}; {}", it.result, it.summary));
    let unverified = if proposal.outcome_unverified { ", outcome unverified" } else { "" };
    let lines = [
        Some(format!("{id}  {kind} {}  {status}", proposal.name.as_ref().unwrap_or(&proposal.text))),
        Some(super::list::scope(&proposal.scope)),
        proposal.replaces.as_ref().map(|old| format!("a change to {old}")),
        proposal.reason.clone(),
        (proposal.runs > 0).then(|| format!("drawn from {} runs{unverified}", proposal.runs)),
        Some(format!("checked {}", proposal.checked)),
        test("recordings", &proposal.recorded),
        test(&format!("live replay {}", proposal.replays), &proposal.replayed),
        match &proposal.obstacle {
            Some(why) => Some(format!("cannot be approved: {why}")),
            None => matches!(status, Status::Proposed | Status::Doubted)
                .then(|| format!("next: ttse show|replay|approve|reject {id}")),
        },
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n  ")
}
