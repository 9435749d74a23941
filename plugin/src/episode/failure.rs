//! Reads an error: what kind it is, which name it blames, and what is left of it without its values.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Call, Language, Usage};
use super::{Role, blame, record, vocabulary};
use crate::text::{head, pattern, words};

/// An error states its cause near its start.
const READ_BYTES: usize = 4_096;
const SIGNATURE_BYTES: usize = 110;

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    /// The message, with `?` for each value.
    pub signature: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A time-out, a rate limit, an outage, an interruption. Nothing is learned from it.
    Passing,
    /// The call ran and its news is bad, as with a failing test. It was not rejected.
    Outcome,
    /// Something that it names does not exist.
    Absent,
    /// It is wrong in itself, whatever else happens.
    Malformed,
    /// Something else has to happen first.
    Unready,
    /// Any other rejection.
    Refused,
}

impl Cause {
    pub fn is_rejection(self) -> bool {
        !matches!(self, Self::Passing | Self::Outcome)
    }
}

/// Whether a result reads like an error, for hosts and recordings that do not say.
pub fn looks_failed(output: &str) -> bool {
    let start = head(output.trim_start(), 300);
    pattern!(concat!(
        // An opening word. As a key, a file's name or a column's heading, "error" is data.
        r"(?i-u)\A(?:[[:punct:]\s]{0,4}(?:<tool_use_error>|(?:(?:tool|mcp|api|sql|syntax|validation) )?(?:error|exception)(?: *[:!(\[\]>]|\s*\z| (?:- )?\w)",
        r"|fatal:|traceback \(|failed to\b|an error occurred|[\w.]+(?:error|exception)[:)]|\d+ validation errors? for|npm err)",
        // An envelope, or a status.
        r#"|\{\s*["'](?:errors?["']\s*:\s*(?:["'](?u:[^"'])|\{\s*["']|\[\s*[{"']|true)|(?:ok|success)["']\s*:\s*false|status["']\s*:\s*["']error["']|is_?error["']\s*:\s*true)"#,
        r#"|\{(?su:.*)"(?:exit_?code|returncode)"\s*:\s*-?[1-9]|(?:(?:process|command) )?exit(?:ed with)? (?:code|status):? [1-9]"#,
        r"|command (?:failed|timed out)|(?:http(?:/[\d.]+)? |status:? )[45]\d\d\b|no such (?:table|column):",
        // A program's complaint.
        r"|(?u:[^\n]*): (?:(?:command not found|no such file or directory|permission denied|(?:is|not) a directory)(?:\r?\n|\z)|line \d+: (?:syntax error|unexpected eof))",
        r"|[\w./-]+: (?:(?:invalid|illegal|unknown|unrecogni[sz]ed) (?:option|predicate)|missing (?:operand|argument)|cannot (?:access|open|stat|create|remove) )",
        r"|(?u:[^\n]*)\ntry '[\w-]+ --help'|(?u:(?:执行|调用|请求|查询|操作)?(?:错误|失败|异常|出错)(?:[：:，,！!。 ]|\z)))"
    ))
    .is_match(start)
}

pub(super) fn says_absent(text: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)no such |not found|n[o']t exist|unknown |unrecogni[sz]ed|undefined (?:column|table)|cannot find|could ?n[o']t find",
        r"|invalid (?:column|object|identifier|option|choice|field|flag|parameter|argument|value|name|\w+ ?[:'])|illegal option",
        r"|unexpected (?:keyword )?(?:argument|option|field|parameter|property)|unsupported|not supported|not (?:a )?valid|has no (?:column|field|attribute)",
        r"|is not an? \w+ command|missing script|no rule to make|not defined|cannot be resolved|cannot be found|not recognized|does not have a column",
        r"|no (?:\w+ ){1,2}(?:named|called)|enoent|\b404\b|\b410\b|not_found|notfound|nosuch|keyerror",
        r"|\bno (?:column|table|field|file|folder|key)\b|has no |is not in (?:table|view)|missing (?:column|table)|cannot query field|must be one of",
        r"|(?u:不存在|找不到|未找到|未知|无效|没有|不支持|无法识别)"
    ))
    .is_match(text)
}

/// Whether an output complains of a missing name, though the call may have ended well, as a pipeline can.
pub fn mentions_absence(output: &str) -> bool {
    says_absent(head(output, READ_BYTES))
}

/// Reads an error. The indexes are those of the call's mentions that it says do not exist.
pub fn read(call: &Call, args: &Value, output: &str) -> (Failure, Vec<usize>) {
    let message = spaced(call, message(head(output, READ_BYTES)));
    let mut cause = cause(call, &message);
    let mut blamed = Vec::new();
    let is_routine = call.language == Language::Shell
        && super::call::main_text(args).is_some_and(|line| !super::call::routine::read(line, ".").is_empty());
    let has_run = is_verdict(&message) || (is_routine && super::exit::ran_tests(output));
    // Whatever a build or a test run complains of is news about the code, unless it rejects the command itself.
    if is_routine && cause != Cause::Passing && (has_run || !pattern!(r"(?im-u)^usage:").is_match(&message)) {
        cause = Cause::Outcome;
    }
    if !matches!(cause, Cause::Passing | Cause::Malformed) && !has_run {
        // What `make` needed something for is not the thing that it lacks.
        let lines = message.lines().map(|line| line.split(", needed by ").next().unwrap_or(line));
        for line in lines.filter(|line| says_absent(line)) {
            blamed.extend(
                blame::of_line(call, line).into_iter().filter(|found| !blamed.contains(found)).collect::<Vec<_>>(),
            );
        }
    }
    if !blamed.is_empty() {
        cause = Cause::Absent;
    }
    (Failure { cause, signature: signature(call, args, &message) }, blamed)
}

/// The error's own words, out of any JSON envelope.
fn message(output: &str) -> String {
    fn collect(value: &Value, into: &mut Vec<String>) {
        match value {
            Value::Object(fields) => fields.values().for_each(|value| collect(value, into)),
            Value::Array(items) => items.iter().for_each(|value| collect(value, into)),
            Value::String(text) if !text.is_empty() => into.push(text.clone()),
            Value::Number(status) => into.push(format!("status {status}")),
            _ => {}
        }
    }
    match serde_json::from_str(output) {
        Ok(envelope @ Value::Object(_)) => {
            let mut parts = Vec::new();
            collect(&envelope, &mut parts);
            parts.join(": ")
        }
        _ => output.to_owned(),
    }
}

/// Chinese sets no spaces around the names that it repeats from a call, nor around a person's.
fn spaced(call: &Call, mut message: String) -> String {
    if pattern!(r"\p{Han}").is_match(&message) {
        let names = call.mentions.iter().filter(|mention| !matches!(mention.role(), Role::Parameter | Role::Program));
        for name in names.map(|mention| mention.spelled.as_ref().unwrap_or(&mention.name)).filter(|name| name.len() > 1)
        {
            let is_han = |c: char| !c.is_ascii() && c.is_alphabetic();
            let is_joined = |(at, _): &(usize, &str)| {
                message[..*at].ends_with(is_han) || message[at + name.len()..].starts_with(is_han)
            };
            if let Some((at, _)) = message.match_indices(name.as_str()).find(is_joined) {
                message.replace_range(at..at + name.len(), &format!(" {name} "));
            }
        }
        let person = pattern!(
            r"(客户|用户|会员|员工|患者|乘客|顾客)[\p{Han}--[的尚未不已没无需必在名]]{2,3}([的尚未不已没无需必在，。]|\z)"
        );
        message = person.replace_all(&message, "$1 ? $2").into_owned();
    }
    message
}

/// The report of a test run, a build or a linter.
fn is_verdict(message: &str) -> bool {
    pattern!(concat!(
        r"(?m-u)\b[0-9]+ (?:failed|failing|failures?|errors? in)\b|^(?:--- )?FAIL|\bFAILED(?: |$)|AssertionError|assertion (?:`|failed)|test result:",
        r"|[Tt]ests? failed|panicked at|^error\[E[0-9]+\]|error TS[0-9]+|could not compile|\.\w+:[0-9]+:[0-9]+:|BUILD FAIL"
    ))
    .is_match(message)
}

/// Whether an error speaks of a fault that passes by itself.
fn says_passing(wording: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)timed? ?out\b|timeout(?:error|exception)|too long to|took too long|etimedout|deadline exceeded|rate[ _-]?limit|too many (?:requests|connections)|throttl|quota exceeded",
        r"|(?:\A|http(?:/[\d.]+)?|status(?: code)?|error|code|returned|responded(?: with)?|failed)[[:punct:]\s]{0,3}(?:5[0-29]\d|429|408)\b|internal (?:server )?error|bad gateway",
        r"|unavailable|overloaded|temporar(?:y failure|ily)|try again (?:later|in)|please retry|econn|connection ?(?:\w+ )?(?:refused|reset|closed|aborted|lost|error|failed)",
        r"|lost connection|(?:can'?t|cannot|could not|failed to|unable to) (?:connect|resolve host)|gone away|broken pipe|network (?:error|is unreachable)|hang up",
        r"|deadlock|database is locked|interrupted|cancell?ed by|user (?:denied|rejected|doesn't want)",
        r"|\bbusy\b|retry (?:in|after|later)|slow ?down|resource_exhausted|under maintenance|\benotfound|eai_again|eof while read|socket (?:closed|error)|closed the connection",
        // What an operating system says of a mount, a socket, a network or its own resources.
        r"|stale (?:nfs )?(?:file )?handle|(?:transport endpoint|socket) is not connected|no route to host|host (?:is )?unreachable|(?:host|network) is down",
        r"|network dropped|input/output error|too many open files|cannot allocate memory|no buffer space|could not get lock|network name is no longer",
        r"|\be(?:stale|notconn|hostunreach|hostdown|netunreach|netdown|netreset|again|busy|pipe|intr|io|mfile|nfile|nomem|nobufs)\b",
        // In mail and FTP a 4xx reply means "not now". Their 55x, and 451 over HTTP, are refusals for good.
        r"|(?:smtp|ftp)[ -~]{0,40}\b4(?:2[156]|5[0-5])\b|\A[[:punct:]\s]*(?:error[[:punct:]\s]*)?4(?:2[156]|5[024])\b|\b4[0-9][0-9][ ,-]+(?:b')?4\.[0-9]\.[0-9]",
        r"|local error in processing|gr[ae]ylist|service not available",
        // A server that is starting, stopping or failing over.
        r"|is (?:starting up|shutting down|restarting|in recovery mode)|terminating connection|could not serialize access|serialization failure",
        r"|no healthy upstream|upstream connect error|leader (?:election|changed|not available)|circuit (?:breaker )?(?:is )?open|pool (?:is )?exhausted",
        r"|(?u:超时|限流|稍后|繁忙|频繁|暂时|维护中|网络(?:异常|错误)|服务不可用|服务器(?:内部)?错误|连接(?:失败|中断|被|已断))"
    ))
    .is_match(wording)
}

fn cause(call: &Call, message: &str) -> Cause {
    // A quoted name is not the error's wording: a column may be called `timeout`.
    let wording = pattern!(r#"(?-u:\B)(?:'[^'\n]*'|"[^"\n]*"|`[^`'\n]*[`'])"#).replace_all(message, "");
    let is_name = |word: &str| {
        call.mentions
            .iter()
            .any(|mention| mention.role() != Role::Parameter && mention.name == word.trim_end_matches([':', '.']))
    };
    let wording = if says_absent(&wording) {
        wording.split(' ').filter(|word| !is_name(word)).collect::<Vec<_>>().join(" ").into()
    } else {
        wording
    };
    let malformed = pattern!(concat!(
        r"(?i-u)syntax ?error|error in your \w+ syntax|incorrect syntax|parse error|unexpected (?:eof|end of|token|character)|unterminated|malformed",
        r"|ambiguous|missing (?:argument|operand)|requires an argument|must precede"
    ));
    let unready = pattern!(concat!(
        r"(?i-u)\b(?:first|before|yet)\b|not (?:been )?(?:logged|signed|authenticated|initiali[sz]ed|open|connected|running|started|ready|locked|read)",
        r"|unauthori[sz]ed|authenticat|log ?in\b|expired|\b401\b|no (?:active|open|database selected)|locked|(?u:请先|未登录|尚未)"
    ));
    // A program that is given a file may be reporting on the file.
    let runs_code = call.language == Language::Shell && call.effect == super::call::Effect::Runs;
    match () {
        _ if is_verdict(message) && call.language != Language::Sql => Cause::Outcome,
        _ if says_passing(&wording) => Cause::Passing,
        _ if runs_code && pattern!(r#"Traceback \(|File ".*", line|\n\s+at .*:[0-9]+"#).is_match(message) => {
            Cause::Outcome
        }
        _ if malformed.is_match(&wording) => Cause::Malformed,
        _ if unready.is_match(&wording) => Cause::Unready,
        _ if says_absent(&wording) => Cause::Absent,
        // A program that only exits with a status has answered, as `grep` does when nothing matches.
        _ if call.language == Language::Shell && !pattern!(r"(?im-u)^[\w./ -]+: |^usage|error").is_match(message) => {
            Cause::Outcome
        }
        _ if message.trim().is_empty() => Cause::Outcome,
        _ => Cause::Refused,
    }
}

/// The line that states the error, with `?` for each value.
fn signature(call: &Call, args: &Value, message: &str) -> String {
    let is_frame = |line: &&str| pattern!(r"(?i-u)\A(?:exit (?:code|status)|#|traceback|\s|\z)").is_match(line);
    let mut lines = message.lines().filter(|line| !is_frame(line));
    let line = if message.contains("Traceback (") { lines.next_back() } else { lines.next() }.unwrap_or_default();
    let line = pattern!(r"\A.*: line [0-9]+: ").replace(line, "");
    // What a syntax error quotes can hold more quotes.
    let line = pattern!(r#"near ['"].*|(?-u:\B)(?:'[^']*'|"[^"]*"|[`‘“][^`'’”]*[`'’”])'?"#).replace_all(&line, "?");
    // A sentence starts with a capital anyway, so a person's name there shows only by its second word.
    let line = pattern!(r"\A[A-Z][a-z]+ [A-Z][a-z]+ ((?:must|is|has|was|does|cannot|needs) )").replace(&line, "? $1");
    let is_given = |word: &str| {
        let names = call
            .mentions
            .iter()
            .filter(|mention| !matches!(mention.role(), Role::Program | Role::Parameter | Role::Command));
        names.filter(|mention| mention.usage != Usage::Maybe).any(|mention| mention.name == word)
            || has_value(args, word)
    };
    let mut signature = String::new();
    let mut starts_sentence = true;
    for spaced in line.split_whitespace() {
        let word = spaced.trim_matches(|c: char| c.is_ascii_punctuation() && c != '/');
        let is_proper = is_capitalised(word) && !(starts_sentence && opens_errors(word, &call.action));
        let is_status = word.len() == 3
            && word.starts_with('4')
            && (starts_sentence || pattern!(r"(?i)(?:http|status|error):? $").is_match(&signature));
        let is_value = !is_status
            && (word.contains(|c: char| c.is_ascii_digit() || "/@=.".contains(c))
                || is_proper
                || is_given(word)
                || record::is_record(word));
        if word.is_empty() || !is_value {
            signature.push_str(spaced);
        } else if signature.ends_with("? ") {
            continue;
        } else {
            signature.push('?');
            signature.extend(spaced.chars().next_back().filter(|end| ":,;".contains(*end)));
        }
        signature.push(' ');
        starts_sentence = spaced.ends_with([':', '.']) || is_status;
    }
    head(&signature, SIGNATURE_BYTES).trim_end().to_owned()
}

/// As in `Dana`, `McKay` and `O'Brien-Smith`. An acronym or an error's class is not.
fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
        && word.contains(char::is_lowercase)
        && !word.ends_with("Error")
        && !word.ends_with("Exception")
}

/// Whether a sentence's first word is an ordinary one. Any other may be somebody's name.
fn opens_errors(word: &str, action: &str) -> bool {
    vocabulary::opens_error(word) || words(action).any(|part| part.eq_ignore_ascii_case(word))
}

fn has_value(args: &Value, word: &str) -> bool {
    match args {
        Value::Object(fields) => fields.values().any(|value| has_value(value, word)),
        Value::Array(items) => items.iter().any(|value| has_value(value, word)),
        // Chinese puts no spaces around a value.
        Value::String(text) => text == word || (!text.is_ascii() && text.len() > 3 && word.contains(text.as_str())),
        _ => false,
    }
}
