//! Splits SQL of any dialect, valid or not, into tokens.

use crate::text::is_one_of;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Keyword(&'a str),
    /// An identifier, bare or in backticks or brackets.
    Name(&'a str),
    /// In double quotes: an identifier in some dialects, a string in others.
    Quoted(&'a str),
    Text(&'a str),
    Number,
    Symbol(char),
}

impl<'a> Token<'a> {
    /// Whether this is one of the space-separated words, ignoring case.
    #[inline]
    pub fn is(&self, words: &str) -> bool {
        let (Self::Keyword(word) | Self::Name(word)) = self else { return false };
        word.len() <= words.len()
            && words.as_bytes().split(|b| *b == b' ').any(|each| each.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn name(&self) -> Option<&'a str> {
        match self {
            Self::Name(name) | Self::Quoted(name) => Some(name),
            _ => None,
        }
    }

    pub fn ends_operand(&self) -> bool {
        !matches!(self, Self::Keyword(_) | Self::Symbol(_)) || *self == Self::Symbol(')') || self.is("end null")
    }
}

/// The tokens, each with the bytes that it spans. Comments are dropped.
pub fn scan(sql: &str) -> impl Iterator<Item = (Token<'_>, std::ops::Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = sql[at..].trim_start();
            let start = sql.len() - rest.len();
            let first = rest.chars().next()?;
            let until = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
            let run = |part: fn(char) -> bool| rest.find(|c| !part(c)).unwrap_or(rest.len());
            let (token, length) = match first {
                '-' if rest.starts_with("--") => (None, until("\n")),
                '/' if rest.starts_with("/*") => (None, until("*/")),
                '\'' => quoted(rest, b'\'', Token::Text),
                '"' => quoted(rest, b'"', Token::Quoted),
                '`' => quoted(rest, b'`', Token::Name),
                '[' if rest[1..].starts_with(char::is_alphabetic) => quoted(rest, b']', Token::Name),
                '$' if rest.starts_with("$$") => {
                    (Some(Token::Text("")), rest[2..].find("$$").map_or(rest.len(), |end| end + 4))
                }
                _ if first.is_alphanumeric() || first == '_' => {
                    let word = &rest[..run(|c| c.is_alphanumeric() || c == '_' || c == '$')];
                    let is_number = first.is_ascii_digit() && !word.contains('_');
                    let qualified = sql[..start].ends_with('.');
                    let token = match () {
                        _ if is_number => Token::Number,
                        _ if !qualified && is_keyword(word) => Token::Keyword(word),
                        _ => Token::Name(word),
                    };
                    (Some(token), word.len())
                }
                symbol => (Some(Token::Symbol(symbol)), symbol.len_utf8()),
            };
            at = start + length;
            if let Some(token) = token {
                return Some((token, start..at));
            }
        }
    })
}

fn quoted<'a>(rest: &'a str, close: u8, token: fn(&'a str) -> Token<'a>) -> (Option<Token<'a>>, usize) {
    let bytes = rest.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 2,
            byte if byte == close && bytes.get(at + 1) == Some(&close) => at += 2,
            byte if byte == close => return (Some(token(&rest[1..at])), at + 1),
            _ => at += 1,
        }
    }
    (Some(token(&rest[1..])), rest.len())
}

fn is_keyword(word: &str) -> bool {
    is_one_of!(
        word,
        "select from where group by having order limit offset fetch top join inner left right full outer cross natural \
         lateral on using as and or not xor in is null like ilike rlike regexp glob similar escape between exists case when \
         then else end distinct all any some union intersect except minus with recursive asc desc nulls insert into values \
         update set delete returning create alter drop table view if true false unknown over partition rows range unbounded \
         preceding following current row only window qualify filter within interval collate binary separator div mod for \
         both leading trailing rollup default conflict do nothing duplicate ignore explain straight_join unsigned signed \
         current_date current_time current_timestamp current_user localtime localtimestamp sysdate rowid rownum ctid oid dual"
    )
}
