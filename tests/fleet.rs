//! Many processes on one bank, and what is particular to PostgreSQL.

mod connecting;
mod outage;
mod sharing;

use ttse_plugin::bank::tallies::TASKS_SINCE_DREAM;
use ttse_tests::World;

/// The host's ids of the tasks that the ledger has learned, sorted.
pub fn learned(world: &World) -> Vec<String> {
    world.rail.flush();
    let sql = "SELECT task FROM episodes ORDER BY task";
    let tasks = world.rail.bank().unwrap().read(|ledger| ledger.query(sql, &[], |row| Ok(row.text(0).to_owned())));
    tasks.unwrap_or_default()
}

/// How many tasks the bank has counted. Learning one twice would count it twice.
pub fn counted(world: &World) -> usize {
    world.rail.bank().unwrap().read(|ledger| ledger.number(TASKS_SINCE_DREAM)).unwrap() as usize
}

/// A task finds that the table `orders` has a column.
pub fn learn_column(world: &World, column: &str) {
    let task = world.task("Check the orders");
    task.sql("DESCRIBE orders", Ok(&format!("[('id', 'int'), ('{column}', 'text')]")));
    task.sql(&format!("SELECT {column} FROM orders"), Ok("[]"));
    task.end(1.0);
}

#[track_caller]
pub fn assert_one_warning(log: &str, cause: &str) {
    assert!(log.lines().count() == 1 && log.contains(cause), "expected one warning of {cause:?} in:\n{log}");
}

/// What `ttse doctor` prints about a bank that it finds fault with.
pub fn diagnosis(mut doctor: std::process::Command) -> String {
    let output = doctor.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(1), "{printed}");
    printed
}
