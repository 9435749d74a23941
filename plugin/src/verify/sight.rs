//! What is in front of the agent, held against what is known: a page or a document tests its FACTs as soon as it is
//! seen, and calls up the TIPs whose condition it meets.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::facts::Contradiction;
use super::knowledge::{Knowledge, Remarks};
use crate::asset::tip::Remedy;
use crate::asset::{Asset, Check, Listing, Status, wording};
use crate::clock::Time;
use crate::episode::document::{self, Document, Outline};
use crate::episode::failure::Cause;
use crate::episode::feature::Feature;
use crate::episode::finding::Finding;
use crate::episode::page::{Page, label, location};
use crate::episode::personal::Personal;
use crate::episode::{Episode, Key, Role, Step};

/// A call uses what the agent has just read.
const MOST_DOCUMENTS: usize = 3;
/// Of a control that is in many places, these say enough.
const MOST_LOCATIONS: usize = 3;

/// What one task has in front of it.
#[derive(Debug, Default)]
pub struct Sight {
    pub page: Page,
    documents: VecDeque<Document>,
    /// The latest result showed some of the page.
    is_fresh: bool,
    /// The TIPs given on this visit to the page, each with the dialog that it was about.
    given: (usize, FxHashSet<Key>),
}

impl Sight {
    /// Adds to a step what it proves of the elements of pages and documents.
    pub fn observe(&mut self, step: &mut Step, whole: bool, knowledge: Knowledge, episode: &mut Episode) {
        let mut findings = Vec::new();
        let promises = self.promises(step, knowledge);
        self.is_fresh = self.page.follow(step, whole, &Personal::of(episode));
        if let Some(scene) = step.scene.as_ref().filter(|scene| !scene.aims.is_empty() && !scene.page.is_empty()) {
            step.findings.clear();
            for (aim, label) in scene.aims.iter().filter_map(|aim| Some((aim, aim.label.as_ref()?))) {
                let (page, place) = (location::elements(&scene.page), location::place(&scene.page, label));
                if step.succeeded() {
                    findings.push(Finding::Worked { places: vec![page], name: label.clone() });
                    let known =
                        knowledge.locations(&scene.page, label).into_iter().flat_map(|(_, known)| known.known());
                    let seen = aim.location.as_ref().map(|seen| {
                        known.map(|member| &member.name).find(|known| location::is_at(seen, known)).unwrap_or(seen)
                    });
                    findings.extend(seen.map(|name| Finding::Worked { places: vec![place], name: name.clone() }));
                } else if is_absent(step) && scene.aims.len() == 1 {
                    findings.extend(promises.iter().cloned());
                    let is_unheard_of = knowledge.locations(&scene.page, label).is_none() && aim.location.is_none();
                    if is_unheard_of
                        && !aim.in_dialog
                        && !scene.is_covered()
                        && (!aim.is_text || label::is_stock(label))
                    {
                        findings.push(Finding::Missing { place: page, name: label.clone() });
                    }
                }
            }
        }
        if self.is_fresh {
            self.check_page(knowledge, episode.started_at, &mut findings);
        } else if step.scene.is_none() && step.succeeded() {
            self.trace(step, episode, &mut findings);
            check_document(step, whole, knowledge, episode.started_at, &mut findings);
            if document::is_document(step, super::journal::KEPT_BYTES) {
                self.documents.truncate(MOST_DOCUMENTS - 1);
                self.documents.push_front(Document { step: step.clone(), at: episode.steps.len() });
            }
        }
        step.findings.extend(findings);
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.page.bytes() + self.documents.iter().map(|document| document.step.bytes()).sum::<usize>()
    }

    /// The locations that are wrong if a failed step did not find its element.
    fn promises(&self, step: &Step, knowledge: Knowledge) -> Vec<Finding> {
        let aim = step.scene.as_ref().and_then(|scene| scene.aims.first()).filter(|_| !step.succeeded());
        let known = aim.and_then(|aim| Some((aim, knowledge.locations(&self.page.address, aim.label.as_ref()?)?.1)));
        let Some((aim, known)) = known else { return Vec::new() };
        let is_promised = |name: &&String| aim.location.as_ref().map_or(self.page.has_led_to(name), |at| at == *name);
        let promised = known.known().map(|member| &member.name).filter(is_promised);
        promised.map(|name| Finding::Missing { place: known.place.clone(), name: name.clone() }).collect()
    }

    fn check_page(&self, knowledge: Knowledge, since: Time, findings: &mut Vec<Finding>) {
        for fact in knowledge.facts_on(&self.page.address) {
            match &fact.check {
                Some(Check::Listing(known)) => {
                    let label = known.place.within.last().map_or("", String::as_str);
                    let named =
                        self.page.controls().filter(|element| element.label == label && element.name().is_some());
                    let seen = named.filter_map(location::of).collect();
                    let is_settled = knowledge.is_settled(fact, since);
                    findings.extend(compare(known, seen, |location| self.page.would_show(location), is_settled));
                }
                Some(Check::DeadEnd(dead_end)) if fact.status == Status::Active && self.page.shows(&dead_end.name) => {
                    findings
                        .push(Finding::Worked { places: vec![dead_end.place.clone()], name: dead_end.name.clone() });
                }
                _ => {}
            }
        }
    }

    /// Finds the names that a step used in the documents before it.
    fn trace(&self, step: &Step, episode: &mut Episode, findings: &mut Vec<Finding>) {
        for (places, name) in step.worked().filter(|_| !self.documents.is_empty()) {
            let mut read = self.documents.iter().filter(|document| document.at < step.after_steps);
            match places[0].role {
                Role::Value => findings.extend(read.find_map(|document| {
                    let place = location::place(&document::resource(&document.step)?, name);
                    Some(Finding::Worked { places: vec![place], name: document.location(&places[0], name)? })
                })),
                // A path locates itself. The episode only has to show that it was found.
                Role::File => {
                    let source = read.find(|document| document.step.output.contains(name.as_str()));
                    let kept = source.and_then(|source| episode.steps.get_mut(source.at));
                    if let Some(kept) = kept.filter(|kept| !kept.output.contains(name.as_str())) {
                        kept.output.extend(["\n…\n", name]);
                    }
                }
                _ => {}
            }
        }
    }

    /// Adds what opens the way to a missing element, and the TIPs for what has just come into view.
    pub fn advise(&mut self, step: &Step, knowledge: Knowledge, episode: &Episode, remarks: &mut Remarks) {
        let page = &self.page;
        let aims = step.scene.iter().filter(|_| is_absent(step)).flat_map(|scene| &scene.aims);
        for (fact, known) in aims.filter_map(|aim| knowledge.locations(&page.address, aim.label.as_ref()?)) {
            if fact.status == Status::Active && known.known().any(|at| location::opener(&at.name).is_some()) {
                remarks.add(wording::shown(fact, knowledge.scope), Some(fact));
            }
        }
        if !self.is_fresh {
            return;
        }
        if self.given.0 != page.visit {
            self.given = (page.visit, FxHashSet::default());
        }
        let mut tips: Vec<_> = knowledge.shelf.visible(Key::of("sight"), knowledge.scope).collect();
        tips.retain(|tip| tip.status == Status::Active);
        let features = if tips.is_empty() { Vec::new() } else { page.features(false) };
        tips.sort_by_key(|tip| (std::cmp::Reverse(tip.support), &tip.id));
        for tip in tips {
            let Some(Check::Recovery(recovery)) = &tip.check else { continue };
            let occasion = match &recovery.remedy {
                Remedy::Close { .. } if features.contains(&Feature::Covered) => Key::of(features.first()),
                Remedy::Open { opener, to_reach } if page.is_known() && page.shows(opener) && !page.shows(to_reach) => {
                    let fact = knowledge.locations(&page.address, to_reach);
                    let is_elsewhere = fact.is_some_and(|(fact, known)| {
                        let openers = || known.known().filter_map(|member| location::opener(&member.name));
                        fact.status == Status::Active
                            && openers().next().is_some()
                            && openers().all(|known| known != opener)
                    });
                    let is_wanted = episode.was_shown(&tip.id) || episode.asks_for(to_reach);
                    let is_done = || episode.steps.iter().chain([step]).any(|step| has_used(step, to_reach));
                    if is_elsewhere || !is_wanted || is_done() {
                        continue;
                    }
                    Key::of(&tip.id)
                }
                _ => continue,
            };
            if !recovery.is_excepted(&features) && self.given.1.insert(occasion) {
                remarks.add(wording::shown(tip, knowledge.scope), Some(tip));
            }
        }
    }
}

fn is_absent(step: &Step) -> bool {
    step.cause() == Some(Cause::Absent)
}

fn has_used(step: &Step, label: &str) -> bool {
    step.succeeded() && step.scene.iter().flat_map(|scene| &scene.aims).any(|aim| aim.label.as_deref() == Some(label))
}

fn check_document(step: &Step, whole: bool, knowledge: Knowledge, since: Time, findings: &mut Vec<Finding>) {
    let Some(resource) = document::resource(step) else { return };
    let facts = knowledge.facts_on(&resource);
    let Some(outline) = (!facts.is_empty()).then(|| Outline::read(&step.output)).flatten() else { return };
    // Any other argument may have narrowed the result.
    let is_all = whole && step.args.as_object().is_none_or(|args| args.len() <= 1 || step.call_text() == resource);
    for (fact, known) in facts.into_iter().filter_map(|fact| Some((fact, fact.listing()?))) {
        let seen = known.place.within.last().and_then(|name| outline.location(name)).into_iter().collect();
        findings.extend(compare(known, seen, |_| is_all, knowledge.is_settled(fact, since)));
    }
}

/// What it proves of an element's known locations that it is `seen` at these: it is still there, it has moved, or it is
/// missing. A location that would not be in view anyway is left as it is.
fn compare(known: &Listing, seen: Vec<String>, would_show: impl Fn(&str) -> bool, is_settled: bool) -> Vec<Finding> {
    let is_seen = |location: &str| seen.iter().any(|seen| location::is_at(seen, location));
    let is_gone = |location: &String| !is_seen(location) && (known.suspects.contains(location) || would_show(location));
    let (gone, mut names): (Vec<String>, Vec<String>) =
        known.known().map(|member| member.name.clone()).partition(is_gone);
    let is_confirmed = names.iter().any(|location| is_seen(location));
    if gone.is_empty() && (is_settled || !is_confirmed) {
        return Vec::new();
    }
    if !is_confirmed {
        names.extend(seen.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().take(MOST_LOCATIONS));
    }
    let place = || known.place.clone();
    if names.is_empty() {
        let news = gone.into_iter().filter(|location| !known.suspects.contains(location));
        return news.map(|name| Finding::Missing { place: place(), name }).collect();
    }
    vec![Finding::Listed { place: place(), names, complete: true, others: false, pointer: None }]
}

impl<'a> Knowledge<'a> {
    fn locations(self, resource: &str, label: &str) -> Option<(&'a Arc<Asset>, &'a Listing)> {
        let fact = self.draft.find(self.shelf, location::place(resource, label).key(None), self.scope)?;
        Some((fact, fact.listing()?))
    }

    /// The FACTs about a page or a document that speak for this task.
    fn facts_on(self, resource: &str) -> Vec<&'a Arc<Asset>> {
        let speaks = |fact: &&Arc<Asset>| {
            let subject = fact.check.as_ref().and_then(|check| check.keys().first().copied());
            subject.and_then(|key| self.draft.find(self.shelf, key, self.scope)).is_some_and(|best| best.id == fact.id)
        };
        self.draft.visible(self.shelf, Key::of(("on", resource)), self.scope).filter(speaks).collect()
    }

    /// Whether a FACT has been borne out since the task began, so that one more sight of it says nothing.
    fn is_settled(self, fact: &Asset, since: Time) -> bool {
        fact.status == Status::Active && fact.seen_at > since && !fact.is_unconfirmed_in(self.scope)
    }

    /// Adds that an element has moved or gone.
    pub fn relocation(self, contradiction: &Contradiction, old: &Listing, remarks: &mut Remarks) {
        let [resource, label] = &old.place.within[..] else { return };
        match (contradiction, self.locations(resource, label)) {
            (Contradiction::Doubted { name, .. }, _) => {
                let (label, name) = (wording::quoted(label), wording::inert(name));
                remarks.add(format!("{label} is no longer the {name}. It may have moved out of view"), None);
            }
            (Contradiction::Replaced { gone, .. }, Some((fact, now))) if !gone.is_empty() => {
                remarks.add(
                    format!("{} has moved, and is now {}", wording::quoted(label), wording::locations(now)),
                    Some(fact),
                );
            }
            _ => {}
        }
    }
}
