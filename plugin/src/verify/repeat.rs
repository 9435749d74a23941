//! Repeats of calls that were rejected: exact ones, and variations that keep meeting the same error.

use rustc_hash::FxHashMap;
use serde_json::Value;
use ttse_host_api::Scope;

use crate::asset::{Kind, scope_of_results, wording};
use crate::bank::Shelf;
use crate::episode::Step;
use crate::episode::call::{self, Effect, Language, Position};
use crate::episode::failure::{Cause, Failure};
use crate::text::head;

/// How a warning says that it quotes another task's error.
pub const IN_AN_EARLIER_TASK: &str = "in an earlier task";
const MOST_REMEMBERED: usize = 1_024;
/// One variation often mends a command. When that met the same error, the next rarely does.
const VARIATIONS_IN_A_RUT: usize = 2;

/// A keyed hash of a whole call, secrets included, and of where it ran. The order of its keys does not matter.
pub fn fingerprint(key: &[u8; 32], scope: &Scope, position: &Position, tool: &str, args: &Value) -> u64 {
    fn text(into: &mut Vec<u8>, text: &str) {
        into.extend(text.len().to_le_bytes());
        into.extend(head(text, 1 << 16).as_bytes());
    }
    fn value(into: &mut Vec<u8>, json: &Value) {
        match json {
            Value::Object(fields) => {
                let mut sorted: Vec<_> = fields.iter().collect();
                sorted.sort_by_key(|(key, _)| *key);
                for (key, field) in sorted {
                    text(into, key);
                    value(into, field);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| value(into, item)),
            Value::String(string) => text(into, string),
            scalar => into.extend(scalar.to_string().as_bytes()),
        }
        into.push(0);
    }
    let Scope { account, version, .. } = scope_of_results(scope, Kind::Fact);
    let mut bytes = Vec::with_capacity(512);
    for part in [&account, &version, &position.folder, &position.database] {
        text(&mut bytes, part.as_deref().unwrap_or_default());
    }
    text(&mut bytes, tool);
    value(&mut bytes, args);
    blake3::keyed_hash(key, &bytes).as_bytes().first_chunk().map_or(0, |first| u64::from_le_bytes(*first))
}

/// The changes that a task has made, as a hash. A rejection that follows them may be their doing, so it is held only
/// against a task that has made the very same ones.
#[derive(Debug, Default, Clone, Copy)]
pub struct Trail(u64);

impl Trail {
    pub fn follow(&mut self, step: &Step) {
        if step.succeeded() && step.effect != Effect::Reads {
            self.0 = self.0.rotate_left(7).wrapping_add(step.fingerprint);
        }
    }

    /// Stands for a call that is made after these changes. With none, that is its fingerprint.
    pub fn key(self, fingerprint: u64) -> u64 {
        fingerprint ^ self.0.rotate_left(32)
    }

    /// The key of a rejection that is worth remembering in later tasks. A missing name is remembered as a dead end, which
    /// can end, and what fails on a page depends on the state that the page was in.
    pub fn key_of_rejection(self, step: &Step) -> Option<u64> {
        match step.cause().filter(|_| step.findings.is_empty() && step.scene.is_none())? {
            Cause::Malformed => Some(step.fingerprint),
            Cause::Absent | Cause::Refused => Some(self.key(step.fingerprint)),
            _ => None,
        }
    }
}

/// The calls of one task that were rejected, and what has happened since.
#[derive(Debug, Default)]
pub struct Repeats {
    /// The latest result of a call: a rejection with the counts at the time, or none.
    latest: FxHashMap<u64, Option<(Failure, Counts)>>,
    counts: Counts,
    trail: Trail,
    rut: Rut,
}

/// The latest calls, while they are different ones that were all rejected in the same words.
#[derive(Debug, Default)]
struct Rut {
    signature: String,
    variations: usize,
    last: String,
}

#[derive(Debug, Default, Clone, Copy)]
struct Counts {
    successes: usize,
    changes: usize,
}

impl Repeats {
    /// `revealed` says that the step showed the environment to be other than was thought.
    pub fn record(&mut self, step: &Step, revealed: bool) {
        if step.succeeded() {
            self.counts.successes += 1;
            self.counts.changes += usize::from(step.effect != Effect::Reads || revealed);
        }
        self.trail.follow(step);
        if self.latest.len() >= MOST_REMEMBERED {
            self.latest.clear();
        }
        let rejection = step.failure.clone().filter(|failure| failure.cause.is_rejection());
        // An error that blames a name is mended by another name, which dead ends speak of.
        match rejection.as_ref().filter(|_| step.language != Language::Fields && step.findings.is_empty()) {
            Some(failure) if failure.signature == self.rut.signature => {
                self.rut.variations += usize::from(!self.latest.contains_key(&step.fingerprint));
                self.rut.last = step.call_text();
            }
            Some(failure) => {
                self.rut = Rut { signature: failure.signature.clone(), variations: 1, last: step.call_text() }
            }
            // A call that hides its error has not got past it.
            None if step.failure.as_ref().is_some_and(|failure| failure.signature.is_empty()) => {}
            None => self.rut = Rut::default(),
        }
        self.latest.insert(step.fingerprint, rejection.map(|failure| (failure, self.counts)));
    }

    /// What to say of one more variation on a command or statement that keeps being rejected.
    pub fn rut_warning(&self, args: &Value) -> Option<String> {
        let Rut { signature, variations, last } = &self.rut;
        (*variations >= VARIATIONS_IN_A_RUT && call::are_alike(call::main_text(args)?, last)).then(|| {
            let error = wording::quoted(signature);
            format!("It is much like the last {variations} attempts, which were all rejected with {error}; a different approach is more likely to work")
        })
    }

    /// What to say of a call that was rejected before, unless something since could have changed the result.
    pub fn warning(&self, fingerprint: u64, effect: Effect, shelf: &Shelf) -> Option<String> {
        let key = self.trail.key(fingerprint);
        let (failure, then, when) = match self.latest.get(&fingerprint) {
            Some(latest) => latest.as_ref().map(|(failure, then)| (failure, *then, "earlier in this task"))?,
            None => match shelf.rejections.get(&key).filter(|_| key != fingerprint) {
                Some(after_same_changes) => (after_same_changes, self.counts, IN_AN_EARLIER_TASK),
                None => (shelf.rejections.get(&fingerprint)?, Counts::default(), IN_AN_EARLIER_TASK),
            },
        };
        let still_holds = match failure.cause {
            Cause::Malformed if effect != Effect::Runs => true,
            Cause::Unready => then.successes == self.counts.successes,
            _ => then.changes == self.counts.changes,
        };
        still_holds.then(|| format!("This exact call was rejected {when}: {}", wording::quoted(&failure.signature)))
    }
}
