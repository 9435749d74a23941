//! The ontology's side of each hook. It needs no bank, and treats a task that is held out like any other.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lru::LruCache;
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
const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();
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
    tasks: Mutex<LruCache<String, Arc<Mutex<Guarded>>>>,
    conversations: Mutex<LruCache<(Scope, String), Succeeded>>,
    offer_checked: std::sync::Once,
}

struct Guarded {
    conduct: Conduct,
    /// Absent if the host never announced the task, or has ended it.
    scope: Option<Scope>,
    /// In a mode that is off, the rules on calls hold, and every other hook is neutral.
    is_mode_off: bool,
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
            tasks: Mutex::new(LruCache::sparse(MOST_REMEMBERED)),
            conversations: Mutex::new(LruCache::sparse(MOST_REMEMBERED)),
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
        let switches = self.config.switches(request.mode.as_deref().unwrap_or("agent"));
        if switches.is_some() && !request.tools.is_empty() {
            self.offer_checked.call_once(|| self.check_offer(&request.tools));
        }
        let succeeded = request.conversation.as_ref().map(|conversation| self.so_far(&request.scope, conversation));
        let mut task = self.guarded(succeeded.unwrap_or_default());
        (task.scope, task.is_mode_off) = (Some(request.scope.clone()), switches.is_none());
        task.briefs = prompts && switches.is_some_and(|switches| switches.inject);
        task.conduct.hear(&request.query);
        let rules = task.brief();
        self.tasks.lock().put(request.task.clone(), Arc::new(Mutex::new(task)));
        rules
    }

    pub fn user_turn(&self, turn: &UserTurn) -> Option<String> {
        self.with_task(&turn.task, |task| {
            task.conduct.hear(&turn.text);
            task.brief()
        })
    }

    pub fn pre_tool(&self, call: &PreTool) -> Ruling {
        self.with_task(&call.task, |task| task.conduct.check_call(call))
    }

    /// The note on a result: its number, and the rules of a workflow that the call has started.
    pub fn post_tool(&self, result: &PostTool) -> Option<String> {
        self.with_task(&result.task, |task| {
            let number = task.conduct.record(result).filter(|_| !task.is_mode_off);
            number.into_iter().chain(task.brief()).reduce(|number, rules| number + "\n" + &rules)
        })
    }

    /// Waits for the review, if there is one. Other tasks go on meanwhile.
    pub fn pre_answer(&self, answer: &PreAnswer) -> Ruling {
        let rule = |task: &mut Guarded| {
            if task.is_mode_off {
                return Ruling::default();
            }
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
        self.with_task(&answer.task, rule)
    }

    pub fn post_task(&self, id: &str) {
        self.tasks.lock().pop(id);
    }

    /// Loads edited packs and checks the assets against them now, and not at the watch's next look.
    pub fn flush(&self) {
        self.watch.look();
    }

    /// A task that was never announced is guarded all the same.
    fn with_task<R>(&self, id: &str, hook: impl FnOnce(&mut Guarded) -> R) -> R {
        let new = || Arc::new(Mutex::new(self.guarded(Succeeded::default())));
        // Calls outside any task may be anyone's, so none is another's prerequisite.
        let task = if id.is_empty() { new() } else { self.tasks.lock().get_or_insert_ref(id, new).clone() };
        let mut task = task.lock();
        task.conduct.follow(self.packs.current());
        hook(&mut task)
    }

    /// What has succeeded in a conversation's earlier tasks.
    fn so_far(&self, scope: &Scope, conversation: &str) -> Succeeded {
        let key = (scope.clone(), conversation.to_owned());
        let succeeded = self.conversations.lock().get_or_insert(key, Succeeded::default).clone();
        self.bank.iter().fold(succeeded, |succeeded, bank| succeeded.noted_in(bank, scope, conversation))
    }

    fn guarded(&self, succeeded: Succeeded) -> Guarded {
        let conduct = Conduct::new(self.packs.current(), succeeded, self.masker.clone());
        Guarded { conduct, scope: None, is_mode_off: false, briefs: false, escalated: FxHashMap::default() }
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
