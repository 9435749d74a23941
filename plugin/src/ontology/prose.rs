//! Reads English or Chinese prose for the plain ways of contradicting a pack: skipping a required tool, recommending
//! a forbidden tool or a bad argument, stating a forbidden relation, and giving a concept a value that it cannot have.
//!
//! Prose can always say it another way. The guard still denies the call that follows.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::breach::Breach;
use super::claims::{check_value, sentence};
use super::gate::{PlannedCall, check_alone};
use super::rules::{Rules, fold};
use crate::text::{around, holds};

macro_rules! named {
    ($name:ident, $pattern:expr) => {
        static $name: LazyLock<&Regex> = LazyLock::new(|| crate::text::pattern!($pattern));
    };
}

named!(SENTENCE_END, r"[.;!?](\s|$)|[。；！？\n]");
named!(CLAUSE_END, r",|\b(?:and|but|then|so|because|unless|until|before|after)\b|然后|直接|而是");
named!(
    NEGATION,
    concat!(
        r"\b(?:no need|not|never|no|cannot|without|skip\w*|omit\w*|bypass\w*|avoid\w*|instead of|rather than)\b|n['’]t\b",
        "|跳过|省略|绕过|无需|无须|不必|不用|不要|不得|不能|不可|不需要|禁止|切勿|避免"
    )
);
// Only these words may stand between the advice to leave something out and the name of what is left out.
named!(
    LEAVING_OUT,
    concat!(
        r"(?:\b(?:no need|never|not|without|skip\w*|omit\w*|bypass\w*|avoid\w*|instead of|rather than)\b|n['’]t\b",
        "|跳过|省略|绕过|无需|无须|不必|不用|不要|不需要)",
        r"(?:\s|`|\b(?:to|for|the|a|any|first|need|have|bother|with|call\w*|run\w*|us(?:e|ing))\b|先|再|调用|执行|使用)*$"
    )
);
named!(
    NEEDLESS,
    r"^[`\s]*(?:is (?:unnecessary|optional|not (?:needed|required|necessary))|(?:can|may) be skipped|可以?(?:跳过|省略))"
);
named!(WARNING, r"\b(?:fail\w*|denied|refused|rejected|forbidden|error|wrong)\b|失败|拒绝|报错|禁止");
named!(ORDER_TO_SKIP, r"^\s*(?:(?:just )?(?:skip|omit|bypass)\s|跳过[^,]*,)");
named!(CONDITION, r"^(?:(?:when|if)\b[^,]*|(?:当|如果|若)[^,]*|[^,]*时),");
named!(AT_ONCE, r"^[`\s]*(?:directly|immediately|straight away|right away|at once)\b");
named!(RECOMMENDING, r"(?:\b(?:use|call|run|prefer|try|with|via)\b|使用|调用|用)[\s`]*(?:the\s)?`?$");
named!(
    ARGUMENT,
    r#"["'`]?(\w+)["'`]?(?:\s*[=:]\s*|\s+(?:set to|to|of)\s+)("[^"]*"|'[^']*'|-?\d+(?:\.\d+)?\b|true\b|false\b)"#
);
named!(
    VALUE,
    concat!(
        r#"^\s*(?:(?:is|=|:|can be|may be|是|为|可以是)\s*["'“「`]([^"'”」`]+)["'”」`]"#,
        r"|(?:=|can be|may be|为|可以是)\s*(\w+)\s*$)"
    )
);

/// What a text breaks.
pub(super) fn check(rules: &Rules, text: &str) -> Vec<Breach> {
    let whole = fold(text);
    let mut breaches = Vec::new();
    for original in SENTENCE_END.split(text) {
        let folded = fold(original);
        // "Calling it without the lookup fails" teaches the rule. "Skip the lookup, since it fails" does not.
        let advice = CONDITION.replace(&folded, "");
        if WARNING.is_match(&advice) && !ORDER_TO_SKIP.is_match(&advice) {
            continue;
        }
        breaches.extend(skipped_tools(rules, &whole, &folded));
        breaches.extend(recommended_calls(rules, &whole, original));
        for clause in CLAUSE_END.split(&folded).filter(|clause| !NEGATION.is_match(clause)) {
            breaches.extend(statements(rules, clause));
        }
    }
    breaches
}

/// What a written procedure leaves out.
pub(super) fn check_procedure(rules: &Rules, text: &str) -> Vec<Breach> {
    let text = fold(text);
    let is_named = |tool: &str| holds(&text, &fold(tool));
    let is_called = |tool: &&str| {
        around(&text, &fold(tool)).into_iter().any(|(before, after)| {
            let sentence = SENTENCE_END.split(before).last().unwrap_or_default();
            (before.ends_with('`') || recommends(sentence, after)) && !is_negated(sentence)
        })
    };
    let called = rules.constrained_tools().filter(is_called);
    called.flat_map(|tool| rules.check_call(tool, &Default::default(), &is_named, |_, _| Vec::new())).collect()
}

fn recommends(before: &str, after: &str) -> bool {
    RECOMMENDING.is_match(before) || after.starts_with('(')
}

/// Whether the clause that ends here is negative. Two negations cancel: "never refund without…".
fn is_negated(before: &str) -> bool {
    NEGATION.find_iter(CLAUSE_END.split(before).last().unwrap_or_default()).count() % 2 == 1
}

fn skipped_tools(rules: &Rules, whole: &str, sentence: &str) -> Vec<Breach> {
    let skipped = |tools: &[String]| -> Vec<String> {
        let is_skipped = |(before, after): (&str, &str)| {
            // "Don't call it with a name" is about how to call it.
            let qualified = ["with ", "on ", "twice", "again", "more than"]
                .iter()
                .any(|word| after.trim_start_matches(['`', ' ']).starts_with(word));
            (LEAVING_OUT.is_match(before) && is_negated(before) && !qualified) || NEEDLESS.is_match(after)
        };
        let tools = tools.iter().filter(|tool| around(sentence, &fold(tool)).into_iter().any(is_skipped));
        tools.map(|tool| format!("it advises leaving out `{tool}`")).collect()
    };
    let constraints = rules.pack.constraints.iter().filter(|rule| rule.enabled);
    let mut breaches: Vec<_> =
        constraints.filter_map(|rule| rules.broken(rule, skipped(&rule.prerequisite_tools))).collect();
    breaches.extend(rules.check_required(&rules.triggered_by(whole), &|tool| skipped(&[tool.to_owned()]).is_empty()));
    breaches
}

fn recommended_calls(rules: &Rules, whole: &str, sentence: &str) -> Vec<Breach> {
    let active = rules.triggered_by(whole);
    let forbidden = rules.workflows(&active).flat_map(|flow| &flow.forbidden_tools).map(String::as_str);
    let mut breaches = Vec::new();
    for tool in forbidden.chain(rules.constrained_tools()) {
        for (before, after) in around(sentence, tool) {
            let before = fold(before);
            if !is_negated(&before) && recommends(&before, after) {
                let call = PlannedCall { constants: constants(after), ..PlannedCall::tool(tool) };
                breaches.extend(check_alone(rules, whole, &call));
                if AT_ONCE.is_match(after) || before.trim_end_matches([' ', '`']).ends_with("直接调用") {
                    let is_named = |tool: &str| holds(whole, &fold(tool));
                    breaches.extend(rules.check_call(tool, &active, &is_named, |_, _| Vec::new()));
                }
            }
        }
    }
    breaches
}

/// The literal arguments in `(amount=900)`, `{"amount": 900}` or `with amount=900`. Placeholders are no values.
fn constants(text: &str) -> Map<String, Value> {
    let call = text.split([')', '}']).next().unwrap_or_default();
    let literal = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.trim_matches('\'')));
    let pairs = ARGUMENT.captures_iter(call).filter(|pair| !pair[2].contains(['<', '{', '…', '?']));
    pairs.map(|pair| (pair[1].to_owned(), literal(&pair[2]))).collect()
}

fn statements(rules: &Rules, clause: &str) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for concept in rules.named_in(clause) {
        for (_, after) in concept.labels().flat_map(|label| around(clause, &fold(label))) {
            let value = VALUE.captures(after).and_then(|found| found.get(1).or(found.get(2))).map(|it| it.as_str());
            if let Some(value) = value.filter(|it| !rules.closed_values(concept).iter().any(|known| fold(known) == *it))
            {
                breaches.extend(check_value(rules, concept, value));
            }
        }
    }
    for relation in rules.pack.relations.iter().filter(|relation| relation.forbidden) {
        let names = |text: &str, id: &str| rules.named_in(text).any(|concept| rules.is_a(concept, id));
        let predicate = fold(&relation.predicate);
        if let Some((before, after)) = clause.split_once(&predicate).or(clause.split_once(&predicate.replace('_', " ")))
            && names(before, &relation.subject)
            && names(after, &relation.object)
        {
            breaches.push(rules.breach(&relation.id, format!("{}.", sentence(rules, relation)), &relation.description));
        }
    }
    breaches
}
