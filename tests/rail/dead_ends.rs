use ttse_plugin::asset::Status;

use super::*;

fn after_failure(tool: &str, args: serde_json::Value, error: &str) -> World {
    let world = World::default();
    let task = world.task("Do the usual");
    task.call(tool, args, Err(error));
    task.end(None);
    world
}

#[test]
fn a_missing_column_is_understood_in_each_databases_wording() {
    for error in [
        "Unknown column 'o.amount' in 'field list'",
        "ERROR:  column o.amount does not exist\nLINE 1: SELECT o.amount, o.id FROM orders o\nHINT:  Perhaps you meant \"o.id\".",
        "sqlite3.OperationalError: no such column: o.amount",
        "Msg 207, Level 16: Invalid column name 'amount'.",
        "ORA-00904: \"O\".\"AMOUNT\": invalid identifier",
        "Binder Error: Table \"o\" does not have a column named \"amount\"",
        "400 Unrecognized name: amount at [1:8]",
        "SQL compilation error: error line 1 at position 7 invalid identifier 'O.AMOUNT'",
        r#"{"error": {"code": "42703", "message": "column \"amount\" does not exist"}}"#,
        "错误: 字段 \"amount\" 不存在",
    ] {
        let world = after_failure("sql", json!({"query": "SELECT o.amount, o.id FROM orders o"}), error);
        assert_eq!(world.texts(Status::Active), ["Table orders has no column amount"], "{error}");
        let task = world.task("Something else");
        assert!(warns(&task, "select avg(AMOUNT) from Orders where id > 3"), "{error}");
        assert!(!warns(&task, "SELECT amount FROM payments"), "another table");
        assert!(
            !warns(&task, "SELECT id AS amount FROM orders WHERE id = 'amount' ORDER BY amount"),
            "an alias and a value"
        );
        assert!(!warns(&task, "SELECT amount FROM orders JOIN payments USING (id)"), "the other table may have it");
        assert!(!warns(&task, "ALTER TABLE orders ADD COLUMN amount int"), "making it");
    }
}

#[test]
fn a_missing_table_is_understood_in_each_databases_wording() {
    for error in [
        "Table 'shop.sales' doesn't exist",
        "relation \"sales\" does not exist",
        "no such table: main.sales",
        "Invalid object name 'dbo.sales'.",
        "ORA-00942: table or view does not exist",
        "Catalog Error: Table with name sales does not exist!\nDid you mean \"scales\"?",
    ] {
        let world = after_failure("sql", json!({"query": "SELECT id FROM sales"}), error);
        let task = world.task("Something else");
        assert!(warns(&task, "SELECT 1 FROM t JOIN public.sales s ON 1 = 1"), "{error}");
        assert_eq!(task.ask("describe_table", json!({"table": "sales"})).verdict, Verdict::Warn, "another tool");
        assert!(!warns(&task, "CREATE TABLE sales (id int)"));
        assert!(!warns(&task, "WITH sales AS (SELECT 1) SELECT * FROM sales"));
        assert!(!warns(&task, "SELECT sales FROM sales_archive"));
        assert_eq!(
            task.ask("sql", json!({"database": "other", "query": "SELECT id FROM sales"})).verdict,
            Verdict::Allow
        );
    }
}

#[test]
fn a_warning_says_what_worked_instead() {
    let world = World::default();
    let task = world.task("Count them");
    task.sql("SELECT count(*) FROM sale", Err("no such table: sale"));
    task.sql("SELECT count(*) FROM orders", Ok("[(3,)]"));
    task.end(1.0);
    assert_has(
        &world.task("Again").ask("sql", json!({"query": "SELECT id FROM sale"})).message,
        "no table sale; orders worked instead",
    );
}

#[test]
fn a_name_that_a_whole_listing_lacks_is_flagged_before_it_ever_failed() {
    let world = world_with_orders();
    let task = world.task("Sum the orders");
    assert_has(
        &task.ask("sql", json!({"query": "SELECT sum(price) FROM orders"})).message,
        "no column price. Table orders has columns: total",
    );
    for fine in [
        "SELECT total t, CAST(total AS signed), total::numeric, DATE '2020-01-01', \"text\" FROM orders WHERE placed_on > now() - INTERVAL 2 DAY",
        "SELECT x.n FROM (SELECT count(*) n FROM orders) x WHERE n > :least",
        "SELECT TOP 3 total, DATEDIFF(day, placed_on, CURRENT_DATE), rank() OVER (PARTITION BY buyer_id ORDER BY total DESC NULLS LAST) FROM orders",
        "SELECT total FROM orders UNION SELECT price FROM quotes -- price of orders",
        "SELECT placed_on AT TIME ZONE 'utc', total::double precision FROM orders FETCH FIRST 3 ROWS ONLY",
        "SELECT total FROM orders ORDER BY total OFFSET 2 ROWS FETCH NEXT 3 ROWS ONLY FOR SHARE",
        "INSERT INTO orders (total) VALUES (1) ON CONFLICT (buyer_id) DO UPDATE SET total = excluded.total",
    ] {
        assert!(!warns(&task, fine), "{fine}");
    }
}

#[test]
fn reading_a_missing_file_is_flagged_and_creating_it_is_not() {
    for error in [
        "FileNotFoundError: [Errno 2] No such file or directory: 'conf/app.yaml'",
        "ENOENT: no such file or directory, open '/srv/site/conf/app.yaml'",
        "File does not exist.",
        "Error: conf/app.yaml not found",
    ] {
        let world = after_failure("read_file", json!({"path": "conf/app.yaml"}), error);
        let task = world.task("Something else");
        assert!(warns_in_shell(&task, "cd conf && cat ./app.yaml | wc -l"), "{error}");
        assert!(!warns_in_shell(&task, "cat other/app.yaml"));
        assert!(!warns_in_shell(&task, "echo x > conf/app.yaml && cat conf/app.yaml"));
        assert!(!warns_in_shell(&task, "test -f conf/app.yaml && cat conf/app.yaml"));
        assert_eq!(task.ask("write_file", json!({"path": "conf/app.yaml", "content": "x"})).verdict, Verdict::Allow);
        task.report("write_file", json!({"path": "conf/app.yaml", "content": "x"}), Ok("written"));
        task.end(None);
        assert!(!warns_in_shell(&world.task("Later"), "cat conf/app.yaml"));
    }
}

#[test]
fn missing_programs_flags_subcommands_and_scripts_are_dead_ends() {
    for (failed, error, again, other) in [
        ("rg todo src", "bash: line 1: rg: command not found", "cat x | rg fixme", "echo rg"),
        ("rg todo", "zsh: command not found: rg", "rg x", "apt-get install -y ripgrep && rg x"),
        (
            "git log --pretty-oneline",
            "fatal: unrecognized argument: --pretty-oneline",
            "git log -3 --pretty-oneline",
            "git log --oneline",
        ),
        ("tool sync --dry", "error: unexpected argument '--dry' found", "tool sync --dry -v", "other --dry"),
        ("git sync", "git: 'sync' is not a git command. See 'git --help'.", "git sync origin", "repo sync"),
        (
            "cd web && npm run lint",
            "npm error Missing script: \"lint\"",
            "cd web; npm run lint -- --fix",
            "cd api && npm run lint",
        ),
        ("make docs", "make: *** No rule to make target 'docs'.  Stop.", "make docs -j2", "make test"),
    ] {
        let world = after_failure("bash", json!({"command": failed}), error);
        let task = world.task("Something else");
        assert!(warns_in_shell(&task, again), "{again}");
        assert!(!warns_in_shell(&task, other), "{other}");
    }
}

#[test]
fn an_endpoint_a_parameter_and_a_value_can_be_dead_ends_and_a_record_cannot() {
    let get = |url: &str| json!({"method": "GET", "url": format!("https://api.example.test{url}")});
    for (tool, failed, error, again, other) in [
        ("http", get("/v1/reports"), "HTTP 404 Not Found", get("/v1/reports?page=2"), get("/v2/reports")),
        (
            "http",
            get("/v1/items?colour=red"),
            r#"{"error":"unknown parameter 'colour'"}"#,
            get("/v1/items?colour=blue"),
            get("/v1/items?color=red"),
        ),
        (
            "deploy",
            json!({"region": "eu-west", "app": "a"}),
            "Unknown region 'eu-west'",
            json!({"region": "eu-west", "app": "b"}),
            json!({"region": "eu-north"}),
        ),
        (
            "chart",
            json!({"colour": 1}),
            "TypeError: chart() got an unexpected keyword argument 'colour'",
            json!({"colour": 2}),
            json!({"color": 1}),
        ),
    ] {
        let world = after_failure(tool, failed, error);
        let task = world.task("Something else");
        assert_eq!(
            (task.ask(tool, again).verdict, task.ask(tool, other).verdict),
            (Verdict::Warn, Verdict::Allow),
            "{error}"
        );
    }
    let world = after_failure("http", get("/v1/orders/1234"), "HTTP 404 Not Found");
    assert_eq!(world.task("Something else").ask("http", get("/v1/orders/5678")).verdict, Verdict::Allow);
    assert_eq!(world.assets(), []);
}

#[test]
fn a_dead_end_ends_when_its_name_works_or_is_listed() {
    for (query, output) in [("SELECT id FROM sales", "[]"), ("SHOW TABLES", "[('sales',), ('orders',)]")] {
        let world = after_failure("sql", json!({"query": "SELECT id FROM sales"}), "no such table: sales");
        let task = world.task("Later");
        task.sql(query, Ok(output));
        assert!(!warns(&task, "SELECT id FROM sales"));
        task.end(None);
        assert!(!warns(&world.task("Later still"), "SELECT id FROM sales"));
    }
}

#[test]
fn an_exact_repeat_of_a_rejected_call_is_flagged_until_something_changes() {
    let world = World::default();
    let pay = json!({"card": "card_88123", "amount": 90});
    let task = world.task("Pay the bill");
    task.call("pay", pay.clone(), Err("Error: balance of card_88123 is too low"));
    assert_eq!(task.ask("pay", json!({"amount": 90, "card": "card_88123"})).verdict, Verdict::Warn);
    task.call("get_balance", json!({}), Ok("10"));
    assert_eq!(task.ask("pay", pay.clone()).verdict, Verdict::Warn);
    assert_eq!(task.ask("pay", json!({"card": "card_88123", "amount": 9})).verdict, Verdict::Allow);
    task.end(0.0);

    let task = world.task("Pay the bill");
    let advice = task.ask("pay", pay.clone());
    assert_has(&advice.message, "rejected in an earlier task: \"Error: balance of ? is too low\"");
    task.call("top_up", json!({"amount": 100}), Ok("ok"));
    assert_eq!(task.ask("pay", pay.clone()).verdict, Verdict::Allow);
    task.report("pay", pay.clone(), Ok("paid"));
    task.end(1.0);
    assert_eq!(world.task("Pay the bill").ask("pay", pay).verdict, Verdict::Allow);
}

#[test]
fn a_failing_test_is_a_result_and_no_dead_end() {
    for output in [
        "FAILED tests/a.py::test_x - FileNotFoundError: No such file or directory: 'tests'\n1 failed",
        "error[E0425]: cannot find value `x`",
        "",
    ] {
        let world = after_failure("bash", json!({"command": "pytest tests"}), output);
        let task = world.task("Run the tests");
        assert!(!warns_in_shell(&task, "pytest tests"));
        task.shell("pytest tests", Err(output));
        assert!(!warns_in_shell(&task, "pytest tests"));
        assert_eq!(world.assets(), []);
    }
}

#[test]
fn a_third_variation_on_a_command_that_keeps_being_rejected_is_flagged() {
    let world = World::default();
    let task = world.task("Print the second field");
    task.shell("cat a.txt | awk {print $2} | sort", Err("awk: line 1: syntax error at or near }"));
    assert!(!warns_in_shell(&task, "cat a.txt | awk {print $2;} | sort"));
    task.shell("cat a.txt | awk {print $2;} | sort", Err("awk: line 1: syntax error at or near }"));
    assert!(warns_in_shell(&task, "cat a.txt | awk { print $2 } | sort"));
    assert!(!warns_in_shell(&task, "cut -f2 a.txt"));
}

#[test]
fn a_rejection_that_its_own_task_brought_about_is_not_held_against_the_next() {
    let world = World::default();
    let task = world.task("Ship it, then change it");
    task.call("ship", json!({"order": 4711}), Ok("shipped"));
    task.call("amend", json!({"order": 4711}), Err("a shipped order cannot be amended"));
    task.end(0.0);
    assert_eq!(world.task("Change it").ask("amend", json!({"order": 4711})).verdict, Verdict::Allow);
}

#[test]
fn a_rejection_is_held_against_a_task_that_has_made_the_same_changes_until_the_call_works() {
    let world = World::default();
    let amend = json!({"order": 4711});
    let after_shipping = |order: u32| {
        let task = world.task("Ship it, then change it");
        task.call("ship", json!({"order": order}), Ok("shipped"));
        (task.ask("amend", amend.clone()).verdict, task)
    };
    let (_, task) = after_shipping(4711);
    task.report("amend", amend.clone(), Err("a shipped order cannot be amended"));
    task.end(0.0);

    assert_eq!(after_shipping(4712).0, Verdict::Allow);
    let (verdict, task) = after_shipping(4711);
    assert_eq!(verdict, Verdict::Warn);
    task.report("amend", amend.clone(), Ok("amended"));
    task.end(1.0);
    assert_eq!(after_shipping(4711).0, Verdict::Allow);
}
