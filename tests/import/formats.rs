//! The forms that recorded runs come in, whole and damaged.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ttse_host_api::Usage;
use ttse_plugin::asset::{Kind, Origin, Status};

use super::*;

/// Each step's statement or command, whether it succeeded, and how many steps had finished when it began.
fn steps(episode: &Episode) -> Vec<(String, bool, usize)> {
    episode.steps.iter().map(|step| (step.call_text(), step.succeeded(), step.after_steps)).collect()
}

#[test]
fn a_run_is_the_same_in_every_layout_of_json() {
    let world = World::default();
    let messages = orders_run("a")["messages"].clone();
    let run = json!({"messages": messages});
    assert_eq!(learn(&world, "run.jsonl", format!("{run}"))["runs"], 1);
    let layouts = [
        ("windows.jsonl", format!("\u{feff}\r\n{run}\r\n\r\n")),
        ("pretty.jsonl", format!("{run:#}")),
        ("pretty-array.jsonl", format!("{:#}", json!([run]))),
        ("lists.jsonl", format!("{messages}\n")),
        ("messages.jsonl", lines(messages.as_array().unwrap())),
        ("object.json", format!("{run:#}").replace('\n', "\r\n")),
        ("array.json", format!("[{run}]")),
        ("messages.json", format!("{messages:#}")),
        ("lists.json", format!("[{messages}]")),
        ("agent.log", format!("{run}\n")),
    ];
    for (name, content) in layouts {
        let summary = learn(&world, name, content);
        assert_eq!(
            [&summary["runs"], &summary["runs_already_learned"], &summary["problems"]["count"]],
            [0, 1, 0],
            "{name}"
        );
    }
}

#[test]
fn calls_in_one_message_stay_parallel_in_each_providers_form() {
    let (first, second) = (json!({"query": "DESCRIBE a"}), json!({"query": "DESCRIBE b"}));
    let ask = json!({"role": "user", "content": [{"type": "text", "text": "Compare a and b"}]});
    let chat = json!([ask,
        {"role": "assistant", "content": null, "tool_calls": [
            {"id": "1", "function": {"name": "sql", "arguments": first.to_string()}},
            {"id": "2", "function": {"name": "sql", "arguments": second.to_string()}}]},
        {"role": "tool", "tool_call_id": "2", "content": "Error: no such table: b"},
        {"role": "tool", "tool_call_id": "1", "content": COLUMNS}]);
    let responses = json!([ask,
        {"type": "function_call", "call_id": "1", "name": "sql", "arguments": first.to_string()},
        {"type": "function_call", "call_id": "2", "name": "sql", "arguments": second.to_string()},
        {"type": "function_call_output", "call_id": "2", "output": "Error: no such table: b"},
        {"type": "function_call_output", "call_id": "1", "output": COLUMNS}]);
    let anthropic = json!([ask,
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Both at once."},
            {"type": "tool_use", "id": "1", "name": "sql", "input": first},
            {"type": "tool_use", "id": "2", "name": "sql", "input": second}]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "2", "content": "no b here", "is_error": true},
            {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": COLUMNS}]}]}]);
    for messages in [chat, responses, anthropic] {
        let world = World::default();
        learn(&world, "run.json", messages.to_string());
        let episode = &episodes(&world)[0];
        assert_eq!(steps(episode), [("DESCRIBE b".into(), false, 0), ("DESCRIBE a".into(), true, 0)]);
        assert_eq!(
            (episode.request(), episode.turns.len(), &*episode.steps[1].output),
            ("Compare a and b", 1, COLUMNS)
        );
    }
}

#[test]
fn a_call_that_got_no_result_does_not_take_a_later_calls() {
    let world = World::default();
    let mut run = sql_run("a", "Count", &[("SELECT 1", "never came"), ("SELECT 2", "[(2,)]")]);
    run["messages"].as_array_mut().unwrap().remove(2);
    learn(&world, "run.json", run.to_string().replace("\"c1\"", "\"c0\""));

    assert_eq!(steps(&episodes(&world)[0]), [("SELECT 2".into(), true, 0)]);
}

#[test]
fn a_result_that_answers_no_call_is_reported_and_its_run_is_learned() {
    let mut run = orders_run("a");
    run["messages"][2]["tool_call_id"] = json!("another");

    let summary = learn(&World::default(), "run.json", run.to_string());

    assert_eq!([&summary["runs"], &summary["calls"]], [1, 3]);
    assert!(problems(&summary)[0].1.contains("no named call has their id: 1"));
}

#[test]
fn a_claude_code_transcript_gives_a_task_for_each_prompt() {
    let world = World::default();
    write(&world, "project/.git/HEAD", "");
    write(&world, "project/src/main.rs", "");
    let entry = |second: u32, message: Value| {
        json!({"type": message["role"], "sessionId": "s1", "uuid": format!("u{second}"), "cwd": world.path("project/src"),
               "timestamp": format!("2025-05-01T08:00:{second:02}.000Z"), "message": message})
    };
    let user = |second, content: Value| entry(second, json!({"role": "user", "content": content}));
    let call = |second, id: &str, command: &str| {
        let content = json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]);
        let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": second});
        entry(second, json!({"role": "assistant", "id": "m1", "content": content, "usage": usage}))
    };
    let mut meta = user(0, json!("Caveat: written by the program"));
    meta["isMeta"] = json!(true);
    let mut transcript = vec![
        json!({"type": "summary", "summary": "Earlier work", "leafUuid": "x"}),
        meta,
        user(1, json!("<system-reminder>Be brief.</system-reminder>Find the TODOs")),
        call(2, "a", "rg TODO"),
        user(
            3,
            json!([{"type": "tool_result", "tool_use_id": "a", "content": "bash: rg: command not found", "is_error": true}]),
        ),
        call(4, "b", "cat build.log"),
        user(5, json!([{"type": "tool_result", "tool_use_id": "b", "content": "Error: an old line of the log"}])),
        user(6, json!([{"type": "text", "text": "[Request interrupted by user]"}])),
        user(9, json!("Never mind")),
    ];
    write(&world, "s1.jsonl", lines(&transcript));

    let summary = world.ttse(&["learn", "s1.jsonl"]);

    assert_eq!([&summary["runs"], &summary["problems"]["count"]], [2, 0]);
    let [first, second] = &episodes(&world)[..] else { panic!() };
    assert_eq!(first.scope.workspace, world.path("project").canonicalize().unwrap().to_str().unwrap());
    assert_eq!((first.request(), second.request(), first.score), ("Find the TODOs", "Never mind", None));
    assert_eq!(steps(first), [("rg TODO".into(), false, 0), ("cat build.log".into(), true, 0)]);
    assert_eq!(first.usage, Some(Usage { input_tokens: 100, output_tokens: 4 }));
    assert_eq!(first.witness(), second.witness());

    transcript.push(user(20, json!("One more thing")));
    write(&world, "s1.jsonl", lines(&transcript));
    assert_eq!(world.ttse(&["learn", "s1.jsonl"])["runs"], 1);
}

#[test]
fn a_transcript_leaves_no_more_of_the_files_than_the_hooks_do() {
    let world = World::default();
    write(&world, "project/.git/HEAD", "");
    let (file, content) = (world.path("project/src/plan.md"), "the merger is in spring");
    let calls = [
        ("Read", json!({"file_path": file}), format!("1\t{content}")),
        ("Edit", json!({"file_path": file, "old_string": "autumn", "new_string": content}), content.to_owned()),
        ("Write", json!({"file_path": file, "content": content}), "ok".to_owned()),
        ("Grep", json!({"pattern": "spring", "output_mode": "content"}), format!("src/plan.md:1:{content}")),
        ("Bash", json!({"command": "cat src/plan.md"}), content.to_owned()),
        ("TodoWrite", json!({"todos": [content]}), "ok".to_owned()),
    ];
    write_transcript(&world, &calls);

    assert_eq!(world.ttse(&["learn", "s1.jsonl"])["problems"]["count"], 0);

    let steps = &episodes(&world)[0].steps;
    assert_eq!((steps.len(), &steps[0].args), (5, &json!({"file_path": "src/plan.md"})));
    assert!(!world.stored().contains("merger"));
}

#[test]
fn a_transcript_is_the_same_run_after_its_folders_have_changed() {
    let world = World::default();
    write(&world, "project/.git/HEAD", "");
    write(&world, "project/web/package.json", "");
    let command = format!("cd {} && pnpm test", world.path("project/web").display());
    write_transcript(&world, &[("Bash", json!({"command": command}), "3 passed".to_owned())]);
    assert_eq!(world.ttse(&["learn", "s1.jsonl"])["runs"], 1);

    std::fs::remove_dir_all(world.path("project/web")).unwrap();
    let again = world.ttse(&["learn", "s1.jsonl"]);

    assert_eq!([&again["runs"], &again["runs_already_learned"]], [0, 1]);
}

#[test]
fn a_workswarm_bank_brings_its_facts_and_tips_and_later_its_retirements() {
    let world = World::default();
    let fact =
        json!({"text": "Invoices are kept in the billing schema", "count": 3.0, "created_at": "2025-02-03 04:05:06"});
    let tip = json!({"text": "导出失败时，先检查磁盘空间", "updated_at": 1_740_000_000.5});
    let bank =
        json!({"facts": [fact, {"count": 1}], "tips": [tip], "retired": [{"text": "An old belief", "rtype": "fact"}]});

    let summary = learn(&world, "bank.json", format!("{bank:#}"));

    assert!(problems(&summary)[0].1.starts_with("facts[1] has no"));
    let [fact, tip] = &world.assets()[..] else { panic!() };
    assert_eq!((fact.kind, fact.origin, fact.support, tip.kind), (Kind::Fact, Origin::Model, 3, Kind::Tip));
    assert_eq!(fact.created_at.to_string(), "2025-02-03 04:05:06 UTC");

    learn(&world, "bank.json", json!({"facts": [], "tips": bank["tips"]}).to_string());
    assert_eq!(world.texts(Status::Retired), ["Invoices are kept in the billing schema"]);
}

#[test]
fn a_bad_record_is_reported_with_its_file_and_line_and_the_rest_is_learned() {
    let world = World::default();
    let mut overrated = orders_run("c");
    overrated["score"] = json!(85);
    let deep = format!(r#"{{"messages": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let (a, b) = (orders_run("a"), orders_run("b"));
    let log = format!(
        "{a}\n{{\"id\": \"cut\", \"messages\": [\n\nnot json\n{{\"id\": 7}}\n{overrated}\n{deep}\n{{\"score\": NaN}}\n{b}\n"
    );

    let summary = learn(&world, "runs.jsonl", log);

    assert_eq!(summary["runs"], 2);
    let expected =
        [(2, "cut short"), (4, "not valid JSON"), (5, "not a recorded run"), (6, "score"), (7, "nested"), (8, "NaN")];
    assert_eq!(problems(&summary).len(), expected.len(), "{summary}");
    for ((line, message), (wanted_line, wanted)) in problems(&summary).into_iter().zip(expected) {
        assert!(line == wanted_line && message.contains(wanted), "{line}: {message}");
    }
    assert!(
        String::from_utf8_lossy(&world.run(&["learn", "runs.jsonl"]).stderr).contains("runs.jsonl:4: not valid JSON")
    );
}

#[test]
fn an_array_outlives_a_bad_element_an_oversized_one_and_a_missing_end() {
    let world = World::default();
    let huge = "x".repeat(33 << 20);
    let log = format!("[\n{},\n{{\"id\": oops}},\n{{\"id\": \"{huge}\"}},\n{},\n", orders_run("a"), orders_run("b"));

    let summary = learn(&world, "runs.json", log);

    assert_eq!(summary["runs"], 2);
    assert_eq!(problems(&summary).iter().map(|(line, _)| *line).collect::<Vec<_>>(), [3, 4, 1]);
    assert!(problems(&summary)[1].1.contains("32 MiB"));
}

#[test]
fn a_file_in_another_encoding_is_refused_by_name() {
    let world = World::default();
    let text = format!("\u{feff}{}", orders_run("a"));
    write(&world, "runs.jsonl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());

    let output = world.run(&["learn", "runs.jsonl"]);

    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("UTF-16"));
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_line_cut_anywhere_costs_only_itself(cuts in prop::collection::vec(1..600_usize, 40), request in r#"[\]\[{}",\\a-z]{1,20}"#) {
        let run = |number: usize| sql_run(&number.to_string(), &request, &ORDERS).to_string();
        let log: String = cuts.iter().enumerate().map(|(number, cut)| format!("{}\n{}\n", &run(number)[..*cut], run(number))).collect();

        let summary = learn(&World::default(), "runs.jsonl", format!("{}\n{log}{{\n{}", run(98), run(99)));

        prop_assert_eq!(&summary["runs"], cuts.len() + 2);
        prop_assert_eq!(&summary["problems"]["count"], cuts.len() + 1);
    }
}
