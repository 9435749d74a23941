//! A skill's check. Its text, a SKILL.md, is the truth: the check is what code reads in it, whoever wrote it.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Asset, Check, Kind, Playbook, terms, wording};
use crate::episode::call::Language;
use crate::episode::checkpoint::{Checkpoint, Fields};
use crate::episode::{Role, Step};
use crate::text::pattern;

/// The limits of the Agent Skills format.
pub const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_024;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FormError {
    #[error("a SKILL.md starts with its `name` and `description` between two lines of `---`")]
    NoFrontMatter,
    #[error("the front matter of the SKILL.md cannot be read: {0}")]
    FrontMatter(String),
    #[error(
        "the name {0:?} must be 1 to {LONGEST_NAME} lower-case letters and digits, with single hyphens between them"
    )]
    Name(String),
    #[error("the description must be 1 to {LONGEST_DESCRIPTION} characters, and say when the skill is used")]
    Description,
    #[error("a playbook starts with \"Playbook NAME: when it is used\", and has lines such as \"1. tool `search`\"")]
    Playbook,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// The terms of both, by which a request finds it.
    pub terms: Vec<u32>,
    /// The numbered steps that name a call. A skill that is all prose has none.
    pub steps: Vec<SkillStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkillStep {
    /// Its place among all numbered steps, from 1.
    pub number: usize,
    pub tool: String,
    /// As [`action`] gives it.
    pub action: String,
    pub is_required: bool,
    /// The arguments that are the same in every task.
    pub constants: Vec<(String, String)>,
    pub checkpoints: Vec<Checkpoint>,
    /// Its lines in the text.
    pub lines: Range<usize>,
}

/// What a step does, as a skill names it. A statement's verb says too little without its table.
pub fn action(step: &Step) -> Cow<'_, str> {
    let call = (step.language == Language::Sql).then(|| step.call());
    match call.iter().flat_map(|call| &call.mentions).find(|mention| mention.role() == Role::Table) {
        Some(table) => format!("{} {}", step.action, table.name.to_lowercase()).into(),
        None => step.action.as_str().into(),
    }
}

/// The front matter of a SKILL.md, and its body.
pub fn parts(text: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"(?s)\A---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\z)(.*)").captures(text)?;
    let (_, [front, body]) = found.extract();
    Some((front, body))
}

pub fn check_name(name: &str) -> Result<(), FormError> {
    let is_valid = name.len() <= LONGEST_NAME && pattern!(r"\A[a-z0-9]+(?:-[a-z0-9]+)*\z").is_match(name);
    if is_valid { Ok(()) } else { Err(FormError::Name(name.to_owned())) }
}

/// The terms that say what a procedure is for, without the words that every description has.
pub fn purpose_terms(name: &str, description: &str) -> Vec<u32> {
    let usual = terms::of_request("skill playbook request mentions user asks wants task");
    let mut terms = terms::of_request(&format!("{name} {description}"));
    terms.retain(|term| !usual.contains(term));
    terms
}

impl Skill {
    pub fn read(text: &str) -> Result<Self, FormError> {
        #[derive(Deserialize)]
        struct Front {
            name: String,
            description: String,
        }
        let (front, _) = parts(text).ok_or(FormError::NoFrontMatter)?;
        let Front { name, description } =
            serde_saphyr::from_str(front).map_err(|error| FormError::FrontMatter(error.to_string()))?;
        check_name(&name)?;
        if !(1..=LONGEST_DESCRIPTION).contains(&description.trim().chars().count()) {
            return Err(FormError::Description);
        }
        let lines: Vec<&str> = text.lines().collect();
        let steps = (1..).zip(numbered(&lines)).filter_map(|(number, span)| SkillStep::read(number, &lines, span));
        Ok(Self { terms: purpose_terms(&name, &description), steps: steps.collect(), name, description })
    }

    pub fn required(&self) -> impl Iterator<Item = &SkillStep> {
        self.steps.iter().filter(|step| step.is_required)
    }

    /// The first of its steps that a call carries out.
    pub fn step_of(&self, call: &Step) -> Option<&SkillStep> {
        let action = action(call);
        self.steps.iter().find(|step| step.action == action)
    }

    /// Whether a run made every required call, with success.
    pub fn is_followed_by(&self, run: &[Step]) -> bool {
        self.required().next().is_some() && self.required().all(|step| step.is_done_in(run))
    }

    /// The required steps that come before `step` and that a run has not done.
    pub fn skipped<'a>(&'a self, step: &'a SkillStep, run: &'a [Step]) -> impl Iterator<Item = &'a SkillStep> {
        self.required().filter(move |earlier| earlier.number < step.number && !earlier.is_done_in(run))
    }

    /// Whether a host that offers these tools can follow it. One that names none has not said.
    pub fn can_run_with(&self, offered: &[String]) -> bool {
        offered.is_empty() || self.required().all(|step| offered.contains(&step.tool))
    }
}

/// The lines of each item of the numbered lists, outside code blocks.
pub fn numbered(lines: &[&str]) -> Vec<Range<usize>> {
    let (mut items, mut is_code) = (Vec::<Range<usize>>::new(), false);
    for (at, line) in lines.iter().enumerate() {
        is_code ^= line.starts_with("```");
        match items.last_mut() {
            _ if !is_code && pattern!(r"\A[0-9]+[.)]\s").is_match(line) => items.push(at..at + 1),
            Some(item) if item.end == at && line.starts_with([' ', '\t']) => item.end += 1,
            _ => {}
        }
    }
    items
}

impl SkillStep {
    fn read(number: usize, lines: &[&str], span: Range<usize>) -> Option<Self> {
        let (first, item) = (lines[span.start], lines[span.clone()].join("\n"));
        let call = pattern!(
            r"(?i)(?:\b(?:call|invoke) (?:the )?(?:tool )?|调用 ?)`([^`\s]+)`|\brun `([^`]+)` with the tool `([^`]+)`"
        )
        .captures(first)?;
        let (action, tool) = (call.get(1).or(call.get(2))?, call.get(1).or(call.get(3))?);
        let opening = &first[..call.get(0)?.start()];
        let constants = pattern!(r"`([^`\s]+)` set to `([^`]*)`").captures_iter(first);
        let checkpoints = pattern!(r"(?i)(?:checkpoint|检查点)\W*?[:：](.*)").captures_iter(&item);
        Some(Self {
            number,
            tool: tool.as_str().to_owned(),
            action: action.as_str().to_owned(),
            is_required: !pattern!(r"(?i)\b(?:if|when|unless|otherwise|optional(?:ly)?|not|never|don't)\b|如果|不要")
                .is_match(opening),
            constants: constants.map(|found| (found[1].to_owned(), found[2].to_owned())).collect(),
            checkpoints: checkpoints.flat_map(|found| Checkpoint::read(&found[1])).collect(),
            lines: span,
        })
    }

    pub fn is(&self, call: &Step) -> bool {
        self.action.starts_with(&call.action) && self.action == action(call)
    }

    pub fn is_done_in(&self, run: &[Step]) -> bool {
        run.iter().any(|call| call.succeeded() && self.is(call))
    }

    /// The checkpoints that a result does not meet. A list with nothing in it has no fields to miss.
    pub fn unmet(&self, output: &str) -> Vec<Checkpoint> {
        if self.checkpoints.is_empty() || (!self.is_required && output.trim() == "[]") {
            return Vec::new();
        }
        let fields = Fields::read(output);
        self.checkpoints.iter().filter(|checkpoint| !checkpoint.holds(&fields)).cloned().collect()
    }

    pub fn label(&self) -> String {
        format!("step {} ({})", self.number, wording::name(&self.action))
    }
}

impl Checkpoint {
    /// The checkpoints in a sentence, as [`Checkpoint::sentence`] or a person writes one.
    pub fn read(sentence: &str) -> Vec<Self> {
        let found = pattern!(r"`([^`\s]+)`(?: (?:is|=) `([^`]+)`)?").captures_iter(sentence);
        found
            .map(|it| Self { field: it[1].to_owned(), value: it.get(2).map(|value| value.as_str().to_owned()) })
            .collect()
    }

    pub fn sentence(checkpoints: &[Self]) -> String {
        let has = checkpoints.iter().filter(|each| each.value.is_none()).map(|each| wording::code(&each.field));
        let has = Some(has.collect::<Vec<_>>().join(", ")).filter(|has| !has.is_empty());
        let is =
            |each: &Self| Some(format!("{} is {}", wording::code(&each.field), wording::code(each.value.as_ref()?)));
        let parts: Vec<_> = has
            .map(|has| format!("the result has {has}"))
            .into_iter()
            .chain(checkpoints.iter().filter_map(is))
            .collect();
        if parts.is_empty() { "it succeeds".to_owned() } else { parts.join(", and ") }
    }
}

impl Asset {
    pub fn skill(&self) -> Option<&Skill> {
        if let Some(Check::Skill(skill)) = &self.check { Some(skill) } else { None }
    }

    pub fn playbook(&self) -> Option<&Playbook> {
        if let Some(Check::Playbook(playbook)) = &self.check { Some(playbook) } else { None }
    }

    /// The name of a skill or a playbook.
    pub fn name(&self) -> Option<&str> {
        self.skill().map(|skill| skill.name.as_str()).or(self.playbook().map(|playbook| playbook.name.as_str()))
    }

    /// The asset with the check that its text now says. FACTs and TIPs stay as they are.
    pub fn reread(self) -> Result<Self, FormError> {
        let check = match self.kind {
            Kind::Skill => Check::Skill(Skill::read(&self.text)?),
            Kind::Playbook => {
                let unlisted = self.playbook().map(|old| old.unlisted.clone()).unwrap_or_default();
                Check::Playbook(Playbook { unlisted, ..Playbook::read(&self.text)? })
            }
            Kind::Fact | Kind::Tip => return Ok(self),
        };
        Ok(Self { check: Some(check), ..self })
    }
}
