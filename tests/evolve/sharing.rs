//! SKILL.md files, out and in.

use std::fs;

use super::*;

const WRITTEN: &str = "---\nname: renew-prescription\ndescription: Renews a prescription\nlicense: MIT\n---\n\n\
    1. Call `find_patient`.\n2. Ask how they are.\n3. Call `renew_prescription`.\n   Checkpoint: `status` is `renewed`.\n";

fn import(world: &World, file: &str) -> Value {
    fs::create_dir_all(world.path("in/renew-prescription")).unwrap();
    fs::write(world.path("in/renew-prescription/SKILL.md"), file).unwrap();
    world.ttse(&["skill", "import", "in", "--workspace", WORKSPACE])[0].take()
}

#[test]
fn an_exported_skill_works_the_same_in_another_bank() {
    let (world, other) = (World::default(), World::default());
    active_skill(&world);
    world.ttse(&["skill", "export", "out"]);
    let file = world.path("out/move-appointment/SKILL.md");
    assert!(fs::read_to_string(&file).unwrap().starts_with("---\nname: move-appointment\ndescription: "));

    let imported = other.ttse(&["skill", "import", file.to_str().unwrap(), "--workspace", WORKSPACE])[0].take();
    assert!(imported["recorded"]["result"] == "inconclusive" && !is_told_the_skill(&other));
    other.ttse(&["approve", text(&imported["id"])]);
    assert_eq!(moving(&other, 1).task.recall.prompt, moving(&world, 1).task.recall.prompt);

    fs::write(&file, "somebody's work").unwrap();
    assert!(refusal(&world, &["skill", "export", "out"]).contains("--force"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "somebody's work");
}

#[test]
fn a_written_skill_is_verified_like_a_distilled_one_however_it_was_saved() {
    let world = World::default();
    let skill = import(&world, WRITTEN);
    assert_eq!(import(&world, &format!("\u{feff}\r\n{}", WRITTEN.replace('\n', "\r\n"))), skill);
    world.ttse(&["approve", text(&skill["id"])]);
    let note = visit(&world, "renew my prescription", 1).gets("renew_prescription", Ok("status: on hold"));
    assert!(note.contains("step 1 (find_patient)") && note.contains("checkpoint of step 3"), "{note}");
    assert_eq!(import(&world, &WRITTEN.replace("how they are", "for their weight"))["replaces"], skill["id"]);
}

#[test]
fn a_file_that_is_no_skill_is_refused_with_its_cause() {
    let world = World::default();
    for (file, cause) in [
        ("# Notes".to_owned(), "between two lines of `---`"),
        (WRITTEN.replace("name: renew-", "name: Renew "), "lower-case letters"),
        (WRITTEN.replace("description:", "summary:"), "description"),
        (WRITTEN.repeat(1_000), "longer than"),
    ] {
        fs::write(world.path("SKILL.md"), file).unwrap();
        let message = refusal(&world, &["skill", "import", "SKILL.md"]);
        assert!(message.contains("SKILL.md: ") && message.contains(cause), "{message}");
    }
    assert_eq!(world.assets(), []);
}

#[test]
fn a_shared_skill_carries_no_evidence_secrets_or_records() {
    let world = World::default();
    let id = active_skill(&world);
    let shared = world.ttse(&["skill", "share", &id, "--workspace", "branch", "--user", "desk-2"]);
    let shown = world.ttse(&["show", text(&shared["id"])]);
    assert_eq!(shown["scope"], json!({"workspace": "branch", "user": "desk-2"}));
    assert_eq!((&shown["status"], &shown["evidence"], &shown["support"]), (&json!("proposed"), &json!([]), &json!(0)));

    let secret = format!("sk-{}", "a1B2c3D4".repeat(5));
    let written = import(&world, &format!("{WRITTEN}\nUse the key {secret}, as for patient P-70001.\n"));
    assert!(!text(&written["text"]).contains(&secret));
    assert!(refusal(&world, &["skill", "share", text(&written["id"]), "--workspace", "branch"]).contains("P-70001"));
}

#[test]
fn the_name_of_a_standard_is_no_record() {
    let world = World::default();
    let skill = import(&world, &format!("{WRITTEN}\nWrite dates as in ISO-8601 or RFC3339.\n"));
    assert_eq!(world.ttse(&["skill", "share", text(&skill["id"]), "--workspace", "branch"])["status"], "proposed");
}
