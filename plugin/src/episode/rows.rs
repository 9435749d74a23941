//! Reads a result as rows of cells, whether it is JSON, a Python value, a drawn table or plain lines.

use serde_json::Value;

use crate::text::{is_one_of, pattern};

/// A result as a table.
#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    /// Empty unless the result shows one beyond doubt.
    pub heading: Vec<String>,
    pub cells: Vec<Vec<String>>,
    /// The cells were delimited, so one with a space in it is still one value.
    pub structured: bool,
    /// The result says that there is more.
    pub partial: bool,
}

/// The result as a JSON value, if it is one, or a Python literal, or either inside a protocol's text envelope.
pub fn value(output: &str) -> Option<Value> {
    let output = output.trim();
    if !output.starts_with(['[', '{', '(']) {
        return None;
    }
    serde_json::from_str(output).or_else(|_| serde_json::from_str(&python_to_json(output))).ok()
}

/// The text that a result carries in an envelope such as `{"stdout": …}` or `{"content": [{"text": …}]}`.
pub fn unwrapped(value: &Value) -> Option<&str> {
    match value {
        Value::Array(parts) if parts.len() == 1 && parts[0]["type"] == "text" => parts[0]["text"].as_str(),
        Value::Object(fields) => ["stdout", "output", "result", "content"]
            .iter()
            .find_map(|key| fields.get(*key))
            .and_then(|inner| inner.as_str().or_else(|| unwrapped(inner))),
        _ => None,
    }
}

fn python_to_json(literal: &str) -> String {
    // Finding a part is many times quicker than capturing its groups.
    let parts =
        pattern!(r#"b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*"|[A-Za-z_.]+\([^()]*\)|,\s*[)\]]|[()]|None|True|False"#);
    let (mut json, mut end) = (String::with_capacity(literal.len()), 0);
    for part in parts.find_iter(literal) {
        json.push_str(&literal[end..part.start()]);
        end = part.end();
        match part.as_str() {
            "(" => json.push('['),
            "True" => json.push_str("true"),
            "False" => json.push_str("false"),
            closing if closing.starts_with([',', ')']) => json.push(']'),
            quoted if quoted.ends_with(['\'', '"']) => {
                let text = &quoted[1 + usize::from(quoted.starts_with('b'))..quoted.len() - 1];
                if text.contains(|c: char| c == '"' || c == '\\' || c < ' ') {
                    json.push_str(&Value::from(text.replace("\\n", "\n")).to_string());
                } else {
                    json.extend(["\"", text, "\""]);
                }
            }
            _ => json.push_str("null"),
        }
    }
    json + &literal[end..]
}

impl Rows {
    pub fn read(output: &str) -> Self {
        match value(output) {
            Some(value) => unwrapped(&value).map_or_else(|| Self::from_value(&value), Self::read),
            // A value that was cut off must not be read as lines.
            None if pattern!(r#"\A\s*(?:\[\s*[\[({'"]|\{)"#).is_match(output) => {
                Self { partial: true, ..Self::default() }
            }
            None => Self::from_text(output),
        }
    }

    fn from_value(value: &Value) -> Self {
        let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut rows = Self { structured: true, ..Self::default() };
        match value {
            Value::Array(items) => {
                if let Some(Value::Object(first)) = items.first() {
                    rows.heading = first.keys().cloned().collect();
                }
                let row = |item: &Value| match item {
                    Value::Object(_) => rows.heading.iter().map(|key| cell(&item[key])).collect(),
                    Value::Array(cells) => cells.iter().map(cell).collect(),
                    scalar => vec![cell(scalar)],
                };
                rows.cells = items.iter().map(row).collect();
            }
            Value::Object(fields) => {
                let field = |is_key: fn(&str) -> bool| {
                    fields.iter().find(|(key, value)| is_key(key) && (value.is_array() || value.is_object()))
                };
                let data = field(|key| is_one_of!(key, "rows data result results records values"));
                let names = field(|key| is_one_of!(key, "columns fields properties schema tables"));
                let lists: Vec<&Value> = fields.values().filter(|value| value.is_array()).collect();
                match (data, names) {
                    (Some((_, data)), names) => {
                        rows = Self::from_value(data);
                        if let Some((_, names)) = names.filter(|_| rows.heading.is_empty()) {
                            rows.heading = Self::from_value(names)
                                .cells
                                .into_iter()
                                .filter_map(|row| row.into_iter().next())
                                .collect();
                        }
                    }
                    (None, Some((_, names))) => rows = Self::from_value(names),
                    // `{"files": […], "folders": […]}`
                    _ if !lists.is_empty() => {
                        rows = Self::from_value(
                            &lists.into_iter().flat_map(|list| list.as_array()).flatten().cloned().collect(),
                        );
                    }
                    _ if fields.keys().any(|key| is_one_of!(key, "error message ok success detail")) => {}
                    _ => rows.cells = fields.iter().map(|(key, value)| vec![key.clone(), cell(value)]).collect(),
                }
                let says_more = |key: &str| pattern!("(?i-u)next|more|truncated|cursor").is_match(key);
                rows.partial |= fields
                    .iter()
                    .any(|(key, value)| says_more(key) && !matches!(value, Value::Null | Value::Bool(false)));
            }
            _ => {}
        }
        rows
    }

    fn from_text(text: &str) -> Self {
        let is_rule = |line: &str| line.len() > 2 && line.chars().all(|c| "-+=|: ─┼┌┐└┘├┤┬┴".contains(c));
        let is_remark = |line: &str| {
            pattern!(r#"(?i-u)\A(?:\(?[0-9]+ rows?\b|total [0-9]|list of \w+\z|table "|empty set|query ok)"#)
                .is_match(line)
        };
        let is_cut = |line: &str| pattern!(r"(?i)truncated|omitted|[0-9]+ more|\.\.\.|…").is_match(line);
        let text = if text.is_ascii() {
            text.into()
        } else {
            std::borrow::Cow::from(text.replace(['、', '，'], ", ").replace('：', ": "))
        };
        let mut rows = Self::default();
        let mut lines = Vec::new();
        let mut ruled = false;
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match () {
                _ if is_cut(line) => rows.partial = true,
                _ if is_rule(line) => ruled |= lines.len() == 1,
                _ if is_remark(line) || (line.ends_with(':') && lines.is_empty()) => {}
                // A section after the table, such as its indexes.
                _ if line.ends_with(':') => break,
                _ => lines.push(line),
            }
        }
        let first = lines.first().copied().unwrap_or_default();
        let delimiter = ['|', '│', '\t'].into_iter().find(|delimiter| first.contains(*delimiter));
        let delimiter = delimiter
            .or((lines.len() > 1 && lines.iter().all(|line| line.contains(',') && !line.contains('('))).then_some(','));
        rows.structured = delimiter.is_some();
        rows.cells = match (delimiter, &lines[..]) {
            (Some(delimiter), _) => {
                let cells = |line: &&str| {
                    line.trim_matches(['|', '│']).split(delimiter).map(|cell| cell.trim().to_owned()).collect()
                };
                lines.iter().map(cells).collect()
            }
            // `Columns: id (integer), price decimal(8,2)` or `orders(id, price)`
            (None, [line]) if line.contains(", ") => {
                let list = pattern!(r"\A(?:[^,(]*(?:: | (?:columns|fields|are) )|\w+\((.*)\)\z)").replace(line, "$1");
                let list = pattern!(r"\([0-9, ]*\)").replace_all(&list, "");
                list.split(',').map(|item| vec![item.trim().to_owned()]).collect()
            }
            (None, _) => lines.iter().map(|line| vec![(*line).to_owned()]).collect(),
        };
        let is_title = |cell: &String| {
            pattern!(
                r"(?i-u)\A(?:(?:data_?|column_)?type|cid|(?:table|column)_name|field|tables_in_\w*|database|tablename)\z"
            )
            .is_match(cell)
        };
        // `type | text` describes a column called type; `Field | Type` is a heading.
        let titled = rows.cells.first().is_some_and(|row| {
            if row.len() == 1 { is_title(&row[0]) && row[0] != "type" } else { row[1..].iter().any(is_title) }
        });
        if (ruled || titled) && !rows.cells.is_empty() {
            rows.heading = rows.cells.remove(0);
        }
        rows
    }

    /// The index of the first of these headings that is there.
    pub fn column(&self, titles: &str) -> Option<usize> {
        titles.split(' ').find_map(|title| self.heading.iter().position(|heading| heading.eq_ignore_ascii_case(title)))
    }
}
