//! `post_tool` on page snapshots of 100 KB, in a bank that knows the page.

use serde_json::json;
use ttse_tests::World;

use crate::{report, time};

const SNAPSHOT_BYTES: usize = 100_000;
pub const URL: &str = "https://app.test/sheets/1041";
const COMMANDS: [&str; 8] = ["Export", "Share", "Print", "Sort", "Filter", "Undo", "Redo", "Comments"];

/// A toolbar, then `filler` until the snapshot has this size.
pub fn snapshot(bytes: usize, filler: fn(usize) -> String) -> String {
    let mut text = format!("### Page\n- Page URL: {URL}\n### Snapshot r1\n```yaml\n- toolbar \"Actions\" [ref=t]:\n");
    text.extend(COMMANDS.iter().zip(0..).map(|(label, n)| format!("  - button \"{label}\" [ref=c{n}]\n")));
    text.push_str("- main [ref=m]:\n  - table \"Cells\" [ref=g]:\n");
    (0..).map_while(|n| (text.len() < bytes).then(|| text.push_str(&filler(n)))).count();
    text + "```"
}

pub fn row(n: usize) -> String {
    format!(
        "    - row [ref=e{n}0]:\n      - cell [ref=e{n}1]:\n        - link \"Customer {n}\" [ref=e{n}2] [cursor=pointer]:\n          \
         - /url: /customers/{n}\n      - cell \"buyer{n}@example.com\" [ref=e{n}3]\n      - cell \"{n}.50\" [ref=e{n}4]\n"
    )
}

fn button(n: usize) -> String {
    format!("    - button \"Option {n}\" [ref=e{n}]\n")
}

pub fn run() {
    for (name, page) in [
        ("a table with a link in each row", snapshot(SNAPSHOT_BYTES, row)),
        ("nothing but buttons", snapshot(SNAPSHOT_BYTES, button)),
    ] {
        let world = World::default();
        let (mut loads, mut clicks) = (Vec::new(), Vec::new());
        for round in 0..300 {
            let task = world.task("Export the sheet");
            loads.push(time(|| task.report("browser_navigate", json!({"url": URL}), Ok(&page))));
            let target = json!({"target": format!("c{}", round % COMMANDS.len())});
            clicks.push(time(|| task.report("browser_click", target, Ok(&page))));
            task.end(1.0);
        }
        report(&format!("100 KB, {name}: a new page"), loads);
        report(&format!("100 KB, {name}: after a click"), clicks);
    }
}
