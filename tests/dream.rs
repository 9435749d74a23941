//! Dreaming tidies what is duplicated, contradicted or stale, and nothing else.

use std::sync::Arc;

use serde_json::json;
use ttse_host_api::{Host, Scope};
use ttse_plugin::Rail;
use ttse_plugin::asset::{Asset, Change, Check, DeadEnd, Kind, Origin, Status};
use ttse_plugin::bank::Bank;
use ttse_plugin::clock::{DAY, Time};
use ttse_plugin::config::Config;
use ttse_plugin::dream::{self, Dream, Dreamer, Options, Rule};
use ttse_tests::worker::eventually;
use ttse_tests::{WORKSPACE, World};

fn in_days(days: i64) -> Time {
    Time(Time::now().0 + days * DAY)
}

fn store(world: &World, asset: Asset) -> Asset {
    let change = Change { cause: "written".into(), by: "learning".into(), episode: None, at: asset.seen_at };
    world.rail.bank().unwrap().write(|ledger| ledger.revise(asset, change)).unwrap()
}

fn prose(text: &str, origin: Origin, day: i64) -> Asset {
    Asset::prose(Kind::Fact, Scope::workspace(WORKSPACE), text, origin, in_days(day))
}

fn dream_on(world: &World, day: i64) -> Dream {
    dream::dream(world.rail.bank().unwrap(), &world.config(), Options::default(), in_days(day)).unwrap()
}

fn learn_orders(world: &World) {
    let task = world.task("List the orders");
    task.call("refund", json!({"amount": -1}), Err("invalid argument: must be positive"));
    task.sql("SELECT total FROM orders", Ok("[(3,)]"));
    task.end(None);
}

/// What a dream does to each pair of statements, of which the second is the later. Each has its own workspace.
fn rules_for(pairs: &[[&str; 2]]) -> Vec<Option<Rule>> {
    let world = World::default();
    let older = |(at, pair): (usize, &[&str; 2])| {
        let scope = Scope::workspace(at.to_string());
        pair.map(|text| store(&world, Asset::prose(Kind::Fact, scope.clone(), text, Origin::Model, Time::now())).id)
    };
    let ids: Vec<_> = pairs.iter().enumerate().map(older).collect();
    let actions = dream_on(&world, 0).actions;
    assert!(dream_on(&world, 0).actions.is_empty(), "a second dream has nothing left to do");
    assert!(actions.iter().all(|action| ids.iter().all(|[_, later]| action.id != *later)));
    ids.iter().map(|[older, _]| actions.iter().find(|action| action.id == *older).map(|action| action.rule)).collect()
}

#[test]
fn statements_that_differ_only_in_form_are_merged() {
    let pairs = [
        ["Deploys go through the staging cluster.", "deploys go through `staging` cluster"],
        ["Don't push to main!", "Do not push to main."],
        ["退款需要经理批准。", "退款 需要经理批准"],
    ];
    assert_eq!(rules_for(&pairs), [Some(Rule::Duplicate); 3]);
}

#[test]
fn statements_that_can_both_be_true_both_stay() {
    let pairs = [
        ["Port 80 is open", "Port 8080 is open"],
        ["Pass -r to ls", "Pass -R to ls"],
        ["Read the table order", "Read the table orders"],
        ["Copy staging to prod", "Copy prod to staging"],
        ["Run it in .", "Run it in .."],
        ["When tests pass, notify ops", "When tests do not pass, notify ops"],
        ["Retry if the cache is warm", "Retry if the cache is not warm"],
        ["Page ops when the exit code is 1", "Page ops when the exit code is 2"],
        ["An allowed port is 80", "An allowed port is 443"],
        ["The limit is 1 GB", "The limit is 1024 MB"],
        ["The limit of Ada is 5", "The limit of Bo is 6"],
    ];
    assert_eq!(rules_for(&pairs), [None; 11]);
}

#[test]
fn the_later_of_two_conflicting_statements_wins() {
    let pairs = [
        ["The API port is 80.", "The API port is 8080."],
        ["Refunds are allowed", "Refunds are not allowed"],
        ["When deploying, never skip the tests", "When deploying, always skip the tests"],
        ["上传限制是 10 MB", "上传限制是 20 MB"],
    ];
    assert_eq!(rules_for(&pairs), [Some(Rule::Conflict); 4]);
}

#[test]
fn evidence_settles_a_conflict_within_a_day_and_a_person_settles_any() {
    let world = World::default();
    store(&world, Asset { support: 3, ..prose("The port is 80", Origin::Model, 0) });
    store(&world, prose("The port is 81", Origin::Model, 0));
    store(&world, prose("The limit is 5", Origin::Person, -9));
    store(&world, prose("The limit is 5.", Origin::Person, -9));
    store(&world, prose("The limit is 6", Origin::Model, 0));
    let scope = Scope { user: Some("ada".into()), ..Scope::workspace(WORKSPACE) };
    store(&world, Asset::prose(Kind::Fact, scope, "The limit is 7", Origin::Model, Time::now()));
    dream_on(&world, 0);
    assert_eq!(world.texts(Status::Retired), ["The limit is 6", "The port is 81"]);
}

#[test]
fn a_listing_is_doubted_when_a_later_dead_end_denies_its_name() {
    let world = World::default();
    learn_orders(&world);
    let fact = world.assets().into_iter().find(|fact| fact.text.contains("total")).unwrap();
    let dead_end = DeadEnd { place: fact.listing().unwrap().place.clone(), name: "total".into(), instead: None };
    store(&world, Asset::mined(fact.scope, Check::DeadEnd(dead_end), Status::Active, in_days(1)));
    dream_on(&world, 1);
    assert_eq!(world.texts(Status::Doubted), [fact.text]);
}

#[test]
fn a_dry_run_changes_nothing_and_rollback_undoes_a_real_one_for_good() {
    let world = World::default();
    let old = store(&world, prose("The port is 80", Origin::Model, 0)).id.0;
    store(&world, prose("The port is 81", Origin::Model, 0));
    let before = world.run(&["export"]).stdout;
    let planned = world.ttse(&["dream", "--dry-run"]);
    assert_eq!(world.run(&["export"]).stdout, before);
    assert_eq!(world.ttse(&["dream", "--workspace", "other"])["actions"], json!([]));

    assert_eq!(world.ttse(&["dream"])["actions"], planned["actions"]);
    let version = &world.ttse(&["show", &old])["versions"][1];
    assert_eq!((&version["by"], &version["cause"]), (&json!("dream"), &planned["actions"][0]["reason"]));
    assert_eq!(world.ttse(&["rollback", &old])["status"], "active");
    world.ttse(&["dream"]);
    assert_eq!(world.texts(Status::Active), ["The port is 80"]);
}

#[test]
fn a_merge_that_was_undone_is_not_made_the_other_way_round() {
    let world = World::default();
    store(&world, prose("The cache is cleared nightly", Origin::Model, 0));
    store(&world, prose("the cache is cleared nightly.", Origin::Model, 0));
    world.ttse(&["dream"]);
    let merged = world.assets().into_iter().find(|asset| asset.status == Status::Retired).unwrap();
    world.ttse(&["rollback", &merged.id.0]);
    assert_eq!(world.ttse(&["dream"])["actions"], json!([]));
}

#[test]
fn what_nothing_confirms_fades_and_then_retires_unless_a_person_holds_it() {
    let world = World::with("dream_ttl_days: 9");
    let stale = store(&world, prose("Invoices go out on Mondays", Origin::Model, 0));
    store(&world, prose("Ask before deleting", Origin::Person, 0));
    store(&world, Asset { pinned: true, ..prose("Answer in French", Origin::Model, 0) });
    let rules: Vec<_> = (1..=9).flat_map(|day| dream_on(&world, day).actions).map(|action| action.rule).collect();
    assert_eq!(rules, [Rule::Fading, Rule::Fading, Rule::Stale]);
    assert_eq!(world.texts(Status::Active), ["Answer in French", "Ask before deleting"]);
    assert!(!world.prompt("When do invoices go out?").contains("Mondays"));

    let confidence = |version| world.ttse(&["rollback", &stale.id.0, "--to", version])["confidence"].as_f64().unwrap();
    assert!(confidence("2") < stale.confidence());
    assert_eq!(confidence("1"), stale.confidence());
}

#[test]
fn fresh_evidence_restores_confidence_and_use_keeps_prose_alive() {
    let world = World::with("dream_ttl_days: 6");
    store(&world, prose("Invoices go out on Mondays", Origin::Model, -6));
    store(&world, prose("Parcels leave on Fridays", Origin::Model, -6));
    dream_on(&world, -3);
    world.task("When do invoices go out?").end(1.0);
    dream_on(&world, 0);
    assert_eq!(world.texts(Status::Active), ["Invoices go out on Mondays"]);

    learn_orders(&world);
    dream_on(&world, 3);
    let faded = || world.assets().iter().filter(|asset| asset.check.is_some() && asset.faded > 0).count();
    assert!(faded() > 0);
    learn_orders(&world);
    assert_eq!(faded(), 0);
}

#[test]
fn episodes_and_rejected_calls_age_out_and_evidence_stays() {
    let world = World::with("episode_ttl_days: 5");
    learn_orders(&world);
    let warning = || world.task("Refund").ask("refund", json!({"amount": -1})).message;
    assert_eq!(dream_on(&world, 3).aged.episodes, 0);
    assert!(warning().contains("rejected"));
    let aged = dream_on(&world, 6).aged;
    assert_eq!((aged.episodes, aged.rejections), (1, 1));
    assert_eq!(warning(), "");
    let export = String::from_utf8(world.run(&["export"]).stdout).unwrap();
    assert!(!export.contains("List the orders") && export.contains("SELECT total FROM orders"));
}

#[test]
fn a_clock_that_jumps_either_way_retires_and_deletes_nothing() {
    let world = World::with("dream_ttl_days: 30\nepisode_ttl_days: 10");
    (-20..0).for_each(|week| drop(dream_on(&world, 7 * week)));
    learn_orders(&world);
    store(&world, prose("Written while the clock was in the last century", Origin::Model, -15_000));
    for day in [3_650, 3_650, 0, -15_000, 1] {
        let dream = dream_on(&world, day);
        assert_eq!((dream.actions.len(), dream.aged.episodes, dream.aged.rejections), (0, 0, 0), "on day {day}");
    }
}

#[test]
fn the_schedule_needs_both_tasks_and_hours_and_is_shared_by_all_processes() {
    let world = World::with("dream_enabled: false\ndream_interval: 2");
    let on = Config { dream_enabled: true, ..world.config() };
    let conflict =
        |name: &str| [1, 2].map(|value| store(&world, prose(&format!("{name} is {value}"), Origin::Model, 0)));
    let retired_after = |config: &Config| {
        let dreamer = || {
            Dreamer::new(Arc::new(Bank::open(config).unwrap()), Arc::new(config.clone()), &Host::default())
                .dream_if_due()
        };
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(dreamer))));
        world.texts(Status::Retired).len()
    };
    conflict("x");
    world.task("One").end(None);
    assert_eq!(retired_after(&on), 0);
    world.task("Two").end(None);
    assert_eq!(retired_after(&world.config()), 0);
    assert_eq!(retired_after(&on), 1);

    conflict("y");
    (0..2).for_each(|_| world.task("More").end(None));
    assert_eq!(retired_after(&on), 1);
    Rail::open(Config { dream_min_hours: 0.0, ..on }, Host::default()).finish();
    assert_eq!(world.texts(Status::Retired).len(), 2);
}

#[test]
fn a_running_rail_dreams_by_itself() {
    let world = World::with("dream_interval: 1");
    ["x is 1", "x is 2"].into_iter().for_each(|text| drop(store(&world, prose(text, Origin::Model, 0))));
    world.task("One").end(None);
    eventually(|| world.texts(Status::Retired) == ["x is 1"]);
}

#[test]
fn what_a_person_enables_is_not_retired_again_by_the_next_dream() {
    let world = World::with("dream_ttl_days: 3");
    let id = store(&world, prose("Invoices go out on Mondays", Origin::Model, -4)).id.0;
    assert_eq!(dream_on(&world, 0).actions[0].rule, Rule::Stale);
    world.ttse(&["enable", &id]);
    assert!(dream_on(&world, 1).actions.is_empty());
    assert_eq!(dream_on(&world, 4).actions[0].rule, Rule::Stale);
}
