//! The configured pack files: read at the start and again when edited, so that hooks only ever read memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

use super::{Finding, Ontology, PackFile, Rules};

/// A pack of 10,000 constraints takes about 5 MB.
const MAX_PACK_BYTES: u64 = 16 << 20;

/// The first half of a YAML file is often a valid pack with fewer rules, so an edit must rest this long to count.
const SETTLE: Duration = Duration::from_millis(30);

/// Keeps an [`Ontology`] in step with its files.
#[derive(Debug)]
pub struct Packs {
    current: RwLock<Arc<Ontology>>,
    /// What each file held when it was last read. Locked for a whole refresh.
    seen: Mutex<Vec<Result<String, Finding>>>,
}

impl Packs {
    /// Reads the files. One that does not load is part of the ontology too, which then denies calls.
    pub fn open(paths: &[PathBuf]) -> Self {
        let seen: Vec<_> = paths.iter().map(|path| read(path)).collect();
        let files = paths.iter().zip(&seen).map(|(path, text)| load(path, text, None)).collect();
        Self { current: RwLock::new(Arc::new(Ontology { files })), seen: Mutex::new(seen) }
    }

    pub fn current(&self) -> Arc<Ontology> {
        self.current.read().clone()
    }

    /// Loads the files that were edited, and says whether there were any. Contents are compared, because a copied or
    /// restored file may keep its size and time.
    pub fn refresh(&self) -> bool {
        let mut seen = self.seen.lock();
        let mut files = self.current().files.clone();
        let mut edited = false;
        for (file, seen) in files.iter_mut().zip(seen.iter_mut()) {
            let text = read(&file.path);
            if text != *seen {
                std::thread::sleep(SETTLE);
                if read(&file.path) == text {
                    *file = load(&file.path, &text, file.rules.take());
                    *seen = text;
                    edited = true;
                }
            }
        }
        if edited {
            *self.current.write() = Arc::new(Ontology { files });
        }
        edited
    }
}

impl Rules {
    /// Reads and compiles a pack's file, or gives all that was found wrong with it, errors first.
    pub fn load(path: &Path) -> Result<Self, Vec<Finding>> {
        Self::parse(&read(path).map_err(|finding| vec![finding])?)
    }
}

fn read(path: &Path) -> Result<String, Finding> {
    let text = || {
        // Opening a pipe would wait for ever.
        let about = path.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if about.len() > MAX_PACK_BYTES {
            return Err(io::Error::other(format!("it is over {} MB; split it", MAX_PACK_BYTES >> 20)));
        }
        let mut text = String::new();
        File::open(path)?.read_to_string(&mut text).map(|_| text)
    };
    text().map_err(|error| Finding::error("", format!("cannot be read: {error}")))
}

fn load(path: &Path, text: &Result<String, Finding>, last_good: Option<Arc<Rules>>) -> PackFile {
    let shown = path.display();
    match text.as_ref().map_err(|finding| vec![finding.clone()]).and_then(|text| Rules::parse(text)) {
        Ok(rules) => {
            if let Some(first) = rules.warnings.first() {
                tracing::warn!("ontology pack {shown}: {first}. `ttse ontology check` lists all warnings");
            }
            PackFile { path: path.to_owned(), rules: Some(Arc::new(rules)), error: None }
        }
        Err(findings) => {
            let error = format!("{shown}: {}", findings[0]);
            let outcome = match last_good {
                Some(_) => "The last good version stays in force",
                None => "Tool calls are denied until it loads",
            };
            tracing::error!("ontology pack {error}. {outcome}");
            PackFile { path: path.to_owned(), rules: last_good, error: Some(error) }
        }
    }
}
