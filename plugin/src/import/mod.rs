//! Cold start: recorded runs, documents and other banks, read one item at a time, then learned or evaluated.

mod anthropic;
mod claude_code;
mod document;
pub mod eval;
mod json;
pub mod learn;
mod markdown;
mod openai;
mod reader;
mod run;
mod statement;
mod workswarm;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use ttse_host_api::Scope;

use crate::text::pattern;
use json::Piece;
use run::{Recorder, Run};
use statement::Statement;

/// What is to be read, and whose it is.
pub struct Inputs {
    files: Vec<Input>,
    /// For what names no scope of its own.
    scope: Scope,
    /// A person named the workspace. Otherwise a transcript belongs to the repository that it ran in.
    is_workspace_named: bool,
}

struct Input {
    path: PathBuf,
    /// A person named this file, so that it is a fault if it holds nothing for us.
    is_named: bool,
}

/// Something that could not be read. The rest is read all the same.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

/// What a person waiting for an import is told.
pub enum Progress {
    /// This many more bytes have been read.
    Read(u64),
    Problem(Problem),
    /// All is read, and the model is reflecting on the surprising runs.
    Reflecting,
}

enum Item {
    Run(Box<Run>),
    /// All that a document or another bank says.
    Statements(Vec<Statement>),
    Read(u64),
    Bad(Option<usize>, String),
}

const NOT_A_RUN: &str = "not a recorded run: expected an object with `messages`, a message with a `role`, \
                         a Claude Code transcript or a WorkSwarm bank";

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}: {}", self.file, self.line.map(|line| format!(":{line}")).unwrap_or_default(), self.message)
    }
}

impl Inputs {
    /// The named files, and the logs and documents in the named folders, by name. It fails on a path that is not there.
    pub fn find(paths: &[PathBuf], scope: Scope, is_workspace_named: bool) -> Result<Self, walkdir::Error> {
        let mut files = Vec::new();
        for root in paths {
            let is_wanted = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_passed_over(entry.path());
            for entry in walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted) {
                let (path, is_named) = match entry {
                    Ok(entry) if entry.depth() == 0 && !entry.path().is_dir() => (entry.into_path(), true),
                    Ok(entry) if entry.file_type().is_file() && Format::of(entry.path()).is_some() => {
                        (entry.into_path(), false)
                    }
                    Ok(_) => continue,
                    // It is reported when its turn comes.
                    Err(error) if error.depth() > 0 => (error.path().unwrap_or(root).to_owned(), true),
                    Err(error) => return Err(error),
                };
                files.push(Input { path, is_named });
            }
        }
        Ok(Self { files, scope, is_workspace_named })
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().filter_map(|file| file.path.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Hands over each run, and each file's statements. Only a failure of `take` ends it early.
    fn read<E>(
        &self,
        tell: &mut dyn FnMut(Progress),
        mut take: impl FnMut(&Path, Item) -> Result<(), E>,
    ) -> Result<Problems, E> {
        let mut problems = Problems::default();
        for input in &self.files {
            for item in self.items(input).unwrap_or_else(|why| Box::new([Item::Bad(None, why.to_string())].into_iter()))
            {
                match item {
                    Item::Read(bytes) => tell(Progress::Read(bytes)),
                    Item::Bad(line, message) => {
                        let problem = Problem { file: input.path.display().to_string(), line, message };
                        problems.add(&problem);
                        tell(Progress::Problem(problem));
                    }
                    item => take(&input.path, item)?,
                }
            }
        }
        Ok(problems)
    }

    fn items<'a>(&'a self, input: &Input) -> std::io::Result<Box<dyn Iterator<Item = Item> + 'a>> {
        let refuse = |why: &str| Err(std::io::Error::other(why));
        let mut file = BufReader::with_capacity(64 * 1024, File::open(&input.path)?);
        match file.fill_buf()? {
            [0xef, 0xbb, 0xbf, ..] => file.consume(3),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return refuse("it is saved as UTF-16; save it as UTF-8"),
            start if start.contains(&0) && !start.starts_with(b"{") => {
                return refuse("it is not UTF-8 text; unpack or convert it first");
            }
            _ => {}
        }
        let is_json = matches!(file.fill_buf()?.trim_ascii_start(), [b'{' | b'[', ..]);
        let format = match Format::of(&input.path) {
            Some(Format::Text) | None if file.buffer().trim_ascii_start().starts_with(b"{\"") => Format::Json,
            Some(format) => format,
            None if is_json => Format::Json,
            None if input.path.extension().is_none() => Format::Text,
            None => return refuse("not a kind of file that can be learned: .json, .jsonl, .md or .txt"),
        };
        if let Format::Json | Format::JsonLines = format {
            let mut pieces = json::Pieces::new(file, format == Format::JsonLines);
            let mut log = Log { inputs: self, is_ours: input.is_named, messages: None, transcript: Default::default() };
            let mut is_over = false;
            let next = move || {
                let piece = (!is_over).then(|| pieces.next())?;
                is_over = piece.is_none();
                let mut items = vec![Item::Read(pieces.take_progress())];
                log.take(piece, &mut items);
                Some(items)
            };
            return Ok(Box::new(std::iter::from_fn(next).flatten()));
        }
        let mut bytes = Vec::new();
        file.take(document::MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let mut items = vec![Item::Read(bytes.len() as u64)];
        items.extend(document::read(&bytes, format == Format::Text));
        Ok(Box::new(items.into_iter()))
    }
}

/// How many problems there were, with the first of them.
#[derive(Debug, Default, Serialize)]
pub struct Problems {
    pub count: usize,
    pub first: Vec<Problem>,
}

impl Problems {
    /// Enough to see what is wrong, in constant memory.
    const KEPT: usize = 100;

    fn add(&mut self, problem: &Problem) {
        self.count += 1;
        self.first.extend((self.count <= Self::KEPT).then(|| problem.clone()));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Json,
    JsonLines,
    Markdown,
    Text,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "md" | "markdown" | "mdc" | "mdx" => Some(Self::Markdown),
            "txt" | "text" => Some(Self::Text),
            _ => None,
        }
    }
}

/// Hidden files, other people's code, and texts that do not say how things are today.
fn is_passed_over(path: &Path) -> bool {
    pattern!(concat!(
        r"(?i)\A(?:\.|(?:node_modules|target|vendor|venv|site-packages)\z",
        r"|(?:licen[sc]e[\w-]*|notice|changelog|code_of_conduct)\.(?:md|txt)\z|(?:requirements[\w-]*|cmakelists|robots)\.txt\z)"
    ))
    .is_match(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// One JSON file being read. Each record shows its own format.
struct Log<'a> {
    inputs: &'a Inputs,
    /// A folder holds other JSON too, which is nobody's fault.
    is_ours: bool,
    /// The run whose messages are records of their own.
    messages: Option<Recorder>,
    transcript: claude_code::Transcript,
}

impl Log<'_> {
    /// Takes the next piece, or the end of the file.
    fn take(&mut self, piece: Option<Piece>, items: &mut Vec<Item>) {
        match piece {
            Some(Piece::Record(line, record)) => self.record(line, &record, items),
            Some(Piece::Bad(line, why)) => items.push(Item::Bad(Some(line), why)),
            Some(Piece::EndOfArray) => items.extend(self.messages.take().into_iter().flat_map(Recorder::finish)),
            None => {
                items.extend(self.messages.take().into_iter().flat_map(Recorder::finish));
                items.extend(self.transcript.close().flat_map(Recorder::finish));
            }
        }
    }

    fn record(&mut self, line: usize, record: &Value, items: &mut Vec<Item>) {
        let scope = &self.inputs.scope;
        match record {
            Value::Array(messages) if messages.iter().any(run::is_message) => {
                items.extend(run::read(line, &Value::Null, messages, scope))
            }
            Value::Array(runs) => return runs.iter().for_each(|run| self.record(line, run, items)),
            _ if let Some(messages) = record["messages"].as_array() => {
                items.extend(run::read(line, record, messages, scope))
            }
            _ if run::is_message(record) => {
                self.messages.get_or_insert_with(|| Recorder::new(line, scope.clone())).message(record)
            }
            _ if claude_code::is_entry(record) => {
                items.extend(self.transcript.entry(line, record, self.inputs).into_iter().flat_map(Recorder::finish))
            }
            _ if workswarm::is_bank(record) => items.extend(workswarm::read(line, record)),
            _ => return items.extend(self.is_ours.then(|| Item::Bad(Some(line), NOT_A_RUN.to_owned()))),
        }
        self.is_ours = true;
    }
}
