//! Whatever is missing, foreign, older, newer or panicking, the host goes on.

use std::sync::Arc;

use super::*;

const PACKS: &str = "ontology: {packs: [rules.yaml]}";

#[track_caller]
fn assert_no_op(rail: &Rail, cause: &str) {
    let status = rail.status();
    assert!(!status.active && status.reason.contains(cause), "{status:?}");
    assert_eq!(begin(rail, "t"), "");
    assert_eq!(ask(rail, "t"), Advice::default());
    assert_eq!(send(rail, json!({ "hook": "post_tool", "task": "t" })), json!({ "note": null }));
}

/// Each way in which a rail can fail to start, with the words that name it.
fn failed_installs(keys: &str) -> Vec<(Install, &'static str)> {
    let with_bytes = |bytes: &[u8]| {
        let install = Install::without_library(keys);
        fs::write(install.library(), bytes).unwrap();
        install
    };
    let whole = fs::read(test_library("stand_in")).unwrap();
    vec![
        (Install::without_library(keys), "cannot read"),
        (with_bytes(b""), "cannot load"),
        (with_bytes("not a library\n".repeat(99).as_bytes()), "cannot load"),
        (with_bytes(&whole[..whole.len() / 10]), "cannot load"),
        (Install::of(test_library("foreign"), keys), "does not export the rail"),
        (Install::of(test_library("incompatible"), keys), "another version of the ABI"),
        (Install::stand_in(&format!("panics: [configure], {keys}")), "panicked"),
        (Install::stand_in(&format!("panics: [open], {keys}")), "panicked"),
        (Install::stand_in(&format!("refuses: true, {keys}")), "agent.yaml: `refuses` is set"),
    ]
}

#[test]
fn a_rail_that_cannot_start_is_a_no_op_that_says_why() {
    for (install, cause) in failed_installs("") {
        assert_no_op(&install.load(), cause);
    }
}

#[test]
fn a_rail_that_cannot_start_denies_calls_when_packs_are_configured() {
    for (install, cause) in failed_installs(PACKS) {
        let rail = install.load();
        let advice = ask(&rail, "t");
        assert!(advice.verdict == Verdict::Deny && advice.message.contains(cause), "{advice:?}");
        assert_eq!(send(&rail, json!({ "hook": "pre_tool", "task": "t" }))["verdict"], "deny");
        assert_eq!(begin(&rail, "t"), "");
    }
}

#[test]
fn packs_guard_nothing_while_the_rail_is_off_or_their_list_expands_to_nothing() {
    let install = Install::without_library("ontology: {packs: ['${TTSE_TEST_UNSET}']}");
    assert_no_op(&install.load(), "cannot read");
    install.write_config(&format!("ttse: {{enabled: '${{TTSE_TEST_UNSET:-False}}', {PACKS}}}"));
    assert_no_op(&install.load(), "the rail is off");
}

#[test]
fn a_guarded_call_that_the_library_fails_to_judge_is_denied() {
    for fault in ["panics", "lacks"] {
        let install = Install::stand_in(&format!("{fault}: [pre_tool], {PACKS}"));
        assert_eq!(ask(&install.load(), "t").verdict, Verdict::Deny);
    }
    assert_eq!(ask(&Install::stand_in(PACKS).load(), "t").verdict, Verdict::Warn);
}

#[test]
fn an_unreadable_configuration_is_a_no_op_that_names_the_cause() {
    let install = Install::stand_in("");
    install.write_config("ttse: {enabled: [}");
    assert_no_op(&install.load(), "line 1");
    fs::write(install.path("agent.yaml"), b"\xff\xfet\0t\0").unwrap();
    assert_no_op(&install.load(), "UTF-8");
    install.write_config(&"#".repeat(5 << 20));
    assert_no_op(&install.load(), "larger than 4 MB");
    fs::remove_file(install.path("agent.yaml")).unwrap();
    assert_no_op(&install.load(), "agent.yaml");
}

#[test]
fn a_missing_library_is_warned_of_once() {
    let log = alone(|| {
        let install = Install::without_library("");
        let rail = install.load();
        for _ in 0..3 {
            begin(&rail, "t");
            rail.reload().unwrap_err();
        }
    });
    assert!(log.lines().count() == 1 && log.contains("The host goes on without the rail"), "{log}");
}

#[test]
fn a_panicking_hook_gives_the_neutral_reply_and_one_warning() {
    let log = alone(|| {
        let install = Install::stand_in("label: a, panics: [pre_tool, close]");
        let rail = install.load();
        assert_eq!([ask(&rail, "t"), ask(&rail, "t")], [Advice::default(), Advice::default()]);
        assert_eq!(begin(&rail, "t"), "a");
    });
    assert!(log.lines().count() == 1 && log.contains("`pre_tool`: it panicked"), "{log}");
}

#[test]
fn the_librarys_warnings_reach_the_host() {
    let log = alone(|| drop(send(&Install::stand_in("").load(), json!({ "hook": "warn" }))));
    assert_eq!(log, "ttse: a warning from the library\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_rail_that_is_off_needs_no_library_thread_or_file() {
    let log = alone(|| {
        let (install, before) = (Install::without_library(""), threads_and_files());
        for text in ["", "react: {max_steps: 9}", "react: {ttse: {enabled: false}}"] {
            install.write_config(text);
            let rail = install.load();
            assert_no_op(&rail, "the rail is off");
            assert_eq!(threads_and_files(), before);
        }
    });
    assert_eq!(log, "");
}

#[test]
fn an_idle_library_is_not_called() {
    assert_eq!(begin(&Install::stand_in("label: a, idle: true").load(), "t"), "");
}

#[test]
fn an_older_library_gives_the_neutral_reply_to_hooks_that_it_lacks() {
    let install = Install::stand_in("label: old, lacks: [pre_answer]");
    let rail = install.load();
    assert_eq!(rail.call(&PreAnswer::default()), Advice::default());
    assert_eq!(rail.call(&UserTurn::default()), Recall { prompt: "old".into(), ..Default::default() });
}

#[test]
fn a_newer_librarys_hooks_and_fields_pass_through_an_older_loader() {
    let install = Install::stand_in("label: new");
    let rail = install.load();
    let request = json!({ "hook": "echo", "task": "t", "field_of_a_later_release": "值" });
    assert_eq!(send(&rail, request.clone()), request);
    assert_eq!(send(&rail, json!({ "hook": "pre_task", "task": "t" }))["field_of_a_later_release"], json!([1]));
}

#[test]
fn an_unreadable_request_gets_an_error() {
    let install = Install::without_library("");
    let rail = install.load();
    for request in ["", "{", "[]", "{}", r#"{"hook": 1}"#, r#"{"hook": "nothing"}"#, &"[".repeat(100_000)] {
        assert!(rail.call_json(request).starts_with(r#"{"error":"#), "{request:.20}");
    }
}

#[test]
fn lent_services_answer_the_library_and_their_panics_stay_errors() {
    let install = Install::stand_in("label: hi");
    assert_eq!(send(&install.load(), json!({ "hook": "ask_llm" })), Value::Null);

    let rail = install.load_for(Host {
        llm: Some(Arc::new(|request| Ok(LlmReply { text: request.messages[0].content.to_uppercase(), usage: None }))),
        replay: Some(Arc::new(|_| panic!("the host's runner is broken"))),
        ..Host::default()
    });
    assert_eq!(send(&rail, json!({ "hook": "ask_llm" })), json!({ "Ok": { "text": "HI" } }));
    assert_eq!(send(&rail, json!({ "hook": "ask_replay" })), json!({ "Err": "it panicked" }));
}
