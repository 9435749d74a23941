//! The `ttse` command. Each command parses its arguments, calls the engine and prints.

mod command;
mod console;
mod context;
mod host;
mod setup;
mod summary;
mod tokens;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use command::Command;
use context::Context;

/// Experience for agents: learn from finished tasks, tell the next one, and keep checking that it is still true.
#[derive(Parser)]
#[command(name = "ttse", version)]
struct Cli {
    #[command(flatten)]
    context: Context,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let Cli { context, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if command::hook::answer_misuse(&Cli::command(), &error) => return ExitCode::SUCCESS,
        Err(error) => error.exit(),
    };
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
    logs.with_max_level(tracing::Level::WARN).without_time().with_target(false).init();
    match command.run(&context) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("ttse: {error}");
            ExitCode::FAILURE
        }
    }
}
