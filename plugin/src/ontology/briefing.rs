//! What an agent is told when a workflow becomes active: its rules, then its concepts, within the pack's budget.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::claims::sentence;
use super::pack::{Concept, Constraint, Mode, Pack, ReviewLevel, Workflow};
use super::rules::{Rules, Workflows, fold};
use crate::asset::wording::one_line;

const OPENING: &str = "Domain rules. Code checks them on each tool call and on the answer.\n";

/// A longer schema says less to a model than the rule's own message, and would crowd out other rules.
const MAX_SCHEMA_CHARS: usize = 240;

/// What one task has been told of one pack.
#[derive(Debug, Default)]
pub(super) struct Told {
    lines: FxHashSet<String>,
    tokens: usize,
}

impl Told {
    /// The lines not told yet, as a block. All blocks of a task share the budget, and what matters most comes first.
    pub(super) fn brief(&mut self, rules: &Rules, active: &Workflows, said: &str) -> Option<String> {
        if active.is_empty() || !rules.pack.config.injection_enabled {
            return None;
        }
        let mut spent = self.tokens + tokens(OPENING);
        let mut block = String::new();
        for line in lines(rules, active, said) {
            let line = format!("- {}\n", one_line(&line));
            if spent + tokens(&line) <= rules.pack.config.token_budget && !self.lines.contains(&line) {
                spent += tokens(&line);
                block.push_str(&line);
                self.lines.insert(line);
            }
        }
        (!block.is_empty()).then(|| {
            self.tokens = spent;
            format!("{OPENING}{block}")
        })
    }
}

/// The same for a reviewer, who needs it even where the agent is told nothing.
pub(super) fn for_reviewers(rules: &Rules, active: &Workflows, said: &str) -> Vec<String> {
    let mut spent = 0;
    let lines = if active.is_empty() { Vec::new() } else { lines(rules, active, said) };
    let within_budget = |line: &String| {
        spent += tokens(line);
        spent <= rules.pack.config.token_budget
    };
    lines.iter().map(|line| one_line(line)).take_while(within_budget).collect()
}

/// Tokenizers spend about a token on four ASCII characters, and on one Chinese character.
fn tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<usize>().div_ceil(4)
}

fn lines(rules: &Rules, active: &Workflows, said: &str) -> Vec<String> {
    let named: Vec<_> = rules.named_in(said).collect();
    let constraints = constraints(rules, active, &named);

    let of_rules = constraints.iter().filter_map(|rule| rules.concept(rule.concept_id.as_ref()?));
    let of_flows = rules.workflows(active).flat_map(|flow| &flow.asset_triggers).flat_map(|it| &it.tags_any);
    let of_flows = of_flows.filter_map(|tag| rules.concept(tag.strip_prefix("ontology:")?));
    let direct: Vec<_> = named.iter().copied().chain(of_rules).chain(of_flows).collect();
    let inherited = direct.iter().flat_map(|concept| rules.lineage(concept));
    let mut concepts: IndexMap<_, _> = direct.iter().copied().chain(inherited).map(|it| (&it.id, it)).collect();
    concepts.truncate(rules.pack.config.max_concepts);

    let relations = rules.pack.relations.iter().filter(|relation| concepts.contains_key(&relation.subject));
    (rules.workflows(active).map(workflow))
        .chain(constraints.iter().map(|rule| constraint(rule)))
        .chain(concepts.values().map(|it| concept(rules, it)))
        .chain(relations.map(|it| format!("Relation {}: {}. {}", it.id, sentence(rules, it), it.description)))
        .collect()
}

/// The rules on the workflows' answers, and on each tool that the workflows or the named concepts involve.
fn constraints<'a>(rules: &'a Rules, active: &'a Workflows, named: &[&Concept]) -> Vec<&'a Constraint> {
    let concepts: FxHashSet<_> = named.iter().flat_map(|it| rules.lineage(it)).map(|it| &it.id).collect();
    let is_named = |rule: &&Constraint| rule.concept_id.as_ref().is_some_and(|id| concepts.contains(id));
    let of_concepts = rules.pack.constraints.iter().filter(is_named).filter_map(|rule| rule.target.tool());
    let of_flows = active.iter().flat_map(|flow| &rules.involved[*flow]).map(String::as_str);
    let tools: IndexSet<_> = of_flows.chain(of_concepts).collect();
    let on_tools = tools.into_iter().flat_map(|tool| rules.on_tool(tool));
    let mut chosen: Vec<_> = rules.on_answer(active).chain(on_tools).map(|(rule, _)| rule).collect();
    chosen.sort_by_key(|rule| Reverse((rule.mode, rule.risk)));
    chosen
}

/// A workflow's own tools, those that wait for one of them, and those whose name or rules hold one of its triggers.
pub(super) fn involved(pack: &Pack, triggered_by: impl Fn(&str) -> Workflows) -> Vec<IndexSet<String>> {
    let own = |flow: &Workflow| flow.required_tools.iter().chain(flow.trigger_tools()).cloned().collect();
    let own: Vec<IndexSet<String>> = pack.workflows.iter().map(own).collect();
    let mut involved = own.clone();
    for (tool, rule) in pack.constraints.iter().filter_map(|rule| Some((rule.target.tool()?, rule))) {
        let mut flows = triggered_by(&fold(&format!("{} {} {}", tool.replace('_', " "), rule.name, rule.message)));
        flows.extend((0..own.len()).filter(|flow| rule.prerequisite_tools.iter().any(|it| own[*flow].contains(it))));
        for flow in flows {
            involved[flow].insert(tool.to_owned());
        }
    }
    involved
}

fn workflow(flow: &Workflow) -> String {
    let mut line = format!("Workflow \"{}\" applies.", flow.name);
    if !flow.required_tools.is_empty() {
        line += &format!(" Before answering, these must have succeeded: {}.", flow.required_tools.join(", "));
    }
    if !flow.forbidden_tools.is_empty() {
        line += &format!(" Never call: {}.", flow.forbidden_tools.join(", "));
    }
    if flow.review_level != ReviewLevel::None {
        line += " The answer will be reviewed against the tools' results.";
    }
    line
}

/// A constraint in words.
fn constraint(rule: &Constraint) -> String {
    let force = if rule.mode == Mode::Enforce { "Rule" } else { "Advice" };
    let subject = match (rule.target.tool(), rule.target.parameter()) {
        (Some(tool), Some(parameter)) => format!("{parameter} of {tool}"),
        (Some(tool), None) => tool.to_owned(),
        (None, _) => "the answer".to_owned(),
    };
    let mut line = format!("{force} for {subject}: {} {}", rule.message, rule.suggestion);
    if rule.prerequisite_tools.iter().any(|tool| !rule.suggestion.contains(tool)) {
        line += &format!(" Must succeed first: {}.", rule.prerequisite_tools.join(", "));
    }
    if rule.requires_citations && rule.target.output_tag().is_some() {
        line += " Cite tool results as [source:N], with the number that each is given.";
    }
    let schema = serde_json::Value::Object(rule.schema.clone()).to_string();
    if !rule.schema.is_empty() && schema.len() <= MAX_SCHEMA_CHARS {
        line += &format!(" Schema: {schema}");
    }
    line
}

fn concept(rules: &Rules, concept: &Concept) -> String {
    let mut line = format!("Concept {}", concept.name);
    let others: Vec<_> = concept.labels().filter(|label| **label != concept.name).map(String::as_str).collect();
    if !others.is_empty() {
        line += &format!(" ({})", others.join(", "));
    }
    if let Some(parent) = rules.lineage(concept).nth(1) {
        line += &format!(", a kind of {}", parent.name);
    }
    line += &format!(": {}", concept.definition);
    if let values @ [_, ..] = rules.closed_values(concept) {
        line += &format!(" Its only values: {}.", values.join(", "));
    }
    line
}
