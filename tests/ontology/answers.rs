//! What an answer must hold, and its review. The reviewers here are a stand-in for a model.

use ttse_host_api::PreAnswer;
use ttse_tests::stand_in::{Reply, StandIn};

use super::*;

fn reviewed_by(model: &StandIn) -> Desk {
    Desk::with(DESK, &format!("llm: {{base_url: '{}', model: stand-in, timeout_seconds: 2}}", model.url()))
}

fn vote(choice: &str) -> Reply {
    Reply::says(json!({"vote": choice, "reason": format!("grounds to {choice}")}))
}

fn claim(claims: Value) -> Advice {
    let desk = Desk::new();
    let claims = serde_json::from_value(claims).unwrap();
    desk.rail.pre_answer(&PreAnswer { task: desk.task("Hello").id, answer: "See the claims.".into(), claims })
}

#[test]
fn an_answer_waits_for_its_workflows_required_tools() {
    let desk = Desk::new();
    let task = desk.task("Refund it");
    assert_denied(answer(&task, "Done."), "`get_order` must succeed first");
    look_up(&task);
    assert_allowed(answer(&task, "Done."));
    assert_allowed(answer(&desk.task("Hello"), "Hello."));
}

#[test]
fn a_citation_counts_only_if_that_call_of_the_task_succeeded() {
    let desk = Desk::new();
    let task = desk.task("Write a report");
    assert!(task.call("get_order", json!({}), Err("timed out")).contains("call 1. It failed"));
    assert_eq!(look_up(&task), "Cite this result as [source:2].");
    for uncited in ["The order is paid.", "It is paid [source:1].", "It is paid [source:0] [source:3]."] {
        assert_denied(answer(&task, uncited), "out of [source:2]");
    }
    assert_denied(answer(&task, "[source:2]"), "`answer` is shorter than 12 characters");
    assert_allowed(answer(&task, "It is paid [source:2]."));
    assert_eq!(answer(&task, "It is paid [source:2] [source:9].").verdict, Verdict::Warn);
    assert_eq!(look_up(&desk.task("Hello")), "");
}

#[test]
fn a_schema_that_asks_for_structure_reads_the_answer_as_json() {
    let pack =
        desk_with("{type: string, minLength: 12}\n    requires_citations: true", "{type: object, required: [total]}");
    let desk = Desk::with(&pack, "");
    let task = desk.task("Write a report");
    assert_denied(answer(&task, "The total is 3."), "not of type \"object\"");
    assert_denied(answer(&task, r#"{"sum": 3}"#), "\"total\" is a required property");
    assert_allowed(answer(&task, "```json\n{\"total\": 3}\n```"));
}

#[test]
fn claims_inherit_closed_values_and_cardinalities() {
    let gift = |value: &str, buyers: &[&str]| {
        claim(json!([{"concept": "gift", "id": "o1", "value": value, "relations": {"buyer": buyers}}]))
    };
    assert_allowed(gift("paid", &["c1"]));
    assert_allowed(gift("paid", &["c1", "c1"]));
    assert_denied(gift("lost", &["c1"]), "Use one of: paid, shipped");
    assert_denied(gift("paid", &[]), "(exactly 1). (it has 0)");
    assert_denied(gift("paid", &["c1", "c2"]), "it has 2");
}

#[test]
fn claims_are_judged_together() {
    let order = |relation: &str, to: &str| json!({"concept": "Order", "id": "o1", "relations": {relation: [to]}});
    let other = |concept: &str| json!({"concept": concept, "id": "c1"});
    assert_allowed(claim(json!([order("buyer", "c1"), other("Customer"), {"concept": "gift", "id": "o1"}])));
    assert_denied(claim(json!([order("buyer", "c1"), order("buyer", "c2")])), "it has 2");
    assert_denied(claim(json!([order("buyer", "o1")])), "\"o1\" is no kind of Customer");
    assert_denied(claim(json!([order("buyer", "c2"), order("banned_buyer", "c1")])), "desk/banned_buyer");
    assert_denied(claim(json!([order("buyer", "c1"), other("BannedCustomer")])), "desk/banned_buyer");
    assert_denied(claim(json!([other("Robot")])), "There is no concept \"Robot\"");
    assert_denied(claim(json!([order("seller", "c1")])), "There is no relation \"seller\"");
    assert_denied(
        claim(json!([{"concept": "Customer", "id": "c1", "relations": {"buyer": ["c2"]}}])),
        "no kind of Order",
    );
}

#[test]
fn a_checkpoint_has_one_reviewer_who_sees_the_evidence_and_no_secret() {
    let model = StandIn::replying([vote("pass")]);
    let desk = reviewed_by(&model);
    let task = desk.task("A complaint. My password=hunter2hunter2");
    task.call("get_order", json!({}), Ok("status: paid, api_key=k7f3a9c2e5b8d1f4"));
    assert_allowed(answer(&task, "Sorry. Use k7f3a9c2e5b8d1f4."));
    assert_allowed(answer(&task, "Sorry. Use k7f3a9c2e5b8d1f4."));

    let [asked] = &model.asked()[..] else { panic!("asked {} times", model.asked().len()) };
    let prompt = asked.prompt();
    assert!(prompt.contains("A complaint") && prompt.contains("status: paid") && prompt.contains("Sorry"), "{prompt}");
    assert!(!prompt.contains("hunter2") && !prompt.contains("k7f3a9"), "{prompt}");
}

#[test]
fn no_model_is_asked_about_an_answer_that_code_denies() {
    let model = StandIn::replying([vote("pass")]);
    assert_denied(answer(&reviewed_by(&model).task("A complaint about a refund"), "Done."), "get_order");
    assert!(model.asked().is_empty());
}

#[test]
fn a_committee_decides_by_majority_and_a_missing_vote_never_passes() {
    let garbled = || Reply::says("Looks fine to me");
    for (votes, saying) in [
        ([vote("pass"), vote("escalate"), vote("pass")], ""),
        ([vote("pass"), vote("revise"), vote("escalate")], "Revise this answer"),
        ([vote("pass"), vote("escalate"), vote("escalate")], "awaits a person"),
        ([vote("pass"), garbled(), garbled()], "awaits a person"),
    ] {
        let model = StandIn::replying(votes);
        let advice = answer(&reviewed_by(&model).task("A complaint and a lawsuit"), "We are sorry.");
        if saying.is_empty() {
            assert_allowed(advice)
        } else {
            assert_denied(advice, saying)
        }
        assert_eq!(model.asked().len(), 3);
    }
}

#[test]
fn an_answer_is_revised_once_and_cannot_be_sent_again_until_it_passes() {
    let model = StandIn::replying([vote("revise"), vote("revise"), vote("pass")]);
    let desk = reviewed_by(&model);
    let task = desk.task("A complaint");
    assert_denied(answer(&task, "First."), "grounds to revise");
    assert_denied(answer(&task, "Second."), "awaits a person");
    assert_denied(answer(&task, "Third."), "awaits a person");
    task.say("Try again, please");
    assert_allowed(answer(&task, "Fourth."));
}

#[test]
fn a_reviewer_that_hangs_is_not_waited_for() {
    let model = StandIn::replying([Reply::Hangs]);
    assert_denied(answer(&reviewed_by(&model).task("A complaint"), "Sorry."), "awaits a person");
}

#[test]
fn without_a_model_the_answer_awaits_a_person_whose_decision_the_host_then_gets() {
    let desk = Desk::new();
    let (passed, rejected) = (desk.task("A complaint"), desk.task("A lawsuit"));
    for _ in 0..2 {
        assert_denied(answer(&passed, "Sorry."), "awaits a person");
        assert_denied(answer(&rejected, "Sue us."), "awaits a person");
    }
    let waiting = desk.ttse(&["ontology", "answers"]);
    assert_eq!(waiting.as_array().unwrap().len(), 2);
    assert_eq!((&waiting[1]["request"], &waiting[1]["answer"]), (&json!("A complaint"), &json!("Sorry.")));

    let id = |at: usize| waiting[at]["id"].as_str().unwrap();
    desk.ttse(&["ontology", "pass", id(1)]);
    desk.ttse(&["ontology", "reject", id(0), "Be polite."]);
    assert_eq!(desk.ttse(&["ontology", "answers"]), json!([]));
    assert!(!desk.run(&["ontology", "pass", id(0)]).status.success(), "a decision was overwritten");

    assert_allowed(answer(&passed, "Sorry."));
    assert_denied(answer(&passed, "Sorry, and have 500 euros."), "awaits a person");
    let ended = Task { rail: &desk.rail, id: rejected.id.clone(), recall: Default::default() };
    rejected.end(None);
    assert_denied(answer(&ended, "Sue us."), "A person rejected this answer. Be polite.");
    let again =
        desk.begin(ttse_host_api::PreTask { task: passed.id, query: "A complaint".into(), ..Default::default() });
    assert_denied(answer(&again, "Sorry."), "awaits a person");
}

#[test]
fn a_decided_answer_ages_out_and_one_that_waits_does_not() {
    let desk = Desk::with(DESK, "episode_ttl_days: 0");
    for text in ["Sorry.", "So sorry."] {
        answer(&desk.task("A complaint"), text);
    }
    desk.ttse(&["ontology", "pass", desk.ttse(&["ontology", "answers"])[0]["id"].as_str().unwrap()]);
    desk.ttse(&["dream"]);
    assert_eq!(desk.ttse(&["ontology", "answers", "--decided"]), json!([]));
    assert_eq!(desk.ttse(&["ontology", "answers"])[0]["answer"], "Sorry.");
}

#[test]
fn an_answer_that_trips_the_breaker_goes_to_a_person() {
    let desk = Desk::new();
    let task = desk.task("Refund it");
    let held: Vec<_> = (0..5).map(|_| answer(&task, "Which order?").message.contains("awaits a person")).collect();
    assert_eq!(held, [false, false, false, false, true]);
    assert_eq!(desk.ttse(&["ontology", "answers"])[0]["answer"], "Which order?");
}

#[test]
fn reviews_count_against_the_daily_budget_and_are_no_cost_of_learning() {
    let model = StandIn::new(|_| vote("pass"));
    let desk = Desk::with(DESK, &format!("llm: {{base_url: '{}', daily_token_budget: 0}}", model.url()));
    let advice = answer(&desk.task("I have a complaint"), "We are sorry.");
    assert!(advice.message.contains("daily_token_budget"), "{advice:?}");
    assert_denied(advice, "awaits a person");
    assert!(model.asked().is_empty());

    let desk = reviewed_by(&model);
    assert_allowed(answer(&desk.task("I have a complaint"), "We are sorry."));
    let spent = desk.rail.bank().unwrap().read(|ledger| ledger.spending()).unwrap();
    assert_eq!(spent.iter().map(|it| it.purpose.as_str()).collect::<Vec<_>>(), ["review"]);
    assert_eq!(desk.ttse(&["report"])["tokens"]["spent_on_learning"], 0);
}

#[test]
fn a_claim_may_give_its_ids_as_numbers() {
    let order = json!({"concept": "Order", "id": 7, "relations": {"buyer": [3]}});
    assert_allowed(claim(json!([order, {"concept": "Customer", "id": 3}])));
    assert_denied(claim(json!([order, {"concept": "BannedCustomer", "id": "3"}])), "banned_buyer");
}

#[test]
fn an_answer_that_is_escalated_after_its_task_was_forgotten_goes_when_the_task_ends() {
    let desk = Desk::new();
    let task = desk.task("I have a complaint");
    desk.ttse(&["forget", "--task", &task.id]);
    assert_denied(answer(&task, "We are sorry."), "awaits a person");
    task.end(None);
    assert_eq!(desk.ttse(&["ontology", "answers"]), json!([]));
}
