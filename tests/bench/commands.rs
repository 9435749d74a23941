//! Each command, as a whole process, on a bank of 1,000 written FACTs and 1,000 learned runs and on one ten times that.

use std::time::Duration;

use serde_json::{Value, json};
use ttse_host_api::Host;
use ttse_tests::World;

use crate::corpus::{Corpus, filled_bank};
use crate::{median, ontology, table, time};

const ROUNDS: usize = 9;

/// Six calls on one of 200 tables in one of 10 workspaces; the first fails.
fn recorded(number: u32) -> Value {
    let table = format!("ledger_{}{}", char::from(b'a' + (number % 25) as u8), char::from(b'a' + (number % 8) as u8));
    let rows = format!("[{}]", "(17, 'a row of some length', 4.5), ".repeat(20));
    let steps = [
        (format!("SELECT cost FROM {table}"), "Error: Unknown column 'cost' in 'field list'"),
        (format!("DESCRIBE {table}"), "[('id', 'int'), ('label', 'text'), ('total', 'real')]"),
        (format!("SELECT * FROM {table} LIMIT 20"), &rows),
        (format!("SELECT label FROM {table} WHERE id = {number}"), "[('a row',)]"),
        (format!("SELECT id, label, total FROM {table} WHERE total > {number}"), &rows),
        (format!("SELECT sum(total) FROM {table}"), "[(90.0,)]"),
    ];
    let mut messages = vec![json!({"role": "user", "content": format!("What is the cost of everything in {table}?")})];
    for (query, result) in steps {
        let function = json!({"name": "sql", "arguments": json!({"query": query}).to_string()});
        messages.push(json!({"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}));
        messages.push(json!({"role": "tool", "tool_call_id": "c", "content": result}));
    }
    json!({"id": number, "workspace": format!("shop{}", "s".repeat(number as usize % 10)), "score": 1, "messages": messages})
}

pub fn run() {
    let mut corpus = Corpus::new();
    let [small, large] = [1_000, 10_000].map(|size| commands(size, &mut corpus));
    table(&["command", "1,000", "10,000"], small.iter().zip(large).map(|(a, b)| (a.0, vec![Some(a.1), Some(b.1)])));
}

fn commands(size: u32, corpus: &mut Corpus) -> Vec<(&'static str, Duration)> {
    let bank = filled_bank("shop", &corpus.sentences(size as usize));
    let world = World::at(bank.path().display().to_string(), "dream_enabled: false", Host::default());
    world.rail.release_ledger();
    let write = |name, text: String| std::fs::write(world.path(name), text).unwrap();
    write("runs.jsonl", (0..size).map(|number| format!("{}\n", recorded(number))).collect());
    write("notes.md", corpus.sentences(size as usize / 10).iter().map(|line| format!("- {line}.\n")).collect());
    write("pack.json", ontology::pack(size as usize / 10, 10));
    let ttse = |line: &str| {
        let output = world.command(&line.split('|').collect::<Vec<_>>()).arg("--json").output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let added: Value = serde_json::from_slice(&ttse("add|fact|The shop opens at nine|--workspace|shop")).unwrap();
    let (id, request) = (added["id"].as_str().unwrap(), corpus.request(0).replace('|', " "));

    // A line's `#` becomes the round's number. What changes the bank as a whole runs once.
    let lines = [
        ("`eval` of the runs", 1, "eval|runs.jsonl".to_owned()),
        ("`learn` of the runs", 1, "learn|runs.jsonl".to_owned()),
        ("the same, learned before", 1, "learn|runs.jsonl".to_owned()),
        ("`learn` of a document with a tenth as many statements", 1, "learn|notes.md|--workspace|notes".to_owned()),
        ("`recall`", ROUNDS, format!("recall|{request}|--workspace|shop")),
        ("`list`", ROUNDS, "list".to_owned()),
        ("`show`", ROUNDS, format!("show|{id}")),
        ("`add`", ROUNDS, "add|fact|Door # is locked|--workspace|shop".to_owned()),
        ("`edit`", ROUNDS, format!("edit|{id}|The shop opens at #")),
        ("`rollback`", ROUNDS, format!("rollback|{id}")),
        ("`disable`", 1, format!("disable|{id}")),
        ("`feedback`", ROUNDS, "feedback|#|--score|0".to_owned()),
        ("`report`", ROUNDS, "report".to_owned()),
        ("`doctor`", ROUNDS, "doctor".to_owned()),
        ("`ontology check` of a tenth as many constraints", ROUNDS, "ontology|check|pack.json".to_owned()),
        ("`dream`", 1, "dream".to_owned()),
        ("`evolve`", 1, "evolve".to_owned()),
        ("`export`", 1, "export|bank.json".to_owned()),
        ("`import`", 1, "import|bank.json|--bank|copy".to_owned()),
        ("`forget` of one of 10 workspaces", 1, "forget|--workspace|shops|--yes".to_owned()),
    ];
    let timed = |(name, rounds, line): (_, usize, String)| {
        (name, median((0..rounds).map(|round| time(|| ttse(&line.replace('#', &round.to_string())))).collect()))
    };
    lines.into_iter().map(timed).collect()
}
