//! Tells from its output whether a command failed, where its exit status is not given or is a pipeline's last.

use super::call::shell::{self, Piece};
use super::call::{Call, Effect, routine};
use super::{Role, failure};
use crate::text::{head, pattern};

/// A rejection comes first in an output, and a summary last.
const READ_BYTES: usize = 4_096;

/// Whether a line can end well though one of its commands failed.
pub fn is_hidden(line: &str) -> bool {
    shell::split(line).iter().any(|piece| matches!(piece, Piece::Operator("|" | ";" | "\n")))
}

/// Whether an output holds a complaint of the shell or of one of the line's own programs. What a program only prints,
/// such as a log with errors in it, is none.
pub fn shows_failure(line: &str, output: &str) -> bool {
    let mut call = Call::default();
    shell::read(line, &[], ".", &mut call);
    let (start, end) = (head(output, READ_BYTES), tail(output));
    let is_speaker = |speaker: &str| {
        let speaker = speaker.rsplit('/').next().unwrap_or(speaker);
        matches!(speaker, "sh" | "bash" | "zsh" | "dash")
            || call.mentions.iter().any(|mention| mention.role() == Role::Program && mention.name == speaker)
    };
    let complains = |line: &str| {
        line.split_once(':').is_some_and(|(speaker, rest)| is_speaker(speaker) && failure::mentions_absence(rest))
    };
    let reports = pattern!(concat!(
        r"(?m-u)^(?:npm (?:error|ERR!) |\s*(?:ERR_PNPM|ELIFECYCLE)|error(?:\[\w+\])?: |error Command |ERROR: |Error: |fatal: |FAIL\b",
        r"|make(?:\[\d+\])?: \*\*\*|Traceback \(|test result: FAILED|(?u:\S+): (?:No module named|error:) |Found [1-9]\d* errors?)",
        r"|\b[1-9]\d* (?:failed|failing|errors? in)\b|error TS\d+|BUILD FAIL|\([1-9]\d* errors?,"
    ));
    start.lines().any(complains)
        || (call.effect == Effect::Runs && failure::looks_failed(start))
        || (!routine::read(line, ".").is_empty() && (reports.is_match(start) || reports.is_match(end)))
}

/// Whether a test runner got as far as running tests, whatever became of them.
pub fn ran_tests(output: &str) -> bool {
    pattern!(r"(?-u)\b[1-9]\d* pass(?:ed|ing)\b").is_match(tail(output))
}

fn tail(output: &str) -> &str {
    &output[output.floor_char_boundary(output.len().saturating_sub(READ_BYTES))..]
}
