//! The limits on what is read, and the inputs that `cargo run --bin fuzz` has found.

use ttse_tests::World;

fn refusal(world: &World, args: &[&str]) -> String {
    let output = world.run(args);
    assert_eq!(output.status.code(), Some(1), "{args:?}");
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
fn a_file_past_its_size_limit_is_refused_by_that_limit() {
    let world = World::default();
    for (file, args, limit) in [
        ("big.yaml", ["list", "--config"], "4 MB"),
        ("pack.yaml", ["ontology", "check"], "16 MB"),
        ("SKILL.md", ["skill", "import"], "longer"),
        ("notes.md", ["learn", "--json"], "4 M"),
    ] {
        // Reading this to its end would take minutes, and more memory than there is.
        std::fs::write(world.path(file), "Some words.\n".repeat(10_000)).unwrap();
        std::fs::File::options().write(true).open(world.path(file)).unwrap().set_len(1 << 36).unwrap();
        let said = refusal(&world, &[args[0], args[1], file]);
        assert!(said.contains(limit), "{file}: {said}");
    }
}

#[test]
fn nothing_is_added_to_a_workspace_without_a_name() {
    let world = World::default();
    assert!(refusal(&world, &["add", "fact", "Refunds are free", "--workspace", ""]).contains("--workspace is empty"));
    assert!(world.assets().is_empty());
}

#[test]
fn deep_nesting_and_aliases_that_multiply_are_refused() {
    let world = World::default();
    let deep = format!("a: {}{}\n", "[".repeat(9_000), "]".repeat(9_000));
    let levels = (1..40).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    for yaml in [deep, format!("l0: &l0 [a, a]\n{}", levels.collect::<String>())] {
        std::fs::write(world.path("bad.yaml"), &yaml).unwrap();
        std::fs::write(world.path("SKILL.md"), format!("---\nname: a\ndescription: b\n{yaml}---\nDo it.")).unwrap();
        for args in
            [["list", "--config", "bad.yaml"], ["ontology", "check", "bad.yaml"], ["skill", "import", "SKILL.md"]]
        {
            let said = refusal(&world, &args);
            assert!(["limit", "exceeds", "unknown field"].iter().any(|cause| said.contains(cause)), "{args:?}: {said}");
        }
    }
    std::fs::write(world.path("runs.jsonl"), format!("{{\"messages\": {}{}}}\n", "[".repeat(9_000), "]".repeat(9_000)))
        .unwrap();
    assert!(refusal(&world, &["learn", "runs.jsonl"]).contains("runs.jsonl"));
}

/// Reading each statement to the end of the result would take minutes.
#[test]
fn a_result_that_repeats_an_unfinished_statement_is_read_like_any_other() {
    let world = World::default();
    let task = world.task("Check the orders");
    let output = "CREATE TABLE a (".repeat(7_000) + "CREATE TABLE orders (id int, total int)";
    task.sql("SHOW CREATE TABLE orders", Ok(&output));
    task.sql("SELECT total FROM orders", Ok("[]"));
    task.end(1.0);
    assert!(world.prompt("orders").contains("id, total"));
}
