//! What a dream does to one workspace's FACTs and TIPs. Plain rules; nothing here touches the ledger.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::statement::{self, Claim};
use crate::asset::fact::Standing;
use crate::asset::{Asset, AssetId, Check, Kind, Origin, Status};
use crate::bank::ageing::Calendar;
use crate::clock::Time;

/// An unconfirmed asset fades after each of these parts of `dream_ttl_days`, and retires after the last.
const STAGES: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    Duplicate,
    Conflict,
    Fading,
    Stale,
}

pub struct Edit<'a> {
    pub rule: Rule,
    pub cause: String,
    pub old: &'a Asset,
    pub new: Asset,
    /// The asset that it gives way to.
    pub winner: Option<&'a Asset>,
}

/// At most one edit for each asset.
pub fn plan<'a>(
    assets: &'a [Arc<Asset>],
    uses: &FxHashMap<AssetId, Time>,
    calendar: &Calendar,
    ttl_days: f64,
) -> Vec<Edit<'a>> {
    let mut plan = Plan { edits: IndexMap::new(), calendar };
    let is_in_force =
        |asset: &&Asset| asset.status == Status::Active || (asset.held && asset.status == Status::Disabled);
    let assets: Vec<&Asset> =
        assets.iter().map(Arc::as_ref).filter(|asset| matches!(asset.kind, Kind::Fact | Kind::Tip)).collect();
    let ageing: Vec<Edit> =
        assets.iter().filter_map(|asset| age(asset, uses.get(&asset.id), calendar, ttl_days)).collect();
    let (stale, fading): (Vec<_>, Vec<_>) = ageing.into_iter().partition(|edit| edit.rule == Rule::Stale);
    // What is about to retire must not first push out another.
    stale.into_iter().for_each(|edit| plan.add(edit));
    let in_force: Vec<&Asset> = assets.iter().copied().filter(is_in_force).collect();
    plan.merge_duplicates(&in_force);
    plan.settle_statements(&in_force);
    plan.settle_names(&assets);
    fading.into_iter().for_each(|edit| plan.add(edit));
    plan.edits.into_values().collect()
}

/// Stands for the words, which for a whole workspace would take several times the memory of its assets.
fn hashed(words: &[String]) -> [u8; 32] {
    blake3::hash(words.join(" ").as_bytes()).into()
}

struct Plan<'a, 'c> {
    edits: IndexMap<&'a AssetId, Edit<'a>>,
    calendar: &'c Calendar,
}

impl<'a> Plan<'a, '_> {
    /// What a person holds is left alone.
    fn add(&mut self, edit: Edit<'a>) {
        if !edit.old.held {
            self.edits.entry(&edit.old.id).or_insert(edit);
        }
    }

    fn stays(&self, asset: &Asset) -> bool {
        !self.edits.contains_key(&asset.id)
    }

    /// Equal findings already share an id, so only prose can be a duplicate.
    fn merge_duplicates(&mut self, assets: &[&'a Asset]) {
        let staying = assets.iter().copied().filter(|asset| self.stays(asset));
        for group in
            groups(staying.map(|asset| ((&asset.scope, asset.kind, hashed(&statement::words(&asset.text))), asset)))
        {
            let rank =
                |asset: &&Asset| (asset.held, asset.pinned, asset.test().is_some(), asset.support, asset.seen_at);
            let Some(kept) = group.iter().copied().max_by_key(rank) else { continue };
            // A person who has undone a merge does not want it made the other way round.
            if kept.held && kept.status == Status::Active && kept.origin != Origin::Person {
                continue;
            }
            let adds_nothing = |asset: &&Asset| {
                (asset.check.is_none() || asset.check == kept.check)
                    && (!asset.pinned || kept.pinned || kept.status == Status::Disabled)
            };
            for duplicate in group.into_iter().filter(|asset| asset.id != kept.id).filter(adds_nothing) {
                self.add(retire(duplicate, Rule::Duplicate, format!("it says the same as {}", kept.id), Some(kept)));
            }
        }
    }

    /// Statements that deny each other, or give one thing two values.
    fn settle_statements(&mut self, assets: &[&'a Asset]) {
        let is_open =
            |asset: &Asset| asset.status == Status::Active && asset.origin != Origin::Mined && self.stays(asset);
        let claims = assets.iter().copied().filter(|asset| is_open(asset)).flat_map(|asset| {
            let claims = statement::claims(&statement::words(&asset.text));
            claims.map(move |Claim { about, says }| ((&asset.scope, hashed(&about)), (asset, hashed(&says))))
        });
        for group in groups(claims) {
            let Some((winner, truth)) = group.iter().max_by_key(|(asset, _)| self.weight(asset)) else { continue };
            for (loser, _) in group.iter().filter(|(_, says)| says != truth) {
                // Two lines of documents may each be true under their own heading.
                let are_documents = winner.origin == Origin::Document && loser.origin == Origin::Document;
                if !are_documents && self.stays(winner) && self.weight(winner) > self.weight(loser) {
                    let why = if winner.held { "a person holds" } else { "has later or better evidence" };
                    let cause = format!("it conflicts with {}, which {why}", winner.id);
                    self.add(retire(loser, Rule::Conflict, cause, Some(winner)));
                }
            }
        }
    }

    /// A name that one FACT lists and another says is missing, as when two banks were put together.
    fn settle_names(&mut self, assets: &[&'a Asset]) {
        let active: Vec<&Asset> = assets.iter().copied().filter(|asset| asset.status == Status::Active).collect();
        let listings: FxHashMap<_, _> = active
            .iter()
            .filter_map(|asset| Some(((&asset.scope, asset.listing()?.place.key(None)), *asset)))
            .collect();
        for denial in active {
            let Some(Check::DeadEnd(dead_end)) = denial.test() else { continue };
            let Some(&fact) = listings.get(&(&denial.scope, dead_end.place.key(None))) else { continue };
            let Some(Check::Listing(listing)) = fact.test() else { continue };
            let is_listed = listing.member(&dead_end.name).is_some_and(|member| member.standing >= Standing::Listed);
            if !is_listed || !self.stays(fact) || !self.stays(denial) {
                continue;
            }
            if self.weight(fact) > self.weight(denial) {
                self.add(retire(denial, Rule::Conflict, format!("{} lists the name", fact.id), Some(fact)));
            } else {
                let cause = format!("{} says that one of its names is missing", denial.id);
                let mut listing = listing.clone();
                listing.suspects.push(dead_end.name.clone());
                let (check, reason) = (Some(Check::Listing(listing)), Some(cause.clone()));
                let new = Asset { status: Status::Doubted, check, reason, ..fact.clone() };
                self.add(Edit { rule: Rule::Conflict, cause, old: fact, new, winner: Some(denial) });
            }
        }
    }

    /// Things change, so the later day wins. Within a day, the evidence does.
    fn weight(&self, asset: &Asset) -> impl Ord + use<> {
        let evidence = i64::from(asset.support) - i64::from(asset.conflict);
        (asset.held, asset.test().is_some(), -self.calendar.days_since(asset.seen_at), evidence, asset.seen_at)
    }
}

/// No result can confirm prose, so it stays fresh while tasks that do not fail are shown it. A standing preference
/// and a proposal wait for a person.
fn age<'a>(asset: &'a Asset, used: Option<&Time>, calendar: &Calendar, ttl_days: f64) -> Option<Edit<'a>> {
    if asset.pinned || !matches!(asset.status, Status::Candidate | Status::Active | Status::Doubted) {
        return None;
    }
    let is_prose = asset.origin != Origin::Mined || matches!(asset.check, Some(Check::Reminder(_)));
    let signs_of_life = [Some(asset.seen_at), used.copied().filter(|_| is_prose)];
    let days = |stage: u8| ttl_days * f64::from(stage) / f64::from(STAGES);
    let is_past = |stage: &u8| signs_of_life.iter().flatten().all(|at| calendar.is_older(*at, days(*stage)));
    let stage = (1..=STAGES).take_while(is_past).last().unwrap_or(0);
    let unconfirmed = || format!("nothing has confirmed it for {:.0} days", days(stage));
    if stage == STAGES {
        return Some(retire(asset, Rule::Stale, unconfirmed(), None));
    }
    let cause = || if stage > asset.faded { unconfirmed() } else { "it is in use again".to_owned() };
    (stage != asset.faded && asset.status == Status::Active).then(|| Edit {
        rule: Rule::Fading,
        cause: cause(),
        old: asset,
        new: Asset { faded: stage, ..asset.clone() },
        winner: None,
    })
}

fn retire<'a>(old: &'a Asset, rule: Rule, cause: String, winner: Option<&'a Asset>) -> Edit<'a> {
    Edit {
        rule,
        old,
        new: Asset { status: Status::Retired, reason: Some(cause.clone()), ..old.clone() },
        cause,
        winner,
    }
}

/// The items that share their key with another.
fn groups<K: std::hash::Hash + Eq, T>(keyed: impl Iterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    keyed.for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups.into_values().filter(|group| group.len() > 1).collect()
}
