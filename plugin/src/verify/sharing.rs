//! Which of a step's findings may reach the bank. The task itself acts on all of them.

use crate::asset::Status;
use crate::bank::Shelf;
use crate::bank::draft::Draft;
use crate::episode::finding::Finding;
use crate::episode::personal::Personal;
use crate::episode::{Episode, Key, Place, Role, Step};

/// A step's findings, without the names that would tell others of the task's people. A name that others are told
/// already gives nothing away, and results must go on testing it.
pub fn findings(step: &Step, episode: &Episode, personal: &Personal, shelf: &Shelf, draft: &Draft) -> Vec<Finding> {
    let told = |key: Key| {
        draft.find(shelf, key, &episode.scope).filter(|fact| matches!(fact.status, Status::Active | Status::Doubted))
    };
    let is_told = |place: &Place, name: &str| {
        let listing = told(place.key(None)).and_then(|fact| fact.listing());
        told(place.key(Some(name))).is_some()
            || listing.is_some_and(|listing| listing.known().any(|member| place.role.same(&member.name, name)))
    };
    // A page has rules of its own.
    let is_own =
        |place: &Place, name: &str| step.scene.is_none() && personal.is_named(place, name) && !is_told(place, name);
    let shared = |finding: &Finding| match finding {
        Finding::Listed { place, names, complete, others, pointer } => {
            let kept: Vec<String> = names.iter().filter(|name| !is_own(place, name)).cloned().collect();
            let others = *others || kept.len() < names.len();
            let (place, complete, pointer) = (place.clone(), *complete, pointer.clone());
            (names.is_empty() || !kept.is_empty()).then_some(Finding::Listed {
                place,
                names: kept,
                complete,
                others,
                pointer,
            })
        }
        Finding::Worked { places, name } => (!places.iter().all(|place| is_own(place, name))).then(|| finding.clone()),
        Finding::Missing { place, name } => {
            // What a database lacks is only the task's guess: `WHERE owner = okafor`.
            let is_guess = place.role.is_schema() && personal.gives_away(name) && !is_told(place, name);
            (!is_guess && !is_own(place, name)).then(|| finding.clone())
        }
        Finding::Created { place, name } if place.role == Role::File && is_own(place, name) => None,
        Finding::Created { .. } | Finding::Removed { .. } => Some(finding.clone()),
    };
    step.findings.iter().filter_map(shared).collect()
}
