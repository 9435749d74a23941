//! The checks on an answer that need no model: required tools, output constraints and citations.

use std::collections::BTreeSet;

use serde_json::Value;

use super::breach::Breach;
use super::pack::{Constraint, Mode};
use super::rules::{Rules, Workflows, schema_faults, unmet};
use crate::text::pattern;

/// Chinese text may have it in full-width punctuation.
const CITATION: &str = r"(?i)[\[【]source\s*[:：]\s*([0-9]{1,9})\s*[\]】]";

/// How many citations a message lists.
const MAX_LISTED: usize = 12;

/// What an answer breaks in one pack. `results` says of each call of the task whether it succeeded.
pub(super) fn check(
    rules: &Rules,
    active: &Workflows,
    answer: &str,
    succeeded: &impl Fn(&str) -> bool,
    results: &[bool],
) -> Vec<Breach> {
    let mut breaches = rules.check_required(active, succeeded);
    for (rule, schema) in rules.on_answer(active) {
        let mut reasons = unmet(&rule.prerequisite_tools, succeeded);
        reasons.extend(schema_faults(schema, &as_value(rule, answer), "answer", |_| true));
        let mut remarks = Vec::new();
        if rule.requires_citations {
            let counts = |number: &usize| number.checked_sub(1).and_then(|at| results.get(at)) == Some(&true);
            let cited: BTreeSet<_> =
                pattern!(CITATION).captures_iter(answer).filter_map(|it| it[1].parse().ok()).collect();
            let (valid, void): (Vec<_>, Vec<_>) = cited.into_iter().partition(counts);
            if !void.is_empty() {
                remarks.push(format!("no call succeeded as {}", listed(void)));
            }
            if valid.is_empty() {
                reasons.push(match listed((1..=results.len()).filter(counts)).as_str() {
                    "" => "it must cite a tool's result as [source:N], and no call has succeeded yet".to_owned(),
                    citable => format!("it must cite a tool's result, out of {citable}"),
                });
            }
        }
        // A void citation beside a valid one breaks no rule, but would mislead the reader.
        let mode = if reasons.is_empty() { Mode::Log } else { rule.mode };
        reasons.extend(remarks);
        breaches.extend(rules.broken(rule, reasons).map(|breach| Breach { mode, ..breach }));
    }
    breaches
}

fn listed(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().take(MAX_LISTED).map(|number| format!("[source:{number}]")).collect::<Vec<_>>().join(" ")
}

/// The answer as a string, or as the JSON that it holds if the schema asks for structure.
fn as_value(rule: &Constraint, answer: &str) -> Value {
    let structured = matches!(rule.schema.get("type").and_then(Value::as_str), Some("object" | "array"));
    let unfenced = answer.trim().trim_start_matches("```json").trim_matches('`');
    structured.then(|| serde_json::from_str(unfenced).ok()).flatten().unwrap_or_else(|| answer.into())
}
