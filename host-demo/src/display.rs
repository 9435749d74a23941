//! Prints the story for a terminal of 100 columns. Colour only adds to what the text already says.

use std::io::Write;
use std::path::Path;

use console::{Alignment, Style, measure_text_width, pad_str, style, truncate_str};
use ttse_host_api::{Item, Status};

use crate::agent::{Run, Step, Turn};
use crate::stage::{Both, Tally};

const WIDTH: usize = 98;
const REQUEST_WIDTH: usize = 62;
const CALLS_WIDTH: usize = 16;
/// Where the text of a labelled line starts.
const INDENT: usize = 14;

pub struct Display {
    out: Box<dyn Write>,
    chapters: usize,
    /// Whether the last line printed was empty.
    spaced: bool,
}

impl Display {
    pub fn new(out: impl Write + 'static) -> Self {
        Self { out: Box::new(out), chapters: 0, spaced: false }
    }

    pub fn opening(&mut self, mind: &str, status: &Status) {
        self.space();
        self.print(format!("  {}  an agent's next task should not look like its first", style("ttse").bold().cyan()));
        self.space();
        let (dim, plain) = (Style::new().dim(), Style::new());
        self.labelled("agent", &dim, mind, &plain);
        self.labelled("world", &dim, "a shop's SQLite database and files, in a temporary folder", &plain);
        match status.active {
            true => self.labelled("rail", &dim, "loaded, with an empty, temporary bank", &plain),
            false => self.labelled("rail", &dim, &format!("not at work: {}", status.reason), &Style::new().yellow()),
        }
        let key = format!(
            "each task runs twice, rail off and rail on;  {} a tool call  {} a failed one",
            mark(false),
            mark(true)
        );
        self.print(format!("{:>12}  {key}", dim.apply_to("key")));
    }

    pub fn chapter(&mut self, title: &str, lead: &str) {
        self.chapters += 1;
        self.heading(&format!("{}. {title}", self.chapters));
        self.print(format!("  {}", style(lead).dim()));
        self.space();
    }

    /// A task, and its calls with the rail off and on.
    pub fn line(&mut self, runs: &Both<Run>) {
        let request = pad_str(&runs.on.context.request, REQUEST_WIDTH, Alignment::Left, Some("…"));
        let off = calls("off", &runs.off);
        let off = pad_str(&off, CALLS_WIDTH, Alignment::Left, None);
        self.print(format!("  {}{off} {}", style(request).bold(), calls("on", &runs.on)));
    }

    /// A task's line, and then all that happened in it with the rail on.
    pub fn close_up(&mut self, runs: &Both<Run>) {
        self.space();
        self.line(runs);
        let told = Style::new().cyan();
        self.labelled("told", &told, &runs.on.context.experience, &told);
        self.turns(&runs.on);
    }

    /// As [`Display::close_up`], without what the task was told.
    pub fn steps(&mut self, runs: &Both<Run>) {
        self.space();
        self.line(runs);
        self.turns(&runs.on);
    }

    /// What a person or an engine did between tasks.
    pub fn event(&mut self, label: &str, text: &str) {
        self.labelled(label, &Style::new().magenta(), text, &Style::new());
    }

    /// All that happened in a task that ran only with the rail on.
    pub fn alone(&mut self, run: &Run) {
        self.space();
        self.print(format!("  {}", style(&run.context.request).bold()));
        let told = Style::new().cyan();
        self.labelled("told", &told, &run.context.experience, &told);
        self.turns(run);
    }

    fn turns(&mut self, run: &Run) {
        let plain = Style::new();
        for turn in &run.context.turns {
            match turn {
                Turn::Calls(steps) => steps.iter().for_each(|step| self.step(step)),
                Turn::Refused { reason, .. } => self.labelled("refused", &Style::new().red(), reason, &plain),
            }
        }
        let (verdict, colour) =
            if run.solved { ("✓", Style::new().green()) } else { ("✗ wrong", Style::new().red()) };
        self.labelled("answer", &colour, &format!("{}  {verdict}", run.answer), &colour);
        self.space();
    }

    /// Something that happened around the tasks.
    pub fn aside(&mut self, text: &str) {
        let colour = Style::new().magenta();
        self.labelled("↻", &colour, text, &colour);
    }

    pub fn assets(&mut self, items: &[Item]) {
        for item in items {
            let revised = if item.version > 1 { format!(" (v{})", item.version) } else { String::new() };
            self.labelled(
                &item.kind.to_uppercase(),
                &Style::new().cyan(),
                &(item.text.clone() + &revised),
                &Style::new(),
            );
        }
        if items.is_empty() {
            self.print("  Nothing.".to_owned());
        }
    }

    pub fn totals(&mut self, Both { off, on }: &Both<Tally>) {
        self.heading("In all");
        self.print(format!("  {:16}{:>10}{:>10}", "", style("rail off").dim(), style("rail on").dim()));
        let solved = |tally: &Tally| format!("{}/{}", tally.solved, tally.tasks);
        for (name, off, on) in [
            ("tasks solved", solved(off), solved(on)),
            ("tool calls", off.calls.to_string(), on.calls.to_string()),
            ("failed calls", off.failed_calls.to_string(), on.failed_calls.to_string()),
        ] {
            self.print(format!("  {name:16}{off:>10}{:>10}", style(on).bold()));
        }
        self.space();
        self.print(match off.calls.saturating_sub(on.calls) {
            0 => "  The rail saved no calls.".to_owned(),
            saved => format!(
                "  {}",
                style(format!("The rail saved this agent {saved} of {} calls.", off.calls)).green().bold()
            ),
        });
        self.space();
    }

    /// The closing lines, with a command that can be pasted into a shell.
    pub fn console(&mut self, ttse: &Path, bank: &Path) {
        let word = |path: &Path| {
            let path = path.to_string_lossy();
            shlex::try_quote(&path).map_or_else(|_| path.to_string(), String::from)
        };
        self.print("  The bank is kept. To see what was learned and why, open it in the console:".to_owned());
        self.space();
        self.print(format!("    {} console \\", word(ttse)));
        self.print(format!("      --bank {}", word(bank)));
        self.space();
    }

    fn step(&mut self, step: &Step) {
        let values = step
            .call
            .args
            .as_object()
            .into_iter()
            .flatten()
            .map(|(_, value)| value.as_str().map_or_else(|| value.to_string(), String::from));
        let (plain, remark) = (Style::new(), Style::new().yellow());
        self.labelled(&step.call.tool, &plain, &values.collect::<Vec<_>>().join("  "), &plain);
        self.labelled("warning", &remark, step.warning.as_deref().unwrap_or_default(), &remark);
        let (sign, colour) = if step.failed { ("✗", Style::new().red()) } else { ("→", Style::new().dim()) };
        let output = printable(&step.output.lines().collect::<Vec<_>>().join(" · "));
        self.print(format!(
            "{:INDENT$}{}",
            "",
            colour.apply_to(format!("{sign} {}", truncate_str(&output, WIDTH - INDENT - 2, "…")))
        ));
        self.labelled("note", &remark, step.note.as_deref().unwrap_or_default(), &remark);
    }

    fn heading(&mut self, title: &str) {
        self.space();
        let rule = "─".repeat(WIDTH.saturating_sub(measure_text_width(title) + 4));
        self.print(format!("{} {} {}", style("──").dim(), style(title).bold(), style(rule).dim()));
    }

    /// Wrapped text with a label in the margin; nothing when the text is empty.
    fn labelled(&mut self, label: &str, label_style: &Style, text: &str, text_style: &Style) {
        let mut label = printable(label);
        for line in text.lines().flat_map(|line| wrap(&printable(line))) {
            self.print(format!(
                "{:>12}  {}",
                label_style.apply_to(std::mem::take(&mut label)),
                text_style.apply_to(line)
            ));
        }
    }

    fn space(&mut self) {
        if !self.spaced {
            self.print(String::new());
        }
    }

    fn print(&mut self, line: String) {
        self.spaced = line.is_empty();
        // A reader that has gone away, such as `head`, is no reason to fail.
        let _ = writeln!(self.out, "{line}");
    }
}

fn mark(failed: bool) -> String {
    if failed { style("✗").red() } else { style("●").blue() }.to_string()
}

fn calls(label: &str, run: &Run) -> String {
    let marks: String = run.context.steps().map(|step| mark(step.failed)).collect();
    format!("{} {marks}{}", style(label).dim(), style(if run.solved { "" } else { " unsolved" }).red())
}

/// A model's or a tool's text may not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + measure_text_width(word) < WIDTH - INDENT => {
                line.extend([" ", word])
            }
            Some(_) => lines.push(format!("  {word}")),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
