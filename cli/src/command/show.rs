//! `ttse show`: an asset with its versions and evidence.

use anyhow::Result;
use serde_json::{Value, json};
use ttse_plugin::asset::{Evidence, Version};
use ttse_plugin::curate::{self, History};

use super::list;
use crate::context::Context;
use crate::summary::Summary;

#[derive(clap::Args)]
pub struct Show {
    /// The asset's id, or enough of its start
    id: String,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<()> {
        let history = curate::history(&context.open_bank()?, &self.id)?;
        let mut document = json!(Summary::from(&history.asset));
        document["check"] = json!(history.asset.test());
        document["versions"] = history.versions.iter().map(version).collect();
        document["evidence"] = history.evidence.iter().map(evidence).collect();
        context.print(&document, || text(&history))
    }
}

fn version(Version { change, asset }: &Version) -> Value {
    json!({"version": asset.version, "status": asset.status, "text": asset.text, "cause": change.cause, "by": change.by, "episode": change.episode, "at": change.at.to_string()})
}

fn evidence(evidence: &Evidence) -> Value {
    json!({"stance": evidence.stance, "excerpt": evidence.excerpt, "episode": evidence.episode, "at": evidence.at.to_string()})
}

fn text(History { asset, versions, evidence }: &History) -> String {
    let indented = |text: &str| text.trim_end().replace('\n', "\n      ");
    let reason = asset.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let tested = if asset.test().is_some() { "tested against results" } else { "unverified" };
    let mut lines = vec![
        format!("{}\n", asset.text),
        format!("{} {}, version {}, {}{reason}", asset.kind, asset.id, asset.version, asset.status),
        list::scope(&asset.scope),
        format!("origin {}, {tested}{}", asset.origin, if asset.pinned { ", pinned" } else { "" }),
        format!(
            "confidence {:.2}, from {} tasks for and {} against",
            asset.confidence(),
            asset.support,
            asset.conflict
        ),
        "\nVersions".to_owned(),
    ];
    for Version { change, asset } in versions {
        lines
            .push(format!("  v{}  {}  {}, by {}: {}", asset.version, change.at, asset.status, change.by, change.cause));
        lines.push(format!("      {}", indented(&asset.text)));
    }
    lines.extend((!evidence.is_empty()).then(|| "\nEvidence".to_owned()));
    lines.extend(
        evidence.iter().map(|each| format!("  {}  {}\n      {}", each.at, each.stance, indented(&each.excerpt))),
    );
    lines.join("\n")
}
