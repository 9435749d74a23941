//! Puts an asset of any kind before the gate. The ledger calls this on every write, so no engine can get round it.

use serde_json::{Map, Value};

use super::{Breach, Ontology, PlannedCall};
use crate::asset::tip::Remedy;
use crate::asset::{Asset, Change, Check, Kind, Recovery, Status, WorkedCall};
use crate::bank::{BankError, Filter, Ledger};
use crate::clock::Time;
use crate::episode::call::main_text;

const REFUSED: &str = "refused by the ontology: ";

/// Why a person's change is not made.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{REFUSED}{0}")]
    Breaks(#[from] Breach),
    #[error("it cannot be checked until this ontology pack loads: {0}")]
    Unchecked(String),
    #[error(transparent)]
    Bank(#[from] BankError),
}

impl Ledger<'_> {
    /// Whether the asset could be stored with the status that it has.
    pub fn admit(&mut self, asset: &Asset) -> Result<(), Refusal> {
        if let Some(error) = self.ontology.as_ref().and_then(|it| it.unloaded()).filter(|_| needs_admission(asset)) {
            return Err(Refusal::Unchecked(error.to_owned()));
        }
        self.breach(asset)?.map_or(Ok(()), |breach| Err(breach.into()))
    }

    /// The rule that an asset breaks. A playbook is judged together with the skills that it would mount.
    pub(super) fn breach(&mut self, asset: &Asset) -> Result<Option<Breach>, BankError> {
        let ontology = self.ontology.clone().filter(|it| !it.files.is_empty() && needs_admission(asset));
        let Some(ontology) = ontology else { return Ok(None) };
        let Some(playbook) = asset.playbook() else { return Ok(ontology.admit(asset).err()) };
        let workspace = Some(asset.scope.workspace.clone());
        let mut skills = self.assets(&Filter { workspace, kind: Some(Kind::Skill), status: Some(Status::Active) })?;
        skills.retain(|skill| skill.is_visible_to(&asset.scope));
        Ok(ontology.admit_playbook(playbook, &skills.iter().filter_map(Asset::skill).collect::<Vec<_>>()).err())
    }

    /// Stores an asset that breaks a pack as retired, with the rule as its reason, and returns that. A pack that has
    /// not loaded refuses nothing here: no call runs meanwhile, and every asset is checked when it does load.
    pub(crate) fn refuse(&mut self, asset: &Asset) -> Result<Option<Asset>, BankError> {
        let Some(breach) = self.breach(asset)? else { return Ok(None) };
        let reason = Refusal::Breaks(breach).to_string();
        let mut refused = Asset { status: Status::Retired, reason: Some(reason.clone()), ..asset.clone() };
        // Learning the same thing again is no new version.
        match self.asset(&asset.id)?.filter(|old| old.reason == refused.reason && old.text == refused.text) {
            Some(old) => {
                refused.version = old.version;
                self.save(&refused).map(|()| Some(refused))
            }
            None => self.revise(refused, change(reason)).map(Some),
        }
    }
}

pub(super) fn needs_admission(asset: &Asset) -> bool {
    matches!(asset.status, Status::Proposed | Status::Active)
}

impl Ontology {
    /// Whether an asset may have its status. Only `proposed` and `active` need admission.
    ///
    /// Each kind of check has its arm. One that holds an ordered list of calls goes to [`Ontology::admit_procedure`].
    pub fn admit(&self, asset: &Asset) -> Result<(), Breach> {
        if self.files.is_empty() || !needs_admission(asset) {
            return Ok(());
        }
        match asset.test() {
            None if matches!(asset.kind, Kind::Skill | Kind::Playbook) => self.admit_written_procedure(&asset.text),
            None => self.admit_text(&asset.text),
            // What a tool has shown to be there, or missing, tells nobody what to do.
            Some(Check::Listing(_) | Check::DeadEnd(_)) => Ok(()),
            Some(Check::Skill(skill)) => self.admit_skill(asset, skill),
            Some(Check::Playbook(playbook)) => self.admit_playbook(playbook, &[]),
            Some(Check::Recovery(recovery)) => self.admit_recovery(recovery),
            Some(Check::WorkedCall(worked)) => self.admit_worked_call(worked),
            Some(Check::Routine(routine)) => self.admit_worked_call(&routine.as_call()),
            Some(Check::Reminder(reminder)) => self.admit_reminder(reminder),
        }
    }

    fn admit_recovery(&self, recovery: &Recovery) -> Result<(), Breach> {
        match &recovery.remedy {
            Remedy::First(action) => self.admit_call(&recovery.signature, &PlannedCall::tool(action)),
            // A value that starts with `#` is only a form. Any other may have been a number or a boolean.
            Remedy::Set { key, to: Some(to) } if !to.contains('#') => {
                let readings = [to.as_str().into(), serde_json::from_str(to).unwrap_or_else(|_| to.as_str().into())];
                self.admit_either(&recovery.tool, key, readings)
            }
            Remedy::Omit(key) => self.admit_omission(&recovery.tool, key),
            Remedy::Set { .. } | Remedy::Reword { .. } | Remedy::Close { .. } | Remedy::Open { .. } => {
                self.admit_call("", &PlannedCall::tool(&recovery.tool))
            }
        }
    }

    /// The example is tried in each constrained argument that could hold it, with a number and a text for its values.
    fn admit_worked_call(&self, worked: &WorkedCall) -> Result<(), Breach> {
        let rules = self.packs().flat_map(|rules| rules.on_tool(&worked.tool)).map(|(rule, _)| rule);
        let mut keys = rules.flat_map(|rule| {
            let properties = rule.schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
            rule.target.parameter().into_iter().chain(properties.map(String::as_str))
        });
        keys.try_for_each(|key| match main_text(&serde_json::json!({key: "text"})) {
            Some(_) => self.admit_either(&worked.tool, key, ["1", "'a'"].map(|it| worked.call.replace('?', it).into())),
            None => Ok(()),
        })?;
        self.admit_call("", &PlannedCall::tool(&worked.tool))
    }

    fn admit_either(&self, tool: &str, key: &str, readings: [Value; 2]) -> Result<(), Breach> {
        let call =
            |value| PlannedCall { constants: Map::from_iter([(key.to_owned(), value)]), ..PlannedCall::tool(tool) };
        let [one, other] = readings.map(|value| self.admit_call("", &call(value)));
        one.or(other)
    }
}

/// The rule that refused an asset, if that is why it is retired.
pub fn refused_by(asset: &Asset) -> Option<&str> {
    let reason = asset.reason.as_ref().filter(|_| asset.status == Status::Retired)?;
    Some(reason.strip_prefix(REFUSED)?.strip_prefix('[')?.split_once(']')?.0)
}

pub(super) fn change(cause: String) -> Change {
    Change { cause, by: "ontology".to_owned(), episode: None, at: Time::now() }
}
