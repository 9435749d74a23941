//! The plugin's modules depend on each other in the order that `docs/architecture.md` states, and never against it.

use std::fs;
use std::path::{Path, PathBuf};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The modules in the page's table of layers, from the top.
fn stated_order() -> Vec<String> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| layer |")).take_while(|line| line.starts_with('|'));
    rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter((path.extension() == Some("rs".as_ref())).then_some(path)),
    }
}

/// The name after each `crate::` in a line of code. It is empty for a group in braces.
fn named(line: &str) -> impl Iterator<Item = &str> {
    let paths = line.split("crate::").skip(1).filter(|_| !line.trim_start().starts_with("//"));
    paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

#[test]
fn each_module_uses_only_those_that_the_architecture_lists_after_it() {
    let (order, root) = (stated_order(), repository("plugin/src"));
    let rank = |module: &str| order.iter().position(|stated| stated == module);
    let mut backwards = Vec::new();
    for file in sources(root.clone()).into_iter().filter(|file| *file != root.join("lib.rs")) {
        let top = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap());
        let module = top.file_stem().unwrap().to_str().unwrap();
        let own = rank(module).unwrap_or_else(|| panic!("docs/architecture.md gives `{module}` no layer"));
        for (line, number) in fs::read_to_string(&file).unwrap().lines().zip(1..) {
            if named(line).any(|used| rank(used).is_none_or(|used| used < own)) {
                backwards.push(format!("{}:{number}: {}", file.display(), line.trim()));
            }
        }
    }
    assert!(backwards.is_empty(), "each must name one module that is listed after its own:\n{}", backwards.join("\n"));
}
