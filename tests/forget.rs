//! After `ttse forget`, the erased text is in no file of the bank, and everyone else's experience still is.

use serde_json::json;
use ttse_host_api::{Feedback, PreTask, Scope};
use ttse_plugin::asset::Status;
use ttse_plugin::bank::spool::Entry;
use ttse_plugin::bank::tables::tables;
use ttse_plugin::episode::{Episode, EpisodeId};
use ttse_tests::{Task, WORKSPACE, World};

fn scope(user: &str, account: Option<&str>) -> Scope {
    Scope { user: Some(user.into()), account: account.map(Into::into), ..Scope::workspace(WORKSPACE) }
}

fn begin<'a>(world: &'a World, id: &str, scope: Scope, word: &str) -> Task<'a> {
    let query = format!("List the orders with their {word}");
    let task = world.begin(PreTask { task: id.into(), query, scope, ..PreTask::default() });
    task.call("refund", json!({"why": word}), Err(&format!("invalid argument: {word} is not allowed")));
    task.sql(&format!("SELECT total, {word} FROM orders"), Ok(&format!("[(3, '{word}')]")));
    task
}

/// A task that leaves `word` in its request, calls, results, feedback, and in the assets mined from it.
fn run(world: &World, id: &str, scope: Scope, word: &str) {
    begin(world, id, scope, word).end(1.0);
    world.rail.feedback(&Feedback {
        task: id.into(),
        comment: Some(format!("Mind the {word}")),
        ..Feedback::default()
    });
    assert!(world.stored().contains(word));
}

#[test]
fn a_user_is_erased_from_every_file_and_from_running_processes() {
    let world = World::with("holdout: 0.000001");
    run(&world, "b", scope("bo", None), "heron");
    let report = world.ttse(&["report"]);
    run(&world, "a", scope("adalind", None), "quokka");
    world.ttse(&["add", "fact", "Orders need a quokka", "--workspace", WORKSPACE, "--user", "adalind"]);
    let prompt = |user| world.task_in(scope(user, None), "List the orders").recall.prompt;
    assert!(prompt("adalind").contains("quokka"));

    assert_eq!(world.ttse(&["forget", "--user", "adalind"])["tasks"], 1);
    assert!(!world.stored().contains("quokka") && !world.stored().contains("adalind"));
    assert_eq!(prompt("adalind"), "");
    assert!(prompt("bo").contains("heron"));
    assert_eq!(world.ttse(&["report"]), report);
}

#[test]
fn a_shared_asset_loses_their_words_and_keeps_what_others_showed() {
    for (option, name) in [("--user", "ada"), ("--task", "a")] {
        let world = World::default();
        run(&world, "a", scope("ada", Some("service")), "quokka");
        run(&world, "b", scope("bo", Some("service")), "heron");

        world.ttse(&["forget", option, name]);
        assert!(!world.stored().contains("quokka"));
        let prompt = world.task_in(scope("cy", Some("service")), "List the orders").recall.prompt;
        assert!(prompt.contains("heron") && !prompt.contains("quokka"), "{prompt}");
    }
}

#[test]
fn a_name_that_was_never_shown_goes_too_and_a_disabled_asset_stays_disabled() {
    let world = World::default();
    let list = world.task_in(scope("bo", Some("service")), "Read the notes");
    list.shell("ls /srv", Ok("notes.md\nplan.md"));
    list.shell("cat /srv/notes.md", Ok("hello"));
    list.end(None);
    let write = world.task_in(scope("ada", Some("service")), "Make a file");
    write.shell("touch /srv/quokka.md", Ok(""));
    write.end(None);
    assert!(world.assets().iter().any(|asset| json!(asset).to_string().contains("quokka")));
    run(&world, "a", scope("ada", Some("service")), "quokka");
    run(&world, "b", scope("bo", Some("service")), "heron");
    let columns = world.assets().into_iter().find(|fact| fact.listing().is_some() && fact.text.contains("heron"));
    world.ttse(&["disable", &columns.unwrap().id.0]);

    world.ttse(&["forget", "--user", "ada"]);
    assert!(!world.stored().contains("quokka"));
    assert!(world.texts(Status::Active).iter().any(|text| text.contains("notes.md")));
    assert!(matches!(&world.texts(Status::Disabled)[..], [text] if text.contains("heron")));
}

#[test]
fn a_workspace_is_erased_with_its_name_and_no_other_is_touched() {
    let world = World::default();
    run(&world, "b", Scope::workspace(WORKSPACE), "heron");
    let before = world.run(&["export", "--workspace", WORKSPACE]).stdout;
    run(&world, "a", Scope::workspace("atlantis"), "quokka");

    assert_eq!(world.run(&["forget"]).status.code(), Some(2));
    assert_eq!(world.ttse(&["forget", "--workspace", "atlantis", "--task", "b"])["tasks"], 0);
    world.ttse(&["forget", "--workspace", "atlantis"]);
    assert!(!world.stored().contains("quokka") && !world.stored().contains("atlantis"));
    assert_eq!(world.run(&["export", "--workspace", WORKSPACE]).stdout, before);
}

#[test]
fn tasks_that_were_open_set_aside_or_half_written_do_not_come_back_and_later_ones_are_learned() {
    let world = World::default();
    let open = begin(&world, "open", scope("ada", None), "quokka");
    let waiting =
        Episode { id: EpisodeId::random(), task: "quokka".into(), scope: scope("ada", None), ..Episode::default() };
    let entry = json!(Entry::Episode(waiting)).to_string();
    let spool = world.rail.bank().unwrap().folder().join("spool");
    std::fs::write(spool.join("1.failed"), &entry).unwrap();
    std::fs::write(spool.join(".tmp1"), &entry[..entry.len() - 9]).unwrap();

    world.ttse(&["forget", "--user", "ada"]);
    open.end(1.0);
    assert!(!world.stored().contains("quokka"));
    run(&world, "later", scope("ada", None), "heron");
}

#[test]
fn every_table_says_whose_its_rows_are() {
    let holds_no_text_of_anyone = ["meta", "calendar", "forgotten", "spending", "tallies"];
    for table in tables().unwrap().iter().filter(|table| !holds_no_text_of_anyone.contains(&table.name.as_str())) {
        let by_names = ["workspace", "user_name", "account", "task"].iter().all(|column| table.has(column));
        let by_hand = ["assets", "waiting_feedback"].contains(&table.name.as_str());
        assert!(table.has("asset") || table.has("episode") || by_names || by_hand, "forget would miss {}", table.name);
    }
}

#[test]
fn a_warning_that_quoted_them_to_another_user_goes_too() {
    let world = World::default();
    let fail = |task: &Task| task.sql("SELECT quokko FROM orders", Err("no such column: quokko"));
    let first = world.task_in(scope("ada", Some("service")), "List the orders");
    fail(&first);
    first.sql("SELECT quokka FROM orders", Ok("[(3,)]"));
    first.end(None);
    let second = world.task_in(scope("bo", Some("service")), "Anything");
    assert!(second.ask("sql", json!({"query": "SELECT quokko FROM orders"})).message.contains("quokka"));
    fail(&second);
    second.end(0.0);

    world.ttse(&["forget", "--user", "ada"]);
    assert!(!world.stored().contains("quokka"));
    assert_eq!(world.ttse(&["report"])["total"]["warnings_borne_out"], 1);
}

#[test]
fn their_error_goes_from_the_warnings_of_tasks_that_have_ended_or_are_still_running() {
    let world = World::default();
    let first = world.task_in(scope("ada", Some("service")), "Ship it");
    first.call("ship", json!({"mode": "x"}), Err("invalid argument: warehouse mode is unsupported"));
    first.end(0.0);
    let [ended, running] = ["bo", "cy"].map(|user| world.task_in(scope(user, Some("service")), "Ship it"));
    for task in [&ended, &running] {
        assert!(task.ask("ship", json!({"mode": "x"})).message.contains("warehouse"));
        task.report("ship", json!({"mode": "x"}), Ok("shipped"));
    }
    ended.end(1.0);

    world.ttse(&["forget", "--user", "ada"]);
    running.end(1.0);
    assert!(!world.stored().contains("warehouse"));
    assert_eq!(world.ttse(&["report"])["total"]["warnings_tested"], 2);
}

#[test]
fn feedback_on_a_task_that_is_still_running_goes_at_once() {
    let world = World::default();
    for (user, word) in [("ada", "quokka"), ("bo", "heron")] {
        let task = world.task_in(scope(user, None), "Anything").id;
        world.rail.feedback(&Feedback { task, comment: Some(format!("Mind the {word}")), ..Feedback::default() });
    }
    world.ttse(&["forget", "--user", "ada"]);
    assert!(!world.stored().contains("quokka") && world.stored().contains("heron"));
}
