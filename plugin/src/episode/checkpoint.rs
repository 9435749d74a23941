//! What a step's result must show, and the reading of results as fields that this takes.

use serde::{Deserialize, Serialize};

use super::record;
use crate::text::{is_one_of, is_plain_name, pattern, words};

/// A field that a result has, perhaps with its value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checkpoint {
    pub field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

/// A value in a result. A field that holds a list or an object is also here, with no value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Field<'a> {
    /// The outermost key that it is under; empty in a bare list.
    pub top: &'a str,
    pub value: &'a str,
    /// It is the value of `top` itself, and not something inside it.
    pub is_direct: bool,
    pub is_in_list: bool,
}

/// A result as fields: JSON, a Python literal, or lines of `key: value`. One that was cut short is read as far as it goes.
#[derive(Debug, Default)]
pub struct Fields<'a> {
    pub all: Vec<Field<'a>>,
    pub is_cut: bool,
}

impl<'a> Fields<'a> {
    pub fn read(output: &'a str) -> Self {
        if output.trim_start().starts_with(['{', '[']) {
            return Self::of_literal(output);
        }
        let pairs = pattern!(r"(?m-u)^([A-Za-z_]\w{0,40}) ?[:=] ?((?u:[^\r\n]*))").captures_iter(output);
        let field = |(_, [top, value]): (&str, [&'a str; 2])| Field { top, value, is_direct: true, is_in_list: false };
        Self { all: pairs.map(|pair| field(pair.extract())).collect(), is_cut: false }
    }

    fn of_literal(text: &'a str) -> Self {
        let tokens = pattern!(r#""(?:[^"\\]|\\.)*"\s*:?|'(?:[^'\\]|\\.)*'\s*:?|[\[\]{}]|[^\s\[\]{}:,"']+"#);
        let (mut all, mut top) = (Vec::new(), "");
        let (mut objects, mut lists, mut lists_at_top) = (0, 0, 0);
        for token in tokens.find_iter(text).map(|token| token.as_str()) {
            let word = token.trim_end_matches(':').trim_end().trim_matches(['"', '\'']);
            match token {
                "{" => objects += 1,
                "}" => objects -= 1,
                "[" => lists += 1,
                "]" => lists -= 1,
                key if key.ends_with(':') && objects == 1 => {
                    (top, lists_at_top) = (word, lists);
                    all.push(Field { top, value: "", is_direct: false, is_in_list: lists > 0 });
                }
                token => {
                    let is_direct = objects == 1 && lists == lists_at_top;
                    all.push(Field { top, value: word, is_direct, is_in_list: lists > 0 || token.ends_with(':') });
                }
            }
        }
        Self { all, is_cut: objects > 0 || lists > 0 }
    }

    /// Everything that a checkpoint could ask of this result.
    pub fn checkpoints(&self) -> indexmap::IndexSet<Checkpoint> {
        let is_plain = |key: &str| is_plain_name(key) && !record::is_record(key);
        let offered = |field: &Field| {
            let is_state = field.is_direct && !field.is_in_list && is_state(field.top);
            let state = (is_state && record::is_catalogue_value(field.value)).then(|| field.value.to_owned());
            [None, state].map(|value| Checkpoint { field: field.top.to_owned(), value })
        };
        let fields = self.all.iter().filter(|field| is_plain(field.top) && (field.is_direct || field.value.is_empty()));
        fields.flat_map(offered).collect()
    }
}

/// Whether a field says how things stand. Any other that never varied may be a coincidence, or somebody's data.
fn is_state(key: &str) -> bool {
    words(key).last().is_some_and(|word| {
        is_one_of!(word, "status result outcome verdict ok success valid verified approved eligible passed available")
    })
}

impl Checkpoint {
    /// What a cut result does not reach is not held against it.
    pub fn holds(&self, result: &Fields) -> bool {
        let mut named = result.all.iter().filter(|field| field.top == self.field).peekable();
        match (&self.value, named.peek()) {
            (_, None) => result.is_cut,
            (None, Some(_)) => true,
            (Some(value), Some(_)) => named.any(|field| field.value.trim().eq_ignore_ascii_case(value)),
        }
    }
}
