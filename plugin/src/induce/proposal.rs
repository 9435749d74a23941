//! A FACT or TIP that an agent puts forward. What an agent says is no evidence, so it has no check and stays unverified.

use ttse_host_api::Scope;

use crate::asset::{Asset, Change, Kind, Origin, scope_of_results};
use crate::bank::{Bank, BankError};
use crate::clock::Time;
use crate::config::Config;
use crate::episode::secret::Masker;
use crate::ontology::Refusal;

/// A FACT or a TIP is a sentence or two, and must fit a prompt beside others.
const LONGEST_CHARS: usize = 600;

#[derive(Debug, thiserror::Error)]
pub enum ProposeError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("learning is switched off in the configuration, so nothing was stored")]
    Off,
    #[error("the text must have from 1 to {LONGEST_CHARS} characters")]
    Length,
}

/// Stores a FACT or, given its condition, a TIP. One that is there already stays as it is, so that an agent cannot undo
/// what a person decided.
pub fn propose(
    bank: &Bank,
    config: &Config,
    scope: &Scope,
    text: &str,
    condition: Option<&str>,
) -> Result<Asset, ProposeError> {
    config.switches("agent").filter(|switches| switches.evolve).ok_or(ProposeError::Off)?;
    let condition = condition.map(|when| when.trim().trim_end_matches([',', '.'])).filter(|when| !when.is_empty());
    let (kind, statement) = match condition {
        Some(when) => {
            let when = ["When ", "when "].iter().find_map(|word| when.strip_prefix(word)).unwrap_or(when);
            (Kind::Tip, format!("When {when}, {}", text.trim()))
        }
        None => (Kind::Fact, text.to_owned()),
    };
    if text.trim().is_empty() || statement.chars().count() > LONGEST_CHARS {
        return Err(ProposeError::Length);
    }
    let line = Masker::new(&config.redact).mask(&statement).split_whitespace().collect::<Vec<_>>().join(" ");
    let (scope, at) = (Scope { version: None, ..scope_of_results(scope, kind) }, Time::now());
    let new = Asset::prose(kind, scope, &line, Origin::Agent, at);
    bank.write(|ledger| {
        if let Some(old) = ledger.asset(&new.id)? {
            return Ok(old);
        }
        ledger.admit(&new)?;
        Ok(ledger.revise(new, Change { cause: "proposed".into(), by: "an agent".into(), episode: None, at })?)
    })
}
