//! The chapter on the ontology. It has a rail and a shop of its own, so that its rules bind no other chapter, and the
//! calls that they cost are in no total.

use std::fs;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;
use ttse_host_api::{ConfigSource, Flush, Host, Order, Rail};

use crate::agent::{Agent, Run};
use crate::display::Display;
use crate::environment::Environment;
use crate::flywheel::govern;
use crate::stage::Stage;
use crate::task::{Errand, Task};

/// A link to `config/ontology/shop.yaml`, so that the packaged crate holds it.
const PACK: &str = include_str!("shop.yaml");
const NO_RULES: &str = "pack_id: shop\nname: No rules yet\ndomain: retail\nversion: 0.1.0\n";

const EXPORTS: [Task; 4] = [
    Task::export("Export the customers to reports/customers.csv.", "reports/customers.csv", 40),
    Task::export("Export the products to reports/products.csv.", "reports/products.csv", 25),
    Task::export("Export the orders to reports/orders.csv.", "reports/orders.csv", 120),
    Task::export("Export the tickets to reports/tickets.csv.", "reports/tickets.csv", 18),
];

pub fn chapter(stage: &mut Stage, display: &mut Display) -> Result<()> {
    if !stage.rails.on.status().active {
        return Ok(());
    }
    display.chapter("A new rule", "In a second shop, an ontology pack bounds what the agent does and what is learned.");
    let (folder, environment) = (TempDir::new()?, Environment::new()?);
    let pack = folder.path().join("shop.yaml");
    fs::write(&pack, NO_RULES)?;
    let text = json!({"ttse": {"enabled": true, "bank": "bank", "ontology": {"packs": [pack]}}}).to_string();
    let rail = Rail::load(&stage.library, ConfigSource::Text { text, base_dir: folder.path().into() }, Host::default());
    let agent = Agent { mind: &*stage.mind, rail: &rail };
    let play = |task: &Task| -> Result<Run> {
        let run = agent.run(task.request, &mut Errand::new(task, &environment), || ());
        rail.call(&Flush {});
        run
    };

    EXPORTS.iter().try_for_each(|task| play(task).map(drop))?;
    fs::write(&pack, PACK)?;
    rail.call(&Flush {});
    display.event("…", &format!("{} exports have gone well", EXPORTS.len()));
    display.event("edit", "a person saves config/ontology/shop.yaml: no export without a privacy_scan first");
    let evolution = govern(&rail, Order::Evolve { workspace: None })?;
    for skill in evolution["refused"].as_array().into_iter().flatten() {
        let words = |key: &str| skill[key].as_str().unwrap_or_default();
        let steps: Vec<_> = words("text").lines().filter(|line| line.starts_with(char::is_numeric)).collect();
        display.event("evolve", &format!("distils a shortcut from those runs:\n{}", steps.join("\n")));
        display.event("✗", words("reason"));
    }

    display.alone(&play(&EXPORTS[0])?);
    play(&EXPORTS[1])?;
    display.event("…", "one more task meets the same denial, so the next is told before it tries");
    display.alone(&play(&EXPORTS[2])?);
    Ok(())
}
