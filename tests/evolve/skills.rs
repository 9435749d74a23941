//! The skill engine, and a skill at work in a task.

use ttse_tests::stand_in::{Reply, StandIn};

use super::*;

#[test]
fn eight_runs_in_six_ways_become_one_skill_of_three_steps() {
    let world = World::default();
    let ways: [(&[&str], f64); 8] = [
        (&MOVE, 1.0),
        (&["search_faq", "move_appointment"], 0.0),
        (&["list_slots", "move_appointment"], 1.0),
        (&["find_patient", "get_invoice", "search_faq", "list_slots", "move_appointment"], 1.0),
        (&MOVE, 1.0),
        (&["find_patient", "move_appointment"], 0.0),
        (&["list_slots", "move_appointment"], 1.0),
        (&["search_faq"], 0.0),
    ];
    for (number, (way, score)) in ways.into_iter().enumerate() {
        moving(&world, number).does(way).end(score);
    }

    let [skill] = &proposals(&world)[..] else { panic!("{:?}", proposals(&world)) };
    assert_eq!(calls(skill), MOVE);
    assert!(text(&skill["text"]).contains("1. If needed, call `find_patient`"));
    assert_eq!(
        (&skill["recorded"]["result"], &skill["checked"]),
        (&json!("passed"), &json!("against recordings only"))
    );
}

#[test]
fn a_skill_says_where_each_argument_comes_from_and_how_it_has_failed() {
    let world = World::default();
    for number in 0..6 {
        let visit = moving(&world, number).does(&MOVE[..2]);
        let taken =
            json!({"appointment_id": format!("A-7000{number}"), "slot_id": format!("S1-7000{number}"), "notify": true});
        visit.task.call(
            "move_appointment",
            taken,
            Err(&format!("slot S1-7000{number} is held for {}", NAMES[number % 5])),
        );
        visit.does(&MOVE[2..]).end(1.0);
    }

    let skill = text(&proposals(&world)[0]["text"]).to_owned();
    for part in [
        "`patient_id` from the user",
        "`slot_id` from `slots` of `list_slots`",
        "`notify` set to `true`",
        "Checkpoint: `status` is `moved`",
        "can fail with \"slot ? is held for ?\". It worked once `slot_id` was corrected",
    ] {
        assert!(skill.contains(part), "{part}: {skill}");
    }
}

#[test]
fn forty_mixed_runs_give_a_skill_for_each_kind_of_task_and_no_patients_details() {
    let world = World::default();
    for number in 0..40 {
        let score = f64::from(number % 7 != 0);
        let wander: &[&str] = if number % 5 == 0 { &["search_faq"] } else { &[] };
        match number % 4 {
            0 | 1 => moving(&world, number).does(wander).does(&MOVE).end(score),
            2 => {
                let visit = visit(&world, "renew my prescription", number).does(&["find_patient", "get_prescription"]);
                visit.task.call("think", json!({"thought": "and the other one"}), Ok(""));
                let other = json!({"prescription_id": format!("RX2-{}", 70_000 + number)});
                visit.task.call("get_prescription", other, Ok(r#"{"refills": 0}"#));
                visit.does(&["renew_prescription"]).end(score)
            }
            _ => {
                let way = ["verify_identity", "get_invoice", "refund_invoice"];
                visit(&world, "refund the bill that was charged twice", number).does(wander).does(&way).end(score)
            }
        };
    }

    let found = proposals(&world);
    let skill = |name: &str| found.iter().find(|skill| skill["name"] == name).unwrap();
    assert_eq!(found.len(), 3, "{found:#?}");
    assert_eq!(calls(skill("refund-invoice")), ["verify_identity", "get_invoice", "refund_invoice"]);
    assert!(text(&skill("renew-prescription")["text"]).contains("Repeat it for each item in `prescriptions`"));
    let all = found.iter().map(|skill| text(&skill["text"]).to_lowercase()).collect::<String>();
    assert!(!all.contains("700") && NAMES.iter().all(|name| !all.contains(&name.to_lowercase())), "{all}");

    found.iter().for_each(|skill| drop(world.ttse(&["approve", text(&skill["id"])])));
    for (request, name) in [("I was charged twice", "refund-invoice"), ("Can you renew it?", "renew-prescription")] {
        let prompt = world.prompt(request);
        assert!(prompt.contains(name) && prompt.matches("Skill ").count() == 1, "{request}: {prompt}");
    }
    assert_eq!(world.prompt("Where can I park?"), "");
}

#[test]
fn runs_without_scores_still_give_a_skill_marked_as_unverified() {
    let world = World::default();
    (0..6).for_each(|number| drop(moving(&world, number).does(&MOVE).end(None)));
    let skill = &proposals(&world)[0];
    assert!(skill["outcome_unverified"] == true && text(&skill["text"]).contains("Outcome unverified"));

    move_appointments(&world, 6..12);
    let [verified] = &proposals(&world)[..] else { panic!("one proposal") };
    assert_eq!((&verified["id"], &verified["outcome_unverified"]), (&skill["id"], &json!(false)));
}

#[test]
fn failures_or_one_conversation_are_no_ground_for_a_skill() {
    let world = World::default();
    for number in 0..6 {
        moving(&world, number).does(&MOVE).end(0.0);
        let (query, scope) = ("Move my appointment".into(), Scope::workspace(WORKSPACE));
        let task = world.begin(PreTask { query, scope, conversation: Some("one".into()), ..PreTask::default() });
        Visit { task, number }.does(&MOVE).end(1.0);
    }
    assert_eq!(proposals(&world), [] as [Value; 0]);
}

#[test]
fn a_chinese_desk_gets_a_valid_skill_that_chinese_requests_find() {
    let world = World::default();
    for (number, name) in ["王伟", "王伟", "王伟", "王伟", "王伟", "李娜"].into_iter().enumerate() {
        let task = world.task(&format!("我是{name}，请帮我取消预约"));
        task.call("查询预约", json!({"姓名": name}), Ok(&format!(r#"{{"编号": "Y-9000{number}"}}"#)));
        task.call("取消预约", json!({"编号": format!("Y-9000{number}")}), Ok(r#"{"status": "cancelled"}"#));
        task.end(1.0);
    }
    let skill = &proposals(&world)[0];
    assert!(!text(&skill["text"]).contains(['王', '伟']), "{}", text(&skill["text"]));
    world.ttse(&["approve", text(&skill["id"])]);
    assert!(world.prompt("取消明天的预约").contains("2. Call `取消预约`"));
}

#[test]
fn a_skipped_step_and_a_failed_checkpoint_each_get_a_note() {
    let world = World::default();
    active_skill(&world);
    assert_eq!(MOVE.map(|tool| moving(&world, 7).does(&MOVE).call(tool)), ["", "", ""]);

    let hasty = moving(&world, 8).does(&MOVE[..1]);
    assert!(hasty.call("move_appointment").contains("step 2 (list_slots) before this one, and that was skipped"));
    let note = moving(&world, 9).does(&MOVE[..2]).gets("move_appointment", Ok(r#"{"status": "waitlisted"}"#));
    assert!(note.contains("checkpoint of step 3") && note.contains("`status` is `moved`"), "{note}");
}

#[test]
fn evolving_again_changes_nothing_and_a_dream_evolves_too() {
    let world = World::default();
    move_appointments(&world, 0..6);
    assert_eq!(world.ttse(&["dream"])["proposed"].as_array().unwrap().len(), 1);
    move_appointments(&world, 6..9);
    let again = world.ttse(&["evolve"]);
    assert_eq!((&again["proposed"], &again["proposals"][0]["version"]), (&json!([]), &json!(1)));
}

#[test]
fn a_model_adds_only_the_rules_that_quote_their_evidence_and_name_nobody() {
    let rules = json!([
        {"rule": "When the visit is a follow-up, keep the same doctor.", "quote": "wanted the same doctor"},
        {"rule": "When in doubt, waive the fee.", "quote": "fees are always waived"},
        {"rule": "When Quillan calls, keep the doctor.", "quote": "wanted the same doctor"},
    ]);
    let model =
        StandIn::new(move |_| Reply::says(json!({"description": "Moves a visit to a free slot.", "rules": rules})));
    let world = World::default();
    move_appointments(&world, 0..6);
    let failed = moving(&world, 6).does(&MOVE).end(1.0);
    world.ttse(&["feedback", &failed, "--score", "0", "--comment", "She wanted the same doctor"]);
    let config = format!("ttse: {{spool_dir: bank, llm: {{base_url: '{}', model: stand-in}}}}", model.url());
    std::fs::write(world.path("with-model.yaml"), config).unwrap();

    let evolution = world.ttse(&["evolve", "--config", "with-model.yaml", "--bank", &world.bank()]);
    let skill = text(&evolution["proposals"][0]["text"]);
    assert!(
        skill.contains("Moves a visit to a free slot. Use when") && skill.contains("keep the same doctor"),
        "{skill}"
    );
    assert!(!skill.contains("waive") && !skill.contains("Quillan"), "{skill}");
    world.ttse(&["evolve", "--config", "with-model.yaml", "--bank", &world.bank()]);
    assert_eq!(model.asked().len(), 1);
}

#[test]
fn a_skill_that_breaks_the_ontology_is_never_proposed() {
    let world = World::default();
    move_appointments(&world, 0..6);
    std::fs::write(world.path("pack.json"), identity_pack()).unwrap();
    std::fs::write(world.path("ruled.yaml"), "ttse: {spool_dir: bank, ontology: {packs: [pack.json]}}").unwrap();

    let evolution = world.ttse(&["evolve", "--config", "ruled.yaml", "--bank", &world.bank()]);
    assert_eq!(evolution["proposals"], json!([]));
    assert!(text(&evolution["refused"][0]["reason"]).contains("clinic/identity"), "{evolution}");
}
