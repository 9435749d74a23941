//! Markdown and plain text, cut into statements that can stand alone: a paragraph, a list's item, a numbered procedure
//! or a table's row, each under its headings and with its code. The words stay the author's.

use super::Item;
use super::markdown::{Block, DEEPEST, Shape, blocks, unwrapped};
use super::statement::Statement;
use crate::asset::Kind;
use crate::text::{head, pattern};

/// Several times a long handbook.
pub const MOST_BYTES: usize = 4 * 1024 * 1024;
/// With its headings, a statement must fit in the default prompt.
const LONGEST_CHARS: usize = 1_500;
/// Past this a paragraph is cut at the next sentence, so that several statements fit in a prompt.
const PARAGRAPH_CHARS: usize = 400;
/// Items shorter than this are names, which say nothing without their list.
const NAME_CHARS: usize = 30;

pub fn read(bytes: &[u8], is_plain: bool) -> Vec<Item> {
    if bytes.len() > MOST_BYTES {
        return vec![Item::Bad(None, format!("the document is larger than {} MiB; split it", MOST_BYTES >> 20))];
    }
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "),
        Err(error) => {
            let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
            return vec![Item::Bad(Some(line), "it is not UTF-8; save it as UTF-8".to_owned())];
        }
    };
    let blocks = match blocks(&text, is_plain) {
        Ok(blocks) => blocks,
        Err(line) => return vec![Item::Bad(Some(line), format!("the document is nested more than {DEEPEST} deep"))],
    };
    let mut reader = Reader { is_plain, ..Reader::default() };
    reader.blocks(&blocks, "");
    reader.problems.push(Item::Statements(reader.statements));
    reader.problems
}

#[derive(Default)]
struct Reader {
    is_plain: bool,
    headings: Vec<(usize, String)>,
    statements: Vec<Statement>,
    problems: Vec<Item>,
}

impl Reader {
    /// `lead` is the sentence that introduced these blocks.
    fn blocks(&mut self, blocks: &[Block], lead: &str) {
        let mut blocks = blocks.iter().filter(|block| block.shape != Shape::Unread).peekable();
        while let Some(block) = blocks.next() {
            match block.shape {
                Shape::Heading(level) => {
                    self.headings.retain(|(outer, _)| *outer < level);
                    self.headings.push((level, block.written().trim_end_matches([':', '：']).to_owned()));
                }
                Shape::Prose => {
                    let mut passages = passages(&block.text, self.is_plain);
                    let (last_line, mut last) = passages.pop().unwrap_or_default();
                    passages.iter().for_each(|(line, text)| self.state(block.line + line, lead, text));
                    while let Some(code) = blocks.next_if(|next| next.shape == Shape::Code) {
                        last = format!("{last} {}", code.written());
                    }
                    let is_lead = last.trim_end_matches('*').ends_with([':', '：'])
                        || is_condition(&last) && !last.ends_with(['.', '。', '`', '\n']);
                    let is_led = |next: &&Block| is_lead && !matches!(next.shape, Shape::Heading(_));
                    match blocks.next_if(is_led) {
                        Some(led) => self.led(block.line + last_line, led, format!("{lead} {last}").trim()),
                        None => self.state(block.line + last_line, lead, &last),
                    }
                }
                _ => self.led(block.line, block, lead),
            }
        }
    }

    /// A block after the sentence that introduces it, which is on `line`.
    fn led(&mut self, line: usize, block: &Block, lead: &str) {
        let whole = block.written();
        let fits = lead.chars().count() + whole.chars().count() <= LONGEST_CHARS;
        let is_name = |item: &Block| item.written().len() < NAME_CHARS;
        // What is to be done in one case belongs together.
        let is_one_thought = !lead.is_empty() && (is_condition(lead) || block.parts.iter().all(is_name));
        let is_rules = lead.is_empty()
            && self.headings.last().is_none_or(|(_, heading)| {
                pattern!(r"(?i)rules|conventions|guidelines|notes|规则|规范|约定|注意").is_match(heading)
            });
        match block.shape {
            Shape::Table => {
                for row in block.parts.iter().skip(1) {
                    let cells = block.parts[0].parts.iter().zip(&row.parts).filter(|(_, cell)| !cell.text.is_empty());
                    let labelled = |(name, cell): (&Block, &Block)| match name.written() {
                        name if name.is_empty() => cell.written(),
                        name => format!("{name}: {}", cell.written()),
                    };
                    let cells: Vec<_> = cells.map(labelled).collect();
                    self.state(row.line, lead, &cells.join("; "));
                }
            }
            Shape::Steps if fits && !is_rules => self.state(line, lead, &whole),
            Shape::Bullets if fits && is_one_thought => self.state(line, lead, &whole),
            Shape::Steps | Shape::Bullets => {
                for item in &block.parts {
                    match item.written() {
                        whole if whole.chars().count() <= PARAGRAPH_CHARS => self.state(item.line, lead, &whole),
                        _ => self.blocks(&item.parts, lead),
                    }
                }
            }
            Shape::Group => self.blocks(&block.parts, lead),
            _ => self.state(line, lead, &whole),
        }
    }

    fn state(&mut self, line: usize, lead: &str, text: &str) {
        let said = format!("{lead} {text}");
        let said = said.trim();
        // A table of contents, a row of badges or a lone word states nothing.
        let unlinked = pattern!(r"\[(?:[^\[\]]|\[[^\]]*\])*\]\([^)]*\)|\([0-9]+\)").replace_all(text, "");
        if !unlinked.contains(char::is_alphanumeric)
            || pattern!(r"\p{Han}|[\w&&\P{Han}]+").find_iter(said).nth(1).is_none()
        {
            return;
        }
        if said.chars().count() > LONGEST_CHARS {
            let why = format!("the passage is longer than {LONGEST_CHARS} characters, too long for a prompt; split it");
            return self.problems.push(Item::Bad(Some(line), why));
        }
        // The nearest two say enough, and more would drown the statement.
        let context: Vec<_> = self.headings.iter().rev().take(2).rev().map(|(_, heading)| head(heading, 200)).collect();
        let text = if context.is_empty() { said.to_owned() } else { format!("{}: {said}", context.join(" > ")) };
        self.statements.push(Statement::new(kind(context.last().copied(), said), text, line.to_string()));
    }
}

/// A paragraph's passages, each with how many lines into it they start. Its sentences lean on one another, so it is cut
/// only where a new case begins, when it is long, or in plain text where a line and a sentence end together.
fn passages(paragraph: &str, is_plain: bool) -> Vec<(usize, String)> {
    let leans = pattern!(concat!(
        r"(?i)\A(?:(?:if|when|after|before) (?:not|so|it|that|this|they)\b|(?:it|this|that|they|these|then|otherwise|but|so|instead)\b",
        r"|否则|然后|这|它|但)"
    ));
    let (mut passages, mut start, mut line) = (Vec::new(), 0, 0);
    let mut in_code = false;
    // Notes that have no full stops hold a statement on each line.
    let is_by_lines = is_plain && !paragraph.trim_end().ends_with(['.', '!', '?', ':', '。', '！', '？', '：']);
    let marks =
        if is_by_lines { pattern!(r"`|[.!?]\s+|[。！？]\s*|\n") } else { pattern!(r"`|[.!?]\s+|[。！？]\s*") };
    for mark in marks.find_iter(paragraph) {
        in_code ^= mark.as_str() == "`";
        let (so_far, rest) = (&paragraph[start..mark.end()], &paragraph[mark.end()..]);
        let next = head(rest, 200);
        if in_code
            || mark.as_str() == "`"
            || rest.is_empty()
            || rest.starts_with(char::is_lowercase)
            || leans.is_match(next)
        {
            continue;
        }
        if so_far.trim_end().ends_with([',', ':', '，', '：', '、']) {
            continue;
        }
        let is_long = so_far.chars().count() > if is_condition(so_far) { 2 * PARAGRAPH_CHARS } else { PARAGRAPH_CHARS };
        if is_long || is_condition(next) || (is_plain && mark.as_str().contains('\n') && !is_condition(so_far)) {
            passages.push((line, unwrapped(so_far)));
            (start, line) = (mark.end(), line + so_far.matches('\n').count());
        }
    }
    passages.push((line, unwrapped(&paragraph[start..])));
    passages
}

/// Whether a text opens with the case that it is about.
fn is_condition(text: &str) -> bool {
    pattern!(concat!(
        r"(?i)\A[*_]*(?:(?:if|when|whenever|before|after|unless|once|while|in case|to|how to)\s",
        r"|如果|若|假如|一旦|遇到|如需|除非|每当|[^，。；：,]{1,30}(?:时|前|后)(?:[，,：:]|\z|请|先|要|必须|务必))"
    ))
    .is_match(text)
}

/// A TIP has a condition: its own, or for an instruction the heading that it stands under.
fn kind(heading: Option<&str>, text: &str) -> Kind {
    let instructs = pattern!(concat!(
        r"(?i)(?:\A|[.:;,)] )[*_]*(?:always|never|do not|don['’]t|avoid|use|run|prefer|make sure|ensure|check|ask|add|keep|call|set|pass",
        r"|restart|retry|write|install|update|remove|delete|start|stop|wait|open|put|please)\s|\b(?:must|should)\b|\(1\) ",
        r"|请(?:[^求]|\z)|必须|务必|不要|不得|禁止|切勿|应该|应当|(?:\A|[，。：])(?:先|使用|运行|执行)"
    ))
    .is_match(text);
    let has_case = heading.is_some()
        || pattern!(r"(?i)\b(?:if|when|whenever|before|after|unless|until)\b|如果|之前|之后|时，").is_match(text);
    if is_condition(text) || heading.is_some_and(is_condition) || (instructs && has_case) {
        Kind::Tip
    } else {
        Kind::Fact
    }
}
