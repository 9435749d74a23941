//! Loads a private copy of each build of the library.
//!
//! Opening one path twice gives the old code, and overwriting a loaded file crashes the process; hence the copy.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME, RootModule};
use parking_lot::Mutex;
use tracing::Level;
use tracing::level_filters::LevelFilter;

use super::{LoadError, log};
use crate::abi::{self, ModuleRef};

/// Every build that this process has loaded. Code is never unloaded, so rails share these.
static LOADED: Mutex<Vec<Library>> = Mutex::new(Vec::new());

/// The library's file name on this platform, such as `libttse_plugin.so`.
pub fn library_file_name() -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", ModuleRef::BASE_NAME)
}

/// A loaded build.
#[derive(Clone, Copy)]
pub struct Library {
    pub build: blake3::Hash,
    pub module: ModuleRef,
}

/// What changes when a file is replaced.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Image and package builders give every file the same modification time.
    created: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self { size: file.len(), modified: file.modified().ok(), created: file.created().ok() })
    }
}

impl Library {
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let unreadable = |error: io::Error| LoadError::Unreadable { path: path.into(), cause: error.to_string() };
        let foreign = |cause: String| LoadError::Foreign { path: path.into(), cause };

        let mut original = File::open(path).map_err(unreadable)?;
        let copy = tempfile::Builder::new().prefix("ttse-").suffix(DLL_SUFFIX).tempfile();
        let mut copy = copy.map_err(|error| LoadError::NoCopy(error.to_string()))?;
        io::copy(&mut original, copy.as_file_mut()).and_then(|_| copy.rewind()).map_err(unreadable)?;
        let build = blake3::Hasher::new().update_reader(copy.as_file()).map_err(unreadable)?.finalize();

        let mut loaded = LOADED.lock();
        if let Some(library) = loaded.iter().find(|library| library.build == build) {
            return Ok(*library);
        }
        if is_cut_short(copy.as_file_mut()) {
            return Err(foreign("the file is cut short".to_owned()));
        }
        let header = open(&copy.into_temp_path()).map_err(foreign)?;
        let module = header.upgrade().and_then(|header| header.init_root_module::<ModuleRef>()).map_err(|error| {
            log(Level::DEBUG, &error.to_string());
            LoadError::Incompatible { path: path.into() }
        })?;

        let level = LevelFilter::current().into_level().map_or(Level::INFO, |level| level.max(Level::INFO));
        let host = abi::serve(|level, line| {
            log(level.parse().unwrap_or(Level::INFO), line);
            Ok(String::new())
        });
        module.log_to()(level.as_str().into(), host);
        loaded.push(Self { build, module });
        Ok(Self { build, module })
    }
}

#[allow(unsafe_code)]
fn open(copy: &Path) -> Result<AbiHeaderRef, String> {
    // SAFETY: loading runs the file's initialisers, which the host chose to trust by naming it.
    let library = unsafe { libloading::Library::new(copy) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error).to_string();
        cause.replace(&format!("{}: ", copy.display()), "")
    })?;
    // SAFETY: abi_stable gives this symbol this type in all of its versions, and the library is never unloaded.
    let header = unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME) };
    let header = *header.map_err(|_| "it does not export the rail")?;
    std::mem::forget(library);
    Ok(header)
}

/// Whether an ELF file ends before its table of sections, which linkers write last. The system's loader maps a
/// half-copied file without complaint and then dies of a bus error; other platforms' loaders check for themselves.
fn is_cut_short(file: &mut File) -> bool {
    const ELF_64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
    let mut header = [0; 64];
    if file.rewind().and_then(|()| file.read_exact(&mut header)).is_err() || !header.starts_with(ELF_64_LITTLE_ENDIAN) {
        return false;
    }
    let number = |at: usize, size| header[at..at + size].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    let (table, entry_size, entries) = (number(0x28, 8), number(0x3a, 2), number(0x3c, 2));
    file.metadata().is_ok_and(|file| file.len() < table.saturating_add(entry_size * entries))
}
