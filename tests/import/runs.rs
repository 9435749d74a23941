//! What is learned from recorded runs.

use ttse_host_api::Usage;
use ttse_plugin::asset::Status;
use ttse_plugin::episode::failure::looks_failed;
use ttse_tests::stand_in::{Reply, StandIn};

use super::*;

#[test]
fn a_recorded_run_teaches_what_the_same_run_teaches_live() {
    let (live, recorded) = (World::default(), World::default());
    let task = live.task("What is the total of all orders?");
    for (query, result) in ORDERS {
        task.sql(query, if result == NO_TABLE { Err(result) } else { Ok(result) });
    }
    task.end(1.0);

    let summary = learn(&recorded, "runs.jsonl", lines(&[orders_run("a")]));

    assert_eq!([&summary["runs"], &summary["calls"], &summary["failed_calls"]], [1, 4, 1]);
    assert_eq!(recorded.texts(Status::Active), live.texts(Status::Active));
    assert!(recorded.prompt("the total of orders").contains("id, total"));
}

#[test]
fn learning_a_run_again_adds_nothing_whichever_file_it_is_in() {
    let world = World::default();
    let runs = [orders_run("a"), orders_run("b"), orders_run("a")];
    assert_eq!(learn(&world, "runs.jsonl", lines(&runs))["runs"], 2);
    let before = world.assets();

    let summary = learn(&world, "copy.json", serde_json::to_string_pretty(&runs).unwrap());

    assert_eq!([&summary["runs"], &summary["runs_already_learned"]], [0, 3]);
    assert_eq!(world.assets(), before);
}

#[test]
fn a_runs_own_workspace_score_time_and_usage_are_kept() {
    let world = World::default();
    let own = json!({
        "workspace": "north", "user": "u1", "score": 0.25, "usage": {"prompt_tokens": 70, "completion_tokens": 9},
        "started_at": "2025-03-01T12:00:00+02:00", "ended_at": 1_740_823_230,
        "messages": orders_run("a")["messages"],
    });
    learn(&world, "runs.jsonl", lines(&[own]));

    let episode = &episodes(&world)[0];
    assert_eq!(
        (&*episode.scope.workspace, episode.scope.user.as_deref(), episode.score),
        ("north", Some("u1"), Some(0.25))
    );
    assert_eq!(episode.usage, Some(Usage { input_tokens: 70, output_tokens: 9 }));
    assert_eq!(episode.started_at.to_string(), "2025-03-01 10:00:00 UTC");
    assert_eq!(episode.ended_at.since(episode.started_at).as_secs(), 30);
    assert!(episode.recorded && episode.shown.is_empty());
}

#[test]
fn an_old_log_does_not_undo_what_the_rail_has_seen_since() {
    let world = World::default();
    let task = world.task("What is the amount of all orders?");
    task.sql("DESCRIBE orders", Ok("[('id', 'int'), ('amount', 'int')]"));
    task.sql("SELECT amount FROM orders", Ok("[(3,)]"));
    task.end(1.0);
    let mut old = orders_run("a");
    old["timestamp"] = json!("2024-01-01 09:00:00");

    learn(&world, "old.jsonl", lines(&[old]));

    let prompt = world.prompt("the total of orders");
    assert!(prompt.contains("id, amount") && !prompt.contains("total"), "{prompt}");
}

#[test]
fn secrets_redacted_text_ignored_tools_and_unknown_fields_never_reach_the_bank() {
    let world = World::with("redact: ['CASE-\\d+']\nignore_tools: [vault]");
    let key = ["sk", "proj", "Zq8vN3mK1xT7bW5cY9dF2gH4jL6pR0sU"].join("-");
    let mut run = sql_run("a", &format!("Look into CASE-4711 with {key}"), &ORDERS);
    (run["truth"], run["private"]) = (json!("the-answer-sheet"), json!({"workspace": "hush-hush"}));
    run["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "tool_calls": [{"id": "v", "function": {"name": "vault", "arguments": "{}"}}]}),
        json!({"role": "tool", "tool_call_id": "v", "content": "the-vault-said"}),
    ]);

    learn(&world, "runs.jsonl", lines(&[run]));

    let stored = world.stored();
    assert!(stored.contains("Look into"));
    for hidden in [&key, "CASE-4711", "the-answer-sheet", "hush-hush", "the-vault-said"] {
        assert!(!stored.contains(hidden), "{hidden}");
    }
}

#[test]
fn an_error_flag_outranks_what_a_result_looks_like() {
    let world = World::default();
    let mut run = sql_run("a", "Read the log", &[("SELECT line FROM log", "Error: disk full"), ("SELECT 1", "no")]);
    (run["messages"][2]["is_error"], run["messages"][4]["is_error"]) = (json!(false), json!(true));
    learn(&world, "runs.jsonl", lines(&[run]));

    assert_eq!(episodes(&world)[0].steps.iter().map(|step| step.succeeded()).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_failure_is_told_by_its_content_and_data_about_errors_is_no_failure() {
    let failures = [
        "Error executing query: Unknown column 'x'",
        "ERROR 1146 (42S02): Table 'a.b' doesn't exist",
        "[error] no route",
        "sqlite3.OperationalError: no such table: x",
        "Traceback (most recent call last):\n  File \"a.py\"",
        r#"{"error": {"code": 404}}"#,
        r#"{"error": "找不到订单"}"#,
        "{'success': False, 'message': 'no'}",
        r#"{"output": "", "metadata": {"exit_code": 2}}"#,
        "bash: line 1: rg: command not found\r\n",
        "bash: -c: line 2: syntax error: unexpected end of file",
        "grep: invalid option -- 'p'",
        "Command timed out",
        "查询失败：表不存在",
    ];
    let data = [
        r#"{"error": null, "rows": [1]}"#,
        r#"{"errors": []}"#,
        r#"{"id": 7, "status": "failed"}"#,
        r#"{"output": "ok", "exit_code": 0}"#,
        "[('error', 3), ('warning', 9)]",
        "error.log\nmain.rs",
        "error,count\nE1,4",
        "error | count",
        "status: unknown",
        "异常订单共 3 笔",
    ];
    assert_eq!(failures.into_iter().find(|text| !looks_failed(text)), None);
    assert_eq!(data.into_iter().find(|text| looks_failed(text)), None);
}

#[test]
fn a_folder_gives_its_logs_and_documents_and_nothing_else() {
    let world = World::default();
    write(&world, "team/logs/monday.JSONL", lines(&[orders_run("a")]));
    write(&world, "team/AGENTS.md", "The staging host is called kestrel.");
    write(&world, "team/package.json", r#"{"name": "shop"}"#);
    for other in ["node_modules/x/README.md", ".git/notes.txt", "LICENSE.md", "main.rs"] {
        write(&world, &format!("team/{other}"), "This is not ours to learn.");
    }

    let summary = world.ttse(&["learn", "team"]);

    assert_eq!([&summary["runs"], &summary["statements_added"], &summary["problems"]["count"]], [1, 1, 0]);
}

#[test]
fn a_missing_file_stops_the_command_before_anything_is_learned() {
    let world = World::default();
    write(&world, "runs.jsonl", lines(&[orders_run("a")]));

    let output = world.run(&["learn", "runs.jsonl", "typo.jsonl"]);

    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("typo.jsonl"));
    assert!(world.assets().is_empty());
}

#[test]
fn a_correction_in_a_recorded_run_is_reflected_on_once() {
    let lesson = json!({"quote": "always leave out refunded orders", "kind": "tip", "when": "When totalling orders", "text": "Leave out refunded orders."});
    let model = StandIn::replying([Reply::says(json!({"lessons": [lesson]}))]);
    let world = World::default();
    write(&world, "model.yaml", format!("ttse: {{bank: '{}', llm: {{base_url: '{}'}}}}", world.bank(), model.url()));
    let mut run = orders_run("a");
    run["messages"]
        .as_array_mut()
        .unwrap()
        .push(json!({"role": "user", "content": "No, always leave out refunded orders."}));
    write(&world, "runs.jsonl", lines(&[run]));

    for command in ["eval", "learn", "learn"] {
        world.ttse(&[command, "runs.jsonl", "--config", "model.yaml", "--workspace", WORKSPACE]);
    }

    assert_eq!(model.asked().len(), 1);
    assert!(world.prompt("the total of orders").contains("refunded orders"));
}
