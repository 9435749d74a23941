//! Markdown as a tree of blocks, each with its line. Plain text is read the same way.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::text::pattern;

/// Lists and quotes within one another.
pub const DEEPEST: usize = 32;

/// A block of the document.
#[derive(Default)]
pub struct Block {
    pub line: usize,
    pub shape: Shape,
    pub text: String,
    pub parts: Vec<Block>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Shape {
    #[default]
    Prose,
    Heading(usize),
    Code,
    Bullets,
    Steps,
    Table,
    /// An item, a quote or a table's row.
    Group,
    /// Front matter, comments and markup.
    Unread,
}

/// The document's tree, or the line at which it is too deep. Inline markup stays as written: `__init__` is a name.
pub fn blocks(text: &str, is_plain: bool) -> Result<Vec<Block>, usize> {
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut open = vec![Block::default()];
    // The end of the inline element that has been copied whole, and whether each open tag made a block.
    let (mut copied, mut tags) = (0, Vec::new());
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let line = breaks.partition_point(|at| *at < range.start) + 1;
        let shape = if let Event::Start(tag) = &event { shape(tag, is_plain) } else { None };
        if let Event::Start(_) = event {
            tags.push(shape.is_some());
        }
        if open.iter().filter(|block| block.shape == Shape::Group).count() > DEEPEST {
            return Err(line);
        }
        match (&event, shape) {
            (_, Some(shape)) => open.push(Block { line, shape, ..Block::default() }),
            (Event::End(_), _) => {
                if tags.pop() == Some(true)
                    && let (Some(block), Some(parent)) = (open.pop(), open.last_mut())
                {
                    parent.parts.push(block);
                }
            }
            (Event::Rule, _) => {}
            _ if range.start < copied => {}
            _ => {
                let Some(mut block) = open.last_mut() else { continue };
                // The text of a tight list's item comes without a paragraph around it.
                if block.shape == Shape::Group {
                    if block.parts.last().is_none_or(|last| last.shape != Shape::Prose) {
                        block.parts.push(Block { line, ..Block::default() });
                    }
                    let last = block.parts.len() - 1;
                    block = &mut block.parts[last];
                }
                copied = range.end;
                block.text.push_str(match &event {
                    Event::Text(text) => text,
                    Event::SoftBreak | Event::HardBreak => "\n",
                    Event::Start(Tag::Image { .. }) => "",
                    Event::InlineHtml(html) if html.starts_with("<!--") => "",
                    _ => &text[range],
                });
            }
        }
    }
    Ok(open.swap_remove(0).parts)
}

fn shape(tag: &Tag, is_plain: bool) -> Option<Shape> {
    Some(match tag {
        // In plain text, indenting is only layout.
        Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Indented) if is_plain => Shape::Prose,
        Tag::Paragraph | Tag::TableCell => Shape::Prose,
        Tag::Heading { level, .. } => Shape::Heading(*level as usize),
        Tag::CodeBlock(_) => Shape::Code,
        Tag::List(None) => Shape::Bullets,
        Tag::List(Some(_)) => Shape::Steps,
        Tag::Table(_) => Shape::Table,
        Tag::Item | Tag::BlockQuote(_) | Tag::TableHead | Tag::TableRow => Shape::Group,
        Tag::HtmlBlock | Tag::MetadataBlock(_) => Shape::Unread,
        _ => return None,
    })
}

impl Block {
    /// The whole block, as one text.
    pub fn written(&self) -> String {
        let parts = self.parts.iter().map(Self::written).filter(|part| !part.is_empty());
        match self.shape {
            Shape::Prose | Shape::Heading(_) => unwrapped(&self.text),
            Shape::Code if self.text.trim().is_empty() => String::new(),
            Shape::Code if self.text.trim().contains(['\n', '`']) => format!("\n```\n{}\n```\n", self.text.trim_end()),
            Shape::Code => format!("`{}`", self.text.trim()),
            Shape::Steps => {
                parts.zip(1..).map(|(step, number)| format!("({number}) {step}")).collect::<Vec<_>>().join(" ")
            }
            Shape::Bullets | Shape::Table => parts.collect::<Vec<_>>().join("; "),
            Shape::Group => parts.collect::<Vec<_>>().join(" "),
            Shape::Unread => String::new(),
        }
    }
}

/// On one line. Chinese has no space where a line broke.
pub fn unwrapped(text: &str) -> String {
    let joined = pattern!(r"([\p{Han}，。；：、])\n\s*(\p{Han})").replace_all(text, "$1$2");
    joined.split_whitespace().collect::<Vec<_>>().join(" ")
}
