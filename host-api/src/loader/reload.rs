//! Notices a replaced library or an edited configuration, and brings in the generation that they make.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tracing::Level;

use super::generation::{Generation, Generations};
use super::instance::Configured;
use super::library::{Library, Stamp};
use super::source::{Block, ConfigSource, Document};
use super::{LoadError, log};
use crate::Host;

/// A change must last from one look to the next, so that a file is not read while it is being written.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// What hooks read.
#[derive(Default)]
pub struct Serving {
    pub generations: Generations,
    /// Whether the latest configuration that could be read asks for a guard.
    pub guarded: bool,
    /// Why the files as they stand are not in use.
    pub failure: Option<LoadError>,
}

/// What a rail shares with its watcher.
pub struct Shared {
    pub serving: RwLock<Serving>,
    /// Every hook gives its neutral reply, so a call needs no lock and no JSON.
    pub idle: AtomicBool,
    pub watched: AtomicBool,
    pub reloader: Mutex<Reloader>,
}

/// What only a reload touches.
pub struct Reloader {
    pub host: Host,
    library_path: PathBuf,
    source: ConfigSource,
    /// The files as they were when last acted on.
    tried: Option<Files>,
    loaded: Option<(Option<Stamp>, Library)>,
    /// What the current generation was made of.
    in_use: Option<(Block, blake3::Hash)>,
    on: bool,
    last_look: Instant,
    watcher: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone, PartialEq)]
struct Files {
    config: Result<Document, LoadError>,
    /// A file that is caught empty in the middle of two different saves has not stayed the same.
    saved: Option<Stamp>,
    library: Option<Stamp>,
}

impl Reloader {
    fn look(&self) -> Files {
        let saved = self.source.path().and_then(|path| Stamp::of(&path));
        Files { config: self.source.read(), saved, library: Stamp::of(&self.library_path) }
    }

    fn library(&mut self, stamp: Option<Stamp>) -> Result<Library, LoadError> {
        let known = self.loaded.filter(|(loaded, _)| *loaded == stamp);
        let library = known.map_or_else(|| Library::load(&self.library_path), |(_, library)| Ok(library))?;
        self.loaded = Some((stamp, library));
        Ok(library)
    }
}

impl Shared {
    pub fn new(library_path: PathBuf, source: ConfigSource, host: Host) -> Arc<Self> {
        let reloader = Mutex::new(Reloader {
            host,
            library_path,
            source,
            tried: None,
            loaded: None,
            in_use: None,
            on: false,
            last_look: Instant::now(),
            watcher: None,
        });
        Arc::new(Self { serving: RwLock::default(), idle: true.into(), watched: false.into(), reloader })
    }

    pub fn current(&self) -> Option<Arc<Generation>> {
        self.serving.read().generations.current.clone()
    }

    pub fn reload(self: &Arc<Self>) -> Result<bool, LoadError> {
        let mut reloader = self.reloader.lock();
        let files = reloader.look();
        self.act_on(files, &mut reloader)
    }

    /// Stands in for the watcher while the rail is off, since a rail that is off may not start a thread.
    pub fn look_unwatched(self: &Arc<Self>) {
        let Some(mut reloader) = self.reloader.try_lock() else { return };
        let now = Instant::now();
        if now - reloader.last_look >= LOOK_EVERY {
            reloader.last_look = now;
            let files = reloader.look();
            if reloader.tried.as_ref() != Some(&files) {
                let _ = self.act_on(files, &mut reloader);
            }
        }
    }

    fn act_on(self: &Arc<Self>, files: Files, reloader: &mut Reloader) -> Result<bool, LoadError> {
        let outcome = self.bring_in(&files, reloader);
        reloader.tried = Some(files);
        let earlier = std::mem::replace(&mut self.serving.write().failure, outcome.clone().err());
        if let Err(failure) = &outcome
            && earlier.as_ref() != Some(failure)
        {
            let current = self.current();
            let effect = match (current, self.serving.read().guarded) {
                (Some(_), _) => "The rail goes on as it was",
                (None, true) => "Tool calls are denied, because ontology packs are configured",
                (None, false) => "The host goes on without the rail",
            };
            log(Level::WARN, &format!("{failure}. {effect}"));
        }
        self.tidy();
        if self.needs_watching(reloader) && !self.watched.swap(true, Ordering::Relaxed) {
            let (shared, (stop, stopped)) = (Arc::clone(self), mpsc::channel());
            let watcher = thread::Builder::new().name("ttse-watcher".into()).spawn(move || shared.watch(&stopped));
            self.watched.store(watcher.is_ok(), Ordering::Relaxed);
            reloader.watcher = watcher.ok().map(|watcher| (stop, watcher));
        }
        outcome
    }

    /// Makes a generation of the files and gives it the new tasks, unless they make the one that has them already.
    fn bring_in(&self, files: &Files, reloader: &mut Reloader) -> Result<bool, LoadError> {
        let document = files.config.as_ref().map_err(LoadError::clone)?;
        let block = reloader.source.block(document)?;
        reloader.on = block.is_on();
        self.serving.write().guarded = block.is_guarded();
        if !block.is_on() {
            self.serving.write().generations.replace_current(None);
            let was_on = reloader.in_use.take().is_some();
            if block.needs_library() {
                let library = reloader.library(files.library)?;
                Configured::new(library, document, &reloader.host).map_err(|cause| reloader.source.refused(cause))?;
            }
            return Ok(was_on);
        }

        let library = reloader.library(files.library)?;
        let made_of = Some((block.clone(), library.build));
        let working = self.current().is_some_and(|current| !current.state().broken);
        if working && reloader.in_use == made_of {
            return Ok(false);
        }
        let failed = |cause| LoadError::Failed { path: reloader.library_path.clone(), cause };
        let rail = Configured::new(library, document, &reloader.host).map_err(|cause| match cause.as_str() {
            crate::abi::PANICKED => failed(cause),
            _ => reloader.source.refused(cause),
        })?;
        let next = Generation::new(rail.open().map_err(failed)?, block.is_guarded());
        let state = next.state();
        if working && state.broken {
            return Err(failed(state.status.reason));
        }
        self.serving.write().generations.replace_current(Some(next));
        if std::mem::replace(&mut reloader.in_use, made_of).is_some() {
            log(Level::INFO, &format!("reloaded: new tasks run on build {:.8}", library.build.to_hex()));
        }
        Ok(true)
    }

    /// Closes the generations that have finished, and works out whether hooks can be skipped.
    fn tidy(&self) {
        if let Some(current) = self.current() {
            current.state();
        }
        let mut serving = self.serving.write();
        let finished = serving.generations.take_finished(Instant::now());
        let denies = serving.guarded && serving.generations.current.is_none();
        self.idle.store(serving.generations.are_idle() && !denies, Ordering::Relaxed);
        drop(serving);
        drop(finished);
    }

    fn needs_watching(&self, reloader: &Reloader) -> bool {
        reloader.on || !self.serving.read().generations.outgoing.is_empty()
    }

    fn watch(self: &Arc<Self>, stopped: &mpsc::Receiver<()>) {
        let mut previous = None;
        while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            let mut reloader = self.reloader.lock();
            let files = reloader.look();
            if previous.as_ref() == Some(&files) && reloader.tried != previous {
                let _ = self.act_on(files.clone(), &mut reloader);
            } else {
                self.tidy();
            }
            if !self.needs_watching(&reloader) {
                return self.watched.store(false, Ordering::Relaxed);
            }
            previous = Some(files);
        }
    }

    pub fn stop_watching(&self) {
        let watcher = self.reloader.lock().watcher.take();
        if let Some((stop, watcher)) = watcher {
            drop(stop);
            let _ = watcher.join();
        }
    }
}
