//! Reads an accessibility tree, or the changes to one, out of a tool's result.
//!
//! A line is `- button "Export" [ref=e12]`, `uid=1_12 button "Export"` or `[12] button 'Export'`, indented by its depth.

use std::sync::Arc;

use super::label;
use crate::episode::call::path;
use crate::text::{head, is_one_of, pattern};

/// A tree that has no heading shows a handle this early.
const OPENING_BYTES: usize = 1_024;
/// A location names this many containers, the innermost ones.
const MOST_ANCESTORS: usize = 3;
const LABEL_BYTES: usize = 200;

/// What a result shows of a page.
#[derive(Debug, Default)]
pub struct Snapshot<'a> {
    pub url: Option<&'a str>,
    /// The file that the tree was written to, in place of being shown.
    pub file: Option<&'a str>,
    pub extent: Extent,
    pub shown: Vec<Element>,
    pub gone: Vec<Element>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Nothing,
    Whole,
    /// How the page differs from the last snapshot.
    Changes,
    /// Some of its elements, with their ancestors.
    Part,
    /// Some of its elements, cut loose from their ancestors.
    Fragment,
}

/// A control, a dialog, or a sign that the page is still loading.
#[derive(Debug, Clone)]
pub struct Element {
    pub handle: String,
    /// Its ARIA role.
    pub kind: &'static str,
    pub label: String,
    pub within: Arc<Ancestry>,
    /// Where it links to.
    pub url: String,
    /// The label of the control that brought it into view, which is empty if that label is data.
    pub opener: Option<Arc<str>>,
    /// Its label names one of the task's people.
    pub is_personal: bool,
}

/// The containers of an element.
#[derive(Debug, Default, Clone)]
pub struct Ancestry {
    /// Such as `toolbar "Actions"`, outermost first.
    pub path: Vec<String>,
    pub in_dialog: bool,
    pub in_navigation: bool,
    /// In a row, an item or an article, of which there is one for each record.
    pub in_data: bool,
    /// The result left them out.
    pub is_unknown: bool,
}

impl Element {
    pub fn is_dialog(&self) -> bool {
        self.kind == "dialog"
    }

    pub fn is_control(&self) -> bool {
        !matches!(self.kind, "dialog" | "progressbar")
    }

    /// Its label, unless that may be data.
    pub fn name(&self) -> Option<&str> {
        let is_own = match self.kind {
            _ if self.is_personal => return None,
            _ if self.within.in_data || self.links_to_record() => label::is_stock,
            // This is where an app shows who is signed in.
            _ if self.within.path.last().is_some_and(|it| it == "banner") && label::may_be_name(&self.label) => {
                return None;
            }
            // A contact, an assignee, a recipient. Only a toolbar is sure to hold commands.
            "button" if !self.is_in_toolbar() && label::looks_like_name(&self.label) => return None,
            "link" | "treeitem" | "generic" if !self.within.in_navigation => label::is_familiar,
            "dialog" | "option" | "checkbox" | "radio" => label::is_familiar,
            _ => label::is_label,
        };
        is_own(&self.label).then_some(&self.label)
    }

    fn is_in_toolbar(&self) -> bool {
        self.within.path.iter().any(|container| container.starts_with("toolbar") || container.starts_with("menubar"))
    }

    fn links_to_record(&self) -> bool {
        !self.url.is_empty() && (self.url.contains(['=', '@']) || label::page(&self.url).ends_with(path::ID))
    }

    /// What stays the same from one snapshot to the next, as a handle may not.
    pub fn identity(&self) -> u64 {
        use std::hash::BuildHasher;
        rustc_hash::FxBuildHasher.hash_one((self.kind, &self.label, self.within.path.last()))
    }
}

impl Ancestry {
    /// The ancestry of what is inside a node, if that node makes a difference.
    fn inside(&self, kind: &str, name: &str) -> Option<Self> {
        let is_data = matches!(kind, "row" | "article" | "feed" | "log") || (kind == "listitem" && !self.in_navigation);
        let is_navigation = matches!(kind, "navigation" | "menu" | "menubar" | "toolbar" | "tablist");
        let is_dialog = matches!(kind, "dialog" | "alertdialog");
        let is_landmark = matches!(kind, "banner" | "main" | "complementary" | "contentinfo" | "search" | "tabpanel");
        let is_group =
            matches!(kind, "region" | "group" | "form" | "table" | "grid" | "tree" | "listbox" | "radiogroup");
        if !(is_data || is_navigation || is_dialog || is_landmark || is_group) || (self.in_data && !is_dialog) {
            return None;
        }
        let is_named = !is_data && label::is_familiar(name);
        if is_group && !is_named {
            return None;
        }
        let outer = &self.path[self.path.len().saturating_sub(MOST_ANCESTORS - 1)..];
        let own = if is_named { format!("{kind} \"{name}\"") } else { kind.to_owned() };
        Some(Self {
            path: outer.iter().cloned().chain([own]).collect(),
            in_dialog: self.in_dialog || is_dialog,
            in_navigation: self.in_navigation || is_navigation,
            in_data: is_data,
            is_unknown: self.is_unknown,
        })
    }
}

/// Whether a result may show a page. It is asked of every result, so it is quick.
pub fn is_likely(output: &str) -> bool {
    memchr::memmem::find(output.as_bytes(), b"- Page URL: ").is_some()
        || pattern!(r#"(?-u)\[ref=\w+\]|uid=\w+ \w+ |\[\w+\] RootWebArea"#).is_match(head(output, OPENING_BYTES))
}

/// Reads a result. `asked` is how much of the page the call asked for.
pub fn read(output: &str, asked: Extent) -> Snapshot<'_> {
    let fence = pattern!(r"(?m)^```(yaml|diff)\r?\n").captures(output);
    let (heading, tree) = fence.as_ref().map_or((output, output), |fence| {
        let (heading, rest) = output.split_at(fence.get_match().end());
        (heading, memchr::memmem::find(rest.as_bytes(), b"\n```").map_or(rest, |end| &rest[..end]))
    });
    let url = pattern!(r#"(?m)^- Page URL: (\S+)|RootWebArea [^\n]*url(?:="|: |=')([^\s"']+)"#).captures(heading);
    let file = pattern!(r"(?m)^- \[Snapshot\]\((?:.*[/\\])?(.+)\)").captures(heading).and_then(|link| link.get(1));
    let mut snapshot = Snapshot {
        url: url.and_then(|url| url.get(1).or(url.get(2))).map(|url| url.as_str()),
        file: file.map(|file| file.as_str()),
        ..Snapshot::default()
    };
    let is_diff = fence.is_some_and(|fence| &fence[1] == "diff");
    let extent = match () {
        _ if is_diff => Extent::Changes,
        _ if pattern!(r"- <changed> | \[unchanged\]").is_match(tree) => Extent::Fragment,
        _ => asked,
    };
    if read_tree(tree, extent, &mut snapshot) {
        snapshot.extent = extent;
    } else if pattern!(r"(?m)^### Snapshot changes.*\n- None").is_match(heading) {
        snapshot.extent = Extent::Changes;
    }
    snapshot
}

/// Returns whether any line had a handle.
fn read_tree(tree: &str, extent: Extent, into: &mut Snapshot) -> bool {
    let root = Arc::new(Ancestry { is_unknown: extent == Extent::Fragment, ..Ancestry::default() });
    let mut ancestors: Vec<(usize, Arc<Ancestry>)> = Vec::new();
    // The depth of the latest element, while its own lines go on.
    let mut open = None;
    let mut last_row: Option<(Arc<Ancestry>, Arc<Ancestry>)> = None;
    let mut has_handles = false;
    for text in tree.lines() {
        let (mark, text) =
            if extent == Extent::Changes { text.split_at_checked(2).unwrap_or_default() } else { ("", text) };
        let Some(line) = Line::read(text) else { continue };
        has_handles |= !line.handle.is_empty();
        while ancestors.pop_if(|(depth, _)| *depth >= line.depth).is_some() {}
        let within = ancestors.last().map_or(&root, |(_, ancestry)| ancestry);
        let elements = if mark == "- " { &mut into.gone } else { &mut into.shown };
        open = open.filter(|(depth, list)| *depth < line.depth && *list == mark);
        match (line.element_kind(), elements.last_mut().filter(|_| open.is_some())) {
            (None | Some("generic"), Some(outer)) if line.kind == "/url" => {
                outer.url = head(line.text, LABEL_BYTES).to_owned();
            }
            // A control may have its label in a child, and a dialog in its heading.
            (None | Some("generic"), Some(outer)) if outer.label.is_empty() && line.may_name(outer.kind) => {
                outer.label = head(line.words(), LABEL_BYTES).to_owned();
            }
            // A line of a diff that has no mark only says where the changes are.
            (Some(kind), _) if mark != "  " => {
                let label = if has_text_as_label(kind) { line.words() } else { line.label };
                let (handle, label) = (line.handle.to_owned(), head(label, LABEL_BYTES).to_owned());
                elements.push(Element {
                    handle,
                    kind,
                    label,
                    within: within.clone(),
                    url: String::new(),
                    opener: None,
                    is_personal: false,
                });
                open = Some((line.depth, mark));
            }
            _ => {}
        }
        // The rows of a table have one ancestry between them.
        let inside = match &last_row {
            Some((outer, row)) if line.kind == "row" && Arc::ptr_eq(outer, within) => Some(row.clone()),
            _ => within.inside(line.kind, line.label).map(Arc::new),
        };
        if line.kind == "row" {
            last_row = inside.clone().map(|row| (within.clone(), row));
        }
        ancestors.extend(inside.map(|inside| (line.depth, inside)));
    }
    has_handles
}

/// The text of a field is its value.
fn has_text_as_label(kind: &str) -> bool {
    matches!(kind, "button" | "link" | "menuitem" | "tab" | "generic")
}

struct Line<'a> {
    depth: usize,
    kind: &'a str,
    label: &'a str,
    handle: &'a str,
    attributes: &'a str,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn read(line: &'a str) -> Option<Self> {
        // A tool that reads files may number their lines.
        let numbered = line.trim_ascii_start().strip_prefix(|c: char| c.is_ascii_digit());
        let line = numbered.map_or(Some(line), |rest| Some(rest.split_once(['\t', '→'])?.1))?;
        let body = line.trim_ascii_start();
        let (handle, node) = match body.as_bytes().first()? {
            b'-' => ("", body.strip_prefix("- ")?.trim_start_matches("<changed> ").trim_start_matches('\'')),
            b'[' => body[1..].split_once("] ")?,
            _ => body.strip_prefix("uid=")?.split_once(' ')?,
        };
        let (kind, rest) = node.split_at(node.bytes().position(|b| b == b' ' || b == b':').unwrap_or(node.len()));
        let (label, rest) = match rest.as_bytes() {
            [b' ', quote @ (b'"' | b'\''), inner @ ..] => {
                let is_end = |at: &usize| inner.get(at + 1).is_none_or(|next| b" :'".contains(next));
                let end =
                    memchr::memchr_iter(*quote, inner).filter(is_end).find(|at| !inner[..*at].ends_with(b"\\"))?;
                (&rest[2..2 + end], &rest[3 + end..])
            }
            _ => ("", rest),
        };
        let (attributes, text) = rest.split_once(':').unwrap_or((rest, ""));
        let reference = || attributes.split('[').find_map(|part| part.strip_prefix("ref=")?.split(']').next());
        let handle = if handle.is_empty() { reference().unwrap_or("") } else { handle };
        Some(Self { depth: line.len() - body.len(), kind, label, handle, attributes, text: text.trim_ascii() })
    }

    fn words(&self) -> &'a str {
        if self.label.is_empty() { self.text } else { self.label }
    }

    fn may_name(&self, outer: &str) -> bool {
        if outer == "dialog" { self.kind == "heading" } else { has_text_as_label(outer) }
    }

    fn element_kind(&self) -> Option<&'static str> {
        const KINDS: [&str; 16] = [
            "button",
            "link",
            "menuitem",
            "tab",
            "textbox",
            "searchbox",
            "combobox",
            "checkbox",
            "radio",
            "switch",
            "option",
            "treeitem",
            "slider",
            "spinbutton",
            "dialog",
            "progressbar",
        ];
        match self.kind {
            "alertdialog" => Some("dialog"),
            "menuitemcheckbox" | "menuitemradio" => Some("menuitem"),
            "generic" => self.attributes.contains("[cursor=pointer]").then_some("generic"),
            other => KINDS.into_iter().find(|kind| *kind == other),
        }
    }
}

/// How much of the page a call that only looks asks for, going by its arguments.
pub fn asked<'a>(keys: impl Iterator<Item = &'a String>) -> Extent {
    keys.fold(Extent::Whole, |extent, key| match () {
        _ if is_one_of!(key, "target ref uid selector offset pattern interactive") => Extent::Fragment,
        _ if is_one_of!(key, "depth text regex limit") && extent == Extent::Whole => Extent::Part,
        _ => extent,
    })
}
