//! A disk that is full or read-only, and a ledger that is damaged.

use std::os::unix::fs::{FileExt, MetadataExt};

use super::*;

/// A world whose own rail has let go of the ledger, after one task.
fn world_at_rest() -> World {
    let world = World::on_sqlite("");
    learn_column(&world, "placed_on");
    world.rail.release_ledger();
    world
}

fn ledger(world: &World) -> Vec<u8> {
    std::fs::read(world.path("bank/ledger.sqlite")).unwrap()
}

/// The bank is full for a worker when the system lets none of its files grow. First the ledger's, then the spool's.
#[test]
fn on_a_full_disk_the_host_goes_on_and_learning_resumes_when_there_is_room() {
    let world = world_at_rest();
    let mut worker = Worker::of(under(&["--ignore-signal=XFSZ"], world.command(&["stdio"])));
    worker.consult("orders");
    let id = worker.process.id().to_string();
    for (task, room) in [("spooled", "4000"), ("dropped", "0"), ("dropped", "0"), ("later", "unlimited")] {
        assert!(Command::new("prlimit").args(["--pid", &id, &format!("--fsize={room}:")]).status().unwrap().success());
        assert!(worker.run_task(task, "buyers"));
        worker.flush();
        assert!(worker.consult("orders").contains("placed_on"));
    }
    assert_one_warning(&worker.stop(), "cannot be written");
    let doctor = under(&["--ignore-signal=XFSZ", "prlimit", "--fsize=0"], world.command(&["doctor"]));
    assert!(diagnosis(doctor).contains("Free some space"));

    world.rail.reclaim_ledger();
    assert_eq!(learned(&world)[..2], ["later", "spooled"]);
    world.rail.bank().unwrap().examine().unwrap();
}

#[test]
fn a_read_only_bank_is_left_alone() {
    let world = world_at_rest();
    let chmod =
        |mode| assert!(Command::new("chmod").args(["-R", mode]).arg(world.path("bank")).status().unwrap().success());
    // Root writes anywhere, unless it gives that up.
    let is_root = world.path("bank").metadata().unwrap().uid() == 0;
    let wrapper: &[&str] = if is_root { &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] } else { &[] };
    let before = ledger(&world);
    chmod("a-w");
    let mut worker = Worker::of(under(wrapper, world.command(&["stdio"])));
    assert!(["a", "b", "c"].iter().all(|task| worker.run_task(task, "buyers")));
    assert_one_warning(&worker.stop(), "tasks go on");
    assert!(diagnosis(under(wrapper, world.command(&["doctor"]))).contains("make the bank writable"));
    chmod("u+w");
    assert!(ledger(&world) == before);
}

#[test]
fn a_damaged_ledger_is_never_replaced_wherever_the_damage_is() {
    const PAGE: u64 = 4_096;
    // Its header; all after its first tables, so that it still opens; and all of it, cut off.
    for pages in [0..1, 3..40, 0..0] {
        let world = world_at_rest();
        let file = std::fs::OpenOptions::new().write(true).open(world.path("bank/ledger.sqlite")).unwrap();
        if pages.is_empty() {
            file.set_len(0).unwrap();
        }
        pages.for_each(|page| file.write_all_at(&[0xa5; PAGE as usize], page * PAGE).unwrap());
        let before = ledger(&world);
        let mut worker = Worker::start(&world, &[]);
        assert!(["a", "b", "c"].iter().all(|task| worker.run_task(task, "buyers")));
        assert_one_warning(&worker.stop(), "damaged");
        assert!(diagnosis(world.command(&["doctor"])).contains("your last export"));
        assert!(ledger(&world) == before);
    }
}

#[test]
fn one_unreadable_record_does_not_stop_other_workspaces_from_learning() {
    let world = World::default();
    learn_column(&world, "placed_on");
    world.rail.bank().unwrap().write(|ledger| ledger.execute("UPDATE assets SET body = 'x'", &[])).unwrap();
    world.rail.release_ledger();
    let mut worker = Worker::start(&world, &[]);
    assert!(worker.run_task("in the damaged one", "orders"));
    worker.send(ttse_tests::worker::begin("elsewhere", "other"));
    worker.stop();
    assert!(diagnosis(world.command(&["doctor"])).contains("cannot be read"));
    world.rail.reclaim_ledger();
    assert_eq!(learned(&world)[0], "elsewhere");
    assert_eq!(world.rail.bank().unwrap().spool.failed().unwrap().len(), 1);
}
