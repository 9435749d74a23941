//! Stored text on a page: cut, rendered or compared, and never markup of its own.

use std::time::Duration;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use similar::{ChangeTag, TextDiff};

/// After this long, a coarser difference will do.
const DIFF_DEADLINE: Duration = Duration::from_millis(5);
/// Output of more than this is folded away.
const SHOWN_CHARS: usize = 320;

pub fn cut(text: &str, most_chars: usize) -> String {
    text.char_indices().nth(most_chars).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Plain text, with what is between backticks as code.
pub fn inline(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    html! {
        @if is_paired {
            @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } }
        } @else { (text) }
    }
}

/// A tool's output, whose start opens to the whole if it is long.
pub fn output(text: &str) -> Markup {
    let start = cut(&text.lines().take(4).collect::<Vec<_>>().join("\n"), SHOWN_CHARS);
    html! {
        @if start.trim_end() == text.trim_end() { pre { (text) } }
        @else { details.output { summary { pre { (start) } } pre { (text) } } }
    }
}

/// Markdown's structure only. Its HTML stays text, and a link or an image shows its address and leads nowhere.
pub fn markdown(text: &str) -> Markup {
    let mut addresses = Vec::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(Event::Text(html)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            addresses.push(dest_url);
            None
        }
        Event::End(TagEnd::Link | TagEnd::Image) => addresses.pop().map(|to| Event::Text(format!(" ({to})").into())),
        // The page has its own first two levels.
        Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
            Some(Event::Start(Tag::Heading { level: HeadingLevel::H3, id, classes, attrs }))
        }
        Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H3))),
        // Alignment would be an inline style, which the policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Some(Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()])))
        }
        other => Some(other),
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { div.prose { (PreEscaped(rendered)) } }
}

/// By lines if there are several, and otherwise by words.
pub fn diff(old: &str, new: &str) -> Markup {
    let by_lines = old.contains('\n') || new.contains('\n');
    let mut config = TextDiff::configure();
    config.timeout(DIFF_DEADLINE);
    let ended = |text: &str| if text.is_empty() { String::new() } else { format!("{text}\n") };
    let (old_lines, new_lines) = (ended(old), ended(new));
    let diff = if by_lines { config.diff_lines(&*old_lines, &*new_lines) } else { config.diff_words(old, new) };
    html! {
        div.diff.lines[by_lines] {
            @for change in diff.iter_all_changes() {
                @match change.tag() {
                    ChangeTag::Equal => { span { (change.value()) } }
                    ChangeTag::Delete => { del { (change.value()) } }
                    ChangeTag::Insert => { ins { (change.value()) } }
                }
            }
        }
    }
}
