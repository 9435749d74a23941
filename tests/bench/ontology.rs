//! What the guard adds to the hooks, with 1,000 constraints loaded.

use serde_json::{Value, json};
use ttse_host_api::{PreTool, Verdict};
use ttse_plugin::ontology::Rules;
use ttse_tests::World;

use crate::measure;

const CONSTRAINTS: usize = 1_000;

/// Each constraint has a prerequisite and a schema, and they are spread over so many tools.
pub fn pack(count: usize, tools: usize) -> String {
    let constraint = |at: usize| {
        let properties = json!({
            "order": {"type": "string", "pattern": "^[A-Z]-[0-9]+$"},
            "amount": {"type": "number", "maximum": 100 + at},
        });
        json!({
            "id": format!("rule_{at}"), "name": "A limit", "message": "Too much.", "mode": "enforce",
            "target": {"kind": "tool", "tool": format!("tool_{}", at % tools)},
            "prerequisite_tools": ["look_up"],
            "schema": {"type": "object", "required": ["order", "amount"], "properties": properties},
        })
    };
    let workflow = json!({"id": "flow", "name": "Refunds", "triggers": ["refund"], "required_tools": ["tool_0"]});
    let constraints: Value = (0..count).map(constraint).collect();
    json!({"pack_id": "large", "name": "", "domain": "", "version": "1", "constraints": constraints, "workflows": [workflow]})
        .to_string()
}

pub fn run() {
    for tools in [200, 10] {
        let (folder, text) = (tempfile::tempdir().unwrap(), pack(CONSTRAINTS, tools));
        let file = folder.path().join("pack.json");
        std::fs::write(&file, &text).unwrap();
        let world = World::with(&format!("ontology: {}", json!({"packs": [file]})));
        let each = CONSTRAINTS / tools;
        for (amount, outcome) in [(20, Verdict::Allow), (5_000, Verdict::Deny)] {
            let task = world.task("Refund the order");
            task.call("look_up", json!({}), Ok("found"));
            let args = json!({"order": "A-17", "amount": amount});
            let call = PreTool { task: task.id, tool: "tool_0".into(), args, ..PreTool::default() };
            assert_eq!(world.rail.pre_tool(&call).verdict, outcome);
            let name = format!("whole pre_tool, {each} of 1,000 constraints on the tool: {outcome:?}");
            measure(&name, 200, |_| world.rail.pre_tool(&call));
        }
        measure(&format!("whole pre_task, with {each} rules to inject"), 500, |_| {
            world.task("Refund the order").recall
        });
        if tools == 200 {
            measure("loading 1,000 constraints", 5, |_| Rules::parse(&text).unwrap());
        }
    }
}
