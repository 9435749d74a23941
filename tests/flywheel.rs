//! The demo's flywheel chapter, and its measurement of the attribution gate.

use serde_json::Value;
use ttse_tests::built;

fn demo(args: &[&str]) -> Value {
    let output = std::process::Command::new(built("host-demo")).args(args).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn an_approved_skill_saves_calls_until_it_is_rolled_back() {
    let wheel = demo(&[])["flywheel"].take();
    let calls = |turn: &str| wheel[turn].as_u64().unwrap();
    assert_eq!(wheel["replay"]["result"], "passed");
    assert!(calls("with_skill") < calls("before") && calls("with_playbook") < calls("after_rollback"), "{wheel}");
}

#[test]
fn the_gate_names_the_injected_cause_and_only_a_layer_at_fault_changes() {
    // Held-out scenarios are left out, since a test would tune the gate to them.
    // Enough runs for a procedure to be doubted, and for one more run after that.
    let scores = demo(&["attribution", "--runs", "4", "--tuned-only"]);
    for score in scores.as_array().unwrap() {
        let names_a_layer = !["external", "ambiguous"].contains(&score["cause"].as_str().unwrap());
        assert!(score["right"] == 4 && (score["updates"] != 0) == names_a_layer, "{score}");
    }
}
