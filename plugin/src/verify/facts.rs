//! What a finding does to FACTs: it makes, supports, replaces, doubts or ends them.
//!
//! A running task and the learner apply the same rules, each to its own draft.

use std::sync::Arc;

use crate::asset::fact::{Source, Standing};
use crate::asset::{Asset, Check, DeadEnd, Kind, Listing, Stance, Status, scope_of_results, wording};
use crate::bank::draft::{Editor, Testimony};
use crate::episode::call::path;
use crate::episode::finding::Finding;
use crate::episode::{Place, Role};

/// A FACT that a result has just proved wrong, as it was before.
#[derive(Debug)]
pub enum Contradiction {
    /// A call failed on a name that the FACT promised.
    Doubted { fact: Arc<Asset>, name: String },
    /// A look-up shows other names.
    Replaced { fact: Arc<Asset>, gone: Vec<String> },
    /// It no longer holds, and the agent has seen as much.
    Ended(Arc<Asset>),
}

impl Contradiction {
    pub fn fact(&self) -> &Arc<Asset> {
        match self {
            Self::Doubted { fact, .. } | Self::Replaced { fact, .. } | Self::Ended(fact) => fact,
        }
    }
}

/// Applies findings of the editor's step. `was_found` says whether the agent had to find a name that it then used.
pub fn apply(
    editor: &mut Editor,
    findings: &[Finding],
    was_found: &dyn Fn(&Place, &str) -> bool,
) -> Vec<Contradiction> {
    let mut rules = Rules { editor, contradictions: Vec::new() };
    for finding in findings {
        match finding {
            // A page shows all its elements to any request, which is no sign that the request needs them.
            Finding::Listed { place, names, .. } if place.role == Role::Location => {
                let testimony = rules.editor.testimony;
                rules.editor.testimony = testimony.map(|testimony| Testimony { cues: &[], ..testimony });
                rules.listed(place, names, true, false, &None);
                rules.editor.testimony = testimony;
            }
            Finding::Listed { place, names, complete, others, pointer } => {
                rules.listed(place, names, *complete, *others, pointer)
            }
            Finding::Worked { places, name } => rules.worked(places, name, was_found),
            Finding::Missing { place, name } => rules.missing(place, name),
            Finding::Created { place, name } => rules.created(place, name),
            Finding::Removed { place, name } => rules.removed(place, name),
        }
    }
    rules.contradictions
}

/// Notes on a dead end which name worked in its place.
pub fn note_alternative(editor: &mut Editor, place: &Place, name: &str, instead: &str) {
    let Some(old) = editor.find(place.key(Some(name))).filter(|fact| fact.status == Status::Active) else { return };
    let mut new = Asset::clone(&old);
    if let Some(Check::DeadEnd(dead_end @ DeadEnd { instead: None, .. })) = &mut new.check {
        dead_end.instead = Some(instead.to_owned());
        editor.put(Some(&old), new, Stance::Supports, "another name worked in its place");
    }
}

struct Rules<'e, 'a> {
    editor: &'e mut Editor<'a>,
    contradictions: Vec<Contradiction>,
}

impl Rules<'_, '_> {
    fn is_learning(&self) -> bool {
        self.editor.testimony.is_some()
    }

    fn fresh(&self, check: Check, status: Status) -> Asset {
        Asset::mined(scope_of_results(self.editor.scope, Kind::Fact), check, status, self.editor.step.at)
    }

    /// Changes a place's listing, or starts one. The edit returns the status that follows.
    fn revise(
        &mut self,
        old: Option<&Asset>,
        place: &Place,
        stance: Stance,
        cause: &str,
        edit: impl FnOnce(&mut Listing, Status) -> Status,
    ) {
        let mut new = old
            .cloned()
            .unwrap_or_else(|| self.fresh(Check::Listing(Listing::empty(place.clone())), Status::Candidate));
        if let Some(Check::Listing(listing)) = &mut new.check {
            new.status = edit(listing, new.status);
            if listing.members.is_empty() {
                new.status = Status::Retired;
            }
            self.editor.put(old, new, stance, cause);
        }
    }

    fn listed(&mut self, place: &Place, names: &[String], complete: bool, others: bool, pointer: &Option<String>) {
        let old = self.editor.find(place.key(None));
        if let Some(newer) =
            old.as_deref().filter(|old| self.editor.is_newer(old) && old.listing().is_some_and(|known| known.complete))
        {
            return self.revise(Some(newer), place, Stance::Supports, "", |_, status| status);
        }
        // A `SELECT` may hold a record among its conditions, and a URL in its route or its query.
        let is_lookup = (complete || pointer.is_some())
            && place.role != Role::Location
            && !self.editor.step.selects_rows()
            && !self.editor.step.action.contains("{id}");
        let call = is_lookup.then(|| self.editor.step.call_text());
        let call = call.filter(|call| !call.contains(['?', '#']) || path::without_queries(call) == *call);
        let source = call.map(|call| Source { call, pointer: pointer.clone() });
        let mut revised =
            old.as_ref().and_then(|old| old.listing()).cloned().unwrap_or_else(|| Listing::empty(place.clone()));
        let changes = revised.changes;
        let difference = revised.relist(names, complete, others);
        // A step that raised an alarm comes again with its episode, and is not a second look.
        if old.as_ref().is_some_and(|old| old.seen_at == self.editor.step.at) {
            revised.changes = changes;
        }
        revised.source = source.or(revised.source);
        let cause = match &old {
            _ if revised.is_volatile() => "it is different each time that it is looked at".to_owned(),
            _ if !difference.gone.is_empty() => {
                format!("a look-up no longer shows {}", wording::names(&difference.gone))
            }
            Some(old) if old.status == Status::Doubted => "a look-up settled the doubt".to_owned(),
            _ => "a look-up listed it".to_owned(),
        };
        self.revise(old.as_deref(), place, Stance::Supports, &cause, |listing, status| {
            *listing = revised;
            match status {
                _ if listing.is_volatile() => Status::Retired,
                Status::Doubted | Status::Retired if listing.suspects.is_empty() => Status::Active,
                other => other,
            }
        });
        names.iter().for_each(|name| self.end_dead_end(place, name, "a look-up lists the name"));
        difference.gone.iter().for_each(|name| self.lose_contents(place, name, Status::Retired));
        let is_news = |old: &Arc<Asset>| old.status == Status::Doubted || !difference.gone.is_empty();
        self.contradictions
            .extend(old.filter(is_news).map(|fact| Contradiction::Replaced { fact, gone: difference.gone.clone() }));
    }

    fn worked(&mut self, places: &[Place], name: &str, was_found: &dyn Fn(&Place, &str) -> bool) {
        let listing_has = |place: &&Place| {
            self.editor
                .find(place.key(None))
                .is_some_and(|fact| fact.listing().is_some_and(|known| known.member(name).is_some()))
        };
        let is_possible =
            |place: &&Place| self.editor.draft.absence(self.editor.shelf, self.editor.scope, place, name).is_none();
        let place = match places {
            [only] => only,
            _ => match (places.iter().find(listing_has), &places.iter().filter(is_possible).collect::<Vec<_>>()[..]) {
                (Some(place), _) | (None, &[place]) => place,
                // It is in one of them after all, and there is no telling which.
                (None, []) => return places.iter().for_each(|place| self.reopen(place, name)),
                _ => return,
            },
        };
        if self
            .editor
            .find(place.key(Some(name)))
            .is_some_and(|dead_end| dead_end.status == Status::Active && self.editor.is_newer(&dead_end))
        {
            return;
        }
        self.end_dead_end(place, name, "the name worked");
        self.regain_contents(place, name);

        let old = self.editor.find(place.key(None));
        let known = old.as_ref().and_then(|old| old.listing());
        let standing = known.and_then(|known| known.member(name)).map(|member| member.standing);
        let is_doubted = old.as_ref().is_some_and(|old| old.status == Status::Doubted);
        let is_outdated = standing.is_none()
            && known.is_some_and(|known| known.complete)
            && old.as_ref().is_some_and(|old| self.editor.is_newer(old));
        if is_outdated || (!self.is_learning() && !is_doubted && (standing.is_some() || old.is_none())) {
            return;
        }
        let standing = match (place.role, standing) {
            // Nobody needs telling what is at the root.
            (Role::File, None) if place.within == ["/"] => return,
            (_, Some(Standing::Glimpsed(witness))) if witness != self.editor.witness => Standing::Used,
            (_, Some(Standing::Listed | Standing::Used)) | (Role::Table | Role::Column, _) => Standing::Used,
            (Role::File | Role::Endpoint | Role::Command | Role::Flag | Role::Location, _)
                if was_found(place, name) =>
            {
                Standing::Used
            }
            (Role::File | Role::Endpoint | Role::Command, _) => Standing::Glimpsed(self.editor.witness),
            _ => return,
        };
        let is_inherited = old.as_ref().is_some_and(|old| old.is_unconfirmed_in(self.editor.scope));
        self.revise(old.as_deref(), place, Stance::Supports, "a call used it and succeeded", |listing, status| {
            // A place that comes back is known only by what has worked since.
            if status == Status::Retired && !listing.is_volatile() {
                *listing = Listing::empty(place.clone());
            }
            listing.admit(name, standing);
            listing.complete &= !is_inherited;
            match status {
                Status::Candidate | Status::Doubted | Status::Retired
                    if standing == Standing::Used && listing.suspects.is_empty() && !listing.is_volatile() =>
                {
                    Status::Active
                }
                other => other,
            }
        });
    }

    fn missing(&mut self, place: &Place, name: &str) {
        if let Some(old) = self.editor.find(place.key(None))
            && let Some(standing) = old.listing().and_then(|known| known.member(name)).map(|member| member.standing)
        {
            if self.editor.is_newer(&old) && old.status != Status::Doubted {
                return;
            }
            let was_promised = matches!(old.status, Status::Active | Status::Doubted) && standing >= Standing::Listed;
            let cause = format!("a call failed on {}", wording::name(name));
            self.revise(Some(&old), place, Stance::Contradicts, &cause, |listing, status| {
                if !was_promised {
                    listing.remove(name);
                    return status;
                }
                listing.suspects.retain(|suspect| suspect != name);
                listing.suspects.push(name.to_owned());
                Status::Doubted
            });
            self.contradictions
                .extend(was_promised.then(|| Contradiction::Doubted { fact: old, name: name.to_owned() }));
        }
        self.lose_contents(place, name, Status::Doubted);
        // Nobody asks for an element by where it used to be.
        if place.role == Role::Location {
            return;
        }

        let old = self.editor.find(place.key(Some(name)));
        let dead_end = || Check::DeadEnd(DeadEnd { place: place.clone(), name: name.to_owned(), instead: None });
        let new = match old.as_deref() {
            Some(old) if old.status == Status::Retired && self.editor.is_newer(old) => return,
            Some(old) if old.status == Status::Retired => {
                Asset { status: Status::Active, check: Some(dead_end()), ..old.clone() }
            }
            Some(old) => old.clone(),
            None => self.fresh(dead_end(), Status::Active),
        };
        self.editor.put(old.as_deref(), new, Stance::Supports, "a call failed on the name");
    }

    fn created(&mut self, place: &Place, name: &str) {
        self.end_dead_end(place, name, "a task made it");
        let lacks = |old: &Arc<Asset>| {
            old.listing().is_some_and(|known| known.member(name).is_none()) && !self.editor.is_newer(old)
        };
        if let Some(old) = self.editor.find(place.key(None)).filter(lacks) {
            let standing = Standing::Glimpsed(self.editor.witness);
            self.revise(Some(&old), place, Stance::Supports, "a task added to it", |listing, status| {
                listing.admit(name, standing);
                status
            });
        }
    }

    fn removed(&mut self, place: &Place, name: &str) {
        let has = |old: &Arc<Asset>| {
            old.listing().is_some_and(|known| known.member(name).is_some()) && !self.editor.is_newer(old)
        };
        if let Some(old) = self.editor.find(place.key(None)).filter(has) {
            let cause = format!("a task removed {}", wording::name(name));
            self.revise(Some(&old), place, Stance::Supports, &cause, |listing, status| {
                listing.remove(name);
                status
            });
            self.contradictions.push(Contradiction::Ended(old));
        }
        self.lose_contents(place, name, Status::Retired);
    }

    /// Withdraws every claim that the name is not in the place.
    fn reopen(&mut self, place: &Place, name: &str) {
        self.end_dead_end(place, name, "the name worked");
        if let Some(old) = self.editor.find(place.key(None)) {
            self.revise(Some(&old), place, Stance::Contradicts, "a name worked that it lacks", |listing, status| {
                listing.complete = false;
                status
            });
        }
    }

    fn end_dead_end(&mut self, place: &Place, name: &str, cause: &str) {
        if let Some(old) = self.editor.find(place.key(Some(name))) {
            self.demote(old, Status::Retired, cause);
        }
    }

    /// A table's columns and a folder's files go with it.
    fn lose_contents(&mut self, place: &Place, name: &str, status: Status) {
        if let Some(old) = place.inside(name).and_then(|inside| self.editor.find(inside.key(None))) {
            self.demote(old, status, &format!("{} is no longer there", wording::name(name)));
        }
    }

    fn demote(&mut self, old: Arc<Asset>, status: Status, cause: &str) {
        let is_due = old.status == Status::Active || (status == Status::Retired && old.status != Status::Retired);
        if is_due && !self.editor.is_newer(&old) {
            self.editor.put(Some(&old), Asset { status, ..Asset::clone(&old) }, Stance::Contradicts, cause);
            self.contradictions.push(Contradiction::Ended(old));
        }
    }

    /// A table that is used needs its columns, and a container that works again has its contents back.
    fn regain_contents(&mut self, place: &Place, name: &str) {
        let Some(inside) = place.inside(name) else { return };
        let Some(old) = self.editor.find(inside.key(None)) else { return };
        let is_back = old.status == Status::Doubted
            && old.listing().is_some_and(|known| known.suspects.is_empty())
            && !self.editor.is_newer(&old);
        let is_needed =
            place.role == Role::Table && self.is_learning() && matches!(old.status, Status::Candidate | Status::Active);
        if is_back || (is_needed && !old.is_unconfirmed_in(self.editor.scope)) {
            self.revise(Some(&old), &inside, Stance::Supports, "a call used it and succeeded", |_, _| Status::Active);
        }
    }
}
