//! WorkSwarm's `bank.json`: FACTs and TIPs that a model wrote. Those that it has retired are left behind.

use serde_json::Value;

use super::statement::Statement;
use super::{Item, run};
use crate::asset::{Kind, Origin};

/// Several times the longest that its model is allowed to write.
const LONGEST: usize = 8_192;

pub fn is_bank(record: &Value) -> bool {
    record["facts"].is_array() || record["tips"].is_array()
}

pub fn read(line: usize, bank: &Value) -> Vec<Item> {
    let (mut items, mut statements) = (Vec::new(), Vec::new());
    for (list, kind) in [("facts", Kind::Fact), ("tips", Kind::Tip)] {
        for (index, entry) in bank[list].as_array().into_iter().flatten().enumerate() {
            let place = format!("{list}[{index}]");
            match entry
                .get("text")
                .unwrap_or(entry)
                .as_str()
                .map(str::trim)
                .filter(|text| (1..=LONGEST).contains(&text.len()))
            {
                Some(text) => statements.push(Statement {
                    origin: Origin::Model,
                    support: run::number(&entry["count"]).map_or(0, |count| u32::from(count as u16)),
                    created_at: run::time(&entry["created_at"]),
                    seen_at: run::time(&entry["updated_at"]),
                    ..Statement::new(kind, text.to_owned(), place)
                }),
                None => items.push(Item::Bad(Some(line), format!("{place} has no `text` of 1 to {LONGEST} bytes"))),
            }
        }
    }
    items.push(Item::Statements(statements));
    items
}
