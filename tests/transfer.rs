//! `ttse export` and `import` move every row of a bank, or none.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use ttse_host_api::{Feedback, Scope};
use ttse_plugin::asset::Status;
use ttse_plugin::bank::BankError;
use ttse_plugin::bank::tables::{Table, tables};
use ttse_tests::{WORKSPACE, World};

fn lived_in() -> World {
    let world = World::with("holdout: 0.01");
    for workspace in [WORKSPACE, "仓库"] {
        let task = world.task_in(Scope::workspace(workspace), "List the \"orders\"\n订单");
        task.call("refund", json!({"amount": -1}), Err("invalid argument: must be positive"));
        task.sql("SELECT total FROM orders", Ok("[(3,)]"));
        task.end(1.0);
    }
    world.ttse(&["add", "fact", "Orders ship on Mondays", "--workspace", WORKSPACE]);
    world.rail.feedback(&Feedback { task: "open".into(), comment: Some("Too slow".into()), ..Feedback::default() });
    world.rail.flush();
    world
}

/// Every row of every table, but for commit numbers.
fn rows(world: &World) -> BTreeMap<String, Vec<String>> {
    let read = world.rail.bank().unwrap().read(|ledger| {
        let mut all = BTreeMap::new();
        for Table { name: table, columns } in tables()? {
            let columns: Vec<_> = columns.into_iter().map(|column| column.name).filter(|name| name != "seq").collect();
            let columns = columns.join(", ");
            let only = if table == "meta" { "WHERE key != 'seq'" } else { "" };
            let mut rows =
                ledger.query(&format!("SELECT {columns} FROM {table} {only}"), &[], |row| Ok(format!("{row:?}")))?;
            rows.sort();
            all.insert(table, rows);
        }
        Ok::<_, BankError>(all)
    });
    read.unwrap()
}

/// Puts a row into each table that the tasks left empty, whatever the schema has come to hold.
fn fill_empty_tables(world: &World) {
    let empty: Vec<String> =
        rows(world).into_iter().filter(|(_, rows)| rows.is_empty()).map(|(table, _)| table).collect();
    let filled = world.rail.bank().unwrap().write(|ledger| {
        for Table { name: table, columns } in tables()?.iter().filter(|table| empty.contains(&table.name)) {
            let value = |name: &str, is_number: bool| match (table.as_str(), name, is_number) {
                (_, "asset", _) => "(SELECT min(id) FROM assets)".to_owned(),
                (_, "episode", _) => "(SELECT min(id) FROM episodes)".to_owned(),
                (_, _, true) => "9007199254740993".to_owned(),
                ("forgotten", "body", _) => "'[null, null, null, \"x\"]'".to_owned(),
                ("escalations", "body", _) => format!("'{}'", ESCALATION),
                _ => "'{}'".to_owned(),
            };
            let values: Vec<_> = columns.iter().map(|column| value(&column.name, column.is_number)).collect();
            ledger.execute(&format!("INSERT INTO {table} VALUES ({})", values.join(", ")), &[])?;
        }
        Ok::<_, BankError>(())
    });
    filled.unwrap();
}

const ESCALATION: &str = r#"{"id": "e", "task": "t", "scope": {"workspace": "shop"}, "digest": "", "request": "", "results": [],
    "answer": "", "votes": [], "at": 0}"#;

fn export(world: &World, options: &[&str]) -> String {
    String::from_utf8(world.run(&[&["export"], options].concat()).stdout).unwrap()
}

fn import(world: &World, file: impl AsRef<[u8]>) -> Result<Value, String> {
    std::fs::write(world.path("in.json"), file).unwrap();
    let output = world.run(&["import", "in.json", "--json"]);
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn every_row_of_every_table_arrives_and_importing_again_adds_nothing() {
    let (old, new) = (lived_in(), World::default());
    fill_empty_tables(&old);
    assert!(rows(&old).values().all(|rows| !rows.is_empty()));
    let file = export(&old, &[]);

    import(&new, &file).unwrap();
    assert_eq!(rows(&new), rows(&old));
    assert_eq!(import(&new, &file), Ok(json!({"added": {}, "differing": 0, "refused": 0, "waiting": 0})));
    assert_eq!(rows(&new), rows(&old));
    assert_eq!(export(&new, &[]), file);
}

#[test]
fn a_running_rail_serves_what_is_imported() {
    let new = World::default();
    assert_eq!(new.prompt("When do orders ship?"), "");
    import(&new, export(&lived_in(), &[])).unwrap();
    assert!(new.prompt("When do orders ship?").contains("Mondays"));
}

#[test]
fn one_workspace_can_be_exported_alone() {
    let (old, new) = (lived_in(), World::default());
    let file = export(&old, &["--workspace", "仓库"]);
    assert!(!file.contains(WORKSPACE) && !file.contains("Too slow"));
    import(&new, file).unwrap();
    for command in ["list", "report"] {
        assert_eq!(new.ttse(&[command]), old.ttse(&[command, "--workspace", "仓库"]));
    }
}

#[test]
fn an_old_backup_does_not_undo_what_was_done_since() {
    let world = lived_in();
    let backup = export(&world, &[]);
    let id = world.assets().into_iter().find(|asset| asset.held).unwrap().id.0;
    world.ttse(&["disable", &id]);
    assert_eq!(import(&world, backup), Ok(json!({"added": {}, "differing": 1, "refused": 0, "waiting": 0})));
    assert_eq!(world.texts(Status::Disabled), ["Orders ship on Mondays"]);
}

#[test]
fn where_all_needs_approval_only_what_a_person_wrote_or_approved_arrives_active() {
    let (trusting, careful) = (lived_in(), World::with("approval: all"));
    let learned = trusting.texts(Status::Active).len() - 1;
    let imported = import(&careful, export(&trusting, &[])).unwrap();
    assert_eq!(careful.texts(Status::Active), ["Orders ship on Mondays"]);
    assert!(learned > 0 && imported["waiting"] == learned && careful.texts(Status::Proposed).len() == learned);
    assert!(!careful.prompt("List the orders").contains("total"));

    let proposed = careful.assets().into_iter().filter(|asset| asset.status == Status::Proposed);
    for (asset, decision) in proposed.zip(["approve", "reject"]) {
        careful.ttse(&[decision, &asset.id.0]);
    }
    let restored = World::with("approval: all");
    assert_eq!(import(&restored, export(&careful, &[])).unwrap()["waiting"], 0);
    assert_eq!((restored.assets(), restored.texts(Status::Active).len()), (careful.assets(), 2));
}

#[test]
fn a_file_is_read_however_an_editor_saved_it() {
    let old = lived_in();
    let file = export(&old, &[]);
    let indented = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&file).unwrap()).unwrap();
    for saved in [format!("\u{feff}{}\r\n", file.replace('\n', "\r\n\r\n")), indented] {
        let new = World::default();
        import(&new, saved).unwrap();
        assert_eq!(rows(&new), rows(&old));
    }
}

#[test]
fn a_bad_file_changes_nothing_and_its_fault_is_named() {
    let (file, new) = (export(&lived_in(), &[]), World::default());
    let before = rows(&new);
    let bad: [(Vec<u8>, &str); 8] = [
        (file.trim_end().trim_end_matches(']').into(), "cut short"),
        (Vec::new(), "empty"),
        (file.replace("\\\"held\\\":true", "\\\"held\\\":7").into(), "its body cannot be read"),
        (file.replace("{\"versions\"", "{\"visions\"").into(), "no such table, in a row of \"visions\" at line"),
        (file.replace("\"ended_at\":", "\"ended\":").into(), "no such column"),
        (file.replace("\"ttse_bank\":1", "\"ttse_bank\":99").into(), "upgrade ttse"),
        (r#"{"facts": []}"#.into(), "ttse learn"),
        (format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
    ];
    for (file, fault) in bad {
        let error = import(&new, file).unwrap_err();
        assert!(error.contains(fault), "{error}");
        assert_eq!(rows(&new), before);
    }
}

#[test]
fn an_export_replaces_a_file_only_when_told_to() {
    let world = lived_in();
    std::fs::write(world.path("notes.json"), "mine").unwrap();
    assert!(!world.run(&["export", "notes.json"]).status.success());
    assert_eq!(std::fs::read_to_string(world.path("notes.json")).unwrap(), "mine");
    assert_eq!(world.ttse(&["export", "notes.json", "--force"])["episodes"], 2);
    assert_eq!(std::fs::read_to_string(world.path("notes.json")).unwrap(), export(&world, &[]));
}
