//! Eight worker processes on one bank, on each store. On PostgreSQL each has a spool of its own, as on eight machines.

use std::time::{Duration, Instant};

use ttse_host_api::Host;
use ttse_tests::World;
use ttse_tests::postgres::Postgres;
use ttse_tests::worker::{Worker, eventually, result, word};

use crate::{report, time};

const WORKERS: usize = 8;
const TASKS_EACH: usize = 500;

pub fn run() {
    for (store, bank) in [("SQLite", "bank".to_owned()), ("PostgreSQL", Postgres::shared().new_bank())] {
        let world = World::at(bank, "dream_enabled: false", Host::default());
        world.rail.release_ledger();
        let start = |number: usize| {
            let settings =
                format!("ttse: {{enabled: true, dream_enabled: false, bank: '{}', spool_dir: {number}}}", world.bank());
            std::fs::write(world.path(&format!("{number}.yaml")), settings).unwrap();
            let mut worker = Worker::start(&world, &["--config", &format!("{number}.yaml")]);
            worker.consult("orders");
            worker
        };
        let mut workers: Vec<_> = (0..WORKERS).map(start).collect();

        let (mut learned, mut doubted) = (Vec::new(), Vec::new());
        for round in 0..40 {
            // Out of step with the workers' own rhythm.
            std::thread::sleep(Duration::from_millis(round as u64 * 37 % 200));
            let (table, (one, others)) = (format!("new_{}", word(round)), workers.split_first_mut().unwrap());
            let mut all_tell = |wanted: bool| {
                let fact = format!("Table {table} has columns: total");
                others.iter_mut().for_each(|other| eventually(|| other.consult(&table).contains(&fact) == wanted));
            };
            one.run_task("teach", &table);
            learned.push(time(|| all_tell(true)));
            one.begin("doubt");
            one.send(result("doubt", &format!("SELECT total FROM {table}"), Err("no such column: total")));
            doubted.push(time(|| all_tell(false)));
        }
        report(&format!("{store}: a new FACT reaches all 7 others"), learned);
        report(&format!("{store}: a doubt reaches all 7 others"), doubted);

        let started = Instant::now();
        let work = |worker: &mut Worker| {
            let task = |number: usize| time(|| worker.run_task("t", &format!("table_{}", word(number % 50))));
            let times: Vec<_> = (0..TASKS_EACH).map(task).collect();
            worker.flush();
            times
        };
        let times = std::thread::scope(|scope| {
            let running: Vec<_> = workers.iter_mut().map(|worker| scope.spawn(|| work(worker))).collect();
            running.into_iter().flat_map(|times| times.join().unwrap()).collect()
        });
        let rate = (WORKERS * TASKS_EACH) as f64 / started.elapsed().as_secs_f64();
        report(&format!("{store}: a task's three hooks, at {rate:.0} tasks learned a second"), times);
        workers.into_iter().for_each(|worker| assert_eq!(worker.stop(), ""));
    }
}
