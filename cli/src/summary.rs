//! An asset as commands and the HTTP server give it in JSON.

use serde::Serialize;
use ttse_host_api::Scope;
use ttse_plugin::asset::{Asset, AssetId, Kind, Origin, Status};

#[derive(Serialize)]
pub struct Summary<'a> {
    id: &'a AssetId,
    version: u32,
    kind: Kind,
    status: Status,
    text: &'a str,
    confidence: f64,
    scope: &'a Scope,
    origin: Origin,
    /// Whether code tests it against results.
    verified: bool,
    pinned: bool,
    support: u32,
    conflict: u32,
    reason: Option<&'a str>,
}

impl<'a> From<&'a Asset> for Summary<'a> {
    fn from(asset: &'a Asset) -> Self {
        let Asset { version, kind, status, origin, pinned, support, conflict, .. } = *asset;
        let (id, text, scope, reason) = (&asset.id, &asset.text, &asset.scope, asset.reason.as_deref());
        let (confidence, verified) = (asset.confidence(), asset.test().is_some());
        Self { id, version, kind, status, text, confidence, scope, origin, verified, pinned, support, conflict, reason }
    }
}
