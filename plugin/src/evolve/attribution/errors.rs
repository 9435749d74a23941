//! The signs that a task gives by itself: errors that it never got past, empty results, and steps that it skipped.

use rustc_hash::FxHashMap;
use ttse_host_api::{CallKind, Mount};

use super::{Case, Sign, contrast};
use crate::asset::tip::Remedy;
use crate::asset::wording::{name, quoted};
use crate::asset::{Asset, Check, Skill, SkillStep, WorkedCall, skill, terms};
use crate::episode::attribution::Repair;
use crate::episode::call::{Effect, Language};
use crate::episode::failure::{Cause, Failure};
use crate::episode::feature;
use crate::episode::finding::Finding;
use crate::episode::{Episode, Step};
use crate::evolve::triggers::leaves;
use crate::text::{head, holds, pattern};

/// An error states its cause near its start.
const READ_BYTES: usize = 1_024;

/// The last attempt at each action, in the order of the task.
fn last_attempts(episode: &Episode) -> Vec<(usize, &Step)> {
    let last: FxHashMap<_, _> =
        episode.steps.iter().enumerate().map(|(at, step)| (skill::action(step), (at, step))).collect();
    let mut last: Vec<_> = last.into_values().collect();
    last.sort_by_key(|(at, _)| *at);
    last
}

/// The failed calls whose action did not work afterwards.
pub fn unrecovered(episode: &Episode) -> impl Iterator<Item = (usize, &Failure)> {
    let worked = episode.steps.iter().enumerate().filter(|(_, step)| step.succeeded());
    let worked: FxHashMap<_, _> = worked.map(|(at, step)| (skill::action(step), at)).collect();
    let failed = episode.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.failure.as_ref()?)));
    failed.filter(move |(at, _)| worked.get(&skill::action(&episode.steps[*at])).is_none_or(|last| last < at))
}

pub fn signs(case: &Case) -> Vec<Sign> {
    let errors = unrecovered(case.episode).filter_map(|(at, failure)| of_error(case, at, failure));
    let results = last_attempts(case.episode).into_iter().filter(|(_, step)| step.succeeded());
    errors.chain(results.filter_map(|(at, _)| of_result(case, at))).collect()
}

fn of_error(case: &Case, at: usize, failure: &Failure) -> Option<Sign> {
    let step = &case.episode.steps[at];
    let failed = format!("{} failed with {}", name(&step.action), quoted(&failure.signature));
    if let Some(sign) = unmounted(case, step, &failed) {
        return Some(sign);
    }
    if let Some(cause) = outside(case, step, failure) {
        return Some(Sign::outside(format!("{failed}: {cause}")));
    }
    if let Some(asset) = case.shown.iter().find(|asset| misled(asset, step, failure, case.episode.request())) {
        return Some(Sign::against(asset, format!("{failed}, after doing as {} {} said", asset.kind, asset.id), None));
    }
    let missing =
        || (failure.cause == Cause::Absent).then(|| Sign::outside(format!("{failed}: what it needed is not there")));
    if let Some((asset, skill, own)) =
        case.skills().find_map(|(asset, skill)| Some((asset, skill, skill.step_of(step)?)))
    {
        return match skill.skipped(own, &case.episode.steps[..at]).next() {
            Some(skipped) => departure(case, asset, skipped),
            None => lacking(case, asset, own, at, &failed).or_else(missing),
        };
    }
    contrast::wrong_mount(case, step, &failed).or_else(missing)
}

/// A cause that no asset could have helped.
fn outside(case: &Case, step: &Step, failure: &Failure) -> Option<&'static str> {
    let error = head(&step.output, READ_BYTES);
    let changed = pattern!(concat!(
        r"(?i-u)deprecat|obsolete|sunset|discontinued|no longer (?:support|availab|accept|exist|serv)|\b(?:410|426)\b|api version|upgrade (?:required|your)",
        r"|(?:been|was|is now) (?:removed|renamed|retired|replaced|moved)|moved permanently|(?u:已废弃|已弃用|已下线|不再支持)",
        r"|(?:unknown|unrecogni[sz]ed|unexpected|unsupported) (?:keyword )?(?:param|argument|field|propert)"
    ));
    let garbled = pattern!(concat!(
        r"(?i-u)(?:invalid|not valid|parse|decode) json|json(?:decode| parse)|missing (?:\w+ ){0,2}(?:argument|parameter|propert)|required (?:propert|field|argument|param)",
        r"|must be an? (?:string|integer|number|object|array|boolean)|invalid type|validation ?error"
    ));
    let barred = pattern!(
        r"(?i-u)\b40[123]\b|forbidden|permission denied|access denied|unauthori[sz]ed|(?:token|key|credentials?|certificate) (?:\w+ )?(?:expired|revoked)|no space left|(?u:无权|权限不足)"
    );
    let is_invented =
        !case.episode.tools.is_empty() && step.kind == CallKind::Tool && !case.episode.tools.contains(&step.tool);
    match failure.cause {
        Cause::Passing => Some("a service was at fault"),
        _ if changed.is_match(error) && step.language != Language::Sql => Some("the API has changed"),
        _ if barred.is_match(error) => Some("access was refused"),
        Cause::Malformed => Some("the model's call was malformed"),
        _ if is_invented || garbled.is_match(error) || (step.language == Language::Fields && step.args.is_string()) => {
            Some("the model's call was malformed")
        }
        _ => None,
    }
}

/// The agent reached for a tool that the host has, and that the playbook left out.
fn unmounted(case: &Case, step: &Step, failed: &str) -> Option<Sign> {
    let (asset, playbook) = case.playbook()?;
    let says_so = pattern!(
        r"(?i-u)not mounted|(?:unknown|no such) tool|tool\b(?u:.){0,60}\b(?:not (?:found|available|enabled)|unavailable)"
    );
    let is_left_out = case.episode.tools.contains(&step.tool)
        && playbook.members().all(|mount| mount.name != step.tool)
        && case.skills().all(|(_, skill)| skill.step_of(step).is_none());
    let repair = Repair::Mount { remove: None, add: Some(Mount { kind: step.kind, name: step.tool.clone() }) };
    (is_left_out && says_so.is_match(head(&step.output, READ_BYTES))).then(|| {
        Sign::against(asset, format!("{failed}, because playbook {} does not mount it", playbook.name), Some(repair))
    })
}

/// Whether a FACT promised the name that a call failed on, or a TIP advised the very call.
fn misled(asset: &Asset, step: &Step, failure: &Failure, request: &str) -> bool {
    let mut missing = step.findings.iter().filter_map(|finding| match finding {
        Finding::Missing { place, name } => Some((place, name)),
        _ => None,
    });
    match asset.test() {
        Some(Check::Listing(listing)) => missing
            .any(|(place, name)| *place == listing.place && listing.known().any(|it| place.role.same(&it.name, name))),
        Some(Check::DeadEnd(known)) => {
            missing.any(|(place, name)| *place == known.place && known.instead.as_ref() == Some(name))
        }
        Some(Check::Recovery(recovery)) => {
            let is_advised = matches!(recovery.remedy, Remedy::Set { to: Some(_), .. })
                && recovery.remedy.is_lacking(&feature::of(&step.args, step.language)) == Some(false);
            recovery.tool == step.tool && is_advised && recovery.signature == failure.signature
        }
        Some(_) => false,
        None => {
            let quoted = leaves(&step.args).into_iter().filter(|value| value.len() > 2 && holds(&step.output, value));
            let mut blamed = missing.map(|(_, name)| name.clone()).chain(quoted);
            failure.cause.is_rejection() && blamed.any(|name| holds(&asset.text, &name) && !holds(request, &name))
        }
    }
}

/// A skipped step is the model's doing, unless the skill lacks what leads up to it. One that was tried and failed has
/// given its own sign.
fn departure(case: &Case, asset: &Asset, skipped: &SkillStep) -> Option<Sign> {
    let skill = asset.skill()?;
    let was_tried = case.episode.steps.iter().any(|step| skipped.is(step) && !step.succeeded());
    if was_tried || case.episode.earlier_actions.contains(&skipped.action) {
        return None;
    }
    let reason = format!("the agent skipped {} of skill {}", skipped.label(), skill.name);
    Some(match contrast::missing_step(case, asset).filter(|repair| repair.leads_to(&skipped.action)) {
        None => Sign::outside(reason),
        repair => Sign::against(asset, format!("{reason}, which lacks what came before it in every success"), repair),
    })
}

/// The skill was followed up to a call that was then rejected: is something missing from it?
fn lacking(case: &Case, asset: &Asset, own: &SkillStep, at: usize, failed: &str) -> Option<Sign> {
    let (step, skill) = (&case.episode.steps[at], asset.skill()?);
    let failure = step.failure.as_ref().filter(|failure| failure.cause.is_rejection())?;
    // An earlier result that went wrong explains it better.
    if (0..at).any(|earlier| case.episode.steps[earlier].succeeded() && of_result(case, earlier).is_some()) {
        return None;
    }
    let said = terms::of_request(head(&step.output, READ_BYTES));
    let is_named = |tool: &&String| {
        let own_words = terms::of_request(tool);
        // One word of its name is only what the error is about.
        (holds(&step.output, tool) && (failure.cause == Cause::Unready || tool.contains('_')))
            || (own_words.len() > 1 && own_words.iter().all(|term| said.contains(term)))
    };
    let is_new = |tool: &&String| skill.steps.iter().all(|known| known.tool != **tool);
    let before = Some(own.action.clone());
    let named = case.episode.tools.iter().filter(is_new).find(is_named).filter(|_| failure.cause != Cause::Absent);
    let named = named.map(|tool| Repair::Step { tool: tool.clone(), action: tool.clone(), before: before.clone() });
    let learned =
        contrast::missing_step(case, asset).filter(|repair| matches!(repair, Repair::Step { before: Some(_), .. }));
    let known = || Repair::KnownFailure { action: own.action.clone(), signature: failure.signature.clone() };
    let repair = named.or(learned).or_else(|| contrast::missing_checkpoint(case, asset));
    let asks_for_a_step = pattern!(r"(?i-u)\b(?:first|before|prior)\b|(?u:请先)").is_match(&failure.signature);
    // What no tool could do is nothing for a skill to ask.
    let could_help = |tool: &String| terms::of_request(tool).iter().any(|term| said.contains(term));
    let is_doable = case.episode.tools.is_empty() || case.episode.tools.iter().filter(is_new).any(could_help);
    let repair = repair.or_else(|| (asks_for_a_step && is_doable).then(known))?;
    Some(Sign::against(asset, format!("{failed}, though skill {} was followed up to there", skill.name), Some(repair)))
}

/// What the last result of an action says, though the call itself went through.
fn of_result<'a>(case: &Case<'a>, at: usize) -> Option<Sign> {
    let (steps, step) = (&case.episode.steps, &case.episode.steps[at]);
    let required =
        |(asset, skill): (_, &'a Skill)| Some((asset, skill, skill.step_of(step).filter(|own| own.is_required)?));
    let own = case.skills().find_map(required);
    let empty = pattern!(
        r#"(?i-u)\A(?:\[\]|\{\}|null|none|\{\s*"\w+":\s*(?:\[\]|null)\s*\}|(?:no|0) (?:results?|rows?|match(?:es)?|records?|data)\b(?u:.){0,40})\z"#
    );
    let is_empty = empty.is_match(step.output.trim()) || (own.is_some() && step.output.trim().is_empty());
    if is_empty && step.effect == Effect::Reads && (own.is_some() || at + 1 == steps.len()) {
        return Some(Sign::outside(format!("{} found nothing: the source material is missing", name(&step.action))));
    }
    let (asset, skill, own) = own?;
    if !own.unmet(&step.output).is_empty() {
        return Some(Sign::outside(format!(
            "the result of {} is not as skill {} has known it",
            own.label(),
            skill.name
        )));
    }
    departure(case, asset, skill.skipped(own, steps).next()?)
}

/// An example that the task's last call copied, when nothing else went wrong.
pub fn followed_examples(case: &Case) -> Vec<Sign> {
    let last = case.episode.steps.iter().rfind(|step| step.succeeded()).and_then(WorkedCall::of);
    let copied = last.map(|worked| Check::WorkedCall(worked).identity());
    let is_copied =
        |asset: &&Asset| matches!(asset.test(), Some(check @ Check::WorkedCall(_)) if Some(check.identity()) == copied);
    let sign = |asset| Sign::against(asset, "it ended on the call that a TIP gave as an example".to_owned(), None);
    case.shown.iter().filter(is_copied).map(sign).collect()
}
