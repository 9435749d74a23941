//! Skills and playbooks, from an invented clinic's front desk: how they are found, checked, approved and withdrawn.

mod approval;
mod attribution;
mod kinds;
mod playbooks;
mod replay;
mod sharing;
mod skills;

use serde_json::{Value, json};
use ttse_host_api::{PreTask, Scope};
use ttse_tests::{Task, WORKSPACE, World};

const NAMES: [&str; 5] = ["Zorvath", "Quillan", "Brixby", "Maleko", "Thessaly"];
/// The way to move an appointment.
const MOVE: [&str; 3] = ["find_patient", "list_slots", "move_appointment"];
const TOOLS: [&str; 10] = [
    "find_patient",
    "list_slots",
    "move_appointment",
    "get_prescription",
    "renew_prescription",
    "verify_identity",
    "get_invoice",
    "refund_invoice",
    "search_faq",
    "think",
];

/// One patient's task.
struct Visit<'a> {
    task: Task<'a>,
    number: usize,
}

fn visit<'a>(world: &'a World, wish: &str, number: usize) -> Visit<'a> {
    let query = format!("Hello, this is {}, patient P-{}. Please {wish}.", NAMES[number % 5], 70_000 + number);
    let (scope, tools) = (Scope::workspace(WORKSPACE), TOOLS.map(String::from).into());
    Visit { task: world.begin(PreTask { query, scope, tools, ..PreTask::default() }), number }
}

fn moving(world: &World, number: usize) -> Visit<'_> {
    visit(world, "reschedule my appointment", number)
}

impl Visit<'_> {
    /// A tool's arguments, and its usual result.
    fn exchange(&self, tool: &str) -> (Value, Value) {
        let id = |prefix: &str| format!("{prefix}-{}", 70_000 + self.number);
        match tool {
            "find_patient" => (
                json!({"patient_id": id("P")}),
                json!({"name": NAMES[self.number % 5], "appointment_id": id("A"), "prescriptions": [id("RX1"), id("RX2")]}),
            ),
            "list_slots" => (json!({"appointment_id": id("A")}), json!({"slots": [id("S1"), id("S2")]})),
            "move_appointment" => {
                (json!({"appointment_id": id("A"), "slot_id": id("S2"), "notify": true}), json!({"status": "moved"}))
            }
            "get_prescription" => (json!({"prescription_id": id("RX1")}), json!({"refills": 2})),
            "renew_prescription" => (json!({"prescription_id": id("RX1")}), json!({"status": "renewed"})),
            "verify_identity" => (json!({"patient_id": id("P")}), json!({"verified": true})),
            "get_invoice" => (json!({"patient_id": id("P")}), json!({"invoice_id": id("I")})),
            "refund_invoice" => (json!({"invoice_id": id("I")}), json!({"status": "refunded"})),
            _ => (json!({}), json!({"count": 1})),
        }
    }

    /// Calls a tool with its usual result, and returns the note.
    fn call(&self, tool: &str) -> String {
        self.gets(tool, Ok(&self.exchange(tool).1.to_string()))
    }

    fn gets(&self, tool: &str, result: Result<&str, &str>) -> String {
        self.task.call(tool, self.exchange(tool).0, result)
    }

    fn does(self, tools: &[&str]) -> Self {
        tools.iter().for_each(|tool| drop(self.call(tool)));
        self
    }

    /// Returns the task's id.
    fn end(self, score: impl Into<Option<f64>>) -> String {
        let id = self.task.id.clone();
        self.task.end(score);
        id
    }
}

/// So many patients have their appointment moved in the usual way.
fn move_appointments(world: &World, numbers: std::ops::Range<usize>) {
    numbers.for_each(|number| drop(moving(world, number).does(&MOVE).end(1.0)));
}

fn proposals(world: &World) -> Vec<Value> {
    world.ttse(&["evolve"])["proposals"].as_array().unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The call of each of a skill's steps.
fn calls(skill: &Value) -> Vec<&str> {
    let steps = text(&skill["text"]).lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    steps.map(|step| step.split('`').nth(1).unwrap()).collect()
}

/// The id of the skill that six such runs lead to.
fn proposed_skill(world: &World) -> String {
    move_appointments(world, 0..6);
    text(&proposals(world)[0]["id"]).to_owned()
}

fn active_skill(world: &World) -> String {
    let id = proposed_skill(world);
    world.ttse(&["approve", &id]);
    id
}

fn status(world: &World, id: &str) -> String {
    text(&world.ttse(&["show", id])["status"]).to_owned()
}

fn is_told_the_skill(world: &World) -> bool {
    moving(world, 99).task.recall.prompt.contains("Skill move-appointment")
}

/// The message of a command that must fail.
fn refusal(world: &World, args: &[&str]) -> String {
    let output = world.run(args);
    assert_eq!(output.status.code(), Some(1), "{args:?}: {}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).unwrap()
}

/// A pack that the usual way to move an appointment breaks.
fn identity_pack() -> String {
    let rule = json!({
        "id": "identity", "name": "Identity", "target": {"kind": "tool", "tool": "move_appointment"},
        "prerequisite_tools": ["verify_identity"], "mode": "enforce", "message": "Verify first.", "suggestion": "Verify."
    });
    let pack = json!({"schema_version": "1.0", "pack_id": "clinic", "name": "Clinic", "domain": "care", "version": "1.0.0", "constraints": [rule]});
    pack.to_string()
}
