//! A valid pack, compiled: its schemas built and its rules indexed, so that a call meets only its own rules.

use std::borrow::Cow;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use indexmap::IndexSet;
use jsonschema::{ValidationError, Validator};
use rustc_hash::FxHashMap;
use serde_json::Value;
use ttse_host_api::CallKind;

use super::breach::{Breach, MAX_BREACHES};
use super::briefing;
use super::pack::{Concept, Constraint, Mode, Pack, ReviewLevel, Workflow};
use super::validate::{Finding, validate};

/// An agent repairs a few faults at a time, and an array of a million bad items must not become a million reasons.
const MAX_SCHEMA_REASONS: usize = 4;

/// Workflows of one pack, by their position in it.
pub(super) type Workflows = BTreeSet<usize>;

/// A pack that is ready to be enforced.
#[derive(Debug)]
pub struct Rules {
    pub pack: Pack,
    /// What may not work as its author meant.
    pub warnings: Vec<Finding>,
    /// Of the text that it was read from.
    pub(super) digest: blake3::Hash,
    /// For each workflow, the tools whose rules it is told.
    pub(super) involved: Vec<IndexSet<String>>,
    /// One for each constraint.
    schemas: Vec<Validator>,
    /// The enabled constraints on each tool.
    by_tool: FxHashMap<String, Vec<usize>>,
    by_id: FxHashMap<String, usize>,
    by_label: FxHashMap<String, usize>,
    by_asset: FxHashMap<String, Vec<(CallKind, usize)>>,
    by_tag: FxHashMap<String, Vec<(CallKind, usize)>>,
    triggers: Phrases,
    labels: Phrases,
}

impl Rules {
    /// Reads and compiles a pack, or gives all that was found wrong with it, errors first.
    pub fn parse(text: &str) -> Result<Self, Vec<Finding>> {
        let pack = Pack::parse(text).map_err(|finding| vec![finding])?;
        let mut findings = validate(&pack);
        let options = jsonschema::draft202012::options().offline().should_validate_formats(true);
        let mut schemas = Vec::new();
        for (at, rule) in pack.constraints.iter().enumerate() {
            match options.build(&Value::Object(rule.schema.clone())) {
                Ok(schema) => schemas.push(schema),
                Err(error) => findings.push(Finding::error(
                    format!("constraints[{at}].schema{}", error.instance_path().as_str().replace('/', ".")),
                    format!("bad schema: {error}"),
                )),
            }
        }
        if findings.iter().any(Finding::is_error) {
            findings.sort_by_key(|finding| finding.severity);
            return Err(findings);
        }

        let mut by_tool = FxHashMap::<_, Vec<_>>::default();
        for (at, rule) in pack.constraints.iter().enumerate().filter(|(_, rule)| rule.enabled) {
            if let Some(tool) = rule.target.tool() {
                by_tool.entry(tool.to_owned()).or_default().push(at);
            }
        }
        let (mut by_asset, mut by_tag) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (at, flow) in pack.workflows.iter().enumerate() {
            for trigger in &flow.asset_triggers {
                let started = (trigger.kind.into(), at);
                trigger.ids.iter().for_each(|id| by_asset.entry(id.clone()).or_default().push(started));
                trigger.tags_any.iter().for_each(|tag| by_tag.entry(tag.clone()).or_default().push(started));
            }
        }
        let concepts = || pack.concepts.iter().enumerate();
        let labels = || concepts().flat_map(|(at, concept)| concept.labels().map(move |label| (fold(label), at)));
        let flows = pack.workflows.iter().enumerate();
        let triggers = Phrases::new(flows.flat_map(|(at, it)| it.triggers.iter().map(move |text| (fold(text), at))))?;
        Ok(Self {
            involved: briefing::involved(&pack, |text| triggers.found_in(text)),
            triggers,
            labels: Phrases::new(labels())?,
            by_label: labels().collect(),
            by_id: concepts().map(|(at, concept)| (concept.id.clone(), at)).collect(),
            warnings: findings,
            digest: blake3::hash(text.as_bytes()),
            schemas,
            by_tool,
            by_asset,
            by_tag,
            pack,
        })
    }

    /// The concept with this id, or else with this name or alias in any letter case.
    pub fn concept(&self, label: &str) -> Option<&Concept> {
        let at = self.by_id.get(label).or_else(|| self.by_label.get(&fold(label)))?;
        Some(&self.pack.concepts[*at])
    }

    /// A concept, then its parent, and so on.
    pub(super) fn lineage<'a>(&'a self, concept: &'a Concept) -> impl Iterator<Item = &'a Concept> {
        std::iter::successors(Some(concept), |child| self.concept(child.parent_id.as_ref()?))
    }

    pub(super) fn is_a(&self, concept: &Concept, ancestor: &str) -> bool {
        self.lineage(concept).any(|it| it.id == ancestor)
    }

    /// The values that a concept may take: its own or its nearest ancestor's. Empty if it may take any.
    pub(super) fn closed_values<'a>(&'a self, concept: &'a Concept) -> &'a [String] {
        self.lineage(concept).map(|it| it.closed_values.as_slice()).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The workflows that a [`fold`]ed text starts.
    pub(super) fn triggered_by(&self, folded: &str) -> Workflows {
        self.triggers.found_in(folded)
    }

    /// The concepts that a [`fold`]ed text names.
    pub(super) fn named_in(&self, folded: &str) -> impl Iterator<Item = &Concept> {
        self.labels.found_in(folded).into_iter().map(|at| &self.pack.concepts[at])
    }

    /// The workflows that using an asset starts.
    pub(super) fn started_by(&self, kind: CallKind, name: &str, tags: &[String]) -> impl Iterator<Item = usize> {
        let tagged = tags.iter().filter_map(|tag| self.by_tag.get(tag));
        self.by_asset.get(name).into_iter().chain(tagged).flatten().filter(move |it| it.0 == kind).map(|it| it.1)
    }

    pub(super) fn workflows<'a>(&'a self, which: &'a Workflows) -> impl Iterator<Item = &'a Workflow> + Clone {
        which.iter().map(|at| &self.pack.workflows[*at])
    }

    pub(super) fn has_reviews(&self) -> bool {
        self.pack.workflows.iter().any(|flow| flow.review_level != ReviewLevel::None)
    }

    /// Whether a constraint or a workflow needs this tool to have succeeded.
    pub(super) fn waits_for(&self, tool: &str) -> bool {
        let prerequisites = self.pack.constraints.iter().flat_map(|rule| &rule.prerequisite_tools);
        prerequisites.chain(self.pack.workflows.iter().flat_map(|flow| &flow.required_tools)).any(|it| it == tool)
    }

    pub(super) fn constrained_tools(&self) -> impl Iterator<Item = &str> {
        self.by_tool.keys().map(String::as_str)
    }

    /// The enabled constraints on a tool, with their schemas.
    pub(super) fn on_tool(&self, tool: &str) -> impl Iterator<Item = (&Constraint, &Validator)> {
        self.by_tool.get(tool).into_iter().flatten().map(|at| (&self.pack.constraints[*at], &self.schemas[*at]))
    }

    /// The enabled constraints on the answers of these workflows, with their schemas.
    pub(super) fn on_answer<'a>(
        &'a self,
        active: &'a Workflows,
    ) -> impl Iterator<Item = (&'a Constraint, &'a Validator)> {
        let tags: Vec<_> = self.workflows(active).flat_map(|flow| &flow.output_tags).collect();
        // Most tasks have no tag, and should not pay for a walk through the constraints.
        let rules = self.pack.constraints.iter().zip(&self.schemas).take(if tags.is_empty() { 0 } else { usize::MAX });
        rules.filter(move |(rule, _)| rule.enabled && rule.target.output_tag().is_some_and(|tag| tags.contains(&tag)))
    }

    /// The rules that a call breaks. `faults` says what its arguments lack for a constraint.
    pub(super) fn check_call(
        &self,
        tool: &str,
        active: &Workflows,
        succeeded: &impl Fn(&str) -> bool,
        faults: impl Fn(&Constraint, &Validator) -> Vec<String>,
    ) -> Vec<Breach> {
        let mut breaches = Vec::new();
        for flow in self.workflows(active).filter(|flow| flow.forbidden_tools.iter().any(|it| it == tool)) {
            let message = format!("`{tool}` is forbidden in the workflow \"{}\".", flow.name);
            breaches.push(self.breach(&flow.id, message, "Do the task without it, or tell the user that you cannot."));
        }
        for (rule, schema) in self.on_tool(tool) {
            if breaches.len() >= MAX_BREACHES && breaches.iter().any(Breach::is_enforced) {
                break;
            }
            let mut reasons = unmet(&rule.prerequisite_tools, succeeded);
            reasons.extend(faults(rule, schema));
            breaches.extend(self.broken(rule, reasons));
        }
        breaches
    }

    /// The active workflows whose required tools have not all succeeded.
    pub(super) fn check_required(&self, active: &Workflows, succeeded: &impl Fn(&str) -> bool) -> Vec<Breach> {
        let lacking = self.workflows(active).map(|flow| (flow, unmet(&flow.required_tools, succeeded)));
        lacking
            .filter(|(_, reasons)| !reasons.is_empty())
            .map(|(flow, reasons)| {
                let message = format!("The workflow \"{}\" has required tools.", flow.name);
                Breach { reasons, ..self.breach(&flow.id, message, "Call them before answering.") }
            })
            .collect()
    }

    /// A breach of a constraint, if there are reasons for one.
    pub(super) fn broken(&self, rule: &Constraint, reasons: Vec<String>) -> Option<Breach> {
        (!reasons.is_empty()).then(|| Breach {
            mode: rule.mode,
            reasons,
            ..self.breach(&rule.id, &rule.message, &rule.suggestion)
        })
    }

    /// A breach of an enforced part of this pack.
    pub(super) fn breach(&self, id: &str, message: impl Into<String>, suggestion: impl Into<String>) -> Breach {
        Breach {
            rule: format!("{}/{id}", self.pack.pack_id),
            mode: Mode::Enforce,
            message: message.into(),
            suggestion: suggestion.into(),
            reasons: Vec::new(),
        }
    }
}

pub(super) fn unmet(tools: &[String], succeeded: &impl Fn(&str) -> bool) -> Vec<String> {
    tools.iter().filter(|tool| !succeeded(tool)).map(|tool| format!("`{tool}` must succeed first")).collect()
}

/// A call's arguments as the tool will see them. Some hosts pass on the JSON text that the model wrote, or nothing for
/// no arguments, and a schema's `properties` and `required` would let either through.
pub(super) fn arguments(args: &Value) -> Cow<'_, Value> {
    match args {
        Value::Null => Cow::Owned(Value::Object(Default::default())),
        Value::String(text) => {
            serde_json::from_str(text).map_or(Cow::Borrowed(args), |it| Cow::Owned(Value::Object(it)))
        }
        _ => Cow::Borrowed(args),
    }
}

/// Why a call's arguments fail a constraint. An absent parameter is checked as null, as in HugAgentOS.
pub(super) fn argument_faults(rule: &Constraint, schema: &Validator, args: &Value) -> Vec<String> {
    const OF_OBJECTS: [&str; 2] = ["properties", "required"];
    match rule.target.parameter().map(|name| (name, args.get(name))) {
        // `properties` and `required` say nothing of a text or a list, which the tool may still make sense of.
        None if !args.is_object()
            && rule.schema.get("type").is_none()
            && OF_OBJECTS.iter().any(|it| rule.schema.contains_key(*it)) =>
        {
            vec!["the arguments must be a JSON object".to_owned()]
        }
        None => schema_faults(schema, args, "", |_| true),
        Some((name, Some(value))) => schema_faults(schema, value, name, |_| true),
        Some((_, None)) if schema.is_valid(&Value::Null) => Vec::new(),
        Some((name, None)) => vec![format!("`{name}` is missing")],
    }
}

/// Why a value fails a schema, naming places and never values: a reason is stored, and a value may be private.
pub(super) fn schema_faults(
    schema: &Validator,
    value: &Value,
    name: &str,
    counts: impl Fn(&ValidationError) -> bool,
) -> Vec<String> {
    if schema.is_valid(value) {
        return Vec::new();
    }
    let describe = |error: ValidationError| {
        let path = format!("{name}{}", error.instance_path());
        let subject = match path.trim_start_matches('/') {
            "" => "the value".to_owned(),
            path => format!("`{path}`"),
        };
        error.masked_with(subject).to_string()
    };
    schema.iter_errors(value).filter(counts).take(MAX_SCHEMA_REASONS).map(describe).collect()
}

/// Text without the differences that triggers and names ignore: letter case, runs of white space, and the full-width
/// letters of Chinese input methods.
pub(super) fn fold(text: &str) -> String {
    const FULL_WIDTH_OFFSET: u32 = 'Ａ' as u32 - 'A' as u32;
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ => c,
    };
    let mut folded = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        folded.extend(word.chars().map(narrow).flat_map(char::to_lowercase));
    }
    folded
}

/// Finds many phrases in one pass. They match anywhere, because Chinese has no spaces between words.
#[derive(Debug)]
struct Phrases {
    finder: AhoCorasick,
    owners: Vec<usize>,
}

impl Phrases {
    fn new(phrases: impl Iterator<Item = (String, usize)>) -> Result<Self, Vec<Finding>> {
        let (phrases, owners): (Vec<_>, _) = phrases.unzip();
        let finder = AhoCorasick::new(phrases).map_err(|error| vec![Finding::error("", error.to_string())])?;
        Ok(Self { finder, owners })
    }

    fn found_in(&self, text: &str) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        found.extend(self.finder.find_overlapping_iter(text).map(|hit| self.owners[hit.pattern().as_usize()]));
        found
    }
}
