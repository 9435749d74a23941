//! What `ttse eval` says of a log.

use super::*;

#[test]
fn each_run_is_judged_only_by_those_before_it_and_no_bank_is_touched() {
    let world = World::default();
    write(&world, "runs.jsonl", lines(&[orders_run("a"), orders_run("b")]));

    let report = world.ttse(&["eval", "runs.jsonl", "--bank", "untouched"]);

    assert_eq!([&report["runs"], &report["calls"], &report["failed_calls"], &report["lookups"]], [2, 8, 2, 4]);
    assert_eq!(["flagged", "false_alarms", "known_lookups"].map(|cases| &report[cases]["count"]), [1, 0, 2]);
    let flagged = &report["flagged"]["examples"][0];
    assert_eq!((&flagged["file"], &flagged["line"]), (&json!("runs.jsonl"), &json!(2)));
    assert!(flagged["told"].as_str().unwrap().contains("no table order"));
    assert!(!world.path("untouched").exists() && world.assets().is_empty());
}

#[test]
fn a_look_up_that_shows_something_new_was_not_known_and_a_wrong_warning_is_owned_up_to() {
    let world = World::default();
    let changed = [("SELECT 1 FROM `order`", "[(1,)]"), ("DESCRIBE orders", "[('id', 'int'), ('amount', 'int')]")];
    write(&world, "runs.jsonl", lines(&[orders_run("a"), sql_run("b", "What is the total of all orders?", &changed)]));

    let report = world.ttse(&["eval", "runs.jsonl"]);

    assert_eq!([&report["known_lookups"]["count"], &report["false_alarms"]["count"]], [0, 1]);
}

#[test]
fn it_shows_what_an_ontology_would_have_denied() {
    let world =
        World::with(&format!("ontology: {{packs: ['{}/../config/ontology/shop.yaml']}}", env!("CARGO_MANIFEST_DIR")));
    let run = |tools: &[&str]| {
        let step = |tool: &&str| {
            let call = json!({"name": tool, "arguments": {"table": "orders", "path": "reports/orders.csv"}});
            [json!({"role": "assistant", "function_call": call}), json!({"role": "function", "content": "done"})]
        };
        Value::from_iter(
            [json!({"role": "user", "content": "Export it"})].into_iter().chain(tools.iter().flat_map(step)),
        )
    };
    write(&world, "runs.jsonl", lines(&[run(&["privacy_scan", "export"]), run(&["export"])]));

    let denied = &world.ttse(&["eval", "runs.jsonl"])["denied"];

    assert_eq!([&denied["count"], &denied["examples"][0]["line"]], [1, 2], "{denied}");
    assert!(String::from_utf8_lossy(&world.run(&["eval", "runs.jsonl"]).stdout).contains("privacy_scan"));
}

#[test]
fn an_ontology_judges_the_calls_of_a_transcript_as_they_were_made() {
    let world = World::default();
    let needs = |tool: &str, key: &str| {
        json!({"id": key, "name": key, "target": {"kind": "tool", "tool": tool}, "schema": {"required": [key]},
            "mode": "enforce", "message": format!("Give {key}.")})
    };
    let pack = json!({"pack_id": "d", "name": "D", "domain": "d", "version": "1.0.0",
        "concepts": [{"id": "File", "name": "File", "definition": "A file"}],
        "constraints": [needs("Write", "content"), needs("WebSearch", "allowed_domains")]});
    write(&world, "pack.json", pack.to_string());
    write(&world, "guarded.yaml", "ttse: {ontology: {packs: [pack.json]}}");
    let calls = [
        ("Write", json!({"file_path": "plan.md", "content": "soon"}), "ok".to_owned()),
        ("WebSearch", json!({"query": "plans"}), "nothing".to_owned()),
    ];
    write_transcript(&world, &calls);

    let denied = &world.ttse(&["eval", "s1.jsonl", "--config", "guarded.yaml"])["denied"];

    assert_eq!(denied["count"], 1, "{denied}");
    assert!(denied["examples"][0]["told"].as_str().unwrap().contains("Give allowed_domains"), "{denied}");
}

#[test]
fn it_foresees_only_with_the_kinds_that_are_injected() {
    let world = World::with("inject_kinds: [tip]");
    write(&world, "runs.jsonl", lines(&[orders_run("a"), orders_run("b")]));

    let report = world.ttse(&["eval", "runs.jsonl"]);

    assert_eq!(["flagged", "known_lookups"].map(|cases| &report[cases]["count"]), [0, 0]);
}
