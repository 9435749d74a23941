//! The story, chapter by chapter. To tell more of it, write a function like these and add it to [`CHAPTERS`].

use std::collections::BTreeMap;

use anyhow::Result;
use ttse_host_api::{Consult, Scope};

use crate::agent::WORKSPACE;
use crate::display::Display;
use crate::explorer::Explorer;
use crate::stage::Stage;
use crate::task::Task;
use crate::{flywheel, guarded};

type Chapter = fn(&mut Stage, &mut Display) -> Result<()>;

const CHAPTERS: &[Chapter] =
    &[later_tasks, renamed_column, hot_reload, what_was_learned, flywheel::chapter, guarded::chapter];

pub fn tell(stage: &mut Stage, display: &mut Display, is_taught: bool) -> Result<()> {
    display.opening(&stage.mind.label(), &stage.rails.on.status());
    let pupil = is_taught.then(|| std::mem::replace(&mut stage.mind, Box::new(Explorer)));
    first_tasks(stage, display)?;
    if let Some(pupil) = pupil {
        display.aside("the scripted explorer did those, and they are not in the totals");
        (stage.mind, stage.tallies) = (pupil, Default::default());
    }
    CHAPTERS.iter().try_for_each(|chapter| chapter(stage, display))?;
    display.totals(&stage.tallies);
    Ok(())
}

/// Plays tasks, a line each.
fn in_brief(stage: &mut Stage, display: &mut Display, tasks: &[Task]) -> Result<()> {
    tasks.iter().try_for_each(|task| stage.play(task).map(|runs| display.line(&runs)))
}

/// Plays a task, and shows each step that it took with the rail on.
fn in_full(stage: &mut Stage, display: &mut Display, task: Task) -> Result<()> {
    stage.play(&task).map(|runs| display.close_up(&runs))
}

fn first_tasks(stage: &mut Stage, display: &mut Display) -> Result<()> {
    display.chapter("The first tasks", "The bank is empty, so the agent has to look things up. The rail watches.");
    in_full(stage, display, Task::question("How many orders have the status pending?", 22))?;
    let tasks = [
        Task::question("How many customers have the city Lisbon?", 13),
        Task::question("What does the handbook say about returns?", 30),
        Task::export("Export the customers to reports/customers.csv.", "reports/customers.csv", 40),
        Task::export("Export the products to reports/products.csv.", "reports/products.csv", 25),
    ];
    in_brief(stage, display, &tasks)
}

fn later_tasks(stage: &mut Stage, display: &mut Display) -> Result<()> {
    display.chapter("New questions, same shop", "Each task is told what earlier ones found out.");
    in_full(stage, display, Task::question("What is the highest total of all orders?", 467))?;
    in_full(stage, display, Task::export("Export the orders to reports/orders.csv.", "reports/orders.csv", 120))?;
    let tasks = [
        Task::question("How many customers have the city Oslo?", 7),
        Task::question("What does the handbook say about shipping?", 60),
        Task::question("How many orders have the status returned?", 10),
    ];
    in_brief(stage, display, &tasks)
}

fn renamed_column(stage: &mut Stage, display: &mut Display) -> Result<()> {
    display.chapter("A column is renamed", "total_eur becomes grand_total, and nobody tells the agent or the rail.");
    stage.alter("ALTER TABLE sales_orders RENAME COLUMN total_eur TO grand_total")?;
    in_full(stage, display, Task::question("What is the lowest total of all orders?", 16))?;
    in_full(stage, display, Task::question("What is the combined total of all orders?", 28500))
}

fn hot_reload(stage: &mut Stage, display: &mut Display) -> Result<()> {
    display.chapter("A hot reload", "The library is replaced in the middle of a task, and the host keeps running.");
    let mut reload = Ok(());
    let runs = stage.play_while(&Task::question("How many tickets have the priority urgent?", 4), |stage| {
        reload = stage.replace_library();
    })?;
    display.line(&runs);
    display.aside(&match reload {
        Ok(()) => "reloaded: that task finished on the old build, and the next ones start on the new".to_owned(),
        Err(why) => format!("not reloaded: {why}"),
    });
    let tasks = [
        Task::question("How many tickets have the priority normal?", 14),
        Task::question("What does the handbook say about warranty?", 24),
        Task::export("Export the tickets to reports/tickets.csv.", "reports/tickets.csv", 18),
    ];
    in_brief(stage, display, &tasks)
}

fn what_was_learned(stage: &mut Stage, display: &mut Display) -> Result<()> {
    display.chapter("What was learned", "What the rail would now tell these tasks.");
    let consult = |query: &&str| Consult { query: (*query).into(), scope: Scope::workspace(WORKSPACE), kind: None };
    let items = stage.requests.iter().flat_map(|request| stage.rails.on.call(&consult(request)).items);
    let distinct: BTreeMap<_, _> = items.map(|item| ((item.kind.clone(), item.text.clone()), item)).collect();
    display.assets(&distinct.into_values().collect::<Vec<_>>());
    Ok(())
}
