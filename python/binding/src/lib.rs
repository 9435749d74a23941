//! The loader behind five C functions that take and give JSON, for Python's `ctypes`.
//!
//! A plain C library needs no Python to build, fits every Python version, and never holds the GIL. Rails are known by
//! number, so that one thread may close a rail while another is inside a hook. Text that a function returns stays
//! valid until the same thread's next call, and null means that the rail is closed.
#![allow(unsafe_code)]

mod jobs;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use serde::Deserialize;
use ttse_host_api::{ConfigSource, Host, Rail};

use crate::jobs::Jobs;

static OPEN: RwLock<BTreeMap<u64, Open>> = RwLock::new(BTreeMap::new());
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static RETURNED: RefCell<CString> = RefCell::default();
}

struct Open {
    rail: Arc<Rail>,
    jobs: Arc<Jobs>,
}

#[derive(Deserialize)]
struct Options {
    library: PathBuf,
    config_file: Option<PathBuf>,
    config_text: Option<String>,
    llm: bool,
    replay: bool,
}

/// Opens a rail and gives its number, or 0 if the options cannot be read.
///
/// # Safety
/// `options` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ttse_open(options: *const c_char) -> u64 {
    // SAFETY: the caller's promise.
    let options = unsafe { CStr::from_ptr(options) };
    contained(|| {
        let options: Options = serde_json::from_slice(options.to_bytes()).ok()?;
        let config = match (options.config_file, options.config_text) {
            (Some(file), _) => ConfigSource::File(file),
            (None, Some(text)) => ConfigSource::Text { text, base_dir: ".".into() },
            (None, None) => ConfigSource::User,
        };
        let jobs = Arc::new(Jobs::default());
        let llm = options.llm.then(|| jobs.service("llm"));
        let replay = options.replay.then(|| jobs.service("replay"));
        let rail = Arc::new(Rail::load(options.library, config, Host { llm, replay, ..Host::default() }));
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        OPEN.write().insert(number, Open { rail, jobs });
        Some(number)
    })
    .unwrap_or(0)
}

/// Runs a hook and gives its reply.
///
/// # Safety
/// `request` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ttse_call(number: u64, request: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    let request = unsafe { CStr::from_ptr(request) };
    returned(|| {
        let rail = Arc::clone(&OPEN.read().get(&number)?.rail);
        Some(rail.call_json(request.to_str().ok()?))
    })
}

/// Waits until the rail wants a lent service, and gives `{job, service, request}`.
#[unsafe(no_mangle)]
pub extern "C" fn ttse_next_job(number: u64) -> *const c_char {
    returned(|| jobs_of(number)?.next())
}

/// Takes `{job, outcome: {Ok: reply} | {Err: message}}`.
///
/// # Safety
/// `finished` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ttse_finish_job(number: u64, finished: *const c_char) {
    // SAFETY: the caller's promise.
    let finished = unsafe { CStr::from_ptr(finished) };
    contained(|| jobs_of(number)?.finish(finished.to_bytes()));
}

/// Closes a rail. Its jobs fail first, because its threads may be waiting for them.
#[unsafe(no_mangle)]
pub extern "C" fn ttse_close(number: u64) {
    contained(|| {
        let open = OPEN.write().remove(&number)?;
        open.jobs.close();
        Some(())
    });
}

fn jobs_of(number: u64) -> Option<Arc<Jobs>> {
    OPEN.read().get(&number).map(|open| Arc::clone(&open.jobs))
}

/// A panic that reached Python would abort it.
fn contained<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok().flatten()
}

fn returned(work: impl FnOnce() -> Option<String>) -> *const c_char {
    let kept = contained(|| {
        RETURNED.set(CString::new(work()?).ok()?);
        Some(RETURNED.with_borrow(|text| text.as_ptr()))
    });
    kept.unwrap_or(ptr::null())
}
