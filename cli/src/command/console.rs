//! `ttse console`: the web console, on this machine only, until it is interrupted.

use std::io::Write;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use axum::serve::ListenerExt;

use crate::console::Server;
use crate::context::{self, Context};
use crate::host::http::tokens::Tokens;

#[derive(clap::Args)]
pub struct Console {
    /// 0 for any free one
    #[arg(long, default_value_t = 7879)]
    port: u16,
    /// The tokens of `ttse serve`: each curator decides in their own name [default: a new token, in your name]
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
}

impl Console {
    pub fn run(self, context: &Context) -> Result<()> {
        context.refuse_narrower_scope("console")?;
        let made = uuid::Uuid::new_v4().simple().to_string();
        let (tokens, token) = match &self.tokens {
            Some(file) => (Tokens::read(file)?, "YOUR_TOKEN"),
            None => (Tokens::curator(&context::person(), &made)?, made.as_str()),
        };
        let runtime = tokio::runtime::Runtime::new()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)));
        let listener = listener
            .map_err(|error| anyhow::anyhow!("cannot listen on port {}: {error}; --port names another", self.port))?;
        let address = listener.local_addr()?;
        let server = Arc::new(Server::open(context.config()?, tokens, address.port())?);

        let fields = [("token", token)].into_iter().chain(context.workspace.as_deref().map(|name| ("workspace", name)));
        let url = format!("http://{address}{}", crate::console::address("/", fields));
        let line = if context.json { serde_json::json!({"url": url}).to_string() } else { format!("Open {url}") };
        writeln!(std::io::stdout(), "{line}")?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(runtime.block_on(axum::serve(listener, server.routes()).into_future())?)
    }
}
