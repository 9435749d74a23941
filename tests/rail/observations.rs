use serde_json::{Value, json};
use ttse_plugin::asset::Status;

use super::*;

#[test]
fn one_task_that_looks_up_a_table_spares_the_next_the_look_up() {
    let world = world_with_orders();
    assert_has(&world.prompt("How many orders are there?"), "- Table orders has columns: total, placed_on, buyer_id\n");
}

#[test]
fn a_fact_is_found_by_the_requests_that_needed_it() {
    assert_has(&world_with_orders().prompt("What did we sell this week?"), "placed_on");
}

#[test]
fn columns_are_read_from_any_look_up_in_any_format() {
    let sql = |query: &str| ("sql", json!({"query": query}));
    let cases: Vec<((&str, Value), &str)> = vec![
        (
            sql("DESC parts"),
            "[('sku', b'int', 'NO', 'PRI', None, ''), ('unit_cost', b'decimal(8,2)', 'YES', '', None, '')]",
        ),
        (
            sql("show columns from `parts`;"),
            "+-----------+------+\n| Field     | Type |\n+-----------+------+\n| sku       | int  |\n| unit_cost | int  |\n+-----------+------+\n2 rows in set",
        ),
        (sql("PRAGMA table_info(parts)"), "0|sku|INTEGER|0||1\n1|unit_cost|REAL|0||0"),
        (
            sql("PRAGMA table_info('parts')"),
            "[(0, 'sku', 'INTEGER', 0, None, 1), (1, 'unit_cost', 'REAL', 0, None, 0)]",
        ),
        (
            sql("pragma table_info(\"parts\")"),
            r#"[{"cid":0,"name":"sku","type":"INT"},{"cid":1,"name":"unit_cost","type":"REAL"}]"#,
        ),
        (
            sql("PRAGMA table_info(parts)"),
            r#"{"columns":["cid","name","type"],"rows":[[0,"sku","INT"],[1,"unit_cost","REAL"]]}"#,
        ),
        (sql("PRAGMA table_info(parts)"), "cid,name,type\r\n0,sku,INT\r\n1,unit_cost,REAL\r\n"),
        (
            sql("\\d parts"),
            "  Table \"public.parts\"\n Column | Type | Nullable\n--------+------+---\n sku | integer | not null\n unit_cost | numeric |\nIndexes:\n \"parts_pkey\" PRIMARY KEY, btree (sku)",
        ),
        (
            sql(
                "SELECT column_name FROM information_schema.columns WHERE table_name = 'parts' AND table_schema = 'public'",
            ),
            " column_name\n-------------\n sku\n unit_cost\n(2 rows)",
        ),
        (
            sql("SELECT table_name, column_name FROM information_schema.columns"),
            "[('parts', 'sku'), ('parts', 'unit_cost'), ('bins', 'row')]",
        ),
        (
            sql("SELECT sql FROM sqlite_master"),
            "[('CREATE TABLE parts (\\n sku INT,\\n unit_cost DECIMAL(8,2),\\n PRIMARY KEY (sku))',)]",
        ),
        (sql("SHOW CREATE TABLE parts"), "CREATE TABLE `parts` (`sku` int, `unit_cost` int, KEY `k` (`sku`))"),
        (sql("SELECT * FROM parts LIMIT 1"), r#"[{"sku": 7, "unit_cost": 2.5}]"#),
        (
            ("describe_table", json!({"table": "parts"})),
            r#"{"table":"parts","columns":[{"name":"sku","type":"int"},{"name":"unit_cost","type":"real"}]}"#,
        ),
        (("describe_table", json!({"table_name": "parts"})), "sku INTEGER NOT NULL\nunit_cost NUMERIC(8,2)"),
        (("getTableSchema", json!({"name": "parts"})), r#"{"sku": "int", "unit_cost": "real"}"#),
        (("get_columns", json!({"table": "parts"})), "Columns: sku (integer), unit_cost (decimal)"),
        (("describe", json!({"table": "parts"})), "sku, unit_cost"),
        (("describe", json!({"table": "parts"})), "parts(sku, unit_cost)"),
        (("get_schema", json!({})), r#"{"parts": ["sku", "unit_cost"], "bins": ["row"]}"#),
        (
            ("sql_db_schema", json!({"table_names": "parts, bins"})),
            "CREATE TABLE parts (\n\tsku INT, \n\tunit_cost REAL\n)\n/*\n3 rows from parts table:\n7\t2.5\n*/",
        ),
        (
            ("mcp__db__describe_table", json!({"table": "parts"})),
            r#"{"content":[{"type":"text","text":"[\"sku\",\"unit_cost\"]"}]}"#,
        ),
    ];
    let world = World::default();
    for (case, ((tool, args), output)) in cases.into_iter().enumerate() {
        let scope = ttse_host_api::Scope::workspace(format!("case {case}"));
        let task = world.task_in(scope.clone(), "Price the stock");
        task.call(tool, args.clone(), Ok(output));
        task.call("run_query", json!({"sql": "select sum(UNIT_COST) from Parts p"}), Ok("9"));
        task.end(None);
        let prompt = world.task_in(scope, "Which parts cost most?").recall.prompt;
        assert!(prompt.contains("- Table parts has columns: sku, unit_cost\n"), "{tool} {args}: {prompt}");
    }
}

#[test]
fn a_folder_is_one_subject_whichever_tool_lists_or_reads_it() {
    let cases = [
        ("list_dir", json!({"path": "data/exports/"}), "q1.csv\nq2.csv\nold/"),
        ("list_directory", json!({"path": "./data/exports"}), "[FILE] q1.csv\n[FILE] q2.csv\n[DIR] old"),
        (
            "list_files",
            json!({"directory": "data/exports"}),
            r#"{"files":["data/exports/q1.csv","data/exports/q2.csv"],"dirs":["old"]}"#,
        ),
        ("bash", json!({"command": "cd data && ls exports"}), "q1.csv  q2.csv  old"),
        (
            "shell",
            json!({"command": ["bash", "-lc", "ls -la data/exports"]}),
            "total 8\ndrwxr-xr-x 2 u g 40 Jan 1 10:00 .\n-rw-r--r-- 1 u g 10 Jan 1 10:00 q1.csv\n-rw-r--r-- 1 u g 10 Jan 1 10:00 q2.csv\ndrwxr-xr-x 2 u g 40 Jan 1 10:00 old",
        ),
    ];
    for (tool, args, output) in cases {
        let world = World::default();
        let task = world.task("Sum the quarter");
        task.call(tool, args, Ok(output));
        task.call("read_file", json!({"path": "data/exports/q2.csv"}), Ok("a,b\n1,2"));
        task.end(1.0);
        assert_has(&world.prompt("Look at the exports"), "Folder data/exports has: q1.csv, q2.csv, old\n");
    }
}

#[test]
fn a_look_up_that_nothing_used_is_not_shown() {
    let world = World::default();
    let task = world.task("Tidy the logs");
    task.shell("ls logs", Ok("a.log\nb.log"));
    task.end(1.0);
    assert_eq!(world.prompt("Tidy the logs"), "");
}

#[test]
fn names_that_worked_are_known_without_a_look_up_and_claim_no_more() {
    let world = World::default();
    let task = world.task("Who is late?");
    task.sql("SELECT l.due_on, b.title FROM loans l JOIN books AS b ON b.id = l.book_id WHERE EXTRACT(YEAR FROM l.due_on) > 1", Ok("[]"));
    task.end(None);
    assert_has(&world.prompt("Which loans are due?"), "Table loans has columns: due_on, book_id (and maybe others)");
    assert!(!warns(&world.task("Which loans are due?"), "SELECT returned_on FROM loans"));
}

#[test]
fn of_a_long_listing_the_used_and_the_asked_for_names_are_shown() {
    let world = World::default();
    let mut columns: Vec<String> = (0..200).map(|n| format!("attribute_{n}")).collect();
    columns.extend(["shelf_life".into()]);
    describe(world.task("Check stock"), "items", &columns.iter().map(String::as_str).collect::<Vec<_>>());
    assert_has(
        &world.prompt("Which items have a short shelf life?"),
        "Table items has columns: shelf_life, attribute_0 (and maybe others)",
    );
}

#[test]
fn a_flag_that_was_read_in_the_help_is_remembered() {
    let world = World::default();
    let task = world.task("Export the ledger");
    task.shell("ledgerctl --help", Ok("Usage: ledgerctl [options]\n  --out-format FORMAT\n  --since DATE\n"));
    task.shell("ledgerctl --out-format csv", Ok("done"));
    task.end(None);
    assert_has(&world.prompt("Export the ledger again"), "Command ledgerctl has flags: --out-format, --since");
}

#[test]
fn a_catalogue_from_an_unknown_tool_is_learned_and_kept_current() {
    let world = World::default();
    let regions = |names: &[&str]| {
        json!({"regions": names.iter().map(|name| json!({"slug": name, "load": 3})).collect::<Vec<_>>()}).to_string()
    };
    let task = world.task("Deploy the shop");
    task.call("available", json!({}), Ok(&regions(&["eu-north", "us-east"])));
    task.call("deploy", json!({"region": "eu-north"}), Ok("deployed"));
    task.end(1.0);
    assert_has(&world.prompt("Deploy the blog"), "Argument region has values: eu-north, us-east\n");

    let task = world.task("Deploy the blog");
    assert_has(&task.call("available", json!({}), Ok(&regions(&["eu-west", "us-east"]))), "no longer has eu-north");
    task.end(None);
    assert_has(&world.prompt("Deploy the blog"), "Argument region has values: eu-west, us-east\n");
}

#[test]
fn an_endpoint_that_an_index_led_to_is_remembered_without_its_record() {
    let world = World::default();
    let task = world.task("Fetch the report");
    task.call(
        "http_get",
        json!({"url": "https://api.example.test/"}),
        Ok(r#"{"links": ["/v2/reports", "/v2/orders"]}"#),
    );
    task.call("http_get", json!({"url": "https://api.example.test/v2/reports"}), Ok("[]"));
    task.call("http_get", json!({"url": "https://api.example.test/v2/orders/88123"}), Ok("{}"));
    task.end(1.0);
    let prompt = world.prompt("Fetch the reports");
    assert_has(&prompt, "The API at api.example.test has endpoints: \"GET /v2/reports\"");
    assert!(world.assets().iter().all(|asset| !asset.text.contains("88123")));
}

#[test]
fn many_repeats_of_a_task_leave_the_same_few_assets_and_versions() {
    let world = world_with_orders();
    let before: Vec<_> = world.assets().into_iter().map(|asset| (asset.id, asset.version)).collect();
    let repeats = ttse_tests::worker::count(30, 1_000);
    for _ in 0..repeats {
        describe(world.task("What did we sell last week?"), "orders", &["total", "placed_on", "buyer_id"]);
    }
    let after = world.assets();
    assert_eq!(after.iter().map(|asset| (asset.id.clone(), asset.version)).collect::<Vec<_>>(), before);
    assert!(after.iter().all(|asset| asset.status == Status::Active && asset.support as usize == repeats + 1));
    assert_eq!(world.ttse(&["show", &after[0].id.0])["evidence"].as_array().unwrap().len(), 5);
}
