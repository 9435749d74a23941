//! `ttse report` counts what happened, and claims only what the holdout proves.

use serde_json::json;
use ttse_host_api::{PostTask, PreTask, Scope, Usage};
use ttse_plugin::bank::BankError;
use ttse_plugin::clock::{DAY, Time};
use ttse_plugin::episode::figures::{Figures, Groups, Measure, Tally, Work};
use ttse_plugin::episode::{Episode, EpisodeId, Step};
use ttse_plugin::report::holdout::{self, Verdict};
use ttse_plugin::report::{self, Report};
use ttse_tests::{WORKSPACE, World};

fn store(world: &World, episodes: impl Iterator<Item = Episode>) -> Report {
    let stored = world.rail.bank().unwrap().write(|ledger| {
        for episode in episodes {
            ledger.save_episode(&Episode { id: EpisodeId::random(), scope: Scope::workspace(WORKSPACE), ..episode })?;
        }
        report::report(ledger, None)
    });
    stored.unwrap()
}

fn with_calls(calls: usize, holdout: f64, held_out: bool) -> Episode {
    Episode { steps: vec![Step::default(); calls], holdout, held_out, ..Episode::default() }
}

#[test]
fn tasks_warnings_and_corrections_are_counted_and_outlive_their_episodes() {
    let world = World::with("episode_ttl_days: 0.000000001");
    let missing = Err("no such table: clients");
    let first = world.task("List the orders");
    first.sql("SELECT name FROM clients", missing);
    first.sql("SELECT total FROM orders", Ok("[(3,)]"));
    first.end(1.0);
    let second = world.task("List the orders");
    second.ask("sql", json!({"query": "SELECT id FROM clients"}));
    second.sql("SELECT name FROM clients", missing);
    second.sql("SELECT total FROM orders", Err("no such column: total"));
    let usage = Some(Usage { input_tokens: 900, output_tokens: 100 });
    world.rail.post_task(PostTask { task: second.id, score: Some(0.0), usage, ..PostTask::default() });
    world.task_in(Scope::workspace("other"), "Anything").end(None);

    let report = world.ttse(&["report", "--workspace", WORKSPACE]);
    let expected = json!({
        "tasks": 2, "success": 0.5, "calls": 2.0, "failed_calls": 1.5, "input_tokens": 900.0, "output_tokens": 100.0,
        "warnings": 2, "warnings_tested": 1, "warnings_borne_out": 1, "facts_corrected": 1,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&report["total"][key], value, "{key}"));
    assert!(report["tokens"]["injected"].as_u64().unwrap() > 0);
    assert_eq!(report["verdict"], "no_holdout");
    assert!(String::from_utf8_lossy(&world.run(&["report"]).stdout).contains("no proof"));
    let all = world.ttse(&["report"]);
    assert_eq!((&all["total"]["tasks"], &all["total"]["scored"]), (&json!(3), &json!(2)));

    assert_eq!(world.ttse(&["dream"])["aged"]["episodes"], 3);
    assert_eq!(world.ttse(&["report", "--workspace", WORKSPACE]), report);
}

#[test]
fn the_holdout_counts_conversations_and_is_too_early_with_few() {
    let world = World::with("holdout: 0.5");
    for task in 0..60 {
        let (conversation, scope) = (Some(format!("c{}", task % 12)), Scope::workspace(WORKSPACE));
        let id = world.begin(PreTask { conversation, scope, ..PreTask::default() }).id;
        world.rail.post_task(PostTask { task: id, score: Some(1.0), ..PostTask::default() });
    }
    let report = world.ttse(&["report"]);
    let both = |count: &str| ["given", "held_out"].map(|group| report["holdout"][0][group][count].as_u64().unwrap());
    assert_eq!(both("conversations").iter().sum::<u64>(), 12);
    assert_eq!(both("tasks"), both("conversations").map(|conversations| conversations * 5));
    assert_eq!(report["verdict"], "too_early");
}

#[test]
fn a_real_benefit_is_shown_with_the_tokens_that_it_saved() {
    let world = World::default();
    let task = |at: usize| {
        let calls = 2 + at % 3 + 2 * (at % 2);
        let usage = Some(Usage { input_tokens: 1_000 * calls as u64, output_tokens: 0 });
        Episode { usage, ..with_calls(calls, 0.5, at % 2 == 1) }
    };
    let report = store(&world, (0..120).map(task));
    assert_eq!(report.verdict, Verdict::Better);
    let (calls, saved) = (report.holdout[Measure::Calls as usize].difference.unwrap(), report.tokens.saved.unwrap());
    assert!(calls.low < -2.0 && -2.0 < calls.high && calls.high < 0.0, "{calls:?}");
    assert_eq!(saved.estimate, 60.0 * 2_000.0);
    assert!(String::from_utf8_lossy(&world.run(&["report"]).stdout).contains("did better"));
}

#[test]
fn easy_tasks_from_before_the_holdout_or_under_another_share_prove_nothing() {
    let world = World::default();
    let before = (0..200).map(|_| with_calls(1, 0.0, false));
    let easy_month = (0..400).map(|at| with_calls(1 + at % 3, 0.05, at % 20 == 0));
    let hard_month = (0..200).map(|at| with_calls(8 + at % 3, 0.5, at % 2 == 0));
    let report = store(&world, before.chain(easy_month).chain(hard_month));
    assert_eq!((report.verdict, report.tokens.saved), (Verdict::NoClearDifference, None));
}

#[test]
fn tasks_are_listed_latest_first_in_pages() {
    let world = World::default();
    let report = store(&world, (0..7).map(|at| Episode { ended_at: Time(at / 2 * DAY), ..Episode::default() }));
    assert_eq!(report.days.iter().map(|day| day.summary.tasks).collect::<Vec<_>>(), [2, 2, 2, 1]);
    let pages = world.rail.bank().unwrap().read(|ledger| {
        let first = report::tasks(ledger, Some(WORKSPACE), None, 4)?;
        let rest = report::tasks(ledger, None, Some((first[3].figures.ended_at, &first[3].episode)), 4)?;
        Ok::<_, BankError>([first, rest].concat())
    });
    assert_eq!(
        pages.unwrap().iter().map(|task| task.figures.ended_at.0 / DAY).collect::<Vec<_>>(),
        [3, 2, 2, 1, 1, 0, 0]
    );
}

/// Simulates 200 fleets in which a conversation's tasks are alike and costs have long tails. Each looks at its report
/// after every 20 of 600 conversations. Returns how many ever saw each verdict.
fn simulate(share: f64, success: f64, cost_with_experience: f64) -> impl Fn(Verdict) -> usize {
    let mut state = 7u64;
    let mut random = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    let mut fleets = Vec::new();
    for _ in 0..200 {
        let (mut groups, mut seen) = (Groups::default(), Vec::new());
        for conversation in 1..=600 {
            let (held_out, succeeds) = (random() < share, random() < success);
            let hardness = (0..12).map(|_| random() - 0.5).sum::<f64>().exp();
            let mut tally = Tally::default();
            for _ in 0..(random().powi(3) * 8.0) as usize + 1 {
                let cost = hardness * (0.5 + random()) * if held_out { 1.0 } else { cost_with_experience };
                let figures = Figures {
                    ended_at: Time(0),
                    witness: conversation,
                    holdout: 1,
                    held_out,
                    score: Some(f64::from(succeeds)),
                    calls: (cost * 5.0) as u32,
                    failed_calls: (cost / 4.0) as u32,
                    milliseconds: Some((cost * cost * 1e3) as u32),
                    usage: Some(Usage { input_tokens: (cost * 4e3) as u64, output_tokens: (random() * 500.0) as u64 }),
                    work: Work::default(),
                };
                tally.add(&figures, 1);
            }
            groups.add(held_out, &tally, 1);
            if conversation % 20 == 0 {
                seen.push(holdout::verdict(&holdout::compare(std::slice::from_ref(&groups))));
            }
        }
        fleets.push(seen);
    }
    move |verdict| fleets.iter().filter(|seen| seen.contains(&verdict)).count()
}

#[test]
fn a_rail_that_does_nothing_claims_nothing_however_often_one_looks() {
    for (share, success) in [(0.5, 0.5), (0.1, 0.05), (0.1, 0.95)] {
        let fleets = simulate(share, success, 1.0);
        let wrong = [Verdict::Better, Verdict::Worse, Verdict::Mixed].map(&fleets);
        println!("holdout {share}, success {success}: of 200 fleets, {wrong:?} ever saw better, worse, mixed");
        assert!(wrong.iter().sum::<usize>() <= 10, "{wrong:?}");
        assert!(fleets(Verdict::NoClearDifference) >= 190);
    }
}

#[test]
fn a_rail_that_halves_or_doubles_the_cost_is_found_out() {
    let (better, worse) = (simulate(0.5, 0.5, 0.5)(Verdict::Better), simulate(0.5, 0.5, 2.0)(Verdict::Worse));
    println!("of 200 fleets, {better} saw the halving and {worse} the doubling");
    assert!(better >= 160 && worse >= 160);
}
