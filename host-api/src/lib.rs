//! What a host needs to run the ttse rail: the hook messages, and what it can offer the rail in return.

mod host;
mod message;
mod settings;

pub use host::{Capability, Host, LlmMessage, LlmReply, LlmRequest, Service};
pub use message::*;
pub use settings::{SettingsError, settings, user_config_path};
