//! JSON, XML and directory trees that are too large to keep.

use super::*;

const SPEC: &str = "https://api.test/capabilities";

fn json_with(section: &str, format: &str) -> String {
    let filler: Vec<_> = (0..900).map(|n| json!({"code": format!("codec-{n}"), "note": "not needed"})).collect();
    json!({"codecs": filler, section: {"formats": [{"code": "csv"}, {"code": format}]}}).to_string()
}

fn xml_with(section: &str, format: &str) -> String {
    let filler = "<codec name=\"other\"/><!-- none -->".repeat(900);
    format!(
        "\u{feff}<?xml version=\"1.0\"?>\r\n<service>{filler}<{section}><format code='{format}'/></{section}></service>"
    )
}

fn convert(world: &World, document: &str) {
    let task = world.task("Convert the report");
    task.call("http_get", json!({"url": SPEC}), Ok(document));
    task.call("convert", json!({"format": "parquet"}), Ok("done"));
    task.end(1.0);
}

#[test]
fn a_used_name_is_kept_with_its_ancestors_and_checked_on_the_next_sight() {
    type Document = fn(&str, &str) -> String;
    let forms: [(Document, _); 2] = [
        (json_with, "the value in SECTION > formats > * > code"),
        (xml_with, "the value in service > SECTION > format > @code"),
    ];
    for (document, location) in forms {
        let world = World::default();
        convert(&world, &document("output", "parquet"));
        let prompt = world.prompt("Convert the report");
        let fact = format!(r#""parquet" on api.test/capabilities is {}"#, location.replace("SECTION", "output"));
        assert!(prompt.contains(&fact), "{prompt}");

        let look = |text: String| world.task("Convert").call("http_get", json!({"url": SPEC}), Ok(&text));
        assert_eq!(look(document("output", "parquet")), "");
        assert!(
            look(document("legacy", "parquet")).contains(&format!("now {}", location.replace("SECTION", "legacy")))
        );
        world.rail.flush();
        assert!(look(document("legacy", "avro")).contains(r#""parquet" is no longer"#));
    }
}

#[test]
fn a_name_among_records_is_not_kept() {
    for document in [json_with("customers", "parquet"), xml_with("orders", "parquet")] {
        let world = World::default();
        convert(&world, &document);
        assert!(world.assets().iter().all(|asset| !asset.text.contains("parquet")));
    }
}

#[test]
fn the_file_that_was_used_is_kept_from_the_far_end_of_a_tree() {
    let world = World::default();
    let tree = format!(".\n{}└── deploy\n    └── rollout.yaml", "├── an-unrelated-module.py\n".repeat(2_000));
    let task = world.task("Change the release settings");
    task.shell("tree", Ok(&tree));
    task.call("read_file", json!({"path": "deploy/rollout.yaml"}), Ok("replicas: 2"));
    task.end(1.0);

    let prompt = world.prompt("Change the release settings");
    assert!(prompt.contains("Folder deploy has: rollout.yaml") && !prompt.contains("unrelated"), "{prompt}");
}
