//! Tells the command lines that print what files hold, so that their output can be left out.

use super::shell::{self, Piece};
use crate::text::{is_one_of, pattern};

/// A line within a line, as in `sh -c '…'`, is followed this deep.
const DEEPEST: usize = 3;

/// Whether a command line's output may hold the contents of files, or a diff.
pub fn prints_files(line: &str) -> bool {
    prints(line, DEEPEST)
}

fn prints(line: &str, depth: usize) -> bool {
    let (mut words, mut is_piped) = (Vec::new(), false);
    let pieces = shell::split(line);
    for piece in pieces.iter().chain([&Piece::Operator(";")]) {
        match piece {
            Piece::Word { text, .. } => words.push(text.as_str()),
            Piece::Operator(operator) if operator.contains(['<', '>']) => {}
            Piece::Operator(operator) => {
                if command_prints(&std::mem::take(&mut words), is_piped, depth) {
                    return true;
                }
                is_piped = *operator == "|";
            }
        }
    }
    false
}

fn command_prints(words: &[&str], is_piped: bool, depth: usize) -> bool {
    let is_prelude = |word: &str| is_one_of!(word, "if then else elif do while until ! {") || word.contains('=');
    let Some(start) = words.iter().position(|word| !is_prelude(word)) else { return false };
    let (program, args) = (name(words[start]), &words[start + 1..]);
    let inner = |line: &str| depth == 0 || prints(line, depth - 1);
    match program {
        "git" => git_prints(args),
        "gh" | "hg" | "svn" | "jj" => args.iter().take(2).any(|arg| is_one_of!(arg, "diff cat")),
        "sh" | "bash" | "zsh" => matches!(args, ["-c" | "-lc", line, ..] if inner(line)),
        "echo" | "printf" => {
            let substituted = pattern!(r"(?:\$\(|`)([^)`]*)");
            args.iter().flat_map(|arg| substituted.captures_iter(arg)).any(|found| inner(&found[1]))
        }
        // These run another program, whose name comes somewhere after their own options.
        "sudo" | "env" | "time" | "timeout" | "nice" | "command" | "xargs" | "find" => {
            let is_next = |arg: &&str| is_printer(name(arg)) || is_one_of!(name(arg), "git sh bash zsh");
            let is_piped = is_piped && program != "xargs";
            args.iter()
                .position(is_next)
                .is_some_and(|at| depth == 0 || command_prints(&args[at..], is_piped, depth - 1))
        }
        // After a pipe it only trims another program's output: `cargo test | tail`.
        _ => is_printer(program) && (!is_piped || program == "diff"),
    }
}

fn name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn is_printer(program: &str) -> bool {
    is_one_of!(
        program,
        "cat tac nl head tail less more bat batcat zcat sed awk gawk jq yq grep egrep fgrep zgrep rg ag ack diff sdiff \
         colordiff comm cut sort uniq tr rev paste join column fold fmt pr expand iconv od xxd hexdump strings base64"
    )
}

fn git_prints(mut args: &[&str]) -> bool {
    // Git's own options come before the subcommand, and some take a value.
    loop {
        args = match args {
            ["-C" | "-c" | "--git-dir" | "--work-tree", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => break,
        };
    }
    let Some((subcommand, options)) = args.split_first() else { return false };
    let has = |form: &regex::Regex| options.iter().any(|option| form.is_match(option));
    match *subcommand {
        "log" | "stash" | "reflog" | "whatchanged" => {
            has(pattern!(r"\A(?:-[pu]|-[UL]|--(?:patch|unified|word-diff|cc))"))
        }
        "status" => has(pattern!(r"\A(?:-v|--verbose)")),
        other => other.contains("diff") || is_one_of!(other, "show blame annotate grep cat-file format-patch"),
    }
}
