//! Nothing reaches an agent without a person's word on that very text.

use ttse_plugin::asset::Status;

use super::*;

#[test]
fn a_skill_is_shown_from_its_approval_until_that_is_rolled_back() {
    let world = World::default();
    let id = proposed_skill(&world);
    assert!(!is_told_the_skill(&world));
    world.ttse(&["approve", &id]);
    assert!(is_told_the_skill(&world));
    world.ttse(&["rollback", &id]);
    assert!(!is_told_the_skill(&world));
    assert!(refusal(&world, &["enable", &id]).contains("ttse approve"));
}

#[test]
fn no_other_command_makes_a_proposal_active() {
    let world = World::default();
    let id = proposed_skill(&world);
    let edited = text(&world.ttse(&["show", &id])["text"]).replace("# Move", "# Do move");
    let commands: [&[&str]; 6] = [
        &["enable", &id],
        &["disable", &id],
        &["edit", &id, &edited],
        &["rollback", &id],
        &["reject", &id],
        &["dream"],
    ];
    let mut draw = 7usize;
    for _ in 0..30 {
        draw = draw * 31 % 1_009;
        world.run(commands[draw % commands.len()]);
        assert!(world.assets().iter().all(|asset| asset.status != Status::Active), "after {:?}", commands[draw % 6]);
    }
}

#[test]
fn an_approved_skill_can_be_switched_off_and_on() {
    let world = World::default();
    let id = active_skill(&world);
    world.ttse(&["disable", &id]);
    assert!(!is_told_the_skill(&world));
    assert_eq!(proposals(&world), [] as [Value; 0]);
    world.ttse(&["enable", &id]);
    assert!(is_told_the_skill(&world));
}

#[test]
fn an_edit_needs_a_new_check_and_a_new_approval_and_changes_what_code_verifies() {
    let world = World::default();
    let id = active_skill(&world);
    let old = text(&world.ttse(&["show", &id])["text"]).to_owned();
    assert!(refusal(&world, &["edit", &id, "Just move it."]).contains("SKILL.md starts with"));

    let new = old.replace("2. Call `list_slots`", "2. If needed, call `list_slots`");
    assert_eq!(world.ttse(&["edit", &id, &new])["status"], "proposed");
    assert!(refusal(&world, &["approve", &id]).contains("changed since it was last checked"));
    assert_eq!(world.ttse(&["replay", &id])["checked"], "against recordings only");
    world.ttse(&["approve", &id]);
    assert_eq!(moving(&world, 7).does(&MOVE[..1]).call("move_appointment"), "");
}

#[test]
fn a_checkpoint_that_good_runs_would_trip_fails_its_check_and_cannot_be_approved() {
    let world = World::default();
    let id = proposed_skill(&world);
    world.ttse(&["edit", &id, &text(&world.ttse(&["show", &id])["text"]).replace("`moved`", "`booked`")]);
    assert_eq!(proposals(&world)[0]["recorded"]["result"], "failed");
    assert!(refusal(&world, &["approve", &id]).contains("checkpoints fail in runs that went well"));
}

#[test]
fn a_rejected_skill_comes_back_only_with_new_evidence() {
    let world = World::default();
    let id = proposed_skill(&world);
    world.ttse(&["reject", &id, "--reason", "not now"]);
    move_appointments(&world, 6..8);
    assert_eq!(proposals(&world), [] as [Value; 0]);
    assert!(refusal(&world, &["approve", &id]).contains("is retired"));

    move_appointments(&world, 8..12);
    assert_eq!(proposals(&world)[0]["id"], id);
}

#[test]
fn over_stdio_nobody_can_govern() {
    let world = World::default();
    let id = proposed_skill(&world);
    let reply =
        world.rail.call_json(&json!({"hook": "govern", "by": "a tool", "order": "approve", "id": id}).to_string());
    assert!(reply.contains("error"), "{reply}");
    assert_eq!(status(&world, &id), "proposed");
}

#[test]
fn with_approval_all_a_fact_waits_too_and_so_does_each_change_to_it() {
    let world = World::with("approval: all");
    let look = |columns: &str| {
        let task = world.task("How many visits are there?");
        task.sql("DESCRIBE visits", Ok(&format!("Field|Type\n{columns}")));
        task.sql("SELECT count(*) FROM visits", Ok("3"));
        task.end(None);
    };
    let is_told = |name: &str| world.prompt("How many visits are there?").contains(name);
    let columns = || proposals(&world).into_iter().find(|fact| text(&fact["text"]).contains("has columns"));
    (0..3).for_each(|_| look("room|text\nfee|int"));
    let fact = columns().unwrap();
    let id = text(&fact["id"]);
    assert!(!is_told("room") && fact["version"].as_u64() <= Some(2), "{fact}");
    assert!(refusal(&world, &["enable", id]).contains("ttse approve"));

    world.ttse(&["approve", id]);
    look("room|text\nfee|int");
    assert!(is_told("room"));
    look("ward|text\nfee|int");
    assert!(!is_told("room") && !is_told("ward"));

    world.ttse(&["reject", id]);
    look("ward|text\nfee|int");
    assert!(columns().is_none() && !is_told("ward"));
    assert_eq!(world.ttse(&["add", "fact", "Visits are free.", "--workspace", WORKSPACE])["status"], "active");
}

#[test]
fn a_rollback_never_puts_a_doubted_or_withdrawn_skill_back_into_use() {
    let world = World::default();
    let id = active_skill(&world);
    (0..3).for_each(|number| drop(moving(&world, number).does(&MOVE).end(0.0)));
    assert_eq!(status(&world, &id), "doubted");
    assert_eq!(world.ttse(&["rollback", &id])["status"], "proposed");

    let world = World::default();
    let id = active_skill(&world);
    world.ttse(&["rollback", &id]);
    assert!(refusal(&world, &["rollback", &id]).contains("no approval to undo"));
    assert!(!is_told_the_skill(&world));
    world.ttse(&["reject", &id]);
    assert_eq!(world.ttse(&["rollback", &id])["status"], "proposed");
}
