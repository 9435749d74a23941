//! The hosts that are other programs: coding agents and HTTP callers. MCP is tested with its Python client.

mod coding;
mod conversations;
mod http;
mod resident;
mod served;
mod session;
mod setup;

/// The lines of a prompt that state something.
fn statements(prompt: &str) -> Vec<&str> {
    prompt.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

/// Waits for what another process does in its own time.
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let waits = (0..1_000).take_while(|_| !holds());
    waits.for_each(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
    assert!(holds(), "never came to pass: {what}");
}

#[test]
fn a_result_that_was_cut_in_the_middle_of_an_emoji_is_still_read() {
    let world = ttse_tests::World::default();
    let line = r#"{"hook": "post_tool", "task": "1", "tool": "t", "args": {}, "output": "cut \ud83d", "error": false}"#;
    assert_eq!(session::piped(world.command(&["stdio"]), line).stdout, b"{\"note\":null}\n");
}
