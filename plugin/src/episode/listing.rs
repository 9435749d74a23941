//! Finds the names in the result of a look-up.

use indexmap::IndexMap;

use super::call::sql::token::{self, Token};
use super::call::{Lookup, Shape};
use super::finding::Finding;
use super::rows::{self, Rows};
use super::{Place, Role};
use crate::text::{head, is_one_of, pattern};

/// Of a longer listing, only the names that later calls use are kept.
pub const MOST_NAMES: usize = 400;
/// What a result must show of a table's rows for their heading to be read.
const HEADING_BYTES: usize = 4_096;

/// What a look-up's result lists. `whole` says that none of the output was cut.
pub fn read(lookup: &Lookup, output: &str, whole: bool) -> Vec<Finding> {
    let Lookup { place, shape, .. } = lookup;
    let complete = lookup.complete && whole;
    if place.role.is_schema() && *shape != Shape::Heading && pattern!(r"(?i-u)create\s+table").is_match(output) {
        let tables = definitions(output);
        return match place.role {
            Role::Column => {
                tables.into_values().take(1).filter_map(|columns| listed(place, columns, complete)).collect()
            }
            _ => by_table(place, tables, complete),
        };
    }
    match shape {
        Shape::Help => {
            let flags = pattern!(r"[\s\[,|](--?[A-Za-z][A-Za-z0-9_-]*)").captures_iter(output);
            listed(place, flags.map(|found| found[1].to_owned()).collect(), false).into_iter().collect()
        }
        Shape::Heading if output.starts_with("[(") => Vec::new(),
        Shape::Heading => listed(place, heading(output), true).into_iter().collect(),
        Shape::Pairs => by_table(place, pairs(output), complete),
        Shape::Rows => {
            let mut rows = Rows::read(output);
            // SQLite's catalogue, printed with its heading. Among columns, `name` would more likely be one of them.
            let starts_with_title = rows.cells.first().is_some_and(|row| row == &["name"] || row == &["tbl_name"]);
            if place.role == Role::Table && rows.heading.is_empty() && !rows.structured && starts_with_title {
                rows.heading = rows.cells.remove(0);
            }
            let (names, understood) = if place.role == Role::File { files(place, &rows) } else { schema_names(&rows) };
            listed(place, names, complete && understood && !rows.partial).into_iter().collect()
        }
    }
}

fn listed(place: &Place, mut names: Vec<String>, complete: bool) -> Option<Finding> {
    let found = names.len();
    if found == 0 || found > MOST_NAMES {
        return None;
    }
    names.retain(|name| place.admits(name));
    let others = names.len() < found;
    let names: indexmap::IndexSet<String> = names.into_iter().collect();
    (!names.is_empty()).then(|| Finding::Listed {
        place: place.clone(),
        names: names.into_iter().collect(),
        complete,
        others,
        pointer: None,
    })
}

fn by_table(place: &Place, tables: IndexMap<String, Vec<String>>, complete: bool) -> Vec<Finding> {
    let names = listed(place, tables.keys().cloned().collect(), false);
    let columns = tables.into_iter().filter_map(|(table, columns)| listed(&place.inside(&table)?, columns, complete));
    names.into_iter().chain(columns).collect()
}

fn heading(output: &str) -> Vec<String> {
    // The first record of a long list is enough.
    let first = pattern!(r#"\A\s*\[\s*(\{[^{}]*\})"#).captures(output).map(|found| format!("[{}]", &found[1]));
    Rows::read(first.as_deref().unwrap_or(head(output, HEADING_BYTES))).heading
}

/// The tables and columns of `CREATE TABLE` statements, wherever they stand in a result.
fn definitions(output: &str) -> IndexMap<String, Vec<String>> {
    let output = output.replace("\\n", "\n").replace("\\t", " ").replace("\\\"", "\"");
    let mut tables = IndexMap::new();
    for statement in pattern!(r"(?i-u)create\s+table").split(&output).skip(1) {
        let mut tokens = token::scan(statement).map(|(token, _)| token);
        let Some(table) =
            tokens.by_ref().take_while(|token| *token != Token::Symbol('(')).last().and_then(|token| token.name())
        else {
            continue;
        };
        let (mut columns, mut depth, mut starts_item) = (Vec::new(), 1, true);
        for token in tokens {
            if starts_item && !token.is("primary foreign unique key index constraint check fulltext") {
                columns.extend(token.name().map(str::to_owned));
            }
            depth += i32::from(token == Token::Symbol('(')) - i32::from(token == Token::Symbol(')'));
            starts_item = depth == 1 && token == Token::Symbol(',');
            if depth == 0 {
                tables.insert(table.to_owned(), columns);
                break;
            }
        }
    }
    tables
}

/// Columns by table: from rows of both, from `{table: columns}`, or from lines like `table(a, b)`.
fn pairs(output: &str) -> IndexMap<String, Vec<String>> {
    let names = |text: &str| schema_names(&Rows::read(text)).0;
    if let Some(serde_json::Value::Object(tables)) = rows::value(output)
        && tables.values().all(|columns| columns.is_array() || columns.is_object())
        && !tables.keys().any(|key| is_one_of!(key, "rows data result results tables columns content"))
    {
        return tables.into_iter().map(|(table, columns)| (table, names(&columns.to_string()))).collect();
    }
    let lines = pattern!(r"(?m)^(\w+)(?:\((.+)\)|: (.+, .+))\r?$").captures_iter(output);
    let mut tables: IndexMap<_, _> =
        lines.filter_map(|line| Some((line[1].to_owned(), names(line.get(2).or(line.get(3))?.as_str())))).collect();
    let rows = Rows::read(output);
    // The keys and values of one record are no tables and columns.
    let is_record = rows.heading.is_empty() && output.trim_start().starts_with('{') && !output.contains('[');
    if tables.is_empty() && !is_record && (rows.heading.is_empty() || rows.column("column_name").is_some()) {
        let (table, column) = (rows.column("table_name").unwrap_or(0), rows.column("column_name").unwrap_or(1));
        for row in rows.cells.iter().filter(|row| row.len() > table.max(column) && is_identifier(&row[column])) {
            tables.entry(row[table].clone()).or_default().push(row[column].clone());
        }
    }
    tables
}

fn is_identifier(cell: &str) -> bool {
    cell.len() <= 64
        && cell.contains(char::is_alphabetic)
        && !cell.contains(['\n', '{', '[', ','])
        && cell.split(' ').count() <= 4
}

/// The names of tables or columns, and whether every row gave one.
fn schema_names(rows: &Rows) -> (Vec<String>, bool) {
    let holds_names = |column: &usize| {
        let mut seen = rustc_hash::FxHashSet::default();
        rows.cells.iter().all(|row| row.get(*column).is_some_and(|cell| is_identifier(cell) && seen.insert(cell)))
    };
    let titled = rows.column("column_name field column name table_name tablename table");
    let column = titled.or_else(|| (0..2).find(holds_names)).unwrap_or(0);
    let cells = rows.cells.iter().filter_map(|row| row.get(column));
    let names: Vec<String> = if rows.structured {
        cells.filter(|cell| is_identifier(cell)).cloned().collect()
    } else {
        // `price`, `- price: decimal` or `price DECIMAL NOT NULL`, but never a sentence. Or names spread over a line.
        let typed = pattern!(
            r"(?i)\A(?:[-*] )?([\w.$]+)(?:\z|: | *\(| +(?:\w*(?:int|char|text|date|time)\w*|real|float|double|decimal|numeric|number|bool\w*|blob|uuid|json\w*|serial|enum|string)(?-u:\b))"
        );
        let spread = |cell: &str| cell.contains("  ") && cell.split("  ").all(|part| !part.trim().contains(' '));
        let read = |cell: &String| match typed.captures(cell) {
            Some(found) => vec![found[1].to_owned()],
            None if spread(cell) || (rows.cells.len() == 1 && is_row_of_names(cell)) => {
                cell.split_whitespace().map(str::to_owned).collect()
            }
            None => Vec::new(),
        };
        cells.flat_map(read).filter(|name| is_identifier(name) && !is_one_of!(name, "none null ok")).collect()
    };
    let understood = names.len() >= rows.cells.len();
    (names, understood)
}

/// `sku unit_cost bin`, which no sentence looks like.
fn is_row_of_names(line: &str) -> bool {
    line.contains('_')
        && line.split(' ').count() > 2
        && line.split(' ').all(|word| {
            !is_one_of!(word, "no not is has for in the")
                && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        })
}

/// The entries of a folder, and whether every row gave one.
fn files(place: &Place, rows: &Rows) -> (Vec<String>, bool) {
    let folder = place.within.last().map_or("", String::as_str);
    let column = rows.column("name filename path file").unwrap_or(0);
    let decorated = pattern!(
        r"\A(?:[-dl][-rwxsStT]{9}\S*(?:\s+\S+){7}\s+|\[(?:FILE|DIR)\] |[-*] )?(.*?)(?: -> .*| \([^()]*\))?[/*@]?\z"
    );
    let (mut names, mut understood) = (Vec::new(), true);
    for cell in rows.cells.iter().filter_map(|row| row.get(column)) {
        let entry = decorated.captures(cell).and_then(|found| found.get(1)).map_or("", |entry| entry.as_str());
        let spread: Vec<&str> = if entry.contains("  ") { entry.split_whitespace().collect() } else { vec![entry] };
        for entry in spread {
            let entry = entry.trim_start_matches("./");
            let name = entry.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(entry);
            // A sentence, a deeper path, or the file itself when a file was listed.
            let is_sentence = name.contains(' ') && !pattern!(r"\.\w{1,5}\z").is_match(name);
            if name.contains('/')
                || is_sentence
                || name.split(' ').count() > 4
                || (entry == folder && rows.cells.len() == 1)
            {
                understood = false;
            } else if !matches!(name, "." | "..") {
                names.push(name.to_owned());
            }
        }
    }
    (names, understood)
}
