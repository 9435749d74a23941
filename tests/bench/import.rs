//! How long `ttse learn` takes for each run, from the file to the ledger. 2 ms is 500 runs a second.

use serde_json::{Value, json};
use ttse_tests::World;

use crate::{report, time};

const RUNS: u32 = 10_000;
const ROUNDS: usize = 3;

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
    json!({"id": number, "workspace": format!("shop-{}", number % 10), "score": 1, "messages": messages})
}

pub fn run() {
    let log = Value::from_iter((0..RUNS).map(recorded)).to_string();
    let (mut first, mut again) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let world = World::with("");
        std::fs::write(world.path("runs.json"), &log).unwrap();
        first.push(time(|| assert_eq!(world.ttse(&["learn", "runs.json"])["runs"], RUNS)) / RUNS);
        again.push(time(|| assert_eq!(world.ttse(&["learn", "runs.json"])["runs"], 0)) / RUNS);
    }
    report("learn a run of 6 calls, in an array of 10,000", first);
    report("the same, learned before", again);
}
