//! `ttse hook`, and the `resident` that it starts.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use crate::context::Context;
use crate::host::coding::{Agent, client, resident};

#[derive(clap::Args)]
pub struct Hook {
    agent: Agent,
}

#[derive(clap::Args)]
pub struct Resident {
    /// Leave after this long without an event
    #[arg(long, env = "TTSE_IDLE_SECONDS", default_value_t = 900)]
    idle_seconds: u64,
}

impl Hook {
    pub fn run(self, context: &Context) -> Result<()> {
        client::answer(context.clone(), Ok(self.agent));
        Ok(())
    }
}

impl Resident {
    pub fn run(self, context: &Context) -> Result<()> {
        resident::serve(context.config()?, Duration::from_secs(self.idle_seconds))
    }
}

/// Answers a `hook` whose command line is wrong, and says whether it was one. To a coding agent, the usual exit status
/// of 2 means that the user's prompt or the call is to be blocked.
pub fn answer_misuse(command: &clap::Command, error: &clap::Error) -> bool {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let takes_value = |word: &OsString| {
        let long = word.to_str().and_then(|word| word.strip_prefix("--"));
        long.is_some() && command.get_arguments().any(|it| it.get_long() == long && it.get_action().takes_values())
    };
    // A bank or a workspace may be named like a command.
    let mut free = words.iter().enumerate().filter(|(at, _)| !words[..*at].last().is_some_and(takes_value));
    let named = free.find_map(|(_, word)| command.find_subcommand(word).map(|_| word));
    if !error.use_stderr() || named.is_none_or(|name| name != "hook") {
        return false;
    }
    // The configuration still says whether a guard was asked for.
    let apart = words.windows(2).find(|pair| pair[0] == "--config").map(|pair| pair[1].clone());
    let joined = || words.iter().find_map(|word| word.to_str()?.strip_prefix("--config=").map(OsString::from));
    let config = apart.or_else(joined).or_else(|| std::env::var_os("TTSE_CONFIG"));
    let problem = error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
    let problem = anyhow::anyhow!("the hook's command line is wrong ({problem})");
    client::answer(Context { config, ..Context::default() }, Err(problem));
    true
}
