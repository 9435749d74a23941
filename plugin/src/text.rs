//! Cutting, splitting, matching and measuring text. It knows nothing of the rest of the rail.

/// On the low side for English and about right for Chinese, so that an estimate does not undercount.
const BYTES_PER_TOKEN: usize = 3;

/// At most the first `bytes` of a text.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A short hash that is the same in every release.
pub fn digest(text: &str) -> u32 {
    let [a, b, c, d, ..] = *blake3::hash(text.as_bytes()).as_bytes();
    u32::from_le_bytes([a, b, c, d])
}

/// Compiles one of our own patterns on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("our own patterns are valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Whether a word is in a space-separated vocabulary, ignoring case.
macro_rules! is_one_of {
    ($word:expr, $vocabulary:expr) => {{
        static WORDS: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
            std::sync::LazyLock::new(|| $vocabulary.split_whitespace().collect());
        let word: &str = $word;
        WORDS.contains(word)
            || (word.bytes().any(|b| b.is_ascii_uppercase()) && WORDS.contains(&*word.to_ascii_lowercase()))
    }};
}
pub(crate) use is_one_of;

/// The words of an identifier or a text: `getUser_id` gives `get`, `User` and `id`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let hump = rest
                .as_bytes()
                .windows(2)
                .position(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            let word;
            (word, rest) = rest.split_at(hump.map_or(rest.len(), |at| at + 1));
            (!word.is_empty()).then_some(word)
        })
    })
}

/// The text before and after each place where a name stands as a whole, and not as part of a longer word or number.
pub fn around<'a>(text: &'a str, name: &str) -> Vec<(&'a str, &'a str)> {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let places = text.match_indices(name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    places.filter(|(before, after)| !before.ends_with(joins) && !after.starts_with(joins)).collect()
}

/// Whether a name stands in a text as a whole.
pub fn holds(text: &str, name: &str) -> bool {
    !around(text, name).is_empty()
}

/// About how many tokens a text is.
pub fn tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

/// Whether a name can stand in a sentence without quotes.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-./~:+@#$".contains(c))
}
