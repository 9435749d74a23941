//! Finds the JSON answer in a model's reply, among its thinking, its code fences and its pleasantries.

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

/// Prose seldom has more stray braces than this before its answer, and each one costs a parse.
const MAX_STARTS: usize = 16;

/// The first whole top-level object of the wanted type. A reply that was cut off gives nothing, not even its whole
/// parts: what is missing might have qualified them.
pub(super) fn read<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let mut rest = after_thinking(reply)?;
    for _ in 0..MAX_STARTS {
        rest = &rest[rest.find('{')?..];
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        match values.next()? {
            Ok(value) => match T::deserialize(value) {
                Ok(answer) => return Some(answer),
                Err(_) => rest = &rest[values.byte_offset()..],
            },
            // Broken JSON, as opposed to a brace in prose: an object inside it is not the answer.
            Err(_) if rest[1..].trim_start().starts_with('"') => return None,
            Err(_) => rest = &rest[1..],
        }
    }
    None
}

/// Some servers drop the opening tag. An answer that merely quotes a tag starts with its own brace or fence.
fn after_thinking(reply: &str) -> Option<&str> {
    let reply = reply.trim_start();
    if reply.starts_with(['{', '`']) {
        return Some(reply);
    }
    match reply.split_once("</think>") {
        Some((_, answer)) => Some(answer),
        None => (!reply.contains("<think>")).then_some(reply),
    }
}
