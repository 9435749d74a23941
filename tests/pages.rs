//! Browsers and large results. `pages/*.jsonl` are tasks of examples/office, as Playwright MCP 0.0.88 answered them.

mod documents;
mod formats;
mod people;
mod tips;

use serde_json::{Value, json};
use ttse_host_api::{Scope, Verdict};
use ttse_plugin::asset::{Asset, Kind, Status};
use ttse_tests::{Task, WORKSPACE, World};

const SHEETS_1: &str = include_str!("pages/sheets-1.jsonl");
const SHEETS_2: &str = include_str!("pages/sheets-2.jsonl");
const LEDGER_1: &str = include_str!("pages/ledger-1.jsonl");
const LEDGER_2: &str = include_str!("pages/ledger-2.jsonl");

const REQUEST: &str = "Export the sheet as PDF";
const IN_TOOLBAR: &str = r#"the button in banner > toolbar "Document actions""#;
const IN_FILE_MENU: &str = r#"the menuitem in menu, after "File""#;

/// Plays the first `steps` of a recording, and returns each one's note.
fn play(task: &Task, recording: &str, steps: usize) -> Vec<String> {
    let call = |line: &str| {
        let step: Value = serde_json::from_str(line).unwrap();
        let output = step["output"].as_str().unwrap();
        let result = if step["error"] == true { Err(output) } else { Ok(output) };
        task.call(step["tool"].as_str().unwrap(), step["args"].clone(), result)
    };
    recording.lines().take(steps).map(call).collect()
}

fn perform(task: Task, recording: &str) -> Vec<String> {
    let notes = play(&task, recording, usize::MAX);
    task.end(1.0);
    notes
}

/// The one asset of a kind whose text has these words.
fn asset(world: &World, kind: Kind, words: &str) -> Asset {
    let assets = world.assets();
    let found: Vec<_> = assets.iter().filter(|asset| asset.kind == kind && asset.text.contains(words)).collect();
    assert_eq!(found.len(), 1, "{words} in {:#?}", assets.iter().map(|asset| &asset.text).collect::<Vec<_>>());
    found[0].clone()
}

fn export(world: &World) -> Asset {
    asset(world, Kind::Fact, r#""Export" on"#)
}

/// A result in the older form, which has the whole tree after every action.
fn inline(tree: &str) -> String {
    format!(
        "### Page state\n- Page URL: https://app.test/docs/7\n- Page Title: Docs\n- Page Snapshot:\n```yaml\n{tree}\n```"
    )
}

fn open(task: &Task, tree: &str) -> String {
    task.call("browser_navigate", json!({"url": "https://app.test/docs/7"}), Ok(&inline(tree)))
}

fn click(task: &Task, handle: &str, then: &str) -> String {
    task.call("browser_click", json!({"element": "it", "ref": handle}), Ok(&inline(then)))
}

const TOOLBAR: &str = "- toolbar \"Actions\" [ref=e1]:\n  - button \"File\" [ref=e2]\n  - button \"Export\" [ref=e3]";
const BARE_TOOLBAR: &str = "- toolbar \"Actions\" [ref=e1]:\n  - button \"File\" [ref=e2]";

fn learn_toolbar(world: &World) {
    let task = world.task(REQUEST);
    open(&task, TOOLBAR);
    click(&task, "e3", TOOLBAR);
    task.end(1.0);
}

#[test]
fn one_task_teaches_where_the_element_it_used_is() {
    let world = World::default();
    perform(world.task(REQUEST), SHEETS_1);

    let prompt = world.prompt("Export the budget");
    assert!(prompt.contains(&format!(r#""Export" on "127.0.0.1:44809/sheets/{{id}}" is {IN_TOOLBAR}"#)), "{prompt}");
    assert!(!prompt.contains("Share"), "{prompt}");
    assert_eq!(world.prompt("Press the main button on the banner"), "");
}

#[test]
fn when_export_moves_the_fact_moves_and_the_tip_stays() {
    let world = World::default();
    (0..2).for_each(|_| drop(perform(world.task(REQUEST), SHEETS_1)));
    let (fact, tip) = (export(&world), asset(&world, Kind::Tip, "close it first"));

    let notes = perform(world.task(REQUEST), SHEETS_2);

    assert!(notes[1].contains(&format!(r#""Export" is no longer {IN_TOOLBAR}"#)), "before any click: {notes:?}");
    assert!(notes[1].contains(r#"close it first ("Not now" did before)"#), "{notes:?}");
    assert!(notes[11].contains(&format!(r#""Export" has moved, and is now {IN_FILE_MENU}"#)), "{notes:?}");
    let moved = export(&world);
    assert_eq!((&moved.id, moved.status), (&fact.id, Status::Active));
    assert!(moved.text.ends_with(&format!("is {IN_FILE_MENU}")), "{}", moved.text);
    let kept = asset(&world, Kind::Tip, "close it first");
    assert_eq!((kept.id, kept.status, kept.conflict), (tip.id, Status::Active, 0));
    assert!(!world.prompt("Insert data, edit and view it").contains("menubar"), "the search was a detour");
}

#[test]
fn the_same_rules_hold_in_an_app_of_tabs_and_links() {
    let world = World::default();
    let request = "Download statement for the month";
    (0..2).for_each(|_| drop(perform(world.task(request), LEDGER_1)));

    let notes = perform(world.task(request), LEDGER_2);

    assert!(notes[1].contains(r#"no longer the link in tabpanel "Summary""#), "{notes:?}");
    assert!(notes[1].contains("close it first"), "{notes:?}");
    assert!(world.prompt(request).contains(r#"is the link in tabpanel, after "Paperwork""#));
    assert!(world.texts(Status::Active).iter().all(|text| !text.contains("otherwise open")));
}

#[test]
fn a_doubt_reaches_other_tasks_at_once_and_a_later_sight_lifts_it() {
    let world = World::default();
    perform(world.task(REQUEST), SHEETS_1);

    play(&world.task(REQUEST), SHEETS_2, 2);
    assert!(!world.prompt(REQUEST).contains(IN_TOOLBAR));
    assert_eq!(export(&world).status, Status::Doubted);

    play(&world.task(REQUEST), SHEETS_1, 2);
    assert_eq!(export(&world).status, Status::Active);
}

#[test]
fn an_element_that_is_seen_elsewhere_moves_before_any_click() {
    let world = World::default();
    learn_toolbar(&world);

    let note = open(&world.task(REQUEST), "- contentinfo [ref=e7]:\n  - link \"Export\" [ref=e8]");

    assert!(note.contains(r#""Export" has moved, and is now the link in contentinfo"#), "{note}");
    assert!(export(&world).text.ends_with("is the link in contentinfo"));
}

#[test]
fn a_view_that_could_not_show_an_element_does_not_doubt_it() {
    let world = World::default();
    learn_toolbar(&world);
    let notes = [
        open(&world.task(REQUEST), "- paragraph [ref=e1]: Loading"),
        open(&world.task(REQUEST), &format!("{BARE_TOOLBAR}\n- progressbar [ref=e9]")),
        open(&world.task(REQUEST), "- dialog \"Welcome\" [ref=e1]:\n  - button \"Close\" [ref=e2]"),
        open(&world.task(REQUEST), &format!("{BARE_TOOLBAR}{}", "\n- paragraph [ref=e9]: filler".repeat(6_000))),
        world.task(REQUEST).call("browser_snapshot", json!({"depth": 2}), Ok(&inline(BARE_TOOLBAR))),
        {
            let task = world.task(REQUEST);
            open(&task, TOOLBAR);
            click(&task, "e2", "- tabpanel [ref=e5]:\n  - button \"Print\" [ref=e6]")
        },
    ];

    assert_eq!(notes, [""; 6]);
    assert_eq!((export(&world).status, export(&world).version), (Status::Active, 1));
}

#[test]
fn an_item_of_a_closed_menu_is_not_doubted() {
    let world = World::default();
    perform(world.task(REQUEST), SHEETS_2);

    let task = world.task(REQUEST);
    let notes = play(&task, SHEETS_2, 11);
    task.end(None);

    assert!(notes.iter().all(|note| !note.contains("no longer")), "{notes:?}");
    assert_eq!(export(&world).status, Status::Active);
}

#[test]
fn an_error_that_quotes_nothing_is_charged_to_the_element_aimed_at() {
    let world = World::default();
    learn_toolbar(&world);
    let task = world.task(REQUEST);
    open(&task, &TOOLBAR.replace("e3", "e77"));

    let note = task.call("browser_click", json!({"ref": "e77"}), Err("TimeoutError: Timeout 5000ms exceeded."));

    assert!(note.contains(r#""Export" is no longer the button"#), "{note}");
    assert_eq!(export(&world).status, Status::Doubted);
}

#[test]
fn waiting_in_vain_doubts_a_fact_unless_its_menu_is_still_closed() {
    let wait_for_export = |world: &World| {
        let task = world.task(REQUEST);
        play(&task, SHEETS_2, 1);
        let found = "Found 1 match:\n\n- dialog \"What's new\" [ref=e83]:\n  - button \"Not now\" [ref=e86]";
        task.call("browser_find", json!({"text": "Not now"}), Ok(found));
        task.call("browser_click", json!({"target": "e86"}), Ok("Clicked"));
        task.call("browser_wait_for", json!({"text": "Export"}), Err("TimeoutError: Timeout 2000ms exceeded."))
    };
    for (recording, status, said) in
        [(SHEETS_1, Status::Doubted, "no longer"), (SHEETS_2, Status::Active, IN_FILE_MENU)]
    {
        let world = World::default();
        perform(world.task(REQUEST), recording);

        let note = wait_for_export(&world);

        assert!(note.contains(said), "{note}");
        assert_eq!(export(&world).status, status);
    }
}

#[test]
fn a_lost_browser_or_a_stale_handle_is_charged_to_nothing() {
    let world = World::default();
    learn_toolbar(&world);
    let task = world.task(REQUEST);
    open(&task, TOOLBAR);
    task.call("browser_click", json!({"ref": "e3"}), Err("Error: Target page, context or browser has been closed"));
    task.call("browser_click", json!({"ref": "e99"}), Err("Error: Ref e99 not found in the current page snapshot."));
    task.end(0.0);

    assert_eq!(world.assets().len(), 1);
    assert_eq!(export(&world).status, Status::Active);
    let next = world.task(REQUEST);
    open(&next, &TOOLBAR.replace("e3", "e99"));
    assert_eq!(next.ask("browser_click", json!({"ref": "e99"})).verdict, Verdict::Allow);
}

#[test]
fn waiting_in_vain_is_a_dead_end_until_the_element_is_seen() {
    let world = World::default();
    let wait = json!({"text": "Export"});
    let task = world.task(REQUEST);
    open(&task, BARE_TOOLBAR);
    let timeout = "### Error\nTimeoutError: Timeout 2000ms exceeded.\nCall log:\n  - waiting for getByText('Export').first() to be visible";
    task.call("browser_wait_for", wait.clone(), Err(timeout));
    task.call("browser_wait_for", json!({"text": "Zebulon"}), Err(&timeout.replace("Export", "Zebulon")));
    task.end(0.0);
    assert_eq!(world.texts(Status::Active), [r#"Page "app.test/docs/{id}" has no element Export"#]);

    let next = world.task(REQUEST);
    open(&next, BARE_TOOLBAR);
    assert_eq!(next.ask("browser_wait_for", wait.clone()).verdict, Verdict::Warn);
    open(&next, TOOLBAR);
    assert_eq!(next.ask("browser_wait_for", wait).verdict, Verdict::Allow);
    assert_eq!(world.texts(Status::Active), [""; 0]);
}

#[test]
fn accounts_and_versions_keep_their_own_facts() {
    let account = |name: &str| Scope { account: Some(name.into()), ..Scope::workspace(WORKSPACE) };
    let version = |name: &str| Scope { version: Some(name.into()), ..Scope::workspace(WORKSPACE) };
    for (one, other) in [(account("editor"), account("auditor")), (version("1"), version("2"))] {
        let world = World::default();
        for _ in 0..2 {
            perform(world.task_in(one.clone(), REQUEST), SHEETS_1);
            perform(world.task_in(other.clone(), REQUEST), SHEETS_2);
        }

        let [one, other] = [one, other].map(|scope| world.task_in(scope, REQUEST).recall.prompt);
        assert!(one.contains(IN_TOOLBAR) && !one.contains(IN_FILE_MENU), "{one}");
        assert!(other.contains(IN_FILE_MENU) && !other.contains(IN_TOOLBAR), "{other}");
    }
}

#[test]
fn another_tools_arguments_are_no_handles_while_a_page_is_open() {
    let world = World::default();
    let task = world.task("Ship it");
    open(&task, TOOLBAR);
    task.call("fill_container", json!({"id": "e3"}), Ok("filled"));
    task.end(1.0);

    assert_eq!(world.texts(Status::Active), [""; 0]);
}

#[test]
fn an_episode_of_large_snapshots_is_small() {
    let world = World::default();
    let page = format!("{TOOLBAR}{}", "\n- row [ref=e8]:\n  - link \"Some customer\" [ref=e9]".repeat(2_000));
    let task = world.task(REQUEST);
    open(&task, &page);
    (0..9).for_each(|_| drop(click(&task, "e3", &page)));
    task.end(1.0);

    let id = world.ttse(&["show", &export(&world).id.0])["evidence"][0]["episode"].clone();
    let id = serde_json::from_value(id).unwrap();
    let episode = world.rail.bank().unwrap().read(|ledger| ledger.episode(&id)).unwrap().unwrap();
    let bytes = serde_json::to_string(&episode).unwrap().len();
    assert!(bytes < 10_000, "{bytes} bytes of {}", 10 * page.len());
}

#[test]
fn a_bare_time_out_under_a_dialog_is_the_dialogs_doing_and_doubts_nothing() {
    let world = World::default();
    learn_toolbar(&world);
    for _ in 0..2 {
        let task = world.task(REQUEST);
        open(&task, &format!("{TOOLBAR}\n- dialog \"Welcome\" [ref=e8]:\n  - button \"Close\" [ref=e9]"));
        let note = task.call("browser_click", json!({"ref": "e3"}), Err("TimeoutError: Timeout 5000ms exceeded."));
        assert!(!note.contains("no longer"), "{note}");
        ["e9", "e3"].iter().for_each(|handle| drop(click(&task, handle, TOOLBAR)));
        task.end(1.0);
    }

    assert_eq!((export(&world).status, export(&world).version), (Status::Active, 1));
    assert_eq!(asset(&world, Kind::Tip, "close it first").status, Status::Active);
}

#[test]
fn a_bare_time_out_under_an_overlay_that_is_no_dialog_doubts_nothing() {
    let world = World::default();
    learn_toolbar(&world);
    for sign in [r#"button "Got it""#, r#"button "Reject optional cookies""#, r#"link "×""#, "progressbar"] {
        let task = world.task(REQUEST);
        open(&task, &format!("{TOOLBAR}\n- generic [ref=e8]:\n  - {sign} [ref=e9]"));
        let note = task.call("browser_click", json!({"ref": "e3"}), Err("TimeoutError: Timeout 5000ms exceeded."));
        task.end(0.0);

        assert_eq!((note.as_str(), export(&world).status), ("", Status::Active), "{sign}");
    }
}

#[test]
fn commands_are_learned_as_apps_really_write_them() {
    for (role, label) in [
        ("button", "Generate Packing Slip"),
        ("button", "⬇ Export ▾"),
        ("menuitem", "Export Ctrl+E"),
        ("link", "Reconcile payments"),
        ("button", "导出病历"),
    ] {
        let (world, page) = (World::default(), format!("- banner [ref=e1]:\n  - {role} \"{label}\" [ref=e2]"));
        let task = world.task(REQUEST);
        open(&task, &page);
        click(&task, "e2", &page);
        task.end(1.0);

        assert!(asset(&world, Kind::Fact, label).text.ends_with(&format!("is the {role} in banner")));
    }
}
