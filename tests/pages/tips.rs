//! TIPs whose condition is what is in front of the agent.

use super::*;

fn under_dialog(title: &str) -> String {
    format!("{TOOLBAR}\n- dialog \"{title}\" [ref=e8]:\n  - button \"Close\" [ref=e9]")
}

const COVERED: &str = "TimeoutError: Timeout 5000ms exceeded.\n - <div class=\"veil\"> intercepts pointer events";

/// The click fails, and works once whatever has the handle `e9` is clicked.
fn stumble(world: &World, page: &str) {
    let task = world.task(REQUEST);
    open(&task, page);
    task.call("browser_click", json!({"ref": "e3"}), Err(COVERED));
    click(&task, "e9", TOOLBAR);
    click(&task, "e3", TOOLBAR);
    task.end(1.0);
}

#[test]
fn the_tip_on_a_dialog_takes_two_tasks_and_comes_once_where_it_holds() {
    let world = World::default();
    perform(world.task(REQUEST), SHEETS_1);
    assert!(perform(world.task(REQUEST), SHEETS_1).iter().all(String::is_empty));

    let task = world.task("Something else");
    let notes = play(&task, SHEETS_1, 2);
    assert!(notes[0].is_empty() && notes[1].contains("covers the page, close it first"), "{notes:?}");
    assert_eq!(task.ask("browser_click", json!({"target": "e14"})).verdict, Verdict::Warn, "Share is under it too");
    assert_eq!(task.ask("browser_click", json!({"target": "e87"})).verdict, Verdict::Allow, "Not now is in it");

    let notes = perform(world.task(REQUEST), SHEETS_1);
    assert_eq!(notes[3..], [""; 4], "neither a second look, nor the dialog that Export opens");
}

#[test]
fn the_tip_gains_an_unless_for_a_dialog_that_is_in_nobodys_way() {
    let world = World::default();
    (0..2).for_each(|_| stumble(&world, &under_dialog("Welcome")));
    for _ in 0..2 {
        let task = world.task(REQUEST);
        assert!(open(&task, &under_dialog("Chat")).contains("close it first"));
        click(&task, "e3", &under_dialog("Chat"));
        task.end(1.0);
    }

    assert_eq!(open(&world.task(REQUEST), &under_dialog("Chat")), "");
    let note = open(&world.task(REQUEST), &under_dialog("Welcome"));
    assert!(note.contains(r#"covers the page (unless the dialog is "Chat"), close it first"#), "{note}");
}

#[test]
fn the_tip_gains_an_unless_for_a_dialog_that_comes_back() {
    let world = World::default();
    (0..2).for_each(|_| stumble(&world, &under_dialog("Welcome")));
    for _ in 0..2 {
        let task = world.task(REQUEST);
        open(&task, &under_dialog("Sign in"));
        click(&task, "e9", TOOLBAR);
        task.call("browser_snapshot", json!({}), Ok(&inline(&under_dialog("Sign in"))));
        task.call("browser_click", json!({"ref": "e3"}), Err(COVERED));
        task.end(0.0);
    }

    let tip = asset(&world, Kind::Tip, r#"unless the dialog is "Sign in""#);
    assert_eq!(tip.status, Status::Active);
}

#[test]
fn an_overlay_that_is_no_dialog_is_an_ordinary_recovery() {
    let world = World::default();
    (0..2).for_each(|_| stumble(&world, &format!("{TOOLBAR}\n- button \"Got it\" [ref=e9]")));

    let prompt = world.prompt(REQUEST);
    assert!(prompt.contains(r#"call "browser_click Got it" first"#), "{prompt}");
}

#[test]
fn the_tip_on_a_menu_comes_only_while_a_wanted_element_is_out_of_view() {
    let world = World::default();
    (0..2).for_each(|_| drop(perform(world.task(REQUEST), SHEETS_2)));
    let tip = r#"When "Export" is visible and nothing covers it, click it; otherwise open "File""#;

    assert!(play(&world.task(REQUEST), SHEETS_2, 2)[1].contains(tip));
    assert!(!play(&world.task("Sort the rows"), SHEETS_2, 2)[1].contains(tip));
    assert!(!play(&world.task(REQUEST), SHEETS_1, 2)[1].contains(tip));
}

#[test]
fn the_tip_on_a_menu_is_retired_when_opening_it_no_longer_helps() {
    let world = World::default();
    let open_file = |item: &str| {
        let task = world.task(REQUEST);
        open(&task, BARE_TOOLBAR);
        click(&task, "e2", &format!("{BARE_TOOLBAR}\n- menu [ref=e5]:\n  - menuitem \"{item}\" [ref=e6]"));
        click(&task, "e6", BARE_TOOLBAR);
        task.end(1.0);
        asset(&world, Kind::Tip, r#"When "Export" is visible"#).status
    };

    let statuses = ["Export", "Export", "Print", "Print"].map(open_file);

    assert_eq!(statuses, [Status::Candidate, Status::Active, Status::Active, Status::Retired]);
}
