//! Which of a call's names an error says does not exist.

use super::Role;
use super::call::{Call, Language, Mention, Usage};
use super::failure::says_absent;
use crate::text::{is_one_of, pattern};

/// The roles that the wording of a line allows.
fn roles(wording: &str) -> &'static [Role] {
    let says = |matches: fn(&str) -> bool| wording.split(' ').any(matches);
    match () {
        _ if says(|word| is_one_of!(word, "function collation type")) => &[Role::Value],
        _ if says(|word| is_one_of!(word, "column field identifier attribute")) || wording.contains(['列', '段']) => {
            &[Role::Column, Role::Value, Role::Parameter]
        }
        _ if says(|word| is_one_of!(word, "table relation view object collection sheet")) => {
            &[Role::Table, Role::Value]
        }
        _ if says(|word| is_one_of!(word, "database schema")) => &[Role::Database],
        _ if says(|word| is_one_of!(word, "choice value")) => &[Role::Value, Role::Command],
        _ if says(|word| is_one_of!(word, "option flag switch argument arguments parameter property")) => {
            &[Role::Flag, Role::Parameter]
        }
        _ if says(|word| is_one_of!(word, "command subcommand script target task recipe")) => {
            &[Role::Command, Role::Program]
        }
        _ if says(|word| is_one_of!(word, "file directory folder path enoent")) => &[Role::File, Role::Endpoint],
        _ => &[Role::Value, Role::File, Role::Column, Role::Table, Role::Program, Role::Endpoint],
    }
}

/// The mentions that one line of an error says do not exist.
pub fn of_line(call: &Call, line: &str) -> Vec<usize> {
    // What it offers in the name's place is not missing.
    let offer =
        pattern!(r"(?i-u)[.;,(] ?(?:available|valid|did you mean|perhaps|known|candidate)|(?u:可用|可选)").find(line);
    let line = offer.filter(|offer| says_absent(&line[..offer.start()])).map_or(line, |offer| &line[..offer.start()]);
    let quotes = pattern!(r#"(?-u:\B)(?:'([^']+)'|"([^"]+)"|[`‘“]([^`'’”]+)[`'’”])"#);
    let unquoted = quotes.replace_all(line, " ");
    // MySQL says this of a column that exists but was not selected.
    if line.contains("having clause") {
        return Vec::new();
    }
    let bare: Vec<&str> = unquoted
        .split(|c: char| c.is_whitespace() || "()[],;：，。".contains(c))
        .map(|word| word.trim_end_matches([':', '.', '!']))
        .collect();
    let is_wording = |word: &str| word.chars().all(char::is_alphabetic);
    let roles = roles(&bare.iter().copied().filter(|word| is_wording(word)).collect::<Vec<_>>().join(" "));
    let candidates = || {
        let may_be_missing = |mention: &Mention| !matches!(mention.usage, Usage::Creates | Usage::Probes);
        call.mentions
            .iter()
            .enumerate()
            .filter(move |(_, mention)| roles.contains(&mention.role()) && may_be_missing(mention))
    };
    // `cat: x: No such file` begins with who is speaking.
    let speaker = line.split_once(": ").map(|(speaker, _)| speaker).filter(|_| call.language == Language::Shell);
    let is_boilerplate = |word: &str| {
        is_one_of!(
            word,
            "error no not such found unknown invalid column table file directory name line status message code field list type"
        )
    };
    let quoted: Vec<&str> = quotes
        .captures_iter(line)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|m| m.as_str())
        .collect();
    let dotted = line.split_whitespace().filter(|word| word.contains("\".\""));
    let last =
        bare.iter().rfind(|word| !word.is_empty()).filter(|word| line.trim_end().ends_with(&format!(": {word}")));
    let tokens = dotted
        .chain(quoted.iter().copied())
        .chain(last.copied())
        .chain(bare.iter().copied().filter(|word| !word.is_empty() && !is_boilerplate(word) && Some(*word) != speaker));
    for token in tokens {
        let token = token.replace(['"', '`'], "");
        // `Parameter 'format' has an invalid value` names the parameter and blames no name of it.
        let named = candidates().filter(|(_, mention)| {
            is_spelled(mention, &token) && is_blamable(mention, line) && !is_where(line, &token)
        });
        let found: Vec<_> = named.collect();
        let exact: Vec<_> = found
            .iter()
            .filter(|(_, mention)| mention.spelled.as_deref().unwrap_or(&mention.name).eq_ignore_ascii_case(&token))
            .collect();
        let found: Vec<_> = if exact.is_empty() { found.iter().collect() } else { exact };
        if let Some((index, first)) = found.first() {
            // The same name in two subqueries: either may be the missing one.
            let is_clear = found.iter().all(|(_, other)| other.places == first.places || other.role() != first.role());
            return if is_clear { vec![*index] } else { Vec::new() };
        }
    }
    // An error that quotes nothing is charged to the only thing that the call aimed at.
    let mut aims =
        candidates().filter(|(_, mention)| matches!(mention.role(), Role::Table | Role::File | Role::Endpoint));
    let names_another =
        !quoted.is_empty() || last.is_some_and(|word| !is_wording(word)) || call.language == Language::Shell;
    match (aims.next(), aims.next()) {
        (Some((index, aim)), None) if !names_another && is_about(aim.role(), line) => vec![index],
        _ => Vec::new(),
    }
}

/// Whether a line names something only as where, or of what, another thing is missing or wrong.
fn is_where(line: &str, name: &str) -> bool {
    let before = pattern!(r#"(?i-u)\b(?:in|on|of|for|from|inside|within|under) (?:the )?(?:[a-z]+ )?["'`]?\z"#);
    let after =
        pattern!(r#"(?i-u)\A["'`]? +(?:has no|does(?: not|n't) (?:have|contain|support)|failed|(?u:[中里的]|没有))"#);
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let found = line.match_indices(name).map(|(at, _)| (&line[..at], &line[at + name.len()..]));
    let mut found = found.filter(|(start, end)| !start.ends_with(is_part) && !end.starts_with(is_part)).peekable();
    found.peek().is_some() && found.all(|(start, end)| before.is_match(start) || after.is_match(end))
}

fn is_blamable(mention: &Mention, line: &str) -> bool {
    // A file or a column that cannot be used in this way is still there.
    let is_unfit = || {
        pattern!(r"(?i-u)unsupported|not supported|invalid value|must be one of|permission|no access|(?u:不支持|权限)")
            .is_match(line)
    };
    if matches!(mention.role(), Role::File | Role::Table | Role::Column) && is_unfit() {
        return false;
    }
    mention.role() != Role::Parameter
        || pattern!(r"(?i-u)(?:unknown|unrecogni[sz]ed|unexpected|unsupported|no such) (?:\w+ )?(?:param|arg|field|propert|option|key)").is_match(line)
}

fn is_about(role: Role, line: &str) -> bool {
    match role {
        Role::Table => pattern!(r"(?i-u)(?:table|view) (?:does not exist|not found)").is_match(line),
        Role::File => {
            pattern!(r"(?i-u)(?:file|path|directory|folder) (?:does not exist|not found)|no such (?:file|dir)|enoent")
                .is_match(line)
        }
        _ => {
            pattern!(r"(?i-u)\b4(?:04|10)\b|\A[[:punct:]\s]*(?:error[[:punct:]\s]*)?not found[[:punct:]\s]*\z|no such (?:route|endpoint)").is_match(line)
        }
    }
}

fn is_spelled(mention: &Mention, token: &str) -> bool {
    match mention.role() {
        Role::Column => {
            mention.spelled.as_deref().is_some_and(|spelled| spelled.eq_ignore_ascii_case(token))
                || (mention.name.eq_ignore_ascii_case(token))
                || (mention.spelled.is_none()
                    && token.split_once('.').is_some_and(|(table, name)| {
                        name.eq_ignore_ascii_case(&mention.name)
                            && mention.places[0].within.last().is_some_and(|t| t.eq_ignore_ascii_case(table))
                    }))
        }
        Role::Table => token.rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(&mention.name)),
        Role::File => mention.spelled.as_deref().is_some_and(|spelled| {
            let relative = spelled.trim_start_matches("./");
            token == spelled
                || token.strip_suffix(relative).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        }),
        Role::Flag => token
            .split('=')
            .next()
            .is_some_and(|flag| flag.trim_start_matches('-') == mention.name.trim_start_matches('-')),
        Role::Endpoint => {
            mention.name.split_once(' ').is_some_and(|(_, route)| token.ends_with(route) && route.len() > 1)
        }
        role => role.same(&mention.name, token),
    }
}
