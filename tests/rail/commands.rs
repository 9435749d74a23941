use std::io::Write;
use std::process::Stdio;

use ttse_tests::WORKSPACE;

use super::*;

fn columns_id(world: &World) -> String {
    let facts = world.ttse(&["list", "--kind", "fact", "--status", "active"]);
    let fact =
        facts.as_array().unwrap().iter().find(|fact| fact["text"].as_str().unwrap().contains("columns")).unwrap();
    fact["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_written_fact_can_be_edited_disabled_enabled_and_rolled_back() {
    let world = World::default();
    let added = world.ttse(&["add", "fact", "Staging listens on port 8080", "--workspace", WORKSPACE]);
    assert_eq!(
        (&added["version"], &added["status"], &added["scope"]),
        (&json!(1), &json!("active"), &json!({"workspace": WORKSPACE}))
    );
    let id = added["id"].as_str().unwrap();
    let told = || world.prompt("Which port is staging on?");

    world.ttse(&["edit", &id[..6], "Staging listens on port 9090"]);
    assert_has(&told(), "9090");
    world.ttse(&["disable", id]);
    assert_eq!(told(), "");
    world.ttse(&["enable", id]);
    assert_has(&told(), "9090");
    assert_eq!(world.ttse(&["rollback", id, "--to", "1"])["version"], 5);
    assert_has(&told(), "8080");
    world.ttse(&["rollback", id]);
    assert_has(&told(), "9090");
}

#[test]
fn edit_takes_its_text_from_an_editor_or_a_pipe() {
    let world = world_with_orders();
    let id = columns_id(&world);
    assert!(
        world.command(&["edit", &id]).env("EDITOR", "sed -i s/buyer_id/payer_id/").output().unwrap().status.success()
    );
    assert_has(world.ttse(&["show", &id])["text"].as_str().unwrap(), "payer_id");
    let mut child = world.command(&["edit", &id]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all("\u{feff}Orders are in cents\r\n".as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(world.ttse(&["show", &id])["text"], "Orders are in cents");
}

#[test]
fn learning_does_not_undo_what_a_person_did() {
    for (action, status) in
        [(&["disable"][..], "disabled"), (&["rollback"], "active"), (&["edit", "Orders are in cents"], "active")]
    {
        let world = world_with_orders();
        describe(world.task("Check"), "orders", &["amount"]);
        let id = columns_id(&world);
        let decided = world.ttse(&[&[action[0], &id], &action[1..]].concat());
        describe(world.task("Check"), "orders", &["sum_cents"]);
        let now = world.ttse(&["show", &id]);
        assert_eq!(
            (&now["text"], &now["version"], &now["status"]),
            (&decided["text"], &decided["version"], &json!(status))
        );
    }
}

#[test]
fn the_workspace_defaults_to_the_enclosing_repository() {
    let world = World::default();
    for folder in ["repo/.git", "repo/src"] {
        std::fs::create_dir_all(world.path(folder)).unwrap();
    }
    let run = |folder: &str, args: &[&str]| {
        String::from_utf8(world.command(args).current_dir(world.path(folder)).output().unwrap().stdout).unwrap()
    };
    run("repo/src", &["add", "fact", "Deploys need a tag"]);
    assert_has(&run("repo", &["recall", "deploy"]), "Deploys need a tag");
    assert_eq!(run("", &["recall", "deploy"]), "");
}

#[test]
fn a_failure_exits_with_1_and_wrong_usage_with_2() {
    let world = World::default();
    for (args, status, message) in [
        (&["show", "nope"][..], 1, "no asset has the id"),
        (&["add", "fact", " "], 1, "empty"),
        (&["list", "--config", "absent.yaml"], 1, "absent.yaml"),
        (&["list", "--kind", "hint"], 2, "fact, tip"),
    ] {
        let output = world.run(args);
        assert_eq!(output.status.code(), Some(status));
        assert_has(&String::from_utf8_lossy(&output.stderr), message);
    }
}

#[test]
fn the_bank_is_owner_only() {
    use std::os::unix::fs::PermissionsExt;
    let world = world_with_orders();
    for entry in
        std::fs::read_dir(world.path("bank")).unwrap().map(|entry| entry.unwrap().path()).chain([world.path("bank")])
    {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", entry.display());
    }
}
