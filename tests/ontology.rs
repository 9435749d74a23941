//! The ontology: packs, and how they bound calls, answers and what is learned. This file holds what the tests share.

mod answers;
mod calls;
mod learning;
mod packs;
mod reloading;

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use ttse_host_api::{Advice, Host, PreAnswer, Verdict};
use ttse_tests::{Task, World};

const DESK: &str = include_str!("ontology/desk.yaml");

/// A file that ships in `config/ontology`.
fn shipped(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../config/ontology").join(name)
}

/// A world with one pack, which a test may edit.
struct Desk {
    world: World,
    pack: PathBuf,
    _folder: TempDir,
}

impl Desk {
    fn new() -> Self {
        Self::with(DESK, "")
    }

    fn with(pack: &str, settings: &str) -> Self {
        Self::hosted(pack, settings, Host::default())
    }

    fn hosted(text: &str, settings: &str, host: Host) -> Self {
        let folder = TempDir::new().unwrap();
        let pack = folder.path().join("desk.yaml");
        fs::write(&pack, text).unwrap();
        let world = World::hosted(&format!("ontology: {}\n{settings}", json!({"packs": [pack]})), host);
        Self { world, pack, _folder: folder }
    }

    /// Saves the pack, and waits until the rail has read it.
    fn edit(&self, text: &str) {
        fs::write(&self.pack, text).unwrap();
        self.rail.flush();
    }
}

impl Deref for Desk {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// The desk's pack with one passage changed.
fn desk_with(old: &str, new: &str) -> String {
    assert!(DESK.contains(old), "the pack does not hold {old:?}");
    DESK.replacen(old, new, 1)
}

fn look_up(task: &Task) -> String {
    task.call("get_order", json!({"order": 7}), Ok("status: paid"))
}

fn refund(task: &Task, amount: impl Into<Value>) -> Advice {
    task.ask("issue_refund", json!({"order": 7, "amount": amount.into()}))
}

fn answer(task: &Task, text: &str) -> Advice {
    task.rail.pre_answer(&PreAnswer { task: task.id.clone(), answer: text.into(), ..PreAnswer::default() })
}

#[track_caller]
fn assert_denied(advice: Advice, saying: &str) {
    assert!(advice.verdict == Verdict::Deny && advice.message.contains(saying), "{advice:?} lacks {saying:?}");
}

#[track_caller]
fn assert_allowed(advice: Advice) {
    assert_eq!(advice, Advice::default());
}
