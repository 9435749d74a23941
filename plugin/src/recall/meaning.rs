//! Finds assets by what a request means. Assets are embedded in the background, and the request within a deadline.
//! Whenever this has nothing to say, BM25 answers alone.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::vectors::{Near, Vectors, VectorsError};
use crate::bank::{Bank, BankError, Workspace};
use crate::config::{Config, RetrieveMode};
use crate::services::deadline::Calls;
use crate::services::embedder::Embedder;

/// A local model needs a hundredth of this, and a hosted one about half.
const REQUEST: Duration = Duration::from_millis(600);
/// How long the first request in a workspace waits for the model and the stored vectors to load.
const FIRST_USE: Duration = Duration::from_secs(2);
/// How long an embedder that failed is left alone, so that it costs one task its deadline and not every task.
const REST: Duration = Duration::from_secs(30);

/// The assets that are near a request, nearest first.
#[derive(Debug, Default)]
pub struct Nearness {
    pub(super) near: Vec<Near>,
    /// Whether they stand in for BM25's matches, as `consult_retrieve_mode: embed` asks.
    pub(super) alone: bool,
}

/// A workspace's vectors last as long as the view keeps the workspace.
type InUse = (Weak<Workspace>, Arc<Vectors>);

/// One embedder, and the vectors of the workspaces that it has been asked about.
pub struct Meanings {
    bank: Arc<Bank>,
    embedder: Embedder,
    alone: bool,
    workspaces: Mutex<FxHashMap<String, InUse>>,
    first_uses: Calls,
    resumes: Mutex<Instant>,
    /// A fault is reported once, until the embedder answers again.
    complained: AtomicBool,
}

impl Meanings {
    /// `None` if recall is by BM25 alone.
    pub fn configured(config: &Config, bank: &Arc<Bank>) -> Option<Arc<Self>> {
        let mode = Some(config.consult_retrieve_mode).filter(|mode| *mode != RetrieveMode::Bm25)?;
        Some(Arc::new(Self {
            bank: bank.clone(),
            embedder: Embedder::configured(config)?,
            alone: mode == RetrieveMode::Embed,
            workspaces: Mutex::default(),
            first_uses: Calls::default(),
            resumes: Mutex::new(Instant::now()),
            complained: false.into(),
        }))
    }

    /// `request` must be masked already, since it may leave the machine.
    pub fn near(self: &Arc<Self>, workspace: &Arc<Workspace>, request: &str) -> Nearness {
        let (vectors, is_first_use) = self.vectors(workspace);
        if is_first_use && !self.is_resting() {
            let (this, workspace, vectors) = (self.clone(), workspace.clone(), vectors.clone());
            let _ = self.first_uses.run(Instant::now() + FIRST_USE, move || this.fill(&workspace, &vectors));
        }
        if self.is_resting() || vectors.is_empty() || request.trim().is_empty() {
            return Nearness::default();
        }
        match self.embedder.embed(&[request], REQUEST) {
            Ok(mut embedded) => {
                self.complained.store(false, Relaxed);
                let request = embedded.pop().unwrap_or_default();
                let near = vectors.near(&request);
                near.map_or_else(Nearness::default, |near| Nearness { near, alone: self.alone })
            }
            Err(error) => {
                self.rest(&error.into());
                Nearness::default()
            }
        }
    }

    /// Embeds what is new in the workspaces that are in use.
    pub fn catch_up(&self) {
        let mut workspaces = self.workspaces.lock();
        workspaces.retain(|_, (workspace, _)| workspace.strong_count() > 0);
        let in_use: Vec<_> = workspaces.values().cloned().collect();
        drop(workspaces);
        for (workspace, vectors) in in_use {
            workspace.upgrade().iter().for_each(|workspace| self.fill(workspace, &vectors));
        }
    }

    /// Ends every wait for the embedder.
    pub fn close(&self) {
        self.complained.store(true, Relaxed);
        self.embedder.close();
    }

    fn vectors(&self, workspace: &Arc<Workspace>) -> (Arc<Vectors>, bool) {
        let (mut workspaces, handle) = (self.workspaces.lock(), Arc::downgrade(workspace));
        match workspaces.get(&workspace.name) {
            Some((known, vectors)) if known.ptr_eq(&handle) => (vectors.clone(), false),
            _ => {
                let vectors = Arc::<Vectors>::default();
                workspaces.insert(workspace.name.clone(), (handle, vectors.clone()));
                (vectors, true)
            }
        }
    }

    fn fill(&self, workspace: &Workspace, vectors: &Vectors) {
        if !self.is_resting() {
            vectors.fill(&self.bank, workspace, &self.embedder).unwrap_or_else(|error| self.rest(&error));
        }
    }

    fn is_resting(&self) -> bool {
        *self.resumes.lock() > Instant::now()
    }

    fn rest(&self, error: &VectorsError) {
        if matches!(error, VectorsError::Bank(BankError::Released)) {
            return;
        }
        *self.resumes.lock() = Instant::now() + REST;
        if !self.complained.swap(true, Relaxed) {
            tracing::warn!("recall goes on without embeddings: {error}");
        }
    }
}
