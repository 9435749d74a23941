//! How long `evolve` takes, and what a skill adds to the hooks.

use serde_json::json;
use ttse_plugin::config::Config;
use ttse_plugin::evolve::Evolver;
use ttse_tests::World;

use crate::measure;

const KINDS: [&str; 5] = ["cancel", "renew", "upgrade", "suspend", "transfer"];

pub fn run() {
    let world = World::with("dream_enabled: false");
    let result = |number| {
        json!({"contract_id": format!("C-{number}"), "status": "ok", "notes": "a word ".repeat(100)}).to_string()
    };
    for number in 10_000..10_200 {
        let (kind, result) = (KINDS[number % KINDS.len()], result(number));
        let task = world.task(&format!("Please {kind} the contract of account A-{number}"));
        task.call("get_account", json!({"account_id": format!("A-{number}")}), Ok(&result));
        for tool in ["get_contract", "get_terms", &format!("{kind}_contract")] {
            task.call(tool, json!({"contract_id": format!("C-{number}")}), Ok(&result));
        }
        task.end(1.0);
    }
    let config = Config::default();
    let evolver = Evolver::new(world.rail.bank().unwrap(), &config);
    measure("evolve 200 runs of 5 kinds", 10, |_| evolver.evolve(None).unwrap());

    for proposal in evolver.evolve(None).unwrap().proposals {
        evolver.approve(&proposal.id.0, "the benchmark", None).unwrap();
    }
    measure("pre_task that is given one of 5 skills", 1_000, |_| world.task("Please renew my contract"));
    let (task, result) = (world.task("Please renew my contract"), result(0));
    assert!(task.recall.prompt.contains("Skill renew-contract"));
    measure("post_tool with a checkpoint", 500, |_| task.report("get_account", json!({}), Ok(&result)));
}
