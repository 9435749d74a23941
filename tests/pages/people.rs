//! What a page shows of people, and what is typed or asked of it, is not kept.

use super::*;

#[test]
fn no_handle_and_none_of_the_pages_data_is_stored() {
    let world = World::default();
    (0..2).for_each(|_| drop(perform(world.task(REQUEST), SHEETS_1)));
    let page = r#"- banner [ref=e501]:
  - button "Quentin Zebulon" [ref=e502]
  - button "Zebulon Price" [ref=e513]
- main [ref=e503]:
  - link "Zebulon" [ref=e504]
  - navigation [ref=e505]:
    - link "Zebulon" [ref=e506]:
      - /url: /customers/81
  - region "Zebulon" [ref=e507]:
    - button "Save" [ref=e508]
    - button "Message Zebulon" [ref=e509]
    - textbox "Note" [ref=e510]: Zebulon
  - row "Zebulon" [ref=e511]:
    - button "Zebulon" [ref=e512]"#;
    for _ in 0..2 {
        let task = world.task("Save the note");
        open(&task, page);
        ["e502", "e504", "e506", "e508", "e509", "e510", "e512"].iter().for_each(|it| drop(click(&task, it, page)));
        task.end(1.0);
    }

    let stored = world.stored();
    for private in ["Zebulon", "buyer10", "Customer A", "ref=", "\"e15\"", "e502", "e508"] {
        assert!(!stored.contains(private), "{private}");
    }
    assert!(asset(&world, Kind::Fact, r#""Save" on"#).text.ends_with("is the button in main"));
}

#[test]
fn what_is_typed_into_a_page_is_not_stored() {
    let world = World::default();
    let task = world.task("Sign in");
    let typed = json!({"target": "e1", "text": "correct-horse"});
    let code = "await page.getByRole('textbox', { name: 'Password' }).fill('correct-horse');";
    task.call("browser_type", typed.clone(), Ok(code));
    open(&task, "- textbox \"Password\" [ref=e1]");
    task.call("browser_type", typed.clone(), Err("Error: it broke\nCall log:\n  - fill(\"correct-horse\")"));
    task.call("browser_type", typed, Ok(code));
    task.call("browser_fill_form", json!({"fields": [{"target": "e1", "value": "correct-horse"}]}), Ok(code));
    task.end(1.0);

    assert!(!world.stored().contains("correct-horse"));
    assert!(asset(&world, Kind::Fact, r#""Password" on"#).text.ends_with("is the textbox in the page"));
}

#[test]
fn a_first_name_on_the_account_button_or_on_an_unused_tab_is_not_stored() {
    let world = World::default();
    let page = format!(
        "- banner [ref=e7]:\n  - button \"Quentin\" [ref=e8]\n  - button \"张伟\" [ref=e9]\n- tab \"Zebulon\" [ref=e6]\n{TOOLBAR}"
    );
    let task = world.task(REQUEST);
    open(&task, &page);
    ["e8", "e9", "e3"].iter().for_each(|handle| drop(click(&task, handle, &page)));
    task.end(1.0);

    let stored = world.stored();
    assert!(stored.contains("Export") && ["Quentin", "张伟", "Zebulon"].iter().all(|name| !stored.contains(name)));
}

#[test]
fn a_first_name_on_any_button_or_on_a_control_that_the_user_named_reaches_no_asset() {
    let world = World::default();
    let page = r#"- main [ref=e1]:
  - button "Quentin" [ref=e2]
  - button "张伟" [ref=e3]
  - tab "Zebulon" [ref=e4]
  - button "结算" [ref=e5]
- toolbar [ref=e6]:
  - button "Italic" [ref=e7]"#;
    for _ in 0..2 {
        let task = world.task("Write to zebulon");
        open(&task, page);
        ["e2", "e3", "e4", "e5", "e7"].iter().for_each(|handle| drop(click(&task, handle, page)));
        let absent = json!({"target": "getByRole('button', { name: 'Ottoline' })"});
        task.call("browser_click", absent, Err("TimeoutError: Timeout 5000ms exceeded."));
        task.end(1.0);
    }

    let learned = serde_json::to_string(&world.assets()).unwrap();
    assert!(learned.contains("结算") && learned.contains("Italic"), "{learned}");
    assert!(["Quentin", "张伟", "Zebulon", "Ottoline"].iter().all(|name| !learned.contains(name)), "{learned}");
}

#[test]
fn the_query_of_a_visited_address_is_not_stored() {
    let world = World::default();
    let task = world.task(REQUEST);
    for url in [
        "https://app.test/find?q=zebulon&tab=2",
        "https://app.test/find?zebulon",
        "https://app.test/back#ticket=zebulon",
        "https://app.test/#/find?who=zebulon",
        "https://app.test/?who=zebulon#/find?who=zebulon",
    ] {
        task.call("browser_navigate", json!({"url": url}), Ok(&format!("Navigated to {url}")));
        task.call("browser_navigate", json!({"url": url}), Err(&format!("page.goto: net::ERR_ABORTED at {url}")));
        task.call("browser_tabs", json!({"action": "new", "url": url}), Ok(&format!("- 0: [Find]({url})")));
    }
    task.end(1.0);

    let stored = world.stored();
    assert!(stored.contains("find?q=?&tab=2") && stored.contains("app.test/#/find") && !stored.contains("zebulon"));
}
