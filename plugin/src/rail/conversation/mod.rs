//! The rail for a host that keeps every prompt in one growing transcript, and has no process of its own to hold tasks.
//!
//! A task runs from a prompt to the answer or the next prompt, under its conversation's id. Nothing is told twice, what
//! has since proved wrong is taken back, and another process can take a conversation up at any point.

mod checkout;
pub mod evidence;
mod site;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use ttse_host_api::{Advice, Host, PostTask, PostTool, PreAnswer, PreTask, PreTool, Scope, Verdict};

use super::Rail;
use super::guarding::joined;
use crate::asset::terms::REQUEST_BYTES;
use crate::clock::Time;
use crate::config::Config;
use crate::conversation::{self, Conversation, IDLE};
use crate::episode::Episode;
use crate::episode::secret::Masker;
use crate::text::digest;
use crate::verify::Task;
pub use checkout::Checkout;
pub use evidence::Ending;
pub use site::Site;

/// How long a prompt waits for what other processes have just committed, such as a person's `disable`.
const CATCHING_UP: Duration = Duration::from_millis(100);
/// More tools than any host has.
const MOST_TOOLS: usize = 2_048;

/// Conversations over one rail. The ontology judges each call as it was made. Experience reads its *evidence*: the same
/// call without file contents, and with paths that are the same in every checkout.
pub struct Conversations {
    rail: Rail,
    masker: Masker,
    known: Mutex<FxHashMap<String, Arc<Mutex<Option<Conversation>>>>>,
}

impl Conversations {
    pub fn open(config: Config) -> Self {
        let masker = Masker::new(&config.redact);
        let rail = Rail::open(config, Host::default());
        rail.with_experience(|experience, _| match conversation::sweep(&experience.bank, Time::now()) {
            Ok(()) => experience.learner.wake(),
            Err(error) => experience.learner.complain(&error),
        });
        Self { rail, masker, known: Mutex::default() }
    }

    pub fn rail(&self) -> &Rail {
        &self.rail
    }

    /// Begins a task, and returns what is new to its conversation.
    pub fn prompt(&self, id: &str, scope: Scope, text: &str) -> Option<String> {
        self.with(id, |conversation| {
            self.close(conversation, None);
            let request = task(id, scope, text);
            let rules = self.rail.guard.run(|guard| guard.pre_task(&request, true));
            let rules = rules.filter(|rules| conversation.rules.replace(digest(rules)) != Some(digest(rules)));
            // Only the guard needs the words again, for the workflows that they start.
            let kept = if self.rail.guard.is_asked_for() { REQUEST_BYTES } else { 0 };
            let query = self.masker.excerpt(text, kept, &mut Default::default());
            (conversation.task, conversation.is_open) = (PreTask { query, ..request.clone() }, true);
            let experience = self.rail.with_experience(|experience, abilities| {
                experience.learner.load(&request.scope.workspace, CATCHING_UP);
                let (mut taken_back, mut workspace) = (None, None);
                let recall = experience.begin(request, abilities, |task| {
                    task.follow_on(&conversation.actions);
                    if task.gives.prompts {
                        taken_back = conversation.told.take_back(&task.workspace, &task.episode.scope);
                        task.told(&conversation.told.known(&task.episode.scope));
                        workspace = Some(task.workspace.clone());
                    }
                });
                workspace.iter().for_each(|workspace| conversation.told.add(workspace, &recall.items));
                joined(taken_back, Some(recall.prompt))
            });
            joined(rules, experience)
        })
    }

    /// The workspace of the task that a call belongs to. If none is open, as when hooks were added in mid-turn, one
    /// begins in `scope`.
    pub fn workspace(&self, id: &str, scope: Scope) -> String {
        self.with(id, |conversation| {
            if !conversation.is_open {
                (conversation.task, conversation.is_open) = (task(id, scope, &conversation.task.query), true);
                self.rail.guard.run(|guard| guard.pre_task(&conversation.task, false));
            }
            // The rail closes a task that is idle, and yet it may go on.
            if self.running(id, |_, _| Some(())).is_none() {
                self.begin_silently(conversation, None);
            }
            conversation.task.scope.workspace.clone()
        })
    }

    pub fn pre_tool(&self, call: &PreTool, site: &Site) -> Advice {
        self.rail.pre_tool_at(call, Some(site))
    }

    pub fn post_tool(&self, result: PostTool, ending: Ending, site: &Site) -> Option<String> {
        let result = &PostTool { error: evidence::has_failed(&result, ending), ..result };
        self.with(&result.task, |conversation| {
            if !result.error && self.rail.guard.is_asked_for() && conversation.tools.len() < MOST_TOOLS {
                conversation.tools.insert(result.tool.clone());
            }
            match ending {
                Ending::Unfinished => self.rail.guard.run(|guard| guard.post_tool(result)),
                Ending::Stated | Ending::Unstated => self.rail.post_tool_at(result, Some(site)),
            }
        })
    }

    /// Ends the task, unless the ontology denies its answer: then the agent is to go on, for the reason returned.
    pub fn answer(&self, id: &str, answer: Option<String>, may_go_on: bool) -> Option<String> {
        self.with(id, |conversation| {
            let asked =
                PreAnswer { task: id.into(), answer: answer.clone().unwrap_or_default(), ..PreAnswer::default() };
            let advice = if conversation.is_open { self.rail.pre_answer(&asked) } else { Advice::default() };
            if advice.verdict == Verdict::Deny && may_go_on {
                return Some(advice.message);
            }
            self.close(conversation, answer);
            None
        })
    }

    /// Ends the task without an answer. The conversation may still be resumed.
    pub fn end(&self, id: &str) {
        self.with(id, |conversation| self.close(conversation, None));
    }

    /// The transcript was compacted or cleared, so anything may be told again.
    pub fn forget_told(&self, id: &str) {
        self.with(id, |conversation| (conversation.told, conversation.rules) = Default::default());
    }

    /// Puts a conversation on disk as it now stands. Call it after replying, where the host does not wait for it.
    pub fn save(&self, id: &str) {
        self.with(id, |conversation| {
            self.rail.with_experience(|experience, _| {
                if !conversation.task.task.is_empty() {
                    conversation.episode = self.running(id, |task, evolves| evolves.then(|| task.episode.clone()));
                    let outcome = conversation::save(&experience.bank, conversation);
                    conversation.episode = None;
                    outcome.unwrap_or_else(|error| experience.learner.complain(&error));
                }
            })
        });
    }

    /// Learns what has ended, and leaves the open tasks, as last saved, to the next process.
    pub fn suspend(self) {
        for id in self.known.lock().keys() {
            self.rail.with_experience(|experience, _| experience.with_task(id, |running| running.evolves = false));
        }
        self.rail.finish();
    }

    fn with<R>(&self, id: &str, work: impl FnOnce(&mut Conversation) -> R) -> R {
        let now = Time::now();
        let mut known = self.known.lock();
        if !known.contains_key(id) {
            // Those that have long been silent are on disk.
            let is_idle = |known: &Option<Conversation>| known.as_ref().is_some_and(|it| now.since(it.heard_at) > IDLE);
            known.retain(|_, slot| !slot.try_lock().is_some_and(|known| is_idle(&known)));
        }
        let slot = known.entry(id.to_owned()).or_default().clone();
        drop(known);
        let mut slot = slot.lock();
        let conversation = slot.get_or_insert_with(|| self.restore(id));
        conversation.heard_at = now;
        work(conversation)
    }

    fn restore(&self, id: &str) -> Conversation {
        let Some(mut conversation) = self.rail.bank().and_then(|bank| conversation::load(bank, id)) else {
            return Conversation::default();
        };
        // To the guard, the tools that succeeded are an earlier task of the conversation.
        self.rail.guard.run(|guard| {
            guard.pre_task(&conversation.task, false);
            for tool in &conversation.tools {
                guard.post_tool(&PostTool { task: id.into(), tool: tool.clone(), ..PostTool::default() });
            }
            if !conversation.is_open {
                guard.post_task(id);
            }
        });
        if let Some(episode) = conversation.episode.take() {
            self.begin_silently(&conversation, Some(episode));
            // The ledger may have it already, closed as idle, and takes an episode only once.
            if Time::now().since(conversation.heard_at) > IDLE {
                let end = PostTask { task: id.into(), ..PostTask::default() };
                self.rail.with_experience(|experience, _| experience.post_task(end));
            }
        }
        conversation
    }

    /// Begins a task where there is no prompt to add anything to.
    fn begin_silently(&self, conversation: &Conversation, episode: Option<Episode>) {
        let mut prompts = false;
        self.rail.with_experience(|experience, abilities| {
            experience.begin(conversation.task.clone(), abilities, |task| {
                prompts = std::mem::take(&mut task.gives.prompts);
                task.follow_on(&conversation.actions);
                episode.into_iter().for_each(|episode| task.resume(episode));
            })
        });
        self.running(&conversation.task.task, |task, _| task.gives.prompts = prompts);
    }

    fn close(&self, conversation: &mut Conversation, answer: Option<String>) {
        if std::mem::take(&mut conversation.is_open) {
            let id = conversation.task.task.clone();
            self.running(&id, |task, _| conversation.actions = task.actions());
            self.rail.post_task(PostTask { task: id, answer, ..PostTask::default() });
        }
    }

    /// Runs `work` on a running task and on whether it is learned from.
    fn running<R: Default>(&self, id: &str, work: impl FnOnce(&mut Task, bool) -> R) -> R {
        self.rail.with_experience(|experience, _| experience.with_task(id, |it| work(&mut it.task, it.evolves)))
    }
}

fn task(id: &str, scope: Scope, query: &str) -> PreTask {
    PreTask { task: id.into(), conversation: Some(id.into()), query: query.into(), scope, ..PreTask::default() }
}
