//! What a host pays through the loader and the dynamic library, JSON both ways included.

use std::hint::black_box;

use serde_json::json;
use ttse_host_api::{ConfigSource, Host, PostTask, PostTool, PreTask, PreTool, Rail, Scope, library_file_name};
use ttse_tests::built;

use crate::{measure, report, time};

/// A disabled hook is quicker than reading the clock, so these are timed in batches.
const BATCH: u32 = 1_000;
const STEPS_PER_TASK: usize = 10;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let load = |text: &str| {
        let config = ConfigSource::Text { text: text.into(), base_dir: folder.path().into() };
        Rail::load(built(&library_file_name()), config, Host::default())
    };
    let (task, tool, args) = ("t".to_owned(), "sql".to_owned(), json!({"query": "SELECT name, total FROM orders"}));
    let begin = PreTask { task: task.clone(), scope: Scope::workspace("shop"), ..PreTask::default() };
    let call = PreTool { task: task.clone(), tool: tool.clone(), args: args.clone(), ..PreTool::default() };
    let output = format!("name|total\n{}", "garden hose|12.50\n".repeat(57));
    let result = PostTool { task: task.clone(), tool, args, output, ..PostTool::default() };

    let off = load("");
    let batches = |hook: &dyn Fn()| (0..200).map(|_| time(|| (0..BATCH).for_each(|_| hook())) / BATCH).collect();
    report("disabled: pre_task", batches(&|| drop(black_box(off.call(black_box(&begin))))));
    report("disabled: post_tool", batches(&|| drop(black_box(off.call(black_box(&result))))));

    let on = load("ttse: {enabled: true, bank: bank}");
    assert!(on.status().active, "{}", on.status().reason);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for _ in 0..200 {
        on.call(&begin);
        for _ in 0..STEPS_PER_TASK {
            before.push(time(|| on.call(&call)));
            after.push(time(|| on.call(&result)));
        }
        on.call(&PostTask { task: task.clone(), ..PostTask::default() });
    }
    report("enabled: pre_tool", before);
    report("enabled: post_tool, 1 KB", after);
    let stray = PostTool { task: "unknown".into(), ..result };
    measure("the boundary alone: post_tool of an unknown task, 1 KB", 2_000, |_| on.call(&stray));
}
