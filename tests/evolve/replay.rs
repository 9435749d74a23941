//! Live replay, with stand-ins for the user's runner.

use std::sync::{Arc, Mutex};

use ttse_host_api::Host;
use ttse_plugin::Rail;
use ttse_plugin::asset::review::{Grade, Test};
use ttse_plugin::config::Config;
use ttse_plugin::evolve::Evolver;

use super::*;

/// Replays with a runner that the host lends. `agent` hears whether the frozen bank showed it the skill.
fn replayed(world: &World, id: &str, agent: impl Fn(bool, &Value) -> Value + Send + Sync + 'static) -> Test {
    let runner = move |request: Value| {
        let rail = Rail::open(Config::load(Some(text(&request["config"]).as_ref())).unwrap(), Host::default());
        let (query, scope) = (text(&request["query"]).into(), Scope::workspace(WORKSPACE));
        let task = Task {
            rail: &rail,
            id: "again".into(),
            recall: rail.pre_task(PreTask { task: "again".into(), query, scope, ..PreTask::default() }),
        };
        let is_told = task.recall.prompt.contains("Skill move-appointment");
        Visit { task, number: 0 }.does(&MOVE).end(1.0);
        Ok(agent(is_told, &request))
    };
    let (config, host) = (Config::default(), Host { replay: Some(Arc::new(runner)), ..Host::default() });
    let evolver = Evolver::new(world.rail.bank().unwrap(), &config).hosted(&host);
    evolver.replay(id, |_, _| ()).unwrap().replayed.unwrap()
}

#[test]
fn a_useful_change_passes_on_tasks_that_it_was_not_distilled_from_and_the_live_bank_learns_nothing() {
    let world = World::default();
    let id = proposed_skill(&world);
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let test = replayed(&world, &id, move |is_told, request| {
        assert_eq!(std::fs::read_dir(text(&request["sandbox"])).unwrap().count(), 0);
        std::fs::write(format!("{}/litter", text(&request["sandbox"])), "").unwrap();
        log.lock().unwrap().push(text(&request["query"]).to_owned());
        json!({"score": 1, "calls": if is_told { 3 } else { 5 }})
    });

    assert_eq!((test.result, test.tasks), (Grade::Passed, 2), "{}", test.summary);
    assert!(asked.lock().unwrap().iter().all(|query| query.contains("P-70002") || query.contains("P-70005")));
    let after = world.ttse(&["evolve"]);
    assert_eq!((&after["episodes"], &after["proposals"][0]["status"]), (&json!(6), &json!("proposed")));
    assert_eq!(after["proposals"][0]["checked"], "against recordings, and by live replay");
}

#[test]
fn a_change_that_saves_calls_and_loses_score_fails_and_cannot_be_approved() {
    let world = World::default();
    let id = proposed_skill(&world);
    let test = replayed(
        &world,
        &id,
        |is_told, request| json!({"score": f64::from(!is_told || request["seed"] != 3), "calls": if is_told { 1 } else { 5 }}),
    );
    assert_eq!(test.result, Grade::Failed);
    world.ttse(&["evolve"]);
    assert!(refusal(&world, &["approve", &id]).contains("it lowers the score"));
}

#[test]
fn a_replay_injects_only_the_kinds_that_the_live_rail_does() {
    let world = World::default();
    let id = proposed_skill(&world);
    let config = Config { inject_kinds: [ttse_plugin::asset::Kind::Skill].into(), ..Config::default() };
    let kinds = config.inject_kinds.clone();
    let runner = move |request: Value| {
        assert_eq!(Config::load(Some(text(&request["config"]).as_ref())).unwrap().inject_kinds, kinds);
        Ok(json!({"score": 1, "calls": 5}))
    };
    let host = Host { replay: Some(Arc::new(runner)), ..Host::default() };
    let review = Evolver::new(world.rail.bank().unwrap(), &config).hosted(&host).replay(&id, |_, _| ()).unwrap();
    assert_eq!(review.replayed.unwrap().tasks, 2);
}

#[test]
fn a_command_is_run_only_by_replay_and_its_faults_decide_nothing() {
    let world = World::with("replay: {command: sh runner.sh}");
    let runner = |script: &str| std::fs::write(world.path("runner.sh"), format!("echo >> ran\n{script}")).unwrap();
    runner("echo the sandbox is gone >&2; exit 3");
    let id = proposed_skill(&world);
    world.ttse(&["dream"]);
    assert!(!world.path("ran").exists());

    assert!(refusal(&world, &["replay", &id]).contains("the sandbox is gone"));
    runner("echo done");
    assert!(refusal(&world, &["replay", &id]).contains("must answer {\"score\""));
    assert_eq!(proposals(&world)[0]["checked"], "against recordings only");
    runner(r#"echo chatter; echo '{"score": 1, "calls": 4}'"#);
    assert!(refusal(&world, &["replay", &id]).contains("no gain beyond chance"));
}

#[test]
fn the_demo_is_a_runner() {
    let world = World::with(&format!("replay: {{command: \"'{}' replay\"}}", ttse_tests::built("host-demo").display()));
    for order in 1001..1007 {
        let task = world.task(&format!("Refund order {order}, and email the customer."));
        for tool in ["find_order", "open_return", "inspect_box", "issue_refund", "email_buyer"] {
            task.call(tool, json!({"order_no": order}), Ok("done"));
        }
        task.end(1.0);
    }
    let replayed = world.ttse(&["replay", text(&proposals(&world)[0]["id"])])["replayed"].take();
    assert!(text(&replayed["summary"]).starts_with("it saves calls"), "{replayed}");
}

fn harmed(is_told: bool, _: &Value) -> Value {
    json!({"score": f64::from(!is_told), "calls": 3})
}

#[test]
fn a_failed_replay_outlasts_edits_and_rollbacks_until_one_passes() {
    let world = World::default();
    let id = proposed_skill(&world);
    replayed(&world, &id, harmed);
    let edited = format!("{}.", text(&world.ttse(&["show", &id])["text"]));
    for command in [&["edit", &id, &edited][..], &["rollback", &id]] {
        world.ttse(command);
        world.ttse(&["evolve"]);
        assert!(refusal(&world, &["approve", &id]).contains("an earlier text failed its live replay"), "{command:?}");
    }
    replayed(&world, &id, |is_told, _| json!({"score": f64::from(is_told), "calls": 3}));
    assert_eq!(world.ttse(&["approve", &id])["status"], "active");
}

#[test]
fn an_active_skill_that_fails_a_replay_is_doubted_and_put_before_a_person() {
    let world = World::default();
    let id = active_skill(&world);
    replayed(&world, &id, harmed);
    assert!(text(&proposals(&world)[0]["reason"]).contains("it failed a live replay"));
    assert!(!is_told_the_skill(&world));
    assert_eq!(world.ttse(&["rollback", &id, "--to", "2"])["status"], "doubted");
}

#[test]
fn no_tool_is_run_for_a_skill_that_the_ontology_forbids() {
    let world = World::default();
    let id = proposed_skill(&world);
    let settings = "ttse: {spool_dir: bank, ontology: {packs: [pack.json]}, replay: {command: echo > ran}}";
    std::fs::write(world.path("pack.json"), identity_pack()).unwrap();
    std::fs::write(world.path("ruled.yaml"), settings).unwrap();

    let message = refusal(&world, &["replay", &id, "--config", "ruled.yaml", "--bank", &world.bank()]);
    assert!(message.contains("clinic/identity") && !world.path("ran").exists(), "{message}");
}
