//! Feedback reaches its episode wherever that is, and a bad verdict takes back what the task vouched for.

use ttse_host_api::{Feedback, PostTask, PreTask, Scope};
use ttse_plugin::asset::{Kind, Status};
use ttse_plugin::episode::Episode;
use ttse_tests::{Task, WORKSPACE, World};

fn begin<'a>(world: &'a World, task: &str, query: &str) -> Task<'a> {
    world.begin(PreTask {
        task: task.into(),
        query: query.into(),
        scope: Scope::workspace(WORKSPACE),
        ..PreTask::default()
    })
}

fn count_orders(world: &World, id: &str, score: Option<f64>) {
    let task = begin(world, id, "How many orders are there?");
    task.sql("SELECT count(total) FROM orders", Ok("[(3,)]"));
    task.end(score);
}

fn score(world: &World, task: &str, score: f64) {
    world.rail.feedback(&Feedback { task: task.into(), score: Some(score), ..Feedback::default() });
}

fn episodes(world: &World) -> Vec<Episode> {
    world.rail.flush();
    world.rail.bank().unwrap().read(|ledger| ledger.bodies("SELECT body FROM episodes ORDER BY ended_at", &[])).unwrap()
}

fn standing(world: &World, kind: Kind) -> Vec<(Status, u32)> {
    world.assets().iter().filter(|asset| asset.kind == kind).map(|asset| (asset.status, asset.support)).collect()
}

#[test]
fn feedback_is_masked_and_stored_on_its_episode() {
    let world = World::with("redact: ['ACME-\\d+']");
    count_orders(&world, "t", Some(1.0));
    let (comment, edited) = (Some("Leave out ACME-4711".into()), Some("There are 2.".into()));
    world.rail.feedback(&Feedback { task: "t".into(), score: Some(0.2), comment, edited });

    let episode = &episodes(&world)[0];
    assert_eq!(episode.score, Some(0.2));
    assert_eq!(episode.feedback[0].comment.as_deref(), Some("Leave out [masked]"));
    assert_eq!(episode.feedback[0].edited.as_deref(), Some("There are 2."));
    assert!(!world.stored().contains("ACME-4711"));
}

#[test]
fn feedback_reaches_the_latest_task_with_its_id_whether_ended_or_open() {
    let world = World::default();
    for query in ["first", "second"] {
        begin(&world, "t", query);
        world.rail.post_task(PostTask { task: "t".into(), score: Some(1.0), ..PostTask::default() });
    }
    score(&world, "t", 0.2);
    let open = begin(&world, "t", "third");
    score(&world, "t", 0.3);
    world.rail.flush();
    open.end(None);

    assert_eq!(episodes(&world).iter().map(|episode| episode.score.unwrap()).collect::<Vec<_>>(), [1.0, 0.2, 0.3]);
}

#[test]
fn the_command_reaches_a_task_that_is_open_in_another_process_and_no_later_one() {
    let world = World::default();
    let open = begin(&world, "open", "first");
    assert!(world.ttse(&["feedback", "open", "--score", "0"])["episode"].is_null());
    world.ttse(&["feedback", "later", "--score", "0"]);
    open.end(1.0);
    begin(&world, "later", "second").end(1.0);

    assert_eq!(episodes(&world).iter().map(|episode| episode.score.unwrap()).collect::<Vec<_>>(), [0.0, 1.0]);
    assert!(world.ttse(&["feedback", "open", "--comment", "Too slow"])["episode"].is_string());
    assert_eq!(world.run(&["feedback", "open", "--score", "5"]).status.code(), Some(2));
    assert_eq!(world.run(&["feedback", "open"]).status.code(), Some(2));
}

#[test]
fn a_bad_verdict_withdraws_support_once_from_tips_and_never_from_facts() {
    let world = World::default();
    count_orders(&world, "a", Some(1.0));
    count_orders(&world, "b", Some(1.0));
    let facts = standing(&world, Kind::Fact);
    assert!(!facts.is_empty());

    score(&world, "a", 0.0);
    score(&world, "a", 0.1);
    assert_eq!(standing(&world, Kind::Tip), [(Status::Active, 1)]);
    score(&world, "b", 0.0);
    assert_eq!(standing(&world, Kind::Tip), [(Status::Retired, 0)]);
    assert_eq!(standing(&world, Kind::Fact), facts);
    assert_eq!(world.ttse(&["report"])["total"]["success"], 0.0);
}

#[test]
fn a_late_good_verdict_teaches_the_worked_call() {
    let world = World::default();
    count_orders(&world, "a", None);
    assert_eq!(standing(&world, Kind::Tip), []);
    score(&world, "a", 1.0);
    assert_eq!(standing(&world, Kind::Tip), [(Status::Active, 1)]);
}

#[test]
fn a_rail_that_does_not_learn_keeps_no_feedback() {
    let world = World::with("evolve_enabled: false");
    world.rail.feedback(&Feedback {
        task: "t".into(),
        comment: Some("a private remark".into()),
        ..Feedback::default()
    });
    assert!(!world.stored().contains("a private remark"));
}
