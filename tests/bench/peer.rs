//! ttse beside openJiuwen's TTSE, on the same assets and requests. `peer.py` does each job there, just before us.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use ttse_host_api::{Flush, Host, LlmReply};
use ttse_tests::worker::word;

use crate::corpus::{Corpus, filled_bank, recorded_runs};
use crate::hooks::{consult, load, teach};
use crate::{foresight, median, models, python, rounded, times};

const REQUESTS: usize = 300;
const NEW_FACTS: usize = 9;
const REFLECTED_RUNS: usize = 200;

pub fn run() {
    let mut corpus = Corpus::new();
    println!("\n| | openJiuwen | ttse | ratio |\n|---|---|---|---|");
    for (name, assets, model) in [
        ("BM25 recall, 800", 800, None),
        ("BM25 recall, 10,000", 10_000, None),
        ("hybrid recall, 10,000", 10_000, Some(models::pulled())),
    ] {
        let (texts, new) = (corpus.sentences(assets), corpus.sentences(NEW_FACTS));
        let requests: Vec<_> = (0..REQUESTS).map(|round| corpus.request(round)).collect();
        let theirs = peer(json!({"texts": texts, "requests": requests, "new": new, "model": model}));
        let row = |name: &str, key: &str, ours: Duration| {
            let theirs = Duration::from_secs_f64(theirs[key].as_f64().unwrap());
            println!(
                "| {name} assets | {} | {} | {:.0}× |",
                rounded(theirs),
                rounded(ours),
                theirs.div_duration_f64(ours)
            );
        };

        let bank = filled_bank("shop", &texts);
        let settings = model
            .as_ref()
            .map_or("consult_retrieve_mode: bm25".into(), |model| format!("embedding: {}", json!({"model": model})));
        let rail = load(bank.path(), &settings, Host::default());
        // Both sides start with their indexes built.
        assert!(requests.iter().any(|request| !consult(&rail, request).items.is_empty()));
        rail.call(&Flush {});
        row(name, "recall", median(times(REQUESTS, |round| consult(&rail, requests[round]))));
        if assets > 800 && model.is_none() {
            let ours = median(times(NEW_FACTS, |round| teach(&rail, "t", &word(round))));
            assert!(consult(&rail, &word(0)).prompt.contains(&word(0)));
            row("a new FACT stored and recallable, 10,000", "add", ours);
        }
    }
    if let Some(mut runs) = recorded_runs() {
        runs.truncate(REFLECTED_RUNS);
        model_calls(&runs);
    }
}

/// Both sides get a stand-in model that finds nothing to say, which is the peer's cheapest case.
fn model_calls(runs: &[Value]) {
    let theirs = peer(json!({"runs": runs}));
    let sent = Arc::new([0, 0].map(AtomicUsize::new));
    let counted = sent.clone();
    let llm = Arc::new(move |request: ttse_host_api::LlmRequest| {
        counted[0].fetch_add(1, Ordering::Relaxed);
        counted[1].fetch_add(request.messages.iter().map(|said| said.content.chars().count()).sum(), Ordering::Relaxed);
        Ok(LlmReply { text: "NONE".into(), usage: None })
    });
    let bank = tempfile::tempdir().unwrap();
    let rail = load(bank.path(), "", Host { llm: Some(llm), ..Host::default() });
    runs.iter().for_each(|run| drop(foresight::play(&rail, run)));
    for ((name, key, digits), ours) in
        [("model calls", "calls", 2), ("characters sent to the model", "chars", 0)].into_iter().zip(&*sent)
    {
        let [theirs, ours] =
            [theirs[key].as_f64().unwrap(), ours.load(Ordering::Relaxed) as f64].map(|sum| sum / runs.len() as f64);
        println!("| {name}, a task | {theirs:.digits$} | {ours:.digits$} | {:.0}× |", theirs / ours);
    }
}

fn peer(job: Value) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("job.json"), job.to_string()).unwrap();
    let output = python("peer.py").current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "peer.py: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&std::fs::read(folder.path().join("result.json")).unwrap()).unwrap()
}
