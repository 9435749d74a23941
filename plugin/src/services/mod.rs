//! The models that the rail can call on: a chat model and a text embedder. Both are optional, and neither is trusted to
//! answer well or in time.

pub(crate) mod deadline;
pub mod embedder;
mod endpoint;
pub mod llm;

pub use deadline::Late;
pub use endpoint::EndpointError;
