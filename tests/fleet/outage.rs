//! A database that crashes, or hangs, under running workers.

use ttse_host_api::Host;
use ttse_plugin::asset::Status;
use ttse_tests::postgres::Postgres;
use ttse_tests::worker::{Worker, eventually, result};

use super::*;

#[test]
fn while_the_database_is_down_hooks_answer_and_tasks_wait_and_afterwards_all_arrive() {
    let server = Postgres::start();
    let world = World::at(server.new_bank(), "", Host::default());
    learn_column(&world, "placed_on");
    let mut running = Worker::start(&world, &[]);
    running.consult("orders");

    server.order("stop");
    assert!(running.consult("orders").contains("id, placed_on"));
    running.begin("doubter");
    running.send(result("doubter", "SELECT placed_on FROM orders", Err("no such column: placed_on")));
    running.flush();
    assert!(!running.consult("orders").contains("id, placed_on"));
    assert!(running.run_task("before", "buyers"));

    let [mut late, mut gone] = [(); 2].map(|()| Worker::start(&world, &[]));
    let status = late.send(r#"{"hook":"hello"}"#);
    assert!(status["active"] == true && status["reason"].to_string().contains("wait on disk"), "{status}");
    assert!(late.run_task("late", "parcels") && gone.run_task("gone", "refunds"));
    assert_one_warning(&gone.stop(), "cannot be reached");
    let advice = diagnosis(world.command(&["doctor"]));
    assert!(advice.contains("Start the database") && advice.contains("not learned yet: 3"), "{advice}");

    server.order("start");
    eventually(|| learned(&world).starts_with(&["before", "gone", "late"].map(String::from)));
    eventually(|| world.texts(Status::Doubted).len() == 1 && late.consult("buyers").contains("total"));

    // A second outage soon after is the same trouble.
    server.order("stop");
    assert!(running.run_task("again", "buyers"));
    running.flush();
    server.order("start");
    eventually(|| learned(&world).contains(&"again".to_owned()));
    for worker in [running, late] {
        assert_one_warning(&worker.stop(), "cannot be reached");
    }
}

#[test]
fn a_database_that_hangs_is_given_up_on_and_a_bank_is_made_once_it_answers() {
    let server = Postgres::start();
    let world = World::at(server.new_bank(), "", Host::default());
    let mut running = Worker::start(&world, &[]);
    running.send(r#"{"hook":"hello"}"#);

    server.order("freeze");
    let unmade = World::at(server.new_bank() + "&connect_timeout=1", "", Host::default());
    learn_column(&unmade, "placed_on");
    // If each waited two seconds for its workspace, these would take ten minutes.
    for number in 0..300 {
        let asked = serde_json::json!({"hook": "consult", "query": "x", "scope": {"workspace": number.to_string()}});
        assert_eq!(running.send(asked.to_string())["prompt"], "");
    }
    assert!(running.run_task("frozen", "orders"));
    eventually(|| running.send(r#"{"hook":"hello"}"#)["reason"].to_string().contains("did not answer"));
    running.flush();

    server.order("thaw");
    eventually(|| learned(&world) == ["frozen"] && learned(&unmade).len() == 1);
    assert!(unmade.prompt("orders").contains("placed_on"));
    assert_one_warning(&running.stop(), "cannot be reached");
}
