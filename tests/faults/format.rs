//! Banks of other releases. `tests/formats/N.sql` is a small bank of format N, as the release that had it wrote it.

use ttse_plugin::bank::BankError;

use super::*;

#[test]
fn a_bank_of_each_earlier_format_opens_tells_what_it_knew_and_learns_on() {
    let formats = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/formats")).unwrap();
    let dumps: Vec<_> =
        formats.map(|file| file.unwrap().path()).filter(|file| file.extension() == Some("sql".as_ref())).collect();
    let current = World::default().rail.bank().unwrap().read(|ledger| ledger.number("format")).unwrap();
    assert_eq!(dumps.len() as i64, current, "a new format needs its bank: run tests/formats/write");
    for dump in dumps {
        let folder = tempfile::tempdir().unwrap();
        let old = rusqlite::Connection::open(folder.path().join("ledger.sqlite")).unwrap();
        old.execute_batch(&std::fs::read_to_string(&dump).unwrap()).unwrap();
        drop(old);

        let world = World::at(folder.path().display().to_string(), "", Default::default());
        let told = world.prompt("When are the orders shipped?");
        assert!(told.contains("id, total") && told.contains("Mondays"), "{}: {told}", dump.display());
        let before = learned(&world).len();
        learn_column(&world, "placed_on");
        assert_eq!(learned(&world).len(), before + 1);
        // An import reads every kind of record.
        let (copy, schema) = (World::on_sqlite(""), "SELECT name FROM sqlite_schema ORDER BY name");
        std::fs::write(copy.path("old.json"), world.run(&["export"]).stdout).unwrap();
        copy.ttse(&["import", "old.json"]);
        let names = |world: &World| {
            world.rail.bank().unwrap().read(|ledger| ledger.query(schema, &[], |row| Ok(row.0))).unwrap()
        };
        assert_eq!(names(&world), names(&copy), "the schema has changed: see docs/fleet.md");
    }
}

#[test]
fn a_bank_that_a_newer_release_has_upgraded_is_not_written_by_running_or_starting_workers() {
    let world = World::default();
    learn_column(&world, "placed_on");
    let mut running = Worker::start(&world, &[]);
    running.consult("orders");
    world.rail.bank().unwrap().write(|ledger| ledger.set_meta("format", "99")).unwrap();

    for mut worker in [running, Worker::start(&world, &[])] {
        assert!(["a", "b"].iter().all(|task| worker.run_task(task, "buyers")));
        assert_one_warning(&worker.stop(), "format 99");
    }
    assert!(diagnosis(world.command(&["doctor"])).contains("Upgrade ttse"));
    assert_eq!(learned(&world).len(), 1);
    // The newer release will learn what the running worker acknowledged.
    assert_eq!(world.rail.bank().unwrap().spool.waiting().unwrap().len(), 2);
}

#[test]
fn a_migration_that_fails_half_way_leaves_nothing_behind() {
    let world = World::default();
    let bank = world.rail.bank().unwrap();
    // What is left is a database in which the first migration fails at its second table.
    bank.write(|ledger| ledger.execute("DROP TABLE meta", &[])).unwrap_err();
    assert!(String::from_utf8_lossy(&world.run(&["list"]).stderr).contains("already exists"));
    assert!(bank.read::<_, BankError>(|ledger| ledger.meta("format")).is_err());
}
