use ttse_plugin::asset::Status;

use super::*;

const RENAMED: &str = r#"[["amount", "int"], ["placed_on", "text"], ["buyer_id", "int"]]"#;

fn columns_fact(world: &World) -> ttse_plugin::asset::Asset {
    world.assets().into_iter().find(|asset| asset.text.starts_with("Table orders has columns")).unwrap()
}

#[test]
fn a_failure_on_a_promised_name_doubts_the_fact_at_once_and_says_how_to_settle_it() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    let note = task.sql("SELECT sum(total) FROM orders", Err("no such column: total"));
    assert_has(&note, "Table orders used to have the column total");
    assert_has(&note, "`DESCRIBE orders` would show what it has now");
    // The task is still running.
    assert_lacks(&world.prompt("What did we sell last week? Sum the orders"), "placed_on");
    assert_eq!(columns_fact(&world).status, Status::Doubted);
    assert!(!warns(&task, "SELECT sum(amount) FROM orders"));
}

#[test]
fn fresh_evidence_replaces_a_doubted_fact_and_history_keeps_the_old_one() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    task.sql("SELECT sum(total) FROM orders", Err("no such column: total"));
    task.sql("DESCRIBE orders", Ok(RENAMED));
    task.sql("SELECT sum(amount) FROM orders", Ok("[(9,)]"));
    task.end(1.0);
    let prompt = world.prompt("What did we sell last week? Sum the orders");
    assert_has(&prompt, "columns: amount, placed_on, buyer_id\n");
    assert_lacks(&prompt, "total");
    let shown = world.ttse(&["show", &columns_fact(&world).id.0]);
    let history: Vec<_> =
        shown["versions"].as_array().unwrap().iter().map(|version| version["status"].as_str().unwrap()).collect();
    assert_eq!(history, ["active", "doubted", "active"]);
    assert_has(shown["versions"][0]["text"].as_str().unwrap(), "total");
}

#[test]
fn a_new_name_that_works_settles_a_doubt_without_a_look_up() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    task.sql("SELECT sum(total) FROM orders", Err("no such column: total"));
    task.sql("SELECT sum(amount) FROM orders", Ok("[(9,)]"));
    task.end(1.0);
    assert_has(&world.prompt("Sum the orders"), "columns: placed_on, buyer_id, amount (and maybe others)");
}

#[test]
fn the_same_look_up_again_restores_a_doubted_fact() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    task.sql("SELECT total FROM orders", Err("no such column: total"));
    task.end(None);
    describe(world.task("Check the orders"), "orders", &["total", "placed_on", "buyer_id"]);
    assert_has(&world.prompt("Sum the orders"), "columns: total, placed_on, buyer_id\n");
    assert!(!warns(&world.task("Sum the orders"), "SELECT total FROM orders"));
}

#[test]
fn a_different_look_up_replaces_the_fact_inside_the_task() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    assert_has(&task.call("describe_table", json!({"table": "Orders"}), Ok(RENAMED)), "no longer has total");
    assert!(warns(&task, "SELECT total FROM orders"));
    assert_eq!(columns_fact(&world).text, "Table orders has columns: amount, placed_on, buyer_id");
}

#[test]
fn partial_output_adds_names_and_never_removes_them() {
    let world = world_with_orders();
    let task = world.task("Check the orders");
    task.sql("SHOW COLUMNS FROM orders LIKE 'p%'", Ok("[('placed_on', 'text'), ('paid_on', 'text')]"));
    task.sql("DESCRIBE orders", Ok("total | int\n... (output truncated)"));
    task.sql("DESCRIBE orders", Ok("[('total', 'int'), ('placed_o"));
    task.end(None);
    assert_eq!(
        columns_fact(&world).text,
        "Table orders has columns: total, placed_on, buyer_id, paid_on (and maybe others)"
    );
}

#[test]
fn an_error_about_something_else_doubts_nothing() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    task.sql("SELECT total FROM refunds", Err("no such column: total"));
    task.sql("SELECT x.total FROM orders o", Err("no such column: x.total"));
    task.sql("SELECT total FROM orders, quotes", Err("ambiguous column name: total"));
    task.sql("SELECT total FROM orders", Err("Lock wait timeout exceeded on 'total'"));
    task.sql("SELECT total(total) FROM orders", Err("function total(integer) does not exist"));
    task.end(0.0);
    assert_eq!((columns_fact(&world).status, columns_fact(&world).version), (Status::Active, 1));
}

#[test]
fn a_slow_tasks_old_evidence_does_not_undo_a_correction() {
    let world = world_with_orders();
    let slow = world.task("Check the orders");
    slow.sql("DESCRIBE orders", Ok(r#"[["total", "int"], ["placed_on", "text"], ["buyer_id", "int"]]"#));
    slow.sql("SELECT total FROM orders", Ok("[]"));
    describe(world.task("Check the orders"), "orders", &["amount", "placed_on", "buyer_id"]);
    slow.end(1.0);
    assert_eq!(columns_fact(&world).text, "Table orders has columns: amount, placed_on, buyer_id");
}

#[test]
fn a_table_that_is_gone_takes_its_columns_with_it() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    assert_has(&task.sql("SELECT total FROM orders", Err("no such table: orders")), "in doubt");
    task.end(None);
    assert_lacks(&world.prompt("Sum the orders"), "placed_on");
}

#[test]
fn a_file_that_moved_doubts_its_folder_through_another_tool() {
    let world = World::default();
    let task = world.task("Read the rates");
    task.call("list_dir", json!({"path": "/srv/data"}), Ok("rates.csv\nnotes.md"));
    task.call("read_file", json!({"path": "/srv/data/rates.csv"}), Ok("1"));
    task.end(1.0);
    let note = world.task("Read the rates").shell(
        "head -3 /srv/data/rates.csv",
        Err("head: cannot open '/srv/data/rates.csv' for reading: No such file or directory"),
    );
    assert_has(&note, r#"`list_dir {"path":"/srv/data"}` would show"#);
}
