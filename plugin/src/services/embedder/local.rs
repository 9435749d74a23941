//! A sentence-embedding model in a folder, run by ONNX Runtime in this process.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ort::environment::Environment;
use ort::session::Session;
use ort::value::Tensor;
use parking_lot::{FairMutex, Mutex};
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

use super::{DEFAULT_MODEL, EmbedError, Vector, pulled_folder};

pub(super) const TOKENIZER: &str = "tokenizer.json";
/// Where exporters put the model, the quickest first.
pub(super) const MODELS: [&str; 4] =
    ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];
/// The length that small sentence models are trained on. Time grows with it.
const MAX_TOKENS: usize = 128;
/// A letter that no vocabulary has, to find the token that stands for such letters.
const UNKNOWN_LETTER: &str = "\u{13000}";

pub(super) struct Local {
    folder: PathBuf,
    model: Mutex<Option<Arc<Model>>>,
}

struct Model {
    file: PathBuf,
    digest: String,
    tokenizer: Tokenizer,
    unknown: Option<u32>,
    /// Fair, so that a request waits for one background text at most.
    session: FairMutex<Session>,
}

impl Local {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), model: Mutex::default() }
    }

    /// The model's content names it, so a folder can be moved, and a replaced file is noticed.
    pub fn name(&self) -> Result<String, EmbedError> {
        Ok(self.model()?.digest.clone())
    }

    /// One text at a time: in a quantised model, a text's vector would depend on the rest of its batch.
    pub fn embed(&self, text: &str) -> Result<Vector, EmbedError> {
        let model = self.model()?;
        let tokens = encode(&model.tokenizer, text, true).map_err(unusable(&self.folder.join(TOKENIZER)))?;
        if !legible(text, &tokens, model.unknown) {
            return Ok(Vector::default());
        }
        model.run(&tokens).map_err(unusable(&model.file))
    }

    fn model(&self) -> Result<Arc<Model>, EmbedError> {
        let mut slot = self.model.lock();
        match &*slot {
            Some(model) => Ok(model.clone()),
            None => Ok(slot.insert(Arc::new(Model::load(&self.folder)?)).clone()),
        }
    }
}

impl Model {
    fn load(folder: &Path) -> Result<Self, EmbedError> {
        let find = |names: &[&str], what| {
            let found = names.iter().map(|name| folder.join(name)).find(|file| file.is_file());
            found.ok_or_else(|| EmbedError::Missing { folder: folder.into(), what })
        };
        let (file, tokenizer_file) = (find(&MODELS, "model.onnx")?, find(&[TOKENIZER], TOKENIZER)?);
        let vocabulary = std::fs::read_to_string(&tokenizer_file).map_err(unusable(&tokenizer_file))?;
        let tokenizer =
            tokenizers::from_str(vocabulary.trim_start_matches('\u{feff}')).map_err(unusable(&tokenizer_file))?;
        let unknown = encode(&tokenizer, UNKNOWN_LETTER, false).ok().and_then(|mut tokens| tokens.pop());

        let mut hasher = blake3::Hasher::new();
        hasher.update(vocabulary.as_bytes());
        std::fs::File::open(&file).and_then(|file| hasher.update_reader(file).map(drop)).map_err(unusable(&file))?;
        let digest = hasher.finalize().to_hex()[..16].to_owned();

        let session = open(&environment(folder)?, &file).map_err(unusable(&file))?;
        Ok(Self { file, digest, tokenizer, unknown, session: FairMutex::new(session) })
    }

    fn run(&self, tokens: &[u32]) -> ort::Result<Vector> {
        let mut session = self.session.lock();
        let mut inputs = Vec::new();
        for input in session.inputs() {
            let values: Vec<i64> = match input.name() {
                "input_ids" => tokens.iter().map(|&token| token.into()).collect(),
                "attention_mask" => vec![1; tokens.len()],
                _ => vec![0; tokens.len()],
            };
            inputs.push((input.name().to_owned(), Tensor::from_array(([1, tokens.len()], values))?));
        }
        let outputs = session.run(inputs)?;
        let (shape, values) = outputs.get("sentence_embedding").unwrap_or(&outputs[0]).try_extract_tensor::<f32>()?;
        // The mean over tokens, where the model has not pooled them itself. Only its direction matters.
        let mut sum = vec![0.0; shape.last().map_or(1, |&width| width.max(1) as usize)];
        for token in values.chunks_exact(sum.len()) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(Vector::new(&sum))
    }
}

/// One thread: a pool would spin on the host's cores, and outlive the rail.
fn open(environment: &Environment, file: &Path) -> ort::Result<Session> {
    Session::builder(environment)?.with_intra_threads(1)?.commit_from_file(file)
}

/// The runtime's file name on this platform.
pub(super) fn runtime_name() -> String {
    format!("{}onnxruntime{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX)
}

/// ONNX Runtime allows one environment, once, in a process.
fn environment(folder: &Path) -> Result<Environment, EmbedError> {
    static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);
    let mut slot = ENVIRONMENT.lock();
    if let Some(environment) = &*slot {
        return Ok(environment.clone());
    }
    let named = std::env::var_os("ORT_DYLIB_PATH").map(PathBuf::from);
    let pulled = [folder, &pulled_folder(DEFAULT_MODEL)].map(|folder| folder.join(runtime_name()));
    let library = named.into_iter().chain(pulled).find_map(|file| file.canonicalize().ok());
    let library = library.ok_or_else(|| EmbedError::Missing { folder: folder.into(), what: "ONNX Runtime library" })?;
    let builder = ort::init_from(&library).map_err(unusable(&library))?;
    Ok(slot.insert(builder.with_telemetry(false).build().map_err(unusable(&library))?).clone())
}

fn encode(tokenizer: &Tokenizer, text: &str, add_special_tokens: bool) -> tokenizers::Result<Vec<u32>> {
    let mut options = EncodeOptions::default();
    options.add_special_tokens = add_special_tokens;
    options.padding = Override::Off;
    options.truncation = TruncationParams::new(MAX_TOKENS).into();
    Ok(tokenizer.encode(text, &options).wait()?.iter().flat_map(|encoding| encoding.ids()).copied().collect())
}

/// A model finds all texts alike in a language that it does not know. Its vocabulary tells: such a text comes out as
/// unknown tokens or, in an alphabet, spelled letter by letter.
fn legible(text: &str, tokens: &[u32], unknown: Option<u32>) -> bool {
    /// From here on, one character is a word or a syllable.
    const IDEOGRAPHS: char = '\u{2e80}';
    let unknowns = tokens.iter().filter(|&&token| Some(token) == unknown).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let foreign = text.chars().filter(|&c| c.is_alphabetic() && !c.is_ascii() && c < IDEOGRAPHS).count();
    let spelled = foreign * 2 > letters && tokens.len() * 4 >= letters.min(MAX_TOKENS) * 3;
    unknowns * 5 <= tokens.len() && !spelled
}

fn unusable<E: Display>(file: &Path) -> impl Fn(E) -> EmbedError {
    move |cause| EmbedError::Unusable { file: file.into(), cause: cause.to_string() }
}
