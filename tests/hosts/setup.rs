//! `ttse init`, `doctor` and `completions`, in a throw-away home folder.

use std::fs;

use serde_json::{Value, json};
use ttse_tests::World;
use ttse_tests::session::piped;

const SETTINGS: &str = ".claude/settings.json";

fn write(world: &World, file: &str, text: &str) {
    fs::create_dir_all(world.path(file).parent().unwrap()).unwrap();
    fs::write(world.path(file), text).unwrap();
}

fn read(world: &World, file: &str) -> String {
    fs::read_to_string(world.path(file)).unwrap()
}

/// What `ttse doctor` says, and whether it finds all well.
fn doctor(world: &World, options: &[&str]) -> (String, bool) {
    let output = world.run(&[&["doctor"], options].concat());
    (String::from_utf8(output.stdout).unwrap(), output.status.success())
}

#[test]
fn on_a_new_machine_one_line_gives_hooks_that_work() {
    for (agent, file) in [("claude-code", SETTINGS), ("codex", ".codex/hooks.json")] {
        let world = World::default();
        let config = "my settings/it's.yaml";
        world.ttse(&["init", agent, "--config", config]);
        world.ttse(&["add", "fact", "The docs are in handbook/", "--config", config]);
        let settings: Value = serde_json::from_str(&read(&world, file)).unwrap();
        assert_eq!(settings["hooks"]["PostToolUseFailure"].is_array(), agent == "claude-code");

        let mut shell = std::process::Command::new("/bin/sh");
        shell.arg("-c").arg(settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap());
        shell.env_clear().env("HOME", world.folder.path());
        let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": world.folder.path(),
            "prompt": "Update the docs"});
        assert!(String::from_utf8_lossy(&piped(shell, event.to_string()).stdout).contains("handbook/"));
    }
}

#[test]
fn init_keeps_other_settings_is_safe_to_repeat_and_can_be_undone() {
    let theirs =
        json!({"model": "any", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "a": 1});
    let plain = format!("{theirs:#}\n");
    for original in [plain.clone(), plain.replace('\n', "\r\n"), plain.replace("  ", "\t")] {
        let world = World::default();
        write(&world, SETTINGS, &original);
        assert!(world.ttse(&["init", "claude-code", "--dry-run"]).to_string().contains("hook claude-code"));
        assert_eq!(read(&world, SETTINGS), original);

        world.ttse(&["init", "claude-code", "--bank", "old"]);
        world.ttse(&["init", "claude-code"]);
        let once = read(&world, SETTINGS);
        assert!(once.contains("say done") && once.matches("hook claude-code").count() == 7, "{once}");
        assert_eq!(world.ttse(&["init", "claude-code"])["changes"], json!([]));
        world.ttse(&["init", "claude-code", "--undo"]);
        assert_eq!(read(&world, SETTINGS), original);
    }
}

#[test]
fn settings_that_cannot_be_read_are_left_alone_and_so_is_the_rail() {
    let world = World::default();
    write(&world, "ttse.yaml", "ttse: {enabled: false}");
    for broken in ["{\"model\": ", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 1}}"] {
        write(&world, SETTINGS, broken);
        let output = world.run(&["init", "claude-code"]);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("settings.json"));
        assert_eq!(
            (read(&world, SETTINGS), read(&world, "ttse.yaml")),
            (broken.into(), "ttse: {enabled: false}".into())
        );
    }
}

#[test]
fn settings_that_are_a_link_stay_one() {
    let world = World::default();
    write(&world, "dotfiles/claude.json", "\u{feff}{}");
    fs::create_dir(world.path(".claude")).unwrap();
    std::os::unix::fs::symlink(world.path("dotfiles/claude.json"), world.path(SETTINGS)).unwrap();
    world.ttse(&["init", "claude-code"]);
    assert!(world.path(SETTINGS).is_symlink() && read(&world, "dotfiles/claude.json").contains("hook claude-code"));
}

#[test]
fn a_link_to_settings_that_are_yet_to_be_written_stays_one() {
    let world = World::default();
    fs::create_dir(world.path(".claude")).unwrap();
    std::os::unix::fs::symlink("../claude.json", world.path(SETTINGS)).unwrap();
    world.ttse(&["init", "claude-code"]);
    assert!(world.path(SETTINGS).is_symlink() && read(&world, "claude.json").contains("hook claude-code"));
}

#[test]
fn the_users_own_hooks_stay_however_much_they_look_like_ours() {
    let world = World::default();
    let theirs = [
        "~/ttse-notes/audit hook claude-code",
        "other hook claude-code --log ttse.log",
        "ttse hook claude-code && say",
    ];
    let hooks = theirs.map(|command| json!({"type": "command", "command": command}));
    let original = format!("{:#}\n", json!({"hooks": {"Stop": [{"hooks": hooks}]}}));
    write(&world, SETTINGS, &original);

    world.ttse(&["init", "claude-code"]);
    world.ttse(&["init", "claude-code", "--undo"]);

    assert_eq!(read(&world, SETTINGS), original);
}

#[test]
fn a_wrong_hook_command_exits_with_0_even_if_its_bank_is_named_like_a_command() {
    let output = piped(World::default().command(&["--bank", "report", "hook", "codex", "--wrong"]), "{}");
    assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn switching_the_rail_on_changes_nothing_else_in_its_file() {
    let world = World::default();
    for (before, after) in [
        (
            "log: {enabled: false}\nttse:\n  enabled: no # why\n",
            "log: {enabled: false}\nttse:\n  enabled: true # why\n",
        ),
        (
            "react:\r\n    ttse: # ours\r\n        holdout: 0.1\r\n",
            "react:\r\n    ttse: # ours\r\n        enabled: true\r\n        holdout: 0.1\r\n",
        ),
        ("\u{feff}ttse:\n  holdout: 0.1\n", "\u{feff}ttse:\n  enabled: true\n  holdout: 0.1\n"),
        ("ttse: ~ # later\n", "ttse: {enabled: true} # later\n"),
        ("{}", "{\"ttse\": {\"enabled\": true}}"),
        ("{\"port\": 1}", "{\"ttse\": {\"enabled\": true}, \"port\": 1}"),
        ("{\"ttse\": {\"holdout\": 0.1}}", "{\"ttse\": {\"enabled\": true, \"holdout\": 0.1}}"),
        ("\u{feff}# the host's\nport: 1", "\u{feff}# the host's\nport: 1\nttse:\n  enabled: true\n"),
    ] {
        write(&world, "ttse.yaml", before);
        world.ttse(&["init"]);
        assert_eq!(read(&world, "ttse.yaml"), after);
        world.ttse(&["init", "--undo"]);
        assert_eq!(read(&world, "ttse.yaml"), after.replace("true", "false"));
    }
}

#[test]
fn the_doctor_names_what_stops_the_rail() {
    let world = World::default();
    for (config, cause) in [
        ("", "The rail is off"),
        ("ttse: {holdout: 7}", "ttse.holdout"),
        ("ttse: {enabled: true, modes: {agent: false}}", "`agent` mode is off"),
        ("ttse: {enabled: true, bank: ttse.yaml/bank}", "ttse.yaml/bank"),
        ("ttse: {enabled: true, ontology: {packs: [absent.yaml]}}", "Every call is denied"),
    ] {
        write(&world, "ttse.yaml", config);
        let (said, is_healthy) = doctor(&world, &[]);
        assert!(said.contains(cause) && !is_healthy, "{config}: {said}");
    }
}

#[test]
fn the_doctor_follows_a_new_bank_until_it_has_something_to_tell() {
    let world = World::with("inject_enabled: false\ninject_kinds: [fact, tip]");
    let says = |options: &[&str], words: &str| {
        let (said, is_healthy) = doctor(&world, options);
        assert!(said.contains(words) && is_healthy, "{said}");
    };
    says(&[], "Nothing is injected");
    says(&[], "never injected: skill, playbook");
    says(&[], "No finished task has reached this bank");
    world.task("Say hello").end(None);
    says(&[], "Most came from shop");
    says(&["--workspace", "shop"], "taught nothing");
    let task = world.task("Run the tests");
    task.shell("make test", Ok("ok"));
    task.end(None);
    says(&["--workspace", "shop"], "active assets: 1");

    write(&world, SETTINGS, "{}");
    says(&[], "Run `ttse init claude-code`");
    write(&world, SETTINGS, r#"{"hooks": {"Stop": [{"hooks": [{"command": "/moved/ttse hook claude-code"}]}]}}"#);
    assert!(doctor(&world, &[]).0.contains("/moved/ttse, which is gone"));
    write(&world, SETTINGS, r#"{"disableAllHooks": true}"#);
    world.ttse(&["init", "claude-code"]);
    assert!(doctor(&world, &[]).0.contains("`disableAllHooks` is on"));
}

#[test]
fn bash_completes_a_command_with_the_script() {
    let world = World::default();
    let script = String::from_utf8(world.run(&["completions", "bash"]).stdout).unwrap();
    let ask = "COMP_WORDS=(ttse doc); COMP_CWORD=1; _ttse ttse doc ttse; echo ${COMPREPLY[@]}";
    assert_eq!(piped(std::process::Command::new("bash"), format!("{script}\n{ask}")).stdout, b"doctor\n");
}

#[test]
fn the_examples_run_as_written() {
    let binaries = ttse_tests::built("ttse").parent().unwrap().canonicalize().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    for (example, agent, told) in [
        ("coding-agent", "claude-code", "When testing in web, `pnpm test` works"),
        ("coding-agent", "codex", "no program yarn; pnpm worked instead"),
        ("http", "", "Table orders has no column total"),
    ] {
        let script = format!("{}/../examples/hosts/{example}", env!("CARGO_MANIFEST_DIR"));
        let output = std::process::Command::new(script).arg(agent).env("PATH", &path).output().unwrap();
        assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains(told), "{output:?}");
    }
}
