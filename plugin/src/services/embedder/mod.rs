//! Turns text into vectors, with a local ONNX model or at an OpenAI-compatible endpoint.

#[cfg(feature = "onnx")]
mod local;
#[cfg(feature = "onnx")]
mod pins;
#[cfg(feature = "onnx")]
pub mod pull;
mod remote;
mod vector;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use self::remote::Remote;
pub use self::vector::Vector;
use super::deadline::Calls;
use super::{EndpointError, Late};
use crate::config::{Config, data_dir};

/// Small, quick and openly licensed, but English only.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

/// The gist of a text is in its start, and every service takes this much.
const MAX_TEXT_CHARS: usize = 1000;

/// Sentences with nothing in common. Models differ widely in how alike they find such ones: from 0.0 to 0.75.
const STRANGERS: [&str; 5] = [
    "The glacier retreated during the last century.",
    "How do I tune a violin?",
    "Add two eggs and whisk until smooth.",
    "Restart the router if its light blinks.",
    "Who won the marathon?",
];
/// How far from strangers (0) towards identical (1) two texts must be to count as related. With the default model,
/// unrelated requests stay under 0.25 and paraphrases start at about 0.35.
const RELATED: f32 = 0.32;
/// A model that finds two strangers this alike has read neither, as one for another language may.
const UNREAD: f32 = 0.98;
/// Taken for a model that reads none of them: the middle of the known range.
const USUAL_NOISE: f32 = 0.4;

/// Why there is no vector.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EmbedError {
    #[error("the embedder did not answer: {0}")]
    Late(#[from] Late),
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error("{} has no {what}; run `ttse model pull`, or set `embedding.model` to a folder that has", folder.display())]
    Missing { folder: PathBuf, what: &'static str },
    #[error("cannot use {}: {cause}", file.display())]
    Unusable { file: PathBuf, cause: String },
}

/// A handle on an embedding model. Making one is free: the model is loaded on first use.
#[derive(Clone)]
pub struct Embedder {
    source: Arc<Source>,
    profile: Arc<OnceLock<Profile>>,
    calls: Calls,
}

enum Source {
    Remote(Remote),
    #[cfg(feature = "onnx")]
    Local(local::Local),
}

/// What must be known of a model before its vectors can be stored or compared.
#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    /// Changes whenever the vectors would.
    pub key: String,
    /// The least similarity at which two texts are related.
    pub floor: f32,
}

impl Embedder {
    /// The model that the settings name, or else the default one if it has been pulled.
    pub fn configured(config: &Config) -> Option<Self> {
        let (model, api_key) = (config.embedding.model.as_deref(), config.embedding.api_key.as_deref());
        if let Some(base_url) = &config.embedding.base_url {
            return Some(Self::endpoint(model.unwrap_or("default"), base_url, api_key));
        }
        #[cfg(feature = "onnx")]
        let local = Some(folder_of(model.unwrap_or(DEFAULT_MODEL), config))
            .filter(|folder| model.is_some() || folder.is_dir())
            .map(|folder| Self::local(&folder));
        #[cfg(not(feature = "onnx"))]
        let local = model.and_then(|model| {
            tracing::warn!("this build cannot run {model}; build with the `onnx` feature, or set embedding.base_url");
            None
        });
        local
    }

    /// The model at an OpenAI-compatible service.
    pub fn endpoint(model: &str, base_url: &str, api_key: Option<&str>) -> Self {
        Self::new(Source::Remote(Remote::new(model, base_url, api_key)))
    }

    /// The ONNX model in a folder.
    #[cfg(feature = "onnx")]
    pub fn local(folder: &std::path::Path) -> Self {
        Self::new(Source::Local(local::Local::new(folder)))
    }

    fn new(source: Source) -> Self {
        Self { source: Arc::new(source), profile: Arc::default(), calls: Calls::default() }
    }

    /// Loads the model and takes its measure, once.
    pub fn profile(&self, within: Duration) -> Result<Profile, EmbedError> {
        if let Some(profile) = self.profile.get() {
            return Ok(profile.clone());
        }
        let (source, profile) = (self.source.clone(), self.profile.clone());
        self.calls.run(Instant::now() + within, move || {
            let strangers = source.embed(&STRANGERS.map(String::from), within)?;
            let width = strangers.iter().map(Vector::width).max().unwrap_or_default();
            let key = format!("{}:{width}", source.name()?);
            Ok(profile.get_or_init(|| Profile { key, floor: floor(&strangers) }).clone())
        })?
    }

    /// One vector for each text. A text that the model cannot read gets one that is similar to nothing.
    pub fn embed(&self, texts: &[&str], within: Duration) -> Result<Vec<Vector>, EmbedError> {
        let texts: Vec<String> = texts.iter().map(|text| text.chars().take(MAX_TEXT_CHARS).collect()).collect();
        let source = self.source.clone();
        self.calls.run(Instant::now() + within, move || source.embed(&texts, within))?
    }

    /// Ends every wait for this model at once, and refuses further texts.
    pub fn close(&self) {
        self.calls.close();
    }
}

impl Source {
    fn name(&self) -> Result<String, EmbedError> {
        match self {
            Self::Remote(remote) => Ok(remote.name()),
            #[cfg(feature = "onnx")]
            Self::Local(local) => local.name(),
        }
    }

    fn embed(&self, texts: &[String], timeout: Duration) -> Result<Vec<Vector>, EmbedError> {
        match self {
            Self::Remote(remote) => Ok(remote.embed(texts, timeout)?),
            #[cfg(feature = "onnx")]
            Self::Local(local) => texts.iter().map(|text| local.embed(text)).collect(),
        }
    }
}

/// The folder that `embedding.model` means: itself if it is a path, and else where `ttse model pull` puts that model.
pub fn folder_of(model: &str, config: &Config) -> PathBuf {
    let folder = config.resolve(model.as_ref());
    let is_path = model.starts_with(['.', '~']) || std::path::Path::new(model).is_absolute() || folder.is_dir();
    if is_path { folder } else { pulled_folder(model) }
}

/// Under `TTSE_MODELS`, or the user's data folder.
fn pulled_folder(model: &str) -> PathBuf {
    let chosen = std::env::var_os("TTSE_MODELS").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.unwrap_or_else(|| data_dir().join("models")).join(model.replace(['/', '\\'], "--"))
}

fn floor(strangers: &[Vector]) -> f32 {
    let pairs = strangers.iter().enumerate().flat_map(|(at, a)| strangers[..at].iter().map(move |b| a.similarity(b)));
    let read: Vec<f32> = pairs.filter(|similarity| *similarity < UNREAD).collect();
    let noise = if read.is_empty() { USUAL_NOISE } else { (read.iter().sum::<f32>() / read.len() as f32).max(0.0) };
    noise + RELATED * (1.0 - noise)
}
