//! Checks an answer's claims against a pack's closed values and relations, both inherited through `parent_id`.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde_json::Value;
use ttse_host_api::Claim;

use super::breach::Breach;
use super::pack::{Concept, Relation};
use super::rules::Rules;

/// The objects that one instance is linked to, by relation id.
type Links<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// The concepts that each id is claimed to be.
type Kinds<'a> = FxHashMap<&'a str, Vec<&'a Concept>>;

/// What the claims break, in whichever packs know their concepts.
pub(super) fn check(packs: &[&Rules], claims: &[Claim]) -> Vec<Breach> {
    let mut breaches = Vec::new();
    let Some(first) = packs.first() else { return breaches };
    for claim in claims {
        let knowing: Vec<_> = packs.iter().filter(|rules| rules.concept(&claim.concept).is_some()).collect();
        let Some(owner) = knowing.first() else {
            let message = format!("There is no concept {:?}.", claim.concept);
            breaches.push(first.breach("concepts", message, "Claim only the ontology's concepts."));
            continue;
        };
        let known = |id: &String| knowing.iter().any(|rules| rules.pack.relations.iter().any(|it| it.id == *id));
        for id in claim.relations.keys().filter(|id| !known(id)) {
            let message = format!("There is no relation {id:?}.");
            breaches.push(owner.breach("relations", message, "Claim only the ontology's relations."));
        }
    }
    for rules in packs {
        breaches.extend(check_pack(rules, claims));
    }
    breaches
}

fn check_pack(rules: &Rules, claims: &[Claim]) -> Vec<Breach> {
    let mut breaches = Vec::new();
    let mut kinds = Kinds::default();
    for (claim, concept) in claims.iter().filter_map(|claim| Some((claim, rules.concept(&claim.concept)?))) {
        let known = kinds.entry(&claim.id).or_default();
        if !known.iter().any(|it| it.id == concept.id) {
            known.push(concept);
        }
    }
    // Claims about one instance are judged together, so that splitting them evades no maximum.
    let mut instances = BTreeMap::<_, (&Concept, Links)>::new();
    for (claim, concept) in claims.iter().filter_map(|claim| Some((claim, rules.concept(&claim.concept)?))) {
        let values = match &claim.value {
            Some(Value::Array(values)) => values.as_slice(),
            value => value.as_slice(),
        };
        for value in values {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            breaches.extend(check_value(rules, concept, &text));
        }
        let kinds = kinds[claim.id.as_str()].iter().filter(|it| rules.is_a(it, &concept.id));
        let narrowest = kinds.max_by_key(|it| rules.lineage(it).count()).unwrap_or(&concept);
        let (_, links) = instances.entry((&narrowest.id, &claim.id)).or_insert((narrowest, Links::new()));
        for (relation, objects) in &claim.relations {
            links.entry(relation).or_default().extend(objects.iter().map(String::as_str));
        }
    }
    for ((_, id), (concept, links)) in &instances {
        for relation in &rules.pack.relations {
            let reasons = faults(rules, relation, concept, links, &kinds);
            if !reasons.is_empty() {
                let message = format!("The claim about {} {id:?} breaks: {}.", concept.id, sentence(rules, relation));
                breaches.push(Breach { reasons, ..rules.breach(&relation.id, message, &relation.description) });
            }
        }
    }
    breaches
}

/// A breach if the concept has closed values, and this is none of them.
pub(super) fn check_value(rules: &Rules, concept: &Concept, value: &str) -> Option<Breach> {
    let allowed = rules.closed_values(concept);
    (!allowed.is_empty() && !allowed.iter().any(|it| it == value)).then(|| {
        let message = format!("{value:?} is not a value of {}.", concept.name);
        rules.breach(&concept.id, message, format!("Use one of: {}.", allowed.join(", ")))
    })
}

fn faults(rules: &Rules, relation: &Relation, subject: &Concept, links: &Links, kinds: &Kinds) -> Vec<String> {
    let objects = links.get(relation.id.as_str());
    let count = objects.map_or(0, BTreeSet::len);
    if !rules.is_a(subject, &relation.subject) {
        return Vec::from_iter((count > 0).then(|| format!("{} is no kind of {}", subject.id, relation.subject)));
    }
    // An object that no claim describes is taken at its word.
    let fits = |id: &str| kinds.get(id).map(|kinds| kinds.iter().any(|it| rules.is_a(it, &relation.object)));
    if relation.forbidden {
        // The same link is as forbidden under the id of a broader relation with the same predicate.
        let alike = rules.pack.relations.iter().filter(|it| it.predicate == relation.predicate);
        let indirect = alike.filter_map(|it| links.get(it.id.as_str())).flatten().filter(|id| fits(id) == Some(true));
        let linked: BTreeSet<_> = objects.into_iter().flatten().chain(indirect).collect();
        return linked.into_iter().map(|id| format!("it is linked to {id:?}")).collect();
    }
    let misfits = objects.into_iter().flatten().filter(|id| fits(id) == Some(false));
    let mut reasons: Vec<_> = misfits.map(|id| format!("{id:?} is no kind of {}", relation.object)).collect();
    if count < relation.min_cardinality.unwrap_or(0) || relation.max_cardinality.is_some_and(|max| count > max) {
        reasons.push(format!("it has {count}"));
    }
    reasons
}

/// A relation in words, such as "Refund repays Order (exactly 1)".
pub(super) fn sentence(rules: &Rules, relation: &Relation) -> String {
    let name = |id| rules.concept(id).map_or(id, |concept| concept.name.as_str());
    let bounds = match (relation.min_cardinality.filter(|min| *min > 0), relation.max_cardinality) {
        _ if relation.forbidden => " (forbidden)".to_owned(),
        (None, None) => String::new(),
        (Some(min), None) => format!(" (at least {min})"),
        (None, Some(max)) => format!(" (at most {max})"),
        (Some(min), Some(max)) if min == max => format!(" (exactly {min})"),
        (Some(min), Some(max)) => format!(" ({min} to {max})"),
    };
    format!("{} {} {}{bounds}", name(&relation.subject), relation.predicate, name(&relation.object))
}
