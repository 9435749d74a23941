//! The resident process, and what a hook does when something is wrong.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Output, Stdio};

use serde_json::{Value, json};
use ttse_plugin::asset::Status;
use ttse_tests::World;
use ttse_tests::session::{Session, git_repository, piped};
use ttse_tests::worker::eventually;

const PACK: &str = r#"
pack_id: repo
name: Repository
domain: software
version: "1"
constraints:
  - id: no_force
    name: No force pushes
    message: Force pushes are forbidden.
    target: {kind: tool_parameter, tool: Bash, parameter: command}
    schema: {not: {pattern: "push.*--force"}}
    mode: enforce
  - id: no_keys
    name: No keys in files
    message: Keys do not go into files.
    target: {kind: tool_parameter, tool: Write, parameter: content}
    schema: {not: {pattern: "BEGIN KEY"}}
    mode: enforce
  - id: read_first
    name: Read before publishing
    message: Read something first.
    target: {kind: tool, tool: mcp__site__publish}
    prerequisite_tools: [Read]
    mode: enforce
  - id: brief_first
    name: Read before delegating
    message: Read something first.
    target: {kind: tool, tool: explorer}
    prerequisite_tools: [Read]
    mode: enforce
workflows:
  - id: audit
    name: Audit
    triggers: [audit]
    required_tools: [Grep]
"#;

fn guarded() -> World {
    let world = World::with("ontology: {packs: [pack.yaml]}");
    std::fs::write(world.path("pack.yaml"), PACK).unwrap();
    world
}

fn sockets(world: &World) -> Vec<PathBuf> {
    let found = std::process::Command::new("find").arg(world.folder.path()).args(["-type", "s"]).output().unwrap();
    String::from_utf8_lossy(&found.stdout).lines().map(PathBuf::from).collect()
}

fn is_denied(agent: &Session, tool: &str, input: Value) -> bool {
    let reply = agent.send("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
    reply["hookSpecificOutput"]["permissionDecision"] == "deny"
}

fn event(name: &str) -> String {
    json!({"hook_event_name": name, "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}})
        .to_string()
}

/// The ways in which a hook is misused, with an event that it would otherwise answer.
fn misuses(world: &World, name: &str) -> Vec<Output> {
    let lines: [&[&str]; 5] = [
        &["hook"],
        &["hook", "emacs"],
        &["hook", "claude-code", "--verbose"],
        &["--verbose", "hook", "codex"],
        &["hook", "codex", "--bank"],
    ];
    lines.iter().map(|line| piped(world.command(line), event(name))).collect()
}

#[test]
fn hooks_that_start_together_share_one_resident_behind_a_private_socket() {
    let world = World::default();
    let repository = git_repository(&world, "app", &[]);
    std::thread::scope(|scope| {
        for script in ["build", "test", "lint"] {
            let agent = Session::claude_code(&world, &repository);
            scope.spawn(move || {
                agent.prompt("Fix it");
                agent.bash(&format!("npm run {script}"), Ok(""));
                agent.stop();
            });
        }
    });
    assert_eq!(world.texts(Status::Active).len(), 3);
    let [socket] = &sockets(&world)[..] else { panic!("{:?}", sockets(&world)) };
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(socket), mode(socket.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn an_idle_resident_leaves_and_the_next_takes_up_its_open_task() {
    let world = guarded();
    let repository = git_repository(&world, "app", &[]);
    world.ttse(&["add", "fact", "The parser is generated", "--workspace", repository.to_str().unwrap()]);
    let mut agent = Session::claude_code(&world, &repository);
    agent.env.push(("TTSE_IDLE_SECONDS", "2"));
    assert!(agent.prompt("Fix the parser").contains("generated"));
    agent.read("README.md", Some("Hello"));
    agent.bash("yarn test", Err("bash: yarn: command not found"));
    eventually(|| sockets(&world).is_empty());

    assert!(agent.warning("yarn build").contains("has no program yarn"));
    assert!(!is_denied(&agent, "mcp__site__publish", json!({})), "its prerequisite was met before");
    agent.bash("pnpm test", Ok("3 passed"));
    agent.stop();
    assert!(world.texts(Status::Active).contains(&"This machine has no program yarn; pnpm worked instead".into()));
    assert!(!agent.prompt("Fix the parser").contains("generated"));
}

#[test]
fn an_edited_configuration_gets_a_resident_of_its_own_in_mid_task() {
    let world = World::default();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    agent.prompt("Fix it");
    agent.bash("yarn test", Err("bash: yarn: command not found"));
    eventually(|| world.stored().contains("yarn"));
    std::fs::write(world.path("ttse.yaml"), "ttse: {enabled: true, bank: bank, ignore_tools: [Read]}").unwrap();
    assert!(agent.warning("yarn build").contains("has no program yarn"));
    assert_eq!(sockets(&world).len(), 2);
}

#[test]
fn a_socket_that_nobody_listens_on_is_replaced() {
    let world = World::default();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    agent.prompt("Fix it");
    let (socket, dead) = (sockets(&world).remove(0), world.path("dead"));
    drop(std::os::unix::net::UnixListener::bind(&dead).unwrap());
    std::fs::rename(dead, socket).unwrap();
    agent.bash("tsc", Err("bash: tsc: command not found"));
    assert!(agent.warning("tsc -b").contains("has no program tsc"));
}

#[test]
fn a_rail_that_is_off_starts_nothing_and_writes_nothing() {
    let world = World::default();
    std::fs::write(world.path("ttse.yaml"), "ttse: {bank: other}").unwrap();
    assert_eq!(Session::claude_code(&world, world.folder.path()).prompt("Fix it"), "");
    assert_eq!(std::fs::read_dir(world.folder.path()).unwrap().count(), 2, "the configuration, and the harness's bank");
}

#[test]
fn whatever_goes_wrong_a_hook_exits_with_0_and_says_nothing() {
    let world = World::default();
    let mut outputs = misuses(&world, "PreToolUse");
    for input in ["", "{", "[]", "{\"hook_event_name\": 7}", &"[".repeat(100_000), &event("Unheard")] {
        outputs.push(piped(world.command(&["hook", "claude-code"]), input));
    }
    for option in [["--config", "absent.yaml"], ["--bank", "ttse.yaml/bank"]] {
        outputs.push(piped(world.command(&["hook", "codex", option[0], option[1]]), event("UserPromptSubmit")));
    }
    for output in outputs {
        assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
    }
    assert_eq!(world.run(&["list", "hook"]).status.code(), Some(2));
}

#[test]
fn a_hook_whose_input_never_ends_still_does() {
    let world = World::default();
    let mut hook = world.command(&["hook", "codex"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn the_ontology_judges_calls_as_they_were_made() {
    let world = guarded();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    agent.prompt("Ship it");
    assert!(is_denied(&agent, "Bash", json!({"command": "git push --force"})));
    assert!(is_denied(&agent, "Write", json!({"file_path": "a.txt", "content": "BEGIN KEY"})));
    assert!(is_denied(&agent, "mcp__site__publish", json!({})));
    assert!(!is_denied(&agent, "Bash", json!({"command": "git push"})));
    assert!(is_denied(&agent, "Agent", json!({"subagent_type": "explorer"})));
    assert!(is_denied(&agent, "spawn_agent", json!({"agent_type": "explorer"})));
}

#[test]
fn an_answer_that_the_ontology_denies_is_sent_back_once() {
    let world = guarded();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    assert!(agent.prompt("Do an audit").contains("Grep"));
    let stop = |again| agent.send("Stop", json!({"last_assistant_message": "All fine.", "stop_hook_active": again}));
    assert_eq!(stop(false)["decision"], "block");
    assert_eq!(stop(true), Value::Null);
    assert_eq!(agent.prompt("Do an audit"), "", "the rules are still in its context");
}

#[test]
fn with_packs_a_call_that_cannot_be_checked_is_denied_and_a_prompt_is_not() {
    let world = guarded();
    let mut outputs = misuses(&world, "PreToolUse");
    outputs.push(piped(world.command(&["hook", "codex"]), "{"));
    let mut homeless = world.command(&["hook", "codex"]);
    homeless.env("HOME", world.path("ttse.yaml"));
    outputs.push(piped(homeless, event("PreToolUse")));
    for output in outputs {
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && reply["hookSpecificOutput"]["permissionDecision"] == "deny", "{output:?}");
    }
    assert!(misuses(&world, "UserPromptSubmit").iter().all(|it| it.status.success() && it.stdout.is_empty()));
}

#[test]
fn an_event_is_read_despite_a_byte_order_mark_or_half_an_emoji() {
    let world = guarded();
    let call = |command: &str| {
        let event = format!("\u{feff}{}\r\n", event("PreToolUse").replace("\"ls\"", command));
        String::from_utf8(piped(world.command(&["hook", "claude-code"]), event).stdout).unwrap()
    };
    assert_eq!(call(r#""echo \ud83d\ude00 \\ud83d \ude00 \ud83d""#), "");
    assert!(call(r#""git push --force \ud83d""#).contains("Force pushes are forbidden"));
}
