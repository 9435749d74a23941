//! `ttse list`: the assets, a line each.

use anyhow::Result;
use ttse_host_api::Scope;
use ttse_plugin::asset::{Asset, Kind, Status};
use ttse_plugin::bank::Filter;

use super::one_of;
use crate::context::Context;
use crate::summary::Summary;

#[derive(clap::Args)]
pub struct List {
    /// Only assets of this kind
    #[arg(long, value_parser = one_of::<Kind>(), ignore_case = true)]
    kind: Option<Kind>,
    /// Only assets with this status
    #[arg(long, value_parser = one_of::<Status>(), ignore_case = true)]
    status: Option<Status>,
}

impl List {
    pub fn run(self, context: &Context) -> Result<()> {
        let filter = Filter { workspace: context.workspace.clone(), kind: self.kind, status: self.status };
        let mut assets = context.open_bank()?.read(|ledger| ledger.assets(&filter))?;
        if context.user.is_some() || context.account.is_some() {
            let viewer = context.scope()?;
            assets.retain(|asset| {
                asset.is_visible_to(&Scope { workspace: asset.scope.workspace.clone(), ..viewer.clone() })
            });
        }
        assets.sort_by_cached_key(|asset| (scope(&asset.scope), asset.kind, asset.status, asset.text.clone()));
        if assets.is_empty() && !context.json {
            eprintln!("No assets match. They are learned from tasks, or written with `ttse add`.");
        }
        context.print(&assets.iter().map(Summary::from).collect::<Vec<_>>(), || {
            let group = |group: &[Asset]| {
                format!(
                    "{}\n{}",
                    scope(&group[0].scope),
                    group.iter().map(|asset| format!("  {}\n", line(asset))).collect::<String>()
                )
            };
            assets.chunk_by(|a, b| a.scope == b.scope).map(group).collect::<Vec<_>>().join("\n")
        })
    }
}

pub fn line(asset: &Asset) -> String {
    let text = asset.skill().map_or(asset.text.clone(), |skill| format!("{}: {}", skill.name, skill.description));
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: String = text.chars().take(160).collect();
    let cut = if shown.len() < text.len() { "…" } else { "" };
    format!(
        "{}  v{:<2} {:<8} {:<9} {:.2}  {shown}{cut}",
        asset.id,
        asset.version,
        asset.kind,
        asset.status,
        asset.confidence()
    )
}

pub fn scope(scope: &Scope) -> String {
    let parts = [("account", &scope.account), ("user", &scope.user), ("version", &scope.version)];
    let narrower: String =
        parts.iter().filter_map(|(part, name)| Some(format!(", {part} {}", name.as_ref()?))).collect();
    format!("workspace {}{narrower}", scope.workspace)
}
