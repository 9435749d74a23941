//! The same tasks through each interface that hosts call, at one size and at ten times that.

use std::time::Duration;

use serde_json::{Value, json};
use ttse_host_api::{ConfigSource, Host, Rail, library_file_name};
use ttse_tests::served::Served;
use ttse_tests::session::{Session, git_repository};
use ttse_tests::worker::{Worker, word};
use ttse_tests::{World, built};

use crate::corpus::{Corpus, filled_bank};
use crate::hooks::JOIN;
use crate::{median, ontology, pages, python, table, time};

const TASKS: usize = 100;

/// Sends one message and says how long it took, if the interface has such a message.
type Client<'a> = Box<dyn FnMut(&Value) -> Option<Duration> + 'a>;
type Connect = for<'a> fn(&'a World) -> Client<'a>;

const INTERFACES: [(&str, Connect); 5] =
    [("ABI", abi), ("Python", package), ("`stdio`", stdio), ("HTTP", http), ("`ttse hook`", hook_command)];

pub fn run() {
    let mut corpus = Corpus::new();
    for scale in [1, 10] {
        let texts = corpus.sentences(1_000 * scale);
        let columns = INTERFACES.map(|(_, connect)| column(connect, scale, &texts, &corpus));
        let title = format!("{scale},000 assets, {scale} KB results");
        let header: Vec<&str> = [title.as_str()].into_iter().chain(INTERFACES.map(|(name, _)| name)).collect();
        let names = task("", "", scale, 0).into_iter().map(|(name, _)| name);
        table(&header, names.enumerate().map(|(row, name)| (name, columns.iter().map(|times| times[row]).collect())));
    }
}

/// The median of each message of a task, on a bank of its own.
fn column(connect: Connect, scale: usize, texts: &[String], corpus: &Corpus) -> Vec<Option<Duration>> {
    let world = World::default();
    let workspace = git_repository(&world, "app", &[]).display().to_string();
    let bank = filled_bank(&workspace, texts);
    std::fs::write(world.path("pack.json"), ontology::pack(10 * scale, 10)).unwrap();
    let settings =
        json!({"enabled": true, "bank": bank.path(), "dream_enabled": false, "ontology": {"packs": ["pack.json"]}});
    std::fs::write(world.path("ttse.yaml"), json!({"ttse": settings}).to_string()).unwrap();

    let mut client = connect(&world);
    let play = |number| {
        task(&workspace, corpus.request(number), scale, number).iter().map(|(_, message)| client(message)).collect()
    };
    let tasks: Vec<Vec<Option<Duration>>> = (0..TASKS).map(play).collect();
    (0..tasks[0].len()).map(|row| tasks.iter().map(|times| times[row]).collect::<Option<_>>().map(median)).collect()
}

fn task(workspace: &str, request: &str, scale: usize, number: usize) -> Vec<(&'static str, Value)> {
    let (task, scope) = (format!("task-{number}"), json!({"workspace": workspace}));
    let call = |tool: &str, args: Value| json!({"hook": "pre_tool", "task": task, "tool": tool, "args": args});
    let result = |tool: &str, args: Value, output: &str, error: bool| json!({"hook": "post_tool", "task": task, "tool": tool, "args": args, "output": output, "error": error});
    let sql = |query: &str, output: &str, error| result("sql", json!({"query": query}), output, error);
    let rows = format!("[{}]", "('garden hose', 12.50), ".repeat(42 * scale));
    let names = ["id", "buyer_id", "total", "placed_on"].map(String::from).into_iter().chain((0..).map(word));
    let columns: String = names.take(4 * scale).map(|name| format!("('{name}', 'int', 'YES'), ")).collect();
    let (error, page) = ("Unknown column 'amount' in 'field list'", pages::snapshot(10_000 * scale, pages::row));
    let answer = "The garden hoses came to 525 euros. ".repeat(3 * scale);
    vec![
        ("`pre_task`", json!({"hook": "pre_task", "task": task, "query": request, "scope": scope})),
        ("`user_turn`", json!({"hook": "user_turn", "task": task, "text": "And the totals of the orders?"})),
        ("`pre_tool`, a join", call("sql", json!({"query": JOIN}))),
        ("`post_tool`, its rows", sql(JOIN, &rows, false)),
        ("`post_tool`, an error", sql("SELECT amount FROM orders", error, true)),
        ("`post_tool`, a schema", sql("DESCRIBE orders", &format!("[{}]", columns.trim_end_matches(", ")), false)),
        ("`post_tool`, a page", result("browser_navigate", json!({"url": pages::URL}), &page, false)),
        ("`pre_tool`, denied", call("tool_0", json!({"order": "A-17", "amount": 5_000}))),
        ("`pre_answer`", json!({"hook": "pre_answer", "task": task, "answer": answer})),
        ("`post_task`", json!({"hook": "post_task", "task": task, "score": 1, "answer": answer})),
        ("`flush`, which learns the task", json!({"hook": "flush"})),
        ("`consult`", json!({"hook": "consult", "query": request, "scope": scope})),
        ("`feedback`", json!({"hook": "feedback", "task": task, "score": 1})),
    ]
}

fn abi(world: &World) -> Client<'_> {
    let rail = Rail::load(built(&library_file_name()), ConfigSource::File(world.path("ttse.yaml")), Host::default());
    assert!(rail.status().active, "{}", rail.status().reason);
    Box::new(move |message| Some(time(|| rail.call_json(&message.to_string()))))
}

/// The script keeps the time, so that the pipe to it is not counted.
fn package(world: &World) -> Client<'_> {
    let mut script = python("package.py");
    script.arg(world.path("ttse.yaml"));
    let mut script = Worker::of(script);
    Box::new(move |message| Some(Duration::from_nanos(script.send(message.to_string()).as_u64().unwrap())))
}

fn stdio(world: &World) -> Client<'_> {
    let mut worker = Worker::start(world, &[]);
    Box::new(move |message| Some(time(|| assert!(worker.send(message.to_string())["error"].is_null()))))
}

fn http(world: &World) -> Client<'_> {
    let server = Served::start(world, &[]);
    Box::new(move |message| {
        let (hook, message) = (message["hook"].as_str()?, message.clone());
        Some(time(|| server.hook(&server.token, hook, message)))
    })
}

/// A whole process for each of a coding agent's events.
fn hook_command(world: &World) -> Client<'_> {
    let session = Session::claude_code(world, &git_repository(world, "app", &[]));
    Box::new(move |message| {
        let (tool, args, output) = (&message["tool"], &message["args"], &message["output"]);
        let (name, event) = match message["hook"].as_str()? {
            "pre_task" => ("UserPromptSubmit", json!({"prompt": message["query"]})),
            "pre_tool" => ("PreToolUse", json!({"tool_name": tool, "tool_input": args})),
            "post_tool" if message["error"] == true => {
                ("PostToolUseFailure", json!({"tool_name": tool, "tool_input": args, "error": output}))
            }
            "post_tool" => ("PostToolUse", json!({"tool_name": tool, "tool_input": args, "tool_response": output})),
            "post_task" => ("Stop", json!({"last_assistant_message": message["answer"]})),
            _ => return None,
        };
        Some(time(|| session.send(name, event)))
    })
}
