//! A dream over 10,000 assets, and the report and a transfer at 100,000 episodes.

use ttse_host_api::{Scope, Usage};
use ttse_plugin::asset::{Asset, Change, Kind, Origin};
use ttse_plugin::bank::{Bank, BankError, export, import};
use ttse_plugin::clock::{DAY, Time};
use ttse_plugin::config::Config;
use ttse_plugin::dream::{self, Options};
use ttse_plugin::episode::{Episode, EpisodeId, Step};
use ttse_plugin::report;

use crate::corpus::Corpus;
use crate::measure;

fn open() -> (tempfile::TempDir, Config, Bank) {
    let folder = tempfile::tempdir().unwrap();
    let config = Config { bank: Some(folder.path().display().to_string()), ..Config::default() };
    let bank = Bank::open(&config).unwrap();
    (folder, config, bank)
}

pub fn run() {
    dreams();
    reports();
}

fn dreams() {
    let ((_folder, config, bank), mut corpus, now) = (open(), Corpus::new(), Time::now());
    let filled = bank.write(|ledger| {
        let mut text = String::new();
        for at in 0..10_000 {
            text = if at % 10 == 9 { text + "." } else { corpus.sentence() + " here" };
            let change = Change { cause: "written".into(), by: "learning".into(), episode: None, at: now };
            ledger.revise(Asset::prose(Kind::Fact, Scope::workspace("w"), &text, Origin::Model, now), change)?;
        }
        Ok::<_, BankError>(())
    });
    filled.unwrap();
    bank.load_searchable("w").unwrap();
    let dream = |config: &Config| dream::dream(&bank, config, Options::default(), Time::now()).unwrap().actions.len();
    measure("dream, 10,000 assets, a tenth of them duplicates", 1, |_| assert_eq!(dream(&config), 1_000));
    measure("dream, 10,000 assets, nothing to do", 5, |_| assert_eq!(dream(&config), 0));
    let impatient = Config { dream_ttl_days: 1e-9, ..config.clone() };
    measure("dream, 10,000 assets, all that are left stale", 1, |_| assert_eq!(dream(&impatient), 9_000));
}

/// A year of 100 workspaces, under a holdout.
fn reports() {
    let ((_folder, _, bank), now) = (open(), Time::now());
    let episode = |at: i64| Episode {
        id: EpisodeId::random(),
        scope: Scope::workspace(format!("w{}", at % 100)),
        steps: vec![Step::default(); at as usize % 3],
        score: Some((at % 2) as f64),
        usage: Some(Usage { input_tokens: at as u64 % 5_000, output_tokens: 100 }),
        holdout: 0.2,
        held_out: at % 7 == 0,
        ended_at: Time(now.0 - at * 365 * DAY / 100_000),
        ..Episode::default()
    };
    bank.write(|ledger| (0..100_000).rev().try_for_each(|at| ledger.save_episode(&episode(at)))).unwrap();
    for (name, workspace) in [("all workspaces", None), ("one workspace", Some("w1"))] {
        let report = |_| bank.read(|ledger| report::report(ledger, workspace)).unwrap();
        measure(&format!("report, 100,000 episodes, {name}"), 20, report);
        let page = |_| bank.read(|ledger| report::tasks(ledger, workspace, None, 50)).unwrap();
        measure(&format!("a page of 50 tasks, 100,000 episodes, {name}"), 20, page);
    }
    let (mut file, (_other_folder, _, other)) = (Vec::new(), open());
    measure("export, 100,000 episodes", 1, |_| export::export(&bank, None, &mut file).unwrap());
    measure("import, 100,000 episodes", 1, |_| import::import(&other, &file[..]).unwrap());
}
