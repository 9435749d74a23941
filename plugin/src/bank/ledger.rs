//! The ledger's SQL: assets with their versions and evidence, episodes, and the stored format.

use std::sync::Arc;

use super::store::{Cell, Row, Store};
use super::{Admission, BankError};
use crate::asset::{Asset, AssetId, Change, Evidence, Kind, Status, Version};
use crate::config::Approval;
use crate::episode::failure::Failure;
use crate::episode::{Episode, EpisodeId};

/// Each brings the stored format up by one version. Only ever added to.
pub(super) const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];
/// How many excerpts an asset keeps for each stance.
const EVIDENCE_KEPT: i64 = 5;
/// SQLite's own default.
const USUAL_CACHE_KIB: u32 = 2_000;
/// Room for the indexes of about 200,000 episodes.
const BULK_CACHE_KIB: u32 = 64 * 1024;

/// A transaction on the ledger. Dropping it without a commit undoes it.
pub struct Ledger<'a> {
    store: &'a mut dyn Store,
    /// The number of this commit, once it has changed something that views follow.
    seq: Option<i64>,
    open: bool,
    /// What assets must be admitted by. Absent when reading.
    pub(crate) admission: Option<Arc<dyn Admission>>,
    /// Which assets are not active without a person's word.
    pub(crate) approval: Approval,
}

/// Which assets to list. An absent field means any.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub workspace: Option<String>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
}

impl<'a> Ledger<'a> {
    /// Takes over the transaction that the store has begun.
    pub(super) fn begun(store: &'a mut dyn Store) -> Self {
        Self { store, seq: None, open: true, admission: None, approval: Approval::Skills }
    }

    pub(super) fn commit(mut self) -> Result<(), BankError> {
        self.store.script("COMMIT")?;
        self.open = false;
        Ok(())
    }

    /// Whether the stored format is this release's. One from a newer release is refused untouched.
    pub(super) fn is_current(&mut self) -> Result<bool, BankError> {
        Ok(self.format()? == MIGRATIONS.len())
    }

    fn format(&mut self) -> Result<usize, BankError> {
        let found = if self.store.has_table("meta")? { self.number("format")? as usize } else { 0 };
        if found > MIGRATIONS.len() { Err(BankError::Newer { found, known: MIGRATIONS.len() }) } else { Ok(found) }
    }

    pub(super) fn migrate(&mut self) -> Result<(), BankError> {
        let format = self.format()?;
        MIGRATIONS[format..].iter().try_for_each(|migration| self.store.define(migration))?;
        if format == 0 {
            self.set_meta("hash_key", &uuid::Uuid::new_v4().to_string())?;
        }
        self.set_meta("format", &MIGRATIONS.len().to_string())
    }

    pub(super) fn check_files(&mut self) -> Result<(), BankError> {
        self.store.check_files()
    }

    /// Runs work that writes rows all over the indexes. With the usual cache, nearly every row would push a page out to
    /// the log, and the next would read it back.
    pub(super) fn in_bulk<T, E: From<BankError>>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.store.cache(BULK_CACHE_KIB)?;
        let (result, restored) = (work(self), self.store.cache(USUAL_CACHE_KIB));
        result.and_then(|result| Ok(restored.map(|()| result)?))
    }

    pub fn execute(&mut self, sql: &str, params: &[Cell]) -> Result<(), BankError> {
        self.changes(sql, params).map(drop)
    }

    /// As [`Ledger::execute`], and says whether any row changed.
    pub(super) fn changes(&mut self, sql: &str, params: &[Cell]) -> Result<bool, BankError> {
        Ok(self.store.run(sql, params, &mut |_| Ok(()))? > 0)
    }

    /// Visits rows one at a time, in constant memory.
    pub fn each(
        &mut self,
        sql: &str,
        params: &[Cell],
        mut visit: impl FnMut(Row) -> Result<(), BankError>,
    ) -> Result<(), BankError> {
        self.store.run(sql, params, &mut visit).map(drop)
    }

    pub fn query<T>(
        &mut self,
        sql: &str,
        params: &[Cell],
        read: impl Fn(Row) -> Result<T, BankError>,
    ) -> Result<Vec<T>, BankError> {
        let mut found = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| found.push(item)))?;
        Ok(found)
    }

    /// The JSON in the first column of each row.
    pub fn bodies<T: serde::de::DeserializeOwned>(&mut self, sql: &str, params: &[Cell]) -> Result<Vec<T>, BankError> {
        self.query(sql, params, |row| row.json(0))
    }

    pub fn meta(&mut self, key: &str) -> Result<Option<String>, BankError> {
        Ok(self.query("SELECT value FROM meta WHERE key = $1", &[key.into()], |row| Ok(row.text(0).to_owned()))?.pop())
    }

    /// A number in `meta`; zero if it was never set.
    pub fn number(&mut self, key: &str) -> Result<i64, BankError> {
        Ok(self.meta(key)?.map_or(Ok(0), |value| serde_json::from_str(&value))?)
    }

    pub fn set_meta(&mut self, key: &str, value: &str) -> Result<(), BankError> {
        self.execute(
            "INSERT INTO meta VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = $2",
            &[key.into(), value.into()],
        )
    }

    /// Adds to a number in `meta`, and returns the sum.
    pub fn add_to(&mut self, key: &str, amount: i64) -> Result<i64, BankError> {
        let sum = self.number(key)? + amount;
        self.set_meta(key, &sum.to_string())?;
        Ok(sum)
    }

    pub(super) fn seq(&mut self) -> Result<i64, BankError> {
        match self.seq {
            Some(seq) => Ok(seq),
            None => self.add_to("seq", 1).inspect(|seq| self.seq = Some(*seq)),
        }
    }

    /// Makes every process load its view afresh. Needed after assets or rejections are deleted.
    pub(super) fn reset_views(&mut self) -> Result<(), BankError> {
        let seq = self.seq()?;
        self.set_meta("reset", &seq.to_string())
    }

    /// The number of the latest commit that views follow.
    pub(crate) fn latest_commit(&mut self) -> Result<i64, BankError> {
        self.number("seq")
    }

    /// Whether a view that has followed up to `seen` must start afresh: rows were deleted, or the ledger was replaced.
    pub(crate) fn was_reset_since(&mut self, seen: i64) -> Result<bool, BankError> {
        Ok(self.number("reset")? > seen || self.latest_commit()? < seen)
    }

    pub fn asset(&mut self, id: &AssetId) -> Result<Option<Asset>, BankError> {
        Ok(self.bodies("SELECT body FROM assets WHERE id = $1", &[id.0.as_str().into()])?.pop())
    }

    pub fn assets(&mut self, filter: &Filter) -> Result<Vec<Asset>, BankError> {
        let conditions = [
            ("workspace", filter.workspace.as_deref()),
            ("kind", filter.kind.map(Into::into)),
            ("status", filter.status.map(Into::into)),
        ];
        let (mut sql, mut params) = ("SELECT body FROM assets WHERE 1 = 1".to_owned(), Vec::new());
        for (column, value) in conditions.into_iter().filter(|(_, value)| value.is_some()) {
            params.push(value.into());
            sql += &format!(" AND {column} = ${}", params.len());
        }
        self.bodies(&(sql + " ORDER BY workspace, kind, id"), &params)
    }

    /// Stores an asset's current state. This and [`Ledger::revise`] apply approval and admission to every write.
    pub fn save(&mut self, asset: &Asset) -> Result<(), BankError> {
        let status = asset.approved_status(self.approval);
        if status != asset.status {
            return self.save(&Asset { status, ..asset.clone() });
        }
        if self.refuse(asset)?.is_some() {
            return Ok(());
        }
        self.put(asset)
    }

    /// Stores an asset that has been admitted.
    fn put(&mut self, asset: &Asset) -> Result<(), BankError> {
        let (kind, status): (&str, &str) = (asset.kind.into(), asset.status.into());
        let seq = self.seq()?;
        self.execute(
            "INSERT INTO assets VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET status = $4, seq = $5, body = $6",
            &[asset.id.0.as_str().into(), asset.scope.workspace.as_str().into(), kind.into(), status.into(), seq.into(), Cell::json(asset)?],
        )
    }

    /// Stores an asset as its next version, which it returns.
    pub fn revise(&mut self, mut asset: Asset, change: Change) -> Result<Asset, BankError> {
        asset.status = asset.approved_status(self.approval);
        if let Some(refused) = self.refuse(&asset)? {
            return Ok(refused);
        }
        let id = Cell::from(asset.id.0.as_str());
        let latest =
            self.query("SELECT max(version) FROM versions WHERE asset = $1", std::slice::from_ref(&id), |row| {
                Ok(row.integer(0))
            })?;
        asset.version = latest.first().map_or(0, |latest| *latest as u32) + 1;
        self.put(&asset)?;
        self.note_day(change.at)?;
        let (episode, at) = (episode_cell(&change.episode), change.at.0);
        let version = Version { change, asset };
        let params = [id, i64::from(version.asset.version).into(), episode, at.into(), Cell::json(&version)?];
        self.execute("INSERT INTO versions VALUES ($1, $2, $3, $4, $5)", &params)?;
        Ok(version.asset)
    }

    /// Oldest first.
    pub fn versions(&mut self, id: &AssetId) -> Result<Vec<Version>, BankError> {
        self.bodies("SELECT body FROM versions WHERE asset = $1 ORDER BY version", &[id.0.as_str().into()])
    }

    /// Adds evidence, keeping the first and the latest few of each stance.
    pub fn cite(&mut self, id: &AssetId, evidence: &Evidence) -> Result<(), BankError> {
        let (id, stance) = (Cell::from(id.0.as_str()), Cell::from(<&str>::from(evidence.stance)));
        let params = [id, stance, evidence.at.0.into(), episode_cell(&evidence.episode), Cell::json(evidence)?];
        self.execute("INSERT INTO evidence VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", &params)?;
        let [id, stance, ..] = params;
        self.execute(
            "DELETE FROM evidence WHERE asset = $1 AND stance = $2
             AND at > (SELECT min(at) FROM evidence WHERE asset = $1 AND stance = $2)
             AND at <= (SELECT at FROM evidence WHERE asset = $1 AND stance = $2 ORDER BY at DESC LIMIT 1 OFFSET $3)",
            &[id, stance, (EVIDENCE_KEPT - 1).into()],
        )
    }

    /// Oldest first.
    pub fn evidence(&mut self, id: &AssetId) -> Result<Vec<Evidence>, BankError> {
        self.bodies("SELECT body FROM evidence WHERE asset = $1 ORDER BY at", &[id.0.as_str().into()])
    }

    pub fn is_learned(&mut self, id: &EpisodeId) -> Result<bool, BankError> {
        Ok(!self.query("SELECT id FROM episodes WHERE id = $1", &[id.0.as_str().into()], Ok)?.is_empty())
    }

    /// Stores an episode, which marks it as learned, or replaces the stored one.
    pub fn save_episode(&mut self, episode: &Episode) -> Result<(), BankError> {
        self.count(episode)?;
        let Episode { id, task, scope, ended_at, .. } = episode;
        self.execute(
            "INSERT INTO episodes VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET body = $7",
            &[
                id.0.as_str().into(),
                task.as_str().into(),
                scope.workspace.as_str().into(),
                scope.user.as_deref().into(),
                scope.account.as_deref().into(),
                ended_at.0.into(),
                Cell::json(episode)?,
            ],
        )
    }

    pub fn episode(&mut self, id: &EpisodeId) -> Result<Option<Episode>, BankError> {
        Ok(self.bodies("SELECT body FROM episodes WHERE id = $1 AND body IS NOT NULL", &[id.0.as_str().into()])?.pop())
    }

    /// Notes that a call was rejected or, without a failure, that it has since worked.
    pub fn set_rejection(
        &mut self,
        episode: &Episode,
        fingerprint: u64,
        failure: Option<&Failure>,
    ) -> Result<(), BankError> {
        let (workspace, id) = (episode.scope.workspace.as_str(), episode.id.0.as_str());
        let (seq, body) = (self.seq()?, failure.map(Cell::json).transpose()?);
        self.execute(
            "INSERT INTO rejections VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (workspace, fingerprint) DO UPDATE SET episode = $3, at = $4, seq = $5, body = $6",
            &[
                workspace.into(),
                fingerprint.cast_signed().into(),
                id.into(),
                episode.ended_at.0.into(),
                seq.into(),
                body.into(),
            ],
        )
    }
}

fn episode_cell(episode: &Option<EpisodeId>) -> Cell {
    episode.as_ref().map(|id| id.0.as_str()).into()
}

impl Drop for Ledger<'_> {
    fn drop(&mut self) {
        if self.open {
            // If this fails too, the connection is gone, and the transaction with it.
            let _ = self.store.script("ROLLBACK");
        }
    }
}
