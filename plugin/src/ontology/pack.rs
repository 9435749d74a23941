//! The pack format: HugAgentOS's `schema_version` 1.0, as JSON or YAML. Plain data, and how it is read from text.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use ttse_host_api::CallKind;

use super::Finding;

/// A domain's concepts and hard rules, as written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// Where an editor finds the format's JSON Schema. Never read.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub editor_schema: Option<String>,
    #[serde(default)]
    pub schema_version: SchemaVersion,
    #[serde(deserialize_with = "name")]
    pub pack_id: String,
    pub name: String,
    pub domain: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub config: PackConfig,
    #[serde(default)]
    pub concepts: Vec<Concept>,
    #[serde(default)]
    pub relations: Vec<Relation>,
    #[serde(default)]
    pub constraints: Vec<Constraint>,
    #[serde(default)]
    pub workflows: Vec<Workflow>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum SchemaVersion {
    #[default]
    #[serde(rename = "1.0")]
    One,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PackConfig {
    pub injection_enabled: bool,
    pub max_concepts: usize,
    pub token_budget: usize,
    pub committee_size: usize,
    /// From this many denials by one rule in a task, the advice gets firmer.
    pub repeated_denial_threshold: u32,
    /// From this many, the agent is told to stop and ask a person.
    pub circuit_breaker_threshold: u32,
    /// Whether the pack may name tools that the host lacks.
    pub allow_unresolved_tools: bool,
}

impl Default for PackConfig {
    fn default() -> Self {
        Self {
            injection_enabled: true,
            max_concepts: 12,
            token_budget: 2500,
            committee_size: 3,
            repeated_denial_threshold: 2,
            circuit_breaker_threshold: 5,
            allow_unresolved_tools: false,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    #[default]
    Low,
    Medium,
    High,
}

/// A kind of thing in the domain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Concept {
    #[serde(deserialize_with = "name")]
    pub id: String,
    #[serde(deserialize_with = "name")]
    pub name: String,
    pub definition: String,
    #[serde(default)]
    pub risk: Risk,
    #[serde(default, deserialize_with = "names")]
    pub aliases: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub closed_values: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub tags: Vec<String>,
    #[serde(default, deserialize_with = "optional_name")]
    pub parent_id: Option<String>,
}

impl Concept {
    /// Everything that it may be called.
    pub fn labels(&self) -> impl Iterator<Item = &String> {
        [&self.id, &self.name].into_iter().chain(&self.aliases)
    }
}

/// How instances of two concepts may, must or must not be linked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relation {
    #[serde(deserialize_with = "name")]
    pub id: String,
    #[serde(deserialize_with = "name")]
    pub subject: String,
    #[serde(deserialize_with = "name")]
    pub predicate: String,
    #[serde(deserialize_with = "name")]
    pub object: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub forbidden: bool,
    pub min_cardinality: Option<usize>,
    pub max_cardinality: Option<usize>,
}

/// A rule on a tool's calls or on an answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constraint {
    #[serde(deserialize_with = "name")]
    pub id: String,
    pub name: String,
    #[serde(deserialize_with = "name")]
    pub message: String,
    #[serde(default)]
    pub suggestion: String,
    #[serde(default)]
    pub risk: Risk,
    pub target: Target,
    #[serde(default)]
    pub schema: Map<String, Value>,
    #[serde(default, deserialize_with = "optional_name")]
    pub concept_id: Option<String>,
    #[serde(default)]
    pub requires_citations: bool,
    #[serde(default, deserialize_with = "names")]
    pub prerequisite_tools: Vec<String>,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default = "enabled")]
    pub enabled: bool,
}

fn enabled() -> bool {
    true
}

/// What a constraint is about. Which of the optional fields it needs depends on `kind`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub kind: TargetKind,
    #[serde(default, deserialize_with = "optional_name")]
    pub tool: Option<String>,
    #[serde(default, deserialize_with = "optional_name")]
    pub parameter: Option<String>,
    #[serde(default, deserialize_with = "optional_name")]
    pub output_tag: Option<String>,
}

impl Target {
    /// The tool whose calls are constrained, if any.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref().filter(|_| self.kind != TargetKind::Output)
    }

    /// The one argument that the schema describes, if it does not describe them all.
    pub fn parameter(&self) -> Option<&str> {
        self.parameter.as_deref().filter(|_| self.kind == TargetKind::ToolParameter)
    }

    /// The tag of the answers that are constrained, if any.
    pub fn output_tag(&self) -> Option<&String> {
        self.output_tag.as_ref().filter(|_| self.kind == TargetKind::Output)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Tool,
    ToolParameter,
    Output,
}

/// What breaking a rule leads to: a warning or a denial.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Log,
    Enforce,
}

/// A kind of task, with what it must and must not do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(deserialize_with = "name")]
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub risk: Risk,
    #[serde(default, deserialize_with = "names")]
    pub triggers: Vec<String>,
    #[serde(default)]
    pub asset_triggers: Vec<AssetTrigger>,
    #[serde(default, deserialize_with = "names")]
    pub required_tools: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub forbidden_tools: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub output_tags: Vec<String>,
    #[serde(default)]
    pub review_level: ReviewLevel,
}

impl Workflow {
    /// The tools whose use starts it.
    pub fn trigger_tools(&self) -> impl Iterator<Item = &String> {
        self.asset_triggers.iter().filter(|trigger| trigger.kind == AssetKind::Tool).flat_map(|trigger| &trigger.ids)
    }
}

/// Starts a workflow when a tool, skill or subagent is used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AssetTrigger {
    pub kind: AssetKind,
    #[serde(default, deserialize_with = "names")]
    pub ids: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    pub tags_any: Vec<String>,
}

/// Like [`CallKind`], but a misspelt kind is an error here, where a newer host's kind is a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AssetKind {
    Tool,
    Skill,
    Subagent,
}

impl From<AssetKind> for CallKind {
    fn from(kind: AssetKind) -> Self {
        match kind {
            AssetKind::Tool => Self::Tool,
            AssetKind::Skill => Self::Skill,
            AssetKind::Subagent => Self::Subagent,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewLevel {
    #[default]
    None,
    Checkpoint,
    Committee,
}

impl Pack {
    /// Reads JSON, or YAML if the text does not open with a brace.
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Err(Finding::error("", "the file is empty"));
        }
        let mut place = String::new();
        let parsed = if text.trim_start().starts_with('{') {
            let mut json = serde_json::Deserializer::from_str(text);
            let pack = Self::read(&mut json, &mut place);
            pack.and_then(|pack| json.end().map(|()| pack)).map_err(|error| error.to_string())
        } else {
            // Without strict booleans, a schema's `enum: [yes, no]` would hold two booleans.
            let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
            serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| Self::read(yaml, &mut place))
                .map_err(|error| error.to_string())
        };
        parsed.map_err(|cause| Finding::error(place, cause))
    }

    fn read<'de, D: Deserializer<'de>>(from: D, place: &mut String) -> Result<Self, D::Error> {
        serde_path_to_error::deserialize(from).map_err(|error| {
            *place = error.path().to_string().trim_matches(['.', '?']).to_owned();
            error.into_inner()
        })
    }

    /// Every tool that the pack names, with where.
    pub fn tools(&self) -> Vec<(String, &str)> {
        let mut named = Vec::new();
        for (at, rule) in self.constraints.iter().enumerate().filter(|(_, rule)| rule.enabled) {
            let tools = rule.target.tool().into_iter().chain(rule.prerequisite_tools.iter().map(String::as_str));
            named.extend(tools.map(|tool| (format!("constraints[{at}]"), tool)));
        }
        for (at, flow) in self.workflows.iter().enumerate() {
            let tools = flow.required_tools.iter().chain(&flow.forbidden_tools).chain(flow.trigger_tools());
            named.extend(tools.map(|tool| (format!("workflows[{at}]"), tool.as_str())));
        }
        named.dedup();
        named
    }
}

// Names are compared exactly, so a stray space around one would switch its rule off unnoticed.

fn name<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    trimmed(String::deserialize(from)?).ok_or_else(|| serde::de::Error::custom("must not be empty"))
}

fn optional_name<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(from)?.and_then(trimmed))
}

fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::deserialize(from)?.into_iter().filter_map(trimmed).collect())
}

fn trimmed(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
