//! Names in shell commands: programs, their subcommands and flags, and paths.

use super::{Call, Effect, Lookup, Mention, Position, Shape, Usage, path, sql};
use crate::episode::{Place, Role, record};
use crate::text::{is_one_of, pattern};

/// A word without its quotes, or an operator.
#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Word { text: String, raw: &'a str },
    Operator(&'a str),
}

/// Splits a command line, however badly it is quoted. A here-document's body is data, and ends the reading.
pub fn split(line: &str) -> Vec<Piece<'_>> {
    let pieces = pattern!(
        r#"(?s)(?:[0-9]?>>?&?[0-9]?|&>|<<?|&&|\|\||[|;&()\n])|(?:[^ \t\r\n|;&()<>'"\\$]|\$\([^)]*\)|\$|\\.|'[^']*'?|"(?:[^"\\]|\\.)*"?)+"#
    );
    let is_operator = |raw: &str| {
        raw.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['>', '<', '&', '|', ';', '(', ')', '\n'])
    };
    let piece = |raw| match () {
        _ if is_operator(raw) => Piece::Operator(raw),
        _ => Piece::Word { text: unquote(raw), raw },
    };
    pieces
        .find_iter(line)
        .map(|found| found.as_str())
        .take_while(|raw| *raw != "<<")
        .filter(|raw| *raw != "\\\n")
        .map(piece)
        .collect()
}

fn unquote(raw: &str) -> String {
    let mut quote = None;
    let kept = raw.chars().filter(|&c| match quote {
        None if c == '\'' || c == '"' => quote.replace(c).is_some(),
        Some(open) if open == c => quote.take().is_none(),
        _ => true,
    });
    kept.collect()
}

/// The command line of an argument vector. `bash -c LINE` is its line.
pub fn from_words(words: &[&str]) -> String {
    match words {
        [_, flag, line] if matches!(*flag, "-c" | "-lc") => (*line).to_owned(),
        _ => {
            let quoted = |word: &&str| if word.contains(' ') { format!("\"{word}\"") } else { (*word).to_owned() };
            words.iter().map(quoted).collect::<Vec<_>>().join(" ")
        }
    }
}

/// Reads a command line that starts in `folder`.
pub fn read(line: &str, host: &[String], folder: &str, call: &mut Call) {
    let mut shell =
        Shell { host, folder: folder.to_owned(), call, commands: 0, after_change: false, installs: is_setup(line) };
    shell.call.effect = Effect::Reads;
    let pieces = split(line);
    let mut words: Vec<&str> = Vec::new();
    // After `||` or within `if`, a command may never run, or be expected to fail.
    let conditional = pieces.iter().enumerate().any(|(at, piece)| match piece {
        Piece::Operator(operator) => *operator == "||",
        // `cargo test` is no condition.
        Piece::Word { raw: "test", .. } => at == 0 || matches!(pieces[at - 1], Piece::Operator(_)),
        Piece::Word { raw, .. } => matches!(*raw, "if" | "[" | "[["),
    });
    let mut pieces = pieces.iter();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Word { text, .. } => words.push(text),
            Piece::Operator(operator) if operator.contains(['>', '<']) => {
                if !operator.contains(">&")
                    && let Some(Piece::Word { text, .. }) = pieces.next()
                {
                    shell.file(text, if *operator == "<" { Usage::Reads } else { Usage::Creates });
                }
            }
            Piece::Operator(_) => shell.command(&std::mem::take(&mut words)),
        }
    }
    shell.command(&words);
    match shell.commands {
        // Only in a shell that keeps its folder would an agent send `cd` alone.
        0 if shell.folder != folder => call.moves_to = Some(Position { folder: Some(shell.folder), database: None }),
        0 | 1 => {}
        _ => call.lookup = None,
    }
    for mention in call.mentions.iter_mut().filter(|mention| conditional && mention.usage == Usage::Reads) {
        mention.usage = Usage::Maybe;
    }
}

struct Shell<'a> {
    host: &'a [String],
    folder: String,
    call: &'a mut Call,
    /// How many commands there were, besides `cd`.
    commands: usize,
    /// An earlier command of the line may have made what this one needs.
    after_change: bool,
    installs: bool,
}

impl Shell<'_> {
    fn file(&mut self, given: &str, usage: Usage) {
        let usage = if self.after_change && usage == Usage::Reads { Usage::Probes } else { usage };
        let mention = path::file(given, self.host, &self.folder, usage);
        if mention.is_some() && matches!(usage, Usage::Creates | Usage::Removes) {
            self.call.effect = self.call.effect.max(Effect::Writes);
        }
        self.call.mentions.extend(mention);
    }

    fn command(&mut self, words: &[&str]) {
        let is_prelude = |word: &&&str| {
            is_one_of!(word, "if then else elif do while until ! { } fi done time env")
                || word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        };
        let Some((&program, args)) = words[words.iter().take_while(is_prelude).count()..].split_first() else { return };
        let operands: Vec<&str> = args.iter().copied().filter(|arg| !arg.starts_with('-')).collect();
        self.after_change = self.commands > 0 && self.call.effect != Effect::Reads;
        if program == "cd" {
            if let Some(folder) = operands.first() {
                self.file(folder, Usage::Reads);
                self.folder = path::join(&self.folder, folder);
            }
            return;
        }
        if program.contains('/') {
            self.file(program, Usage::Reads);
        } else if is_plain(program)
            && !is_one_of!(program, "for case export set echo printf true false exit test source")
        {
            let usage = if self.installs && self.commands > 0 { Usage::Probes } else { Usage::Reads };
            self.call.mentions.push(Mention {
                usage,
                ..Mention::new(program, Place { role: Role::Program, within: self.host.to_vec() })
            });
        }
        if matches!(program, "sudo" | "nohup") && args.first().is_some_and(|next| !next.starts_with('-')) {
            return self.command(args);
        }
        self.commands += 1;
        let action = self.action(program, args);
        let flags = Place::new(Role::Flag, self.host, &action);
        // What follows belongs to another program.
        for arg in args.iter().take_while(|arg| !matches!(**arg, "--" | "-exec")).filter(|arg| arg.starts_with('-')) {
            let flag = arg.split('=').next().unwrap_or(arg);
            if flag.trim_start_matches('-').starts_with(char::is_alphabetic) && is_plain(flag) {
                self.call.mentions.push(Mention::new(flag, flags.clone()));
            }
        }
        // `--zone eu-north` gives an argument a value, as a tool's field does.
        for (at, arg) in args.iter().enumerate().take_while(|(_, arg)| **arg != "--" && !is_utility(program)) {
            let Some(flag) = arg.strip_prefix("--") else { continue };
            let (flag, value) = flag.split_once('=').unwrap_or((flag, args.get(at + 1).copied().unwrap_or_default()));
            if record::is_catalogue_value(value) && !value.contains(['/', '.']) && flag != "name" {
                self.call.mentions.push(Mention::new(value, Place::new(Role::Value, &[], flag.replace('-', "_"))));
            }
        }
        if args.last() == Some(&"--help") {
            self.call.lookup = Some(Lookup { place: flags, shape: Shape::Help, complete: false });
        }
        if self.commands == 1 {
            self.call.action = action;
        }
        self.operands(program, args, &operands);
    }

    /// The program with its subcommand, script or target, which is noted as a name.
    fn action(&mut self, program: &str, args: &[&str]) -> String {
        let mut action = program.to_owned();
        let is_word = |word: &&&str| word.starts_with(char::is_lowercase) && is_plain(word) && !word.contains('.');
        if is_utility(program) || record::is_record(program) {
            return action;
        }
        let mut rest = args;
        if let ["-m", module, ..] = rest {
            return format!("{program} -m {module}");
        } else if let ["run", script, ..] = rest
            && is_word(&script)
        {
            action.push_str(" run");
            rest = &rest[1..];
        }
        let runs_scripts = action.ends_with(" run") || is_one_of!(program, "make just task yarn pnpm npm rake gradle");
        let is_verb =
            |word: &&str| is_one_of!(word, "login logout auth init configure config setup connect sync list describe");
        let has_subcommands = runs_scripts
            || rest.first().is_some_and(is_verb)
            || is_one_of!(
                program,
                "git cargo go docker kubectl helm pip uv poetry apt apt-get brew gh aws gcloud az terraform dotnet mvn systemctl"
            );
        let Some(subcommand) = rest.first().filter(is_word).filter(|word| record::is_catalogue_value(word)) else {
            return action;
        };
        // Scripts and targets belong to a package's folder.
        let mut within = self.host.to_vec();
        within.extend(runs_scripts.then(|| path::join(&self.folder, package(program, args).unwrap_or("."))));
        // With an unknown program the word may be anybody's name, until an error calls it a command.
        let usage = if has_subcommands { Usage::Reads } else { Usage::Maybe };
        self.call
            .mentions
            .push(Mention { usage, ..Mention::new(subcommand, Place::new(Role::Command, &within, &action)) });
        if has_subcommands { format!("{action} {subcommand}") } else { action }
    }

    fn operands(&mut self, program: &str, args: &[&str], operands: &[&str]) {
        let has = |flags: &[&str]| args.iter().any(|arg| flags.contains(arg));
        let after = |flags: &[&str]| args.windows(2).find(|pair| flags.contains(&pair[0])).map(|pair| pair[1]);
        if is_one_of!(program, "sqlite3 psql mysql mariadb duckdb")
            && let Some(statement) = args.iter().find(|arg| sql::is_statement(arg))
        {
            let named = after(&["-d", "-D", "--dbname", "--database"]);
            let is_file_based = is_one_of!(program, "sqlite3 duckdb");
            let bare = args.iter().enumerate().find(|(at, arg)| {
                !arg.starts_with('-') && *arg != statement && (is_file_based || *at == 0 || args[at - 1].len() != 2)
            });
            let mut database = self.host.to_vec();
            database.extend(
                named.or(bare.map(|(_, arg)| *arg)).map(|name| name.rsplit('/').next().unwrap_or(name).to_owned()),
            );
            return sql::read(statement, &database, self.call);
        }
        if let ("curl", Some(url)) = (program, operands.iter().find(|arg| arg.starts_with("http"))) {
            let method =
                after(&["-X", "--request"]).unwrap_or(if has(&["-d", "--data", "--json"]) { "POST" } else { "GET" });
            let known = self.call.mentions.len();
            path::request(method, url, self.call);
            // curl succeeds on an error page.
            self.call.mentions[known..].iter_mut().for_each(|mention| mention.usage = Usage::Maybe);
            return after(&["-o", "--output"]).into_iter().for_each(|file| self.file(file, Usage::Creates));
        }
        if program == "ls" && operands.len() <= 1 {
            let folder = operands.first().copied().unwrap_or(".");
            let is_plain_listing =
                args.iter().all(|arg| !arg.starts_with('-') || arg[1..].chars().all(|c| "laAh1Fptr".contains(c)));
            if is_plain_listing && !folder.contains(['*', '?', '$']) {
                let place = Place::new(Role::File, self.host, path::join(&self.folder, folder));
                self.call.lookup = Some(Lookup { place, shape: Shape::Rows, complete: true });
            }
        }
        let changes_files = has(&["-i", "-delete", "-exec", "-execdir"]) && is_one_of!(program, "sed find");
        if changes_files
            || !is_utility(program)
            || is_one_of!(program, "tar zip unzip gzip gunzip xargs chmod chown rsync")
        {
            self.call.effect = if has(&["--help", "--version"]) { self.call.effect } else { Effect::Runs };
        }
        for (at, operand) in operands.iter().enumerate() {
            let is_last = at + 1 == operands.len();
            let looks_like_path = operand.contains(['/', '.']) && !operand.contains(' ');
            let usage = match program {
                "echo" | "printf" | "which" | "type" | "command" | "export" => continue,
                "mkdir" | "touch" | "tee" => Usage::Creates,
                "cp" | "mv" | "ln" if is_last => Usage::Creates,
                "rm" | "rmdir" | "mv" => Usage::Removes,
                "cat" | "ls" | "less" | "wc" | "source" | "diff" | "cp" | "md5sum" | "sha256sum" => Usage::Reads,
                "head" | "tail" | "du" | "stat" if is_last && looks_like_path => Usage::Reads,
                "grep" | "rg" | "sed" | "awk" | "jq" if is_last && at > 0 && looks_like_path => Usage::Reads,
                "find" | "python" | "python3" | "node" | "bash" | "sh" if args[0] == *operand => Usage::Reads,
                _ => Usage::Maybe,
            };
            self.file(operand, usage);
        }
    }
}

/// The package of a monorepo that a command's options point it to.
pub fn package<'a>(program: &str, args: &[&'a str]) -> Option<&'a str> {
    let points = |flag: &str| match flag {
        "-w" | "--workspace" => program == "npm",
        "-C" | "-F" | "--prefix" | "--dir" | "--cwd" | "--filter" => {
            is_one_of!(program, "npm pnpm yarn bun turbo make")
        }
        _ => false,
    };
    args.iter().take_while(|arg| **arg != "--").enumerate().find_map(|(at, arg)| match arg.split_once('=') {
        Some((flag, value)) => points(flag).then_some(value),
        None => args.get(at + 1).copied().filter(|_| points(arg)),
    })
}

/// Whether a command line may change which programs there are.
pub fn is_setup(line: &str) -> bool {
    pattern!(r"(?-u)\b(?:install|activate|add|sync|ci)\b|PATH=").is_match(line)
}

fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+:".contains(c))
}

/// The standard tools, whose operands are text and files, never subcommands.
fn is_utility(program: &str) -> bool {
    is_one_of!(
        program,
        "ls cat head tail less wc grep rg sed awk jq find sort uniq cut tr echo printf pwd which type command date du df stat \
         file diff cmp comm md5sum sha256sum basename dirname realpath readlink ps id whoami hostname uname tree test [ [[ \
         true false for export set sleep mkdir touch tee cp mv ln rm rmdir chmod chown tar zip unzip gzip gunzip xargs rsync"
    )
}

/// The command line with `?` for each value: whatever is not a program, a flag, a pattern or a remembered path.
pub fn without_values(line: &str, call: &Call) -> String {
    let is_name = |text: &str| {
        call.mentions.iter().any(|mention| {
            mention.usage == Usage::Reads
                && mention.role() != Role::Value
                && mention.spelled.as_deref().unwrap_or(&mention.name) == text
                && mention.places[0].is_admitted()
                && mention.places[0].admits(&mention.name)
        })
    };
    let is_syntax = |text: &str| {
        pattern!(r"^(?:[[:punct:]]{1,3}|[a-z+-]?[0-9]?|--[a-z-]{2,24}|-[a-zA-Z]{2,8}0?|\*\.[a-z0-9]{1,5}|\{print \$[0-9]\}|cd|echo|run|/dev/null)$")
            .is_match(text)
    };
    let shown = split(line).into_iter().map(|piece| match piece {
        Piece::Operator("\n") => ";".to_owned(),
        Piece::Operator(operator) => operator.to_owned(),
        Piece::Word { text, raw } if is_name(&text) || is_syntax(&text) || is_utility(&text) => raw.to_owned(),
        Piece::Word { text, .. } => match text.split_once('=') {
            Some((flag, _)) if is_name(flag) => format!("{flag}=?"),
            _ => "?".to_owned(),
        },
    });
    shown.collect::<Vec<_>>().join(" ")
}
