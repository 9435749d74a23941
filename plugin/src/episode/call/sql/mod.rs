//! Names in SQL. It reads any dialect, and broken statements too, which is why it is not a parser.

mod lookup;
mod query;
pub mod token;

use super::{Call, Effect, Mention, Position, Usage};
use crate::episode::{Place, Role};
use crate::text::pattern;
use token::Token;

/// Past this, a statement is a data load, and its names have long been seen.
const MOST_TOKENS: usize = 2_000;

/// Whether a text starts as SQL does.
pub fn is_statement(text: &str) -> bool {
    const VERBS: &str =
        "select with insert update delete replace create alter drop show desc describe pragma explain use";
    let mut tokens = token::scan(text).map(|(token, _)| token).skip_while(|token| *token == Token::Symbol('('));
    match (tokens.next(), tokens.next()) {
        (Some(Token::Symbol('.' | '\\')), Some(word)) => word.is("tables schema d dt"),
        (Some(verb), Some(_)) => verb.is(VERBS),
        _ => false,
    }
}

/// Whether a text goes on as SQL does too, and so is no sentence that starts with one of its verbs.
pub fn is_unmistakable(text: &str) -> bool {
    let grammar = pattern!(concat!(
        r"(?i-u)\A[\s(]*(?:select\s(?su:.*)\sfrom\s|select\s+(?:\w+\(|[0-9*])|with\s(?su:.*)\sas\s*\(|(?:insert|replace)\s+(?:\w+\s+){0,2}into\s",
        r"|update\s+(?u:[^ ])+\s+(?:\w+\s+){0,2}set\s|delete\s+from\s|(?:create|alter|drop)\s+(?:or replace |temp\w* |unique )*(?:table|view|index|user|database|schema)\s",
        r"|show\s+(?:full\s+)?(?:tables|columns|fields|databases|create|index)|(?:desc|describe|use)\s+(?:table\s+)?(?u:[^ ])+\s*\z",
        r"|pragma\s|explain\s(?su:.*)select\s|[.\\]|--|/\*)"
    ));
    grammar.is_match(text) && is_statement(text)
}

/// Reads one or more statements that run in `database`.
pub fn read(sql: &str, database: &[String], call: &mut Call) {
    let tokens: Vec<Token> = token::scan(sql).map(|(token, _)| token).take(MOST_TOKENS).collect();
    let mut database = database.to_vec();
    let mut statements = 0;
    call.effect = Effect::Reads;
    for tokens in tokens.split(|token| *token == Token::Symbol(';')).filter(|tokens| !tokens.is_empty()) {
        if let Token::Keyword(verb) | Token::Name(verb) = tokens[0] {
            call.action = verb.to_uppercase();
        }
        if let (true, Some(name)) = (tokens[0].is("use"), tokens.get(1).and_then(Token::name)) {
            database = vec![name.to_owned()];
            call.moves_to = Some(Position { database: Some(name.to_owned()), folder: None });
            call.mentions.push(Mention::new(name, Place { role: Role::Database, within: Vec::new() }));
            call.effect = Effect::Writes;
            continue;
        }
        statements += 1;
        if tokens[0].is("insert update delete replace create alter drop truncate") {
            call.effect = Effect::Writes;
        }
        if tokens[0].is("create alter drop") {
            definition(tokens, &database, &mut call.mentions);
        } else if !lookup::read(tokens, &database, call)
            && tokens.iter().any(|token| token.is("select insert update delete"))
        {
            call.mentions.extend(query::mentions(tokens, &database));
        }
    }
    // The results of several statements cannot be told apart.
    if statements > 1 {
        call.lookup = None;
    }
}

/// What a `CREATE`, `ALTER` or `DROP` makes and removes.
fn definition(tokens: &[Token], database: &[String], found: &mut Vec<Mention>) {
    let Some(kind) = tokens.iter().take(5).position(|token| token.is("table view")) else { return };
    let Some(start) = (kind + 1..tokens.len()).find(|at| tokens[*at].name().is_some()) else { return };
    let (parts, end) = dotted(tokens, start);
    let (tables, table) = table_place(database, &parts);
    let columns = Place::new(Role::Column, &tables.within, table);
    let mut add = |name: &str, place: &Place, usage| found.push(Mention { usage, ..Mention::new(name, place.clone()) });
    if !tokens[0].is("alter") {
        return add(table, &tables, if tokens[0].is("create") { Usage::Creates } else { Usage::Removes });
    }
    for change in tokens[end..].split(|token| *token == Token::Symbol(',')) {
        let change: Vec<_> = change.iter().filter(|token| !token.is("column if not exists")).collect();
        let name =
            |at: usize| change.get(at).filter(|token| !token.is("constraint index key primary foreign unique"))?.name();
        match (change.first(), name(1), name(2), name(3)) {
            (Some(verb), Some(new), ..) if verb.is("add") => add(new, &columns, Usage::Creates),
            (Some(verb), Some(old), ..) if verb.is("drop") => add(old, &columns, Usage::Removes),
            (Some(verb), Some(_), Some(new), None) if verb.is("rename") => {
                add(table, &tables, Usage::Removes);
                add(new, &tables, Usage::Creates);
            }
            (Some(verb), Some(old), _, Some(new)) if verb.is("rename") => {
                add(old, &columns, Usage::Removes);
                add(new, &columns, Usage::Creates);
            }
            _ => {}
        }
    }
}

/// The keywords and functions that a statement uses, which is where dialects differ.
pub fn vocabulary(sql: &str) -> Vec<String> {
    let tokens: Vec<Token> =
        token::scan(sql).map(|(token, _)| token).take(MOST_TOKENS).chain([Token::Symbol(';')]).collect();
    let word = |pair: &[Token]| match pair {
        [Token::Keyword(word), _] | [Token::Name(word), Token::Symbol('(')] if !pair[0].is("as by on and") => {
            Some(word.to_uppercase())
        }
        _ => None,
    };
    tokens.windows(2).filter_map(word).collect()
}

/// The statement with `?` for each value.
pub fn without_values(sql: &str) -> String {
    let mut masked = String::new();
    let (mut end, mut before) = (0, Token::Symbol(';'));
    for (token, span) in token::scan(sql) {
        if span.start > end && !masked.is_empty() {
            masked.push(' ');
        }
        let is_value = match token {
            Token::Text(_) => true,
            Token::Number => !before.is("limit by"),
            Token::Quoted(_) => !before.is("select from join by as") && before != Token::Symbol('.'),
            _ => false,
        };
        masked.push_str(if is_value { "?" } else { &sql[span.clone()] });
        (end, before) = (span.end, token);
    }
    masked.trim_end_matches(';').to_owned()
}

/// The parts of `a.b.c` that starts at `at`, and where it ends.
fn dotted<'a>(tokens: &[Token<'a>], mut at: usize) -> (Vec<&'a str>, usize) {
    let mut parts = vec![tokens[at].name().unwrap_or_default()];
    while let (Some(Token::Symbol('.')), Some(part)) = (tokens.get(at + 1), tokens.get(at + 2)) {
        parts.push(part.name().unwrap_or("*"));
        at += 2;
    }
    (parts, at + 1)
}

/// Where the table that `parts` name is, and its own name. Saying the current database or schema again changes nothing.
pub fn table_place<'a>(database: &[String], parts: &[&'a str]) -> (Place, &'a str) {
    let (table, qualifiers) = parts.split_last().map_or(("", parts), |(table, qualifiers)| (*table, qualifiers));
    let is_new =
        |part: &&&str| !is_default_schema(part) && !database.iter().any(|known| known.eq_ignore_ascii_case(part));
    let within = database.iter().cloned().chain(qualifiers.iter().filter(is_new).map(|part| (*part).to_owned()));
    (Place { role: Role::Table, within: within.collect() }, table)
}

pub fn is_default_schema(name: &str) -> bool {
    Token::Name(name).is("public main dbo")
}

/// The database's own tables, which no listing shows.
fn is_system(parts: &[&str]) -> bool {
    parts.iter().any(|part| {
        let prefix = part.split('_').next().filter(|prefix| prefix.len() < part.len());
        Token::Name(part).is("information_schema sys")
            || prefix.is_some_and(|prefix| Token::Name(prefix).is("sqlite pg pragma"))
    })
}
