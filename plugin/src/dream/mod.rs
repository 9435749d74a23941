//! Auto-dream: merges duplicates, settles conflicts, lets unconfirmed assets fade and retire, and ages episodes out.
//!
//! It plans from a snapshot and commits in short transactions, so that learning goes on meanwhile.

mod plan;
mod statement;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;

use crate::asset::{AssetId, Change, Status};
use crate::bank::ageing::{Aged, Calendar};
use crate::bank::tallies::TASKS_SINCE_DREAM;
use crate::bank::{Bank, BankError, Filter, Ledger};
use crate::clock::Time;
use crate::config::Config;
use crate::evolve::Evolver;
use crate::services::llm::Llm;
use plan::Edit;
pub use plan::Rule;

/// In `meta`: when the last dream began.
const LAST_DREAM: &str = "last_dream";
/// Who a dream's versions are by.
const BY: &str = "dream";
/// Edits for each transaction: enough to share its cost, few enough that no hook notices the view taking them in.
const BATCH: usize = 512;

/// What a dream did, or would do.
#[derive(Debug, Default, Serialize)]
pub struct Dream {
    pub dry_run: bool,
    pub actions: Vec<Action>,
    pub aged: Aged,
    /// The skills and playbooks that it put before a person.
    pub proposed: Vec<AssetId>,
}

/// A new version of an asset.
#[derive(Debug, Serialize)]
pub struct Action {
    pub id: AssetId,
    pub rule: Rule,
    pub status: Status,
    pub reason: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    /// Without one, all.
    pub workspace: Option<&'a str>,
    pub dry_run: bool,
}

/// Keeps the schedule for a rail, on a thread that no hook waits for.
pub struct Dreamer {
    bank: Arc<Bank>,
    config: Arc<Config>,
    llm: Option<Llm>,
    /// Held while dreaming, so that a rail that is finishing waits for the dream under way.
    turn: Mutex<()>,
}

impl Dreamer {
    pub fn new(bank: Arc<Bank>, config: Arc<Config>, host: &ttse_host_api::Host) -> Self {
        Self { bank, llm: Llm::configured(&config.llm, host), config, turn: Mutex::default() }
    }

    /// Dreams go on without the model, so that a process that is ending does not wait for it.
    pub fn stop_asking(&self) {
        self.llm.iter().for_each(Llm::close);
    }

    pub fn dream_if_due(&self) {
        let _turn = self.turn.lock();
        let now = Time::now();
        // A bank that does not work at all is the learner's to report.
        if claim(&self.bank, &self.config, now).unwrap_or(false)
            && let Err(error) = run(&self.bank, &self.config, self.llm.clone(), Options::default(), now)
            && !matches!(error, BankError::Released)
        {
            tracing::warn!("a dream was cut short, and the next one will go on from there: {error}");
        }
    }
}

/// Whether the schedule calls for a dream. Of all the processes that ask, one is told so.
fn claim(bank: &Bank, config: &Config, now: Time) -> Result<bool, BankError> {
    if !(config.dream_enabled && config.ever_evolves() && bank.read(|ledger| is_due(ledger, config, now))?) {
        return Ok(false);
    }
    bank.write(|ledger| {
        let is_still_due = is_due(ledger, config, now)?;
        if is_still_due {
            restart_schedule(ledger, now)?;
        }
        Ok(is_still_due)
    })
}

/// Dreams now, at a person's word.
pub fn dream(bank: &Bank, config: &Config, options: Options, now: Time) -> Result<Dream, BankError> {
    if !options.dry_run && options.workspace.is_none() {
        bank.write(|ledger| restart_schedule(ledger, now))?;
    }
    run(bank, config, Llm::configured(&config.llm, &Default::default()), options, now)
}

fn is_due(ledger: &mut Ledger, config: &Config, now: Time) -> Result<bool, BankError> {
    let (tasks, last) = (ledger.number(TASKS_SINCE_DREAM)?, ledger.number(LAST_DREAM)?);
    // A dream dated far in the future is a clock's mistake, and must not put off all others.
    let hours = Duration::from_micros(now.0.abs_diff(last)).as_secs_f64() / 3_600.0;
    Ok(tasks as u64 >= config.dream_interval.max(1) && hours >= config.dream_min_hours)
}

fn restart_schedule(ledger: &mut Ledger, now: Time) -> Result<(), BankError> {
    ledger.set_meta(TASKS_SINCE_DREAM, "0")?;
    ledger.set_meta(LAST_DREAM, &now.0.to_string())
}

/// Even its reading is done as a writer, since a task's first load waits for the reader.
fn run(bank: &Bank, config: &Config, llm: Option<Llm>, options: Options, now: Time) -> Result<Dream, BankError> {
    let (calendar, mut workspaces) = bank.write(|ledger| {
        if !options.dry_run {
            ledger.note_day(now)?;
        }
        let sql = "SELECT DISTINCT workspace FROM assets ORDER BY workspace";
        Ok::<_, BankError>((ledger.calendar(now)?, ledger.query(sql, &[], |row| Ok(row.text(0).to_owned()))?))
    })?;
    workspaces.retain(|name| options.workspace.is_none_or(|wanted| wanted == name));
    let mut dream = Dream { dry_run: options.dry_run, ..Dream::default() };
    for workspace in workspaces {
        dream.actions.extend(tidy(bank, config, &workspace, &calendar, options.dry_run)?);
    }
    // Whatever learns from whole episodes runs here, before they age out.
    if !options.dry_run {
        dream.proposed = Evolver::with_model(bank, config, llm).evolve(options.workspace)?.proposed;
    }
    for range in calendar.older(config.episode_ttl_days) {
        bank.write(|ledger| {
            let Aged { episodes, rejections } = ledger.count_aged(options.workspace, range)?;
            dream.aged =
                Aged { episodes: dream.aged.episodes + episodes, rejections: dream.aged.rejections + rejections };
            if options.dry_run { Ok(()) } else { ledger.age_out(options.workspace, range, now) }
        })?;
    }
    Ok(dream)
}

fn tidy(
    bank: &Bank,
    config: &Config,
    workspace: &str,
    calendar: &Calendar,
    dry_run: bool,
) -> Result<Vec<Action>, BankError> {
    let filter = Filter { workspace: Some(workspace.to_owned()), ..Filter::default() };
    let (assets, uses) = bank.write(|ledger| {
        // A second copy of a workspace that is in memory would double what the process needs.
        let view = bank.workspace(workspace);
        let assets = if view.is_loaded() {
            bank.follow()?;
            let mut assets = view.shelf.read().all().to_vec();
            assets.sort_by(|a, b| (<&str>::from(a.kind), &a.id.0).cmp(&(<&str>::from(b.kind), &b.id.0)));
            assets
        } else {
            ledger.assets(&filter)?.into_iter().map(Arc::new).collect()
        };
        Ok::<_, BankError>((assets, ledger.uses(workspace)?))
    })?;
    let mut actions = Vec::new();
    for batch in plan::plan(&assets, &uses, calendar, config.dream_ttl_days).chunks(BATCH) {
        bank.write(|ledger| {
            for edit in batch {
                let is_free = !was_just_decided(ledger, &edit.old.id, calendar, config.dream_ttl_days)?;
                if is_free && (dry_run || commit(ledger, edit, calendar.now)?) {
                    let (id, status, text) = (edit.new.id.clone(), edit.new.status, edit.new.text.clone());
                    actions.push(Action { id, rule: edit.rule, status, reason: edit.cause.clone(), text });
                }
            }
            Ok::<_, BankError>(())
        })?;
    }
    Ok(actions)
}

/// Enabling or approving an asset does not hold it, but a dream must not undo that the next day. Such a version comes
/// from neither a task nor a dream, and stands for as long as a confirmation would.
fn was_just_decided(ledger: &mut Ledger, id: &AssetId, calendar: &Calendar, ttl_days: f64) -> Result<bool, BankError> {
    let sql = "SELECT body FROM versions WHERE asset = $1 AND version > 1 ORDER BY version DESC LIMIT 1";
    let latest: Option<Change> = ledger.bodies(sql, &[id.0.as_str().into()])?.pop();
    Ok(latest
        .is_some_and(|change| change.episode.is_none() && change.by != BY && !calendar.is_older(change.at, ttl_days)))
}

/// Makes an edit, unless a task or a person has touched what it rests on since it was planned.
fn commit(ledger: &mut Ledger, edit: &Edit, at: Time) -> Result<bool, BankError> {
    if ledger.asset(&edit.old.id)?.as_ref() != Some(edit.old) {
        return Ok(false);
    }
    if let Some(winner) = edit.winner {
        let Some(mut current) = ledger.asset(&winner.id)?.filter(|current| current.version == winner.version) else {
            return Ok(false);
        };
        // The requests that found the duplicate now find the one that stays.
        if edit.rule == Rule::Duplicate && !current.held && !edit.old.cues.is_empty() {
            current.cue(&edit.old.cues);
            ledger.save(&current)?;
        }
    }
    ledger.revise(edit.new.clone(), Change { cause: edit.cause.clone(), by: BY.to_owned(), episode: None, at })?;
    Ok(true)
}
