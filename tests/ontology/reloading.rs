//! Edited and broken packs, and a guard whose bank or configuration is broken.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use ttse_host_api::{ConfigSource, PreTool, Request, library_file_name};
use ttse_tests::built;

use super::*;

#[test]
fn an_edit_binds_running_tasks_without_a_restart() {
    let desk = Desk::new();
    let task = desk.task("Please reimburse me");
    look_up(&task);
    assert_allowed(refund(&task, 80));

    fs::write(&desk.pack, desk_with("maximum: 100", "maximum: 50").replace("money back", "reimburse")).unwrap();
    let patience = Instant::now() + Duration::from_secs(30);
    while refund(&task, 80).verdict == Verdict::Allow && Instant::now() < patience {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_denied(refund(&task, 80), "maximum of 50");
    assert_denied(task.ask("delete_order", json!({})), "forbidden");
}

#[test]
fn a_bad_edit_keeps_the_last_good_pack_and_says_what_is_wrong() {
    let desk = Desk::new();
    for (text, cause) in
        [(&*desk_with("mode: enforce", "mode: enforced"), "constraints[0].mode"), ("", "the file is empty")]
    {
        desk.edit(text);
        assert!(desk.rail.status().reason.contains(&format!("desk.yaml: {cause}")), "{:?}", desk.rail.status());
        let task = desk.task("Hello");
        assert_denied(refund(&task, 20), "look_first");
        assert_allowed(task.ask("get_order", json!({})));
    }
}

#[test]
fn a_pack_that_never_loaded_denies_every_call_until_it_is_mended() {
    let desk = Desk::with(&desk_with("parent_id: Order", "parent_id: Sale"), "");
    let task = desk.task("Refund it");
    assert_denied(task.ask("get_order", json!({})), "desk.yaml: concepts[3].parent_id: there is no concept `Sale`");
    assert_eq!(answer(&task, "I cannot use my tools.").verdict, Verdict::Warn);
    assert!(!desk.run(&["add", "tip", "When asked, be brief"]).status.success());
    desk.edit(DESK);
    assert_allowed(task.ask("get_order", json!({})));
    assert_denied(task.ask("delete_order", json!({})), "forbidden");
}

/// What a call of `tool` is told through the dynamic library, and through `ttse stdio`.
fn through_each_host(settings: &str, tool: &str) -> [Advice; 2] {
    let world = World::with("");
    fs::write(world.path("desk.yaml"), DESK).unwrap();
    fs::write(world.path("a-file"), "not a folder").unwrap();
    fs::write(world.path("ttse.yaml"), format!("ttse: {{{settings}}}")).unwrap();
    let call = PreTool { task: "t".into(), tool: tool.into(), ..PreTool::default() };

    let config = ConfigSource::File(world.path("ttse.yaml"));
    let loaded = ttse_host_api::Rail::load(built(&library_file_name()), config, Host::default()).call(&call);
    let mut stdio = world.command(&["stdio"]);
    let mut child = stdio.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "{}", json!(Request::from(call))).unwrap();
    [loaded, serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()]
}

#[test]
fn the_guard_works_through_each_host_when_the_bank_is_unusable() {
    let settings = "enabled: true, bank: a-file, ontology: {packs: [desk.yaml]}";
    through_each_host(settings, "issue_refund").into_iter().for_each(|advice| assert_denied(advice, "look_first"));
    through_each_host(settings, "get_order").into_iter().for_each(assert_allowed);
}

#[test]
fn a_guard_that_was_asked_for_and_cannot_work_denies_through_each_host() {
    for (settings, why) in [
        ("enabled: true, bank: a-file, ontology: {packs: [desk.yaml, gone.yaml]}", "gone.yaml: cannot be read"),
        ("enabled: true, holdout: 7, ontology: {packs: [desk.yaml]}", "holdout"),
    ] {
        through_each_host(settings, "get_order").into_iter().for_each(|advice| assert_denied(advice, why));
    }
    for unasked in ["enabled: false, ontology: {packs: [gone.yaml]}", "enabled: true, holdout: 7"] {
        through_each_host(unasked, "issue_refund").into_iter().for_each(assert_allowed);
    }
}

/// The verdicts of a new `ttse stdio` on these requests.
fn verdicts_of_another_process(desk: &Desk, requests: &[Value]) -> Vec<String> {
    let mut child = desk.command(&["stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lines: Vec<_> = requests.iter().map(Value::to_string).collect();
    writeln!(child.stdin.take().unwrap(), "{}", lines.join("\n")).unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let replies = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    replies.filter_map(|reply| Some(reply.unwrap()["verdict"].as_str()?.to_owned())).collect()
}

#[test]
fn a_conversation_keeps_its_prerequisites_in_another_rail() {
    let desk = Desk::new();
    let begin = |user, conversation| json!({"hook": "pre_task", "task": "t", "query": "", "conversation": conversation, "scope": {"workspace": "shop", "user": user}});
    look_up(&desk.begin(serde_json::from_value(begin("ada", "chat")).unwrap()));

    let refund = json!({"hook": "pre_tool", "task": "t", "tool": "issue_refund", "args": {"amount": 20}});
    let tasks = [begin("ada", "chat"), begin("ada", "other"), begin("bo", "chat")].map(|task| [task, refund.clone()]);
    assert_eq!(verdicts_of_another_process(&desk, &tasks.concat()), ["allow", "deny", "deny"]);
}

#[test]
fn a_long_argument_is_checked_to_its_end_or_denied() {
    let query = |spaces, table| {
        let query = format!("SELECT * FROM {}{table}", " ".repeat(spaces));
        json!({"hook": "pre_tool", "task": "t", "tool": "sql", "args": {"query": query}})
    };
    let calls = [query(300_000, "orders"), query(300_000, "salaries"), query(2_200_000, "salaries")];
    assert_eq!(verdicts_of_another_process(&Desk::new(), &calls), ["allow", "deny", "deny"]);
}
