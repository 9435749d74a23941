//! Recognises the statements, in each dialect, that ask for a schema.

use super::token::Token;
use super::{dotted, is_default_schema, table_place};
use crate::episode::call::{Call, Lookup, Mention, Shape};
use crate::episode::{Place, Role};

/// Fills in `call.lookup` if the statement is one. Returns whether there is nothing more to read in it.
pub fn read(tokens: &[Token], database: &[String], call: &mut Call) -> bool {
    // Most statements are plain queries.
    if tokens[0].is("select") {
        return catalogue(tokens, database, call);
    }
    let words: Vec<Token> = tokens.iter().copied().filter(|token| !token.is("full extended")).collect();
    let is = |at: usize, expected: &str| words.get(at).is_some_and(|token| token.is(expected));
    let complete = !words.iter().any(|token| token.is("like ilike where limit"));
    let tables = |schema: Option<&str>| table_place(database, &[schema.unwrap_or("main"), ""]).0;
    let name_at = |at: usize| words.get(at).and_then(Token::name);
    let mut lists = |action: &str, place, shape| {
        call.action = action.to_owned();
        call.lookup = Some(Lookup { place, shape, complete });
    };
    let is_meta = matches!(words.first(), Some(Token::Symbol('.' | '\\')));

    let described = if is(0, "show") && is(1, "tables") {
        lists("SHOW TABLES", tables(name_at(3).filter(|_| is(2, "from in"))), Shape::Rows);
        return true;
    } else if is(0, "show") && is(1, "databases") {
        lists("SHOW DATABASES", Place { role: Role::Database, within: Vec::new() }, Shape::Rows);
        return true;
    } else if is_meta && words.len() == 2 {
        if is(1, "tables dt d") {
            lists("list tables", tables(None), Shape::Rows);
        } else if is(1, "schema") {
            lists(".schema", tables(None), Shape::Pairs);
        }
        return true;
    } else if (is(0, "show") && (is(1, "columns fields") || (is(1, "create") && is(2, "table"))))
        || (is(0, "pragma") && is(1, "table_info table_xinfo"))
    {
        3
    } else if is(0, "desc describe") {
        1 + usize::from(is(1, "table"))
    } else if is_meta && is(1, "d schema") {
        2
    } else {
        return is_meta || is(0, "show pragma");
    };

    let (mut parts, end) = match words.get(described) {
        Some(Token::Text(name)) => (vec![*name], described + 1),
        Some(Token::Name(_) | Token::Quoted(_)) => dotted(&words, described),
        _ => return true,
    };
    if let Some(schema) = name_at(end + 1).filter(|_| is(end, "from in")) {
        parts.insert(0, schema);
    }
    // `DESCRIBE table column` shows only that column.
    let complete = complete && name_at(end).is_none();
    let (tables, table) = table_place(database, &parts);
    call.lookup = Some(Lookup { place: Place::new(Role::Column, &tables.within, table), shape: Shape::Rows, complete });
    // SQLite answers for a missing table with no rows and no error.
    if !is(0, "pragma") && !is_meta {
        call.mentions.push(Mention::new(table, tables));
    }
    true
}

/// A `SELECT` from the catalogue, or of all of one table's columns.
fn catalogue(tokens: &[Token], database: &[String], call: &mut Call) -> bool {
    let Some(from) = tokens.iter().position(|token| token.is("from")) else { return false };
    let (selected, rest) = (&tokens[1..from], &tokens[from + 1..]);
    if rest.first().and_then(Token::name).is_none() || rest.iter().any(|token| token.is("join union select")) {
        return false;
    }
    let (parts, end) = dotted(rest, 0);
    let source = Token::Name(parts[parts.len() - 1]);
    let selects = |names: &str| selected.iter().any(|token| token.is(names));
    let equals = |column: &str| {
        rest.windows(3).find_map(|window| match window {
            [name, Token::Symbol('='), Token::Text(value) | Token::Quoted(value)] if name.is(column) => Some(*value),
            _ => None,
        })
    };
    let mentions = |names: &str| rest.iter().take_while(|token| !token.is("order")).any(|token| token.is(names));
    // `NOT LIKE 'sqlite_%'` hides only the system's own tables.
    let searches = rest.windows(2).any(|pair| pair[1].is("like ilike in") && !pair[0].is("not"));
    let complete = !searches && !mentions("limit or column_name data_type is_nullable pk");
    let schema = equals("table_schema schemaname").filter(|schema| !is_default_schema(schema));
    let tables = table_place(database, &[schema.unwrap_or("main"), ""]).0;
    let columns = |table: &str| Place::new(Role::Column, &tables.within, table);
    let in_catalogue = parts.len() > 1 && parts[parts.len() - 2].eq_ignore_ascii_case("information_schema");
    let first_is =
        |names: &str| selected.iter().find(|token| !token.is("distinct")).is_some_and(|token| token.is(names));

    let (place, shape, complete) = if source.is("sqlite_master sqlite_schema") && selects("sql") {
        (tables, Shape::Pairs, true)
    } else if (source.is("sqlite_master sqlite_schema") && first_is("name tbl_name") && equals("type") != Some("index"))
        || ((source.is("pg_tables") || (in_catalogue && source.is("tables"))) && first_is("table_name tablename"))
    {
        (
            tables,
            Shape::Rows,
            complete && equals("name table_name tablename").is_none() && equals("type") != Some("view"),
        )
    } else if in_catalogue && source.is("columns") && selects("column_name") {
        match equals("table_name") {
            Some(table) if first_is("column_name") => (columns(table), Shape::Rows, complete),
            _ if first_is("table_name") && selected.get(2).is_some_and(|token| token.is("column_name")) => {
                (tables, Shape::Pairs, complete)
            }
            _ => return true,
        }
    } else if let (true, Some(Token::Text(table))) = (source.is("pragma_table_info"), rest.get(end + 1)) {
        (columns(table), Shape::Rows, complete)
    } else {
        let alone = !rest.iter().take_while(|token| !token.is("where order")).any(|token| *token == Token::Symbol(','));
        if selected == [Token::Symbol('*')] && alone && !super::is_system(&parts) {
            let (tables, table) = table_place(database, &parts);
            let place = Place::new(Role::Column, &tables.within, table);
            call.lookup = Some(Lookup { place, shape: Shape::Heading, complete: true });
        }
        return false;
    };
    call.action = "SELECT from the catalogue".to_owned();
    call.lookup = Some(Lookup { place, shape, complete });
    true
}
