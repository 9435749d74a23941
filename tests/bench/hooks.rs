//! Recall and the hooks at several sizes of bank, through the loader and the real library.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use ttse_host_api::{
    ConfigSource, Consult, Flush, Host, PostTask, PostTool, PreTask, PreTool, Rail, Recall, Scope, library_file_name,
};
use ttse_tests::built;

use crate::corpus::{Corpus, filled_bank};
use crate::{measure, report, time};

pub const JOIN: &str = "SELECT c.name, sum(o.total) FROM orders o JOIN buyers c ON c.id = o.buyer_id \
    WHERE o.placed_on > '2026-01-01' GROUP BY c.name";

/// The real library on a bank, with these further settings.
pub fn load(bank: &Path, settings: &str, host: Host) -> Rail {
    let text = format!("ttse: {{enabled: true, bank: ., dream_enabled: false, {settings}}}");
    Rail::load(built(&library_file_name()), ConfigSource::Text { text, base_dir: bank.into() }, host)
}

pub fn consult(rail: &Rail, query: &str) -> Recall {
    rail.call(&Consult { query: query.into(), scope: Scope::workspace("shop"), kind: None })
}

fn begin(task: &str, query: &str) -> PreTask {
    PreTask { task: task.into(), query: query.into(), scope: Scope::workspace("shop"), ..PreTask::default() }
}

fn result(task: &str, query: &str, output: &str, error: bool) -> PostTool {
    PostTool {
        task: task.into(),
        tool: "sql".into(),
        args: json!({"query": query}),
        output: output.into(),
        error,
        ..PostTool::default()
    }
}

/// A task that teaches one new table, and returns once that is visible.
pub fn teach(rail: &Rail, task: &str, table: &str) {
    rail.call(&begin(task, "Look at a new table"));
    rail.call(&result(task, &format!("SELECT id FROM {table}"), "[]", false));
    rail.call(&PostTask { task: task.into(), ..PostTask::default() });
    rail.call(&Flush {});
}

pub fn run() {
    let mut corpus = Corpus::new();
    for assets in [800, 10_000, 100_000] {
        let folder = filled_bank("shop", &corpus.sentences(assets));
        let load = || load(folder.path(), "", Host::default());
        let first_reply = |round| {
            let mut rail = None;
            time(|| rail.insert(load()).call(&begin("t", corpus.request(round))))
        };
        report(&format!("{assets} assets: first reply after start"), (0..5).map(first_reply).collect());

        let rail = load();
        let consult = |round| consult(&rail, corpus.request(round));
        assert!((0..20).any(|round| !consult(round).items.is_empty()));
        measure(&format!("{assets} assets: recall of the best 8 (consult)"), 1_000, consult);
        measure(&format!("{assets} assets: a new FACT stored and recallable"), 50, |round| {
            teach(&rail, "t", &format!("table_{round}"))
        });
        let learning = AtomicBool::new(true);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                (0..)
                    .take_while(|_| learning.load(Ordering::Relaxed))
                    .for_each(|round| teach(&rail, "other", &format!("busy_{}", round % 999)))
            });
            measure(&format!("{assets} assets: recall while learning runs"), 1_000, consult);
            learning.store(false, Ordering::Relaxed);
        });
        tasks(&rail, assets, &corpus);
    }
}

fn tasks(rail: &Rail, assets: usize, corpus: &Corpus) {
    let rows = format!("[{}]", "('garden hose', 12.50), ".repeat(42));
    let columns = "[('id', 'int', 'NO'), ('buyer_id', 'int', 'YES'), ('total', 'decimal(8,2)', 'YES'), ('placed_on', 'date', 'YES')]";
    let steps = [
        ("post_tool, a schema look-up", result("t", "DESCRIBE orders", columns, false)),
        (
            "post_tool, an error",
            result("t", "SELECT amount FROM orders", "Unknown column 'amount' in 'field list'", true),
        ),
        ("post_tool, 1 KB of rows from a join", result("t", JOIN, &rows, false)),
    ];
    let names = ["pre_task", "pre_tool, a join", steps[0].0, steps[1].0, steps[2].0, "post_task"];
    let mut times = names.map(|_| Vec::new());
    let call = PreTool { task: "t".into(), tool: "sql".into(), args: json!({"query": JOIN}), ..PreTool::default() };
    for request in corpus.requests.iter().take(300).map(|request| begin("t", request)) {
        times[0].push(time(|| rail.call(&request)));
        times[1].push(time(|| rail.call(&call)));
        steps.iter().zip(&mut times[2..]).for_each(|((_, step), times)| times.push(time(|| rail.call(step))));
        times[5].push(time(|| rail.call(&PostTask { task: "t".into(), ..PostTask::default() })));
        rail.call(&Flush {});
    }
    names.iter().zip(times).for_each(|(name, times)| report(&format!("{assets} assets: {name}"), times));
}
