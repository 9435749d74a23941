//! The ontology's side of each hook. It needs no bank, and treats a task that is held out like any other.

use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use ttse_host_api::{PostTool, PreAnswer, PreTask, PreTool, Scope, UserTurn};

use super::conduct::{Checked, Conduct};
use super::escalation::{self, Escalation};
use super::succeeded::Succeeded;
use super::watch::Watch;
use super::{Packs, Ruling, review, unresolved_tools};
use crate::bank::Bank;
use crate::bank::spool::Entry;
use crate::config::Config;
use crate::episode::secret::Masker;
use crate::services::deadline::Calls;
use crate::services::llm::Llm;

/// Past this many tasks that were never ended, or conversations, those that have been silent longest are forgotten.
const MOST_REMEMBERED: usize = 4_096;
/// How long an answer waits for the ledger to say what a person decided. After that it is judged afresh.
const LOOK_UP: Duration = Duration::from_secs(2);

/// Enforces the configured packs.
pub struct Guard {
    config: Arc<Config>,
    packs: Arc<Packs>,
    masker: Arc<Masker>,
    llm: Option<Llm>,
    /// Where escalated answers wait for a person.
    bank: Option<Arc<Bank>>,
    look_ups: Calls,
    watch: Watch,
    /// `None` for a task in a mode that is off.
    tasks: Mutex<Recent<String, Option<Arc<Mutex<Guarded>>>>>,
    conversations: Mutex<Recent<(Scope, String), Succeeded>>,
    offer_checked: std::sync::Once,
}

struct Guarded {
    conduct: Conduct,
    /// Absent if the host never announced the task, or has ended it.
    scope: Option<Scope>,
    /// Whether the rules are injected.
    briefs: bool,
    /// The digests of its escalated answers, with the ids that they wait under.
    escalated: FxHashMap<String, String>,
}

impl Guard {
    /// Loads the packs and starts watching them.
    pub fn open(config: Arc<Config>, bank: Option<Arc<Bank>>, llm: Option<Llm>) -> Self {
        let packs =
            bank.as_ref().map_or_else(|| Arc::new(Packs::open(&config.ontology.packs)), |it| it.packs().clone());
        Self {
            watch: Watch::start(packs.clone(), bank.clone()),
            masker: Arc::new(Masker::new(&config.redact)),
            look_ups: Calls::default(),
            tasks: Mutex::default(),
            conversations: Mutex::default(),
            offer_checked: std::sync::Once::new(),
            config,
            packs,
            llm,
            bank,
        }
    }

    /// Whether the packs are in force, in words.
    pub fn standing(&self) -> String {
        let ontology = self.packs.current();
        match (ontology.unloaded(), ontology.files.iter().find_map(|file| file.error.as_ref())) {
            (Some(error), _) => format!("tool calls are denied until this ontology pack loads: {error}"),
            (None, Some(error)) => format!("enforcing the ontology, without this edit: {error}"),
            (None, None) => "enforcing the ontology".to_owned(),
        }
    }

    /// Returns the rules to inject. `prompts` says whether the host shows a prompt.
    pub fn pre_task(&self, request: &PreTask, prompts: bool) -> Option<String> {
        let Some(switches) = self.config.switches(request.mode.as_deref().unwrap_or("agent")) else {
            self.tasks.lock().insert(request.task.clone(), None);
            return None;
        };
        if !request.tools.is_empty() {
            self.offer_checked.call_once(|| self.check_offer(&request.tools));
        }
        let succeeded = request.conversation.as_ref().map(|conversation| self.so_far(&request.scope, conversation));
        let mut task = self.guarded(succeeded.unwrap_or_default());
        (task.scope, task.briefs) = (Some(request.scope.clone()), switches.inject && prompts);
        task.conduct.hear(&request.query);
        let rules = task.brief();
        self.tasks.lock().insert(request.task.clone(), Some(Arc::new(Mutex::new(task))));
        rules
    }

    pub fn user_turn(&self, turn: &UserTurn) -> Option<String> {
        self.with_task(&turn.task, |task| {
            task.conduct.hear(&turn.text);
            task.brief()
        })?
    }

    pub fn pre_tool(&self, call: &PreTool) -> Ruling {
        self.with_task(&call.task, |task| task.conduct.check_call(call)).unwrap_or_default()
    }

    /// The note on a result: its number, and the rules of a workflow that the call has started.
    pub fn post_tool(&self, result: &PostTool) -> Option<String> {
        self.with_task(&result.task, |task| {
            let (number, rules) = (task.conduct.record(result), task.brief());
            number.into_iter().chain(rules).reduce(|number, rules| number + "\n" + &rules)
        })?
    }

    /// Waits for the review, if there is one. Other tasks go on meanwhile.
    pub fn pre_answer(&self, answer: &PreAnswer) -> Ruling {
        let rule = |task: &mut Guarded| {
            let digest = escalation::digest(answer);
            if let Some(ruling) = self.decision(task, &digest) {
                return ruling;
            }
            let mut ruling = match task.conduct.check_answer(answer) {
                Checked::Ruled(ruling) => ruling,
                Checked::ForReview(so_far, case) => {
                    let workspace = task.scope.as_ref().map_or("", |scope| &scope.workspace);
                    let votes = review::hold(&case, self.llm.as_ref(), self.bank.as_ref(), workspace);
                    task.conduct.reviewed(&answer.answer, so_far, votes)
                }
            };
            if !ruling.escalated.is_empty() && !task.escalated.contains_key(&digest) {
                self.escalate(task, answer, digest, &mut ruling);
            }
            ruling
        };
        self.with_task(&answer.task, rule).unwrap_or_default()
    }

    pub fn post_task(&self, id: &str) {
        self.tasks.lock().items.remove(id);
    }

    /// Loads edited packs and checks the assets against them now, and not at the watch's next look.
    pub fn flush(&self) {
        self.watch.look();
    }

    /// A task that was never announced is guarded all the same.
    fn with_task<R>(&self, id: &str, hook: impl FnOnce(&mut Guarded) -> R) -> Option<R> {
        let new = || Some(Arc::new(Mutex::new(self.guarded(Succeeded::default()))));
        let mut tasks = self.tasks.lock();
        let task = match tasks.get(id) {
            Some(task) => task,
            // Calls outside any task may be anyone's, so none is another's prerequisite.
            None if id.is_empty() => new(),
            None => tasks.insert(id.to_owned(), new()),
        }?;
        drop(tasks);
        let mut task = task.lock();
        task.conduct.follow(self.packs.current());
        Some(hook(&mut task))
    }

    /// What has succeeded in a conversation's earlier tasks.
    fn so_far(&self, scope: &Scope, conversation: &str) -> Succeeded {
        let (mut known, key) = (self.conversations.lock(), (scope.clone(), conversation.to_owned()));
        let succeeded = known.get(&key).unwrap_or_else(|| known.insert(key, Succeeded::default()));
        drop(known);
        self.bank.iter().fold(succeeded, |succeeded, bank| succeeded.noted_in(bank, scope, conversation))
    }

    fn guarded(&self, succeeded: Succeeded) -> Guarded {
        let conduct = Conduct::new(self.packs.current(), succeeded, self.masker.clone());
        Guarded { conduct, scope: None, briefs: false, escalated: FxHashMap::default() }
    }

    /// What has become of this very answer, if it was escalated before.
    fn decision(&self, task: &Guarded, digest: &str) -> Option<Ruling> {
        let id = task.escalated.get(digest);
        // Ids are used again, so only a task that has ended may ask about an earlier task's answer.
        if id.is_none() && task.scope.is_some() {
            return None;
        }
        let (bank, digest) = (self.bank.clone()?, digest.to_owned());
        let look_up = move || bank.read(|ledger| escalation::latest(ledger, &digest));
        let found = self.look_ups.run(Instant::now() + LOOK_UP, look_up).ok()?.ok()??;
        id.is_none_or(|id| *id == found.id).then(|| found.ruling())
    }

    fn escalate(&self, task: &mut Guarded, answer: &PreAnswer, digest: String, ruling: &mut Ruling) {
        /// An agent that keeps rewording a held answer must not bury a person in them.
        const MOST_PER_TASK: usize = 8;
        if task.escalated.len() >= MOST_PER_TASK {
            return;
        }
        let scope = task.scope.clone().unwrap_or_default();
        let held = Escalation::new(&answer.task, scope, &digest, task.conduct.case(answer), ruling.escalated.clone());
        let id = held.id.clone();
        match self.bank.as_ref().map(|bank| bank.spool.append(&Entry::Escalation(held))) {
            Some(Ok(_)) => drop(task.escalated.insert(digest, id)),
            _ => {
                ruling.advice.message += "\nIt could not be stored for the console, so a person must be asked directly."
            }
        }
    }

    /// A misspelt tool switches its rule off. Hosts often offer only some of their tools, so this denies nothing.
    fn check_offer(&self, tools: &[String]) {
        for rules in self.packs.current().packs() {
            if let Some(finding) = unresolved_tools(&rules.pack, tools).iter().find(|it| it.is_error()) {
                let pack = &rules.pack.pack_id;
                tracing::warn!("ontology pack {pack}: {finding} (`allow_unresolved_tools` says that this is meant)");
            }
        }
    }
}

impl Guarded {
    fn brief(&mut self) -> Option<String> {
        self.briefs.then(|| self.conduct.brief())?
    }
}

/// A map that forgets what was used longest ago.
struct Recent<K, V> {
    items: FxHashMap<K, (u64, V)>,
    clock: u64,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { items: FxHashMap::default(), clock: 0 }
    }
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    fn get<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: std::borrow::Borrow<Q>,
    {
        let (used, value) = self.items.get_mut(key)?;
        self.clock += 1;
        *used = self.clock;
        Some(value.clone())
    }

    fn insert(&mut self, key: K, value: V) -> V {
        if self.items.len() >= MOST_REMEMBERED {
            let mut times: Vec<_> = self.items.values().map(|(used, _)| *used).collect();
            let oldest_kept = *times.select_nth_unstable(MOST_REMEMBERED / 8).1;
            self.items.retain(|_, (used, _)| *used >= oldest_kept);
        }
        self.clock += 1;
        self.items.insert(key, (self.clock, value.clone()));
        value
    }
}
