//! One task's standing under the ontology: its active workflows, what has succeeded, and what it has been told.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use ttse_host_api::{CallKind, PostTool, PreAnswer, PreTool, Verdict};

use super::briefing::{self, Told};
use super::pack::ReviewLevel;
use super::review::{Case, Choice, Source, Vote, tally};
use super::rules::{Rules, Workflows, argument_faults, arguments, fold};
use super::ruling::{AWAITS_A_PERSON, Denials, Pressure, Ruling};
use super::succeeded::{MAX_NAME_BYTES, MAX_TOOLS, Succeeded};
use super::{Ontology, answer, claims};
use crate::episode::secret::{Masker, Met};
use crate::text::head;

/// How much of the user's words is kept, for reviewers, and to find concepts and an edited pack's triggers in.
const MAX_SAID_BYTES: usize = 8 << 10;
/// Reviewers see the start of the latest results, as much as a small model's context holds.
const MAX_SOURCES: usize = 16;
const SOURCE_BYTES: usize = 1_500;
/// Far above any answer that a person would read. A longer one is reviewed by a person, not by its start.
const MAX_REVIEWED_BYTES: usize = 64 << 10;

/// What the guard knows of one task.
pub struct Conduct {
    ontology: Arc<Ontology>,
    /// One for each of the ontology's files.
    standings: Vec<Standing>,
    masker: Arc<Masker>,
    secrets: Met,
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
    pub fn new(ontology: Arc<Ontology>, succeeded: Succeeded, masker: Arc<Masker>) -> Self {
        Self {
            standings: ontology.files.iter().map(|_| Standing::default()).collect(),
            ontology,
            masker,
            secrets: Met::default(),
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
            let mut active = rules.triggered_by(&fold(&self.said));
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
        self.said += &self.masker.excerpt(text, MAX_SAID_BYTES / 2, &mut self.secrets);
        self.said.push('\n');
        if self.said.len() > MAX_SAID_BYTES {
            // The request says what the task is, and the latest message what is being answered.
            let half = MAX_SAID_BYTES / 2;
            self.said.drain(self.said.floor_char_boundary(half)..self.said.ceil_char_boundary(self.said.len() - half));
        }
        self.review = Review::Unseen;
    }

    /// The rules and concepts that the agent has not been told yet.
    pub fn brief(&mut self) -> Option<String> {
        let standings =
            standings_mut(&self.ontology, &mut self.standings).filter(|(_, it)| it.news && !it.active.is_empty());
        let blocks: Vec<_> = standings
            .filter_map(|(rules, standing)| {
                standing.news = false;
                standing.told.brief(rules, &standing.active, &fold(&self.said))
            })
            .collect();
        (!blocks.is_empty()).then(|| blocks.join("\n"))
    }

    /// Rules on a call. A denied call is not used, so it starts no workflow.
    pub fn check_call(&mut self, call: &PreTool) -> Ruling {
        if let Some(cause) = self.ontology.unloaded() {
            return Ruling::unchecked(&format!("a pack has never loaded. {cause}"));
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

    /// Takes in a result, and gives its number while citations are required.
    pub fn record(&mut self, result: &PostTool) -> Option<String> {
        self.results.push(!result.error);
        let source = self.results.len();
        if !result.error {
            self.succeeded.add(&result.tool, || self.ontology.packs().any(|rules| rules.waits_for(&result.tool)));
            self.start_workflows(result.kind, &result.tool, &[]);
        }
        if self.ontology.packs().any(Rules::has_reviews) {
            if self.sources.len() == MAX_SOURCES {
                self.sources.pop_front();
            }
            let tool = head(&result.tool, MAX_NAME_BYTES).to_owned();
            let output = self.masker.excerpt(&result.output, SOURCE_BYTES, &mut self.secrets);
            self.sources.push_back(Source { source, tool, succeeded: !result.error, output });
        }
        let cites = |(rules, it): (&Rules, &Standing)| rules.on_answer(&it.active).any(|it| it.0.requires_citations);
        self.standings().any(cites).then(|| match result.error {
            false => format!("Cite this result as [source:{source}]."),
            true => format!("This was call {source}. It failed, so it cannot be cited."),
        })
    }

    /// Checks an answer as far as code can.
    pub fn check_answer(&mut self, answer: &PreAnswer) -> Checked {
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
        let held = |why| Checked::Ruled(Ruling::held(vec![Vote::escalate(why)]));
        if self.seats() == 0 || self.review == Review::Passed(blake3::hash(answer.answer.as_bytes())) {
            Checked::Ruled(ruling)
        } else if self.review == Review::Escalated {
            // Asking again until the votes fall well would get round the review.
            held("an earlier answer to this message was escalated")
        } else if answer.answer.len() > MAX_REVIEWED_BYTES {
            held("it is too long for a model to review")
        } else {
            Checked::ForReview(ruling, self.case(answer))
        }
    }

    /// An answer as reviewers and people are shown it.
    pub fn case(&mut self, answer: &PreAnswer) -> Case {
        let said = fold(&self.said);
        let rules = self.standings().flat_map(|(rules, it)| briefing::for_reviewers(rules, &it.active, &said));
        Case {
            rules: rules.collect(),
            seats: self.seats(),
            request: self.said.trim_end().to_owned(),
            results: self.sources.iter().cloned().collect(),
            answer: self.masker.excerpt(&answer.answer, MAX_REVIEWED_BYTES, &mut self.secrets),
        }
    }

    /// How many reviewers the strictest active workflow asks for.
    fn seats(&self) -> usize {
        let seats = self.standings().flat_map(|(rules, standing)| {
            rules.workflows(&standing.active).map(|flow| match flow.review_level {
                ReviewLevel::None => 0,
                ReviewLevel::Checkpoint => 1,
                ReviewLevel::Committee => rules.pack.config.committee_size,
            })
        });
        seats.max().unwrap_or(0)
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
                Ruling::revise(&votes)
            }
            Choice::Revise | Choice::Escalate => {
                self.review = Review::Escalated;
                Ruling::held(votes)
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
            self.used.insert((kind, head(name, MAX_NAME_BYTES).to_owned()));
        }
    }
}

fn standings_mut<'a>(
    ontology: &'a Ontology,
    standings: &'a mut [Standing],
) -> impl Iterator<Item = (&'a Rules, &'a mut Standing)> {
    ontology.files.iter().zip(standings).filter_map(|(file, standing)| Some((file.rules.as_deref()?, standing)))
}
