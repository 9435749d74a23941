//! Names that look like any other word, and are known only by who supplied them.

use serde_json::Value;
use ttse_host_api::Scope;
use ttse_plugin::asset::Status;

use super::*;

fn everything_learned(world: &World) -> String {
    serde_json::to_string(&world.assets()).unwrap().to_lowercase()
}

fn fail_and_recover(task: Task, args: Value, error: &str) {
    task.call("raise_limit", args.clone(), Err(error));
    task.call("request_override", json!({}), Ok("ok"));
    task.call("raise_limit", args, Ok("ok"));
    task.end(1.0);
}

#[test]
fn a_name_in_an_error_is_masked_whoever_supplied_it_and_the_errors_are_one() {
    let english = (["dana reyes", "okafor"], "Error: NAME is in arrears", "\"Error: ? is in arrears\"");
    let chinese = (["张伟", "李小龙"], "错误：NAME的余额已冻结", "\"错误：?的余额已冻结\"");
    for ((names, error, signature), request, argument, result) in [
        (english, "hi, NAME here. raise my limit", "", ""),
        (english, "Raise the limit on the NAME account", "", ""),
        (english, "Raise it", "for NAME", ""),
        (english, "Raise it", "", r#"{"full_name": "NAME", "tier": "gold"}"#),
        (chinese, "请帮NAME提高余额上限", "", ""),
        (chinese, "提高上限", "", r#"{"姓名": "NAME"}"#),
    ] {
        let world = World::default();
        for name in names {
            let [request, argument, result, error] =
                [request, argument, result, error].map(|it| it.replace("NAME", name));
            let task = world.task(&request);
            task.call("whoami", json!({}), Ok(&result));
            fail_and_recover(task, json!({"memo": argument}), &error);
        }
        let [tip] = &world.assets()[..] else { panic!("{request}: {:?}", world.texts(Status::Candidate)) };
        assert_has(&tip.text, signature);
    }
}

#[test]
fn a_name_from_a_statement_or_a_command_is_masked_too() {
    let world = World::default();
    let task = world.task("Add them");
    task.sql("INSERT INTO staff VALUES ('okafor')", Err("okafor is barred"));
    task.shell("id okafor", Err("id: okafor: no such user"));

    assert_has(&task.ask("sql", json!({"query": "INSERT INTO staff VALUES ('okafor')"})).message, "\"? is barred\"");
    assert_has(&task.ask("bash", json!({"command": "id okafor"})).message, "\"id: ?: no such user\"");
}

#[test]
fn the_words_that_a_request_and_an_error_merely_share_stay() {
    let world = World::default();
    let task = world.task("Rebook my voyage, the cabins are too small and the payment was declined");
    task.call("amend", json!({}), Err("cannot rebook: voyage has too few cabins, payment declined"));

    assert_has(&task.ask("amend", json!({})).message, "cannot rebook: voyage has too few cabins, payment declined");
}

#[test]
fn a_value_that_the_user_supplied_is_no_dead_end_or_remedy_unless_it_is_a_setting() {
    let world = World::default();
    for _ in 0..2 {
        let task = world.task("Page okafor, or else lindqvist, and attach it as avro");
        task.call("page", json!({"party": "okafor"}), Err("unknown party okafor"));
        task.call("page", json!({"party": "lindqvist"}), Ok("paged"));
        task.call("notify", json!({}), Err("a party is required"));
        task.call("notify", json!({"party": "lindqvist"}), Ok("sent"));
        task.call("attach", json!({"format": "avro"}), Err("unknown format avro"));
        task.end(1.0);
    }

    let learned = everything_learned(&world);
    ["has no value avro", "check the argument party"].iter().for_each(|kept| assert_has(&learned, kept));
    ["okafor", "lindqvist"].iter().for_each(|name| assert_lacks(&learned, name));
}

#[test]
fn another_user_of_the_account_is_quoted_only_the_ordinary_words_of_an_error() {
    let world = World::default();
    let user = |name: &str| Scope { user: Some(name.into()), account: Some("desk".into()), ..Scope::workspace("w") };
    let task = world.task_in(user("u1"), "Raise my limit");
    task.call("raise_limit", json!({}), Err("okafor is in arrears"));
    task.end(0.0);

    let warning = world.task_in(user("u2"), "Raise my limit").ask("raise_limit", json!({})).message;
    assert_has(&warning, "rejected in an earlier task: \"? is in ?\"");
}

#[test]
fn the_query_of_a_url_is_in_no_asset_and_no_evidence() {
    let world = World::default();
    let task = world.task("Deploy it");
    let url = "https://api.test/regions?for=okafor&limit=50";
    task.call("http_get", json!({"url": url}), Ok(r#"["eu-north", "us-east"]"#));
    task.call("deploy", json!({"region": "eu-north"}), Ok("deployed"));
    task.end(1.0);

    let shown: String = world.assets().iter().map(|asset| world.ttse(&["show", &asset.id.0]).to_string()).collect();
    assert_has(&shown, "regions?for=?&limit=50");
    assert_lacks(&shown, "okafor");
}
