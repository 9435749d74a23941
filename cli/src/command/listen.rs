//! The socket that `ttse serve` and `ttse console` answer on.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use axum::serve::{Listener, ListenerExt};
use tokio::net::TcpListener;

/// The listener, and its address with the port that it got.
pub async fn listen(wanted: SocketAddr) -> Result<(impl Listener<Addr = SocketAddr>, SocketAddr)> {
    let refused = |error| anyhow!("cannot listen on {wanted}: {error}; --port names another");
    let listener = TcpListener::bind(wanted).await.map_err(refused)?;
    let address = listener.local_addr()?;
    // Replies are small, and would otherwise wait to be sent together.
    Ok((listener.tap_io(|stream| drop(stream.set_nodelay(true))), address))
}
