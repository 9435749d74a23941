//! The attribution gate, and the one layer that then changes. The demo's tests run its measurement.

use super::*;

fn blame(world: &World, task: &str) -> String {
    text(&world.ttse(&["attribution", task])["blame"]).to_owned()
}

fn fails_at_the_move(world: &World, number: usize, error: &str) -> String {
    let visit = moving(world, number).does(&MOVE[..2]);
    visit.gets("move_appointment", Err(error));
    visit.end(0.0)
}

#[test]
fn a_lacking_step_is_proposed_while_the_old_skill_stays_in_use() {
    let world = World::default();
    let old = active_skill(&world);
    let task = fails_at_the_move(&world, 7, "the patient's identity has not been verified");
    assert_eq!(blame(&world, &task), "skill");

    let [change] = &proposals(&world)[..] else { panic!("one proposal") };
    let (new, steps) = (text(&change["id"]), text(&change["text"]));
    assert!(steps.contains("3. Call `verify_identity`") && steps.contains("4. Call `move_appointment`"), "{steps}");
    assert_eq!((text(&change["replaces"]), status(&world, &old).as_str()), (old.as_str(), "active"));

    world.ttse(&["approve", new]);
    assert!(moving(&world, 8).task.recall.prompt.contains("verify_identity"));
    assert_eq!((status(&world, &old).as_str(), proposals(&world).len()), ("retired", 0));
    world.ttse(&["rollback", new]);
    assert!(is_told_the_skill(&world) && !moving(&world, 9).task.recall.prompt.contains("verify_identity"));
}

#[test]
fn causes_outside_change_nothing_however_often_they_strike() {
    let world = World::default();
    let id = active_skill(&world);
    let errors = ["503 Service Unavailable", "this endpoint is deprecated", "slot not found", "E_WEIRD"];
    let blames: Vec<String> = (0..12).map(|at| blame(&world, &fails_at_the_move(&world, at, errors[at / 3]))).collect();
    assert_eq!(blames, [&["external"; 9][..], &["weak"; 3]].concat());
    let skill = world.ttse(&["show", &id]);
    assert_eq!((&skill["status"], &skill["conflict"], proposals(&world).len()), (&json!("active"), &json!(0), 0));
}

#[test]
fn a_skill_that_starts_doing_harm_is_doubted_and_put_before_a_person() {
    let world = World::default();
    let id = active_skill(&world);
    let blames: Vec<String> = (0..3).map(|at| blame(&world, &moving(&world, at).does(&MOVE).end(0.0))).collect();
    assert_eq!(blames, ["weak", "weak", "skill"]);
    assert!(!is_told_the_skill(&world));
    assert!(text(&proposals(&world)[0]["reason"]).contains("the last 3 tasks that followed it failed"));
    assert!(refusal(&world, &["enable", &id]).contains("ttse approve"));
}

#[test]
fn late_feedback_runs_the_gate_again_and_takes_back_the_tasks_support() {
    let world = World::default();
    let id = active_skill(&world);
    let support = || world.ttse(&["show", &id])["support"].as_u64().unwrap();
    let (before, task) = (support(), moving(&world, 7).does(&MOVE).end(1.0));
    assert_eq!((support(), world.ttse(&["attribution", &task])), (before + 1, Value::Null));
    world.ttse(&["feedback", &task, "--score", "0"]);
    assert_eq!((support(), blame(&world, &task).as_str()), (before, "weak"));
}

#[test]
fn a_stale_fact_is_charged_to_memory_unless_an_outage_struck_too() {
    for (outage, expected) in [(false, "memory"), (true, "ambiguous")] {
        let world = World::default();
        let task = world.task("What are the fees of visits?");
        task.sql("DESCRIBE visits", Ok("Field|Type\nroom|text\nfee|int"));
        task.sql("SELECT fee FROM visits", Ok("30"));
        task.end(None);

        let task = world.task("What are the fees of visits?");
        task.sql("SELECT fee FROM visits", Err("no such column: fee"));
        outage.then(|| task.call("send_report", json!({}), Err("request timed out")));
        let id = task.id.clone();
        task.end(0.0);
        assert_eq!(blame(&world, &id), expected);
        assert!(!world.prompt("What are the fees of visits?").contains("room, fee"));
    }
}
