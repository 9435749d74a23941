//! The pack format, and `ttse ontology check`.

use ttse_plugin::ontology::Rules;
use ttse_tests::stand_in::{Reply, StandIn};

use super::*;

fn findings(text: &str) -> Vec<String> {
    let found = Rules::parse(text).map_or_else(|errors| errors, |rules| rules.warnings);
    found.iter().map(|finding| format!("{}: {finding}", finding.severity)).collect()
}

#[track_caller]
fn assert_found(old: &str, new: &str, expected: &[&str]) {
    let found = findings(&desk_with(old, new));
    assert!(found.iter().any(|it| expected.iter().all(|part| it.contains(part))), "{found:#?} lacks {expected:?}");
}

#[test]
fn the_shipped_packs_are_valid_and_agree_with_the_schema_for_editors() {
    let schema: Value = serde_json::from_str(&fs::read_to_string(shipped("pack.schema.json")).unwrap()).unwrap();
    // The schema is tried as any other would be: as a constraint on a call whose arguments are a pack.
    let rule = json!({"id": "format", "name": "", "message": "No pack.", "mode": "enforce", "schema": schema,
        "target": {"kind": "tool", "tool": "edit"}});
    let editor = json!({"pack_id": "editor", "name": "", "domain": "", "version": "1", "constraints": [rule]});
    let desk = Desk::with(&editor.to_string(), "");
    for name in ["shop.yaml", "expenses.zh.json"] {
        let rules = Rules::load(&shipped(name)).unwrap();
        assert_eq!(rules.warnings, []);
        let mut pack = json!(rules.pack);
        assert_allowed(desk.task("").ask("edit", pack.clone()));
        pack["workflows"][0]["trigger"] = json!([]);
        assert_denied(desk.task("").ask("edit", pack), "'trigger' was unexpected");
    }
}

#[test]
fn a_pack_means_the_same_as_json_and_as_people_save_it() {
    let clean = Rules::parse(DESK).unwrap().pack;
    let json = serde_json::to_string_pretty(&clean).unwrap();
    let windows = |text: &str| format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n"));
    for text in
        [windows(DESK), windows(&json), json.replace("  ", "\t"), desk_with("[get_order]", "[' get_order ', '']")]
    {
        assert_eq!(Rules::parse(&text).unwrap().pack, clean);
    }
    let words = Rules::parse(&desk_with("[post, courier]", "[yes, no]")).unwrap().pack;
    assert_eq!(words.constraints[2].schema["properties"]["via"]["enum"], json!(["yes", "no"]));
}

#[test]
fn an_error_names_the_place_and_the_cause() {
    assert_found(
        "prerequisite_tools:",
        "prerequisites:",
        &["error: constraints[0]", "unknown field `prerequisites`", "line 18"],
    );
    assert_found("mode: enforce", "mode: deny", &["error: constraints[0].mode", "enforce"]);
    assert_found("kind: skill", "kind: skil", &["error: workflows[1].asset_triggers[1].kind"]);
    assert_found("version: 1.0.0", "version: 1.0.0\nschema_version: '2.0'", &["error: schema_version", "1.0"]);
    assert_found("parent_id: Order", "parent_id: Ordre", &["error: concepts[3].parent_id", "did you mean `Order`"]);
    assert_found("object: Customer", "object: Client", &["error: relations[0].object", "no concept `Client`"]);
    assert_found(
        "name: customer,",
        "name: customer, parent_id: BannedCustomer,",
        &["Customer → BannedCustomer → Customer"],
    );
    assert_found("min_cardinality: 1", "min_cardinality: 2", &["error: relations[0]", "impossible cardinality"]);
    assert_found("forbidden: true", "forbidden: true, min_cardinality: 1", &["error: relations[1]", "but forbidden"]);
    assert_found("id: limit", "id: look_first", &["error: constraints[1].id", "also the id"]);
    assert_found(", parameter: amount", "", &["error: constraints[1].target", "needs `parameter`"]);
    assert_found("type: number", "type: money", &["error: constraints[1].schema.type", "bad schema"]);
    assert_found("pattern: salaries", "pattern: '('", &["error: constraints[3].schema", "bad schema"]);
    assert_found("[delete_order]", "[get_order]", &["error: workflows[0]", "both required and forbidden"]);
    assert_found("[delete_order]", "[delete_order，ship]", &["error: workflows[0]", "several items"]);
    assert_found("committee_size: 3", "committee_size: 0", &["error: config.committee_size"]);
}

#[test]
fn a_rule_that_may_never_fire_gets_a_warning() {
    assert_eq!(findings(DESK), [""; 0]);
    assert_found(
        "output_tags: [report]",
        "output_tags: []",
        &["warning: constraints[5]", "no workflow lists `report`"],
    );
    assert_found("triggers: [complaint], ", "", &["warning: workflows[2]", "never fires"]);
    assert_found("[complaint]", "[投诉，举报]", &["warning: workflows[2].triggers", "one trigger"]);
    assert_found("maximum: 100", "maximun: 100", &["warning: constraints[1].schema", "`maximun`"]);
    assert_found("type: number, ", "", &["warning: constraints[1].schema", "number in quotes"]);
    assert_found("prerequisite_tools: [get_order]", "", &["warning: constraints[0]", "never fires"]);
    assert_found("prerequisite_tools: [get_order]", "prerequisite_tools: [issue_refund]", &["can never be called"]);
}

#[test]
fn a_schemas_reference_is_never_fetched() {
    let (server, folder) = (StandIn::replying([Reply::Status(200, "{}".into())]), TempDir::new().unwrap());
    fs::write(folder.path().join("any.json"), "{}").unwrap();
    for address in [server.url(), format!("file://{}/any.json", folder.path().display())] {
        assert_found("{maxLength: 10}", &json!({"$ref": address}).to_string(), &["error: constraints[4].schema"]);
    }
    assert!(server.asked().is_empty());
}

#[test]
fn a_pack_that_is_absurdly_deep_is_refused() {
    let deep = format!("{}{{}}{}", "{\"not\": ".repeat(5_000), "}".repeat(5_000));
    assert_found("{maxLength: 10}", &deep, &["error"]);
    let json = json!(Rules::parse(DESK).unwrap().pack).to_string().replace("{\"maxLength\":10}", &deep);
    assert!(findings(&json)[0].contains("recursion limit"));
}

#[test]
fn the_command_fails_on_errors_and_not_on_warnings() {
    let world = World::default();
    let check = |text: &str, more: &[&str]| {
        fs::write(world.path("pack.yaml"), text).unwrap();
        let output = world.run(&[&["ontology", "check", "pack.yaml"], more].concat());
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let (code, text) = check(&desk_with("maximum", "maximun"), &[]);
    assert!(code == 0 && text.contains("pack.yaml: warning: constraints[1]") && text.contains("valid"), "{text}");
    let (code, text) = check(&desk_with("parent_id: Order", "parent_id: Sale"), &["--json"]);
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((code, &report["packs"][0]["errors"][0]["place"]), (1, &json!("concepts[3].parent_id")));

    let (code, text) = check(DESK, &["--tools", "get_orders,issue_refund"]);
    assert!(code == 1 && text.contains("no tool `get_order`; did you mean `get_orders`?"), "{text}");
    assert_eq!(check(&desk_with("committee_size: 3", "allow_unresolved_tools: true"), &["--tools", "ship"]).0, 0);
}
