//! Cuts JSON or JSON Lines into records with their line numbers, in constant memory. The elements of a top-level
//! array are records too. A parser stops at the first fault, so the cutting is done here and only the parsing by it.

use std::io::BufRead;

use serde_json::Value;

/// Far above a long task with screenshots in it.
const RECORD_BYTES: usize = 32 * 1024 * 1024;

pub enum Piece {
    Record(usize, Value),
    Bad(usize, String),
    EndOfArray,
}

pub struct Pieces<R> {
    input: R,
    /// The file's name promises a record on each line, so one that is cut short does not swallow the next.
    by_lines: bool,
    line: usize,
    /// The line on which the open top-level array began.
    array: Option<usize>,
    unreported_bytes: u64,
    has_failed: bool,
    /// A record has been seen that is whole on one line, so a lone bracket is a line cut short.
    is_compact: bool,
}

impl<R: BufRead> Pieces<R> {
    pub fn new(input: R, by_lines: bool) -> Self {
        Self { input, by_lines, line: 1, array: None, unreported_bytes: 0, has_failed: false, is_compact: false }
    }

    /// The bytes read since the last time.
    pub fn take_progress(&mut self) -> u64 {
        std::mem::take(&mut self.unreported_bytes)
    }

    /// Reads on while `goes_on` holds, and returns the byte at which it did not, unread.
    fn read_while(&mut self, mut goes_on: impl FnMut(u8) -> bool) -> std::io::Result<Option<u8>> {
        loop {
            let chunk = self.input.fill_buf()?;
            let length = chunk.iter().position(|byte| !goes_on(*byte)).unwrap_or(chunk.len());
            let next = chunk.get(length).copied();
            self.line += memchr::memchr_iter(b'\n', &chunk[..length]).count();
            self.unreported_bytes += length as u64;
            self.input.consume(length);
            if next.is_some() || length == 0 {
                return Ok(next);
            }
        }
    }

    fn piece(&mut self) -> std::io::Result<Option<Piece>> {
        // Files that were joined end to end have byte order marks between their records.
        match self.read_while(|byte| byte.is_ascii_whitespace() || b",\xef\xbb\xbf".contains(&byte))? {
            None => Ok(self.array.take().map(|line| Piece::Bad(line, "the file ends before this array does".into()))),
            Some(b']') if self.array.take().is_some() => {
                self.input.consume(1);
                Ok(Some(Piece::EndOfArray))
            }
            Some(b'[') if self.array.is_none() && !self.is_one_line_array()? => {
                self.input.consume(1);
                self.array = Some(self.line);
                self.piece()
            }
            Some(first) => self.record(first).map(Some),
        }
    }

    /// In JSON Lines an array is one record, unless its bracket stands alone.
    fn is_one_line_array(&mut self) -> std::io::Result<bool> {
        Ok(self.is_compact || (self.by_lines && !matches!(self.input.fill_buf()?, [_, b'\r' | b'\n', ..])))
    }

    fn record(&mut self, first: u8) -> std::io::Result<Piece> {
        let (line, by_lines, in_array) = (self.line, self.by_lines, self.array.is_some());
        let is_compact = self.is_compact;
        let is_bracketed = matches!(first, b'{' | b'[');
        let (mut text, mut depth) = (Vec::new(), 0_usize);
        let (mut in_string, mut escaped, mut on_first_line, mut is_whole) = (false, false, true, false);
        self.read_while(|byte| {
            match byte {
                _ if is_whole => return false,
                b'\n' => {
                    // A bracket alone on its line opens a record that is spread over many.
                    let is_cut =
                        is_compact || (on_first_line && (in_string || by_lines) && text.trim_ascii().len() > 1);
                    if is_cut || !is_bracketed {
                        return false;
                    }
                    (in_string, on_first_line) = (false, false);
                }
                b'"' if !escaped => in_string = !in_string,
                _ if in_string => {}
                b',' | b']' if in_array && !is_bracketed => return false,
                b'{' | b'[' if is_bracketed => depth += 1,
                b'}' | b']' if is_bracketed => (depth, is_whole) = (depth - 1, depth == 1),
                _ => {}
            }
            escaped = byte == b'\\' && !escaped;
            if text.len() <= RECORD_BYTES {
                text.push(byte);
            }
            true
        })?;
        if text.len() > RECORD_BYTES {
            return Ok(Piece::Bad(line, format!("the record is larger than {} MiB", RECORD_BYTES >> 20)));
        }
        let error = match serde_json::from_slice(&text) {
            Ok(record) => {
                self.is_compact |= by_lines && on_first_line && !in_array;
                return Ok(Piece::Record(line, record));
            }
            Err(error) => error,
        };
        if by_lines && on_first_line && !in_array {
            self.read_while(|byte| byte != b'\n')?;
        }
        // Python writes these by default.
        let is_at_nan = || {
            let line = text.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1));
            let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
            rest.is_some_and(|rest| rest.starts_with(b"NaN") || rest.starts_with(b"Infinity"))
        };
        let why = match error.to_string().split(" at line ").next().unwrap_or_default() {
            _ if error.is_eof() => "the record is cut short".to_owned(),
            _ if str::from_utf8(&text).is_err() => "it is not UTF-8; save it as UTF-8".to_owned(),
            "recursion limit exceeded" => "the record is nested more than 127 deep".to_owned(),
            "expected value" | "invalid number" if is_at_nan() => {
                "not valid JSON: it has NaN or Infinity; write null".to_owned()
            }
            why => format!("not valid JSON: {why}, at column {}", error.column()),
        };
        Ok(Piece::Bad(line + error.line().saturating_sub(1), why))
    }
}

impl<R: BufRead> Iterator for Pieces<R> {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        (!self.has_failed).then(|| self.piece())?.unwrap_or_else(|error| {
            self.has_failed = true;
            Some(Piece::Bad(self.line, error.to_string()))
        })
    }
}
