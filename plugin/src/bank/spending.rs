//! What learning has spent on models, by day, workspace and purpose. Every process counts against the same rows.

use serde::Serialize;
use ttse_host_api::Usage;

use super::{BankError, Ledger};
use crate::clock::Time;

/// The purpose that the ontology's reviews are booked under. Every other is learning.
pub const REVIEW: &str = "review";

/// Whose bill a question goes on.
#[derive(Debug, Clone, Copy)]
pub struct Charge<'a> {
    pub workspace: &'a str,
    /// `reflection`, for example.
    pub purpose: &'a str,
    pub at: Time,
}

/// One day's questions for one purpose in one workspace.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Spent {
    /// When the day began, in UTC.
    pub day: Time,
    pub workspace: String,
    pub purpose: String,
    pub calls: u64,
    pub usage: Usage,
}

impl Ledger<'_> {
    /// Oldest first.
    pub fn spending(&mut self) -> Result<Vec<Spent>, BankError> {
        let sql = "SELECT day, workspace, purpose, calls, input_tokens, output_tokens FROM spending ORDER BY 1, 2, 3";
        self.query(sql, &[], |row| {
            let count = |column| row.integer(column).max(0) as u64;
            Ok(Spent {
                day: Time(row.integer(0)),
                workspace: row.text(1).to_owned(),
                purpose: row.text(2).to_owned(),
                calls: count(3),
                usage: Usage { input_tokens: count(4), output_tokens: count(5) },
            })
        })
    }

    /// Books `expected` before a question is asked, unless the day's total would then pass `limit`. If the process dies
    /// with the question open, the booking stands.
    pub fn reserve(&mut self, charge: Charge, expected: Usage, limit: u64) -> Result<bool, BankError> {
        let sql = "SELECT input_tokens + output_tokens FROM spending WHERE day = $1";
        let spent: i64 = self.query(sql, &[charge.at.day().0.into()], |row| Ok(row.integer(0)))?.iter().sum();
        let fits = spent.max(0) as u64 + expected.input_tokens + expected.output_tokens <= limit;
        if fits {
            self.settle(charge, Usage::default(), expected, 0)?;
        }
        Ok(fits)
    }

    /// Replaces a booking with what was really used.
    pub fn settle(&mut self, charge: Charge, booked: Usage, used: Usage, calls: u32) -> Result<(), BankError> {
        // The counts come from the provider, and must not overflow a sum.
        let more = |used: u64, booked: u64| used.min(u32::MAX.into()) as i64 - booked as i64;
        self.execute(
            "INSERT INTO spending VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (day, workspace, purpose) DO UPDATE SET
             calls = spending.calls + $4, input_tokens = spending.input_tokens + $5, output_tokens = spending.output_tokens + $6",
            &[
                charge.at.day().0.into(),
                charge.workspace.into(),
                charge.purpose.into(),
                i64::from(calls).into(),
                more(used.input_tokens, booked.input_tokens).into(),
                more(used.output_tokens, booked.output_tokens).into(),
            ],
        )
    }
}
