//! `ttse completions`: the script that lets a shell complete our commands.

use anyhow::Result;
use clap::CommandFactory;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "ttse", &mut script);
        let script = String::from_utf8(script)?;
        context.print(&serde_json::json!({"script": script}), || script.clone())
    }
}
