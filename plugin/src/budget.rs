//! The questions of learning and of reviews, which count against one daily budget in the ledger.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use ttse_host_api::Usage;

use crate::bank::spending::Charge;
use crate::bank::{Bank, BankError, Ledger};
use crate::services::llm::{Answer, Llm, LlmError};
use crate::text::tokens;

/// Booked for an answer until its real length is known. Our schemas keep answers shorter.
const EXPECTED_OUTPUT_TOKENS: u64 = 500;
/// How long a hook waits for the ledger to take a booking.
const BOOKING: Duration = Duration::from_millis(500);

impl Llm {
    /// As [`Llm::ask`], within `llm.daily_token_budget`, and recorded for `ttse report`. Not for use in a transaction.
    pub fn ask_on_budget<T: DeserializeOwned>(
        &self,
        bank: &Bank,
        charge: Charge,
        instructions: &str,
        material: &str,
        schema: Value,
    ) -> Result<Answer<T>, BankError> {
        let booked = expected(instructions, material);
        if !bank.write(|ledger| ledger.reserve(charge, booked, self.daily_token_budget))? {
            return Ok(unasked());
        }
        let answer = self.ask(instructions, material, schema);
        bank.write(|ledger| ledger.settle(charge, booked, answer.usage, answer.calls))?;
        Ok(answer)
    }

    /// As [`Llm::ask_on_budget`], for a host that is waiting: a ledger that is missing, slow or down does not stop it.
    pub fn ask_in_hook<T: DeserializeOwned>(
        &self,
        bank: Option<&Arc<Bank>>,
        charge: Charge,
        instructions: &str,
        material: &str,
        schema: Value,
    ) -> Answer<T> {
        let (booked, limit) = (expected(instructions, material), self.daily_token_budget);
        let fits = self.book(bank, charge, move |ledger, charge| ledger.reserve(charge, booked, limit));
        if fits == Some(false) {
            return unasked();
        }
        let answer = self.ask(instructions, material, schema);
        let Answer { usage, calls, .. } = answer;
        fits.and_then(|_| self.book(bank, charge, move |ledger, charge| ledger.settle(charge, booked, usage, calls)));
        answer
    }

    fn book<T: Send + 'static>(
        &self,
        bank: Option<&Arc<Bank>>,
        Charge { workspace, purpose, at }: Charge,
        entry: impl FnOnce(&mut Ledger, Charge) -> Result<T, BankError> + Send + 'static,
    ) -> Option<T> {
        let (bank, workspace, purpose) = (bank?.clone(), workspace.to_owned(), purpose.to_owned());
        let write = move || bank.write(|ledger| entry(ledger, Charge { workspace: &workspace, purpose: &purpose, at }));
        self.calls.run(Instant::now() + BOOKING, write).ok()?.ok()
    }
}

fn expected(instructions: &str, material: &str) -> Usage {
    Usage { input_tokens: tokens(instructions) + tokens(material), output_tokens: EXPECTED_OUTPUT_TOKENS }
}

fn unasked<T>() -> Answer<T> {
    Answer { value: Err(LlmError::BudgetSpent), usage: Usage::default(), calls: 0 }
}
