//! Processes that are killed in the middle of their work.

use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn after_kills_at_random_moments_every_acknowledged_task_is_learned_exactly_once() {
    let world = World::with("dream_enabled: false");
    // Only the doomed workers learn, so that the kills fall in the middle of it.
    world.rail.release_ledger();
    let (mut acknowledged, mut state) = (Vec::new(), 7u64);
    for round in 0..count(12, 200) {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let mut worker = Worker::start(&world, &[]);
        // Some die while they open the bank.
        if round % 4 > 0 {
            worker.consult("orders");
        }
        let id = worker.process.id().to_string();
        let killer = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_micros((state >> 33) % 120_000));
            Command::new("kill").args(["-9", &id]).status().unwrap()
        });
        let tasks =
            (0..).map(|task| format!("{round}-{task}")).inspect(|_| std::thread::sleep(Duration::from_millis(2)));
        acknowledged.extend(tasks.take_while(|task| worker.run_task(task, "orders")));
        assert!(killer.join().unwrap().success());
        assert_eq!(String::from_utf8(worker.process.wait_with_output().unwrap().stderr).unwrap(), "");
    }

    world.rail.reclaim_ledger();
    let learned = learned(&world);
    println!("{} tasks acknowledged, {} learned", acknowledged.len(), learned.len());
    assert!(!acknowledged.is_empty() && acknowledged.iter().all(|task| learned.binary_search(task).is_ok()));
    assert!(learned.windows(2).all(|pair| pair[0] != pair[1]) && counted(&world) == learned.len());
    let bank = world.rail.bank().unwrap();
    bank.examine().unwrap();
    assert!(bank.spool.waiting().unwrap().is_empty() && bank.spool.failed().unwrap().is_empty());
}

#[test]
fn a_file_that_a_killed_process_left_half_written_is_cleared_away_and_a_fresh_one_is_not() {
    let world = World::default();
    let [left, fresh] =
        ["spool/.tmpLeft", "spool/.tmpFresh"].map(|name| world.rail.bank().unwrap().folder().join(name));
    std::fs::write(&fresh, "{").unwrap();
    std::fs::File::create(&left).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3_600)).unwrap();
    eventually(|| !left.exists());
    assert!(fresh.exists());
}
