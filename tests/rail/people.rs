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

fn scope(user: Option<&str>, account: Option<&str>) -> Scope {
    Scope { user: user.map(Into::into), account: account.map(Into::into), ..Scope::workspace("w") }
}

#[test]
fn whoever_may_be_somebody_else_is_quoted_only_the_ordinary_words_of_an_error() {
    for (first, next, account, quoted) in [
        (Some("u1"), Some("u2"), Some("desk"), "? is in ?"),
        (None, Some("u2"), Some("desk"), "? is in ?"),
        (None, None, None, "? is in ?"),
        (Some("u1"), Some("u1"), None, "okafor is in arrears"),
    ] {
        let world = World::default();
        let task = world.task_in(scope(first, account), "Raise my limit");
        task.call("raise_limit", json!({}), Err("okafor is in arrears"));
        task.end(0.0);

        let warning = world.task_in(scope(next, account), "Raise my limit").ask("raise_limit", json!({})).message;
        assert_has(&warning, &format!("rejected in an earlier task: \"{quoted}\""));
    }
}

/// The texts of all that is learned from tasks whose files, routes, aliases and tables are called `name`.
fn learned_from_things_called(name: &str, request: &str, scope: &Scope) -> String {
    let world = World::default();
    let calls: [&dyn Fn(&Task); 7] = [
        &|task| {
            let (wrong, right) = (format!("/srv/notes/{name}.txt"), format!("/srv/notes/{name}_old.txt"));
            task.call("read_file", json!({"path": wrong}), Err(&format!("No such file or directory: {wrong}")));
            task.call("read_file", json!({"path": right}), Ok("hello"));
        },
        &|task| drop(task.shell(&format!("grep -c cat /srv/{name}/visits.csv"), Ok("3"))),
        &|task| drop(task.shell(&format!("cd /srv/{name} && make test"), Ok("ok"))),
        &|task| drop(task.call("http", json!({"url": format!("https://api.test/vets/{name}")}), Err("404 Not Found"))),
        &|task| drop(task.sql(&format!("SELECT sum(fee) AS {name}_total FROM visits"), Ok("9"))),
        &|task| {
            drop(
                task.sql(&format!("SELECT fee FROM visits WHERE id = {name}"), Err(&format!("no such column: {name}"))),
            )
        },
        &|task| {
            task.sql(&format!("CREATE TABLE {name}_fees (fee int)"), Ok(""));
            task.sql(&format!("SELECT fee FROM {name}_fees"), Ok("9"));
        },
    ];
    for call in calls {
        let task = world.task_in(scope.clone(), request);
        call(&task);
        task.end(1.0);
    }
    world.texts(Status::Active).join("\n")
}

#[test]
fn what_is_called_after_a_user_is_not_learned_where_somebody_else_may_be_told() {
    for (request, scope) in [
        ("Read the notes of okafor", scope(Some("u1"), Some("clinic"))),
        ("Read my notes", scope(Some("okafor"), Some("clinic"))),
        ("Read my notes, I am chidi okafor", scope(None, Some("clinic"))),
        ("okafor here. Read my notes", scope(None, None)),
    ] {
        let learned = learned_from_things_called("okafor", request, &scope);
        assert_lacks(&learned, "okafor");
        assert_has(&learned, "visits has columns: fee");
    }
}

#[test]
fn a_lone_user_goes_on_learning_the_names_that_their_requests_supply() {
    for scope in [scope(Some("u1"), None), scope(None, Some("clinic")), scope(None, None)] {
        let learned = learned_from_things_called("tariffs", "I am looking for the tariffs", &scope);
        for kept in ["tariffs_old.txt worked instead", "/srv/tariffs/visits.csv", "AS tariffs_total"] {
            assert_has(&learned, kept);
        }
    }
}

#[test]
fn on_a_shared_account_a_request_may_name_tables_and_test_files_that_are_known() {
    let world = World::default();
    let user = |name| scope(Some(name), Some("clinic"));
    let task = world.task_in(user("u1"), "Sum tariffs by breed");
    task.sql("SELECT breed, sum(fee) FROM tariffs GROUP BY breed", Ok("pug, 9"));
    task.end(1.0);
    let task = world.task_in(user("u1"), "Show the prices");
    task.shell("cat /srv/tariffs.csv", Err("cat: /srv/tariffs.csv: No such file or directory"));
    task.end(0.0);
    assert_has(&world.texts(Status::Active).join("\n"), "has no entry tariffs.csv");

    let task = world.task_in(user("u2"), "Show tariffs.csv");
    task.shell("cat /srv/tariffs.csv", Ok("pug,9"));
    task.end(0.0);
    let learned = world.texts(Status::Active).join("\n");
    assert_has(&learned, "SELECT breed, sum(fee) FROM tariffs");
    assert_lacks(&learned, "has no entry");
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
