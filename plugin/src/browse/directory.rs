//! A line in memory for each asset of every workspace, following the ledger's commits.
//!
//! An asset's text is inside its JSON, where no SQL that every store runs can search it quickly.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use memchr::memmem::Finder;

use crate::asset::{Asset, AssetId, Kind, Status};
use crate::bank::{BankError, Ledger};
use crate::clock::Time;

#[derive(Default)]
pub struct Directory {
    lines: IndexMap<AssetId, Line>,
    workspaces: BTreeSet<String>,
    /// The last commit that was followed.
    seq: i64,
}

struct Line {
    kind: Kind,
    status: Status,
    waits: bool,
    workspace: String,
    /// Its user, account and version, in lower case.
    owners: Vec<String>,
    /// Its text and its id, in lower case.
    text: String,
    seen_at: Time,
}

/// Which assets to find. An absent or empty field means any.
#[derive(Debug, Clone, Copy, Default)]
pub struct Search<'a> {
    pub workspace: Option<&'a str>,
    pub kinds: &'a [Kind],
    pub status: Option<Status>,
    /// A user, an account or a version.
    pub owner: Option<&'a str>,
    /// Each must be part of the text or of the id, in any letter case.
    pub words: &'a str,
    /// Only what waits for a person.
    pub waiting: bool,
}

/// One page of assets.
#[derive(Debug)]
pub struct Found {
    pub assets: Vec<Asset>,
    /// On all pages.
    pub total: usize,
}

impl Directory {
    /// Takes in the commits since the last time.
    pub fn follow(&mut self, ledger: &mut Ledger) -> Result<(), BankError> {
        let latest = ledger.latest_commit()?;
        if ledger.was_reset_since(self.seq)? {
            *self = Self::default();
        }
        ledger.each("SELECT body FROM assets WHERE seq > $1", &[self.seq.into()], |row| {
            row.json(0).map(|asset| self.put(asset))
        })?;
        self.seq = latest;
        Ok(())
    }

    fn put(&mut self, asset: Asset) {
        let waits = asset.waits();
        let Asset { id, kind, status, scope, text, seen_at, .. } = asset;
        let owners = [scope.user, scope.account, scope.version].into_iter().flatten();
        let owners = owners.map(|owner| owner.to_lowercase()).collect();
        let text = format!("{}\n{id}", text.to_lowercase());
        self.workspaces.insert(scope.workspace.clone());
        self.lines.insert(id, Line { kind, status, waits, workspace: scope.workspace, owners, text, seen_at });
    }

    /// The workspaces that have assets or tasks, by name.
    pub fn workspaces(&self, ledger: &mut Ledger) -> Result<BTreeSet<String>, BankError> {
        let with_tasks = ledger.workspace_tallies(None)?.into_iter().map(|(name, _)| name);
        Ok(with_tasks.chain(self.workspaces.iter().cloned()).collect())
    }

    pub fn count(&self, search: &Search) -> usize {
        self.matches(search).count()
    }

    /// At most `most` assets after the first `skipped`. What is in use or waits comes first, the latest seen first.
    pub fn find(&self, ledger: &mut Ledger, search: &Search, skipped: usize, most: usize) -> Result<Found, BankError> {
        let is_idle = |line: &Line| matches!(line.status, Status::Candidate | Status::Retired);
        let order = |line: &Line| (is_idle(line), !line.kind.is_procedure(), Reverse(line.seen_at));
        let mut found: Vec<_> = self.matches(search).map(|(id, line)| (order(line), id)).collect();
        let total = found.len();
        // Only the page itself is sorted.
        let end = skipped.saturating_add(most);
        if end < total {
            found.select_nth_unstable(end);
            found.truncate(end);
        }
        let page = if skipped < found.len() {
            found.select_nth_unstable(skipped);
            &mut found[skipped..]
        } else {
            &mut []
        };
        page.sort_unstable();
        let assets = page.iter().filter_map(|(_, id)| ledger.asset(id).transpose()).collect::<Result<_, _>>()?;
        Ok(Found { assets, total })
    }

    fn matches(&self, search: &Search) -> impl Iterator<Item = (&AssetId, &Line)> {
        let words = search.words.to_lowercase();
        let words: Vec<Finder> = words.split_whitespace().map(|word| Finder::new(word).into_owned()).collect();
        let owner = search.owner.map(str::to_lowercase);
        self.lines.iter().filter(move |(_, line)| {
            (line.waits || !search.waiting)
                && (search.kinds.is_empty() || search.kinds.contains(&line.kind))
                && search.status.is_none_or(|status| status == line.status)
                && search.workspace.is_none_or(|workspace| workspace == line.workspace)
                && owner.as_ref().is_none_or(|owner| line.owners.contains(owner))
                && words.iter().all(|word| word.find(line.text.as_bytes()).is_some())
        })
    }
}
