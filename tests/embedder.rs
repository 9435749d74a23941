//! The embedders: the real default model, pulled once into the build folder, and a stand-in endpoint.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use proptest::prelude::*;
use ttse_plugin::services::embedder::pull::{Mirrors, PullError, pull};
use ttse_plugin::services::embedder::{DEFAULT_MODEL, Embedder, Vector};
use ttse_tests::stand_in::{Reply, StandIn};

const PATIENCE: Duration = Duration::from_secs(60);

/// The folder of the real model and runtime.
pub static MINILM: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("minilm");
    pull(DEFAULT_MODEL, &folder, &Mirrors::from_env(), &|_, _, _| {}).unwrap();
    folder
});

fn related(embedder: &Embedder, a: &str, b: &str) -> bool {
    let vectors = embedder.embed(&[a, b], PATIENCE).unwrap();
    vectors[0].similarity(&vectors[1]) >= embedder.profile(PATIENCE).unwrap().floor
}

fn mirrors(server: &StandIn) -> Mirrors {
    Mirrors { hub: server.url(), index: server.url() }
}

#[test]
fn the_real_model_relates_a_paraphrase_and_nothing_in_a_language_that_it_cannot_read() {
    let model = Embedder::local(&MINILM);
    assert!(related(&model, "Vehicles must be parked behind the warehouse.", "Where do I leave my car?"));
    assert!(!related(&model, "Vehicles must be parked behind the warehouse.", "Write a haiku about autumn."));
    assert!(!related(&model, "退款超过五百元需要经理批准", "请写一首关于秋天的诗"));
    assert!(!related(&model, "Возврат денег требует одобрения менеджера", "Напиши стихотворение про осень"));
    assert!(related(&model, &"Park your car here. ".repeat(10_000), "Where do I leave my vehicle?"));
}

#[test]
fn a_second_pull_fetches_nothing() {
    let server = StandIn::replying([Reply::Status(404, String::new())]);
    pull(DEFAULT_MODEL, &MINILM, &mirrors(&server), &|_, _, _| {}).unwrap();
    assert!(server.asked().is_empty());
}

#[test]
fn a_file_that_fails_its_checksum_is_not_kept() {
    let server = StandIn::replying([Reply::Status(200, "<html>Please log in</html>".into())]);
    let folder = tempfile::tempdir().unwrap();
    let outcome = pull(DEFAULT_MODEL, folder.path(), &mirrors(&server), &|_, _, _| {});
    assert!(matches!(outcome, Err(PullError::Checksum { .. })), "{outcome:?}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_folder_with_no_model_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let error = Embedder::local(folder.path()).profile(PATIENCE).unwrap_err();
    assert!(error.to_string().contains("ttse model pull"), "{error}");
}

#[test]
fn a_model_that_finds_everything_alike_needs_more_to_call_it_related() {
    // Each text gets a direction of its own, on top of a large one that all share.
    let server = StandIn::new(|asked| {
        let vector = |text: &&str| (0..64).map(|at| if at == 0 { 2.0 } else { f32::from(at == text.len()) }).collect();
        Reply::Vectors(asked.inputs().iter().map(vector).collect())
    });
    let model = Embedder::endpoint("cosy", &server.url(), None);
    assert!(!related(&model, "one", "another"));
    assert!(related(&model, "one", "one"));
}

#[test]
fn a_model_that_reads_no_english_still_relates_what_it_can_read() {
    let server = StandIn::new(|asked| {
        let vector =
            |text: &&str| ["车", "雨", "油"].map(|it| f32::from(text.contains(it))).into_iter().chain([0.1]).collect();
        Reply::Vectors(asked.inputs().iter().map(vector).collect())
    });
    let model = Embedder::endpoint("chinese", &server.url(), None);
    assert!(related(&model, "这辆车烧柴油", "我的汽车"));
    assert!(!related(&model, "这辆车烧柴油", "会下雨吗"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_stored_vector_keeps_its_cosines(pairs in prop::collection::vec((-1.0f32..1.0, -1.0f32..1.0), 64..400)) {
        let (a, b): (Vec<f32>, Vec<f32>) = pairs.into_iter().unzip();
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
        let stored = Vector::from_hex(&Vector::new(&a).to_hex());
        prop_assert!((stored.similarity(&Vector::new(&b)) - exact).abs() < 0.01);
    }
}
