//! The gate in front of the bank: nothing is learned that teaches an agent to break an enforced rule.
//!
//! It refuses only what is certain to break one. Whatever depends on a task's own values is left to the guard.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Map, Value};
use ttse_host_api::CallKind;

use super::pack::Constraint;
use super::rules::{Rules, fold, schema_faults, unmet};
use super::{Breach, Ontology, prose};

/// A call that an asset tells an agent to make.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PlannedCall {
    pub tool: String,
    pub kind: CallKind,
    /// The arguments that are the same in every task. Leave out the parameters.
    pub constants: Map<String, Value>,
    /// It is made only in some tasks, so a call that is always made cannot count on it.
    pub optional: bool,
}

impl PlannedCall {
    /// A tool's call with no constant arguments.
    pub fn tool(name: impl Into<String>) -> Self {
        Self { tool: name.into(), ..Self::default() }
    }
}

impl Ontology {
    /// Admits a whole procedure, a skill's or a playbook's: each call has its prerequisites before it, and the workflows
    /// that it starts get their required tools and none that they forbid.
    ///
    /// `purpose` says which tasks it is for (its name and description), and is searched for triggers. In a playbook,
    /// follow each skill with that skill's own calls.
    pub fn admit_procedure(&self, purpose: &str, calls: &[PlannedCall]) -> Result<(), Breach> {
        let purpose = fold(purpose);
        self.first_enforced(|rules| {
            let mut active = rules.triggered_by(&purpose);
            let mut breaches = Vec::new();
            for (at, call) in calls.iter().enumerate() {
                active.extend(rules.started_by(call.kind, &call.tool, &[]));
                let earlier =
                    |tool: &str| calls[..at].iter().any(|it| it.tool == tool && (call.optional || !it.optional));
                breaches.extend(rules.check_call(&call.tool, &active, &earlier, constant_faults(call)));
            }
            // A skill that lists no calls is prose, and leaves nothing out by not naming it.
            if !calls.is_empty() {
                let planned = |tool: &str| calls.iter().any(|it| it.tool == tool && !it.optional);
                breaches.extend(rules.check_required(&active, &planned));
                let on_answer = rules.on_answer(&active);
                breaches.extend(
                    on_answer.filter_map(|(rule, _)| rules.broken(rule, unmet(&rule.prerequisite_tools, &planned))),
                );
            }
            breaches
        })
    }

    /// Admits one call that a TIP recommends when `condition` holds. The rest of the task may meet its prerequisites.
    pub fn admit_call(&self, condition: &str, call: &PlannedCall) -> Result<(), Breach> {
        let condition = fold(condition);
        self.first_enforced(|rules| check_alone(rules, &condition, call))
    }

    /// Admits prose, from a model, a document or a person, as far as code can read it.
    pub fn admit_text(&self, text: &str) -> Result<(), Breach> {
        self.first_enforced(|rules| prose::check(rules, text))
    }

    /// Admits a procedure that exists only as prose. Each tool that it calls needs its prerequisites named too.
    pub fn admit_written_procedure(&self, text: &str) -> Result<(), Breach> {
        self.admit_text(text).and_then(|()| self.first_enforced(|rules| prose::check_procedure(rules, text)))
    }

    /// Admits the advice to leave an argument out.
    pub(super) fn admit_omission(&self, tool: &str, key: &str) -> Result<(), Breach> {
        let faults = |rule: &Constraint, schema: &Validator| {
            let is_needed = match rule.target.parameter() {
                Some(name) => name == key && !schema.is_valid(&Value::Null),
                None => {
                    rule.schema.get("required").and_then(Value::as_array).is_some_and(|it| it.contains(&key.into()))
                }
            };
            Vec::from_iter(is_needed.then(|| format!("`{key}` is required")))
        };
        self.first_enforced(|rules| rules.check_call(tool, &Default::default(), &|_| true, faults))
    }

    fn first_enforced(&self, check: impl Fn(&Rules) -> Vec<Breach>) -> Result<(), Breach> {
        self.packs().flat_map(check).find(Breach::is_enforced).map_or(Ok(()), Err)
    }
}

/// What a call breaks whatever came before it, in the tasks that the [`fold`]ed `condition` describes.
pub(super) fn check_alone(rules: &Rules, condition: &str, call: &PlannedCall) -> Vec<Breach> {
    rules.check_call(&call.tool, &rules.triggered_by(condition), &|_| true, constant_faults(call))
}

fn constant_faults(call: &PlannedCall) -> impl Fn(&Constraint, &Validator) -> Vec<String> {
    |rule, schema| match rule.target.parameter() {
        Some(name) => call.constants.get(name).map(|it| schema_faults(schema, it, name, |_| true)).unwrap_or_default(),
        None => schema_faults(schema, &Value::Object(call.constants.clone()), "", is_certain),
    }
}

/// Whether an error stays whatever the other arguments turn out to be.
fn is_certain(error: &ValidationError) -> bool {
    let conditional = error.evaluation_path().as_str().split('/').any(|step| matches!(step, "then" | "else"));
    let about_a_constant = !error.instance_path().as_str().is_empty()
        || matches!(error.kind(), ValidationErrorKind::AdditionalProperties { .. } | ValidationErrorKind::FalseSchema)
        || matches!(error.kind(), ValidationErrorKind::Not { schema } if schema.as_object().is_some_and(Map::is_empty));
    about_a_constant && !conditional
}
