//! The text that benchmarks run on, and banks filled with it.

use serde_json::Value;
use ttse_host_api::Scope;
use ttse_plugin::asset::{Asset, Change, Kind, Origin};
use ttse_plugin::bank::{Bank, BankError};
use ttse_plugin::clock::Time;
use ttse_plugin::config::Config;

const WORDS_PER_ASSET: usize = 20;

/// The runs given with `--runs FILE`: a line each, with OpenAI chat `messages` that begin with the request.
pub fn recorded_runs() -> Option<Vec<Value>> {
    let text = std::fs::read_to_string(crate::OPTIONS.runs.as_ref()?).unwrap();
    Some(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Requests, and sentences drawn from their words.
pub struct Corpus {
    pub requests: Vec<String>,
    words: Vec<String>,
    state: u64,
}

impl Corpus {
    /// The requests of the recorded runs, or else made-up ones whose words follow Zipf's law.
    pub fn new() -> Self {
        let mut corpus = Self { requests: Vec::new(), words: Vec::new(), state: 1 };
        let request = |run: &Value| run["messages"][0]["content"].as_str().unwrap().to_owned();
        corpus.requests = match recorded_runs() {
            Some(runs) => runs.iter().map(request).collect(),
            None => (0..500).map(|_| (0..12).map(|_| corpus.made_up_word()).collect::<Vec<_>>().join(" ")).collect(),
        };
        corpus.words =
            corpus.requests.iter().flat_map(|request| request.split_whitespace().map(str::to_owned)).collect();
        corpus
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// As in English, the hundred commonest are stop words.
    fn made_up_word(&mut self) -> String {
        let rank = 5_000f64.powf(self.below(10_000) as f64 / 10_000.0) as usize;
        if rank < 100 {
            "the".to_owned()
        } else {
            rank.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
        }
    }

    pub fn request(&self, round: usize) -> &str {
        &self.requests[round % self.requests.len()]
    }

    pub fn sentences(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.sentence()).collect()
    }

    pub fn sentence(&mut self) -> String {
        let picks: Vec<usize> = (0..WORDS_PER_ASSET).map(|_| self.below(self.words.len())).collect();
        picks.iter().map(|at| self.words[*at].as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// A bank that holds these texts as FACTs of a workspace.
pub fn filled_bank(workspace: &str, texts: &[String]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let bank = Bank::open(&Config { bank: Some(folder.path().display().to_string()), ..Config::default() }).unwrap();
    let at = Time::now();
    bank.write(|ledger| {
        for text in texts {
            let fact = Asset::prose(Kind::Fact, Scope::workspace(workspace), text, Origin::Person, at);
            ledger.revise(fact, Change { cause: "added".into(), by: "bench".into(), episode: None, at })?;
        }
        Ok::<_, BankError>(())
    })
    .unwrap();
    folder
}
