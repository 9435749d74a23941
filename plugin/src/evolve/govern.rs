//! What a host in the same process may ask on a person's behalf. It is how a runner that the host lends is ever used.

use serde_json::{Value, json};
use ttse_host_api::{Govern, Governed, Order};

use super::{EvolveError, Evolver, Proposal, attribution};
use crate::curate::Curator;

impl Evolver<'_> {
    pub fn govern(&self, Govern { by, order }: &Govern) -> Governed {
        match self.carry_out(order, by) {
            Ok(result) => Governed { result, error: None },
            Err(error) => Governed { result: Value::Null, error: Some(error.to_string()) },
        }
    }

    fn carry_out(&self, order: &Order, by: &str) -> Result<Value, EvolveError> {
        let curator = Curator::new(self.bank, self.config, by);
        let asset = match order {
            Order::Evolve { workspace } => return Ok(json!(self.evolve(workspace.as_deref())?)),
            Order::Replay { id } => return Ok(json!(self.replay(id, |_, _| ())?)),
            Order::Attribution { task } => {
                return Ok(json!(attribution::latest(self.bank, task)?.and_then(|episode| episode.attribution)));
            }
            Order::Approve { id } => self.approve(id, by, None)?,
            Order::Reject { id } => self.reject(id, by, None, None)?,
            Order::Edit { id, text } => curator.edit(id, text, None)?,
            Order::Rollback { id } => curator.rollback(id, None, None)?,
        };
        Ok(json!(Proposal::from(&asset)))
    }
}
