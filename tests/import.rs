//! `ttse learn` and `ttse eval`, on logs and documents that the tests write.

mod documents;
mod eval;
mod formats;
mod runs;

use serde_json::{Value, json};
use ttse_plugin::episode::Episode;
use ttse_tests::{WORKSPACE, World};

const NO_TABLE: &str = "Error: Table 'shop.order' doesn't exist";
const COLUMNS: &str = "[('id', 'int'), ('total', 'int')]";

/// A run in OpenAI's form, with these statements and results, and no error flags.
fn sql_run(id: &str, request: &str, steps: &[(&str, &str)]) -> Value {
    let mut messages = vec![json!({"role": "user", "content": request})];
    for (number, (query, result)) in steps.iter().enumerate() {
        let function = json!({"name": "sql", "arguments": json!({"query": query}).to_string()});
        messages.push(json!({"role": "assistant", "tool_calls": [{"id": format!("c{number}"), "function": function}]}));
        messages.push(json!({"role": "tool", "tool_call_id": format!("c{number}"), "content": result}));
    }
    messages.push(json!({"role": "assistant", "content": "It is 12."}));
    json!({"id": id, "score": 1.0, "messages": messages})
}

/// The agent guesses a table's name, looks it up, and answers.
const ORDERS: [(&str, &str); 4] = [
    ("SELECT total FROM `order`", NO_TABLE),
    ("SHOW TABLES", "[('orders',), ('people',)]"),
    ("DESCRIBE orders", COLUMNS),
    ("SELECT sum(total) FROM orders", "[(12,)]"),
];

fn orders_run(id: &str) -> Value {
    sql_run(id, "What is the total of all orders?", &ORDERS)
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn write(world: &World, name: &str, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(world.path(name).parent().unwrap()).unwrap();
    std::fs::write(world.path(name), content).unwrap();
}

/// Writes a file and learns it. Returns the summary.
fn learn(world: &World, name: &str, content: impl AsRef<[u8]>) -> Value {
    write(world, name, content);
    world.ttse(&["learn", name, "--workspace", WORKSPACE])
}

fn episodes(world: &World) -> Vec<Episode> {
    let bank = world.rail.bank().unwrap();
    bank.read(|ledger| ledger.bodies("SELECT body FROM episodes ORDER BY ended_at", &[])).unwrap()
}

/// The line and the message of each problem in a summary.
fn problems(summary: &Value) -> Vec<(u64, &str)> {
    let found = summary["problems"]["first"].as_array().unwrap().iter();
    found.map(|problem| (problem["line"].as_u64().unwrap_or(0), problem["message"].as_str().unwrap())).collect()
}

/// Writes `s1.jsonl`: a Claude Code session in `project`, with these calls and their outputs.
fn write_transcript(world: &World, calls: &[(&str, Value, String)]) {
    let entry = |role: &str, content: Value| json!({"type": role, "sessionId": "s1", "cwd": world.path("project"), "message": {"role": role, "content": content}});
    let mut transcript = vec![entry("user", json!("Update the plan"))];
    for (tool, input, output) in calls {
        transcript.push(entry("assistant", json!([{"type": "tool_use", "id": tool, "name": tool, "input": input}])));
        transcript.push(entry("user", json!([{"type": "tool_result", "tool_use_id": tool, "content": output}])));
    }
    write(world, "s1.jsonl", lines(&transcript));
}
