//! The console's pages over HTTP, with as many episodes as assets. Half of each are in one workspace.

use std::process::Command;
use std::time::Instant;

use serde_json::json;
use ttse_host_api::Scope;
use ttse_plugin::asset::{Asset, Change, Kind, Origin, Status};
use ttse_plugin::bank::{Bank, BankError, Ledger};
use ttse_plugin::clock::{DAY, Time};
use ttse_plugin::config::Config;
use ttse_plugin::episode::{Episode, EpisodeId, Shown, Step, Turn};
use ttse_tests::built;
use ttse_tests::console::Console;

use crate::corpus::Corpus;
use crate::{measure, report};

pub fn run() {
    [10_000, 100_000].into_iter().for_each(pages);
}

fn pages(count: i64) {
    let (folder, mut corpus) = (tempfile::tempdir().unwrap(), Corpus::new());
    let (bank, file) = (folder.path().join("bank").display().to_string(), folder.path().join("ttse.json"));
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/../config/ontology/shop.yaml");
    std::fs::write(&file, json!({"ttse": {"bank": bank, "ontology": {"packs": [pack]}}}).to_string()).unwrap();
    let bank = Bank::open(&Config { bank: Some(bank), ..Config::default() }).unwrap();
    let (fact, skill) = bank.write(|ledger| fill(ledger, count, &mut corpus)).unwrap();

    let (mut command, started) = (Command::new(built("ttse")), Instant::now());
    command.arg("console").arg("--config").arg(file).env_remove("TTSE_BANK");
    let console = Console::start(command);
    report(&format!("{count} assets: start"), vec![started.elapsed()]);
    let request: String = corpus.requests[0].replace(|c: char| !c.is_ascii_alphanumeric(), "+");
    let prompt = format!("/experience/prompt?in=large&request={request}");
    measure(&format!("{count} assets: a request's prompt, the first"), 1, |_| console.get(&prompt).says(200, &[]));
    let word = fact.text.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len()).unwrap();
    for (name, path) in [
        ("a request's prompt, later ones", prompt.clone()),
        ("overview", "/".to_owned()),
        ("overview, one workspace", "/?workspace=large".to_owned()),
        ("experience", "/experience".to_owned()),
        ("experience, the last page", format!("/experience?skip={}", count * 99 / 100 - 50)),
        ("experience, searched", format!("/experience?q={word}")),
        ("experience, searched in vain", "/experience?q=nothing+says+this".to_owned()),
        ("a FACT", format!("/assets/{}", fact.id)),
        ("tasks", "/tasks".to_owned()),
        ("a task", "/tasks/e2".to_owned()),
        ("proposals", "/proposals".to_owned()),
        ("a proposal", format!("/assets/{}", skill.id)),
        ("skills", "/skills".to_owned()),
        ("ontology", "/ontology".to_owned()),
    ] {
        measure(&format!("{count} assets: {name}"), 100, |_| console.get(&path).says(200, &[]));
    }
}

/// A year's tasks under a holdout, each of which taught an asset. Returns a FACT and a proposed skill.
fn fill(ledger: &mut Ledger, count: i64, corpus: &mut Corpus) -> Result<(Asset, Asset), BankError> {
    let (now, mut facts, mut skills) = (Time::now(), None, None);
    for at in (0..count).rev() {
        let scope = Scope::workspace(if at % 2 == 0 { "large".to_owned() } else { format!("w{}", at % 200) });
        let (id, ended_at) = (EpisodeId(format!("e{at}")), Time(now.0 - at * 365 * DAY / count));
        let text = format!("{} ({at})", corpus.sentence());
        let step = Step { tool: "search".into(), output: text.repeat(2), ..Step::default() };
        let mut episode = Episode {
            id: id.clone(),
            task: format!("task-{at}"),
            scope: scope.clone(),
            turns: vec![Turn { text: corpus.sentence(), after_steps: 0 }],
            steps: vec![step; 1 + at as usize % 5],
            score: Some(f64::from(at % 3 > 0)),
            holdout: 0.2,
            held_out: at % 5 == 0,
            ended_at,
            ..Episode::default()
        };
        let mut asset = Asset::prose(Kind::Fact, scope, &text, Origin::Model, ended_at);
        if at % 100 == 0 {
            let text = format!("---\nname: skill-{at}\ndescription: {}\n---\n1. Call `search`.", json!(text));
            asset = Asset { kind: Kind::Skill, status: Status::Proposed, text, ..asset }.reread().unwrap();
            asset.review_mut().sources = vec![episode.witness()];
        }
        let change = Change { cause: "written".into(), by: "learning".into(), episode: Some(id), at: ended_at };
        let asset = ledger.revise(asset, change)?;
        episode.shown.push(Shown { id: asset.id.clone(), version: asset.version });
        ledger.save_episode(&episode)?;
        let latest = if asset.kind == Kind::Fact { &mut facts } else { &mut skills };
        *latest = Some(asset);
    }
    Ok((facts.unwrap(), skills.unwrap()))
}
