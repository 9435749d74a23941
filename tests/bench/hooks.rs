//! Recall and the hooks at several sizes of bank, through the loader and the real library.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use ttse_host_api::{
    ConfigSource, Consult, Flush, Host, PostTask, PostTool, PreTask, PreTool, Rail, Scope, library_file_name,
};
use ttse_plugin::asset::{Asset, Change, Kind, Origin};
use ttse_plugin::bank::{Bank, BankError};
use ttse_plugin::clock::Time;
use ttse_plugin::config::Config;
use ttse_tests::built;

use crate::{measure, report, time};

const WORDS_PER_ASSET: usize = 20;

/// Requests, and sentences drawn from their words.
pub struct Corpus {
    pub requests: Vec<String>,
    words: Vec<String>,
    state: u64,
}

impl Corpus {
    /// The requests of the runs given with `--runs FILE`, or else made-up ones whose words follow Zipf's law.
    pub fn new() -> Self {
        let mut corpus = Self { requests: Vec::new(), words: Vec::new(), state: 1 };
        corpus.requests = match std::env::args().skip_while(|arg| arg != "--runs").nth(1) {
            Some(path) => {
                let request = |line: &str| {
                    serde_json::from_str::<Value>(line).unwrap()["messages"][0]["content"].as_str().unwrap().to_owned()
                };
                std::fs::read_to_string(path).unwrap().lines().map(request).collect()
            }
            None => (0..500).map(|_| (0..12).map(|_| corpus.made_up_word()).collect::<Vec<_>>().join(" ")).collect(),
        };
        corpus.words =
            corpus.requests.iter().flat_map(|request| request.split_whitespace().map(str::to_owned)).collect();
        corpus
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// As in English, the hundred commonest are stop words.
    fn made_up_word(&mut self) -> String {
        let rank = 5_000f64.powf(self.below(10_000) as f64 / 10_000.0) as usize;
        if rank < 100 {
            "the".to_owned()
        } else {
            rank.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
        }
    }

    pub fn sentence(&mut self) -> String {
        let picks: Vec<usize> = (0..WORDS_PER_ASSET).map(|_| self.below(self.words.len())).collect();
        picks.iter().map(|at| self.words[*at].as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// A bank of written FACTs, in the workspace `shop`.
pub fn filled_bank(assets: usize, corpus: &mut Corpus) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let bank = Bank::open(&Config { bank: Some(folder.path().display().to_string()), ..Config::default() }).unwrap();
    let at = Time::now();
    bank.write(|ledger| {
        for _ in 0..assets {
            let fact = Asset::prose(Kind::Fact, Scope::workspace("shop"), &corpus.sentence(), Origin::Person, at);
            ledger.revise(fact, Change { cause: "added".into(), by: "bench".into(), episode: None, at })?;
        }
        Ok::<_, BankError>(())
    })
    .unwrap();
    folder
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
fn teach(rail: &Rail, task: &str, table: &str) {
    rail.call(&begin(task, "Look at a new table"));
    rail.call(&result(task, &format!("SELECT id FROM {table}"), "[]", false));
    rail.call(&PostTask { task: task.into(), ..PostTask::default() });
    rail.call(&Flush {});
}

pub fn run() {
    let mut corpus = Corpus::new();
    for assets in [800, 10_000, 100_000] {
        let folder = filled_bank(assets, &mut corpus);
        let request = |round: usize| &corpus.requests[round % corpus.requests.len()];
        let load = || {
            let config = ConfigSource::Text {
                text: "ttse: {enabled: true, bank: ., dream_enabled: false}".into(),
                base_dir: folder.path().into(),
            };
            Rail::load(built(&library_file_name()), config, Host::default())
        };
        let first_reply = |round| {
            let mut rail = None;
            time(|| rail.insert(load()).call(&begin("t", request(round))))
        };
        report(&format!("{assets} assets: first reply after start"), (0..5).map(first_reply).collect());

        let rail = load();
        let consult =
            |round| rail.call(&Consult { query: request(round).clone(), scope: Scope::workspace("shop"), kind: None });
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
    let query = "SELECT c.name, sum(o.total) FROM orders o JOIN buyers c ON c.id = o.buyer_id WHERE o.placed_on > '2026-01-01' GROUP BY c.name";
    let rows = format!("[{}]", "('garden hose', 12.50), ".repeat(42));
    let columns = "[('id', 'int', 'NO'), ('buyer_id', 'int', 'YES'), ('total', 'decimal(8,2)', 'YES'), ('placed_on', 'date', 'YES')]";
    let steps = [
        ("post_tool, a schema look-up", result("t", "DESCRIBE orders", columns, false)),
        (
            "post_tool, an error",
            result("t", "SELECT amount FROM orders", "Unknown column 'amount' in 'field list'", true),
        ),
        ("post_tool, 1 KB of rows from a join", result("t", query, &rows, false)),
    ];
    let names = ["pre_task", "pre_tool, a join", steps[0].0, steps[1].0, steps[2].0, "post_task"];
    let mut times = names.map(|_| Vec::new());
    let call = PreTool { task: "t".into(), tool: "sql".into(), args: json!({"query": query}), ..PreTool::default() };
    for request in corpus.requests.iter().take(300).map(|request| begin("t", request)) {
        times[0].push(time(|| rail.call(&request)));
        times[1].push(time(|| rail.call(&call)));
        steps.iter().zip(&mut times[2..]).for_each(|((_, step), times)| times.push(time(|| rail.call(step))));
        times[5].push(time(|| rail.call(&PostTask { task: "t".into(), ..PostTask::default() })));
        rail.call(&Flush {});
    }
    names.iter().zip(times).for_each(|(name, times)| report(&format!("{assets} assets: {name}"), times));
}
