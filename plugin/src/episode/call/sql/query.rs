//! Resolves the tables and columns of a query or a data change, through aliases and subqueries.

use super::token::Token;
use super::{dotted, is_system, table_place};
use crate::episode::call::{Mention, Usage};
use crate::episode::{Place, Role};

/// One `SELECT`, with what it can see.
#[derive(Default)]
struct Block<'a> {
    outer: Option<usize>,
    /// By alias. A subquery or a function has no place, and may supply any column.
    sources: Vec<(&'a str, Option<Place>)>,
    /// Names that the block gives to its own results.
    labels: Vec<&'a str>,
    /// Qualifier, name, and whether it may be no column at all.
    columns: Vec<(Option<&'a str>, &'a str, Usage)>,
}

/// A level of parentheses.
#[derive(Clone, Copy, Default)]
struct Level {
    block: usize,
    /// A function's parentheses hold no clauses: `EXTRACT(YEAR FROM day)` names no table.
    in_function: bool,
    in_from: bool,
    wants_table: bool,
    /// It stands where a table would.
    is_source: bool,
}

/// The names in one statement.
pub fn mentions(tokens: &[Token], database: &[String]) -> Vec<Mention> {
    let token = |at: usize| tokens.get(at).copied().unwrap_or(Token::Symbol(';'));
    let mut found = Vec::new();
    let mut blocks = vec![Block::default()];
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    let defined: Vec<&str> = (0..tokens.len()).filter_map(|at| common_table(&tokens[at..])).collect();
    let is_defined = |name: &str| defined.iter().any(|defined| defined.eq_ignore_ascii_case(name));
    let alias_at = |at: usize| {
        let at = at + usize::from(token(at).is("as"));
        token(at).name().map(|alias| (alias, at + 1))
    };

    let mut at = 0;
    while at < tokens.len() {
        let (this, before) = (tokens[at], token(at.wrapping_sub(1)));
        let mut next = at + 1;
        match this {
            Token::Symbol('(') => {
                let opens_query = token(next).is("select with");
                let is_source = std::mem::take(&mut level.wants_table);
                outer_levels.push(level);
                level = Level { block: level.block, in_function: !opens_query, is_source, ..Level::default() };
                if opens_query {
                    blocks.push(Block { outer: (!is_source).then_some(level.block), ..Block::default() });
                    level.block = blocks.len() - 1;
                } else if is_source {
                    level = Level { in_function: false, in_from: true, wants_table: true, ..level };
                }
            }
            Token::Symbol(')') => {
                let was_source = level.is_source;
                level = outer_levels.pop().unwrap_or(level);
                if was_source {
                    let alias;
                    (alias, next) = alias_at(next).unwrap_or(("", next));
                    blocks[level.block].sources.push((alias, None));
                }
            }
            Token::Symbol(',') => level.wants_table = level.in_from,
            Token::Keyword(_) if level.in_function => {}
            Token::Keyword(_) if this.is("select") && !blocks[level.block].sources.is_empty() => {
                blocks.push(Block { outer: blocks[level.block].outer, ..Block::default() });
                level = Level { block: blocks.len() - 1, in_from: false, wants_table: false, ..level };
            }
            Token::Keyword(_) if this.is("from join into") || (this.is("update") && at == 0) => {
                level.in_from = !before.is("distinct");
                level.wants_table = level.in_from;
            }
            Token::Keyword(_)
                if this.is("where group having order limit set values select window qualify returning") =>
            {
                (level.in_from, level.wants_table) = (false, false);
            }
            Token::Name(_) | Token::Quoted(_) => {
                let parts;
                (parts, next) = dotted(tokens, at);
                let name = parts[parts.len() - 1];
                let is_call = token(next) == Token::Symbol('(');
                let block = &mut blocks[level.block];
                if std::mem::take(&mut level.wants_table) {
                    let is_table = (!is_call || before.is("into")) && !is_defined(name) && !is_system(&parts);
                    let columns = is_table.then(|| {
                        let (tables, name) = table_place(database, &parts);
                        let columns = Place::new(Role::Column, &tables.within, name);
                        // `SELECT … INTO t` makes its table.
                        let usage =
                            if before.is("into") && token(0).is("select") { Usage::Creates } else { Usage::Reads };
                        found.push(Mention { usage, ..Mention::new(name, tables) });
                        columns
                    });
                    let alias;
                    (alias, next) = alias_at(next).unwrap_or((name, next));
                    block.sources.push((alias, columns));
                } else if parts.len() == 1
                    && (before.is("as") || before.ends_operand())
                    && !token(at.wrapping_sub(2)).is("top")
                {
                    block.labels.push(name);
                } else if !is_call && name != "*" && !is_defined(name) && !is_syntax(before, token(next)) {
                    // A unit or a type can stand first or last among a function's arguments.
                    let is_unit = level.in_function && this.is(UNITS_AND_TYPES);
                    let unsure = parts.len() == 1 && (is_unit || matches!(this, Token::Quoted(_)));
                    let qualifier = parts.len().checked_sub(2).map(|at| parts[at]);
                    block.columns.push((qualifier, name, if unsure { Usage::Maybe } else { Usage::Reads }));
                }
            }
            _ => {}
        }
        at = next;
    }
    for (index, block) in blocks.iter().enumerate() {
        found.extend(block.columns.iter().filter_map(|column| resolve(&blocks, index, *column)));
    }
    found
}

const UNITS_AND_TYPES: &str = "year quarter month week day dow doy hour minute second epoch date time datetime char int integer decimal float varchar";

/// A parameter, a cast's type, a collation, a window, or the prefix of a literal such as `DATE '…'`.
fn is_syntax(before: Token, after: Token) -> bool {
    matches!(before, Token::Symbol(':' | '@' | '$' | '%' | '{'))
        || before.is("collate over window nulls fetch for duplicate")
        || matches!(after, Token::Text(_))
}

/// The name that `name [(columns)] AS (` defines.
fn common_table<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    const MOST_COLUMN_TOKENS: usize = 64;
    let name = tokens.first()?.name()?;
    let rest = match tokens.get(1)? {
        Token::Symbol('(') => {
            &tokens[tokens.iter().take(MOST_COLUMN_TOKENS).position(|token| *token == Token::Symbol(')'))? + 1..]
        }
        _ => &tokens[1..],
    };
    (rest.first()?.is("as") && rest.get(1) == Some(&Token::Symbol('('))).then_some(name)
}

fn resolve(
    blocks: &[Block],
    block: usize,
    (qualifier, name, mut usage): (Option<&str>, &str, Usage),
) -> Option<Mention> {
    let visible = || std::iter::successors(Some(&blocks[block]), |block| block.outer.map(|outer| &blocks[outer]));
    let mut sources = visible().flat_map(|block| &block.sources);
    let mut places: Vec<Place> = Vec::new();
    if let Some(qualifier) = qualifier {
        places.push(sources.find(|(alias, _)| alias.eq_ignore_ascii_case(qualifier))?.1.clone()?);
    } else if visible().flat_map(|block| &block.labels).any(|label| label.eq_ignore_ascii_case(name)) {
        return None;
    } else {
        for (_, place) in sources {
            match place {
                Some(place) if !places.contains(place) => places.push(place.clone()),
                Some(_) => {}
                None => usage = Usage::Maybe,
            }
        }
    }
    let spelled = qualifier.map(|qualifier| format!("{qualifier}.{name}"));
    (!places.is_empty()).then(|| Mention { name: name.to_owned(), places, spelled, usage })
}
