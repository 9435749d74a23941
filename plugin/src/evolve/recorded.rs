//! The check that every proposal has: against the recorded episodes that it was not distilled from.

use super::Evolver;
use super::lineup::lineup;
use crate::asset::review::{Grade, Test};
use crate::asset::{Asset, Skill, SkillStep, Status};
use crate::bank::BankError;
use crate::episode::{Episode, Outcome, Step};
use crate::recall::procedure;

/// How much of a workspace's latest episodes is read. Older ones describe an older way of working.
const RECENT_EPISODES: i64 = 2_000;
const RECENT_BYTES: usize = 8 * 1024 * 1024;
/// Episodes for each transaction: few enough that a task's first load never waits long for the reader.
const PAGE: i64 = 20;
/// Fewer runs than this can all go one way by chance.
const ENOUGH_RUNS: usize = 4;
/// How unlikely it must be that those who follow a procedure fail so much more often by chance.
const CHANCE: f64 = 0.05;

/// A workspace as it was read for checking.
pub struct Records {
    pub episodes: Vec<Episode>,
    pub procedures: Vec<Asset>,
}

impl Records {
    pub fn active_skills(&self) -> Vec<&Asset> {
        self.procedures.iter().filter(|asset| asset.status == Status::Active && asset.skill().is_some()).collect()
    }

    /// Notes in an asset's review what the recordings say of it.
    pub fn check(&self, asset: &mut Asset) {
        asset.review_mut().recorded = Some(test(asset, self));
    }

    /// The episodes that can test an asset: in its scope, and not among its sources.
    pub fn held_out<'a>(&'a self, asset: &'a Asset) -> impl Iterator<Item = &'a Episode> {
        let sources = match asset.review.as_deref() {
            Some(review) if asset.kind.is_procedure() => &review.sources,
            _ => &asset.witnesses,
        };
        self.episodes
            .iter()
            .filter(|episode| asset.is_visible_to(&episode.scope) && !sources.contains(&episode.witness()))
    }
}

impl Evolver<'_> {
    pub(super) fn records(&self, workspace: &str) -> Result<Records, BankError> {
        let procedures = self.bank.read(|ledger| super::procedures(ledger, workspace))?;
        let (mut latest, mut bytes) = (indexmap::IndexMap::new(), 0);
        for skipped in (0..RECENT_EPISODES).step_by(PAGE as usize) {
            let page = self.bank.read(|ledger| super::episodes(ledger, workspace, PAGE, skipped))?;
            bytes += page.iter().flat_map(|episode| &episode.steps).map(Step::bytes).sum::<usize>();
            let is_last = page.len() < PAGE as usize || bytes > RECENT_BYTES;
            latest.extend(page.into_iter().map(|episode| (episode.id.clone(), episode)));
            if is_last {
                break;
            }
        }
        Ok(Records { episodes: latest.into_values().rev().collect(), procedures })
    }
}

/// How many runs there were, by outcome.
#[derive(Default, Clone, Copy)]
struct Tally {
    succeeded: usize,
    failed: usize,
    unknown: usize,
}

impl Tally {
    fn all(self) -> usize {
        self.succeeded + self.failed + self.unknown
    }

    fn words(self) -> String {
        let counts = [(self.succeeded, "succeeded"), (self.failed, "failed"), (self.unknown, "unscored")];
        let counts: Vec<String> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!("{count} {how}")).collect();
        if counts.is_empty() { "none".to_owned() } else { format!("{} ({})", self.all(), counts.join(", ")) }
    }
}

/// What the recordings say of an asset.
fn test(asset: &Asset, records: &Records) -> Test {
    if !asset.kind.is_procedure() {
        return of_evidence(asset);
    }
    let skills = records.active_skills();
    let (mut with, mut without, mut alarms) = (Tally::default(), Tally::default(), 0);
    for episode in records.held_out(asset) {
        let (is_followed, is_of_kind) = match (asset.skill(), asset.playbook()) {
            (Some(skill), _) => {
                let reached = |goal: &SkillStep| episode.steps.iter().any(|step| goal.is(step));
                (skill.is_followed_by(&episode.steps), skill.required().last().is_some_and(reached))
            }
            (_, Some(playbook)) => {
                let used = lineup(episode, &skills);
                let is_asked = procedure::is_for(&playbook.terms, episode.request());
                (playbook.members().all(|mount| used.contains(&mount)), is_asked)
            }
            _ => (false, false),
        };
        let tally = match () {
            _ if is_followed => &mut with,
            _ if is_of_kind => &mut without,
            _ => continue,
        };
        *match episode.outcome() {
            Outcome::Success => &mut tally.succeeded,
            Outcome::Failure => &mut tally.failed,
            Outcome::Unknown => &mut tally.unknown,
        } += 1;
        let trips = |skill: &Skill| {
            let last_call = |step: &SkillStep| episode.steps.iter().rfind(|call| call.succeeded() && step.is(call));
            skill.required().any(|step| last_call(step).is_some_and(|call| !step.unmet(&call.output).is_empty()))
        };
        alarms += usize::from(is_followed && episode.outcome() != Outcome::Failure && asset.skill().is_some_and(trips));
    }
    grade(with, without, alarms)
}

fn grade(with: Tally, without: Tally, alarms: usize) -> Test {
    let (tasks, good) = (with.all() + without.all(), with.succeeded + with.unknown);
    let (result, why) = match () {
        _ if tasks == 0 => {
            let summary = "no other recorded run is of this kind".to_owned();
            return Test { result: Grade::Inconclusive, tasks, summary };
        }
        _ if 2 * alarms > good => (Grade::Failed, "; its checkpoints fail in runs that went well"),
        _ if good == 0 && with.failed >= ENOUGH_RUNS => (Grade::Failed, "; none that followed it succeeded"),
        _ if chance_of_doing_so_badly(with, without) < CHANCE => (Grade::Failed, "; those that followed it did worse"),
        _ if good == 0 => (Grade::Inconclusive, ""),
        _ => (Grade::Passed, ""),
    };
    let others = if without.all() > 0 { format!(", and {} did not", without.words()) } else { String::new() };
    Test {
        result,
        tasks,
        summary: format!("of {tasks} other recorded runs, {} followed it{others}{why}", with.words()),
    }
}

/// Fisher's exact test, one-sided: the chance of so few successes `with`, if following makes no difference.
fn chance_of_doing_so_badly(with: Tally, without: Tally) -> f64 {
    let (successes, failures) = (with.succeeded + without.succeeded, with.failed + without.failed);
    let drawn = with.succeeded + with.failed;
    let exactly = |won| {
        (ln_choose(successes, won) + ln_choose(failures, drawn - won) - ln_choose(successes + failures, drawn)).exp()
    };
    (drawn.saturating_sub(failures)..=with.succeeded).map(exactly).sum()
}

/// The logarithm of the number of ways to choose `k` of `n`.
pub fn ln_choose(n: usize, k: usize) -> f64 {
    (0..k).map(|i| ((n - i) as f64 / (i + 1) as f64).ln()).sum()
}

/// A FACT or a TIP is tested by every task as it is learned, so its counts are its check.
pub fn of_evidence(asset: &Asset) -> Test {
    let (bore_out, against) = (asset.support.saturating_sub(1), asset.conflict);
    let result = if bore_out > against { Grade::Passed } else { Grade::Inconclusive };
    let summary = format!("{bore_out} other recorded runs bore it out, and {against} contradicted it");
    Test { result, tasks: (bore_out + against) as usize, summary }
}
