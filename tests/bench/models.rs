//! Hybrid recall with the real default model, which is pulled into the build folder on the first run.

use std::path::PathBuf;
use std::time::Duration;

use ttse_host_api::{Consult, Host, Scope};
use ttse_plugin::Rail;
use ttse_plugin::config::{Config, EmbeddingSettings};
use ttse_plugin::services::embedder::pull::{Mirrors, pull};
use ttse_plugin::services::embedder::{DEFAULT_MODEL, Embedder};
use ttse_tests::built;

use crate::corpus::{Corpus, filled_bank};
use crate::{measure, report, time};

const ASSETS: usize = 10_000;
const ROUNDS: usize = 400;

/// The default model's folder.
pub fn pulled() -> PathBuf {
    let model = built("").join("minilm");
    pull(DEFAULT_MODEL, &model, &Mirrors::from_env(), &|_, _, _| {}).unwrap();
    model
}

pub fn run() {
    let (model, mut corpus) = (pulled(), Corpus::new());
    let bank = filled_bank("shop", &corpus.sentences(ASSETS));
    let request = |round| corpus.request(round);

    let (embedder, patience) = (Embedder::local(&model), Duration::from_secs(60));
    report("loading the model", vec![time(|| embedder.profile(patience).unwrap())]);
    measure("the model alone, one request", ROUNDS, |round| embedder.embed(&[request(round)], patience).unwrap());

    let config = Config {
        enabled: true,
        bank: Some(bank.path().display().to_string()),
        embedding: EmbeddingSettings { model: Some(model.display().to_string()), ..EmbeddingSettings::default() },
        ..Config::default()
    };
    let recall = |rail: &Rail, round| {
        rail.consult(&Consult { query: request(round).into(), scope: Scope::workspace("shop"), kind: None })
    };
    let warm_up = |rail: &Rail| time(|| (recall(rail, 0), rail.flush()));
    report("embedding 10,000 assets, in the background", vec![warm_up(&Rail::open(config.clone(), Host::default()))]);
    let rail = Rail::open(config, Host::default());
    report("a new process's first request, with 10,000 stored vectors", vec![warm_up(&rail)]);
    measure("hybrid recall at 10,000 assets", ROUNDS, |round| recall(&rail, round));
}
