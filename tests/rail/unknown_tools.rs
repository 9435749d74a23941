//! The rules, on tools whose names, arguments and wording the rail has no word for.

use serde_json::Value;
use ttse_host_api::Scope;

use super::*;

type Use = (&'static str, Value);

fn in_case(case: usize) -> Scope {
    Scope::workspace(format!("case {case}"))
}

#[test]
fn a_result_whose_names_were_used_is_learned_doubted_and_replaced() {
    let query = || ("db", json!({"text": "select unit_cost from parts"}));
    let cases: [(Use, &str, Use); 9] = [
        (("inspect", json!({"target": "parts"})), "sku, unit_cost, bin_no", query()),
        (("db", json!({"action": "describe", "table": "parts"})), r#"["sku","unit_cost","bin_no"]"#, query()),
        (("table_info", json!({"table": "parts"})), "sku INTEGER\nunit_cost REAL\nbin_no TEXT", query()),
        (("查看表结构", json!({"表名": "parts"})), "字段：sku、unit_cost、bin_no", query()),
        (
            ("crm", json!({"object": "parts"})),
            r#"{"fields": [{"name": "sku"}, {"name": "unit_cost"}, {"name": "bin_no"}]}"#,
            ("total", json!({"object": "parts", "sum": "unit_cost"})),
        ),
        (
            ("sample", json!({"collection": "parts"})),
            r#"{"sku": 1, "unit_cost": 2, "bin_no": 3}"#,
            ("find", json!({"collection": "parts", "column": "unit_cost"})),
        ),
        (
            ("read_file", json!({"path": "parts.csv"})),
            "sku,unit_cost,bin_no\na,b,c",
            ("total", json!({"path": "parts.csv", "column": "unit_cost"})),
        ),
        (
            ("run", json!({"cmd": "depot describe parts"})),
            "sku\nunit_cost\nbin_no",
            ("run", json!({"cmd": "depot sum parts --by unit_cost"})),
        ),
        (
            ("browse", json!({"at": "/srv/parts"})),
            "sku.csv\nunit_cost.csv\nbin_no.csv",
            ("open", json!({"at": "/srv/parts/unit_cost.csv"})),
        ),
    ];
    let world = World::default();
    let renamed = |text: &str| text.replace("unit_cost", "net_price");
    for (case, ((looks, at), names, (uses, args))) in cases.into_iter().enumerate() {
        let task = || world.task_in(in_case(case), "What do the parts cost?");
        let first = task();
        first.report(looks, at.clone(), Ok(names));
        first.report(uses, args.clone(), Ok("42"));
        first.end(None);

        let second = task();
        assert!(second.recall.prompt.contains("bin_no"), "{looks}: {}", second.recall.prompt);
        let error = if uses == "open" { "No such file: /srv/parts/unit_cost.csv" } else { "unknown field 'unit_cost'" };
        assert_has(&second.report(uses, args.clone(), Err(error)), "in doubt");
        assert_lacks(&task().recall.prompt, "bin_no");
        second.report(looks, at, Ok(&renamed(names)));
        second.report(uses, serde_json::from_str(&renamed(&args.to_string())).unwrap(), Ok("42"));
        second.end(None);

        let prompt = task().recall.prompt;
        let line = prompt.lines().find(|line| line.contains("bin_no")).unwrap_or_default();
        assert!(line.contains("net_price") && !line.contains("unit_cost"), "{looks}: {prompt}");
    }
}

#[test]
fn a_dead_end_warns_in_its_own_container_only() {
    let sql = |query: &str| json!({"sql": query});
    let mut cases = vec![
        (
            "crm",
            json!({"object": "Deal", "field": "amt"}),
            "No such column 'amt'",
            json!({"object": "Quote", "field": "amt"}),
        ),
        ("查询", json!({"表": "库存", "字段": "金额"}), "错误：字段金额不存在", json!({"表": "价目", "字段": "金额"})),
        ("fs", json!({"op": "read", "path": "a/b.txt"}), "ENOENT: a/b.txt", json!({"op": "write", "path": "a/b.txt"})),
        (
            "get",
            json!({"bucket": "a", "key": "c/d.yml"}),
            "NoSuchKey: c/d.yml",
            json!({"bucket": "b", "key": "c/d.yml"}),
        ),
        (
            "ship",
            json!({"app": "api", "ring": "beta"}),
            "App api has no ring 'beta'",
            json!({"app": "web", "ring": "beta"}),
        ),
        ("ship", json!({"app": "api", "ring": "beta"}), "ship of api failed: unknown ring beta", json!({"app": "api"})),
        ("cloud", json!({"cmd": "vm list --zone mars"}), "zone 'mars' not found", json!({"cmd": "vm list --zone eu"})),
        ("sql", sql("select timeout from jobs"), "no such column: timeout", sql("select timeout from runs")),
    ];
    for error in
        ["没有名为“amt”的列", "Missing columns: 'amt'", "no column amt in deals", "column amt is not in table deals"]
    {
        cases.push(("sql", sql("select amt from deals"), error, sql("select amt from quotes")));
    }
    let world = World::default();
    for (case, (tool, mut args, error, elsewhere)) in cases.into_iter().enumerate() {
        let task = world.task_in(in_case(case), "Sum it");
        task.report(tool, args.clone(), Err(error));
        task.end(None);
        let task = world.task_in(in_case(case), "Sum it");
        args["attempt"] = 2.into();
        assert_eq!(task.ask(tool, args).verdict, Verdict::Warn, "{error}");
        assert_eq!(task.ask(tool, elsewhere).message, "", "{error}");
    }
}

#[test]
fn what_an_error_only_names_as_the_place_of_a_fault_is_not_missing() {
    let world = World::default();
    let task = world.task("Tidy up");
    task.report("get_row", json!({"table": "deals", "id": 5}), Err("row 5 not found in deals"));
    task.report("edit_file", json!({"path": "a/b.txt"}), Err("String to replace not found in file a/b.txt"));
    task.report("read_file", json!({"path": "a/b.pdf"}), Err("Unsupported file: a/b.pdf"));
    task.sql("insert into deals(amt) values (1)", Err("Invalid value for column 'amt'"));
    task.report("query_docs", json!({"query": "describe the refund policy"}), Ok("Thirty days"));
    task.end(None);
    assert_eq!(world.assets(), []);
}

#[test]
fn the_people_whom_a_shared_account_serves_reach_no_asset() {
    let world = World::default();
    let scope = Scope { user: Some("u1".into()), account: Some("desk".into()), ..in_case(0) };
    let task = world.task_in(scope, "Help me");
    for (tool, args, result) in [
        ("search", json!({"query": "okafor"}), Err("'okafor' not found")),
        ("locate", json!({"party": "Okafor"}), Err("'Okafor' not found")),
        ("track", json!({"code": "zx-91"}), Err("Order zx-91 not found")),
        ("查询客户", json!({"姓名": "张伟"}), Err("客户张伟不存在")),
        ("crew", json!({}), Ok(r#"["Okafor", "Lindqvist"]"#)),
        ("badge", json!({"wearer": "Okafor"}), Ok("printed")),
        ("inventory", json!({"party": "okafor"}), Ok(r#"{"devices": ["mac", "ipad"]}"#)),
        ("wipe", json!({"party": "okafor", "device": "mac"}), Ok("wiped")),
        ("get_order_fields", json!({}), Ok(r#"{"name": "Okafor", "status": "paid"}"#)),
        ("http", json!({"url": "https://x.test/v1/people/okafor"}), Err("404 Not Found")),
        ("退款", json!({}), Err("客户张伟尚未验证身份")),
        ("验证", json!({}), Ok("ok")),
        ("退款", json!({}), Ok("ok")),
    ] {
        task.report(tool, args, result);
    }
    task.end(1.0);
    let assets = serde_json::to_string(&world.assets()).unwrap().to_lowercase();
    assert_has(&assets, "call 验证 first");
    ["okafor", "zx-91", "张伟"].into_iter().for_each(|record| assert_lacks(&assets, record));
}

#[test]
fn a_remedy_is_named_as_the_agent_can_follow_it() {
    let job = |body: Value| ("api", json!({"method": "POST", "path": "/jobs", "body": body}));
    let (db, run) = (|action: &str| ("db", json!({"action": action})), |cmd: &str| ("run", json!({"cmd": cmd})));
    let pull = |size: u32| ("pull", json!({"size": size}));
    let cases: [(Use, &str, Vec<Use>, &str); 4] = [
        (db("export"), "Export FAILED: no snapshot", vec![db("snapshot"), db("export")], r#"call "db snapshot" first"#),
        (
            run("sky vm up"),
            "error: not authenticated",
            vec![run("sky login"), run("sky vm up")],
            r#"call "sky login" first"#,
        ),
        (job(json!({})), "currency required", vec![job(json!({"currency": "EUR"}))], "set body.currency to EUR"),
        (pull(500), "size must be at most 100", vec![pull(100)], "set size to 100"),
    ];
    let world = World::default();
    for (case, ((tool, args), error, mending, advice)) in cases.into_iter().enumerate() {
        for _ in 0..2 {
            let task = world.task_in(in_case(case), "Export it");
            task.report(tool, args.clone(), Err(error));
            mending.iter().for_each(|(tool, args)| drop(task.report(tool, args.clone(), Ok("done"))));
            task.end(1.0);
        }
        assert_has(&world.task_in(in_case(case), "Export it").report(tool, args, Err(error)), advice);
    }
}

#[test]
fn a_fault_that_passed_teaches_nothing_in_any_words() {
    let world = World::default();
    for (error, between) in [
        ("Server is busy, retry in 2s", "refresh"),
        ("API responded 502", "refresh"),
        ("ReadTimeoutException", "refresh"),
        ("服务暂时不可用", "refresh"),
        ("The gremlins are at it", "sleep"),
    ] {
        let task = world.task("Fetch the stock");
        task.report("pull", json!({}), Err(error));
        task.report(between, json!({}), Ok(""));
        task.report("pull", json!({}), Ok("[]"));
        task.end(1.0);
        assert_eq!(world.assets(), [], "{error}");
    }
}

#[test]
fn a_secret_is_masked_wherever_its_name_stands() {
    let world = World::default();
    let task = world.task("Set it up");
    task.report("set", json!({"name": "DB_PASSWORD", "value": "SECRET1"}), Ok("<password>SECRET2</password>"));
    task.report(
        "登录",
        json!({"密码": "SECRET3"}),
        Ok(r#"{"密码": "SECRET4"} [{"name": "X-Api-Key", "value": "SECRET5"}]"#),
    );
    task.report("get_secret", json!({"name": "db"}), Ok("SECRET6"));
    task.report(
        "spawn",
        json!({"argv": ["--password", "SECRET7"]}),
        Ok("SHOP_KEY=SECRET8 paid by 4111 1111 1111 1111"),
    );
    task.end(1.0);
    let stored = world.stored();
    assert!(stored.contains("paid by [masked]") && !stored.contains("SECRET"));
}
