//! What one conversation is told as it goes on.

use std::path::PathBuf;

use serde_json::json;
use ttse_plugin::asset::Status;
use ttse_tests::World;
use ttse_tests::session::{Session, git_repository};

use super::statements;

fn tested_repository(world: &World) -> PathBuf {
    let repository = git_repository(world, "app", &[]);
    let agent = Session::claude_code(world, &repository);
    agent.prompt("Fix the parser");
    agent.bash("ls src", Ok("lexer.c\nparser.c"));
    agent.read("src/parser.c", Some("int x;"));
    agent.bash("make test", Ok("ok"));
    agent.stop();
    repository
}

#[test]
fn nothing_is_told_twice_until_the_conversation_is_compacted_or_cleared() {
    let world = World::default();
    let agent = Session::claude_code(&world, &tested_repository(&world));
    let first = agent.prompt("Fix the parser again");
    assert_eq!(statements(&first).len(), 2, "{first}");
    for (event, source) in [("SessionStart", "compact"), ("SessionStart", "clear"), ("PostCompact", "")] {
        agent.bash("make test", Ok("ok"));
        agent.stop();
        agent.send("SessionStart", json!({"source": "resume"}));
        assert_eq!(agent.prompt("Fix the parser once more"), "");
        agent.send(event, json!({"source": source}));
        assert_eq!(agent.prompt("Fix the parser again"), first);
    }
}

#[test]
fn what_has_since_proved_wrong_is_announced_once() {
    let world = World::default();
    let repository = tested_repository(&world);
    let told = Session::claude_code(&world, &repository);
    told.prompt("Fix the parser again");
    told.stop();
    let other = Session::claude_code(&world, &repository);
    other.prompt("Look around");
    other.bash("make test", Err("make: *** No rule to make target 'test'.  Stop."));
    assert!(other.read("src/lexer.c", None).contains("now in doubt"));
    other.stop();

    let news = told.prompt("Thanks, go on");
    assert!(news.contains("since proved wrong"));
    let mut news = statements(&news);
    news.sort();
    assert_eq!(
        news,
        ["Folder src no longer has lexer.c", "No longer holds: When testing in the top folder, `make test` works"]
    );
    assert_eq!(told.prompt("Thanks, go on"), "");
}

#[test]
fn what_a_person_withdraws_is_taken_back() {
    let world = World::default();
    let repository = git_repository(&world, "app", &[]);
    let added = world.ttse(&["add", "fact", "Staging is on port 8080", "--workspace", repository.to_str().unwrap()]);
    let agent = Session::claude_code(&world, &repository);
    assert!(agent.prompt("Where is staging?").contains("port 8080"));
    world.ttse(&["edit", added["id"].as_str().unwrap(), "Staging is on port 80"]);
    assert_eq!(
        statements(&agent.prompt("Where is staging?")),
        ["No longer holds: Staging is on port 8080", "Staging is on port 80"]
    );
}

#[test]
fn an_interrupted_task_ends_with_the_next_prompt_or_the_session() {
    let world = World::default();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    agent.prompt("Build it");
    agent.bash("go build ./...", Ok(""));
    let stopped = json!({"tool_name": "Bash", "tool_input": {"command": "gofumpt ."}, "is_interrupt": true,
        "error": "bash: gofumpt: command not found"});
    agent.send("PostToolUseFailure", stopped);
    agent.prompt("No, wait");
    assert_eq!(world.texts(Status::Active), ["When building in the top folder, `go build ./...` works"]);
    agent.bash("go vet ./...", Ok(""));
    agent.send("SessionEnd", json!({"reason": "prompt_input_exit"}));
    assert_eq!(world.texts(Status::Active).len(), 2);
}

#[test]
fn a_codex_subagent_neither_ends_the_task_nor_changes_what_the_conversation_was_told() {
    let world = World::default();
    let agent = Session::codex(&world, &tested_repository(&world));
    agent.prompt("Say hello");
    assert_eq!(agent.context("UserPromptSubmit", json!({"agent_id": "child", "prompt": "Fix the parser"})), "");
    agent.stop();
    assert_eq!(world.ttse(&["report"])["total"]["tasks"], 2);

    assert!(agent.prompt("Fix the parser").contains("`make test` works"));
    agent.send("PostCompact", json!({"agent_id": "child"}));
    assert_eq!(agent.prompt("Fix the parser"), "");
}

#[test]
fn a_held_out_conversation_is_told_nothing_and_still_teaches() {
    let world = World::with("holdout: 1");
    let agent = Session::claude_code(&world, &tested_repository(&world));
    assert_eq!(agent.prompt("Fix the parser again"), "");
    assert_eq!(world.texts(Status::Active).len(), 2);
}

#[test]
fn forgetting_a_workspace_erases_its_saved_conversations() {
    let world = World::default();
    let repository = tested_repository(&world);
    let agent = Session::claude_code(&world, &repository);
    agent.prompt("Fix the parser for Zanzibar");
    ttse_tests::worker::eventually(|| world.stored().contains("Zanzibar"));
    world.ttse(&["forget", "--workspace", repository.to_str().unwrap()]);
    let stored = world.stored();
    assert!(!stored.contains("Zanzibar") && !stored.contains("lexer.c"));
}
