//! What a run was made of: the skills that it followed, and the other tools and subagents that it used.

use ttse_host_api::{CallKind, Mount};

use crate::asset::{Asset, Skill};
use crate::episode::call::Effect;
use crate::episode::{Episode, Step, record};

/// Whether a call did anything. One that reads and returns nothing is the agent's scratch pad.
pub fn counts(step: &Step) -> bool {
    let is_nameable = |name: &str| !name.is_empty() && !name.contains(['`', '\n']) && !record::is_record(name);
    step.succeeded()
        && (step.effect != Effect::Reads || step.kind != CallKind::Tool || !step.output.trim().is_empty())
        && is_nameable(&step.tool)
        && is_nameable(&step.action)
}

/// In order of first use. A skill that the run followed stands for its own calls.
pub fn lineup(episode: &Episode, skills: &[&Asset]) -> Vec<Mount> {
    let visible = skills.iter().filter(|asset| asset.is_visible_to(&episode.scope)).filter_map(|asset| asset.skill());
    let followed: Vec<&Skill> = visible.filter(|skill| skill.is_followed_by(&episode.steps)).collect();
    let mut mounts = indexmap::IndexSet::new();
    for step in episode.steps.iter().filter(|step| counts(step)) {
        let own = followed.iter().filter(|skill| skill.step_of(step).is_some());
        let own: Vec<_> = own.map(|skill| Mount { kind: CallKind::Skill, name: skill.name.clone() }).collect();
        if own.is_empty() {
            mounts.insert(Mount { kind: step.kind, name: step.tool.clone() });
        }
        mounts.extend(own);
    }
    mounts.into_iter().collect()
}
