//! A clock that jumps forwards or back.

use ttse_plugin::asset::Status;
use ttse_tests::worker::end;

use super::*;

/// A worker whose clock is off by so much looks at `orders`, and finds this column.
fn look_with_clock(world: &World, offset: &str, column: &str) -> String {
    let mut worker =
        Worker::of(under(&["faketime", "-m", "--exclude-monotonic", "-f", offset], world.command(&["stdio"])));
    worker.begin(column);
    worker.result(column, "DESCRIBE orders", &format!("[('id', 'int'), ('{column}', 'text')]"));
    worker.result(column, &format!("SELECT {column} FROM orders"), "[]");
    worker.send(end(column));
    worker.stop()
}

#[test]
fn when_the_clock_jumps_and_comes_back_the_latest_look_wins_and_nothing_ages() {
    for offset in ["+900d", "-900d"] {
        let world = World::with("dream_interval: 1\ndream_min_hours: 0");
        let task = world.task("Count the buyers");
        task.sql("SELECT name FROM buyers", Ok("[]"));
        task.end(1.0);
        assert_eq!(look_with_clock(&world, offset, "wrongly_dated") + &look_with_clock(&world, "+0", "latest"), "");

        world.ttse(&["dream"]);
        let active = world.texts(Status::Active).join("\n");
        assert!(active.contains("id, latest") && active.contains("buyers has columns: name"), "{offset}: {active}");
        let kept = |ledger: &mut ttse_plugin::bank::Ledger| {
            ledger.query("SELECT id FROM episodes WHERE body IS NOT NULL", &[], Ok)
        };
        assert_eq!(world.rail.bank().unwrap().read(kept).unwrap().len(), 3);
    }
}

#[test]
fn tasks_that_waited_while_the_clock_was_set_back_are_learned_in_their_true_order() {
    let server = ttse_tests::postgres::Postgres::start();
    let world = World::at(server.new_bank(), "", Default::default());
    server.order("stop");
    look_with_clock(&world, "+3h", "earlier");
    look_with_clock(&world, "+0", "latest");
    server.order("start");
    eventually(|| learned(&world).len() == 2);
    assert!(world.prompt("orders").contains("id, latest"));
}
