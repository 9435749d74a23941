//! The `react.ttse` settings. `config/ttse.yaml` explains each key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::asset::Kind;
pub use crate::asset::review::Approval;

/// Why a configuration cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read the configuration {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{0}")]
    Syntax(#[from] ttse_host_api::SettingsError),
    #[error("bad value for ttse.{key}: {problem}")]
    Value { key: String, problem: String },
    #[error("{}: {error}", path.display())]
    InFile { path: PathBuf, error: Box<ConfigError> },
    /// A fault in a block that has the rail on and names ontology packs.
    #[error(transparent)]
    Guarded(Box<ConfigError>),
}

impl ConfigError {
    pub fn asked_for_guard(&self) -> bool {
        match self {
            Self::InFile { error, .. } => error.asked_for_guard(),
            other => matches!(other, Self::Guarded(_)),
        }
    }
}

/// All settings. The default is a rail that is off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub enabled: bool,
    pub modes: BTreeMap<String, Mode>,
    pub team_enabled: bool,
    pub inject_enabled: bool,
    pub evolve_enabled: bool,
    pub bank: Option<String>,
    pub spool_dir: Option<PathBuf>,
    pub inject_budget_chars: usize,
    pub inject_kinds: Arc<[Kind]>,
    pub consult_top_k: usize,
    pub consult_retrieve_mode: RetrieveMode,
    pub embedding: EmbeddingSettings,
    pub llm: LlmSettings,
    pub dream_enabled: bool,
    pub dream_interval: u64,
    pub dream_min_hours: f64,
    pub dream_ttl_days: f64,
    pub episode_ttl_days: f64,
    pub redact: Vec<String>,
    pub ignore_tools: Vec<String>,
    pub approval: Approval,
    pub holdout: f64,
    pub replay: ReplaySettings,
    pub ontology: OntologySettings,
    /// The folder that relative paths start from.
    #[serde(skip)]
    pub base_dir: PathBuf,
}

/// An agent mode: on, off, or on with its own switches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true, false, or switches such as {evolve_enabled: false}")]
pub enum Mode {
    On(bool),
    Switched { enabled: Option<bool>, inject_enabled: Option<bool>, evolve_enabled: Option<bool> },
}

/// What the rail does in a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Switches {
    pub inject: bool,
    pub evolve: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RetrieveMode {
    Hybrid,
    Embed,
    Bm25,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EmbeddingSettings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LlmSettings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub daily_token_budget: u64,
    pub timeout_seconds: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplaySettings {
    pub command: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OntologySettings {
    /// Resolved against the configuration's folder.
    pub packs: Vec<PathBuf>,
}

impl Default for LlmSettings {
    fn default() -> Self {
        // A small model on a laptop's processor needs about a minute for one reflection.
        Self { model: None, base_url: None, api_key: None, daily_token_budget: 200_000, timeout_seconds: 120 }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: false,
            modes: BTreeMap::new(),
            team_enabled: false,
            inject_enabled: true,
            evolve_enabled: true,
            bank: None,
            spool_dir: None,
            inject_budget_chars: 2000,
            inject_kinds: Kind::ALL.into(),
            consult_top_k: 8,
            consult_retrieve_mode: RetrieveMode::Hybrid,
            embedding: EmbeddingSettings::default(),
            llm: LlmSettings::default(),
            dream_enabled: true,
            dream_interval: 50,
            dream_min_hours: 24.0,
            dream_ttl_days: 90.0,
            episode_ttl_days: 30.0,
            redact: Vec::new(),
            ignore_tools: Vec::new(),
            approval: Approval::Skills,
            holdout: 0.0,
            replay: ReplaySettings::default(),
            ontology: OntologySettings::default(),
            base_dir: PathBuf::new(),
        }
    }
}

/// The user's folder for banks and models.
pub fn data_dir() -> PathBuf {
    dirs::data_local_dir().unwrap_or_default().join("ttse")
}

impl Config {
    /// Whether a call that cannot be checked is to be denied.
    pub fn asks_for_guard(&self) -> bool {
        self.enabled && !self.ontology.packs.is_empty()
    }

    /// Reads `path`, or else the user's own configuration, which need not exist.
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        let users = || ttse_host_api::user_config_path().filter(|path| path.exists());
        let Some(path) = path.map(Path::to_owned).or_else(users) else { return Ok(Self::default()) };
        let unreadable = |source| ConfigError::Unreadable { path: path.clone(), source };
        let text = ttse_host_api::read_configuration(&path).map_err(unreadable)?;
        let file = std::path::absolute(&path).map_err(unreadable)?;
        Self::parse(&text, file.parent().unwrap_or(&file))
            .map_err(|error| ConfigError::InFile { path, error: Box::new(error) })
    }

    /// Reads a host's whole configuration, or one that holds only our block. Unknown keys are logged as warnings.
    pub fn parse(text: &str, base_dir: &Path) -> Result<Self, ConfigError> {
        let block = ttse_host_api::settings(text)?;
        let guarded = ttse_host_api::asks_for_guard(&block);
        Self::of(block, base_dir).map_err(|error| if guarded { ConfigError::Guarded(Box::new(error)) } else { error })
    }

    fn of(mut block: Value, base_dir: &Path) -> Result<Self, ConfigError> {
        if block.is_null() {
            return Ok(Self::default());
        }
        conform(&mut block, &serde_json::json!(Self::default()), "");
        let mut config: Self = serde_path_to_error::deserialize(block)
            .map_err(|error| bad_value(&error.path().to_string(), error.inner()))?;
        config.validate()?;
        config.base_dir = base_dir.to_owned();
        config.ontology.packs = config.ontology.packs.iter().map(|pack| config.resolve(pack)).collect();
        config.spool_dir = config.spool_dir.as_ref().map(|folder| config.resolve(folder));
        if let Some(folder) = config.bank.as_ref().filter(|bank| !bank.contains("://")) {
            config.bank = Some(config.resolve(Path::new(folder)).to_string_lossy().into_owned());
        }
        Ok(config)
    }

    /// A path from the configuration, with `~` as the home folder and the configuration's folder as its base.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), dirs::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.base_dir.join(path),
        }
    }

    /// Whether a tool's calls are never stored. Our own tools only give back what we know, which is no evidence.
    pub fn ignores(&self, tool: &str) -> bool {
        self.ignore_tools.iter().any(|ignored| ignored == tool) || crate::text::pattern!("(?:^|_)ttse_").is_match(tool)
    }

    /// Whether the rail changes the bank in any mode.
    pub fn ever_evolves(&self) -> bool {
        let modes = self.modes.keys().map(String::as_str).chain(["agent", "team"]);
        modes.filter_map(|mode| self.switches(mode)).any(|switches| switches.evolve)
    }

    /// What the rail does in this agent mode; `None` if the mode is off.
    pub fn switches(&self, mode: &str) -> Option<Switches> {
        let mut switches = Switches { inject: self.inject_enabled, evolve: self.evolve_enabled };
        let on = match self.modes.get(mode) {
            Some(Mode::On(on)) => *on,
            Some(Mode::Switched { enabled, inject_enabled, evolve_enabled }) => {
                switches.inject = inject_enabled.unwrap_or(switches.inject);
                switches.evolve = evolve_enabled.unwrap_or(switches.evolve);
                enabled.unwrap_or(true)
            }
            None => mode == "agent" || (mode == "team" && self.team_enabled),
        };
        (self.enabled && on).then_some(switches)
    }

    fn validate(&self) -> Result<(), ConfigError> {
        if !(0.0..=1.0).contains(&self.holdout) {
            return Err(bad_value("holdout", "expected a share from 0 to 1"));
        }
        let spans = [
            ("dream_min_hours", self.dream_min_hours),
            ("dream_ttl_days", self.dream_ttl_days),
            ("episode_ttl_days", self.episode_ttl_days),
        ];
        if let Some((key, _)) = spans.iter().find(|(_, span)| *span < 0.0) {
            return Err(bad_value(key, "expected 0 or more"));
        }
        for pattern in &self.redact {
            regex::Regex::new(pattern).map_err(|error| bad_value("redact", error))?;
        }
        Ok(())
    }
}

fn bad_value(key: &str, problem: impl ToString) -> ConfigError {
    ConfigError::Value { key: key.to_owned(), problem: problem.to_string() }
}

/// Gives each value the type of its default, since an expanded variable is always text, and warns of unknown keys.
fn conform(given: &mut Value, default: &Value, path: &str) {
    match (&mut *given, default) {
        (Value::Object(modes), _) if path == "modes." => {
            let switches = serde_json::json!({"enabled": true, "inject_enabled": true, "evolve_enabled": true});
            for (name, mode) in modes {
                let default = if mode.is_object() { &switches } else { &Value::Bool(true) };
                conform(mode, default, &format!("modes.{name}."));
            }
        }
        (Value::Object(given), Value::Object(known)) => given.retain(|key, value| match known.get(key) {
            Some(default) => {
                conform(value, default, &format!("{path}{key}."));
                true
            }
            None => {
                let nearest =
                    known.keys().max_by(|a, b| strsim::jaro_winkler(a, key).total_cmp(&strsim::jaro_winkler(b, key)));
                let nearest = nearest.map_or("", String::as_str);
                tracing::warn!("ignoring the unknown key ttse.{path}{key}; the nearest known key is {path}{nearest}");
                false
            }
        }),
        (Value::Array(given), Value::Array(known)) if let Some(default) = known.first() => {
            given.iter_mut().for_each(|each| conform(each, default, path));
        }
        (Value::String(text), Value::Bool(_) | Value::Number(_)) => {
            if let Ok(value) = serde_saphyr::from_str::<Value>(&text.to_lowercase()) {
                *given = value;
            }
        }
        (Value::String(text), Value::String(_)) => *text = text.trim().to_lowercase(),
        // Some writers of JSON give every number a point.
        (Value::Number(number), Value::Number(known)) if known.is_u64() => {
            if let Some(whole) = number.as_f64().filter(|it| number.is_f64() && *it >= 0.0 && it.fract() == 0.0) {
                *number = (whole as u64).into();
            }
        }
        (Value::Number(number), Value::Null) => *given = Value::String(number.to_string()),
        _ => {}
    }
}
