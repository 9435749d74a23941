//! Reads the configuration, and as much of its meaning as the loader needs when there is no library to ask.

use std::path::{self, Path, PathBuf};

use serde_json::Value;

use super::LoadError;
use crate::{read_configuration, settings, user_config_path};

/// Where a rail's configuration comes from.
#[derive(Debug, Clone, Default)]
pub enum ConfigSource {
    /// The file at [`user_config_path`]. While there is none, the rail is off.
    #[default]
    User,
    /// A YAML or JSON file with a `react.ttse` or `ttse` block.
    File(PathBuf),
    /// The text of such a file. Relative paths in it start at `base_dir`.
    Text { text: String, base_dir: PathBuf },
}

/// A configuration's text, with the folder that its paths start at.
#[derive(Clone, Default, PartialEq)]
pub struct Document {
    pub text: String,
    pub base_dir: PathBuf,
}

impl ConfigSource {
    /// The same source, wherever the host's working folder moves.
    pub(super) fn anchored(self) -> Self {
        match self {
            Self::User => Self::User,
            Self::File(path) => Self::File(anchored(path)),
            Self::Text { text, base_dir } => Self::Text { text, base_dir: anchored(Path::new(".").join(base_dir)) },
        }
    }

    pub(super) fn read(&self) -> Result<Document, LoadError> {
        match self {
            Self::User => user_config_path().filter(|path| path.exists()).map_or(Ok(Document::default()), |p| read(&p)),
            Self::File(path) => read(path),
            Self::Text { text, base_dir } => Ok(Document { text: text.clone(), base_dir: base_dir.clone() }),
        }
    }

    pub(super) fn path(&self) -> Option<PathBuf> {
        match self {
            Self::User => user_config_path(),
            Self::File(path) => Some(path.clone()),
            Self::Text { .. } => None,
        }
    }

    pub(super) fn refused(&self, cause: impl ToString) -> LoadError {
        let origin = self.path().map_or("the host's text".to_owned(), |path| path.display().to_string());
        LoadError::Config { origin, cause: cause.to_string() }
    }

    pub(super) fn block(&self, document: &Document) -> Result<Block, LoadError> {
        settings(&document.text).map(Block).map_err(|error| self.refused(error))
    }
}

pub fn anchored(path: PathBuf) -> PathBuf {
    path::absolute(&path).unwrap_or(path)
}

fn read(path: &Path) -> Result<Document, LoadError> {
    let text = read_configuration(path)
        .map_err(|error| LoadError::Unreadable { path: path.into(), cause: error.to_string() })?;
    Ok(Document { text, base_dir: path.parent().unwrap_or(path).into() })
}

/// The rail's block of a configuration.
#[derive(Clone, PartialEq)]
pub struct Block(Value);

impl Block {
    /// Anything but a plain no counts, so that a mistyped value reaches the library and is reported.
    pub fn is_on(&self) -> bool {
        match &self.0["enabled"] {
            Value::Null => false,
            Value::String(word) => !["false", "no", "n", "off", "0"].contains(&word.trim().to_lowercase().as_str()),
            other => *other != false && *other != 0,
        }
    }

    /// A block without `enabled` is off too, but the library reads it: it may be the key that is misspelt.
    pub fn needs_library(&self) -> bool {
        self.is_on() || self.0.as_object().is_some_and(|keys| !keys.is_empty() && !keys.contains_key("enabled"))
    }

    /// Whether a guard was asked for, so that a call that cannot be checked is denied.
    pub fn is_guarded(&self) -> bool {
        let packs = match &self.0["ontology"] {
            Value::Object(ontology) => ontology.get("packs").unwrap_or(&Value::Null),
            misshapen => misshapen,
        };
        self.is_on() && !packs.is_null() && !packs.as_array().is_some_and(Vec::is_empty)
    }
}

/// Whether a block of [`settings`](crate::settings) has the rail on and names ontology packs, however else it is wrong.
pub fn asks_for_guard(block: &Value) -> bool {
    Block(block.clone()).is_guarded()
}
