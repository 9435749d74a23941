//! Finds what is wrong with a pack: errors, which keep it from loading, and warnings of rules that may never fire.

use std::fmt;

use jsonschema::Draft;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::Value;

use super::pack::{Constraint, Mode, Pack, TargetKind};
use super::rules::fold;

/// Each seat is a request to a model, made at the same time as the others.
const MAX_COMMITTEE: usize = 9;
/// Far deeper than any taxonomy that people write, and it bounds every walk up the parents.
const MAX_INHERITANCE: usize = 64;

/// What people separate items with, and YAML does not.
const LIST_MARKS: [char; 5] = [',', ';', '，', '；', '、'];

/// One thing that is wrong with a pack.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// A path into the pack, such as `constraints[2].target`; empty for the whole file.
    pub place: String,
    pub cause: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

impl Finding {
    pub(super) fn error(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { severity: Severity::Error, place: place.into(), cause: cause.into() }
    }

    fn warning(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(place, cause) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place.is_empty() { f.write_str(&self.cause) } else { write!(f, "{}: {}", self.place, self.cause) }
    }
}

/// Everything but schemas that do not compile, which compiling them finds.
pub(super) fn validate(pack: &Pack) -> Vec<Finding> {
    let mut found = Vec::new();
    config(pack, &mut found);
    unique("concepts", pack.concepts.iter().map(|it| &it.id), &mut found);
    unique("relations", pack.relations.iter().map(|it| &it.id), &mut found);
    unique("constraints", pack.constraints.iter().map(|it| &it.id), &mut found);
    unique("workflows", pack.workflows.iter().map(|it| &it.id), &mut found);
    dangling(pack, &mut found);
    concepts(pack, &mut found);
    relations(pack, &mut found);
    for (at, rule) in pack.constraints.iter().enumerate() {
        constraint(pack, rule, &format!("constraints[{at}]"), &mut found);
    }
    deadlocks(pack, &mut found);
    workflows(pack, &mut found);
    for (place, tool) in pack.tools().into_iter().filter(|(_, tool)| tool.contains(LIST_MARKS)) {
        found.push(Finding::error(place, format!("`{tool}` is no tool's name; list several tools as several items")));
    }
    found
}

/// The tools that a pack names and a host lacks.
pub fn unresolved_tools(pack: &Pack, offered: &[String]) -> Vec<Finding> {
    let severity = if pack.config.allow_unresolved_tools { Severity::Warning } else { Severity::Error };
    let unknown = pack.tools().into_iter().filter(|(_, tool)| !offered.iter().any(|it| it == tool));
    unknown
        .map(|(place, tool)| {
            let cause = format!("there is no tool `{tool}`{}", nearest(tool, offered.iter()));
            Finding { severity, place, cause }
        })
        .collect()
}

fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a String>) -> String {
    /// Above this, two names differ by a slip of the hand.
    const ALIKE: f64 = 0.85;
    let scored = known.map(|name| (strsim::jaro_winkler(&fold(wanted), &fold(name)), name));
    let best = scored.filter(|(score, _)| *score > ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
}

fn config(pack: &Pack, found: &mut Vec<Finding>) {
    let config = &pack.config;
    if !(1..=MAX_COMMITTEE).contains(&config.committee_size) {
        found.push(Finding::error("config.committee_size", format!("must be from 1 to {MAX_COMMITTEE}")));
    }
    for (key, value) in [
        ("repeated_denial_threshold", config.repeated_denial_threshold),
        ("circuit_breaker_threshold", config.circuit_breaker_threshold),
    ] {
        if value == 0 {
            found.push(Finding::error(format!("config.{key}"), "must be at least 1"));
        }
    }
}

fn unique<'a>(part: &str, ids: impl Iterator<Item = &'a String>, found: &mut Vec<Finding>) {
    let mut seen = FxHashMap::default();
    for (at, id) in ids.enumerate() {
        if let Some(first) = seen.insert(id, at) {
            found.push(Finding::error(format!("{part}[{at}].id"), format!("`{id}` is also the id of {part}[{first}]")));
        }
    }
}

fn dangling(pack: &Pack, found: &mut Vec<Finding>) {
    let ids: FxHashSet<_> = pack.concepts.iter().map(|it| &it.id).collect();
    let mut refer = |part: &str, at: usize, key: &str, id: Option<&String>| {
        if let Some(id) = id.filter(|id| !ids.contains(id)) {
            let hint = nearest(id, pack.concepts.iter().map(|it| &it.id));
            found.push(Finding::error(format!("{part}[{at}].{key}"), format!("there is no concept `{id}`{hint}")));
        }
    };
    for (at, concept) in pack.concepts.iter().enumerate() {
        refer("concepts", at, "parent_id", concept.parent_id.as_ref());
    }
    for (at, relation) in pack.relations.iter().enumerate() {
        refer("relations", at, "subject", Some(&relation.subject));
        refer("relations", at, "object", Some(&relation.object));
    }
    for (at, rule) in pack.constraints.iter().enumerate() {
        refer("constraints", at, "concept_id", rule.concept_id.as_ref());
    }
}

fn concepts(pack: &Pack, found: &mut Vec<Finding>) {
    let by_id: FxHashMap<_, _> = pack.concepts.iter().map(|it| (&it.id, it)).collect();
    let mut labels = FxHashMap::default();
    for (at, concept) in pack.concepts.iter().enumerate() {
        let lineage = std::iter::successors(Some(concept), |it| by_id.get(it.parent_id.as_ref()?).copied());
        let ancestors: Vec<_> = lineage.skip(1).take(MAX_INHERITANCE + 1).collect();
        let place = format!("concepts[{at}].parent_id");
        if let Some(back) = ancestors.iter().position(|it| it.id == concept.id) {
            let path: Vec<_> = ancestors[..=back].iter().map(|it| it.id.as_str()).collect();
            found.push(Finding::error(place, format!("inheritance cycle: {} → {}", concept.id, path.join(" → "))));
        } else if ancestors.len() > MAX_INHERITANCE {
            found.push(Finding::error(place, format!("leads into a cycle, or past {MAX_INHERITANCE} ancestors")));
        } else if let Some(closed) = ancestors.iter().find(|it| !it.closed_values.is_empty())
            && let Some(extra) = concept.closed_values.iter().find(|it| !closed.closed_values.contains(it))
        {
            let cause = format!("`{extra}` is not a value of its ancestor `{}`", closed.id);
            found.push(Finding::warning(format!("concepts[{at}].closed_values"), cause));
        }
        for label in concept.labels() {
            let first = *labels.entry(fold(label)).or_insert(&concept.id);
            if *first != concept.id {
                found.push(Finding::warning(format!("concepts[{at}]"), format!("`{label}` also names `{first}`")));
            }
        }
    }
}

fn relations(pack: &Pack, found: &mut Vec<Finding>) {
    for (at, relation) in pack.relations.iter().enumerate() {
        let min = relation.min_cardinality.unwrap_or(0);
        let place = format!("relations[{at}].min_cardinality");
        if let Some(max) = relation.max_cardinality.filter(|max| *max < min) {
            found.push(Finding::error(place, format!("impossible cardinality: at least {min}, but at most {max}")));
        } else if relation.forbidden && min > 0 {
            found.push(Finding::error(place, format!("impossible cardinality: at least {min}, but forbidden")));
        }
    }
}

fn constraint(pack: &Pack, rule: &Constraint, place: &str, found: &mut Vec<Finding>) {
    let target = &rule.target;
    for (key, given, needed) in [
        ("tool", target.tool.is_some(), target.kind != TargetKind::Output),
        ("parameter", target.parameter.is_some(), target.kind == TargetKind::ToolParameter),
        ("output_tag", target.output_tag.is_some(), target.kind == TargetKind::Output),
    ] {
        if needed && !given {
            found.push(Finding::error(format!("{place}.target"), format!("this kind of target needs `{key}`")));
        } else if given && !needed {
            found.push(Finding::warning(format!("{place}.target.{key}"), "this kind of target ignores it"));
        }
    }
    if !rule.enabled {
        return;
    }
    if let Some(tag) = target.output_tag().filter(|tag| !pack.workflows.iter().any(|it| it.output_tags.contains(tag))) {
        let cause = format!("never fires: no workflow lists `{tag}` in its `output_tags`");
        found.push(Finding::warning(format!("{place}.target.output_tag"), cause));
    }
    if rule.requires_citations && target.kind != TargetKind::Output {
        found.push(Finding::warning(format!("{place}.requires_citations"), "never fires: only an answer can cite"));
    }
    if rule.schema.is_empty() && rule.prerequisite_tools.is_empty() && !rule.requires_citations {
        found.push(Finding::warning(place, "never fires: it has no schema, prerequisites or citations to check"));
    }
    let schema = Value::Object(rule.schema.clone());
    let place = format!("{place}.schema");
    keywords(&schema, &place, found);
    let properties = rule.schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|it| it.values());
    for part in properties.chain([&schema]).filter(|part| part.get("type").is_none()) {
        if let Some(bound) = ["minimum", "maximum"].into_iter().find(|key| part.get(key).is_some()) {
            let cause = format!("`{bound}` lets a number in quotes through; add `type: number`");
            found.push(Finding::warning(&place, cause));
        }
    }
}

/// JSON Schema ignores what it does not know, so a misspelt keyword checks nothing.
fn keywords(schema: &Value, place: &str, found: &mut Vec<Finding>) {
    const ANNOTATIONS: [&str; 8] =
        ["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"];
    let draft = Draft::Draft202012;
    for key in schema.as_object().into_iter().flat_map(|it| it.keys()) {
        if !draft.is_known_keyword(key) && !ANNOTATIONS.contains(&key.as_str()) && !key.starts_with("x-") {
            found.push(Finding::warning(place, format!("`{key}` is not a JSON Schema keyword, so it checks nothing")));
        }
    }
    draft.subresources_of(schema).for_each(|part| keywords(part, place, found));
}

/// Tools that wait for each other can never be called.
fn deadlocks(pack: &Pack, found: &mut Vec<Finding>) {
    let enforced = pack.constraints.iter().enumerate().filter(|(_, it)| it.enabled && it.mode == Mode::Enforce);
    let mut waiting: Vec<_> = enforced.filter_map(|(at, it)| Some((at, it.target.tool()?, it))).collect();
    loop {
        let blocked: FxHashSet<_> = waiting.iter().map(|(_, tool, _)| *tool).collect();
        let before = waiting.len();
        waiting.retain(|(_, _, rule)| rule.prerequisite_tools.iter().any(|tool| blocked.contains(tool.as_str())));
        if waiting.len() == before {
            break;
        }
    }
    for (at, tool, _) in waiting {
        let cause = format!("`{tool}` can never be called: its prerequisites lead into a cycle");
        found.push(Finding::warning(format!("constraints[{at}].prerequisite_tools"), cause));
    }
}

fn workflows(pack: &Pack, found: &mut Vec<Finding>) {
    for (at, flow) in pack.workflows.iter().enumerate() {
        let place = format!("workflows[{at}]");
        if flow.triggers.is_empty() && flow.asset_triggers.is_empty() {
            found.push(Finding::warning(&place, "never fires: it has no `triggers` or `asset_triggers`"));
        }
        for trigger in flow.triggers.iter().filter(|trigger| trigger.contains(LIST_MARKS)) {
            let cause = format!("`{trigger}` is one trigger, and fires only as a whole; list several as several items");
            found.push(Finding::warning(format!("{place}.triggers"), cause));
        }
        for (index, trigger) in flow.asset_triggers.iter().enumerate() {
            if trigger.ids.is_empty() && trigger.tags_any.is_empty() {
                let place = format!("{place}.asset_triggers[{index}]");
                found.push(Finding::warning(place, "never fires: it has no `ids` or `tags_any`"));
            }
        }
        for tool in flow.required_tools.iter().filter(|tool| flow.forbidden_tools.contains(tool)) {
            found.push(Finding::error(&place, format!("`{tool}` is both required and forbidden")));
        }
    }
}
