//! Where a folder stands in git, read from `.git` itself, since starting git would cost more than a whole hook.

use std::path::{Path, PathBuf};

/// A working tree, or a folder that is in none.
pub struct Checkout {
    pub root: PathBuf,
    /// The full path of the repository, which all of its worktrees share; or else of the folder.
    pub workspace: String,
    /// None on a detached head, as during a rebase, since each commit would be a version of its own.
    pub branch: Option<String>,
}

impl Checkout {
    pub fn of(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(&folder).to_owned();
        let linked = line(&root.join(".git")).and_then(|link| Some(root.join(link.strip_prefix("gitdir:")?.trim())));
        let git = linked.unwrap_or_else(|| root.join(".git"));
        // A submodule is linked too, but has no common folder: it is a repository of its own.
        let common = line(&git.join("commondir")).and_then(|common| git.join(common).canonicalize().ok());
        let repository = match &common {
            Some(common) if common.ends_with(".git") => common.parent().unwrap_or(common),
            Some(bare) => bare,
            None => &root,
        };
        let branch = line(&git.join("HEAD")).and_then(|head| Some(head.strip_prefix("ref: refs/heads/")?.to_owned()));
        Self { workspace: repository.to_string_lossy().into_owned(), branch, root }
    }
}

fn line(file: &Path) -> Option<String> {
    Some(std::fs::read_to_string(file).ok()?.trim().to_owned())
}
