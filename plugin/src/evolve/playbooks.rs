//! The orchestration engine: skills, tools and subagents that keep succeeding together become a playbook.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use ttse_host_api::{CallKind, Mount};

use super::distil::{slug, title};
use super::kinds::{NEARLY_ALL, Run, Sample, share};
use super::lineup::lineup;
use super::propose::Sketch;
use super::triggers;
use crate::asset::{Asset, Kind, Playbook};
use crate::episode::call::Effect;
use crate::text::{is_one_of, words};

/// A playbook for each team that recurs: the same skills and subagents, making the same change.
pub fn playbooks<'r, 'a>(runs: &'r [Run<'a>], skills: &[&Asset]) -> Vec<Sketch<'r, 'a>> {
    let mut teams: IndexMap<(BTreeSet<String>, Option<&str>), Vec<&Run>> = IndexMap::new();
    for run in runs {
        let leads = lineup(run.episode, skills).into_iter().filter(|mount| mount.kind != CallKind::Tool);
        teams.entry((leads.map(|mount| mount.name).collect(), last_change(run))).or_default().push(run);
    }
    teams.retain(|(leads, _), _| !leads.is_empty());
    teams.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let sampled =
        teams.into_iter().filter_map(|((_, change), runs)| Some((change, Sample::of(runs.into_iter(), |_| true)?)));
    let sampled: Vec<(Option<&str>, Sample)> = sampled.collect();
    let vocabularies: Vec<_> = sampled.iter().map(|(_, sample)| triggers::vocabulary(&sample.good)).collect();
    let mut sketches: IndexMap<String, Sketch> = IndexMap::new();
    for ((change, sample), own) in sampled.into_iter().zip(&vocabularies) {
        let mut mounts = common(&sample.good, skills);
        let reviewer =
            mounts.pop_if(|last| last.kind == CallKind::Subagent && reviews(&last.name)).map(|last| last.name);
        let skill = mounts.iter().rfind(|mount| mount.kind == CallKind::Skill);
        let Some(goal) =
            skill.map(|skill| skill.name.as_str()).or(change).or(mounts.last().map(|last| last.name.as_str()))
        else {
            continue;
        };
        let goal = goal.to_owned();
        if mounts.len() + usize::from(reviewer.is_some()) < 2 {
            continue;
        }
        let unverified = if sample.is_unverified { " (outcome unverified)" } else { "" };
        let others = runs.iter().filter(|run| last_change(run) != change);
        let description = triggers::description(&title(&goal), own, &vocabularies, others) + unverified;
        let playbook = Playbook {
            name: format!("{}-playbook", slug(&goal)),
            description,
            mounts,
            reviewer,
            ..Playbook::default()
        };
        sketches.entry(playbook.name.clone()).or_insert(Sketch { kind: Kind::Playbook, text: playbook.text(), sample });
    }
    sketches.into_values().collect()
}

fn last_change<'r>(run: &'r Run) -> Option<&'r str> {
    run.moves.iter().rfind(|each| each.step.effect != Effect::Reads).map(|each| each.action.as_str())
}

/// What nearly all of the runs used, in its usual order.
pub fn common(runs: &[&Run], skills: &[&Asset]) -> Vec<Mount> {
    let lineups: Vec<Vec<Mount>> = runs.iter().map(|run| lineup(run.episode, skills)).collect();
    let places = |mount: &Mount| -> Vec<usize> {
        lineups.iter().filter_map(|lineup| lineup.iter().position(|other| other == mount)).collect()
    };
    let all: IndexSet<&Mount> = lineups.iter().flatten().collect();
    let mut mounts: Vec<Mount> =
        all.into_iter().filter(|mount| share(places(mount).len(), runs.len()) >= NEARLY_ALL).cloned().collect();
    mounts.sort_by_cached_key(|mount| 1_000 * places(mount).iter().sum::<usize>() / places(mount).len());
    mounts
}

/// The members that the host ran without ever naming them among its tools.
pub fn unlisted(playbook: &Playbook, runs: &[&Run]) -> Vec<String> {
    let subagents = playbook.members().filter(|mount| mount.kind == CallKind::Subagent).map(|mount| mount.name);
    subagents.filter(|name| !runs.iter().any(|run| run.episode.tools.contains(name))).collect()
}

/// Coming last does not make a subagent the reviewer: a writer comes last too.
fn reviews(name: &str) -> bool {
    words(name).any(|word| {
        is_one_of!(
            word,
            "review reviewer check checker verify verifier audit auditor critic judge qa validator approver proofreader"
        )
    }) || name.contains(['审', '核'])
}
