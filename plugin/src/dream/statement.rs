//! Reads prose just far enough to tell when two statements are the same, or cannot both be true.
//!
//! A wrong merge loses knowledge and a missed one costs a line, so names, numbers and order always count.

use crate::text::{is_one_of, pattern};

/// One reading of a statement. Two that are about the same and say otherwise are in conflict.
pub struct Claim {
    pub about: Vec<String>,
    pub says: Vec<String>,
}

/// A statement without what means nothing: articles, quotes, spacing, its first capital and its last stop.
pub fn words(text: &str) -> Vec<String> {
    let text = text.replace('’', "'").replace('，', ", ").replace("can't", "cannot").replace("won't", "will not");
    let text = text.replace("n't", " not").replace("cannot", "can not");
    let text = pattern!(r"([\w`\x22')])[.!。！]\s*\z").replace(&text, "$1");
    let mut words: Vec<String> = Vec::new();
    for found in pattern!(r"\p{Han}|,|[^\s\p{Han}]*[^\s\p{Han},]").find_iter(&text) {
        let word = found.as_str();
        let is_sentence_case = found.start() == 0 && word.chars().skip(1).all(char::is_lowercase);
        let word = if is_sentence_case { word.to_lowercase() } else { word.to_owned() };
        if !matches!(word.as_str(), "the" | "please" | "请") {
            let bare = word.trim_matches(['`', '"', '“', '”']);
            words.push(if bare.is_empty() { word.clone() } else { bare.to_owned() });
        }
    }
    words
}

pub fn claims(words: &[String]) -> impl Iterator<Item = Claim> + use<> {
    [Some(polarity(words)), value(words)].into_iter().flatten()
}

/// Whether its main clause affirms or denies. A negation in a condition makes another statement, not its opposite.
fn polarity(words: &[String]) -> Claim {
    let (mut about, mut says) = (Vec::new(), Vec::new());
    let mut in_condition = false;
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        in_condition = word != "," && (in_condition || opens_condition(word));
        if in_condition || !says.is_empty() {
            about.push(word.clone());
        } else if is_one_of!(word, "not never 不 勿") {
            about.pop_if(|before| before == "do");
            words.next_if(|after| *after == "要");
            says.push("not".to_owned());
        } else if word != "always" {
            about.push(word.clone());
        }
    }
    Claim { about, says }
}

/// "The limit is 10 MB" gives one thing its one value. "Port 80 is open" and "A limit is 10" do not.
fn value(words: &[String]) -> Option<Claim> {
    let verb = words.iter().rposition(|word| is_one_of!(word, "is = 是 为"))?;
    let (about, says) = words.split_at(verb + 1);
    let is_number = |word: &String| pattern!(r"\A[$€£¥]?\d[\d.,:]*%?\z").is_match(word);
    let is_one_of_many = about.iter().any(|word| is_one_of!(word, "a an one another also some 也"));
    let ends_in_condition = about.iter().rev().take_while(|word| *word != ",").any(|word| opens_condition(word));
    let (number, unit) = says.split_first().filter(|(number, unit)| is_number(number) && unit.len() <= 2)?;
    // A value in another unit may be the same value.
    (!is_one_of_many && !ends_in_condition)
        .then(|| Claim { about: [about, &["#".to_owned()], unit].concat(), says: vec![number.clone()] })
}

fn opens_condition(word: &str) -> bool {
    is_one_of!(word, "if when whenever unless while where until that which who whose for 如 若 当")
}
