//! Where a call runs, so that its paths can be spelled the same in every worktree of a repository.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::episode::call::path;
use crate::episode::call::shell::{self, Piece};

pub struct Site {
    /// The working tree, as the system and as the agent spell it. They differ under a symbolic link.
    roots: Vec<String>,
    /// From the root.
    folder: String,
}

impl Site {
    /// `root` has its links resolved. `folder` is as the agent spells it.
    pub fn new(root: PathBuf, folder: &Path) -> Self {
        let spelled = folder.ancestors().find(|ancestor| ancestor.canonicalize().is_ok_and(|real| real == root));
        let text = |path: &Path| path::join(".", &path.to_string_lossy());
        let roots = spelled.into_iter().chain([root.as_path()]).map(text).filter(|root| root != "/").collect();
        let site = Self { roots, folder: ".".to_owned() };
        Self { folder: site.path(&text(folder)), ..site }
    }

    /// A path from the root, if it is under it.
    pub(super) fn path(&self, given: &str) -> String {
        self.inside(given).map_or_else(|| path::join(&self.folder, given), |inside| path::join(".", inside))
    }

    fn inside<'a>(&self, given: &'a str) -> Option<&'a str> {
        let rest = self.roots.iter().find_map(|root| given.strip_prefix(root.as_str()))?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// The arguments of a command line: relative paths, its opening `cd` as the folder, and no here-document.
    pub(super) fn command(&self, line: &str) -> Value {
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
    pub(super) fn output(&self, output: &str, cwd: &str) -> String {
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
