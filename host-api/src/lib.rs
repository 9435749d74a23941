//! What a host needs to run the ttse rail: the hook messages, and a [`Rail`] that loads the library and keeps it fresh.
//!
//! This is a complete host. With no library, or with the rail off, it runs just the same.
//!
//! ```
//! use ttse_host_api::{ConfigSource, Host, PostTask, PostTool, PreAnswer, PreTask, PreTool, Rail, Scope, Verdict};
//! # fn run_tool(_: &str, _: &serde_json::Value) -> (String, bool) { ("12".into(), false) }
//!
//! let rail = Rail::load("libttse_plugin.so", ConfigSource::File("agent.yaml".into()), Host::default());
//! let (task, query, scope) = ("task-1".to_owned(), "How many orders?".to_owned(), Scope::workspace("shop"));
//! let recall = rail.call(&PreTask { task: task.clone(), query, scope, ..Default::default() });
//! let system_prompt = format!("You are an analyst.\n{}", recall.prompt);
//!
//! // For each call that the model makes:
//! let (tool, args) = ("sql".to_owned(), serde_json::json!({"query": "SELECT count(*) FROM orders"}));
//! let advice = rail.call(&PreTool { task: task.clone(), tool: tool.clone(), args: args.clone(), ..Default::default() });
//! if advice.verdict != Verdict::Deny {
//!     let (output, error) = run_tool(&tool, &args);
//!     let note = rail.call(&PostTool { task: task.clone(), tool, args, output, error, ..Default::default() }).note;
//!     // Show the model the output, with `advice.message` and `note`.
//! }
//!
//! let answer = "There are 12.".to_owned();
//! let advice = rail.call(&PreAnswer { task: task.clone(), answer: answer.clone(), ..Default::default() });
//! // If it is denied, show the model `advice.message` and go on with the loop. Otherwise:
//! rail.call(&PostTask { task, score: Some(1.0), answer: Some(answer), ..Default::default() });
//! ```
//!
//! | to know | read |
//! |---|---|
//! | what a host says and is told | the implementors of [`Hook`], in `message.rs`; [`Govern`] passes on a person's orders |
//! | what it can do, and lend | [`Host`] |
//! | how the rail is loaded and replaced | [`Rail`] and [`ConfigSource`] |
//!
//! A host needs no more. [`abi`] and [`settings()`] are public for the library's sake.

pub mod abi;
mod govern;
mod host;
mod loader;
mod message;
mod settings;

pub use govern::{Govern, Governed, Order};
pub use host::{Capability, Host, LlmMessage, LlmReply, LlmRequest, Service};
pub use loader::{ConfigSource, LoadError, Rail, asks_for_guard, library_file_name};
pub use message::*;
pub use settings::{SettingsError, read_configuration, settings, user_config_path};
