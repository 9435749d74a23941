//! The commands, a file for each or for a few that belong together.

mod completions;
mod console;
mod curate;
mod doctor;
mod dream;
mod eval;
mod evolve;
mod feedback;
mod forget;
pub mod hook;
mod init;
mod learn;
mod list;
mod listen;
#[cfg(feature = "onnx")]
mod model;
mod ontology;
mod recall;
mod report;
mod serve;
mod show;
mod skill;
mod transfer;

use anyhow::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Switch the rail on, and connect Claude Code or Codex to it
    Init(init::Init),
    /// Say why nothing is being learned or injected
    Doctor,
    /// Serve the hooks: one JSON line in, one out
    Stdio,
    /// Serve the hooks over HTTP
    Serve(serve::Serve),
    /// Let an MCP client consult, report and propose, over standard input and output
    Mcp,
    /// Answer one event of a coding agent. `init` sets this up
    Hook(hook::Hook),
    #[command(hide = true)]
    Resident(hook::Resident),
    /// Print a shell's completion script
    Completions(completions::Completions),
    /// Learn from recorded runs, documents or a WorkSwarm bank
    Learn(learn::Learn),
    /// Show what the rail would have foreseen in recorded runs
    Eval(eval::Eval),
    /// Print the prompt that a task would get
    Recall(recall::Recall),
    /// Open the web console: see what was learned and whether it helps; approve or undo it
    Console(console::Console),
    /// List assets
    List(list::List),
    /// Show an asset with its versions and evidence
    Show(show::Show),
    /// Write a FACT or a TIP yourself
    Add(curate::Add),
    /// Change an asset's text
    Edit(curate::Edit),
    /// Stop showing an asset
    Disable(curate::Target),
    /// Show an asset again
    Enable(curate::Target),
    /// Restore an earlier version of an asset
    Rollback(curate::Rollback),
    /// Propose skills and playbooks from recorded tasks, and list all that waits for a decision
    Evolve,
    /// Show which layer a failed task is charged to, and why
    Attribution {
        /// The host's id for the task
        task: String,
    },
    /// Check a proposal again, and run past tasks with and without it if a runner is configured
    Replay(evolve::Target),
    /// Make a proposal active
    Approve(evolve::Target),
    /// Turn a proposal down
    Reject(evolve::Reject),
    /// Export, import or share skills
    #[command(subcommand)]
    Skill(skill::Skill),
    /// Set up the local embedding model
    #[cfg(feature = "onnx")]
    #[command(subcommand)]
    Model(model::Model),
    /// Check ontology packs, and see what they denied or escalated
    #[command(subcommand)]
    Ontology(ontology::Ontology),
    /// Give a verdict on a task, or correct it
    Feedback(feedback::Feedback),
    /// Show what the rail costs, and whether it pays
    Report,
    /// Tidy the bank now: duplicates, conflicts, stale assets and old episodes
    Dream(dream::Dream),
    /// Write the bank, or one workspace, to a file
    Export(transfer::Export),
    /// Add an exported bank to this one
    Import(transfer::Import),
    /// Erase a user, a workspace or a task for good
    Forget(forget::Forget),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Init(command) => command.run(context),
            Self::Doctor => doctor::run(context),
            Self::Stdio => crate::host::stdio::serve(context),
            Self::Serve(command) => command.run(context),
            Self::Mcp => crate::host::mcp::serve(context),
            Self::Hook(command) => command.run(context),
            Self::Resident(command) => command.run(context),
            Self::Completions(command) => command.run(context),
            Self::Learn(command) => command.run(context),
            Self::Eval(command) => command.run(context),
            Self::Recall(command) => command.run(context),
            Self::Console(command) => command.run(context),
            Self::List(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Add(command) => command.run(context),
            Self::Edit(command) => command.run(context),
            Self::Disable(target) => target.disable(context),
            Self::Enable(target) => target.enable(context),
            Self::Rollback(command) => command.run(context),
            Self::Evolve => evolve::run(context),
            Self::Attribution { task } => evolve::attribution(context, &task),
            Self::Replay(target) => target.replay(context),
            Self::Approve(target) => target.approve(context),
            Self::Reject(command) => command.run(context),
            Self::Skill(command) => command.run(context),
            #[cfg(feature = "onnx")]
            Self::Model(command) => command.run(context),
            Self::Ontology(command) => command.run(context),
            Self::Feedback(command) => command.run(context),
            Self::Report => report::run(context),
            Self::Dream(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Forget(command) => command.run(context),
        }
    }
}

/// `1 task`, `2 tasks`.
fn counted(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Parses one of the engine's closed vocabularies, and lists it in the help.
fn one_of<T>() -> impl clap::builder::TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    clap::builder::TypedValueParser::try_map(clap::builder::PossibleValuesParser::new(T::VARIANTS), |word: String| {
        word.parse::<T>()
    })
}
