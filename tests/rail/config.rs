use std::path::Path;

use ttse_host_api::{Host, PreTask, Scope};
use ttse_plugin::Rail;
use ttse_plugin::config::Config;
use ttse_tests::WORKSPACE;

use super::*;

fn parse(text: &str) -> Result<Config, String> {
    Config::parse(text, Path::new("/etc/host")).map_err(|error| error.to_string())
}

#[test]
fn the_commented_example_shows_the_defaults() {
    let example = parse(include_str!("../../config/ttse.yaml")).unwrap();
    assert_eq!(Config { base_dir: "".into(), modes: Default::default(), ..example }, Config::default());
}

#[test]
fn a_rail_that_is_off_touches_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let rail = Rail::open(Config::parse("react: {ttse: {bank: bank}}", folder.path()).unwrap(), Host::default());
    assert_eq!(rail.pre_task(PreTask::default()), Default::default());
    assert!(!rail.status().active && rail.is_idle());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let clean = parse("ttse: {enabled: true, holdout: 0.25, approval: all, bank: b}").unwrap();
    assert_eq!(clean.bank.as_deref(), Some("/etc/host/b"));
    for saved in [
        r#"{"ttse": {"enabled": true, "holdout": 0.25, "approval": " all ", "bank": "b", "consult_top_k": 8.0}}"#,
        "\u{feff}model: x\r\nreact:\r\n\r\n  steps: 3\r\n  ttse:\r\n    enabled: True\r\n    holdout: .25\r\n    approval: ALL\r\n    bank: b\r\n",
        r#"{"ttse": {"enabled": "${TTSE_TEST_UNSET:-yes}", "holdout": "0.25", "approval": "all", "bank": "b", "llm": {"model": "${TTSE_TEST_UNSET}"}}}"#,
    ] {
        assert_eq!(parse(saved).unwrap(), clean);
    }
}

#[test]
fn a_bad_value_is_an_error_that_names_its_key() {
    for (setting, key) in [
        ("enabled: perhaps", "enabled"),
        ("holdout: 2", "holdout"),
        ("inject_budget_chars: -1", "inject_budget_chars"),
        ("llm: {daily_token_budget: lots}", "llm.daily_token_budget"),
        ("modes: {plan: 3}", "modes.plan"),
        ("redact: ['(']", "redact"),
        ("consult_retrieve_mode: magic", "consult_retrieve_mode"),
    ] {
        assert_has(&parse(&format!("ttse: {{{setting}}}")).unwrap_err(), &format!("ttse.{key}:"));
    }
}

#[test]
fn an_unknown_key_is_a_warning_that_names_the_nearest_one() {
    let output = World::with("inject_budget: 5").run(&["list"]);
    assert!(output.status.success());
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "ttse.inject_budget; the nearest known key is inject_budget_chars",
    );
}

#[test]
fn each_mode_has_its_own_switches() {
    let world =
        World::with("modes: {plan: {evolve_enabled: false}, quiet: {inject_enabled: false}}\nteam_enabled: true");
    let begin = |mode: &str| {
        world.begin(PreTask {
            query: "Check the orders".into(),
            scope: Scope::workspace(WORKSPACE),
            mode: Some(mode.into()),
            ..PreTask::default()
        })
    };
    describe(begin("plan"), "orders", &["planned"]);
    describe(begin("cron"), "orders", &["scheduled"]);
    assert_eq!(world.assets(), []);
    describe(begin("quiet"), "orders", &["total"]);
    let is_told = |mode| begin(mode).recall.prompt.contains("total");
    assert_eq!(["agent", "team", "plan", "quiet", "cron"].map(is_told), [true, true, true, false, false]);
}
