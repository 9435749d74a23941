//! What a host needs to run the ttse rail: the hook messages, and a [`Rail`] that loads the library and keeps it fresh.
//!
//! This is a complete host. With no library, or with the rail off, it runs just the same.
//!
//! ```
//! use ttse_host_api::{ConfigSource, Host, PostTask, PostTool, PreTask, PreTool, Rail, Scope, Verdict};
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
//! rail.call(&PostTask { task, score: Some(1.0), ..Default::default() });
//! ```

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
