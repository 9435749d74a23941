//! The words that belong to the people of one task, told by where they came from.
//!
//! `record` knows a record by its form, and a name in lower case or in Chinese has none. What gives it away is that it
//! is no ordinary word, and that this task's user, or a record that it handled, supplied it.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::call::sql::token::{self, Token};
use super::call::{self, Call, Language, Usage, argument};
use super::finding::Finding;
use super::{Episode, Place, Role, catalogue, record, vocabulary};
use crate::text::{head, is_one_of, pattern, words};

/// A message or a record says near its start whom it is about.
const READ_BYTES: usize = 2_048;
/// So many of the latest messages and steps are read, besides the request.
const READ_BACK: usize = 16;

/// The hundred commonest, and the three syllables that make a nickname.
const SURNAMES: &str = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖\
    石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫雷龙黎史陶贺毛郝顾龚邵万钱严覃武戴莫孔向汤小老阿";
/// These follow a name, and are no part of one.
const PARTICLES: &str = "的了和与在是不已未没无有要尚需必请说把被给";

/// What paths are made of, whoever spells one out.
const PATH_WORDS: &str = "srv usr var etc tmp opt mnt bin lib src dev www http https com org net txt md yaml yml toml xml \
    html ini conf config tsv sql db py rs js ts sh gz zip";

/// The personal words of an episode so far. They are gathered when first asked for, which is seldom.
pub struct Personal<'a> {
    episode: &'a Episode,
    words: OnceCell<FxHashSet<String>>,
    introduced: OnceCell<FxHashSet<String>>,
}

impl<'a> Personal<'a> {
    pub fn of(episode: &'a Episode) -> Self {
        Self { episode, words: OnceCell::new(), introduced: OnceCell::new() }
    }

    /// Whether a text has one of them.
    pub fn is_in(&self, text: &str) -> bool {
        unusual(text).any(|word| self.has(word))
    }

    /// Whether the value of an argument is somebody's, as in `party: okafor`. A user asks for a setting by name too.
    pub fn owns(&self, key: &str, value: &str) -> bool {
        !catalogue::names_fields(key) && !record::names_setting(key) && record::is_wordlike(value) && self.is_in(value)
    }

    /// Whether a path, a route or an alias would tell somebody else of this task's people.
    ///
    /// A request supplies real names of files too. Where users share an account that is the lesser loss, and any of
    /// the words counts. Where no user is named there may be only one, so only a name that they gave as theirs does.
    pub fn gives_away(&self, name: &str) -> bool {
        if self.episode.is_private() {
            return false;
        }
        let is_theirs = |word: &str| match self.episode.scope.user {
            Some(_) => self.has(word) && !is_one_of!(word, PATH_WORDS),
            None => self.introduced.get_or_init(|| introduced(self.episode)).contains(&word.to_lowercase()),
        };
        name.split(|c| !is_letter(c))
            .flat_map(|word| words(word).chain([word]))
            .chain(chinese_names(name))
            .any(is_theirs)
    }

    /// Whether a name that exists, or its place, is called after them. A schema is nobody's, unless the task made it.
    pub fn is_named(&self, place: &Place, name: &str) -> bool {
        let is_made = |name: &str| {
            let mut findings = self.episode.steps.iter().flat_map(|step| &step.findings);
            findings.any(|it| matches!(it, Finding::Created { name: made, .. } if made.eq_ignore_ascii_case(name)))
        };
        let containers = || place.within.iter().map(String::as_str);
        match place.role {
            Role::File => containers().next_back().into_iter().chain([name]).any(|it| self.gives_away(it)),
            Role::Endpoint => self.gives_away(name),
            Role::Element | Role::Location => containers().take(1).any(|document| self.gives_away(document)),
            role => role.is_schema() && containers().chain([name]).any(|it| self.gives_away(it) && is_made(it)),
        }
    }

    /// Whether a path or a route in a command or an action gives them away. Its other words are the tool's own.
    pub fn is_in_paths(&self, text: &str) -> bool {
        text.split(' ').any(|word| word.contains(['/', '.']) && self.gives_away(word))
    }

    /// An error's signature with `?` for each of them, and for each unusual word that its own call supplied.
    pub fn mask(&self, signature: &str, call: &Call, args: &Value) -> String {
        let is_tools = |word: &str| {
            let mentions = call.mentions.iter().filter(|mention| match mention.role() {
                Role::Command => mention.usage == Usage::Reads,
                role => matches!(role, Role::Program | Role::Flag | Role::Parameter),
            });
            let names = mentions.map(|mention| &mention.name).chain([&call.action]).chain(&self.episode.tools);
            let singular = word.trim_end_matches('s');
            names.flat_map(|name| words(name)).any(|it| it.trim_end_matches('s').eq_ignore_ascii_case(singular))
        };
        let given = OnceCell::new();
        let is_given = |word: &str| given.get_or_init(|| gather(values(call, args))).contains(&word.to_lowercase());
        // `gzip: x: No such file` begins with who is speaking.
        let speaker =
            signature.split_once(": ").map(|(speaker, _)| speaker).filter(|_| call.language == Language::Shell);
        mask(signature, |word| speaker != Some(word) && !is_tools(word) && (is_given(word) || self.has(word)))
    }

    fn has(&self, word: &str) -> bool {
        self.words.get_or_init(|| gather(self.sources())).contains(&word.to_lowercase())
    }

    /// Who the user is, what they said, and what earlier calls and results gave as somebody's name.
    fn sources(&self) -> impl Iterator<Item = &'a str> {
        let Episode { scope, turns, steps, .. } = self.episode;
        let said = turns.iter().rev().take(READ_BACK).chain(turns.first()).map(|turn| turn.text.as_str());
        let steps = steps.iter().rev().take(READ_BACK);
        let arguments = steps.clone().flat_map(|step| argument::all(&step.args));
        let given = arguments.filter(|(key, _)| record::names_records(key)).filter_map(|(_, value)| value.as_str());
        let field = pattern!(
            r#"(?i-u)(?:name|customer|client|user|owner|holder|(?u:姓名|客户))["']? ?(?u:[:=：]) ?["']?((?u:[^"',\n])+)"#
        );
        let shown = steps.flat_map(|step| field.captures_iter(head(&step.output, READ_BYTES)));
        said.chain(scope.user.as_deref()).chain(given).chain(shown.filter_map(|found| Some(found.get(1)?.as_str())))
    }
}

/// The names that the user gave as their own, or as a person's.
fn introduced(episode: &Episode) -> FxHashSet<String> {
    let forms = [
        pattern!(r"(?i)\b(?:i['’]?m|i am|this is|my name is|mrs?\.?|ms\.?|dr\.?) ([\w-]+)(?: ([\w-]+))?"),
        pattern!(r"(?m)(?:^|[,.!] )([\w-]+)(?: ([\w-]+))? (?:here|speaking)\b"),
        pattern!(r"(?:我是|我叫)(\p{Han}{2,3})"),
    ];
    let said = episode.turns.iter().map(|turn| head(&turn.text, READ_BYTES));
    let found = said.flat_map(|text| forms.iter().flat_map(move |form| form.captures_iter(text)));
    // A second word is a surname only after a name: not in `I am reading tariffs`.
    gather(found.flat_map(|found| {
        let parts = [1, 2].into_iter().filter_map(move |at| Some(found.get(at)?.as_str()));
        parts.take_while(|word| unusual(word).next().is_some())
    }))
}

/// A signature with `?` for every word that could be a name, whoever supplied it.
pub fn mask_all(signature: &str) -> String {
    mask(signature, |_| true)
}

fn mask(signature: &str, is_name: impl Fn(&str) -> bool) -> String {
    let names: Vec<&str> = unusual(signature).filter(|word| is_name(word)).collect();
    if names.is_empty() {
        return signature.to_owned();
    }
    let mask = |piece: &str| {
        let word = piece.trim_end_matches(|c| !is_letter(c));
        if names.contains(&word) { piece.replacen(word, "?", 1) } else { piece.to_owned() }
    };
    let masked: String = signature.split_inclusive(|c| !is_letter(c)).map(mask).collect();
    let chinese = names.iter().filter(|name| name.starts_with(is_han));
    let masked = chinese.fold(masked, |masked, name| masked.replace(name, "?"));
    pattern!(r"\?(?:[ '_-]?\?)+").replace_all(&masked, "?").into_owned()
}

fn gather<'a>(texts: impl IntoIterator<Item = &'a str>) -> FxHashSet<String> {
    texts.into_iter().flat_map(|text| unusual(head(text, READ_BYTES))).map(str::to_lowercase).collect()
}

/// The texts in a call's arguments. A statement's are its literals.
fn values<'a>(call: &Call, args: &'a Value) -> Vec<&'a str> {
    match args {
        _ if call.language == Language::Sql => {
            let literal =
                |(token, _)| if let Token::Text(text) | Token::Quoted(text) = token { Some(text) } else { None };
            token::scan(call::main_text(args).unwrap_or_default()).filter_map(literal).collect()
        }
        Value::Object(fields) => fields.values().flat_map(|value| values(call, value)).collect(),
        Value::Array(items) => items.iter().flat_map(|value| values(call, value)).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// The words of a text that could be names.
fn unusual(text: &str) -> impl Iterator<Item = &str> {
    let is_article = |word: &str| is_one_of!(word, "the a an my our your these those any each enough many more");
    let words: Vec<&str> = text.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect();
    let spaced = (0..words.len()).filter_map(move |at| {
        let (word, next) = (words[at], words.get(at + 1).copied().unwrap_or_default());
        // `Rebook my flight` is a verb and a noun, while `the okafor account` and `the dana reyes case` hold names.
        let is_plain = match at.checked_sub(1) {
            None => is_article(next),
            Some(before) => {
                is_article(words[before])
                    && word.starts_with(char::is_lowercase)
                    && !record::names_records(next)
                    && (next.len() < 2 || vocabulary::is_ordinary(next))
            }
        };
        (word.len() > 1 && !is_plain && !vocabulary::is_ordinary(word)).then_some(word)
    });
    spaced.chain(chinese_names(text))
}

fn chinese_names(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.char_indices().filter(|(_, c)| is_han(*c));
    starts.flat_map(move |(at, _)| [3, 2].into_iter().filter_map(move |length| chinese_name(&text[at..], length)))
}

/// Whether a word could be a Chinese name, and nothing more.
pub fn is_chinese_name(word: &str) -> bool {
    [2, 3].into_iter().any(|length| chinese_name(word, length) == Some(word))
}

/// The first `length` characters of a text, if they could be a name.
fn chinese_name(text: &str, length: usize) -> Option<&str> {
    let (at, last) = text.char_indices().nth(length - 1)?;
    let name = &text[..at + last.len_utf8()];
    let is_name =
        name.starts_with(|c| SURNAMES.contains(c)) && name.chars().all(|c| is_han(c) && !PARTICLES.contains(c));
    let is_word = || {
        is_one_of!(
            head(name, 6),
            "余额 金额 任务 任何 任意 程序 方式 方法 方案 付款 付费 范围 许可 周期 周报 高级 高于 白名 顾客 钱包 严重 马上 小时 小于 小数"
        )
    };
    (is_name && !is_word()).then_some(name)
}

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}')
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !is_han(c)
}
