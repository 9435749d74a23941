//! `ttse model pull`: the local embedding model and its runtime.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use ttse_plugin::services::embedder::pull::{Mirrors, pull};
use ttse_plugin::services::embedder::{DEFAULT_MODEL, Embedder, folder_of};

use crate::context::Context;

/// Loading takes a fraction of a second, and a virus scanner may add much to that.
const FIRST_LOAD: Duration = Duration::from_secs(120);

#[derive(clap::Subcommand)]
pub enum Model {
    /// Fetch an embedding model and ONNX Runtime, and check that they work
    Pull {
        /// A Hugging Face model with an ONNX export [default: Xenova/all-MiniLM-L6-v2, or the configured one]
        model: Option<String>,
        /// Put it in this folder, to copy to a machine that is offline
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
}

impl Model {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::Pull { model, to } = self;
        let config = context.config()?;
        let configured = config.embedding.model.as_deref().filter(|_| config.embedding.base_url.is_none());
        let named = configured.filter(|model| folder_of(model, &config) != config.resolve(model.as_ref()));
        let model = model.as_deref().or(named).unwrap_or(DEFAULT_MODEL);
        let folder = std::path::absolute(to.unwrap_or_else(|| folder_of(model, &config)))?;

        let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {bytes:>10} {wide_msg}")?);
        let pulled = pull(model, &folder, &Mirrors::from_env(), &|file, arrived, size| {
            bar.set_message(file.to_owned());
            bar.set_length(size.unwrap_or(arrived));
            bar.set_position(arrived);
        });
        bar.finish_and_clear();
        pulled?;
        Embedder::local(&folder).profile(FIRST_LOAD)?;

        let in_use =
            config.embedding.base_url.is_none() && folder == folder_of(configured.unwrap_or(DEFAULT_MODEL), &config);
        let next = match in_use {
            true => "Recall uses it from the next start of the rail.",
            false => "To use it, set embedding.model to that folder, with no embedding.base_url.",
        };
        context.print(&serde_json::json!({"model": model, "folder": folder, "in_use": in_use}), || {
            format!("{model} works, and is in {}.\n{next}", folder.display())
        })
    }
}
