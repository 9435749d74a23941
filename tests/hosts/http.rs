//! `ttse serve`, on loopback.

use serde_json::{Value, json};
use ttse_plugin::asset::Status;
use ttse_tests::World;
use ttse_tests::served::Served;

const SHOP: &str = "shop-token-0123456789";
const LAB: &str = "lab-token-0123456789";
const CURATOR: &str = "curator-token-0123456789";

fn with_tokens(world: &World) -> Served {
    let tokens = format!(
        "\u{feff}- {{name: shop, token: {SHOP}, workspaces: [shop]}}\r\n- {{name: lab, token: {LAB}, workspaces: [lab]}}\r\n\
         - {{name: lead, token: {CURATOR}, role: curator, workspaces: [shop]}}\r\n"
    );
    std::fs::write(world.path("tokens.yaml"), tokens).unwrap();
    Served::start(world, &["--tokens", "tokens.yaml"])
}

fn begin(workspace: &str) -> Value {
    json!({"task": "1", "query": "Fix the tests", "scope": {"workspace": workspace}})
}

fn no_yarn() -> Value {
    json!({"task": "1", "tool": "bash", "args": {"command": "yarn test"}, "error": true,
        "output": "bash: yarn: command not found"})
}

#[test]
fn a_task_teaches_the_next_and_the_metrics_count_it() {
    let world = World::default();
    let server = Served::start(&world, &[]);
    let token = &server.token;
    assert!(server.url.starts_with("http://127.0.0.1:"));
    server.hook(token, "pre_task", begin("shop"));
    server.hook(token, "post_tool", no_yarn());
    server.hook(token, "post_task", json!({"task": "1"}));
    assert_eq!(server.post(token, "/v1/hooks", json!({"hook": "flush"})), (200, json!({})));
    server.hook(token, "pre_task", begin("shop"));
    assert_eq!(server.hook(token, "pre_tool", no_yarn())["verdict"], "warn");

    let (_, metrics) = server.get(token, "/metrics");
    for sample in
        ["ttse_active 1", "ttse_hook_seconds_count{hook=\"pre_task\"} 2", "ttse_interventions_total{kind=\"warn\"} 1"]
    {
        assert!(metrics.lines().any(|line| line == sample), "{metrics}");
    }
}

#[test]
fn only_health_is_open_without_a_token() {
    let world = World::default();
    let server = Served::start(&world, &[]);
    assert_eq!(server.get("", "/health"), (200, "{\"active\":true}".into()));
    for token in ["", "wrong", &server.token[1..]] {
        assert_eq!(server.post(token, "/v1/hooks/flush", "").0, 401);
        assert_eq!(server.get(token, "/metrics").0, 401);
    }
    assert_eq!(Served::start(&world, &["--bank", "ttse.yaml/bank"]).get("", "/health").0, 503);
}

#[test]
fn a_bad_request_is_told_why_and_the_next_is_served() {
    let world = World::default();
    let server = Served::start(&world, &[]);
    for (path, body, cause) in [("", "{", "EOF"), ("/pre_task", "{}", "missing field"), ("/nap", "{}", "nap")] {
        let (status, reply) = server.post(&server.token, &format!("/v1/hooks{path}"), body);
        assert!(status == 400 && reply["error"].as_str().unwrap().contains(cause), "{reply}");
    }
    assert_eq!(server.hook(&server.token, "hello", json!({}))["active"], true);
}

#[test]
fn a_token_reaches_neither_another_workspace_nor_another_callers_tasks() {
    let world = World::default();
    let server = with_tokens(&world);
    assert_eq!(server.post(LAB, "/v1/hooks/pre_task", begin("shop")).0, 403);
    assert_eq!(server.post(LAB, "/v1/hooks/consult", begin("shop")).0, 403);
    server.hook(LAB, "hello", json!({"capabilities": []}));
    server.hook(SHOP, "pre_task", begin("shop"));
    for task in ["1", "shop/1"] {
        let mut result = no_yarn();
        result["task"] = task.into();
        server.hook(LAB, "post_tool", result);
        server.hook(LAB, "post_task", json!({"task": task}));
    }
    assert_eq!(server.hook(SHOP, "pre_tool", no_yarn())["verdict"], "allow");
    server.hook(SHOP, "post_tool", no_yarn());
    assert_eq!(server.hook(SHOP, "pre_tool", no_yarn())["verdict"], "warn");
}

#[test]
fn only_a_curator_decides_and_only_in_its_workspaces() {
    let world = World::with("approval: all");
    let server = with_tokens(&world);
    for (token, workspace) in [(SHOP, "shop"), (LAB, "lab")] {
        server.hook(token, "pre_task", begin(workspace));
        server.hook(token, "post_tool", no_yarn());
        server.hook(token, "post_task", json!({"task": "1"}));
    }
    let [lab, shop] = &world.assets()[..] else { panic!("one dead end each") };
    let approve = |token, id| server.post(token, &format!("/v1/assets/{id}/approve"), "").0;
    assert_eq!((approve(SHOP, &shop.id), server.get(SHOP, "/v1/assets").0), (403, 403));
    assert_eq!(server.post(SHOP, "/v1/hooks/govern", json!({"by": "me", "order": "approve", "id": shop.id})).0, 403);
    assert_eq!(approve(CURATOR, &lab.id), 404);
    assert!(world.texts(Status::Active).is_empty());

    let listed = server.get(CURATOR, "/v1/assets").1;
    assert!(listed.contains(&shop.id.0) && !listed.contains(&lab.id.0));
    assert_eq!(approve(CURATOR, &shop.id), 200);
    assert_eq!(world.texts(Status::Active).len(), 1);
}

#[test]
fn a_tokens_file_with_a_slip_is_refused_without_showing_a_token() {
    let world = World::default();
    for (entry, cause) in [
        (format!("{{name: a, token: {SHOP}, workspace: [shop]}}"), "workspace"),
        (format!("{{name: a, token: {SHOP}, role: admin}}"), "admin"),
        ("{name: a, token: short}".into(), "16 characters"),
    ] {
        std::fs::write(world.path("tokens.yaml"), format!("- {entry}")).unwrap();
        let said = String::from_utf8(world.run(&["serve", "--port", "0", "--tokens", "tokens.yaml"]).stderr).unwrap();
        assert!(said.contains(cause) && !said.contains(SHOP), "{said}");
    }
}

#[test]
fn a_terminated_server_learns_its_open_tasks_first() {
    let world = World::default();
    let mut server = Served::start(&world, &[]);
    server.hook(&server.token, "pre_task", begin("shop"));
    server.hook(&server.token, "post_tool", no_yarn());
    let terminate = format!("kill {}", server.process.id());
    std::process::Command::new("sh").args(["-c", &terminate]).status().unwrap();
    assert!(server.process.wait().unwrap().success());
    assert_eq!(world.texts(Status::Active), ["This machine has no program yarn"]);
}
