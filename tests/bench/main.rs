//! The benchmarks: `cargo build --release --workspace && target/release/bench [TOPIC…]`. A file per topic.

mod console;
mod evolve;
mod fleet;
mod hooks;
mod hosts;
mod import;
mod loader;
mod models;
mod ontology;
mod pages;
mod upkeep;

use std::time::{Duration, Instant};

const TOPICS: &[(&str, fn())] = &[
    ("hooks", hooks::run),
    ("hosts", hosts::run),
    ("console", console::run),
    ("upkeep", upkeep::run),
    ("fleet", fleet::run),
    ("evolve", evolve::run),
    ("import", import::run),
    ("loader", loader::run),
    ("models", models::run),
    ("ontology", ontology::run),
    ("pages", pages::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    for (topic, run) in TOPICS.iter().filter(|(topic, _)| wanted.is_empty() || wanted.iter().any(|each| each == topic))
    {
        println!("\n{topic:<64} {:>10} {:>10}", "median", "p99");
        run();
    }
}

/// Times `rounds` runs of `work`, which is given the round's number, and prints a row.
pub fn measure<T>(name: &str, rounds: usize, mut work: impl FnMut(usize) -> T) {
    report(name, (0..rounds).map(|round| time(|| work(round))).collect());
}

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed()
}

pub fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    println!("  {name:<62} {:>10.1?} {:>10.1?}", times[times.len() / 2], times[times.len() * 99 / 100]);
}
