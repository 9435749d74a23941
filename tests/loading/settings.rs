//! Finding the rail's block in a configuration.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use ttse_host_api::{SettingsError, settings};

#[test]
fn the_block_is_found_however_the_file_was_saved_and_whatever_else_it_holds() {
    for text in [
        "ttse: {enabled: true}",
        "\u{feff}\r\nreact:\r\n  ttse:\r\n\r\n    enabled: True \r\n",
        r#"{"react": {"ttse": {"enabled": true, "bank": null}}}"#,
        "react: 3\n1: .inf\nkey: !env KEY\nttse: {enabled: true}",
        "a: 1\na: 2\nreact: {limit: .inf, ttse: {enabled: true}}",
        "shared: &on {enabled: true}\nreact: {ttse: {<<: *on}}",
    ] {
        assert_eq!(settings(text), Ok(json!({ "enabled": true })), "{text}");
    }
    for text in ["", "# nothing", "react: {ttse: ~}"] {
        assert_eq!(settings(text), Ok(Value::Null));
    }
}

#[test]
fn variables_expand_and_what_expands_to_nothing_is_unset() {
    let path = std::env::var("PATH").unwrap();
    for (value, expanded) in [
        ("${PATH}", json!(path)),
        ("${PATH:-${TTSE_TEST_UNSET:-x}}!", json!(path.clone() + "!")),
        ("${TTSE_TEST_UNSET:-${TTSE_TEST_UNSET:-8}}", json!("8")),
        ("${TTSE_TEST_UNSET}", Value::Null),
        ("${TTSE_TEST_UNSET:-}", Value::Null),
        ("^a{2}$|${|${ }", json!("^a{2}$|${|${ }")),
    ] {
        assert_eq!(settings(&format!("ttse: {{key: '{value}'}}")).unwrap()["key"], expanded, "{value}");
    }
}

#[test]
fn an_ambiguous_block_is_refused_without_quoting_the_file() {
    assert_eq!(settings("ttse: true"), Err(SettingsError::NotAMapping));
    assert_eq!(settings("ttse: {a: 1}\nreact: {ttse: {a: 2}}"), Err(SettingsError::TwoBlocks));
    let error = settings("ttse:\n  api_key: hunter2\n  bank: a\n  bank: b").unwrap_err().to_string();
    assert!(error.contains("`bank`") && error.contains("line 4") && !error.contains("hunter2"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_before_the_first_variable_is_kept(start in "[a-z é{}:-]{1,8}", rest in r"(\$\{|Q|:-|\}|\$|é){0,12}") {
        let block = settings(&json!({ "ttse": { "key": format!("{start}{rest}") } }).to_string()).unwrap();
        prop_assert!(block["key"].as_str().unwrap().starts_with(&start));
    }
}
