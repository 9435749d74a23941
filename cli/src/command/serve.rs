//! `ttse serve`: the hooks over HTTP, until it is interrupted or terminated.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use ttse_host_api::Host;
use ttse_plugin::Rail;

use super::listen::listen;
use crate::context::Context;
use crate::host::http::Server;
use crate::tokens::{self, Role, Tokens};

/// How long the requests under way get, once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on. Beyond loopback, put a proxy with TLS in front
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// 0 for any free one
    #[arg(long, default_value_t = 7878)]
    port: u16,
    /// A YAML list of {name, token, role, workspaces} [default: one hook token, $TTSE_TOKEN or a new one]
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<()> {
        let given = std::env::var("TTSE_TOKEN").ok().filter(|token| !token.is_empty());
        let made = (self.tokens.is_none() && given.is_none()).then(tokens::random);
        let tokens = match &self.tokens {
            Some(file) => Tokens::read(file)?,
            None => Tokens::single("", &given.or(made.clone()).unwrap_or_default(), Role::Hook)?,
        };
        let (config, runtime) = (context.config()?, tokio::runtime::Runtime::new()?);
        let (listener, address) = runtime.block_on(listen((self.host, self.port).into()))?;
        let url = format!("http://{address}");
        if !self.host.is_loopback() {
            tracing::warn!("{url} is open to other machines, and tokens reach it unencrypted");
        }
        let server = Arc::new(Server::new(Rail::open(config.clone(), Host::default()), config, tokens)?);
        if !server.rail.status().active {
            tracing::warn!("{}", server.rail.status().reason);
        }
        let served = runtime.block_on(async {
            let mut signals = Signals::new([SIGTERM, SIGINT])?;
            let announcement = match &made {
                _ if context.json => serde_json::json!({"url": url, "token": made}).to_string(),
                Some(token) => format!("Serving on {url} with the token {token}"),
                None => format!("Serving on {url}"),
            };
            writeln!(std::io::stdout(), "{announcement}")?;
            let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
            let serving = axum::serve(listener, server.clone().routes());
            let serving = tokio::spawn(serving.with_graceful_shutdown(async { drop(stopped.await) }).into_future());
            tokio::task::spawn_blocking(move || signals.forever().next()).await?;
            drop(stop);
            let _ = tokio::time::timeout(GRACE, serving).await;
            anyhow::Ok(())
        });
        runtime.shutdown_timeout(GRACE);
        Arc::into_inner(server).into_iter().for_each(|server| server.rail.finish());
        served
    }
}
