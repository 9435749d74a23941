//! Learning's questions, which count against one daily budget in the ledger.

use serde::de::DeserializeOwned;
use serde_json::Value;
use ttse_host_api::Usage;

use super::{Answer, Llm, LlmError, tokens};
use crate::bank::spending::Charge;
use crate::bank::{Bank, BankError};

/// Booked for an answer until its real length is known. Our schemas keep answers shorter.
const EXPECTED_OUTPUT_TOKENS: u64 = 500;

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
        let booked =
            Usage { input_tokens: tokens(instructions) + tokens(material), output_tokens: EXPECTED_OUTPUT_TOKENS };
        if !bank.write(|ledger| ledger.reserve(charge, booked, self.daily_token_budget))? {
            return Ok(Answer { value: Err(LlmError::BudgetSpent), usage: Usage::default(), calls: 0 });
        }
        let answer = self.ask(instructions, material, schema);
        bank.write(|ledger| ledger.settle(charge, booked, answer.usage, answer.calls))?;
        Ok(answer)
    }
}
