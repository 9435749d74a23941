//! What a file says, as unverified assets. The bank follows the file: what it no longer says is retired.

use std::path::Path;

use indexmap::IndexMap;
use ttse_host_api::Scope;

use super::learn::Summary;
use crate::asset::{Asset, AssetId, Change, Evidence, Kind, Origin, Stance, Status};
use crate::bank::{BankError, Ledger};
use crate::clock::Time;
use crate::episode::EpisodeId;
use crate::episode::secret::Masker;

pub struct Statement {
    pub kind: Kind,
    pub text: String,
    /// Its line, or its entry in a bank.
    pub place: String,
    pub origin: Origin,
    pub support: u32,
    pub created_at: Option<Time>,
    pub seen_at: Option<Time>,
}

impl Statement {
    pub fn new(kind: Kind, text: String, place: String) -> Self {
        Self { kind, text, place, origin: Origin::Document, support: 0, created_at: None, seen_at: None }
    }
}

/// A file's statements, ready for the ledger.
pub struct Source {
    file: String,
    /// Stands where an episode's id would in its evidence, by which we find what the file said before.
    id: EpisodeId,
    /// Each asset, with its citation.
    pub assets: IndexMap<AssetId, (Asset, String)>,
}

const ID_PREFIX: &str = "file-";

impl Source {
    pub fn new(path: &Path, statements: Vec<Statement>, scope: &Scope, masker: &Masker, now: Time) -> Self {
        let file = path.canonicalize().unwrap_or_else(|_| path.to_owned()).display().to_string();
        let id = EpisodeId(format!("{ID_PREFIX}{}", AssetId::of(scope, Kind::Fact, &file)));
        let mut assets = IndexMap::new();
        for Statement { kind, text, place, origin, support, created_at, seen_at } in statements {
            let asset = Asset::prose(kind, scope.clone(), &masker.mask(&text), origin, now);
            let asset =
                Asset { support, created_at: created_at.unwrap_or(now), seen_at: seen_at.unwrap_or(now), ..asset };
            assets.entry(asset.id.clone()).or_insert((asset, format!("{file}:{place}")));
        }
        Self { file, id, assets }
    }

    pub fn commit(self, ledger: &mut Ledger, summary: &mut Summary) -> Result<(), BankError> {
        let change = |cause: String| Change { cause, by: "learning".to_owned(), episode: None, at: Time::now() };
        let cited = ledger.query(
            "SELECT asset, body FROM evidence WHERE episode = $1",
            &[self.id.0.as_str().into()],
            |row| Ok((AssetId(row.text(0).to_owned()), row.json::<Evidence>(1)?.excerpt)),
        )?;
        let mut cited: IndexMap<_, _> = cited.into_iter().collect();
        for (id, (asset, citation)) in self.assets {
            let before = cited.swap_remove(&id);
            if before.as_ref() == Some(&citation) {
                continue;
            }
            let stated = match ledger.asset(&id)? {
                None => Some(asset),
                Some(old) if before.is_none() && old.status == Status::Retired && !old.held => {
                    Some(Asset { status: Status::Active, reason: None, seen_at: asset.seen_at, ..old })
                }
                Some(_) => None,
            };
            if let Some(asset) = stated {
                ledger.revise(asset, change(format!("{citation} says so")))?;
                summary.statements_added += 1;
            }
            uncite(ledger, &id, &self.id)?;
            let episode = Some(self.id.clone());
            ledger.cite(&id, &Evidence { stance: Stance::Supports, episode, excerpt: citation, at: Time::now() })?;
        }
        for id in cited.keys() {
            uncite(ledger, id, &self.id)?;
            let is_file = |evidence: &Evidence| evidence.episode.as_ref().is_some_and(|id| id.0.starts_with(ID_PREFIX));
            if !ledger.evidence(id)?.iter().any(is_file)
                && let Some(old) = ledger.asset(id)?.filter(|old| !old.held && old.status != Status::Retired)
            {
                let reason = format!("{} no longer says so", self.file);
                ledger
                    .revise(Asset { status: Status::Retired, reason: Some(reason.clone()), ..old }, change(reason))?;
                summary.statements_retired += 1;
            }
        }
        Ok(())
    }
}

fn uncite(ledger: &mut Ledger, asset: &AssetId, source: &EpisodeId) -> Result<(), BankError> {
    ledger.execute(
        "DELETE FROM evidence WHERE asset = $1 AND episode = $2",
        &[asset.0.as_str().into(), source.0.as_str().into()],
    )
}
