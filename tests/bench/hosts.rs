//! What a host in another process pays: a whole `ttse hook` from start to exit, and a round trip over HTTP.

use serde_json::json;
use ttse_tests::World;
use ttse_tests::served::Served;
use ttse_tests::session::{Session, git_repository};

use crate::measure;

const ROUNDS: usize = 300;

pub fn run() {
    let world = World::default();
    let agent = Session::claude_code(&world, &git_repository(&world, "app", &[]));
    let output = "test dates::parses ... ok\n".repeat(40);
    agent.prompt("Fix the date parser");
    agent.bash("cargo test", Ok(&output));
    agent.stop();
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "cargo test"}, "tool_response": {"stdout": output}});
    measure("starting ttse at all (--version)", ROUNDS, |_| world.command(&["--version"]).output());
    measure("ttse hook: UserPromptSubmit", ROUNDS, |_| agent.prompt("Fix the date parser"));
    measure("ttse hook: PreToolUse", ROUNDS, |_| agent.send("PreToolUse", call.clone()));
    measure("ttse hook: PostToolUse, 1 KB, in a task of 300 steps", ROUNDS, |_| {
        agent.send("PostToolUse", call.clone())
    });

    let server = Served::start(&world, &[]);
    let hook = |name, request| server.hook(&server.token, name, request);
    let call = json!({"task": "t", "tool": "bash", "args": {"command": "cargo test"}, "output": output});
    let begin = json!({"task": "t", "query": "Fix the date parser", "scope": {"workspace": agent.cwd}});
    measure("HTTP: pre_task", ROUNDS, |_| hook("pre_task", begin.clone()));
    measure("HTTP: pre_tool", ROUNDS, |_| hook("pre_tool", call.clone()));
    measure("HTTP: post_tool, 1 KB", ROUNDS, |_| hook("post_tool", call.clone()));
}
