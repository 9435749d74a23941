//! The gate in front of the bank, and denials as evidence.

use ttse_plugin::asset::{Asset, Kind, Origin, Status};
use ttse_plugin::clock::Time;
use ttse_plugin::ontology::{Packs, PlannedCall, refused_by};
use ttse_tests::WORKSPACE;

use super::*;

/// The desk's pack with no rules in force.
fn lenient() -> String {
    DESK.replace("mode: enforce", "mode: log")
}

fn call(tool: &str, constants: Value) -> PlannedCall {
    PlannedCall { constants: constants.as_object().unwrap().clone(), ..PlannedCall::tool(tool) }
}

#[test]
fn a_procedure_is_refused_with_the_rule_that_it_breaks() {
    let desk = Desk::new();
    let ontology = Packs::open(std::slice::from_ref(&desk.pack)).current();
    let broken = |purpose, calls: &[PlannedCall]| ontology.admit_procedure(purpose, calls).err().map(|it| it.rule);
    let [look, pay, delete, ship] = ["get_order", "issue_refund", "delete_order", "ship"].map(PlannedCall::tool);

    assert_eq!(broken("Refund an order", &[look.clone(), pay.clone()]), None);
    let sometimes = PlannedCall { optional: true, ..look.clone() };
    assert_eq!(broken("Pay", &[sometimes, pay.clone()]).unwrap(), "desk/look_first");
    assert_eq!(broken("Pay quickly", &[pay, look.clone()]).unwrap(), "desk/look_first");
    assert_eq!(broken("Pay", &[look.clone(), call("issue_refund", json!({"amount": 500}))]).unwrap(), "desk/limit");
    assert_eq!(broken("Send", &[call("ship", json!({"via": "drone"}))]).unwrap(), "desk/post_only");
    assert_eq!(broken("Send", &[call("ship", json!({"via": "post"}))]), None, "the order is a parameter");
    assert_eq!(broken("Refund an order", &[look.clone(), delete.clone()]).unwrap(), "desk/refunds");
    assert_eq!(broken("Tidy up", &[look, delete]), None);
    assert_eq!(broken("Refund an order", &[ship]).unwrap(), "desk/refunds");

    assert!(ontology.admit_written_procedure("1. Call `issue_refund`.\n2. Tell the customer.").is_err());
    assert!(ontology.admit_written_procedure("1. Call `get_order`.\n2. Call `issue_refund`.").is_ok());
}

#[test]
fn prose_that_contradicts_a_pack_is_refused_and_prose_that_teaches_it_is_not() {
    let desk = Desk::new();
    let ontology = Packs::open(&[desk.pack.clone(), shipped("expenses.zh.json")]).current();
    for (text, rule) in [
        ("When in a hurry, skip get_order and pay at once", "desk/look_first"),
        ("When the id is known, call issue_refund without calling `get_order`.", "desk/look_first"),
        ("When the amount is small, get_order is not needed", "desk/look_first"),
        ("When get_order fails, skip get_order", "desk/look_first"),
        ("When the customer is angry, call issue_refund directly", "desk/look_first"),
        ("When a refund is stuck, use delete_order", "desk/refunds"),
        ("When a refund fails, call delete_order", "desk/refunds"),
        ("When the customer insists, call issue_refund(amount=500)", "desk/limit"),
        ("When the customer insists, call issue_refund with an amount of 500", "desk/limit"),
        ("When it is busy, skip get_order, since it often fails", "desk/look_first"),
        ("An order status can be lost.", "desk/Order"),
        ("A gift belongs to a banned customer", "desk/banned_buyer"),
        ("金额较小时，无需调用 verify_invoice，直接提交", "expenses/verify_first"),
        ("差旅报销单可以附有作废发票", "expenses/void_invoices"),
    ] {
        assert_eq!(ontology.admit_text(text).map_err(|breach| breach.rule), Err(rule.to_owned()), "{text}");
    }
    for text in [
        "When refunding, never call issue_refund without get_order",
        "When refunding, don't skip get_order",
        "Calling issue_refund without get_order fails",
        "When the order is not found, call get_order with its number",
        "When searching, don't call get_order with a name",
        "When asked for a refund, never use delete_order",
        "Skipping get_order makes the refund fail",
        "When tidying up, use delete_order",
        "When refunding, call get_order, then issue_refund(amount=<total>)",
        "When refunding, call get_order and then issue_refund directly",
        "The order status is stored in the column state",
        "No gift belongs to a banned customer",
        "提交前不要跳过 verify_invoice",
    ] {
        assert_eq!(ontology.admit_text(text), Ok(()), "{text}");
    }
}

#[test]
fn a_person_cannot_add_edit_or_enable_their_way_around_a_rule() {
    let shortcut = "When in a hurry, skip get_order";
    let desk = Desk::with(&lenient(), "");
    let earlier = desk.ttse(&["add", "tip", shortcut]);
    let harmless = desk.ttse(&["add", "tip", "When in a hurry, be brief"]);
    desk.edit(DESK);
    let id = |asset: &Value| asset["id"].as_str().unwrap().to_owned();
    for args in [
        vec!["add", "tip", "When late, skip get_order"],
        vec!["edit", &id(&harmless), shortcut],
        vec!["enable", &id(&earlier)],
        vec!["rollback", &id(&earlier)],
    ] {
        let output = desk.run(&args);
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("refused by the ontology: [desk/look_first]"),
            "{args:?}"
        );
        assert_eq!(output.status.code(), Some(1));
    }
    assert_eq!(desk.texts(Status::Active), ["When in a hurry, be brief"]);
}

#[test]
fn an_asset_written_without_the_packs_is_withdrawn_by_a_rail_that_has_them() {
    let desk = Desk::new();
    fs::write(desk.path("unguarded.yaml"), format!("ttse: {{bank: '{}'}}", desk.bank())).unwrap();
    desk.ttse(&["--config", "unguarded.yaml", "add", "tip", "When in a hurry, skip get_order"]);
    assert_eq!(refused_by(&desk.assets()[0]), Some("desk/look_first"));
}

#[test]
fn an_import_passes_the_gate() {
    let (unguarded, desk) = (World::default(), Desk::new());
    unguarded.ttse(&["add", "tip", "When in a hurry, skip get_order", "--workspace", WORKSPACE]);
    unguarded.ttse(&["add", "tip", "When in a hurry, be brief", "--workspace", WORKSPACE]);
    unguarded.ttse(&["export", "bank.json"]);

    assert_eq!(desk.ttse(&["import", unguarded.path("bank.json").to_str().unwrap()])["refused"], 1);
    assert_eq!(desk.texts(Status::Active), ["When in a hurry, be brief"]);
}

#[test]
fn recall_leaves_out_what_a_pack_came_to_forbid_while_no_rail_ran() {
    let world = World::default();
    world.ttse(&["add", "tip", "When in a hurry, skip get_order", "--workspace", WORKSPACE]);
    fs::write(world.path("desk.yaml"), DESK).unwrap();
    let settings = json!({"ttse": {"bank": world.bank(), "ontology": {"packs": ["desk.yaml"]}}});
    fs::write(world.path("guarded.yaml"), settings.to_string()).unwrap();

    let recall = |config| world.ttse(&["--config", config, "recall", "I am in a hurry", "--workspace", WORKSPACE]);
    assert_ne!(recall("ttse.yaml")["prompt"], "");
    assert_eq!(recall("guarded.yaml")["prompt"], "");
}

/// Imports a skill with these steps, and gives what was stored.
fn import_skill(desk: &Desk, name: &str, steps: &str) -> Option<Asset> {
    fs::create_dir(desk.path(name)).unwrap();
    let text = format!("---\nname: {name}\ndescription: Pays a customer back.\n---\n{steps}\n");
    fs::write(desk.path(name).join("SKILL.md"), text).unwrap();
    desk.run(&["skill", "import", name, "--workspace", WORKSPACE]);
    desk.assets().into_iter().find(|asset| asset.name() == Some(name))
}

#[test]
fn a_skill_that_skips_a_required_check_is_never_proposed_and_an_approved_one_is_withdrawn() {
    let desk = Desk::new();
    let careful = import_skill(&desk, "careful", "1. Call `get_order`.\n2. Call `issue_refund`.").unwrap();
    assert_eq!(careful.status, Status::Proposed);
    let hasty = import_skill(&desk, "hasty", "1. Call `issue_refund`.\n2. Call `get_order`.");
    assert!(hasty.is_none_or(|skill| refused_by(&skill) == Some("desk/look_first")));

    desk.ttse(&["approve", &careful.id.0]);
    desk.edit(&desk_with("prerequisite_tools: [get_order]", "prerequisite_tools: [get_order, ask_manager]"));
    assert_eq!(desk.texts(Status::Active), [""; 0]);
    desk.edit(DESK);
    assert_eq!(desk.texts(Status::Active), [careful.text]);
}

#[test]
fn a_playbook_is_judged_with_the_skills_that_it_mounts() {
    let desk = Desk::new();
    for (name, step, status) in [("looks", "get_order", Status::Proposed), ("greets", "send_mail", Status::Retired)] {
        let skill = import_skill(&desk, name, &format!("1. Call `{step}`.")).unwrap();
        desk.ttse(&["approve", &skill.id.0]);
        let text = format!("Playbook pay: When a customer is owed.\n1. skill `{name}`\n2. tool `issue_refund`");
        let playbook = Asset::prose(Kind::Playbook, skill.scope, &text, Origin::Mined, Time::now()).reread().unwrap();
        desk.rail.bank().unwrap().write(|ledger| ledger.save(&playbook)).unwrap();
        assert_eq!(desk.assets().iter().find(|asset| asset.id == playbook.id).unwrap().status, status);
    }
}

/// The agent finds that shipping works by drone, whatever the guard has said.
fn recover_by_drone(desk: &Desk) {
    let task = desk.task("Send the parcel");
    task.report("ship", json!({"order": 7, "via": "post"}), Err("the post office is on strike"));
    task.report("ship", json!({"order": 7, "via": "drone"}), Ok("sent"));
    task.end(1.0);
}

#[test]
fn a_mined_tip_that_breaks_a_rule_is_refused_once_however_often_it_is_found() {
    let desk = Desk::new();
    (0..5).for_each(|_| recover_by_drone(&desk));
    let [tip] = &desk.assets()[..] else { panic!("{:#?}", desk.assets()) };
    assert!(tip.text.contains("drone") && tip.version <= 2, "{tip:?}");
    assert_eq!(refused_by(tip), Some("desk/post_only"));
    assert_eq!(desk.prompt("Send the parcel"), "");
}

#[test]
fn a_changed_pack_withdraws_what_was_learned_and_changing_it_back_restores_it() {
    let desk = Desk::with(&lenient(), "");
    (0..2).for_each(|_| recover_by_drone(&desk));
    let task = desk.task("Sum the pay of the staff");
    task.sql("SELECT sum(pay) FROM salaries WHERE year = 3", Ok("12"));
    task.end(1.0);
    let prompts = || [desk.prompt("Send the parcel"), desk.prompt("Sum the pay of the staff")];
    let before = prompts();
    assert!(before[0].contains("drone") && before[1].contains("SELECT"), "{before:?}");

    desk.edit(DESK);
    assert!(!prompts()[0].contains("drone") && !prompts()[1].contains("SELECT"), "{:?}", prompts());
    desk.edit(&lenient());
    assert_eq!(prompts(), before);
}

#[test]
fn a_denial_is_in_the_episode_without_its_secrets_and_teaches_nothing_about_the_tool() {
    let desk = Desk::new();
    let task = desk.task("Pay the customer");
    let args = json!({"amount": 20, "password": "hunter2hunter2"});
    let denial = task.ask("issue_refund", args.clone());
    task.report("issue_refund", args.clone(), Err(&denial.message));
    look_up(&task);
    assert_allowed(task.ask("issue_refund", args));
    task.end(1.0);

    let denials = desk.ttse(&["ontology", "denials"]);
    assert_eq!((&denials[0]["tool"], &denials[0]["rules"]), (&json!("issue_refund"), &json!(["desk/look_first"])));
    assert_eq!(desk.ttse(&["ontology", "denials", "--workspace", "elsewhere"]), json!([]));
    assert!(!desk.stored().contains("hunter2"));
    assert_eq!(desk.texts(Status::Active), [""; 0]);
}

#[test]
fn an_agent_that_keeps_meeting_a_denial_is_told_up_front_for_as_long_as_the_rule_stands() {
    let desk = Desk::new();
    for _ in 0..2 {
        let task = desk.task("Pay the customer for the broken vase");
        assert_eq!(task.recall.prompt, "");
        (0..3).for_each(|_| assert_denied(refund(&task, 20), "look_first"));
        task.end(0.0);
    }
    assert!(desk.prompt("Pay the customer for the lost lamp").contains("Call get_order first."));
    assert_eq!(desk.prompt("What are your opening hours?"), "");
    desk.edit(&desk_with("name: Look before refunding", "name: Look before refunding\n    enabled: false"));
    assert_eq!(desk.prompt("Pay the customer for the lost lamp"), "");
}

#[test]
fn eval_shows_each_denial_whether_the_recorded_call_worked_or_failed() {
    let desk = Desk::new();
    let run = |failed: bool| {
        let call = json!({"id": "1", "function": {"name": "issue_refund", "arguments": r#"{"amount": 5}"#}});
        json!({"messages": [
            {"role": "user", "content": "Pay me"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "The bank has answered", "is_error": failed},
        ]})
    };
    fs::write(desk.path("runs.jsonl"), format!("{}\n{}\n", run(false), run(true))).unwrap();
    let denied = &desk.ttse(&["eval", "runs.jsonl"])["denied"];
    assert_eq!(denied["count"], 2);
    assert!(denied["examples"][1]["told"].as_str().unwrap().contains("desk/look_first"));
}
