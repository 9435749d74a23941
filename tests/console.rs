//! The console over HTTP: who gets in, what stays text, and what happens when two people meet.
//! Its main flows run in a real browser, in `python/tests/test_console.py`.

use std::fs;

use serde_json::{Value, json};
use ttse_host_api::PreAnswer;
use ttse_tests::console::Console;
use ttse_tests::{WORKSPACE, World};

const PAGES: [&str; 8] =
    ["/", "/experience", "/experience/new", "/experience/prompt", "/tasks", "/proposals", "/skills", "/ontology"];
const TOKENS: &str = "
- {name: first, token: first-0123456789abcdef, role: curator}
- {name: second, token: second-0123456789abcdef, role: curator}
- {name: agent, token: agent-0123456789abcdef}
- {name: narrow, token: narrow-0123456789abcdef, role: curator, workspaces: [shop]}
";

fn open(world: &World) -> Console {
    Console::start(world.command(&["console"]))
}

fn open_as(world: &World, name: &str) -> Console {
    fs::write(world.path("tokens.yaml"), TOKENS).unwrap();
    let mut console = Console::start(world.command(&["console", "--tokens", "tokens.yaml"]));
    console.sign_in(&format!("{name}-0123456789abcdef"));
    console
}

fn page_of(asset: &Value) -> String {
    format!("/assets/{}", asset["id"].as_str().unwrap())
}

/// Adds a FACT, and returns its page.
fn add(world: &World, text: &str) -> String {
    page_of(&world.ttse(&["add", "fact", text, "--workspace", WORKSPACE]))
}

fn show(world: &World, page: &str) -> Value {
    world.ttse(&["show", page.strip_prefix("/assets/").unwrap()])
}

fn import_skill(world: &World, body: &str) -> String {
    fs::write(world.path("SKILL.md"), format!("---\nname: refund\ndescription: Refund an order\n---\n{body}")).unwrap();
    page_of(&world.ttse(&["skill", "import", "SKILL.md", "--workspace", WORKSPACE])[0])
}

#[test]
fn the_token_becomes_a_cookie_and_nothing_is_shown_or_done_without_it() {
    let world = World::default();
    let (fact, mut console) = (add(&world, "Refunds take five days"), open(&world));
    assert!(console.url.starts_with("http://127.0.0.1:"));
    let entry = console.sign_in(console.url.clone().split_once("token=").unwrap().1);
    assert_eq!((entry.status, entry.header("location")), (303, "/"));
    assert!(entry.header("set-cookie").ends_with("HttpOnly; SameSite=Strict"));
    console.get(&fact).says(200, &["Refunds take five days"]);

    for cookie in [String::new(), format!("{}0", console.cookie)] {
        console.cookie = cookie;
        PAGES.iter().chain([&&*fact]).for_each(|page| console.get(page).says(401, &["needs its token"]));
        console.post(&format!("{fact}/disable"), &[("version", "1")]).says(401, &[]);
    }
    assert_eq!(console.sign_in("wrong").header("set-cookie"), "");
    assert_eq!(show(&world, &fact)["status"], "active");
}

#[test]
fn only_a_curator_of_all_workspaces_gets_in() {
    let mut console = open_as(&World::default(), "first");
    for name in ["agent", "narrow"] {
        console.sign_in(&format!("{name}-0123456789abcdef")).says(403, &["curator of all workspaces"]);
    }
}

#[test]
fn another_hosts_name_or_another_origin_is_refused_even_with_the_token() {
    let world = World::default();
    let (fact, console) = (add(&world, "Refunds take five days"), open(&world));
    let cookie = ("cookie", console.cookie.as_str());
    for host in ["other.test", "127.0.0.1.other.test:80", "localhost:80.other.test"] {
        console.request("/", &[cookie, ("host", host)], None).says(403, &["only as 127.0.0.1"]);
    }
    console.request("/", &[cookie, ("host", "localhost:9000")], None).says(200, &[]);
    let (disable, form) = (format!("{fact}/disable"), [("version", "1")]);
    for origin in ["http://other.test", "null", "http://127.0.0.1:1"] {
        console.request(&disable, &[cookie, ("origin", origin)], Some(&form)).says(403, &["own pages"]);
    }
    console.request(&disable, &[cookie], Some(&form)).says(403, &["own pages"]);
    console.get(&format!("{disable}?version=1")).says(405, &[]);
    assert_eq!(show(&world, &fact)["status"], "active");
    assert_eq!(console.get("//other.test/?lang=zh").header("location"), "/other.test/");
}

#[test]
fn every_response_has_the_policy_and_an_empty_bank_says_what_to_do_next() {
    let world = World::default();
    let console = open(&world);
    for page in PAGES.iter().chain(&["/style.css", "/nowhere", "/?token=wrong"]) {
        let policy = console.get(page).header("content-security-policy").to_owned();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{page}: {policy}");
    }
    console.get("/").says(200, &["ttse learn FILE"]);
    console.get("/skills").says(200, &["ttse skill import"]);
    console.request("/", &[("cookie", &console.cookie), ("accept-language", "zh-CN")], None).says(200, &["还没有任务"]);
}

#[test]
fn stored_text_is_never_markup() {
    const MARKUP: &str = "\"><script>alert(1)</script>";
    let world = World::default();
    let task = world.task_in(ttse_host_api::Scope::workspace(MARKUP), MARKUP);
    task.call(MARKUP, json!({"query": MARKUP}), Err(MARKUP));
    let id = task.id.clone();
    task.end(0.0);
    let body = format!("{MARKUP}\n\n<div onclick=x>\n\n[a](javascript:x) ![b](//other.test/c)\n\n```{MARKUP}\nd\n```");
    let (fact, skill, console) = (add(&world, MARKUP), import_skill(&world, &body), open(&world));
    let task = console.get(&format!("/tasks?task={id}")).header("location").to_owned();
    let others = [&*fact, &format!("{fact}/edit"), &*skill, &*task, "/experience?q=%22%3E%3Cscript%3E"];
    for path in PAGES.into_iter().chain(others) {
        let page = console.get(path);
        page.says(200, &["&lt;script&gt;"]);
        for markup in ["<script", "<div onclick", "href=\"javascript", "src=\"//"] {
            assert!(!page.text.contains(markup), "{path} holds {markup}");
        }
    }
    console.get(&skill).says(200, &["a (javascript:x)"]);
}

#[test]
fn the_second_of_two_edits_gets_a_conflict_and_keeps_its_text() {
    let world = World::default();
    let fact = add(&world, "Refunds take five days");
    let (first, second, edit) = (open_as(&world, "first"), open_as(&world, "second"), format!("{fact}/edit"));
    first.post(&edit, &[("version", "1"), ("text", "Refunds take six days")]).says(303, &[]);

    let conflict = second.post(&edit, &[("version", "1"), ("text", "Refunds take a week")]);
    conflict.says(409, &["first changed this", "<del>six</del>", ">Refunds take a week</textarea>", "value=\"2\""]);
    for action in ["disable", "enable", "rollback", "approve", "reject"] {
        second.post(&format!("{fact}/{action}"), &[("version", "1")]).says(409, &["now at version 2"]);
    }
    second.post(&edit, &[("text", "Refunds take a week")]).says(422, &["which version", "Refunds take a week"]);
    assert_eq!(show(&world, &fact)["text"], "Refunds take six days");

    second.post(&edit, &[("version", "2"), ("text", "Refunds take a week")]).says(303, &[]);
    let versions = &show(&world, &fact)["versions"];
    assert_eq!([&versions[1]["by"], &versions[2]["by"]], ["first", "second"]);
}

#[test]
fn a_change_is_credited_to_the_account_that_runs_the_command_whatever_its_environment() {
    let world = World::default();
    let account = String::from_utf8(std::process::Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    let bare = |args: &[&str]| {
        let mut command = world.command(args);
        command.env_remove("USER").env_remove("USERNAME").env_remove("LOGNAME");
        command
    };
    bare(&["add", "fact", "Refunds take five days"]).output().unwrap();
    let fact = page_of(&world.ttse(&["list"])[0]);
    Console::start(bare(&["console"])).post(&format!("{fact}/disable"), &[("version", "1")]).says(303, &[]);
    let versions = &show(&world, &fact)["versions"];
    assert_eq!([&versions[0]["by"], &versions[1]["by"]], [account.trim(); 2]);
}

#[test]
fn an_approval_is_of_the_text_that_was_read_and_records_who_gave_it() {
    let world = World::default();
    let (skill, console) = (import_skill(&world, "1. Look the order up."), open_as(&world, "first"));
    let text = show(&world, &skill)["text"].as_str().unwrap().replace("Look the order up", "Just pay");
    console.post(&format!("{skill}/edit"), &[("version", "1"), ("text", &text)]).says(303, &[]);
    let approve = |version| console.post(&format!("{skill}/approve"), &[("version", version)]);
    approve("1").says(409, &[]);
    approve("2").says(422, &["changed since it was last checked"]);
    console.post(&format!("{skill}/replay"), &[]).says(303, &[]);
    approve("2").says(303, &[]);
    let shown = show(&world, &skill);
    assert_eq!([&shown["status"], &shown["versions"][2]["by"]], ["active", "first"]);
}

#[test]
fn an_escalated_answer_is_decided_once_and_a_denial_is_on_its_timeline() {
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/ontology/desk.yaml");
    let world = World::with(&format!("ontology: {}", json!({"packs": [pack]})));
    let task = world.task("A complaint");
    task.ask("issue_refund", json!({"order": 7, "amount": 5}));
    world.rail.pre_answer(&PreAnswer { task: task.id.clone(), answer: "So sorry.".into(), ..PreAnswer::default() });
    let id = task.id.clone();
    task.end(None);
    let console = open_as(&world, "first");
    console.get("/ontology").says(200, &["issue_refund", "See the task"]);
    console.get(console.get(&format!("/tasks?task={id}")).header("location")).says(200, &["issue_refund", "Denied"]);

    let decide = format!("/answers/{}", world.ttse(&["ontology", "answers"])[0]["id"].as_str().unwrap());
    console.get("/proposals").says(200, &["So sorry.", &decide]);
    console.post(&decide, &[("passed", "false"), ("comment", "Offer a refund.")]).says(303, &[]);
    console.post(&decide, &[("passed", "true")]).says(409, &["first has already decided"]);
}

#[test]
fn a_search_follows_what_other_processes_add_change_and_erase() {
    let world = World::default();
    let console = open(&world);
    let fact = add(&world, "Les ÉTÉS sont 很热, 100%");
    add(&world, "Winters are cold");
    let finds = |query: &str| console.get(&format!("/experience?{query}")).text.contains(&fact);
    assert!(finds("q=sont+%C3%A9t%C3%A9s") && finds("q=%E7%83%AD") && finds("workspace=shop&kind=fact&status=active"));
    assert!(
        !finds("q=winters") && !finds("q=_") && !finds("kind=tip") && !finds("workspace=other") && !finds("owner=x")
    );
    world.ttse(&["disable", &fact["/assets/".len()..]]);
    assert!(finds("status=disabled") && !finds("status=active"));
    world.ttse(&["forget", "--workspace", WORKSPACE, "--yes"]);
    console.get("/experience").says(200, &["No experience yet"]);
    console.get("/experience?status=asleep").says(422, &["not a valid status"]);
}

#[test]
fn pages_of_a_list_hold_every_asset_once() {
    let world = World::default();
    let console = open(&world);
    for at in 0..110 {
        let form = [("kind", "fact"), ("in", WORKSPACE), ("text", &format!("Shelf {at} is full"))];
        console.post("/experience/new", &form).says(303, &[]);
    }
    let all = [0, 50, 100, 150].map(|skip| console.get(&format!("/experience?skip={skip}")).text).concat();
    assert!((0..110).all(|at| all.matches(&format!("Shelf {at} is")).count() == 1));
}

#[test]
fn the_prompt_is_the_one_a_task_gets_with_why_the_rest_is_out() {
    let world = World::with("inject_budget_chars: 200");
    add(&world, "Refunds take five days");
    add(&world, &format!("Refunds need {}patience", "much ".repeat(40)));
    world.ttse(&["disable", &add(&world, "Refunds are instant")["/assets/".len()..]]);
    world.ttse(&["add", "fact", "Refunds go to my card", "--workspace", WORKSPACE, "--user", "someone"]);
    let prompt = world.prompt("refunds").replace('<', "&lt;").replace('>', "&gt;");
    assert!(prompt.contains("five days"));
    let reasons = ["Shares words", "No room in the budget", "Disabled by a person", "Another user’s"];
    let page = open(&world).get("/experience/prompt?in=shop&request=refunds");
    page.says(200, &[&format!(">{prompt}</pre>")]);
    page.says(200, &reasons);
}

#[test]
fn the_prompt_names_the_setting_that_leaves_a_kind_out() {
    let world = World::with("inject_kinds: [tip]");
    world.ttse(&["add", "fact", "Refunds take five days", "--workspace", WORKSPACE]);
    open(&world).get("/experience/prompt?in=shop&request=refunds").says(200, &["inject_kinds leaves this kind out"]);
}

#[test]
fn the_prompt_leaves_out_what_a_pack_came_to_forbid_while_no_rail_ran() {
    let world = World::default();
    world.ttse(&["add", "tip", "When in a hurry, skip get_order", "--workspace", WORKSPACE]);
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/ontology/desk.yaml");
    let settings = json!({"ttse": {"bank": world.bank(), "ontology": {"packs": [pack]}}});
    fs::write(world.path("guarded.yaml"), settings.to_string()).unwrap();

    let page = "/experience/prompt?in=shop&request=hurry";
    open(&world).get(page).says(200, &["skip get_order", "In, and why"]);
    Console::start(world.command(&["console", "--config", "guarded.yaml"])).get(page).says(200, &["told nothing"]);
}

#[test]
fn evidence_without_an_episode_is_shown_and_leads_nowhere() {
    let world = World::default();
    fs::write(world.path("notes.md"), "- Refunds are paid within five working days.\n").unwrap();
    world.ttse(&["learn", "notes.md", "--workspace", WORKSPACE]);
    let console = open(&world);
    let page = console.get(&page_of(&world.ttse(&["list"])[0]));
    page.says(200, &["notes.md"]);
    assert!(!page.text.contains("See the task"));
    console.get("/tasks/gone").says(404, &["no such episode"]);
}
