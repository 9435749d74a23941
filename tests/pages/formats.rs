//! One page, as different tools and hosts show it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const LEARNED: &str = r#""Export" on "app.test/docs/{id}" is the button in toolbar "Actions""#;

/// What is learned from loading the page, looking at it in some way, and clicking.
fn learned(look: (&str, Value, &str), target: Value) -> Vec<String> {
    let world = World::default();
    let task = world.task(REQUEST);
    let loaded = "### Page\n- Page URL: https://app.test/docs/7?tab=1\n### Snapshot\n- [Snapshot](out/page-1.yml)";
    task.call("browser_navigate", json!({"url": "https://app.test/docs/7"}), Ok(loaded));
    task.call(look.0, look.1, Ok(look.2));
    task.call("mcp__web__click", target, Ok("Clicked"));
    task.end(1.0);
    world.texts(Status::Active)
}

#[test]
fn every_form_of_the_tree_teaches_the_same_fact() {
    let numbered: String = TOOLBAR.lines().zip(1..).map(|(line, number)| format!("{number:>6}→{line}\n")).collect();
    let looks = [
        inline(TOOLBAR),
        format!("\u{feff}{}", inline(TOOLBAR).replace('\n', "\r\n")),
        json!({"content": [{"type": "text", "text": inline(TOOLBAR)}]}).to_string(),
        inline(&TOOLBAR.replace("\"Export\" [ref=e3]", "[ref=e3] [cursor=pointer]:\n    - generic [ref=e4]: Export")),
        TOOLBAR.to_owned(),
        "## Latest page snapshot\nuid=1_0 RootWebArea \"Docs\" url=\"https://app.test/docs/7\"\n  uid=1_1 toolbar \"Actions\"\n    uid=e3 button \"Export\" haspopup=\"menu\"".to_owned(),
        "[1] RootWebArea 'Docs' focused: True\n\t[2] toolbar 'Actions'\n\t\t[e3] button 'Export'".to_owned(),
    ];
    for look in &looks {
        assert_eq!(learned(("take_snapshot", json!({}), look), json!({"uid": "e3"})), [LEARNED], "{look}");
    }
    let from_file = learned(("Read", json!({"file_path": "out/page-1.yml"}), &numbered), json!({"ref": "e3"}));
    assert_eq!(from_file, [LEARNED]);
}

#[test]
fn a_selector_aims_at_what_a_handle_would() {
    for target in ["getByRole('button', { name: 'Export' })", "text=Export", "button:has-text(\"Export\")", "@e3"] {
        assert_eq!(learned(("browser_snapshot", json!({}), TOOLBAR), json!({"target": target})), [LEARNED], "{target}");
    }
}

#[test]
fn a_file_that_only_looks_like_a_snapshot_is_no_page() {
    let facts = learned(("Read", json!({"file_path": "old.yml"}), &inline(TOOLBAR)), json!({"ref": "e3"}));
    assert_eq!(facts, [""; 0]);
}

#[test]
fn no_mangled_snapshot_stops_the_rail_from_reading_the_next() {
    let world = World::default();
    learn_toolbar(&world);
    let pieces = [
        "- ",
        "+ ",
        "  ",
        "\n",
        "button",
        "dialog",
        " \"",
        "\"",
        " '",
        "é",
        "导",
        "\\",
        ":",
        " [ref=e1]",
        "[",
        "] ",
        "uid=",
        "1→",
        "/url",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..60).prop_map(|pieces| pieces.concat());
    let config = Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() };
    proptest!(config, |(text in text, is_diff: bool)| {
        let tree = format!("- Page URL: https://app.test/other\n```{}\n{text}\n```", if is_diff { "diff" } else { "yaml" });
        let snapshot = ttse_plugin::episode::page::snapshot::read(&tree, Default::default());
        prop_assert!(snapshot.shown.len() + snapshot.gone.len() <= text.lines().count());
        let task = world.task(REQUEST);
        task.call("browser_click", json!({"ref": "e1"}), Ok(&tree));
        prop_assert_eq!(open(&task, TOOLBAR), "");
    });
    assert!(open(&world.task(REQUEST), BARE_TOOLBAR).contains("no longer"));
}
