//! A score is from 0 to 1 on every way in. One on another scale is never taken for a success, or for a failure.

use serde_json::json;
use ttse_tests::console::Console;
use ttse_tests::served::Served;
use ttse_tests::worker::Worker;
use ttse_tests::{WORKSPACE, World};

fn tasks_and_scored(world: &World) -> [i64; 2] {
    let report = world.ttse(&["report"]);
    ["tasks", "scored"].map(|count| report["total"][count].as_i64().unwrap())
}

#[test]
fn a_hook_leaves_such_a_score_out_says_so_and_keeps_the_rest() {
    let world = World::default();
    let (mut worker, server) = (Worker::start(&world, &[]), Served::start(&world, &[]));
    let hooks = |task: &str, score: f64| {
        [
            json!({"hook": "pre_task", "task": task, "query": "Count the orders", "scope": {"workspace": WORKSPACE}}),
            json!({"hook": "post_task", "task": task, "score": score}),
            json!({"hook": "feedback", "task": task, "score": score, "comment": format!("A remark on {task}")}),
        ]
    };
    hooks("piped", 3.0).iter().for_each(|hook| drop(worker.send(hook.to_string())));
    hooks("posted", -1.0).iter().for_each(|hook| assert_eq!(server.post(&server.token, "/v1/hooks", hook).0, 200));
    world.task("Count the orders").end(f64::NAN);

    assert!(worker.stop().contains("the score 3 is left out"));
    assert_eq!(tasks_and_scored(&world), [3, 0]);
    assert!(world.stored().contains("A remark on piped") && world.stored().contains("A remark on posted"));
}

#[test]
fn a_person_is_told_the_range_and_gets_their_words_back() {
    let world = World::default();
    let task = world.task("Count the orders");
    let id = task.id.clone();
    task.end(None);
    let console = Console::start(world.command(&["console"]));
    let form = format!("{}/feedback", console.get(&format!("/tasks?task={id}")).header("location"));
    for score in ["3", "1.01", "-1", "NaN", "inf"] {
        console.post(&form, &[("score", score), ("comment", "Too slow")]).says(422, &["from 0 to 1", "Too slow"]);
        assert_eq!(world.run(&["feedback", &id, &format!("--score={score}")]).status.code(), Some(2));
    }
    assert_eq!(tasks_and_scored(&world), [1, 0]);
    console.post(&form, &[("score", "1")]).says(303, &[]);
    assert_eq!(tasks_and_scored(&world), [1, 1]);
}
