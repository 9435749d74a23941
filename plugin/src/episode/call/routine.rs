//! Reads the commands that build, test or lint code out of a command line.

use serde::{Deserialize, Serialize};

use super::path;
use super::shell::{self, Piece};
use crate::episode::record;
use crate::text::{is_one_of, pattern};

/// A longer command is one task's own.
const LONGEST: usize = 160;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Testing,
    Building,
    Checking,
}

/// A command that has worked for a purpose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Routine {
    /// The shell that ran it.
    pub tool: String,
    pub folder: String,
    pub purpose: Purpose,
    /// The program with its script or target. Commands that differ only in their options are one routine.
    pub head: String,
    /// The whole command, without what picked out one task's tests.
    pub command: String,
}

/// The routines of a line that starts in `folder`. After `||`, success says nothing of any of them.
pub fn read(line: &str, folder: &str) -> Vec<Routine> {
    let pieces = shell::split(line);
    if pieces.contains(&Piece::Operator("||")) {
        return Vec::new();
    }
    let (mut folder, mut prelude, mut found) = (path::join(".", folder), String::new(), Vec::new());
    let ends_command = |piece: &Piece| matches!(piece, Piece::Operator(operator) if !operator.contains(['<', '>']));
    for command in pieces.split(ends_command) {
        let words =
            command.iter().map_while(|piece| if let Piece::Word { raw, .. } = piece { Some(*raw) } else { None });
        match &words.collect::<Vec<_>>()[..] {
            ["cd", to] => (folder, prelude) = (path::join(&folder, to.trim_matches(['"', '\''])), String::new()),
            [source @ ("source" | "."), script] if script.ends_with("activate") => {
                prelude = format!("{source} {script} && ");
            }
            ["timeout", _, words @ ..] | ["time", words @ ..] | words => {
                found.extend(routine(words, &folder, &prelude))
            }
        }
    }
    found
}

fn routine(words: &[&str], folder: &str, prelude: &str) -> Option<Routine> {
    let (settings, words) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
    let (at, purpose) = purpose(words)?;
    let (head, options) = words.split_at(at + 1);
    if options.iter().any(|word| is_one_of!(word, "--help -h --version --watch --collect-only --list --dry-run")) {
        return None;
    }
    let package = shell::package(words[0], options).unwrap_or_default();
    let command = [settings, head, &general(words[0], options, purpose)].concat().join(" ");
    let is_plain = pattern!(r#"\A[[:alnum:] _./:=,@+*'"-]+\z"#).is_match(&command)
        && !command.split([' ', '=']).chain(folder.split('/')).any(record::is_record);
    // What is outside the workspace is another project's, or a scratch folder.
    let is_ours = !folder.starts_with(['/', '~', '$']) && !folder.starts_with("..");
    (is_plain && is_ours && prelude.len() + command.len() <= LONGEST).then(|| Routine {
        tool: String::new(),
        folder: folder.to_owned(),
        purpose,
        head: format!("{} {package}", head.join(" ")).trim_end().to_owned(),
        command: format!("{prelude}{command}"),
    })
}

/// The word that says what a command is for: its program, or what a runner is asked to run.
fn purpose(words: &[&str]) -> Option<(usize, Purpose)> {
    for (at, word) in words.iter().enumerate() {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_asked = at > 0 && !word.contains('/') || at == 0 && word.contains('/');
        // `test:unit`, `test-all` and `scripts/test.sh` are all `test`.
        let stem = if is_asked { name.split([':', '-', '_', '.']).next().unwrap_or(name) } else { "" };
        let is_file = at > 0 && name.contains('.');
        let purpose = match () {
            _ if at > 0 && takes_value(words[at - 1]) && words[at - 1] != "-m" => continue,
            _ if is_file && name != "manage.py" => return None,
            _ if is_one_of!(name, "pytest unittest jest vitest mocha rspec phpunit ctest tox nox") => Purpose::Testing,
            _ if is_one_of!(name, "mypy pyright ruff flake8 pylint eslint tsc golangci-lint rubocop") => {
                Purpose::Checking
            }
            _ if is_one_of!(stem, "test tests nextest") => Purpose::Testing,
            _ if is_one_of!(stem, "build compile") => Purpose::Building,
            _ if is_one_of!(stem, "lint check clippy typecheck vet") => Purpose::Checking,
            _ if is_runner(name) || (at > 0 && word.starts_with(['-', '+'])) => continue,
            _ => return None,
        };
        return Some((at, purpose));
    }
    // `make` alone builds.
    let only_flags = words.iter().skip(1).all(|word| word.starts_with("-j"));
    (words.first().is_some_and(|program| is_one_of!(program, "make ninja")) && only_flags)
        .then_some((0, Purpose::Building))
}

fn is_runner(word: &str) -> bool {
    is_one_of!(
        word,
        "cargo go npm npx pnpm yarn bun bunx deno turbo nx make just task rake bundle mvn mvnw gradle gradlew dotnet \
         swift mix bazel zig uv uvx poetry pdm hatch pipenv python python3 manage.py run exec"
    )
}

/// The options whose value is a setting of the project.
fn takes_value(flag: &str) -> bool {
    matches!(flag, "-C" | "-F" | "-m" | "-c" | "-f" | "-w" | "-s")
        || is_one_of!(flag, "--prefix --dir --cwd --filter --workspace --features --config --project --target --tags")
}

/// The options and operands that any task would give.
fn general<'a>(program: &str, options: &[&'a str], purpose: Purpose) -> Vec<&'a str> {
    let is_switch = |flag: &str| {
        is_one_of!(flag, "-- -q -v -x -vv --release --all --all-features --all-targets --lib --locked --offline --run")
            || (flag == "--workspace" && program == "cargo")
    };
    let is_general = |operand: &str| {
        is_one_of!(operand.trim_end_matches('/'), ". ./... run check discover test tests src")
            || (purpose != Purpose::Testing && !operand.contains('.'))
    };
    let mut kept = Vec::new();
    let mut words = options.iter().copied().filter(|word| !rewrites(word)).peekable();
    while let Some(word) = words.next() {
        let has_value = word.starts_with('-') && !word.contains('=') && !is_switch(word);
        match words.next_if(|next| has_value && !next.starts_with('-')) {
            Some(value)
                if takes_value(word) && is_setting(word, value) || is_general(value) || purpose != Purpose::Testing =>
            {
                kept.extend([word, value]);
            }
            None if word.starts_with('-') || is_general(word) => kept.push(word),
            _ => {}
        }
    }
    kept.pop_if(|last| *last == "--");
    kept
}

/// An option that changes the code or its snapshots is a decision of one task.
fn rewrites(option: &str) -> bool {
    is_one_of!(option, "--fix --unsafe-fixes --write -u --update --update-snapshots --updatesnapshot --snapshot-update")
}

/// `pytest -s tests/test_a.py` and `unittest discover -s tests` spell different things alike.
fn is_setting(flag: &str, value: &str) -> bool {
    flag != "-s" || !value.contains('.')
}
