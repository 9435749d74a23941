//! Turns ranked matches into what is worth telling, most important first.

use std::sync::Arc;

use super::rank::{Audience, Candidate};
use crate::asset::{Asset, Check, Status, WorkedCall};
use crate::bank::draft::Draft;
use crate::episode::{Key, Place, Role};

/// A match this far below the best one is noise.
const FLOOR: f32 = 0.25;
/// A second database is shown when it matches nearly as well as the first.
const RIVAL: f32 = 0.6;
/// A request rarely names every table that it needs, so its database's other tables come along while they are few.
const SCHEMA_CHARS: usize = 800;
const MOST_DEAD_ENDS: usize = 4;
const MOST_RECOVERIES: usize = 3;
/// The share of a request's terms that earlier ones must hold to be "much like" it. Below this, most examples answer
/// another question, and a model copies them all the same.
const MUCH_LIKE: f32 = 0.7;

pub fn choose<'a>(audience: &Audience<'a>, ranked: &[Candidate<'a>]) -> Vec<&'a Arc<Asset>> {
    let mut chosen: Vec<&Arc<Asset>> = audience.shelf.pinned().filter(|asset| audience.may_see(asset)).collect();
    chosen.sort_by_key(|asset| (asset.created_at, &asset.id));
    let related = || ranked.iter().filter(|candidate| candidate.is_related);
    let is_statement = |candidate: &&Candidate| matches!(candidate.asset.test(), None | Some(Check::Listing(_)));
    let best = related().find(is_statement).map_or(0.0, |candidate| candidate.score);
    let databases = databases(ranked);

    let is_wanted = |candidate: &&Candidate| match database_of(candidate.asset) {
        Some(database) => databases.contains(&database) && candidate.score >= FLOOR * best,
        // What someone wrote down is not crowded out by a schema that matches many requests.
        None => candidate.score >= FLOOR * best || (candidate.asset.test().is_none() && chosen.len() < 2),
    };
    let statements: Vec<_> =
        related().filter(is_statement).filter(is_wanted).map(|candidate| candidate.asset).collect();
    let tips = related().filter(|candidate| match candidate.asset.test() {
        Some(Check::Recovery(tip)) => tip.is_preventive(candidate.asset.support),
        other => matches!(other, Some(Check::Reminder(_))),
    });
    chosen.extend(super::toolchain::choose(audience, ranked));
    chosen.extend(statements);
    chosen.extend(tips.take(MOST_RECOVERIES).map(|candidate| candidate.asset));
    for database in &databases {
        add_schema(audience, database, ranked, &mut chosen);
    }

    // A name that is missing from a whole listing needs no line of its own, which would only put it in the model's mind.
    let is_listed = |place: &Place| {
        chosen
            .iter()
            .filter_map(|asset| asset.listing())
            .any(|listing| listing.place == *place && (listing.complete || place.role.is_schema()))
    };
    let is_telling = |candidate: &&Candidate| match candidate.asset.test() {
        Some(Check::DeadEnd(dead_end)) => !is_listed(&dead_end.place) && is_in(&databases, &dead_end.place),
        _ => false,
    };
    let dead_ends: Vec<_> =
        related().filter(is_telling).take(MOST_DEAD_ENDS).map(|candidate| candidate.asset).collect();
    chosen.extend(dead_ends);
    // No request names the programs that its agent will reach for.
    if related().any(|candidate| is_about_a_machine(candidate.asset)) {
        let missing = audience.shelf.visible(Key::of(Role::Program), audience.query.scope);
        let mut missing: Vec<_> = missing.filter(|fact| audience.may_see(fact)).collect();
        missing.sort_by_key(|fact| (std::cmp::Reverse(fact.support), &fact.id));
        chosen.extend(missing.into_iter().take(MOST_DEAD_ENDS));
    }
    let is_example = |candidate: &&Candidate| match candidate.asset.test() {
        Some(Check::WorkedCall(worked)) => candidate.likeness >= MUCH_LIKE && is_current(audience, worked),
        _ => false,
    };
    // A runner-up fits the request less than one time in ten.
    chosen.extend(related().find(is_example).map(|candidate| candidate.asset));

    super::toolchain::prune(&mut chosen);
    let mut seen = rustc_hash::FxHashSet::default();
    chosen.retain(|asset| seen.insert(&asset.text));
    chosen
}

fn is_about_a_machine(asset: &Asset) -> bool {
    let is_local = |place: &Place| matches!(place.role, Role::File | Role::Program | Role::Command | Role::Flag);
    match asset.test() {
        Some(Check::Listing(listing)) => is_local(&listing.place),
        Some(Check::WorkedCall(worked)) => worked.names.iter().any(|(place, _)| is_local(place)),
        _ => false,
    }
}

/// The place that holds the tables, for a place in a database's schema.
fn database(place: &Place) -> Option<Place> {
    match place.role {
        Role::Table => Some(place.clone()),
        Role::Column => place.within.split_last().map(|(_, outer)| Place { role: Role::Table, within: outer.to_vec() }),
        _ => None,
    }
}

fn database_of(asset: &Asset) -> Option<Place> {
    database(&asset.listing().filter(|_| asset.test().is_some())?.place)
}

fn is_in(databases: &[Place], place: &Place) -> bool {
    databases.is_empty() || database(place).is_none_or(|database| databases.contains(&database))
}

/// The one or two databases that a request is about, by their best two matches.
fn databases(ranked: &[Candidate]) -> Vec<Place> {
    let mut found: Vec<(Place, Vec<f32>, bool)> = Vec::new();
    for candidate in ranked {
        let Some(database) = database_of(candidate.asset) else { continue };
        match found.iter_mut().find(|(known, ..)| *known == database) {
            Some((_, scores, is_related)) => {
                scores.push(candidate.score);
                *is_related |= candidate.is_related;
            }
            None => found.push((database, vec![candidate.score], candidate.is_related)),
        }
    }
    let related = found.into_iter().filter(|(.., is_related)| *is_related);
    let mut scored: Vec<(Place, f32)> =
        related.map(|(database, scores, _)| (database, scores[0] + scores.get(1).unwrap_or(&0.0) / 2.0)).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = scored.first().map_or(0.0, |(_, score)| *score);
    scored.into_iter().take(2).filter(|(_, score)| *score >= RIVAL * best).map(|(database, _)| database).collect()
}

/// Adds a database's list of tables, then its tables that matched at all, then the rest.
fn add_schema<'a>(
    audience: &Audience<'a>,
    database: &Place,
    ranked: &[Candidate<'a>],
    chosen: &mut Vec<&'a Arc<Asset>>,
) {
    let find = |place: &Place| {
        audience.shelf.find(place.key(None), audience.query.scope).filter(|fact| audience.may_see(fact))
    };
    let tables = find(database);
    let matched =
        ranked.iter().map(|candidate| candidate.asset).filter(|fact| database_of(fact).as_ref() == Some(database));
    let members = tables.and_then(|fact| fact.listing()).into_iter().flat_map(|listing| listing.known());
    let others = members.take(SCHEMA_CHARS / 20).filter_map(|table| find(&database.inside(&table.name)?));
    let mut size: usize = chosen.iter().filter(|fact| database_of(fact).is_some()).map(|fact| fact.text.len()).sum();
    for fact in tables.into_iter().chain(matched).chain(others) {
        let fits = size + fact.text.len() <= SCHEMA_CHARS || tables.is_some_and(|tables| tables.id == fact.id);
        if fits && !chosen.iter().any(|known| known.id == fact.id) {
            size += fact.text.len();
            chosen.push(fact);
        }
    }
}

/// A changed FACT does not retire a TIP, but an example is not shown while it holds a name that is gone or in doubt.
fn is_current(audience: &Audience, worked: &WorkedCall) -> bool {
    let (shelf, scope, nothing) = (audience.shelf, audience.query.scope, Draft::default());
    worked.names.iter().all(|(place, name)| {
        let is_in_doubt = |fact: &Arc<Asset>| {
            matches!(fact.status, Status::Doubted | Status::Retired)
                || audience.withheld.contains(&fact.id)
                || fact.listing().is_some_and(|listing| listing.complete && listing.member(name).is_none())
        };
        nothing.absence(shelf, scope, place, name).is_none()
            && !shelf.find(place.key(None), scope).is_some_and(is_in_doubt)
    })
}
