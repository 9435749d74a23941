//! Workers that share a bank, on whichever store is chosen.

use ttse_host_api::{PreTask, Scope};
use ttse_plugin::asset::{Asset, Kind, Origin};
use ttse_plugin::bank::{Bank, BankError};
use ttse_plugin::config::Config;
use ttse_tests::worker::{Worker, count, eventually, result, word};

use super::*;

#[test]
fn eight_processes_that_create_and_write_one_bank_at_once_keep_every_task_and_miss_no_change() {
    let (world, each) = (World::with("dream_enabled: false\ninject_budget_chars: 9000"), count(6, 250));
    let bank = world.bank() + "_new";
    let table = |worker: usize, task: usize| format!("stock{}{}", word(worker), word(task));
    let work = |number: usize| {
        let mut worker = Worker::start(&world, &["--bank", &bank]);
        assert!((0..each).all(|task| worker.run_task(&format!("{number}-{task}"), &table(number, task))));
        worker.flush();
        worker
    };
    let workers = std::thread::scope(|scope| {
        [0, 1, 2, 3, 4, 5, 6, 7].map(|number| scope.spawn(move || work(number))).map(|work| work.join().unwrap())
    });

    for mut worker in workers {
        for table in (0..8).flat_map(|other| (0..each).map(move |task| table(other, task))) {
            eventually(|| worker.consult(&table).contains(&format!("Table {table} has")));
        }
        assert_eq!(worker.stop(), "");
    }
    let config = Config { bank: Some(bank), spool_dir: Some(world.path("bank")), ..Config::default() };
    let tasks = Bank::open(&config).unwrap().read(|ledger| ledger.number(TASKS_SINCE_DREAM)).unwrap();
    assert_eq!(tasks as usize, 8 * each);
}

#[test]
fn what_one_worker_doubts_the_others_stop_telling_before_its_task_ends() {
    let world = World::default();
    learn_column(&world, "placed_on");
    let [mut first, mut second] = [(); 2].map(|()| Worker::start(&world, &[]));
    assert!(second.consult("orders").contains("id, placed_on"));

    first.begin("open");
    first.send(result("open", "SELECT placed_on FROM orders", Err("no such column: placed_on")));
    eventually(|| !second.consult("orders").contains("id, placed_on"));
    assert_eq!(first.stop() + &second.stop(), "");
}

#[test]
fn a_writer_that_began_first_and_commits_late_is_not_missed() {
    let world = World::default();
    let mut worker = Worker::start(&world, &[]);
    worker.consult("anything");
    let slow = Bank::open(&world.config()).unwrap();
    let written = slow.write(|ledger| {
        let (scope, now) = (Scope::workspace("shop"), ttse_plugin::clock::Time::now());
        ledger.save(&Asset::prose(Kind::Fact, scope, "Parcels leave on Mondays", Origin::Person, now))?;
        assert!(worker.run_task("quick", "orders"));
        // Time enough for the worker to commit and follow, if anything let it overtake.
        std::thread::sleep(std::time::Duration::from_millis(600));
        Ok::<_, BankError>(())
    });
    written.unwrap();
    eventually(|| worker.consult("orders").contains("total") && worker.consult("parcels").contains("Mondays"));
    worker.stop();
}

#[test]
fn names_that_differ_only_around_a_nul_character_stay_apart() {
    let world = World::default();
    let mut names = ["a\0", "a\u{1}", "a\u{1}0", "a", "a\0b"];
    for (number, name) in names.into_iter().enumerate() {
        let task = world.begin(PreTask {
            task: name.into(),
            query: name.into(),
            scope: Scope::workspace(name),
            ..PreTask::default()
        });
        task.sql(&format!("SELECT {} FROM orders", word(number)), Ok("[('\0',)]"));
        task.end(1.0);
    }
    let mut other = Worker::start(&world, &[]);
    for (number, name) in names.into_iter().enumerate() {
        let told = other.send(ttse_tests::worker::begin("t", name))["prompt"].to_string();
        assert!((0..names.len()).all(|each| told.contains(&format!(": {}", word(each))) == (each == number)), "{told}");
    }
    names.sort();
    assert_eq!(learned(&world).into_iter().filter(|task| task != "t").collect::<Vec<_>>(), names);
    other.stop();
}

#[test]
fn an_entry_that_the_store_keeps_refusing_is_set_aside_and_those_behind_it_are_learned() {
    let world = World::default();
    let rule = "CREATE UNIQUE INDEX once ON episodes (task)";
    world.rail.bank().unwrap().write(|ledger| ledger.execute(rule, &[])).unwrap();
    world.rail.release_ledger();
    let mut worker = Worker::start(&world, &[]);
    assert!(["a", "a", "b", "a", "c"].iter().all(|task| worker.run_task(task, "orders")));
    assert_one_warning(&worker.stop(), "could not be learned");

    world.rail.reclaim_ledger();
    assert_eq!(learned(&world), ["a", "b", "c"]);
    assert!(String::from_utf8_lossy(&world.run(&["doctor"]).stdout).contains("could not be learned: 2"));
}
