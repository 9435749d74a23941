//! `host-demo`, run as its users run it: with the scripted explorer, and with a stand-in for a model.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;
use ttse_tests::built;
use ttse_tests::stand_in::{Asked, Reply, StandIn};

/// Runs the demo in an empty home folder, which it must leave as it found it, but for a bank that it says it has kept.
fn demo(args: &[&str], config: Option<&str>) -> Output {
    let (home, configs) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut command = Command::new(built(&format!("host-demo{}", std::env::consts::EXE_SUFFIX)));
    command.args(args).env_clear().current_dir(&home).env("HOME", home.path()).env("TMPDIR", home.path());
    command.env("TTSE_BANK", home.path().join("the-users-bank"));
    if let Some(config) = config {
        fs::write(configs.path().join("agent.yaml"), config).unwrap();
        command.arg("--config").arg(configs.path().join("agent.yaml"));
    }
    let output = command.output().unwrap();
    let kept = String::from_utf8_lossy(&output.stdout).matches("The bank is kept").count();
    assert_eq!(fs::read_dir(&home).unwrap().count(), kept, "the demo left other files behind");
    output
}

fn totals(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

const RAIL_OFF: Option<&str> = Some("ttse: {enabled: false}");

/// The tool results in a request, in either form.
fn results(asked: &Asked) -> Vec<String> {
    let messages = asked.body["messages"].as_array().unwrap().iter().skip(2);
    messages.filter(|message| message["role"] != "assistant").map(|m| m["content"].as_str().unwrap().into()).collect()
}

/// A stand-in that makes these calls at once, and then answers with the last result.
fn calling(calls: Vec<(&'static str, Value)>) -> StandIn {
    StandIn::new(move |asked| match results(asked).pop() {
        Some(result) => Reply::says(result),
        None => {
            let calls = calls.iter().enumerate().map(|(number, (name, args))| {
                json!({ "id": format!("c{number}"), "function": { "name": name, "arguments": args.to_string() } })
            });
            let message = json!({ "content": null, "tool_calls": calls.collect::<Value>() });
            Reply::Status(200, json!({ "choices": [{ "message": message }] }).to_string())
        }
    })
}

const PENDING: &str = "SELECT count(*) FROM sales_orders WHERE order_status = 'pending'";

#[test]
fn with_the_rail_on_the_explorer_solves_the_same_tasks_in_fewer_calls() {
    let output = demo(&["--json"], None);
    let totals = totals(&output);
    let count = |rail: &str, what: &str| totals[rail][what].as_u64().unwrap();
    assert_eq!([count("off", "solved"), count("on", "solved"), count("on", "tasks")], [count("off", "tasks"); 3]);
    assert!(count("on", "calls") < count("off", "calls"), "{totals}");
    assert!(count("on", "failed_calls") < count("off", "failed_calls"), "{totals}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn the_story_shows_a_stale_fact_corrected_a_reload_and_what_was_learned() {
    let story = String::from_utf8(demo(&[], Some("ttse: {enabled: true, bank: ~/bank}")).stdout).unwrap();
    let mut rest = story.as_str();
    for event in
        ["scripted explorer", "no such column: total_eur", " note ", "↻  reloaded", "FACT", "TIP", "saved this"]
    {
        rest = rest.split_once(event).unwrap_or_else(|| panic!("no `{event}` in its place:\n{story}")).1;
    }
    let learned = story.split_once("What was learned").unwrap().1;
    assert!(learned.contains("order_status, grand_total") && !learned.contains("order_status, total_eur"), "{learned}");
    assert!(learned.contains("Tables: shop_customers, sales_orders") && !learned.contains("Database"), "{learned}");
    // The closing command is as long as its paths are.
    let told = story.split_once("The bank is kept").unwrap().0;
    assert!(told.lines().all(|line| line.chars().count() <= 100), "{story}");
}

#[test]
fn the_rails_experience_reaches_a_model_after_the_hosts_own_prompt() {
    let look_up = ("sql", json!({ "query": "PRAGMA table_info(sales_orders)" }));
    let model = calling(vec![look_up, ("sql", json!({ "query": PENDING }))]);
    totals(&demo(&["--json", "--base-url", &model.url(), "--model", "stand-in"], None));
    let is_told = |prompt: String| prompt.starts_with("You are") && prompt.contains("sales_orders has columns");
    assert!(model.asked().iter().map(Asked::prompt).any(is_told));
}

#[test]
fn without_its_library_the_demo_warns_once_and_both_runs_are_the_same() {
    let output = demo(&["--json", "--plugin", "no-such-library"], None);
    let (totals, log) = (totals(&output), String::from_utf8_lossy(&output.stderr));
    assert_eq!(totals["on"], totals["off"]);
    assert_eq!(totals["on"]["solved"], totals["on"]["tasks"]);
    assert!(log.lines().count() == 1 && log.contains("no-such-library"), "{log}");
}

#[test]
fn a_model_drives_the_agent_through_native_tool_calls() {
    let model = calling(vec![("sql", json!({ "query": PENDING }))]);
    let output = demo(&["--json", "--base-url", &model.url(), "--model", "stand-in", "--api-key", "k"], RAIL_OFF);

    let totals = totals(&output);
    assert_eq!((&totals["on"]["solved"], &totals["on"]["calls"]), (&json!(1), &totals["on"]["tasks"]));
    let second = &model.asked()[1];
    assert_eq!((second.path.as_str(), second.authorization.as_deref()), ("/v1/chat/completions", Some("Bearer k")));
    assert_eq!(second.body["tools"][0]["function"]["name"], "sql");
    assert_eq!(second.body["messages"][3], json!({ "role": "tool", "tool_call_id": "c0", "content": "count(*)\n22" }));
}

#[test]
fn a_taught_model_starts_with_what_the_explorer_found() {
    let model = calling(vec![("sql", json!({ "query": PENDING }))]);
    let totals = totals(&demo(&["--json", "--taught", "--base-url", &model.url(), "--model", "stand-in"], None));
    assert_eq!((&totals["on"]["tasks"], &totals["on"]["calls"]), (&json!(11), &json!(11)));
    let is_told = |request: &Asked| request.body["messages"][0]["content"].as_str().unwrap().contains("home_city");
    assert!(model.asked().iter().any(is_told));
}

#[test]
fn a_configured_model_without_tool_calls_drives_it_through_json_actions() {
    let model = StandIn::new(|asked| match results(asked).pop() {
        Some(result) => Reply::says(json!({ "answer": result })),
        None => {
            let action = json!({ "tool": "sql", "args": { "query": PENDING } });
            Reply::says(format!("<think>{{\"answer\": 1}}</think>Let me {{look}}.\n```json\n{action}\n```"))
        }
    });
    let config = format!("ttse: {{enabled: false, llm: {{base_url: '{}', model: stand-in}}}}", model.url());

    assert_eq!(totals(&demo(&["--json", "--actions", "json"], Some(&config)))["off"]["solved"], 1);
    assert!(
        model
            .asked()
            .iter()
            .all(|asked| asked.body["tools"].is_null() && asked.prompt().contains(r#"{"tool":"sql","args":{"query""#))
    );
}

#[test]
fn the_tools_refuse_bad_calls_in_their_own_words_and_stay_in_the_shop() {
    let cases = [
        ("sql", json!({ "query": "SELECT total FROM sales_orders" }), "no such column: total"),
        ("sql", json!({ "query": "DROP TABLE sales_orders" }), "attempt to write a readonly database"),
        ("sql", json!({ "query": "VACUUM INTO 'copy.db'" }), "attempt to write a readonly database"),
        ("sql", json!({}), "missing string argument: query"),
        ("list_dir", json!({ "path": ".." }), "..: outside the shop's folder"),
        ("shell", json!({}), "unknown tool: shell"),
    ];
    let model = calling(cases.iter().map(|(tool, args, _)| (*tool, args.clone())).collect());
    totals(&demo(&["--json", "--base-url", &model.url(), "--model", "stand-in"], RAIL_OFF));
    assert_eq!(results(&model.asked()[1]), cases.map(|(_, _, error)| format!("Error: {error}")));
}

#[test]
fn a_model_that_rejects_tool_calls_ends_the_demo_with_advice() {
    let model = StandIn::replying([Reply::Status(400, "this model does not support tools".into())]);
    let output = demo(&["--base-url", &model.url(), "--model", "stand-in"], RAIL_OFF);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--actions json"));
}

#[test]
fn a_new_rule_refuses_a_shortcut_and_denies_a_call_until_the_agent_repairs_it() {
    let story = String::from_utf8(demo(&[], None).stdout).unwrap();
    let mut rest = story.split_once("A new rule").unwrap().1;
    for next in ["refused by the ontology", "the call was denied", "privacy_scan  shop_customers", "wrote 40 rows  ✓"]
    {
        rest = rest.split_once(next).unwrap_or_else(|| panic!("{next:?} does not follow in:\n{rest}")).1;
    }
    let last = rest.split_once("told before it tries").unwrap().1.split_once("wrote 120 rows  ✓").unwrap().0;
    assert!(!last.contains("the call was denied"), "{last}");
}
