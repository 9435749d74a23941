//! Tells from its output whether a command failed, where its exit status is not given or is a pipeline's last.

use super::call::shell::{self, Piece};
use super::call::{Call, Effect, routine};
use super::{Role, failure};
use crate::text::{head, is_one_of, pattern};

/// A rejection comes first in an output, and a summary last.
const READ_BYTES: usize = 4_096;

/// Whether a line can end well though one of its commands failed.
pub fn is_hidden(line: &str) -> bool {
    shell::split(line).iter().any(|piece| matches!(piece, Piece::Operator("|" | ";" | "\n")))
}

/// Whether an output holds a complaint of the shell or of one of the line's own programs. What a program only prints,
/// such as a log with errors in it, is none.
pub fn shows_failure(line: &str, output: &str) -> bool {
    let call = read(line);
    let (start, end) = (head(output, READ_BYTES), tail(output));
    let complains = |line: &str| {
        line.split_once(':').is_some_and(|(speaker, rest)| speaks(&call, speaker) && failure::mentions_absence(rest))
    };
    start.lines().any(complains)
        || (call.effect == Effect::Runs && failure::looks_failed(start))
        || (!routine::read(line, ".").is_empty() && (reports(start) || reports(end)))
}

/// Of a failed line's output, only what the shell and the line's own programs said of the failure.
pub fn complaints(line: &str, output: &str) -> String {
    let call = read(line);
    let is_routine = !routine::read(line, ".").is_empty();
    let programs: Vec<String> = programs(&call).map(|program| format!("{program}: ")).collect();
    let complaint = |row: &str| {
        // A file that ends without a line break runs into the complaint about the next one.
        let own = programs.iter().filter_map(|program| row.rfind(program)).max().map(|at| &row[at..]);
        let is_spoken = row.split_once(':').is_some_and(|(speaker, _)| {
            speaks(&call, speaker) || (is_one_of!(speaker, "fatal error git") && speaks(&call, "git"))
        });
        let said = if is_spoken { Some(row) } else { own };
        let said = said.filter(|said| failure::mentions_absence(said) || failure::looks_failed(said));
        said.or((is_routine && (reports(row) || ran_tests(row))).then_some(row)).map(str::to_owned)
    };
    output.lines().filter_map(complaint).collect::<Vec<_>>().join("\n")
}

fn read(line: &str) -> Call {
    let mut call = Call::default();
    shell::read(line, &[], ".", &mut call);
    call
}

fn programs(call: &Call) -> impl Iterator<Item = &str> {
    call.mentions.iter().filter(|mention| mention.role() == Role::Program).map(|mention| mention.name.as_str())
}

/// Whether the word before a colon is the shell, or one of a call's programs.
fn speaks(call: &Call, speaker: &str) -> bool {
    let speaker = speaker.rsplit('/').next().unwrap_or(speaker);
    matches!(speaker, "sh" | "bash" | "zsh" | "dash" | "(eval)") || programs(call).any(|program| program == speaker)
}

/// Whether a build, a test run or a linter reports a failure.
fn reports(output: &str) -> bool {
    pattern!(concat!(
        r"(?m-u)^(?:npm (?:error|ERR!) |\s*(?:ERR_PNPM|ELIFECYCLE)|error(?:\[\w+\])?: |error Command |ERROR: |Error: |fatal: |FAIL\b",
        r"|make(?:\[\d+\])?: \*\*\*|Traceback \(|test result: FAILED|(?u:\S+): (?:No module named|error:) |Found [1-9]\d* errors?)",
        r"|\b[1-9]\d* (?:failed|failing|errors? in)\b|error TS\d+|BUILD FAIL|\([1-9]\d* errors?,"
    ))
    .is_match(output)
}

/// Whether a test runner got as far as running tests, whatever became of them.
pub fn ran_tests(output: &str) -> bool {
    pattern!(r"(?-u)\b[1-9]\d* pass(?:ed|ing)\b").is_match(tail(output))
}

fn tail(output: &str) -> &str {
    &output[output.floor_char_boundary(output.len().saturating_sub(READ_BYTES))..]
}
