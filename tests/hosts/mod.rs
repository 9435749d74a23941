//! The hosts that are other programs: coding agents and HTTP callers. MCP is tested with its Python client.

mod coding;
mod conversations;
mod http;
mod resident;
mod scores;
mod setup;

/// The lines of a prompt that state something.
fn statements(prompt: &str) -> Vec<&str> {
    prompt.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

#[test]
fn a_result_that_was_cut_in_the_middle_of_an_emoji_is_still_read() {
    let world = ttse_tests::World::default();
    let line = r#"{"hook": "post_tool", "task": "1", "tool": "t", "args": {}, "output": "cut \ud83d", "error": false}"#;
    assert_eq!(ttse_tests::session::piped(world.command(&["stdio"]), line).stdout, b"{\"note\":null}\n");
}
