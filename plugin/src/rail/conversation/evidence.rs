//! A coding agent's call, reduced to what can be learned from: no file contents, no diffs, none of the agent's own
//! bookkeeping, and paths that are the same in every worktree.

use std::borrow::Cow;

use serde_json::json;
use ttse_host_api::{CallKind, PostTool, PreTool};

use super::Site;
use crate::episode::call::printing;
use crate::episode::{exit, failure};

/// What the host knows of how a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It says whether the call failed.
    Stated,
    /// It gives only the output.
    Unstated,
    /// The user stopped the call, or moved it to the background, so it has shown nothing.
    Unfinished,
}

/// Whether a call failed. Its output tells where the host does not, or where a pipeline hides the status.
pub fn has_failed(PostTool { tool, args, output, error, .. }: &PostTool, ending: Ending) -> bool {
    let is_unstated = ending == Ending::Unstated;
    *error
        || match args["command"].as_str().filter(|_| tool == "Bash") {
            Some(line) => (is_unstated || exit::is_hidden(line)) && exit::shows_failure(line, output),
            None => {
                is_unstated && (failure::looks_failed(output) || output.starts_with("apply_patch verification failed"))
            }
        }
}

/// What experience reads of a call before it runs. One that has no site is no coding agent's, and is read whole.
pub fn before<'a>(call: &'a PreTool, site: Option<&Site>) -> Option<Cow<'a, PreTool>> {
    site.map_or(Some(Cow::Borrowed(call)), |site| of_call(call, site).into_iter().next().map(Cow::Owned))
}

/// The same for its result, which may be evidence of several things, as a patch is of each of its files.
pub fn after<'a>(result: &'a PostTool, site: Option<&Site>) -> Cow<'a, [PostTool]> {
    site.map_or(std::slice::from_ref(result).into(), |site| of_result(result, site).into())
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
pub fn of_result(result: &PostTool, site: &Site) -> Vec<PostTool> {
    let (task, tool, args, call_id) =
        (result.task.clone(), result.tool.clone(), result.args.clone(), result.call_id.clone());
    let call = PreTool { task, tool, args, call_id, kind: result.kind, ..PreTool::default() };
    let step = |PreTool { task, tool, args, call_id, kind, .. }| {
        let first_line = result.output.lines().next().unwrap_or_default();
        let output = match tool.as_str() {
            _ if result.args["run_in_background"] == true => return None,
            "Grep" if !result.error && result.args["output_mode"] == "content" => {
                site.output(&matched_files(&result.output), ".")
            }
            "Bash" if printing::prints_files(args["command"].as_str()?) => {
                let kept = if result.error {
                    exit::complaints(args["command"].as_str()?, &result.output)
                } else {
                    matched_files(&result.output)
                };
                site.output(&kept, args["cwd"].as_str()?)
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
    of_call(&call, site).into_iter().filter_map(step).collect()
}

/// The files in a search's `FILE:LINE` rows, which are all that is kept of printed contents.
fn matched_files(output: &str) -> String {
    let starts = output.lines().filter_map(|line| Some(line.split_once(':')?.0));
    let mut files: Vec<&str> = starts.filter(|start| start.contains('/') && !start.contains([' ', '"', '='])).collect();
    files.dedup();
    files.join("\n")
}
