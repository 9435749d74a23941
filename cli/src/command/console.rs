//! `ttse console`: the web console, on this machine only, until it is interrupted.

use std::io::Write;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::listen::listen;
use crate::console::Server;
use crate::context::{self, Context};
use crate::tokens::{self, Role, Tokens};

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
        let made = tokens::random();
        let (tokens, token) = match &self.tokens {
            Some(file) => (Tokens::read(file)?, "YOUR_TOKEN"),
            None => (Tokens::single(&context::person(), &made, Role::Curator)?, made.as_str()),
        };
        let runtime = tokio::runtime::Runtime::new()?;
        let (listener, address) = runtime.block_on(listen((Ipv4Addr::LOCALHOST, self.port).into()))?;
        let server = Arc::new(Server::open(context.config()?, tokens, address.port())?);

        let fields = [("token", token)].into_iter().chain(context.workspace.as_deref().map(|name| ("workspace", name)));
        let url = format!("http://{address}{}", crate::console::address("/", fields));
        let line = if context.json { serde_json::json!({"url": url}).to_string() } else { format!("Open {url}") };
        writeln!(std::io::stdout(), "{line}")?;
        Ok(runtime.block_on(axum::serve(listener, server.routes()).into_future())?)
    }
}
