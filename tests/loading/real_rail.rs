//! The rail's own library, loaded as a host loads it.

use std::sync::atomic::{AtomicBool, Ordering};

use Capability::{SystemPrompt, ToolEvents, ToolGate};

use ttse_plugin::bank::Bank;
use ttse_plugin::config::Config;
use ttse_tests::postgres::{self, Postgres};

use super::*;

fn install() -> Install {
    Install::of(built(&library_file_name()), "bank: bank")
}

fn start(rail: &Rail, task: &str, query: &str) -> String {
    let (task, query, scope) = (task.into(), query.into(), Scope::workspace("shop"));
    rail.call(&PreTask { task, query, scope, ..Default::default() }).prompt
}

fn sql(rail: &Rail, task: &str, query: &str, output: &str) {
    let (args, error) = (json!({ "query": query }), output.starts_with("no such"));
    let (task, tool, output) = (task.into(), "sql".into(), output.into());
    rail.call(&PostTool { task, tool, args, output, error, ..Default::default() });
}

/// The steps and the end of a task that finds out a table's columns, and that `cost` is not among them.
fn explore(rail: &Rail, task: &str, table: &str) {
    sql(rail, task, &format!("SELECT cost FROM {table}"), "no such column: cost");
    sql(rail, task, &format!("PRAGMA table_info({table})"), "cid|name|type\n0|sku|TEXT\n1|price|REAL");
    sql(rail, task, &format!("SELECT max(price) FROM {table}"), "max(price)\n9");
    end(rail, task);
}

fn teach(rail: &Rail, table: &str) {
    start(rail, "teacher", &format!("highest price of {table}"));
    explore(rail, "teacher", table);
    rail.call(&Flush {});
}

fn is_told_of(rail: &Rail, table: &str) -> bool {
    start(rail, "pupil", &format!("lowest price of {table}")).contains(&format!("{table} has columns: sku, price"))
}

fn is_warned(rail: &Rail) -> bool {
    let args = json!({ "query": "SELECT cost FROM toys" });
    rail.call(&PreTool { task: "pupil".into(), tool: "sql".into(), args, ..Default::default() }).verdict
        == Verdict::Warn
}

#[test]
fn each_missing_capability_takes_away_only_its_own_part() {
    for (capabilities, told, warned, learns) in [
        (vec![SystemPrompt, ToolEvents, ToolGate], true, true, true),
        (vec![ToolEvents, ToolGate], false, true, true),
        (vec![SystemPrompt, ToolGate], true, false, false),
        (vec![SystemPrompt, ToolEvents], true, false, true),
        (vec![ToolGate], false, false, false),
    ] {
        let install = Install::without_library("bank: bank");
        let load = |host| Rail::load(built(&library_file_name()), ConfigSource::File(install.path("agent.yaml")), host);
        teach(&load(Host::default()), "toys");

        let rail = load(Host { capabilities: capabilities.clone(), ..Host::default() });
        assert_eq!(rail.status().active, told || learns);
        assert_eq!((is_told_of(&rail, "toys"), is_warned(&rail)), (told, warned), "{capabilities:?}");
        teach(&rail, "books");
        drop(rail);
        assert_eq!(is_told_of(&load(Host::default()), "books"), learns, "{capabilities:?}");
    }
}

#[test]
fn a_host_that_names_its_capabilities_only_in_hello_gets_a_working_rail() {
    let install = install();
    let rail = install.load_for(Host { capabilities: Vec::new(), ..Host::default() });
    assert!(!rail.status().active);
    assert!(rail.call(&Hello { capabilities: Some(Capability::DEFAULT.into()) }).active);
    teach(&rail, "toys");
    assert!(is_told_of(&rail, "toys"));
}

#[test]
fn a_task_that_spans_a_replaced_library_is_learned_by_the_new_one() {
    let install = install();
    let rail = install.load();
    start(&rail, "running", "highest price of toys");
    install.rebuild();
    rail.reload().unwrap();
    explore(&rail, "running", "toys");
    rail.call(&Flush {});
    assert!(is_told_of(&rail, "toys"));
}

#[test]
fn a_bad_value_or_an_unusable_bank_leaves_the_old_generation_learning() {
    let install = install();
    let rail = install.load();
    for (keys, cause) in [("bank: bank, holdout: 7", "holdout"), ("bank: agent.yaml/bank", "the bank cannot be used")] {
        install.configure(keys);
        let error = rail.reload().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    teach(&rail, "toys");
    assert!(is_told_of(&rail, "toys"));
}

#[test]
fn a_misspelt_switch_leaves_the_rail_off_and_is_warned_of() {
    let log = alone(|| {
        let install = install();
        install.write_config("ttse: {enable: true, bank: bank}");
        assert!(!install.load().status().active && !install.path("bank").exists());
    });
    assert!(log.lines().count() == 1 && log.contains("the nearest known key is enabled"), "{log}");
}

#[test]
#[cfg(target_os = "linux")]
fn two_hundred_reloads_under_load_lose_no_task_and_leak_no_thread_or_file() {
    let log = alone(|| {
        let bank = if postgres::is_chosen() { Postgres::shared().new_bank() } else { "bank".to_owned() };
        let keys = format!("bank: '{bank}', spool_dir: bank");
        let install = Install::of(built(&library_file_name()), &keys);
        let builds = ["one", "two"].map(|name| install.path(name));
        for build in &builds {
            install.rebuild();
            fs::copy(install.library(), build).unwrap();
        }
        let (before, reloading) = (threads_and_files(), AtomicBool::new(true));
        let rail = install.load();

        let tasks = std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let tasks = (0..).take_while(|_| reloading.load(Ordering::Relaxed));
                tasks.fold(0, |done, task: i64| {
                    start(&rail, &task.to_string(), "highest price of toys");
                    std::thread::sleep(Duration::from_millis(20));
                    explore(&rail, &task.to_string(), "toys");
                    done + 1
                })
            });
            for round in 0..200 {
                // In an ordinary run most are edits, because each replacement copies and hashes the whole library.
                let every = ttse_tests::worker::count(20, 1);
                if round % every == 0 {
                    fs::hard_link(&builds[round / every % 2], install.path("next")).unwrap();
                    fs::rename(install.path("next"), install.library()).unwrap();
                }
                install.configure(&format!("{keys}, inject_budget_chars: {}", 2000 + round));
                rail.reload().unwrap();
            }
            reloading.store(false, Ordering::Relaxed);
            worker.join().unwrap()
        });
        rail.call(&Flush {});
        drop(rail);
        eventually(|| threads_and_files() == before);

        let bank = Bank::open(&Config::load(Some(&install.path("agent.yaml"))).unwrap()).unwrap();
        let count = bank.read(|ledger| ledger.query("SELECT count(*) FROM episodes", &[], |row| Ok(row.integer(0))));
        assert_eq!(count.unwrap(), [tasks]);
        bank.examine().unwrap();
    });
    assert_eq!(log, "");
}
