//! After a call: how it stands with the skills that the task was given.

use std::sync::Arc;

use super::knowledge::Remarks;
use crate::asset::{Asset, SkillStep};
use crate::episode::checkpoint::Checkpoint;
use crate::episode::{Episode, Step};

/// Adds a step that was skipped on the way to this call, and a checkpoint that its result fails.
pub fn verify(asset: &Arc<Asset>, call: &Step, so_far: &Episode, remarks: &mut Remarks) {
    let Some(skill) = asset.skill() else { return };
    let Some(step) = skill.step_of(call) else { return };
    let is_owed = |skipped: &&SkillStep| !so_far.earlier_actions.contains(&skipped.action);
    let skipped: Vec<String> = skill.skipped(step, &so_far.steps).filter(is_owed).map(SkillStep::label).collect();
    // A step that repeats is not nagged each time.
    if !skipped.is_empty() && (!call.succeeded() || !step.is_done_in(&so_far.steps)) {
        let (name, skipped) = (&skill.name, skipped.join(" and "));
        remarks.add(format!("Skill {name} has {skipped} before this one, and that was skipped"), Some(asset));
    }
    let expected = match &call.failure {
        None => Some(step.unmet(&call.output)).filter(|unmet| !unmet.is_empty()),
        Some(failure) => (skipped.is_empty() && failure.cause.is_rejection()).then(Vec::new),
    };
    if let Some(expected) = expected {
        let (label, expected) = (step.label(), Checkpoint::sentence(&expected));
        remarks.add(
            format!("In skill {}, the checkpoint of {label} failed: it expects that {expected}", skill.name),
            Some(asset),
        );
    }
}
