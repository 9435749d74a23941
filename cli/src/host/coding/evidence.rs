//! A coding agent's call, reduced to what can be learned from: no file contents, no diffs, none of the agent's own
//! bookkeeping, and paths that are the same in every worktree.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ttse_host_api::{CallKind, PostTool, PreTool};
use ttse_plugin::episode::call::path;
use ttse_plugin::episode::call::shell::{self, Piece};
use ttse_plugin::episode::{exit, failure};

use super::Agent;
use super::event::Event;

/// A call is among the last things in its transcript.
const TRANSCRIPT_TAIL: u64 = 256 * 1024;

/// Where a call runs.
pub struct Site {
    /// The working tree, as the system and as the agent spell it. They differ under a symbolic link.
    roots: Vec<String>,
    /// From the root.
    folder: String,
}

impl Site {
    pub fn new(root: PathBuf, folder: &Path) -> Self {
        let spelled = folder.ancestors().find(|ancestor| ancestor.canonicalize().is_ok_and(|real| real == root));
        let text = |path: &Path| path::join(".", &path.to_string_lossy());
        let roots = spelled.into_iter().chain([root.as_path()]).map(text).filter(|root| root != "/").collect();
        let site = Self { roots, folder: ".".to_owned() };
        Self { folder: site.path(&text(folder)), ..site }
    }

    /// A path from the root, if it is under it.
    fn path(&self, given: &str) -> String {
        self.inside(given).map_or_else(|| path::join(&self.folder, given), |inside| path::join(".", inside))
    }

    fn inside<'a>(&self, given: &'a str) -> Option<&'a str> {
        let rest = self.roots.iter().find_map(|root| given.strip_prefix(root.as_str()))?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// The arguments of a command line: relative paths, its opening `cd` as the folder, and no here-document.
    fn command(&self, line: &str) -> Value {
        let pieces = shell::split(line);
        let offset = |raw: &str| raw.as_ptr().addr() - line.as_ptr().addr();
        let (mut folder, mut done, rest) = match &pieces[..] {
            [Piece::Word { raw: "cd", .. }, Piece::Word { text, .. }, Piece::Operator(and @ "&&"), rest @ ..]
                if self.inside(text).is_some_and(|inside| Path::new(&self.roots[0]).join(inside).is_dir()) =>
            {
                (self.path(text), offset(and) + and.len(), rest)
            }
            all => (self.folder.clone(), 0, all),
        };
        let (cwd, mut command, mut moves, mut end) = (folder.clone(), String::new(), false, done);
        for piece in rest {
            let (Piece::Word { raw, .. } | Piece::Operator(raw)) = piece;
            end = offset(raw) + raw.len();
            let Piece::Word { text, .. } = piece else { continue };
            let inside = self.inside(text).filter(|_| !folder.starts_with(['/', '~']));
            let relative = inside.map(|inside| relative(&folder, &path::join(".", inside)));
            if let Some(relative) = &relative {
                let quote = if relative.contains(' ') { "'" } else { "" };
                command.extend([&line[done..offset(raw)], quote, relative, quote]);
                done = end;
            }
            if std::mem::replace(&mut moves, text == "cd") {
                folder = path::join(&folder, relative.as_ref().unwrap_or(text));
            }
        }
        command.push_str(&line[done..end]);
        if !line[end..].trim().is_empty() {
            // Two scripts are not the same call.
            let mut script = DefaultHasher::new();
            line[end..].hash(&mut script);
            command.push_str(&format!(" << {:x}", script.finish()));
        }
        json!({"command": command.trim(), "cwd": cwd})
    }

    /// An output whose paths are spelled as the command's now are.
    fn output(&self, output: &str, cwd: &str) -> String {
        let up = if cwd.starts_with(['/', '~']) { 0 } else { depth(cwd) };
        self.roots.iter().fold(output.to_owned(), |output, root| {
            output.replace(&format!("{}/", path::join(root, cwd)), "").replace(&format!("{root}/"), &"../".repeat(up))
        })
    }
}

fn depth(folder: &str) -> usize {
    folder.split('/').filter(|part| *part != ".").count()
}

/// `target` as seen from `folder`, both being given from the root.
fn relative(folder: &str, target: &str) -> String {
    match target.strip_prefix(folder).filter(|_| folder != ".") {
        Some("") => ".".to_owned(),
        Some(below) if below.starts_with('/') => below[1..].to_owned(),
        _ => path::join(".", &format!("{}{target}", "../".repeat(depth(folder)))),
    }
}

/// What a call is evidence of: nothing, itself, or one call for each file of a patch.
pub fn of_call(call: &PreTool, site: &Site) -> Vec<PreTool> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| call.args[key].as_str());
    let with = |tool: &str, args| PreTool { tool: tool.to_owned(), args, ..call.clone() };
    let on_file = |tool: &str, file: &str| with(tool, json!({"file_path": site.path(file)}));
    match call.tool.as_str() {
        tool if call.kind != CallKind::Tool => vec![with(tool, json!({}))],
        "Bash" => text(&["command"]).map(|line| with("Bash", site.command(line))).into_iter().collect(),
        tool @ ("Read" | "Write" | "Edit" | "MultiEdit" | "NotebookEdit") => {
            text(&["file_path", "notebook_path"]).map(|file| on_file(tool, file)).into_iter().collect()
        }
        tool @ ("Grep" | "Glob") => vec![with(tool, json!({"path": site.path(text(&["path"]).unwrap_or("."))}))],
        "WebFetch" => vec![with("WebFetch", json!({"url": call.args["url"]}))],
        "apply_patch" => {
            let file = |line: &str| match line.strip_prefix("*** ")?.split_once(": ")? {
                ("Add File" | "Move to", file) => Some(on_file("Write", file)),
                ("Update File", file) => Some(on_file("Edit", file)),
                ("Delete File", file) => Some(on_file("Delete", file)),
                _ => None,
            };
            text(&["command"]).unwrap_or_default().lines().filter_map(file).collect()
        }
        tool if tool.starts_with("mcp__") => vec![call.clone()],
        _ => Vec::new(),
    }
}

/// What a result is evidence of.
pub fn of_result(call: &PreTool, result: &PostTool, site: &Site) -> Vec<PostTool> {
    let step = |PreTool { task, tool, args, call_id, kind, .. }| {
        let first_line = result.output.lines().next().unwrap_or_default();
        let output = match tool.as_str() {
            "Bash" if !result.error && shell::prints_files(args["command"].as_str()?) => {
                site.output(&matched_files(&result.output), args["cwd"].as_str()?)
            }
            "Bash" => site.output(&result.output, args["cwd"].as_str()?),
            _ if tool.starts_with("mcp__") => result.output.clone(),
            "Grep" | "Glob" if !result.error => site.output(&result.output, "."),
            _ if !result.error => String::new(),
            // Any other fault of a file tool is about one edit's text, or the agent's own rules.
            _ if call.tool != "apply_patch" && (first_line.contains("not exist") || tool == "WebFetch") => {
                site.output(first_line.split(" Note: ").next()?, ".")
            }
            _ => return None,
        };
        Some(PostTool { task, tool, args, output, error: result.error, call_id, kind })
    };
    of_call(call, site).into_iter().filter_map(step).collect()
}

/// The files in a search's `FILE:LINE` rows, which are all that is kept of printed contents.
fn matched_files(output: &str) -> String {
    let starts = output.lines().filter_map(|line| Some(line.split_once(':')?.0));
    let mut files: Vec<&str> = starts.filter(|start| start.contains('/') && !start.contains([' ', '"', '='])).collect();
    files.dedup();
    files.join("\n")
}

/// A result as text, and whether it is an error.
pub fn outcome(agent: Agent, event: &Event) -> (String, bool) {
    if event.hook_event_name == "PostToolUseFailure" {
        return (text(&event.error), true);
    }
    let response = &event.tool_response;
    let output = if matches!(event.tool_name.as_str(), "Grep" | "Glob") { &response["filenames"] } else { response };
    let output = text(output);
    // Some releases of Codex put a few lines of their own before the output.
    let headed = output.starts_with("Exit code: ") || output.starts_with("Chunk ID: ");
    let (heading, output) = output.split_once("utput:\n").filter(|_| headed).unwrap_or(("", &output));
    let stated =
        |line: &str| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok();
    let status: Option<i64> = response["exit_code"].as_i64().or_else(|| heading.lines().find_map(stated));
    let is_known = agent == Agent::ClaudeCode || status.is_some();
    let seems_failed = match event.tool_input["command"].as_str().filter(|_| event.tool_name == "Bash") {
        Some(line) => (!is_known || exit::is_hidden(line)) && exit::shows_failure(line, output),
        None => !is_known && (failure::looks_failed(output) || output.starts_with("apply_patch verification failed")),
    };
    (output.to_owned(), status.is_some_and(|status| status != 0) || response["isError"] == true || seems_failed)
}

/// The text in a tool's response: a shell's streams, or an MCP result's blocks.
fn text(response: &Value) -> String {
    let lines =
        |parts: Vec<&Value>| parts.into_iter().map(text).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    match response {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => lines(blocks.iter().collect()),
        other => {
            let parts: Vec<_> =
                ["stdout", "stderr", "output", "content", "text"].iter().filter_map(|key| other.get(key)).collect();
            if parts.is_empty() { other.to_string() } else { lines(parts) }
        }
    }
}

/// The folder that the agent chose for a command. Codex leaves it out of the event, and has it in the transcript.
pub fn chosen_folder(agent: Agent, event: &Event) -> Option<String> {
    let workdir = |args: &Value| args["workdir"].as_str().map(str::to_owned);
    workdir(&event.tool_input).or_else(|| {
        let id = event.tool_use_id.as_deref().filter(|_| agent == Agent::Codex && event.tool_name == "Bash")?;
        let mut file = std::fs::File::open(event.transcript_path.as_ref().filter(|path| path.is_file())?).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL))).ok()?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail).ok()?;
        String::from_utf8_lossy(&tail).lines().rev().filter(|line| line.contains(id)).find_map(|line| {
            let item = serde_json::from_str::<Value>(line).ok().filter(|item| item["payload"]["call_id"] == id)?;
            workdir(&serde_json::from_str(item["payload"]["arguments"].as_str()?).ok()?)
        })
    })
}
