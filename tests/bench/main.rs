//! The benchmarks, a file per topic. `tests/bench/run` builds and sets up what they need.

mod commands;
mod console;
mod corpus;
mod evolve;
mod fleet;
mod foresight;
mod hooks;
mod interfaces;
mod loader;
mod models;
mod ontology;
mod pages;
mod peer;
mod upkeep;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use clap::Parser;

const TOPICS: [(&str, fn()); 14] = [
    ("foresight", foresight::run),
    ("peer", peer::run),
    ("hooks", hooks::run),
    ("interfaces", interfaces::run),
    ("adapters", || assert!(python("adapters.py").status().unwrap().success())),
    ("commands", commands::run),
    ("console", console::run),
    ("upkeep", upkeep::run),
    ("fleet", fleet::run),
    ("evolve", evolve::run),
    ("loader", loader::run),
    ("models", models::run),
    ("ontology", ontology::run),
    ("pages", pages::run),
];

#[derive(Parser)]
struct Options {
    /// What to measure [default: everything]
    #[arg(value_parser = TOPICS.map(|(topic, _)| topic))]
    topics: Vec<String>,
    /// Recorded runs, whose words make the assets and the requests [default: made-up words]
    #[arg(long, value_name = "FILE.jsonl")]
    runs: Option<PathBuf>,
}

static OPTIONS: LazyLock<Options> = LazyLock::new(Options::parse);

fn main() {
    let is_wanted = |topic: &str| OPTIONS.topics.is_empty() || OPTIONS.topics.iter().any(|each| each == topic);
    for (topic, run) in TOPICS.iter().filter(|(topic, _)| is_wanted(topic)) {
        println!("\n{topic}");
        run();
    }
}

/// One of this folder's scripts, with the package of this checkout on the built library.
pub fn python(script: &str) -> Command {
    let (tests, mut python) = (Path::new(env!("CARGO_MANIFEST_DIR")), Command::new("python3"));
    python.arg(tests.join("bench").join(script));
    python.env("PYTHONPATH", tests.join("../python")).env("TTSE_NATIVE_DIR", ttse_tests::built(""));
    python
}

/// Times `rounds` runs of `work`, which is given the round's number.
pub fn times<T>(rounds: usize, mut work: impl FnMut(usize) -> T) -> Vec<Duration> {
    (0..rounds).map(|round| time(|| work(round))).collect()
}

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn measure<T>(name: &str, rounds: usize, work: impl FnMut(usize) -> T) {
    report(name, times(rounds, work));
}

/// Prints a median and its 99th percentile.
pub fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    println!("  {name:<68} {:>8.1?}   p99 {:>8.1?}", times[times.len() / 2], times[times.len() * 99 / 100]);
}

/// Prints times as a Markdown table.
pub fn table<'a>(header: &[&str], rows: impl IntoIterator<Item = (&'a str, Vec<Option<Duration>>)>) {
    println!("\n| {} |\n{}|", header.join(" | "), "|---".repeat(header.len()));
    for (name, cells) in rows {
        let cells: Vec<_> = cells.iter().map(|cell| cell.map(rounded).unwrap_or_default()).collect();
        println!("| {name} | {} |", cells.join(" | "));
    }
}

/// Two or three digits, which is all that a shared machine repeats.
pub fn rounded(time: Duration) -> String {
    let (value, unit) = match time.as_secs_f64() {
        seconds if seconds < 1e-3 => (seconds * 1e6, "µs"),
        seconds if seconds < 1.0 => (seconds * 1e3, "ms"),
        seconds => (seconds, "s"),
    };
    format!("{value:.*} {unit}", usize::from(value < 10.0))
}
