//! Resident memory of a real process, without embeddings.

use serde_json::json;
use ttse_host_api::Scope;
use ttse_plugin::asset::fact::Standing;
use ttse_plugin::asset::{Asset, Check, Kind, Listing, Origin, Status};
use ttse_plugin::clock::Time;
use ttse_plugin::episode::{Place, Role};
use ttse_tests::WORKSPACE;
use ttse_tests::worker::{begin, end, result, word};

use super::*;

/// Unoptimised, the code alone takes 40 MB, so there only the data is counted.
const RESIDENT: &str = if cfg!(debug_assertions) { "RssAnon" } else { "VmRSS" };
const CALLS_PER_TASK: usize = 50;

/// By turns a table of eight columns and a sentence of twenty words.
fn asset(number: usize, workspace: &str) -> Asset {
    let words = |most: usize| (0..most).map(move |each| word((number * 31 + each * 977) % 5_000));
    let (scope, now) = (Scope::workspace(workspace), Time::now());
    if number % 2 == 1 {
        let text = words(19).chain([word(number)]).collect::<Vec<_>>().join(" ");
        return Asset::prose(Kind::Fact, scope, &text, Origin::Document, now);
    }
    let mut listing = Listing::empty(Place { role: Role::Column, within: vec![format!("table_{}", word(number))] });
    words(8).for_each(|column| listing.admit(&format!("column_{column}"), Standing::Used));
    Asset::mined(scope, Check::Listing(listing), Status::Active, now)
}

fn world_with(mut assets: impl Iterator<Item = Asset>) -> World {
    let world = World::default();
    world.rail.bank().unwrap().write(|ledger| assets.try_for_each(|asset| ledger.save(&asset))).unwrap();
    world.rail.release_ledger();
    world
}

/// Megabytes after the first fifth of the calls and after all, and at the peak.
fn megabytes_over_calls(assets: usize, calls: usize) -> [usize; 3] {
    let world = world_with((0..assets).map(|number| asset(number, WORKSPACE)));
    let mut worker = Worker::start(&world, &[]);
    eventually(|| !worker.consult("table_kx").is_empty());
    let (tasks, mut early) = (calls / CALLS_PER_TASK, 0);
    for number in 0..tasks {
        let task = number.to_string();
        worker.send(begin(&task, WORKSPACE));
        for call in 0..CALLS_PER_TASK {
            let query = format!("SELECT total FROM orders_{} WHERE id = {number}", word(call % 5));
            worker.send(json!({"hook": "pre_tool", "task": task, "tool": "sql", "args": {"query": query}}).to_string());
            worker.send(result(&task, &query, if call == 7 { Err("connection reset") } else { Ok("[(12.5,)]") }));
        }
        worker.send(end(&task));
        if number == tasks / 5 {
            worker.flush();
            early = worker.megabytes(RESIDENT);
        }
    }
    worker.flush();
    let megabytes = [early, worker.megabytes(RESIDENT), worker.megabytes("VmHWM")];
    println!("{assets} assets, {calls} calls: {megabytes:?} MB early, at the end and at the peak");
    assert_eq!(worker.stop(), "");
    megabytes
}

#[test]
fn tool_calls_leave_memory_flat_and_under_60_mb_with_up_to_ten_thousand_assets() {
    let [early, late, _] = megabytes_over_calls(count(500, 10_000), count(1_500, 1_000_000));
    assert!(late <= 60 && late <= early + 15, "{early} MB, then {late} MB");
}

#[test]
fn tool_calls_leave_memory_under_300_mb_with_up_to_a_hundred_thousand_assets() {
    let [_, late, _] = megabytes_over_calls(count(2_000, 100_000), count(250, 1_000_000));
    assert!(late <= 300, "{late} MB");
}

#[test]
fn many_workspaces_are_served_without_all_staying_open() {
    let workspaces = count(300, 10_000);
    let world = world_with((0..workspaces).map(|number| asset(0, &word(number))));
    world.rail.reclaim_ledger();
    let mut worker = Worker::start(&world, &[]);
    let first = std::sync::Arc::downgrade(&world.rail.bank().unwrap().load_searchable(&word(0)).unwrap());
    for name in (1..workspaces).map(word) {
        world.rail.bank().unwrap().load_searchable(&name).unwrap();
        let asked = json!({"hook": "consult", "query": "table_kx", "scope": {"workspace": name}}).to_string();
        eventually(|| worker.send(&asked)["prompt"] != "");
    }
    println!("{workspaces} workspaces: {} MB", worker.megabytes(RESIDENT));
    assert!(first.upgrade().is_none() && worker.megabytes(RESIDENT) <= 150);
    worker.stop();
}
