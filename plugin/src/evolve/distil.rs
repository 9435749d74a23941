//! The skill engine: merges the runs of one kind into one procedure, and writes it as a SKILL.md.

use indexmap::{IndexMap, IndexSet};

use super::kinds::{self, NEARLY_ALL, OFTEN, Run, Sample, share};
use super::origins::{self, Arguments, Source};
use super::propose::Sketch;
use super::triggers;
use crate::asset::skill::{self, LONGEST_NAME};
use crate::asset::tip::WITNESSES_NEEDED;
use crate::asset::wording::{code, quoted};
use crate::asset::{Kind, wording};
use crate::episode::call::{self, Call, Effect, Language, shell, sql};
use crate::episode::checkpoint::{Checkpoint, Fields};
use crate::episode::{Step, record};
use crate::text::{digest, head, words};

/// A step that only some runs need is kept from this share up, if a later step uses its result.
const SOMETIMES: f64 = 0.15;
/// When all runs took one of so few paths, neither is wandering, and both are merged whole.
const FEW_PATHS: usize = 2;
/// A longer procedure is no longer one method, and crowds everything else out of a prompt.
const MOST_STEPS: usize = 12;
const MOST_CHECKED_FIELDS: usize = 3;
const MOST_FAILURES: usize = 4;
const LONGEST_EXAMPLE: usize = 200;

pub const FAILURES_HEADING: &str = "## Known failures";
const UNVERIFIED: &str = "Outcome unverified: too few of the runs behind this had a score.";

/// A skill for each kind of task among the runs.
pub fn skills<'r, 'a>(runs: &'r [Run<'a>]) -> Vec<Sketch<'r, 'a>> {
    let kinds = kinds::find(runs);
    let vocabularies: Vec<_> = kinds.iter().map(|(_, sample)| triggers::vocabulary(&sample.good)).collect();
    let sketch = |((goal, sample), own): ((&str, Sample<'r, 'a>), _)| {
        let others = runs.iter().filter(|run| !run.does(goal));
        let description = triggers::description(&title(goal), own, &vocabularies, others);
        Some(Sketch { kind: Kind::Skill, text: write(goal, &description, &sample)?, sample })
    };
    kinds.into_iter().zip(&vocabularies).filter_map(sketch).collect()
}

/// An action as a name that the Agent Skills format allows, with room for a suffix.
pub fn slug(action: &str) -> String {
    let parts: Vec<String> = words(action).filter(|word| word.is_ascii()).map(str::to_lowercase).collect();
    let name = head(&parts.join("-"), LONGEST_NAME - 20).trim_end_matches('-').to_owned();
    match action.is_ascii() && !name.is_empty() {
        true => name,
        false => format!("{}-{:08x}", if name.is_empty() { "task" } else { &name }, digest(action)),
    }
}

pub fn title(action: &str) -> String {
    let phrase = words(action).collect::<Vec<_>>().join(" ").to_lowercase();
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `None` if the runs share no more than their goal.
fn write(goal: &str, description: &str, sample: &Sample) -> Option<String> {
    let steps = steps(goal, &sample.good);
    if !(2..=MOST_STEPS).contains(&steps.len()) {
        return None;
    }
    let mut lines =
        vec![format!("---\nname: {}\ndescription: {}\n---\n\n# {}\n", slug(goal), quoted(description), title(goal))];
    lines.extend(sample.is_unverified.then(|| format!("{UNVERIFIED}\n")));
    lines.push("## Steps\n".to_owned());
    for (at, step) in steps.iter().enumerate() {
        lines.push(format!("{}. {}", at + 1, step.text(&steps[..at], &steps[at + 1..], &sample.good)));
    }
    let failures = known_failures(&steps, sample);
    lines.extend((!failures.is_empty()).then(|| format!("\n{FAILURES_HEADING}\n\n{}", failures.join("\n"))));
    Some(lines.join("\n"))
}

/// A step, as the runs agree on it.
pub struct Merged<'a> {
    action: &'a str,
    is_required: bool,
    arguments: Arguments,
    /// The look-up that the other runs made in its place.
    alternative: Option<&'a str>,
}

fn steps<'a>(goal: &str, runs: &[&'a Run]) -> Vec<Merged<'a>> {
    let paths: Vec<IndexSet<&str>> = runs.iter().map(|run| run.path()).collect();
    // The goal counts where it was last done: what a run looked up before it tried again came first.
    let place = |run: &Run, action: &str| {
        if action == goal { run.calls(action).next_back() } else { run.calls(action).next() }.map(|call| call.at)
    };
    let precedes = |a: &str, b: &str| {
        runs.iter().filter(|run| place(run, a).zip(place(run, b)).is_some_and(|(a, b)| a < b)).count()
    };
    let how_often = |action: &str| share(runs.iter().filter(|run| run.does(action)).count(), runs.len());
    let calls = |step: &Merged<'a>| runs.iter().flat_map(|run| run.calls(step.action)).collect::<Vec<_>>();
    let only_reads = |step: &Merged<'a>| calls(step).iter().all(|call| call.step.effect == Effect::Reads);
    let actions: IndexSet<&str> =
        paths.iter().flatten().copied().filter(|action| how_often(action) >= SOMETIMES).collect();
    let mut steps: Vec<Merged> =
        actions.iter().map(|action| Merged::of(action, how_often(action) >= NEARLY_ALL, runs)).collect();
    let has_few_paths = paths.iter().map(|path| path.as_slice()).collect::<IndexSet<_>>().len() <= FEW_PATHS;
    let is_kept = |step: &Merged<'a>| {
        let is_usual = |step: &Merged| how_often(step.action) >= OFTEN;
        let is_about_the_task = step.arguments.sources.values().any(|sources| !sources.is_empty());
        let supplies = |other: &Merged| !other.fields_from(step.action).is_empty();
        // Once the goal is reached, a look-up that nothing builds on is the start of another task.
        let comes_after = precedes(goal, step.action) > precedes(step.action, goal);
        if comes_after && only_reads(step) && !steps.iter().any(supplies) {
            return step.is_required;
        }
        step.is_required
            || (has_few_paths && calls(step).iter().any(|call| call.has_arguments()))
            || (is_usual(step) && is_about_the_task)
            // Nobody is told to change something because a few runs happened to.
            || (only_reads(step) && steps.iter().any(|other| is_usual(other) && supplies(other)))
    };
    let kept: Vec<&str> = steps.iter().filter(|step| is_kept(step)).map(|step| step.action).collect();
    steps.retain(|step| kept.contains(&step.action));
    // Two look-ups with the same arguments, of which every run makes just one, are one step.
    let is_alternative = |usual: &Merged<'a>, other: &Merged<'a>| {
        runs.iter().all(|run| run.does(usual.action) != run.does(other.action))
            && how_often(usual.action) >= how_often(other.action)
            && usual.arguments.sources.keys().eq(other.arguments.sources.keys())
            && only_reads(usual)
            && only_reads(other)
    };
    let mut pairs =
        (0..steps.len()).flat_map(|usual| (0..steps.len()).map(move |other| (usual, other))).collect::<Vec<_>>();
    pairs.retain(|(usual, other)| is_alternative(&steps[*usual], &steps[*other]));
    if let Some(&(usual, other)) = pairs.first() {
        steps[usual].alternative = Some(steps[other].action);
        steps.remove(other);
    }
    steps.sort_by_cached_key(|step| {
        let after = kept.iter().filter(|other| precedes(other, step.action) > precedes(step.action, other)).count();
        (precedes(goal, step.action).cmp(&precedes(step.action, goal)), after)
    });
    steps
}

impl<'a> Merged<'a> {
    pub fn of(action: &'a str, is_required: bool, runs: &[&Run]) -> Self {
        Self { action, is_required, arguments: origins::of(action, runs), alternative: None }
    }

    /// What this step takes from an action's result.
    fn fields_from(&self, earlier: &str) -> Vec<Option<&str>> {
        let sources = self.arguments.sources.values().flatten();
        let taken = sources.filter_map(|source| match source {
            Source::Result { action, field } if action == earlier => Some(field.as_deref()),
            _ => None,
        });
        taken.collect()
    }

    /// The step in the words that [`skill::Skill::read`] reads. At least one of the runs has done it.
    pub fn text(&self, earlier: &[Self], later: &[Self], runs: &[&Run]) -> String {
        let calls: Vec<&Step> =
            runs.iter().filter_map(|run| run.calls(self.action).next_back()).map(|call| call.step).collect();
        let (tool, language) =
            calls.first().map_or((self.action, Language::Fields), |call| (&call.tool, call.language));
        let mut text = call_words(tool, self.action);
        if !self.is_required {
            text = format!("If needed, {}{}", text[..1].to_lowercase(), &text[1..]);
        }
        let is_listed = |source: &&Source| match source {
            Source::Result { action, .. } => earlier.iter().any(|step| step.action == action),
            _ => true,
        };
        let mut by_sources: IndexMap<Vec<Source>, Vec<String>> = IndexMap::new();
        for (key, sources) in self.arguments.sources.iter().filter(|_| language == Language::Fields) {
            // A field of the argument's own name goes without saying.
            let plain = |source: &Source| match source {
                Source::Result { action, field: Some(field) } if field == key => {
                    Source::Result { action: action.clone(), field: None }
                }
                other => other.clone(),
            };
            by_sources.entry(sources.iter().filter(is_listed).map(plain).collect()).or_default().push(code(key));
        }
        by_sources.sort_by_cached_key(|sources, _| sources.is_empty());
        let clauses: Vec<String> = by_sources.iter().map(|(sources, keys)| clause(keys, sources)).collect();
        text += &if clauses.is_empty() {
            example(&calls).unwrap_or_default()
        } else {
            format!(" with {}", clauses.join("; "))
        };
        text.push('.');
        if let Some(list) = self.arguments.for_each.as_ref().filter(is_listed) {
            text += &format!(" Repeat it for each item in {} that may matter.", source_words(list));
        }
        if let Some(alternative) = self.alternative {
            text += &format!(" {} can take its place.", code(alternative));
        }
        let used: Vec<&str> = later.iter().flat_map(|step| step.fields_from(self.action)).flatten().collect();
        format!("{text}\n   Checkpoint: {}.", Checkpoint::sentence(&checkpoints(&calls, &used)))
    }
}

pub fn call_words(tool: &str, action: &str) -> String {
    if tool == action {
        format!("Call {}", code(tool))
    } else {
        format!("Run {} with the tool {}", code(action), code(tool))
    }
}

fn clause(keys: &[String], sources: &[Source]) -> String {
    match sources {
        [] => keys.join(", "),
        [Source::Constant(value)] => {
            keys.iter().map(|key| format!("{key} set to {}", code(value))).collect::<Vec<_>>().join("; ")
        }
        _ => format!("{} from {}", keys.join(", "), sources.iter().map(source_words).collect::<Vec<_>>().join(" or ")),
    }
}

fn source_words(source: &Source) -> String {
    match source {
        Source::User => "the user".to_owned(),
        Source::Result { action, field: Some(field) } => format!("{} of {}", code(field), code(action)),
        Source::Result { action, field: None } => code(action),
        Source::Constant(value) => code(value),
    }
}

/// The statement or command without its values, if most runs wrote the same.
fn example(calls: &[&Step]) -> Option<String> {
    let form = |step: &&Step| match (step.language, call::main_text(&step.args)?) {
        (Language::Sql, text) => Some(sql::without_values(text)),
        (Language::Shell, text) => {
            Some(shell::without_values(text, &Call::read(&step.tool, &step.args, &Default::default())))
        }
        (Language::Fields, _) => None,
    };
    let forms: Vec<String> = calls.iter().filter_map(form).collect();
    let usual = forms.iter().find(|form| 2 * forms.iter().filter(|other| other == form).count() > calls.len())?;
    let is_fit = usual.len() <= LONGEST_EXAMPLE && !usual.split(' ').any(record::is_record);
    is_fit.then(|| format!(", as in {} (? stands for a value)", code(usual)))
}

/// What every one of these results showed. What a single one shows may be its own data.
pub fn always_shown(calls: &[&Step]) -> IndexSet<Checkpoint> {
    if calls.len() < WITNESSES_NEEDED as usize {
        return IndexSet::new();
    }
    let shown =
        calls.iter().filter(|call| call.output.trim() != "[]").map(|call| Fields::read(&call.output).checkpoints());
    shown.reduce(|all, next| &all & &next).unwrap_or_default()
}

/// The states that always held, and the fields that later steps need, or else the first that was always there.
fn checkpoints(calls: &[&Step], used: &[&str]) -> Vec<Checkpoint> {
    let (states, fields): (Vec<_>, Vec<_>) = always_shown(calls).into_iter().partition(|each| each.value.is_some());
    let needed = fields.iter().filter(|each| used.contains(&each.field.as_str())).take(MOST_CHECKED_FIELDS);
    let found: Vec<Checkpoint> = needed.cloned().chain(states).collect();
    if found.is_empty() { fields.into_iter().take(1).collect() } else { found }
}

/// The ways in which its calls were rejected in several runs, with what helped.
fn known_failures(steps: &[Merged], sample: &Sample) -> Vec<String> {
    let mut found: IndexMap<(&str, &str), Vec<Option<String>>> = IndexMap::new();
    for run in sample.all() {
        let mut own = IndexMap::new();
        for (at, failed) in run.episode.steps.iter().enumerate() {
            let Some(failure) =
                failed.failure.as_ref().filter(|it| it.cause.is_rejection() && !it.signature.is_empty())
            else {
                continue;
            };
            let action = skill::action(failed);
            if let Some(step) = steps.iter().find(|step| step.action == action) {
                own.insert((step.action, failure.signature.as_str()), remedy(run, at, step.action, steps));
            }
        }
        own.into_iter().for_each(|(key, remedy)| found.entry(key).or_default().push(remedy));
    }
    found.retain(|_, runs| runs.len() >= WITNESSES_NEEDED as usize);
    found.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let line = |((action, signature), remedies): (&(&str, &str), &Vec<Option<String>>)| {
        let times = |remedy: &&String| remedies.iter().flatten().filter(|other| other == remedy).count();
        let usual =
            remedies.iter().flatten().max_by_key(times).filter(|remedy| times(remedy) >= WITNESSES_NEEDED as usize);
        failure_words(action, signature) + &usual.map(|remedy| format!(" It worked {remedy}.")).unwrap_or_default()
    };
    found.iter().take(MOST_FAILURES).map(line).collect()
}

pub fn failure_words(action: &str, signature: &str) -> String {
    format!("- {} can fail with {}.", code(action), quoted(signature))
}

/// What was different when a failed call later worked.
fn remedy(run: &Run, failed: usize, action: &str, steps: &[Merged]) -> Option<String> {
    let (before, retry) = (&run.episode.steps[failed], run.calls(action).find(|call| call.at > failed)?);
    let changed = retry.step.args.as_object()?.iter().filter(|(key, value)| before.args[key.as_str()] != **value);
    let changed: Vec<&String> = changed.map(|(key, _)| key).filter(|key| !record::is_record(key)).collect();
    let between = |each: &&kinds::Move| {
        (failed..retry.at).contains(&each.at) && steps.iter().any(|step| step.action == each.action)
    };
    match (&changed[..], run.moves.iter().rfind(between)) {
        ([], Some(enabler)) => Some(format!("after {}", code(&enabler.action))),
        ([key], _) if before.language == Language::Fields => Some(format!("once {} was corrected", wording::code(key))),
        _ => None,
    }
}
