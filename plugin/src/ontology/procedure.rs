//! Puts skills and playbooks before the gate, as the calls that they tell an agent to make.

use serde_json::Value;
use ttse_host_api::{CallKind, Mount};

use super::{Breach, Ontology, PlannedCall};
use crate::asset::{Asset, Origin, Playbook, Skill, SkillStep};

impl Ontology {
    pub(super) fn admit_skill(&self, asset: &Asset, skill: &Skill) -> Result<(), Breach> {
        if asset.origin != Origin::Mined {
            self.admit_written_procedure(&asset.text)?;
        }
        self.admit_procedure(&format!("{} {}", skill.name, skill.description), &calls(skill))
    }

    /// Admits a playbook, with each of its skills' own calls. While one of them is not among `skills`, it may meet any
    /// prerequisite, so only what is forbidden outright is refused.
    pub fn admit_playbook(&self, playbook: &Playbook, skills: &[&Skill]) -> Result<(), Breach> {
        let purpose = format!("{} {}", playbook.name, playbook.description);
        let call = |mount: &Mount| PlannedCall { kind: mount.kind, ..PlannedCall::tool(&mount.name) };
        let with_its_own = |mount: Mount| {
            let own = match mount.kind {
                CallKind::Skill => calls(skills.iter().find(|skill| skill.name == mount.name)?),
                _ => Vec::new(),
            };
            Some([vec![call(&mount)], own].concat())
        };
        match playbook.members().map(with_its_own).collect::<Option<Vec<_>>>() {
            Some(planned) => self.admit_procedure(&purpose, &planned.concat()),
            None => playbook.members().try_for_each(|mount| self.admit_call(&purpose, &call(&mount))),
        }
    }
}

fn calls(skill: &Skill) -> Vec<PlannedCall> {
    let value = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()));
    let call = |step: &SkillStep| PlannedCall {
        constants: step.constants.iter().map(|(key, text)| (key.clone(), value(text))).collect(),
        optional: !step.is_required,
        ..PlannedCall::tool(&step.tool)
    };
    skill.steps.iter().map(call).collect()
}
