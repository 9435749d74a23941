//! `ttse stdio`: the hooks, as one JSON line in and one out, in order.

use std::io::{BufRead, Write};

use anyhow::Result;

use super::json;
use crate::context::Context;

/// Experience reads no more of any one text, so in a long line the rest of it is dropped as it arrives.
const STRING_BYTES: usize = 256 * 1024;
/// Up to here a line is read whole, because the ontology must see all of a call. No model writes one as long.
const WHOLE_BYTES: usize = 2 * 1024 * 1024;
/// The limit on a line, once its long strings are cut.
const LINE_BYTES: usize = 4 * 1024 * 1024;

pub fn serve(context: &Context) -> Result<()> {
    let (rail, _) = context.open_rail();
    let (mut input, mut output) = (std::io::stdin().lock(), std::io::stdout().lock());
    while let Some(Line { bytes: line, is_cut }) = read_line(&mut input)? {
        let text = json::text(&line);
        let mut reply = match text.trim() {
            "" => continue,
            _ if line.len() > LINE_BYTES => {
                serde_json::json!({"error": format!("the request is larger than {LINE_BYTES} bytes")}).to_string()
            }
            request if is_cut => rail.call_cut_json(request),
            request => rail.call_json(request),
        };
        reply.push('\n');
        output.write_all(reply.as_bytes())?;
        output.flush()?;
    }
    rail.finish();
    Ok(())
}

struct Line {
    bytes: Vec<u8>,
    /// Whether one of its strings lost its end.
    is_cut: bool,
}

/// The next line, in bounded memory however long it is. `None` at the end of the input.
fn read_line(input: &mut impl BufRead) -> std::io::Result<Option<Line>> {
    let (mut line, mut is_cut) = (Vec::new(), false);
    // How much of the current string has been read, if inside one; whether the last byte was a backslash.
    let (mut string, mut escaped, mut dropping) = (None::<usize>, false, false);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return Ok((!line.is_empty()).then_some(Line { bytes: line, is_cut }));
        }
        let end = chunk.iter().position(|byte| *byte == b'\n');
        for &byte in &chunk[..end.unwrap_or(chunk.len())] {
            if byte == b'"' && !escaped {
                (string, dropping) = (string.xor(Some(0)), false);
            } else if let Some(length) = &mut string {
                *length += 1;
                dropping |= *length > STRING_BYTES && line.len() > WHOLE_BYTES && !escaped && is_cut_point(&line, byte);
                is_cut |= dropping;
            }
            escaped = byte == b'\\' && !escaped;
            if !dropping && line.len() <= LINE_BYTES {
                line.push(byte);
            }
        }
        let read = end.map_or(chunk.len(), |end| end + 1);
        input.consume(read);
        if end.is_some() {
            return Ok(Some(Line { bytes: line, is_cut }));
        }
    }
}

/// Whether a JSON string can end before `next` without splitting a `\u` escape, or a pair of them.
fn is_cut_point(line: &[u8], next: u8) -> bool {
    let tail = &line[line.len().saturating_sub(6)..];
    match tail {
        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _] => false,
        _ => next == b'\\' || !tail.contains(&b'\\'),
    }
}
