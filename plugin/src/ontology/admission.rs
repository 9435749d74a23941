//! Puts an asset of any kind before the gate. Every bank is opened here, with the packs as the rule at its ledger's
//! door, so no engine can get round it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use super::{Breach, Ontology, Packs, PlannedCall};
use crate::asset::tip::Remedy;
use crate::asset::{Asset, Change, Check, Kind, Recovery, Status, WorkedCall};
use crate::bank::{Admission, Bank, BankError, Filter, Ledger};
use crate::clock::Time;
use crate::config::Config;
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

/// The configured packs as a bank's admission rule. They are read when first needed.
struct Configured {
    paths: Vec<PathBuf>,
    packs: OnceLock<Arc<Packs>>,
}

impl Admission for Configured {
    /// A pack that has not loaded refuses nothing: no call runs meanwhile, and every asset is checked when it does load.
    fn objection(&self, ledger: &mut Ledger, asset: &Asset) -> Result<Option<Change>, BankError> {
        Ok(ledger.breach(asset)?.map(|breach| change(Refusal::Breaks(breach).to_string())))
    }
}

fn packs_of(admission: &dyn Admission) -> &Arc<Packs> {
    let rule: &Configured = (admission as &dyn Any).downcast_ref().expect("every bank is opened with its packs");
    rule.packs.get_or_init(|| Arc::new(Packs::open(&rule.paths)))
}

impl Bank {
    /// Opens the configured bank, creating it if there is none. One that cannot be read is left as it is.
    pub fn open(config: &Config) -> Result<Self, BankError> {
        let bank = Self::unconnected(config)?;
        bank.read(|_| Ok::<_, BankError>(()))?;
        Ok(bank)
    }

    /// The bank with its spool ready. The ledger is opened when it is first needed.
    pub fn unconnected(config: &Config) -> Result<Self, BankError> {
        Self::new(config, Arc::new(Configured { paths: config.ontology.packs.clone(), packs: OnceLock::new() }))
    }

    pub fn packs(&self) -> &Arc<Packs> {
        packs_of(self.admission.as_ref())
    }
}

impl Ledger<'_> {
    /// The packs in force. A transaction that only reads has none.
    pub(super) fn ontology(&self) -> Arc<Ontology> {
        self.admission.as_deref().map(|admission| packs_of(admission).current()).unwrap_or_default()
    }

    /// Whether the asset could be stored with the status that it has.
    pub fn admit(&mut self, asset: &Asset) -> Result<(), Refusal> {
        if let Some(error) = self.ontology().unloaded().filter(|_| needs_admission(asset)) {
            return Err(Refusal::Unchecked(error.to_owned()));
        }
        self.breach(asset)?.map_or(Ok(()), |breach| Err(breach.into()))
    }

    /// The rule that an asset breaks. A playbook is judged together with the skills that it would mount.
    pub(super) fn breach(&mut self, asset: &Asset) -> Result<Option<Breach>, BankError> {
        let ontology = self.ontology();
        if ontology.files.is_empty() || !needs_admission(asset) {
            return Ok(None);
        }
        let Some(playbook) = asset.playbook() else { return Ok(ontology.admit(asset).err()) };
        let workspace = Some(asset.scope.workspace.clone());
        let mut skills = self.assets(&Filter { workspace, kind: Some(Kind::Skill), status: Some(Status::Active) })?;
        skills.retain(|skill| skill.is_visible_to(&asset.scope));
        Ok(ontology.admit_playbook(playbook, &skills.iter().filter_map(Asset::skill).collect::<Vec<_>>()).err())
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
