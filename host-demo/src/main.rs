//! A tool-using agent that knows the rail only through the loaded library, and shows what it gains from it.
//!
//! `agent` is the host proper. `environment` and `tools` are its world, `model` or `explorer` drives it, and `story`
//! plays tasks on the `stage`, with the rail off and on, for `display` to print.

mod agent;
mod display;
mod environment;
mod explorer;
mod flywheel;
mod guarded;
mod model;
mod stage;
mod story;
mod task;
mod tools;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use serde_json::Value;
use ttse_host_api::{Host, library_file_name};

use crate::agent::Mind;
use crate::display::Display;
use crate::explorer::Explorer;
use crate::flywheel::{runner, trial};
use crate::model::{Actions, Model};
use crate::stage::{Settings, Stage};

/// Runs the same tasks with the ttse rail off and on, in a temporary folder with a new bank.
#[derive(Parser)]
#[command(name = "host-demo", version)]
struct Options {
    /// The rail's configuration; its `bank` is ignored, and its `llm` drives the agent [default: the rail is on]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The rail's library [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Print only the totals, as JSON
    #[arg(long, global = true)]
    json: bool,
    /// An OpenAI-compatible endpoint whose model drives the agent [default: a scripted explorer does]
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// The model's name at that endpoint
    #[arg(long, value_name = "NAME", requires = "base_url")]
    model: Option<String>,
    /// The key for that endpoint
    #[arg(long, value_name = "KEY", env = "TTSE_DEMO_API_KEY", hide_env_values = true)]
    api_key: Option<String>,
    /// How the model calls tools
    #[arg(long, value_enum, default_value = "native")]
    actions: Actions,
    /// The scripted explorer does the first tasks, uncounted, for a model that cannot find its own way
    #[arg(long)]
    taught: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Be a `replay.command`: run the task on standard input again
    Replay,
    /// Measure the attribution gate on tasks with known causes of failure
    Attribution {
        /// Runs for each scenario
        #[arg(long, default_value_t = 8)]
        runs: usize,
        /// Leave out the scenarios that are kept for judging
        #[arg(long)]
        tuned_only: bool,
    },
}

impl Options {
    /// The model of the command line, or else of the configuration. A key goes only to the endpoint that it came with.
    fn model(&self, llm: &Value) -> Option<Model> {
        let configured = |key| llm[key].as_str().map(String::from);
        let (base_url, name, api_key) = match self.base_url.clone().zip(self.model.clone()) {
            Some((base_url, name)) => (base_url, name, self.api_key.clone()),
            None => (configured("base_url")?, configured("model")?, configured("api_key")),
        };
        Some(Model { base_url, name, api_key, actions: self.actions })
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("host-demo: {error:#}");
    ExitCode::FAILURE
}

fn run(options: Options) -> Result<()> {
    let log =
        tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_ansi(console::colors_enabled_stderr());
    log.with_max_level(tracing_subscriber::filter::LevelFilter::WARN).init();

    let mut settings = Settings::read(options.config.as_deref())?;
    let mut host = Host::default();
    let mind: Box<dyn Mind> = match options.model(&settings.block["llm"]) {
        Some(model) => {
            let lent = model.clone();
            host.llm = Some(Arc::new(move |request| lent.complete(&request).map_err(|error| format!("{error:#}"))));
            Box::new(model)
        }
        None => Box::new(Explorer),
    };
    let plugin = match options.plugin {
        Some(plugin) => plugin,
        None => std::env::current_exe()
            .context("cannot find the library; pass --plugin")?
            .with_file_name(library_file_name()),
    };

    match options.command {
        Some(Command::Replay) => {
            println!("{}", runner::run(&plugin, serde_json::from_reader(io::stdin())?)?);
            return Ok(());
        }
        Some(Command::Attribution { runs, tuned_only }) => {
            settings.block = serde_json::json!({ "enabled": true, "dream_enabled": false });
            let scores =
                trial::measure(&Stage::new(mind, &plugin, settings, Host::default())?.rails.on, runs, !tuned_only)?;
            println!("{}", if options.json { serde_json::to_string(&scores)? } else { trial::report(&scores) });
            return Ok(());
        }
        None => {}
    }

    let library = plugin.clone();
    host.replay = Some(Arc::new(move |request| runner::run(&library, request).map_err(|error| format!("{error:#}"))));
    let mut stage = Stage::new(mind, &plugin, settings, host)?;
    let mut display = if options.json { Display::new(io::sink()) } else { Display::new(io::stdout()) };
    story::tell(&mut stage, &mut display, options.taught)?;
    if options.json {
        let (tallies, flywheel) = (&stage.tallies, &stage.flywheel);
        println!("{}", serde_json::json!({ "off": tallies.off, "on": tallies.on, "flywheel": flywheel }));
    } else if stage.rails.on.status().active {
        display.console(&std::env::current_exe()?.with_file_name("ttse"), &stage.keep_bank());
    }
    Ok(())
}
