//! Recall by meaning: with the real default model, and with a stand-in endpoint for the ways that an embedder fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ttse_host_api::{Consult, Scope};
use ttse_tests::stand_in::{Asked, Reply, StandIn};
use ttse_tests::{WORKSPACE, World};

use crate::embedder::MINILM;

const PARKING: &str = "Vehicles must be parked behind the warehouse.";
const LEAVE: &str = "Employees get 25 days of annual leave.";
const PARAPHRASE: &str = "Where can I put my car?";
const SAME_WORDS: &str = "Where is the warehouse?";

fn add(world: &World, text: &str) -> String {
    world.ttse(&["add", "fact", text, "--workspace", WORKSPACE])["id"].as_str().unwrap().to_owned()
}

fn told(world: &World, query: &str) -> Vec<String> {
    world.task(query).recall.items.into_iter().map(|item| item.text).collect()
}

fn with_minilm() -> World {
    World::with(&format!("embedding: {{model: '{}'}}", MINILM.display()))
}

fn with_endpoint(server: &StandIn, settings: &str) -> World {
    let world = World::with(&format!("embedding: {{base_url: '{}', model: first}}\n{settings}", server.url()));
    add(&world, PARKING);
    world
}

/// Texts about cars point one way, and each other text its own.
fn cars(asked: &Asked) -> Reply {
    let direction = |text: &str| if text.contains("car") || text.contains("Vehicles") { 0 } else { text.len() };
    let vector = |text: &&str| (0..128).map(|at| f32::from(at == direction(text))).collect();
    Reply::Vectors(asked.inputs().iter().map(vector).collect())
}

#[test]
fn the_real_model_finds_a_fact_by_a_paraphrase_and_nothing_for_an_unrelated_request() {
    let world = with_minilm();
    for fact in [PARKING, LEAVE, "Deployments are frozen on Fridays.", "退款超过五百元需要经理批准"] {
        add(&world, fact);
    }
    world.prompt("Hello");
    world.rail.flush();

    assert_eq!(told(&world, PARAPHRASE), [PARKING]);
    assert_eq!(told(&world, "How much vacation time do staff have?"), [LEAVE]);
    assert_eq!(told(&world, "退款需要谁批准"), ["退款超过五百元需要经理批准"]);
    for unrelated in ["Write a haiku about autumn.", "What is the capital of Mongolia?", "请写一首关于秋天的诗"]
    {
        assert_eq!(world.prompt(unrelated), "");
    }
    let consult = Consult { query: PARAPHRASE.into(), scope: Scope::workspace(WORKSPACE), kind: None };
    assert!(world.rail.consult(&consult).prompt.contains(PARKING));
}

#[test]
#[cfg(unix)]
fn a_pull_is_the_whole_set_up() {
    let world = World::default();
    add(&world, PARKING);
    // With the files in place, the pull only checks them.
    let models = world.path("models");
    let recall = || {
        let mut command = world.command(&["recall", PARAPHRASE, "--workspace", WORKSPACE]);
        String::from_utf8(command.env("TTSE_MODELS", &models).output().unwrap().stdout).unwrap()
    };
    assert_eq!(recall(), "");

    std::fs::create_dir(&models).unwrap();
    std::os::unix::fs::symlink(&*MINILM, models.join("Xenova--all-MiniLM-L6-v2")).unwrap();
    assert!(world.command(&["model", "pull"]).env("TTSE_MODELS", &models).output().unwrap().status.success());
    assert!(recall().contains(PARKING));
}

#[test]
fn meaning_obeys_scope_status_and_edits() {
    let server = StandIn::new(cars);
    let world = with_endpoint(&server, "");
    world.ttse(&["add", "fact", "Vehicles of Ann go to bay nine.", "--workspace", WORKSPACE, "--user", "ann"]);
    assert_eq!(told(&world, PARAPHRASE), [PARKING]);

    let id = add(&world, PARKING);
    world.ttse(&["disable", &id]);
    assert_eq!(world.prompt(PARAPHRASE), "");
    world.ttse(&["enable", &id]);
    assert_eq!(told(&world, PARAPHRASE), [PARKING]);
}

#[test]
fn a_text_is_embedded_once_for_each_model() {
    let server = StandIn::new(cars);
    let world = with_endpoint(&server, "");
    let embeddings = || server.asked().iter().filter(|asked| asked.inputs().contains(&PARKING)).count();
    let recall = || world.ttse(&["recall", PARAPHRASE, "--workspace", WORKSPACE])["items"][0]["text"].clone();
    assert_eq!([recall(), recall()], [PARKING; 2]);
    assert_eq!(embeddings(), 1);

    let config = std::fs::read_to_string(world.path("ttse.yaml")).unwrap();
    std::fs::write(world.path("ttse.yaml"), config.replace("model: first", "model: second")).unwrap();
    assert_eq!(recall(), PARKING);
    assert_eq!(embeddings(), 2);
}

#[test]
fn bm25_answers_when_the_model_is_missing_or_the_endpoint_is_broken() {
    let server = StandIn::replying([Reply::Status(500, "down".into())]);
    let missing = World::with("embedding: {model: ./nowhere}\nconsult_retrieve_mode: embed");
    add(&missing, PARKING);
    for world in [missing, with_endpoint(&server, "")] {
        assert_eq!(told(&world, SAME_WORDS), [PARKING]);
    }
}

#[test]
fn an_embedder_that_turns_slow_is_waited_for_once() {
    let is_slow = Arc::new(AtomicBool::new(false));
    let hangs = is_slow.clone();
    let server = StandIn::new(move |asked| if hangs.load(Ordering::Relaxed) { Reply::Hangs } else { cars(asked) });
    let world = with_endpoint(&server, "");
    assert_eq!(told(&world, PARAPHRASE), [PARKING]);

    is_slow.store(true, Ordering::Relaxed);
    let before = server.asked().len();
    for _ in 0..5 {
        assert_eq!(told(&world, SAME_WORDS), [PARKING]);
    }
    assert_eq!(server.asked().len(), before + 1);
}

#[test]
fn the_mode_chooses_between_words_and_meaning() {
    for (mode, by_words, by_meaning) in [("bm25", 1, 0), ("embed", 0, 1), ("hybrid", 1, 1)] {
        let server = StandIn::new(cars);
        let world = with_endpoint(&server, &format!("consult_retrieve_mode: {mode}"));
        assert_eq!([told(&world, SAME_WORDS).len(), told(&world, PARAPHRASE).len()], [by_words, by_meaning], "{mode}");
        assert_eq!(server.asked().is_empty(), mode == "bm25");
    }
}

#[test]
fn a_request_is_masked_before_it_is_sent_to_be_embedded() {
    let server = StandIn::new(cars);
    let world = with_endpoint(&server, "");
    assert_eq!(told(&world, "Find my car with api_key=sk-abcdef1234567890abcdef1234"), [PARKING]);
    assert!(server.asked().iter().all(|asked| !asked.body.to_string().contains("abcdef1234567890")));
}
