//! Scripted coding sessions, and what the next session is told.

use serde_json::json;
use ttse_plugin::asset::Status;
use ttse_tests::World;
use ttse_tests::session::{Session, git_repository};

use super::statements;

const CARGO_PASSES: &str = "running 9 tests\n.........\ntest result: ok. 9 passed; 0 failed; 0 ignored";
const CARGO_FAILS: &str = "running 9 tests\nthread 'dates::parses' panicked at src/dates.rs:40:9:\nno such file: \
    fixture.json\ntest result: FAILED. 8 passed; 1 failed\nerror: test failed, to rerun pass `--lib`";
const NO_SCRIPT: &str = "npm error Missing script: \"test\"\nnpm error\nnpm error To see a list of scripts, run:\n\
    npm error   npm run";
const VITEST: &str = "> web@1.0.0 test\n> vitest run\n\n Test Files  3 passed (3)\n      Tests  14 passed (14)";

fn cargo_session(agent: &Session) {
    agent.prompt("Fix the leap year bug in the date parser");
    agent.bash("git status --short", Ok(" M README.md"));
    agent.bash("sed -n '1,80p' src/dates.rs", Ok("fn is_leap(year: u32) -> bool { year % 4 == 0 }"));
    agent.bash("cargo nextest run", Err("error: no such command: `nextest`\n\n\tDid you mean `test`?"));
    let rejected = "error: unexpected argument '--nocapture' found\n\nUsage: cargo test [OPTIONS] [TESTNAME]";
    agent.bash("cargo test --nocapture", Err(rejected));
    agent.bash("cargo test --workspace 2>&1 | tail -30", Ok(CARGO_FAILS));
    agent.bash("cargo test -p dates parses_leap_years", Ok(CARGO_PASSES));
    agent.bash("cargo clippy --all-targets -- -D warnings", Ok("    Finished `dev` profile in 2.1s"));
    agent.bash("git diff", Ok("-    year % 4 == 0\n+    year % 4 == 0 && year % 100 != 0"));
    agent.stop();
}

#[test]
fn either_agent_learns_a_cargo_projects_commands_from_one_session() {
    let worlds = [World::default(), World::default()];
    for (start, world) in [Session::claude_code, Session::codex].into_iter().zip(&worlds) {
        let repository = git_repository(world, "calendar", &["src"]);
        cargo_session(&start(world, &repository));

        let next = start(world, &repository);
        assert_eq!(
            statements(&next.prompt("Add support for ISO week numbers")),
            [
                "Command cargo has no subcommand nextest; test worked instead",
                "When checking in the top folder, `cargo clippy --all-targets -- -D warnings` works",
                "When testing in the top folder, `cargo test --workspace` works",
            ]
        );
        assert!(next.warning("cargo test weeks --nocapture").contains("has no flag --nocapture"));
        assert_eq!(next.warning("cargo test --workspace 2>&1 | tail -30"), "");
        assert_eq!(start(world, &repository).prompt("What is the capital of Portugal?"), "");
    }
}

#[test]
fn many_sessions_leave_the_prompt_as_short_as_one_did() {
    let world = World::default();
    let repository = git_repository(&world, "calendar", &["src"]);
    (0..3).for_each(|_| cargo_session(&Session::claude_code(&world, &repository)));
    let prompt = Session::claude_code(&world, &repository).prompt("Fix the leap year bug in the date formatter");
    assert_eq!(
        statements(&prompt),
        [
            "Folder src has: dates.rs (and maybe others)",
            "Command \"cargo test\" has no flag --nocapture",
            "Command cargo has no subcommand nextest; test worked instead",
            "When checking in the top folder, `cargo clippy --all-targets -- -D warnings` works",
            "When testing in the top folder, `cargo test --workspace` works",
        ]
    );
}

#[test]
fn in_a_monorepo_a_script_belongs_to_its_package() {
    let world = World::default();
    let repository = git_repository(&world, "shop", &["packages/web", "packages/api"]);
    let mut agent = Session::claude_code(&world, &repository);
    agent.prompt("The checkout button is broken");
    agent.bash("npm test", Err(NO_SCRIPT));
    // By the time of its result, the command has moved the session's folder.
    let call = json!({"tool_name": "Bash", "tool_use_id": "moves", "tool_response": {"stdout": VITEST},
        "tool_input": {"command": "cd packages/web && npm test -- src/checkout.test.ts"}});
    agent.send("PreToolUse", call.clone());
    agent.cwd = repository.join("packages/web");
    agent.send("PostToolUse", call);
    let api = repository.join("packages/api");
    agent.bash(&format!("cd {} && npm run test:unit", api.display()), Ok("Tests: 31 passed, 31 total"));
    agent.cwd = repository.clone();
    agent.bash("npm run lint -w packages/api", Err("npm error Missing script: \"lint\""));
    agent.stop();

    let mut next = Session::claude_code(&world, &repository);
    assert_eq!(
        statements(&next.prompt("Add a coupon field")),
        ["When testing in packages/api, `npm run test:unit` works", "When testing in packages/web, `npm test` works"]
    );
    assert!(next.warning("npm test").contains("has no subcommand test"));
    assert_eq!(next.warning("npm run lint"), "");
    assert!(next.warning("cd packages/api && npm run lint").contains("has no subcommand lint"));
    next.cwd = repository.join("packages/web");
    assert_eq!(next.warning("npm test"), "");
}

#[test]
fn a_python_project_is_told_which_interpreter_there_is_and_what_its_tests_need() {
    let world = World::default();
    let repository = git_repository(&world, "billing", &["tests"]);
    let agent = Session::claude_code(&world, &repository);
    agent.prompt("Invoices round the wrong way, please fix");
    agent.bash("python -m pytest tests/test_round.py", Err("/bin/bash: line 1: python: command not found"));
    agent.bash("which python3", Ok("/usr/bin/python3"));
    let broken =
        "ERROR collecting tests/test_round.py\nE   ModuleNotFoundError: No module named 'billing'\n1 error in 0.1s";
    agent.bash("python3 -m pytest tests/test_round.py", Err(broken));
    agent.bash(
        "PYTHONPATH=src python3 -m pytest tests/test_round.py -k half_even -q",
        Err("1 failed, 4 passed in 0.2s"),
    );
    agent.stop();

    assert_eq!(
        statements(&Session::claude_code(&world, &repository).prompt("Implement credit notes")),
        [
            "This machine has no program python; python3 worked instead",
            "When testing in the top folder, `PYTHONPATH=src python3 -m pytest -q` works",
        ]
    );
}

#[test]
fn a_failing_test_is_no_dead_end_however_it_is_reported() {
    let world = World::default();
    let repository = git_repository(&world, "lib", &[]);
    let long = format!("{}\n1 failed, 3 passed", "tests/test_io.py: fixture not found\n".repeat(200));
    let failures = [
        ("make test", "./run_tests\ncase 3: expected 4, got 5\nmake: *** [Makefile:12: test] Error 1"),
        ("make check", "make: *** No rule to make target 'parser.o', needed by 'check'.  Stop."),
        ("npm run lint", "src/a.js\n  3:1  error  'x' is not defined  no-undef\n\n1 problem (1 error, 0 warnings)"),
        ("pytest tests/test_io.py", &long),
        ("cargo test", CARGO_FAILS),
    ];
    let agent = Session::claude_code(&world, &repository);
    agent.prompt("Why is CI red?");
    for (command, output) in failures {
        agent.bash(command, Err(output));
        assert_eq!(agent.warning(command), "", "{command}");
    }
    agent.stop();
    let next = Session::claude_code(&world, &repository);
    next.prompt("Try again");
    failures.iter().for_each(|(command, _)| assert_eq!(next.warning(command), "", "{command}"));
}

#[test]
fn a_target_that_is_gone_gives_way_to_the_one_that_works() {
    let world = World::default();
    let repository = git_repository(&world, "engine", &[]);
    let first = Session::codex(&world, &repository);
    first.prompt("Fix the overflow");
    first.bash("make -j8 && make test", Ok("cc -o engine main.c\nall 12 tests pass"));
    first.stop();
    let second = Session::codex(&world, &repository);
    assert!(second.prompt("Fix the underflow").contains("`make test` works"));
    second.bash("make test", Err("make: *** No rule to make target 'test'.  Stop."));
    second.bash("make tests", Ok("all 13 tests pass"));
    second.stop();

    assert_eq!(
        statements(&Session::codex(&world, &repository).prompt("Fix the rounding")),
        [
            "Command make has no subcommand test; tests worked instead",
            "When building in the top folder, `make -j8` works",
            "When testing in the top folder, `make tests` works",
        ]
    );
}

#[test]
fn a_file_that_moved_is_pointed_to() {
    let world = World::default();
    let repository = git_repository(&world, "site", &[]);
    for _ in 0..2 {
        let agent = Session::claude_code(&world, &repository);
        agent.prompt("Dates show in the wrong time zone");
        agent.read("src/utils/dates.ts", None);
        let found = json!({"filenames": [repository.join("src/lib/dates.ts")], "numFiles": 1});
        agent.tool("Glob", json!({"pattern": "**/dates.ts"}), Ok(found));
        agent.read("src/lib/dates.ts", Some("export const zone = 'UTC'"));
        agent.stop();
    }
    assert_eq!(
        world.texts(Status::Active),
        [
            "Folder src has: lib (and maybe others)",
            "Folder src/lib has: dates.ts (and maybe others)",
            "Folder src/utils has no entry dates.ts; src/lib/dates.ts worked instead"
        ]
    );
    let next = Session::claude_code(&world, &repository);
    next.prompt("Go on");
    assert!(next.warning("cat src/utils/dates.ts").contains("src/lib/dates.ts worked instead"));
}

#[test]
fn file_contents_and_diffs_are_never_stored() {
    let world = World::default();
    let repository = git_repository(&world, "site", &[]);
    let agent = Session::claude_code(&world, &repository);
    agent.prompt("Reword the greeting");
    agent.read("src/hello.ts", Some("PRIVATE read"));
    agent.edit("src/hello.ts", "PRIVATE old", "PRIVATE new");
    let file = repository.join("src/new.ts");
    agent.tool("Write", json!({"file_path": file, "content": "PRIVATE written"}), Ok(json!({"content": "PRIVATE"})));
    let unmatched = "String to replace not found in file.\nString: PRIVATE";
    agent.tool("Edit", json!({"file_path": file, "old_string": "PRIVATE"}), Err(unmatched));
    agent.tool("Grep", json!({"pattern": "greet"}), Ok(json!({"content": "a.ts:1:PRIVATE", "filenames": []})));
    agent.tool("TodoWrite", json!({"todos": [{"content": "PRIVATE plan"}]}), Ok(json!({})));
    agent.bash("cat src/hello.ts", Ok("PRIVATE printed"));
    agent.bash("rg -n greet src", Ok("src/hello.ts:1:PRIVATE matched"));
    agent.bash("git diff", Ok("+PRIVATE diff"));
    for line in [
        "git -C web diff",
        "git -c color.ui=never log -3 --patch",
        "jq . a.json",
        "awk 1 a.py",
        "(cd web; LC_ALL=C /bin/cat a.py) | wc -l",
        "test -f a.py || sudo -u web head a.py",
        "ls | xargs cat",
        r"find . -name a.py -exec cat {} \;",
        "bash -c 'cat a.py'",
        "echo \"$(cat a.py)\"",
    ] {
        agent.bash(line, Ok("PRIVATE printed"));
    }
    agent.bash("cat a.py nope.py", Err("PRIVATE first\nPRIVATE lastcat: nope.py: No such file or directory"));
    assert!(agent.warning("tail nope.py").contains("has no entry nope.py"));
    agent.bash("cat package.json && npm test", Err(&format!("PRIVATE manifest\n{NO_SCRIPT}")));
    assert!(agent.warning("npm test --silent").contains("has no"));
    agent.bash("diff a.py b.py", Err("< PRIVATE old\n> PRIVATE new"));
    agent.bash("cat > notes.md <<'EOF'\nPRIVATE document\nEOF", Ok(""));
    let codex = Session::codex(&world, &repository);
    let patch = "*** Begin Patch\n*** Add File: src/patched.ts\n+PRIVATE patch\n*** End Patch";
    codex.tool("apply_patch", json!({"command": patch}), Ok("Success. Updated the following files:".into()));
    agent.stop();
    codex.stop();

    let stored = world.stored();
    assert!(stored.contains("src/hello.ts") && stored.contains("src/patched.ts"));
    assert_eq!(stored.find("PRIVATE").map(|at| stored[at..].chars().take(40).collect::<String>()), None);
}

#[test]
fn a_log_full_of_errors_is_not_a_failed_command_in_codex() {
    let world = World::default();
    let agent = Session::codex(&world, &git_repository(&world, "site", &[]));
    agent.prompt("Look at the log");
    agent.bash("cat server.log", Ok("Error: server.log: No such file or directory"));
    assert_eq!(agent.warning("cat server.log"), "");
    agent.bash("cat client.log", Err("cat: client.log: No such file or directory"));
    assert!(agent.warning("tail client.log").contains("has no entry client.log"));
}

#[test]
fn the_folder_of_a_codex_command_is_read_from_its_transcript() {
    let world = World::default();
    let repository = git_repository(&world, "shop", &["web"]);
    let arguments = json!({"cmd": "npm test", "workdir": repository.join("web")}).to_string();
    let item =
        json!({"type": "response_item", "payload": {"type": "function_call", "call_id": "c1", "arguments": arguments}});
    std::fs::write(world.path("rollout.jsonl"), format!("{item}\n")).unwrap();
    let agent = Session::codex(&world, &repository);
    agent.prompt("Fix the cart");
    let result = json!({"tool_name": "Bash", "tool_use_id": "c1", "tool_input": {"command": "npm test"},
        "tool_response": VITEST, "transcript_path": world.path("rollout.jsonl")});
    agent.send("PostToolUse", result);
    agent.stop();
    assert_eq!(world.texts(Status::Active), ["When testing in web, `npm test` works"]);
}

#[test]
fn worktrees_share_a_workspace_and_another_branch_inherits_facts_as_unconfirmed() {
    let world = World::default();
    let (main, tree) = (git_repository(&world, "app", &[".git/worktrees/fix"]), world.path("fix"));
    std::fs::create_dir(&tree).unwrap();
    std::fs::write(tree.join(".git"), format!("gitdir: {}/.git/worktrees/fix\n", main.display())).unwrap();
    std::fs::write(main.join(".git/worktrees/fix/commondir"), "../..\n").unwrap();
    std::fs::write(main.join(".git/worktrees/fix/HEAD"), "ref: refs/heads/fix/login\n").unwrap();
    let agent = Session::claude_code(&world, &main);
    agent.prompt("Fix the login form");
    agent.bash(&format!("ls {}/forms", main.display()), Ok("login.py\nsignup.py"));
    agent.read("forms/login.py", Some("pass"));
    agent.bash("uv run pytest", Ok("3 passed"));
    agent.stop();

    assert_eq!(
        statements(&Session::claude_code(&world, &tree).prompt("Fix the signup form")),
        [
            "Folder forms has: login.py, signup.py (unconfirmed in this version)",
            "When testing in the top folder, `uv run pytest` works"
        ]
    );
    let recalled = world.command(&["recall", "run the tests"]).current_dir(&tree).output().unwrap();
    assert!(String::from_utf8_lossy(&recalled.stdout).contains("uv run pytest"));
    let namesake = git_repository(&world, "elsewhere/app", &[]);
    assert_eq!(Session::claude_code(&world, &namesake).prompt("Fix the signup form"), "");
}

#[test]
fn a_command_is_kept_with_its_settings_and_without_one_tasks_choices() {
    for (ran, kept) in [
        ("go test -race ./...", "go test -race ./..."),
        ("cargo test --workspace parses_dates", "cargo test --workspace"),
        ("timeout 600 ./gradlew test --tests LoginTest", "./gradlew test"),
        ("npm run lint -- --fix", "npm run lint"),
        ("pnpm --filter web test > out.log 2>&1", "pnpm --filter web test"),
        (". .venv/bin/activate && pytest tests/test_a.py::test_b -x", ". .venv/bin/activate && pytest -x"),
    ] {
        let world = World::default();
        let task = world.task("Fix it");
        task.shell(ran, Ok(""));
        task.end(None);
        let prompt = world.prompt("Fix another thing");
        assert!(prompt.contains(&format!("`{kept}` works")), "{ran}: {prompt}");
    }
}
