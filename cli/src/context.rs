//! The options that every command takes, and what follows from them: the configuration, the bank, the scope, the output.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use ttse_host_api::{Host, Scope};
use ttse_plugin::Checkout;
use ttse_plugin::Rail;
use ttse_plugin::bank::Bank;
use ttse_plugin::config::{Config, ConfigError};
use ttse_plugin::curate::Curator;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Context {
    /// The configuration file [default: ttse/ttse.yaml in your configuration folder]
    #[arg(long, global = true, env = "TTSE_CONFIG", value_name = "FILE")]
    pub config: Option<std::ffi::OsString>,
    /// The bank, in place of the configured one
    #[arg(long, global = true, env = "TTSE_BANK", value_name = "DIR|URL", hide_env_values = true)]
    pub bank: Option<String>,
    /// The workspace [default: the enclosing repository or folder for learn, add and recall; otherwise all]
    #[arg(long, global = true, value_name = "NAME")]
    pub workspace: Option<String>,
    /// The user, who owns what they said
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The account, which owns what tools showed [default: the user]
    #[arg(long, global = true, value_name = "NAME")]
    pub account: Option<String>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn config_path(&self) -> Option<PathBuf> {
        self.config.as_ref().filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    pub fn config(&self) -> Result<Config, ConfigError> {
        let mut config = Config::load(self.config_path().as_deref())?;
        config.bank = self.bank.clone().filter(|bank| !bank.is_empty()).or(config.bank);
        Ok(config)
    }

    /// These options for another process, which may start in another folder.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let config = self.config_path().map(|path| anchored(&path.to_string_lossy())).transpose()?;
        let bank = self.bank.as_deref().filter(|bank| !bank.is_empty()).map(anchored).transpose()?;
        let names = ["--config", "--bank", "--workspace", "--user", "--account"];
        let values = [config, bank, self.workspace.clone(), self.user.clone(), self.account.clone()];
        Ok(names
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some([name.to_owned(), value?]))
            .flatten()
            .collect())
    }

    pub fn open_bank(&self) -> Result<Bank> {
        Ok(Bank::open(&self.config()?)?)
    }

    /// For a host that must be answered even when the configuration is bad. It then gets neutral replies.
    pub fn open_rail(&self) -> (Rail, Config) {
        match self.config() {
            Ok(config) => (Rail::open(config.clone(), Host::default()), config),
            Err(error) => (Rail::misconfigured(&error), Config::default()),
        }
    }

    /// Runs what a person does to the bank, in their name.
    pub fn curate<T, E: Into<anyhow::Error>>(&self, work: impl FnOnce(&Curator) -> Result<T, E>) -> Result<T> {
        let config = self.config()?;
        work(&Curator::new(&Bank::open(&config)?, &config, &person())).map_err(Into::into)
    }

    /// The scope of a command that works in one workspace.
    pub fn scope(&self) -> Result<Scope> {
        let workspace = match &self.workspace {
            // As from a shell variable that is not set.
            Some(blank) if blank.trim().is_empty() => anyhow::bail!("--workspace is empty; give it a name"),
            Some(workspace) => workspace.clone(),
            None => Checkout::of(&std::env::current_dir()?).workspace,
        };
        Ok(Scope { workspace, user: self.user.clone(), account: self.account.clone(), version: None })
    }

    /// For a command that would otherwise seem to heed `--user` or `--account`.
    pub fn refuse_narrower_scope(&self, command: &str) -> Result<()> {
        let is_narrower = self.user.is_some() || self.account.is_some();
        anyhow::ensure!(!is_narrower, "`ttse {command}` works on whole workspaces; leave out --user and --account");
        Ok(())
    }

    /// Prints `value` as JSON, or else the text for people.
    pub fn print(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        // Stored text came from tools, and must not drive the terminal.
        let plain = || text().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
        let output = if self.json { serde_json::to_string_pretty(value)? } else { plain() };
        if !output.is_empty() {
            writeln!(std::io::stdout().lock(), "{}", output.trim_end())?;
        }
        Ok(())
    }
}

/// The name that the decisions of whoever runs the command are recorded in.
pub fn person() -> String {
    // A container may run under a number that no account has.
    whoami::username().unwrap_or_else(|_| "a person".to_owned())
}

/// A path or a URL that means the same in any folder.
pub fn anchored(place: &str) -> Result<String> {
    Ok(if place.contains("://") {
        place.to_owned()
    } else {
        std::path::absolute(place)?.to_string_lossy().into_owned()
    })
}
