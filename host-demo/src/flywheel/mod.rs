//! The flywheel chapter: runs become a skill, which is replayed, approved, joined by a playbook, and rolled back.
//!
//! `desk` is its job, `clerk` and `reviewer` do it, and `runner` does it again for a replay. `trial` breaks it on
//! purpose with `faults`, in the ways that `tuned` and `held_out` list, to measure the attribution gate.

mod clerk;
mod desk;
mod faults;
mod held_out;
mod reviewer;
pub mod runner;
pub mod trial;
mod tuned;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::Value;
use ttse_host_api::{Govern, Order, Rail};

use self::clerk::Clerk;
use self::desk::{Desk, WORKSPACE};
use crate::agent::{Agent, Run};
use crate::display::Display;
use crate::environment::Environment;
use crate::stage::{Both, Stage};

/// A third of them are kept back for the replay, which needs six.
const FIRST_RUNS: usize = 24;
const SHOWN_RUNS: usize = 3;

/// The calls that one refund took, at each turn of the wheel.
#[derive(Default, Serialize)]
pub struct Flywheel {
    before: usize,
    with_skill: usize,
    with_playbook: usize,
    after_rollback: usize,
    replay: Value,
}

pub fn chapter(stage: &mut Stage, display: &mut Display) -> Result<()> {
    if stage.rails.on.status().active {
        display.chapter(
            "The flywheel",
            "A scripted clerk (not a model) learns the returns desk. These tasks are not in the totals.",
        );
        // A configuration may hold the wheel still, by injecting or learning nothing.
        stage.flywheel = turn(stage, display).inspect_err(|why| display.aside(&format!("it stops here: {why}"))).ok();
    }
    Ok(())
}

fn turn(stage: &Stage, display: &mut Display) -> Result<Flywheel> {
    let (shop, rail) = (Environment::new()?, &stage.rails.on);
    let refund = |rail, number| {
        let mut desk = Desk::new(desk::request(number), &shop, rail);
        Agent { mind: &Clerk { seed: 0 }, rail }.run(&format!("refund-{number}"), &mut desk, || ())
    };
    let play = |number| anyhow::Ok(Both { off: refund(&stage.rails.off, number)?, on: refund(rail, number)? });
    let calls = |runs: &Both<Run>| runs.on.context.steps().count();
    let mut wheel = Flywheel::default();

    for number in 0..FIRST_RUNS {
        let runs = play(number)?;
        rail.call(&ttse_host_api::Flush {});
        wheel.before = calls(&runs);
        if number < SHOWN_RUNS {
            display.line(&runs);
        }
    }
    display.event("…", &format!("and {} more like them", FIRST_RUNS - SHOWN_RUNS));

    let skill = propose(rail, WORKSPACE, "skill")?;
    display.event("evolve", &format!("proposes a skill, which no agent is shown yet:\n{}", words(&skill["text"])));
    display.event("recordings", &check(&skill["recorded"]));
    wheel.replay = govern(rail, Order::Replay { id: id(&skill) })?["replayed"].take();
    display.event("replay", &check(&wheel.replay));
    govern(rail, Order::Approve { id: id(&skill) })?;
    display.event("approve", "a person makes the skill active");
    let runs = play(FIRST_RUNS)?;
    display.line(&runs);
    wheel.with_skill = calls(&runs);

    let playbook = propose(rail, WORKSPACE, "playbook")?;
    display.event("evolve", words(&playbook["text"]));
    display.event("recordings", &check(&playbook["recorded"]));
    govern(rail, Order::Approve { id: id(&playbook) })?;
    let runs = play(FIRST_RUNS + 1)?;
    let (mounted, offered) = (runs.on.context.tools.len(), desk::TOOLS.len());
    display.event(
        "approve",
        &format!("the host now mounts {mounted} of its {offered} tools, and runs the reviewer itself"),
    );
    display.steps(&runs);
    wheel.with_playbook = calls(&runs);

    [&playbook, &skill].into_iter().try_for_each(|asset| govern(rail, Order::Rollback { id: id(asset) }).map(drop))?;
    display.event("rollback", "both approvals are undone, and the clerk is on its own again");
    let runs = play(FIRST_RUNS + 2)?;
    display.line(&runs);
    Ok(Flywheel { after_rollback: calls(&runs), ..wheel })
}

/// Passes on what the person at the demo's controls decides.
pub fn govern(rail: &Rail, order: Order) -> Result<Value> {
    let reply = rail.call(&Govern { by: "the demo".into(), order });
    if let Some(error) = reply.error { bail!(error) } else { Ok(reply.result) }
}

fn waiting(rail: &Rail, workspace: &str) -> Result<Vec<Value>> {
    let mut evolution = govern(rail, Order::Evolve { workspace: Some(workspace.into()) })?;
    Ok(serde_json::from_value(evolution["proposals"].take())?)
}

fn propose(rail: &Rail, workspace: &str, kind: &str) -> Result<Value> {
    waiting(rail, workspace)?
        .into_iter()
        .find(|proposal| proposal["kind"] == kind)
        .with_context(|| format!("no {kind} was proposed"))
}

fn id(proposal: &Value) -> String {
    words(&proposal["id"]).to_owned()
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn check(test: &Value) -> String {
    format!("{}: {}", words(&test["result"]), words(&test["summary"]))
}
