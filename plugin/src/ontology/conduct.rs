//! One task's standing under the ontology: its active workflows, what has succeeded, and what it has been told.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use ttse_host_api::{CallKind, PostTool, PreAnswer, PreTool, Verdict};

use super::briefing::{self, Told};
use super::pack::ReviewLevel;
use super::review::{Case, Choice, Source, Vote, tally};
use super::rules::{Rules, Workflows, argument_faults, arguments, fold};
use super::ruling::{Denials, Pressure, Ruling};
use super::{Ontology, answer, claims};

/// How much of the user's words is kept, to find concepts and the triggers of an edited pack in.
const MAX_SAID_BYTES: usize = 32 << 10;
/// Reviewers see the latest results, as many as a small model's context holds.
const MAX_SOURCES: usize = 24;
/// Far more tools than any host offers. A host that makes up names cannot grow a task without bound.
const MAX_TOOLS: usize = 10_000;

const AWAITS_A_PERSON: &str = "This answer is held, and awaits a person's decision. Do not send it.";

/// The tools that have succeeded in a task, or in the tasks of a conversation.
#[derive(Debug, Clone, Default)]
pub struct Succeeded(Arc<Mutex<FxHashSet<String>>>);

impl Succeeded {
    fn has(&self, tool: &str) -> bool {
        self.0.lock().contains(tool)
    }

    fn add(&self, tool: &str) {
        let mut tools = self.0.lock();
        if !tools.contains(tool) && tools.len() < MAX_TOOLS {
            tools.insert(tool.to_owned());
        }
    }
}

/// What the guard knows of one task.
#[derive(Debug)]
pub struct Conduct {
    ontology: Arc<Ontology>,
    /// One for each of the ontology's files.
    standings: Vec<Standing>,
    said: String,
    used: FxHashSet<(CallKind, String)>,
    succeeded: Succeeded,
    /// Whether each call succeeded, in the order of the results.
    results: Vec<bool>,
    sources: VecDeque<Source>,
    denials: Denials,
    review: Review,
}

#[derive(Debug, Default)]
struct Standing {
    active: Workflows,
    /// Whether there may be something to tell that has not been told.
    news: bool,
    told: Told,
}

/// How far the review of this turn's answer has come.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Review {
    #[default]
    Unseen,
    Revising,
    /// The answer with this hash needs no second review.
    Passed(blake3::Hash),
    Escalated,
}

/// What code makes of an answer.
#[derive(Debug)]
pub enum Checked {
    Ruled(Ruling),
    /// It stands if reviewers pass it: give their votes to [`Conduct::reviewed`].
    ForReview(Ruling, Case),
}

impl Conduct {
    pub fn new(ontology: Arc<Ontology>, succeeded: Succeeded) -> Self {
        Self {
            standings: ontology.files.iter().map(|_| Standing::default()).collect(),
            ontology,
            said: String::new(),
            used: FxHashSet::default(),
            succeeded,
            results: Vec::new(),
            sources: VecDeque::new(),
            denials: Denials::default(),
            review: Review::Unseen,
        }
    }

    /// Moves to the packs as they are now: a tightened rule binds running tasks too.
    pub fn follow(&mut self, ontology: Arc<Ontology>) {
        if Arc::ptr_eq(&self.ontology, &ontology) {
            return;
        }
        let old = std::mem::replace(&mut self.ontology, ontology);
        for ((standing, file), old) in self.standings.iter_mut().zip(&self.ontology.files).zip(&old.files) {
            let Some(rules) = &file.rules else { continue };
            let was: Vec<_> = old.rules.iter().flat_map(|it| it.workflows(&standing.active)).map(|it| &it.id).collect();
            let mut active = rules.triggered_by(&self.said);
            active.extend(rules.pack.workflows.iter().enumerate().filter(|it| was.contains(&&it.1.id)).map(|it| it.0));
            active.extend(self.used.iter().flat_map(|(kind, name)| rules.started_by(*kind, name, &[])));
            standing.active = active;
            standing.news = true;
        }
    }

    /// Takes in a message of the user. The answer to it is reviewed afresh.
    pub fn hear(&mut self, text: &str) {
        let folded = fold(text);
        for (rules, standing) in standings_mut(&self.ontology, &mut self.standings) {
            standing.active.extend(rules.triggered_by(&folded));
            standing.news = true;
        }
        let room = MAX_SAID_BYTES.saturating_sub(self.said.len() + 1);
        if room > 0 {
            self.said += &folded[..folded.floor_char_boundary(room)];
            self.said.push('\n');
        }
        self.review = Review::Unseen;
    }

    /// The rules and concepts that the agent has not been told yet.
    pub fn brief(&mut self) -> Option<String> {
        let standings = standings_mut(&self.ontology, &mut self.standings).filter(|(_, standing)| standing.news);
        let blocks: Vec<_> = standings
            .filter_map(|(rules, standing)| {
                standing.news = false;
                standing.told.brief(rules, &standing.active, &self.said)
            })
            .collect();
        (!blocks.is_empty()).then(|| blocks.join("\n"))
    }

    /// Rules on a call. A denied call is not used, so it starts no workflow.
    pub fn check_call(&mut self, call: &PreTool) -> Ruling {
        if let Some(cause) = self.ontology.unloaded() {
            let message = format!(
                "No tool may be called, because an ontology pack cannot be loaded: {cause}. A person must mend it."
            );
            return Ruling::new(Verdict::Deny, message);
        }
        let args = arguments(&call.args);
        let mut breaches = Vec::new();
        for (rules, standing) in self.standings() {
            let mut active = standing.active.clone();
            active.extend(rules.started_by(call.kind, &call.tool, &call.tags));
            let faults = |rule: &_, schema: &_| argument_faults(rule, schema, &args);
            breaches.extend(rules.check_call(&call.tool, &active, &|tool| self.succeeded.has(tool), faults));
        }
        let (ruling, _) = self.denials.rule(&self.ontology, "call", breaches);
        if !ruling.denies() {
            self.start_workflows(call.kind, &call.tool, &call.tags);
        }
        ruling
    }

    /// Takes in a result, and gives its number while citations are required. `excerpt` is what reviewers may see of it.
    pub fn record(&mut self, result: &PostTool, excerpt: impl FnOnce() -> String) -> Option<String> {
        self.results.push(!result.error);
        let source = self.results.len();
        if !result.error {
            self.succeeded.add(&result.tool);
            self.start_workflows(result.kind, &result.tool, &[]);
        }
        if self.ontology.packs().any(Rules::has_reviews) {
            if self.sources.len() == MAX_SOURCES {
                self.sources.pop_front();
            }
            let tool = result.tool.clone();
            self.sources.push_back(Source { source, tool, succeeded: !result.error, output: excerpt() });
        }
        let cites = |(rules, it): (&Rules, &Standing)| rules.on_answer(&it.active).any(|it| it.0.requires_citations);
        self.standings().any(cites).then(|| match result.error {
            false => format!("Cite this result as [source:{source}]."),
            true => format!("This was call {source}. It failed, so it cannot be cited."),
        })
    }

    /// Checks an answer as far as code can. `mask` makes text fit to send to a model.
    pub fn check_answer(&mut self, answer: &PreAnswer, mask: impl Fn(&str) -> String) -> Checked {
        let mut breaches = Vec::new();
        for (rules, standing) in self.standings() {
            let succeeded = |tool: &str| self.succeeded.has(tool);
            breaches.extend(answer::check(rules, &standing.active, &answer.answer, &succeeded, &self.results));
        }
        breaches.extend(claims::check(&self.ontology.packs().collect::<Vec<_>>(), &answer.claims));
        let (mut ruling, pressure) = self.denials.rule(&self.ontology, "answer", breaches);
        if pressure == Pressure::Stop {
            // An agent asks a person by answering, which is the very thing that is denied. So the guard asks for it.
            let enforced = ruling.breaches.iter().filter(|breach| breach.is_enforced());
            ruling.escalated = enforced.map(|breach| Vote::escalate(breach.to_string())).collect();
            ruling.advice.message += &format!("\n{AWAITS_A_PERSON}");
        }
        if ruling.denies() {
            return Checked::Ruled(ruling);
        }
        if let Some(cause) = self.ontology.unloaded() {
            // Its workflows are unknown. The agent can call no tool, and must be able to tell the user so.
            ruling.advice.verdict = Verdict::Warn;
            ruling.advice.message +=
                &format!("\nThis answer was not checked against a pack that cannot be loaded: {cause}");
            ruling.advice.message = ruling.advice.message.trim_start().to_owned();
        }
        let seats = self.standings().flat_map(|(rules, standing)| {
            rules.workflows(&standing.active).map(|flow| match flow.review_level {
                ReviewLevel::None => 0,
                ReviewLevel::Checkpoint => 1,
                ReviewLevel::Committee => rules.pack.config.committee_size,
            })
        });
        let seats = seats.max().unwrap_or(0);
        if seats == 0 || self.review == Review::Passed(blake3::hash(answer.answer.as_bytes())) {
            return Checked::Ruled(ruling);
        }
        if self.review == Review::Escalated {
            // Asking again until the votes fall well would get round the review.
            return Checked::Ruled(escalate(vec![Vote::escalate("an earlier answer to this message was escalated")]));
        }
        let rules = self.standings().flat_map(|(rules, it)| briefing::for_reviewers(rules, &it.active, &self.said));
        let case = Case {
            rules: rules.collect(),
            seats,
            request: String::new(),
            results: self.sources.iter().cloned().collect(),
            answer: mask(&answer.answer),
        };
        Checked::ForReview(ruling, case)
    }

    /// Rules on an answer by its reviewers' votes. It may be revised once.
    pub fn reviewed(&mut self, answer: &str, so_far: Ruling, votes: Vec<Vote>) -> Ruling {
        match tally(&votes) {
            Choice::Pass => {
                self.review = Review::Passed(blake3::hash(answer.as_bytes()));
                so_far
            }
            Choice::Revise if self.review != Review::Revising => {
                self.review = Review::Revising;
                Ruling::new(Verdict::Deny, format!("Revise this answer; you may do so once.{}", objections(&votes)))
            }
            Choice::Revise | Choice::Escalate => {
                self.review = Review::Escalated;
                escalate(votes)
            }
        }
    }

    fn standings(&self) -> impl Iterator<Item = (&Rules, &Standing)> {
        self.ontology.files.iter().zip(&self.standings).filter_map(|(file, it)| Some((file.rules.as_deref()?, it)))
    }

    fn start_workflows(&mut self, kind: CallKind, name: &str, tags: &[String]) {
        for (rules, standing) in standings_mut(&self.ontology, &mut self.standings) {
            rules.started_by(kind, name, tags).for_each(|flow| standing.news |= standing.active.insert(flow));
        }
        if self.used.len() < MAX_TOOLS {
            self.used.insert((kind, name.to_owned()));
        }
    }
}

fn standings_mut<'a>(
    ontology: &'a Ontology,
    standings: &'a mut [Standing],
) -> impl Iterator<Item = (&'a Rules, &'a mut Standing)> {
    ontology.files.iter().zip(standings).filter_map(|(file, standing)| Some((file.rules.as_deref()?, standing)))
}

fn escalate(votes: Vec<Vote>) -> Ruling {
    let ruling = Ruling::new(Verdict::Deny, format!("{AWAITS_A_PERSON}{}", objections(&votes)));
    Ruling { escalated: votes, ..ruling }
}

/// Reviewers have read tools' text, so their words are quoted.
fn objections(votes: &[Vote]) -> String {
    let mut reasons: Vec<_> = votes.iter().filter(|it| it.vote != Choice::Pass).map(|it| &it.reason).collect();
    reasons.sort();
    reasons.dedup();
    reasons.into_iter().map(|reason| format!("\n- Review: {}", serde_json::Value::from(reason.as_str()))).collect()
}
