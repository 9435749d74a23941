//! The JSON that other programs send, as text that a strict reader accepts.

/// Without a byte order mark, and with a replacement for whatever is no character.
pub fn text(bytes: &[u8]) -> String {
    without_half_characters(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'))
}

/// JavaScript cuts long text in the middle of an emoji, and writes the half as an escape that is no character.
fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, replacement) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
            (Some(0xd800..=0xdfff), _) => (6, Some("\u{fffd}")),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        whole.extend([before, replacement.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    whole + rest
}
