//! The attribution gate: which one layer a failed task is charged to, if any. Only that layer may change for it.
//!
//! `errors` and `contrast` each gather signs, and the verdict names a layer only if all of them agree.

mod contrast;
mod errors;
mod harm;

use indexmap::IndexSet;

use crate::asset::{Asset, AssetId, Change, Evidence, Playbook, Skill, Stance, Status, Version};
use crate::bank::{Bank, BankError, Ledger};
use crate::episode::attribution::{Attribution, Blame, Repair};
use crate::episode::{Episode, Outcome};

/// How many of the latest episodes a failure is compared with.
const PEERS: i64 = 200;
const MOST_REASONS: usize = 6;

/// One thing in an episode that points at a cause.
struct Sign {
    blame: Blame,
    reason: String,
    asset: Option<AssetId>,
    repair: Option<Repair>,
}

impl Sign {
    fn outside(reason: String) -> Self {
        Self { blame: Blame::External, reason, asset: None, repair: None }
    }

    fn against(asset: &Asset, reason: String, repair: Option<Repair>) -> Self {
        let blame = match (asset.skill(), asset.playbook()) {
            (Some(_), _) => Blame::Skill,
            (_, Some(_)) => Blame::Playbook,
            _ => Blame::Memory,
        };
        Self { blame, reason, asset: Some(asset.id.clone()), repair }
    }
}

/// A failed task, with what it was told and the tasks around it.
struct Case<'a> {
    episode: &'a Episode,
    /// At the versions that it was shown.
    shown: &'a [Asset],
    /// Earlier tasks in its scope, oldest first. Read only if it was shown a procedure.
    peers: &'a [Episode],
}

impl<'a> Case<'a> {
    fn skills(&self) -> impl Iterator<Item = (&'a Asset, &'a Skill)> {
        self.shown.iter().filter_map(|asset| Some((asset, asset.skill()?)))
    }

    fn playbook(&self) -> Option<(&'a Asset, &'a Playbook)> {
        self.shown.iter().find_map(|asset| Some((asset, asset.playbook()?)))
    }

    fn verdict(&self) -> Attribution {
        let mut signs = errors::signs(self);
        signs.extend(contrast::swapped(self));
        // Silent evidence is read only where nothing spoke aloud: a task that broke off lacks steps for that reason.
        let silent: &[fn(&Case) -> Vec<Sign>] = match errors::unrecovered(self.episode).next() {
            None => &[contrast::signs, harm::signs, errors::followed_examples],
            Some(_) => &[harm::signs],
        };
        for read in silent {
            if signs.is_empty() {
                signs = read(self);
            }
        }
        let blames: IndexSet<Blame> = signs.iter().map(|sign| sign.blame).collect();
        let reasons: IndexSet<&String> = signs.iter().map(|sign| &sign.reason).take(MOST_REASONS).collect();
        let mut verdict = Attribution {
            blame: Blame::Ambiguous,
            reasons: reasons.into_iter().cloned().collect(),
            assets: Vec::new(),
            repair: None,
        };
        match blames.into_iter().collect::<Vec<_>>()[..] {
            [] => {
                (verdict.blame, verdict.reasons) =
                    (Blame::Weak, vec!["nothing in the task points at a cause".to_owned()])
            }
            [only] => {
                let assets: IndexSet<AssetId> = signs.iter().filter_map(|sign| sign.asset.clone()).collect();
                (verdict.blame, verdict.assets) = (only, assets.into_iter().collect());
                verdict.repair = signs.into_iter().find_map(|sign| sign.repair);
            }
            _ => {}
        }
        verdict
    }
}

/// Judges an episode as it is learned, and again after feedback, and lets the verdict have its effect.
/// `is_procedure` may say yes when it does not know.
pub fn judge(
    ledger: &mut Ledger,
    episode: &mut Episode,
    is_procedure: impl Fn(&AssetId) -> bool,
) -> Result<(), BankError> {
    episode.attribution = None;
    let mut peers = Vec::new();
    if episode.outcome() == Outcome::Failure {
        let mut shown = Vec::new();
        for each in &episode.shown {
            let sql = "SELECT body FROM versions WHERE asset = $1 AND version = $2";
            let found = ledger.bodies::<Version>(sql, &[each.id.0.as_str().into(), i64::from(each.version).into()])?;
            shown.extend(found.into_iter().map(|version| version.asset));
        }
        if let Some(procedure) = shown.iter().find(|asset| asset.kind.is_procedure()) {
            peers = super::episodes(ledger, &episode.scope.workspace, PEERS, 0)?;
            peers.reverse();
            peers.retain(|peer| peer.id != episode.id && procedure.is_visible_to(&peer.scope));
        }
        episode.attribution = Some(Case { episode, shown: &shown, peers: &peers }.verdict());
    }
    let concerned = episode.shown.iter().map(|shown| &shown.id).filter(|id| episode.blames(id) || is_procedure(id));
    for id in concerned.collect::<IndexSet<_>>() {
        // A mined FACT or TIP is changed by the rules that read results, which ask the verdict where they need it.
        if let Some(asset) = ledger.asset(id)?.filter(|asset| asset.kind.is_procedure() || asset.test().is_none()) {
            settle(ledger, asset, episode, &peers)?;
        }
    }
    Ok(())
}

/// Counts a task for or against an asset that it was shown, and doubts one that it shows to be wrong or harmful.
fn settle(ledger: &mut Ledger, old: Asset, episode: &Episode, peers: &[Episode]) -> Result<(), BankError> {
    let (mut asset, witness, at) = (old.clone(), episode.witness(), episode.ended_at);
    let is_followed = asset.kind.is_procedure() && harm::is_followed(&asset, episode);
    if episode.outcome() == Outcome::Success && is_followed && asset.count(witness, Stance::Supports) {
        asset.seen_at = asset.seen_at.max(at);
    }
    let is_overturned = episode.outcome() == Outcome::Failure && !episode.feedback.is_empty();
    if is_overturned && is_followed && asset.witnesses.contains(&witness) {
        asset.witnesses.retain(|mark| *mark != witness);
        asset.support = asset.support.saturating_sub(1);
    }
    let verdict = episode.attribution.as_ref().filter(|_| episode.blames(&asset.id));
    if let Some(verdict) = verdict.filter(|_| asset.count(witness, Stance::Contradicts)) {
        let (excerpt, id) = (verdict.reasons.join("; "), Some(episode.id.clone()));
        ledger.cite(
            &asset.id,
            &Evidence { stance: Stance::Contradicts, episode: id.clone(), excerpt: excerpt.clone(), at },
        )?;
        let is_doubted = match asset.kind.is_procedure() {
            true => verdict.repair == Some(Repair::Withdraw) || harm::is_often_blamed(&asset, peers),
            false => !asset.held,
        };
        if is_doubted && asset.status == Status::Active {
            // It needs a person's word again, which `enable` is not.
            asset.review.iter_mut().for_each(|review| review.decision = None);
            let change = Change { cause: excerpt.clone(), by: "attribution".to_owned(), episode: id, at };
            return ledger.revise(Asset { status: Status::Doubted, reason: Some(excerpt), ..asset }, change).map(drop);
        }
    }
    if asset == old { Ok(()) } else { ledger.save(&asset) }
}

/// The latest episode of a task, with its verdict if it failed.
pub fn latest(bank: &Bank, task: &str) -> Result<Option<Episode>, BankError> {
    let sql = "SELECT body FROM episodes WHERE task = $1 AND body IS NOT NULL ORDER BY ended_at DESC LIMIT 1";
    bank.read(|ledger| Ok(ledger.bodies(sql, &[task.into()])?.pop()))
}
