use ttse_host_api::{PreTask, Scope};
use ttse_plugin::asset::{Kind, Status};
use ttse_tests::WORKSPACE;

use super::*;

const LOCKED: &str = "Error: sheet 12 must be unlocked first";

fn export(format: &str) -> serde_json::Value {
    json!({"format": format})
}

/// The export fails, the task unlocks, and the export ends as given.
fn unlock_and_retry(task: Task, format: &str, result: Result<&str, &str>) {
    task.call("export", export(format), Err(LOCKED));
    task.call("unlock", json!({}), Ok("unlocked"));
    task.call("export", export(format), result);
    task.end(None);
}

fn tips(world: &World) -> Vec<(Status, String)> {
    world.assets().into_iter().filter(|asset| asset.kind == Kind::Tip).map(|tip| (tip.status, tip.text)).collect()
}

fn world_with_tip() -> World {
    let world = World::default();
    (0..2).for_each(|_| unlock_and_retry(world.task("Export the budget"), "csv", Ok("exported")));
    world
}

#[test]
fn a_recovery_needs_two_tasks_and_then_arrives_before_and_on_the_error() {
    let world = World::default();
    unlock_and_retry(world.task("Export the budget"), "csv", Ok("exported"));
    assert_eq!(tips(&world)[0].0, Status::Candidate);
    assert_eq!(world.prompt("Export the budget"), "");
    unlock_and_retry(world.task("Export the plan"), "csv", Ok("exported"));

    let task = world.task("Export the forecast");
    assert_has(
        &task.recall.prompt,
        "When calling export, call unlock first; otherwise it fails with \"Error: sheet ? must be unlocked first\"",
    );
    assert_has(&task.ask("export", export("pdf")).message, "call unlock first");
    assert_has(
        &task.report("export", export("pdf"), Err("Error: sheet 7 must be unlocked first")),
        "call unlock first",
    );
    task.call("unlock", json!({}), Ok("unlocked"));
    assert_eq!(task.ask("export", export("pdf")).verdict, Verdict::Allow);
}

#[test]
fn a_conversation_counts_once_and_shares_its_prerequisites() {
    let turn = |query: &str| PreTask {
        query: query.into(),
        scope: Scope::workspace(WORKSPACE),
        conversation: Some("chat".into()),
        ..PreTask::default()
    };
    let world = World::default();
    (0..3).for_each(|_| unlock_and_retry(world.begin(turn("Export the budget")), "csv", Ok("exported")));
    assert_eq!(tips(&world)[0].0, Status::Candidate);

    let world = world_with_tip();
    let first = world.begin(turn("Unlock it"));
    first.call("unlock", json!({}), Ok("unlocked"));
    first.end(None);
    assert_eq!(world.begin(turn("Now export it")).ask("export", export("csv")).verdict, Verdict::Allow);
}

#[test]
fn parallel_calls_are_not_cause_and_effect() {
    let world = World::default();
    for _ in 0..3 {
        let task = world.task("Export the budget");
        task.ask("export", export("csv"));
        task.ask("unlock", json!({}));
        task.report("export", export("csv"), Err(LOCKED));
        task.report("unlock", json!({}), Ok("unlocked"));
        task.call("export", export("csv"), Ok("exported"));
        task.end(1.0);
    }
    assert_eq!(tips(&world), []);
}

#[test]
fn a_changed_argument_or_word_is_a_remedy() {
    let command = |line: &str| json!({"command": line});
    for (tool, error, before, after, advice) in [
        (
            "upload",
            "encoding is required",
            json!({"n": 1}),
            json!({"n": 1, "encoding": "utf-8"}),
            "set encoding to utf-8",
        ),
        (
            "report",
            "bad date 03/04/2026",
            json!({"day": "03/04/2026"}),
            json!({"day": "2026-04-03"}),
            "give day in the form ####-##-##",
        ),
        ("search", "cannot sort this index", json!({"q": "x y", "sort": 1}), json!({"q": "x y"}), "leave out sort"),
        (
            "bash",
            "error: externally-managed-environment",
            command("pip install x"),
            command("pip install --user x"),
            "add `--user`",
        ),
        (
            "sql",
            "near \"ILIKE\": syntax error",
            json!({"query": "SELECT 1 WHERE 'a' ILIKE 'b'"}),
            json!({"query": "SELECT 1 WHERE 'a' LIKE 'b'"}),
            "use `LIKE` in place of `ILIKE`",
        ),
    ] {
        let world = World::default();
        for _ in 0..2 {
            let task = world.task("Do the usual");
            task.call(tool, before.clone(), Err(error));
            task.call(tool, after.clone(), Ok("ok"));
            task.end(None);
        }
        assert_has(&world.task("Something else").call(tool, before, Err(error)), advice);
    }
}

#[test]
fn a_tip_that_fails_for_one_kind_of_call_gains_an_unless() {
    let world = world_with_tip();
    (0..2).for_each(|_| unlock_and_retry(world.task("Export the budget"), "pdf", Err(LOCKED)));
    let [(status, text)] = &tips(&world)[..] else { panic!() };
    assert_eq!(*status, Status::Active);
    assert_has(text, "(unless format is pdf)");
    let task = world.task("Something else");
    assert_eq!(task.call("export", export("pdf"), Err(LOCKED)), "");
    assert_has(&task.call("export", export("csv"), Err(LOCKED)), "call unlock first");
}

#[test]
fn a_tip_that_fails_with_nothing_to_tell_the_cases_apart_is_retired() {
    let world = world_with_tip();
    (0..2).for_each(|_| unlock_and_retry(world.task("Export the budget"), "csv", Err(LOCKED)));
    assert_eq!(tips(&world)[0].0, Status::Retired);
    assert_eq!(world.prompt("Export the budget"), "");
}

#[test]
fn a_tip_is_not_judged_where_it_was_not_followed() {
    let world = world_with_tip();
    for _ in 0..4 {
        let task = world.task("Export the budget");
        task.call("export", export("csv"), Err(LOCKED));
        task.end(0.0);
    }
    assert_eq!((tips(&world)[0].0, world.assets()[0].conflict), (Status::Active, 0));
}

#[test]
fn a_pitfall_that_calls_get_past_stops_warning() {
    let world = world_with_tip();
    let task = world.task("Export the budget");
    task.call("export", export("csv"), Ok("exported"));
    task.end(1.0);
    assert_eq!(world.task("Export the budget").ask("export", export("csv")).verdict, Verdict::Allow);
}

#[test]
fn the_call_that_settled_a_request_is_shown_for_one_much_like_it_without_its_values() {
    let world = World::default();
    for (score, column) in [(Some(1.0), "total"), (Some(0.0), "tax"), (None, "fee")] {
        let task = world.task("What is the biggest order of Dana Reyes?");
        task.sql(
            &format!("SELECT max({column}) FROM orders WHERE buyer = 'Dana Reyes' AND id > 4711 LIMIT 1"),
            Ok("[(9,)]"),
        );
        task.end(score);
    }
    let prompt = world.prompt("What was the biggest order?");
    assert!(prompt.ends_with("\n- `SELECT max(total) FROM orders WHERE buyer = ? AND id > ? LIMIT 1`\n"), "{prompt}");
    assert_eq!(prompt.matches("SELECT").count(), 1);
    assert_lacks(&world.prompt("What was the biggest order yesterday?"), "SELECT");
    assert_lacks(&world.prompt("Archive the old orders in storage"), "SELECT");
}

#[test]
fn a_changed_fact_does_not_retire_a_tip() {
    let world = world_with_orders();
    describe(world.task("Check"), "orders", &["amount", "placed_on"]);
    assert!(tips(&world).iter().any(|(status, text)| *status == Status::Active && text.contains("total")));
}

#[test]
fn a_task_hears_only_of_the_kinds_that_are_injected() {
    for (kinds, facts, tips) in [("[fact, tip]", true, true), ("[FACT]", true, false), ("[tip]", false, true)] {
        let world = World::with(&format!("inject_kinds: {kinds}"));
        (0..2).for_each(|_| unlock_and_retry(world.task("Export the budget"), "csv", Ok("exported")));
        describe(world.task("Export the budget"), "budget", &["gross"]);

        let task = world.task("Export the budget");
        let wrong = json!({"query": "SELECT net FROM budget"});
        let of_fact = [task.ask("sql", wrong.clone()).message, task.report("sql", wrong, Err("no such column: net"))];
        let of_tip = [task.ask("export", export("pdf")).message, task.report("export", export("pdf"), Err(LOCKED))];
        assert_eq!(["has columns", "unlock first"].map(|said| task.recall.prompt.contains(said)), [facts, tips]);
        assert_eq!(of_fact.map(|said| !said.is_empty()), [facts; 2], "{kinds}");
        assert_eq!(of_tip.map(|said| said.contains("unlock first")), [tips; 2], "{kinds}");
        let consult = |kind: &str| {
            let (query, scope) = ("Export the budget".into(), ttse_host_api::Scope::workspace(ttse_tests::WORKSPACE));
            world.rail.consult(&ttse_host_api::Consult { query, scope, kind: Some(kind.into()) })
        };
        assert_eq!(["fact", "tip"].map(|kind| !consult(kind).items.is_empty()), [facts, tips], "{kinds}");
    }
}
