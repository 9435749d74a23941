use ttse_tests::worker::Worker;

use super::*;

#[test]
fn a_line_that_cannot_be_read_gets_an_error_and_the_next_is_served() {
    let world = world_with_orders();
    let mut server = Worker::start(&world, &[]);
    let deep = format!(r#"{{"hook":"pre_tool","task":"t","tool":"x","args":{}}}"#, "[".repeat(50_000));
    let wide = format!("[{}1]", "1,".repeat(3_000_000));
    for bad in [
        &b"{not json"[..],
        b"[]",
        b"\xff\xfe",
        br#"{"hook":"dance"}"#,
        br#"{"hook":"pre_task"}"#,
        br#"{"hook":"flush","x":"open"#,
        deep.as_bytes(),
        wide.as_bytes(),
    ] {
        assert!(server.send(bad)["error"].is_string());
    }
    assert_eq!(server.send("\u{feff}{\"hook\":\"hello\"}\r")["active"], true);
    assert_has(server.begin("t")["prompt"].as_str().unwrap(), "placed_on");
    assert_eq!(server.stop(), "");
}

#[test]
fn an_unknown_task_gets_neutral_replies() {
    let world = World::default();
    let mut server = Worker::start(&world, &[]);
    assert_eq!(server.result("ghost", "SELECT a FROM b", "[]"), json!({"note": null}));
    assert_eq!(server.send(r#"{"hook":"pre_tool","task":"ghost","tool":"x","args":{}}"#)["verdict"], "allow");
    assert_eq!(server.send(r#"{"hook":"user_turn","task":"ghost","text":"x"}"#)["prompt"], "");
    assert_eq!(server.send(r#"{"hook":"post_task","task":"ghost","score":1}"#), json!({}));
    server.stop();
    assert_eq!(world.assets(), []);
}

#[test]
fn a_repeated_id_and_a_task_that_never_ends_close_with_an_unknown_outcome() {
    let world = World::default();
    let mut server = Worker::start(&world, &[]);
    for table in ["first", "second"] {
        server.begin("same");
        server.result("same", &format!("SELECT id FROM {table}"), "[]");
    }
    server.stop();
    let texts: Vec<_> = world.assets().into_iter().map(|asset| asset.text).collect();
    assert_has(&texts.join("\n"), "Tables: first, second");
    assert_lacks(&texts.join("\n"), "settled");
}

#[test]
fn a_100_mb_result_leaves_memory_bounded_and_the_bank_small() {
    let world = World::default();
    let mut server = Worker::start(&world, &[]);
    server.begin("t");
    for unit in ["row é \\n", "\\ud83d\\ude00"] {
        let output = unit.repeat(if unit.starts_with("row") { 100_000_000 } else { 1_000_000 } / unit.len());
        let line = format!(
            r#"{{"hook":"post_tool","task":"t","tool":"sql","output":"{output}","args":{{"query":"SELECT id FROM logs"}},"error":false}}"#
        );
        assert_eq!(server.send(line), json!({"note": null}));
    }
    assert!(server.megabytes("VmHWM") < 90, "{} MB", server.megabytes("VmHWM"));
    server.stop();
    assert_has(&world.prompt("logs"), "Table logs has columns: id");
    assert!(world.stored().len() < 1_000_000);
}

#[test]
fn a_bad_configuration_or_bank_is_a_no_op_with_one_warning() {
    let world = World::default();
    std::fs::write(world.path("bad.yaml"), "ttse: {enabled: true, holdout: many}").unwrap();
    std::fs::create_dir(world.path("damaged")).unwrap();
    std::fs::write(world.path("damaged/ledger.sqlite"), "this is no database, and must stay as it is").unwrap();
    for (args, cause) in [(["--config", "bad.yaml"], "holdout"), (["--bank", "damaged"], "not a database")] {
        let mut server = Worker::start(&world, &args);
        assert_has(server.send(r#"{"hook":"hello"}"#)["reason"].as_str().unwrap(), cause);
        assert_eq!(server.begin("t")["prompt"], "");
        assert_eq!(server.stop().lines().count(), 1);
    }
    assert_eq!(
        std::fs::read_to_string(world.path("damaged/ledger.sqlite")).unwrap(),
        "this is no database, and must stay as it is"
    );
}
