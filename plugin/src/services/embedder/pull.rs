//! Fetches an embedding model and ONNX Runtime into one folder, which then works offline and can be copied elsewhere.
//! A file appears under its name only once it is whole and has passed its checksum.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use data_encoding::HEXLOWER;
use fluent_uri::{Uri, UriRef};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::local::{MODELS, TOKENIZER, runtime_name};
use super::{DEFAULT_MODEL, pins};
use crate::services::endpoint::{client, host};

/// A download may take as long as it needs, but not stall. A mirror can be silent while it fetches the file itself.
const STALL: Duration = Duration::from_secs(180);
/// ONNX cannot hold a larger model in one file.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// Why a pull failed. The files that it had finished are kept.
#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error(
        "cannot fetch {file} from {host}: {cause}; for a mirror or a proxy, set HF_ENDPOINT, PIP_INDEX_URL or HTTPS_PROXY"
    )]
    Fetch { file: String, host: String, cause: ureq::Error },
    #[error("{file} is not the pinned file (its SHA-256 is {found}) and was discarded; check the mirror")]
    Checksum { file: String, found: String },
    #[error("cannot save {}: {cause}", file.display())]
    Save { file: PathBuf, cause: io::Error },
    #[error("`{0}` is not a model's name, which looks like {DEFAULT_MODEL}")]
    Name(String),
    #[error("{0} has no ONNX export (onnx/model.onnx); choose a model that has")]
    NoExport(String),
    #[error("{host} does not list {wheel}; check PIP_INDEX_URL")]
    Unlisted { host: String, wheel: &'static str },
    #[error("no ONNX Runtime is pinned for {OS} on {ARCH}; install one, and name its library in ORT_DYLIB_PATH")]
    Platform,
}

/// Where files come from.
#[derive(Debug, Clone)]
pub struct Mirrors {
    /// A Hugging Face hub.
    pub hub: String,
    /// A Python package index.
    pub index: String,
}

impl Mirrors {
    /// The public services, unless `HF_ENDPOINT` or `PIP_INDEX_URL` names another.
    pub fn from_env() -> Self {
        let setting = |name, default: &str| {
            let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty());
            value.as_deref().unwrap_or(default).trim().trim_end_matches('/').to_owned()
        };
        Self {
            hub: setting("HF_ENDPOINT", "https://huggingface.co"),
            index: setting("PIP_INDEX_URL", "https://pypi.org/simple"),
        }
    }
}

/// Told a file's name, the bytes that have arrived, and its size if that is known.
pub type Progress<'a> = &'a dyn Fn(&str, u64, Option<u64>);

/// Makes `folder` hold `model` and the runtime. Pinned files that are already right are not fetched again. Only the
/// default model is pinned; another is taken from its main branch.
pub fn pull(model: &str, folder: &Path, mirrors: &Mirrors, progress: Progress) -> Result<(), PullError> {
    let plain = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if model.split('/').count() > 2 || !model.split('/').all(plain) {
        return Err(PullError::Name(model.into()));
    }
    let pull = Pull { folder, mirrors, progress };
    if model == DEFAULT_MODEL {
        for (file, sha256) in pins::FILES {
            pull.model_file(model, pins::REVISION, file, Some(sha256))?;
        }
    } else {
        pull.model_file(model, "main", TOKENIZER, None)?;
        let mut attempts = MODELS.iter().map(|file| pull.model_file(model, "main", file, None));
        let absent = |outcome: &Result<(), PullError>| {
            matches!(outcome, Err(PullError::Fetch { cause: ureq::Error::StatusCode(403 | 404), .. }))
        };
        attempts.find(|outcome| !absent(outcome)).ok_or_else(|| PullError::NoExport(model.into()))??;
    }
    pull.runtime()
}

struct Pull<'a> {
    folder: &'a Path,
    mirrors: &'a Mirrors,
    progress: Progress<'a>,
}

impl Pull<'_> {
    fn model_file(&self, model: &str, revision: &str, file: &str, sha256: Option<&str>) -> Result<(), PullError> {
        if sha256.is_some_and(|sha256| self.has(file, sha256)) {
            return Ok(());
        }
        let url = format!("{}/{model}/resolve/{revision}/{file}", self.mirrors.hub);
        self.keep(self.download(&url, file, sha256)?, file)
    }

    fn runtime(&self) -> Result<(), PullError> {
        let Some(pin) = pins::RUNTIMES.iter().find(|pin| pin.platform == (OS, ARCH)) else {
            return std::env::var_os("ORT_DYLIB_PATH").map(drop).ok_or(PullError::Platform);
        };
        let name = runtime_name();
        if self.has(&name, pin.library_sha256) {
            return Ok(());
        }
        let index = format!("{}/onnxruntime/", self.mirrors.index);
        let page = get(&index).and_then(|mut body| body.read_to_string()).map_err(failed(&index, pin.wheel))?;
        let url = link(&index, &page, pin.wheel).ok_or(PullError::Unlisted { host: host(&index), wheel: pin.wheel })?;
        let wheel = self.download(&url, pin.wheel, Some(pin.wheel_sha256))?;
        let unpack = || -> io::Result<NamedTempFile> {
            let mut library = self.scratch()?;
            io::copy(&mut zip::ZipArchive::new(wheel)?.by_name(pin.library)?, &mut library)?;
            Ok(library)
        };
        self.keep(unpack().map_err(self.unsaved(&name))?, &name)
    }

    fn download(&self, url: &str, file: &str, sha256: Option<&str>) -> Result<NamedTempFile, PullError> {
        let mut scratch = self.scratch().map_err(self.unsaved(file))?;
        let body = get(url).map_err(failed(url, file))?;
        let size = body.content_length();
        let mut reader = body.into_with_config().limit(MAX_FILE_BYTES).reader();
        let (mut buffer, mut arrived) = (vec![0; 1 << 16], 0);
        loop {
            let count = reader.read(&mut buffer).map_err(|cause| failed(url, file)(cause.into()))?;
            if count == 0 {
                break;
            }
            scratch.write_all(&buffer[..count]).map_err(self.unsaved(file))?;
            arrived += count as u64;
            (self.progress)(file, arrived, size);
        }
        let found = checksum(scratch.path()).map_err(self.unsaved(file))?;
        if sha256.is_some_and(|sha256| sha256 != found) {
            return Err(PullError::Checksum { file: file.into(), found });
        }
        Ok(scratch)
    }

    fn has(&self, file: &str, sha256: &str) -> bool {
        checksum(&self.folder.join(file)).is_ok_and(|found| found == sha256)
    }

    /// With ordinary permissions: an image is often built by one user and run by another.
    fn scratch(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(self.folder)?;
        tempfile::Builder::new().make_in(self.folder, |path| File::create_new(path))
    }

    fn keep(&self, scratch: NamedTempFile, file: &str) -> Result<(), PullError> {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(self.folder)).map_err(self.unsaved(file))?;
        scratch.persist(path).map(drop).map_err(|failure| self.unsaved(file)(failure.error))
    }

    fn unsaved(&self, file: &str) -> impl Fn(io::Error) -> PullError {
        move |cause| PullError::Save { file: self.folder.join(file), cause }
    }
}

fn get(url: &str) -> Result<ureq::Body, ureq::Error> {
    let agent: ureq::Agent = client(url).timeout_connect(Some(STALL)).timeout_per_read(Some(STALL)).build().into();
    Ok(agent.get(url).call()?.into_body())
}

fn failed(url: &str, file: &str) -> impl Fn(ureq::Error) -> PullError {
    move |cause| PullError::Fetch { file: file.into(), host: host(url), cause }
}

fn checksum(file: &Path) -> io::Result<String> {
    Ok(HEXLOWER.encode(&Sha256::digest(fs::read(file)?)))
}

/// The address of `file` on an index's page. Mirrors often give it relative to the page.
fn link(page_url: &str, page: &str, file: &str) -> Option<String> {
    let href = page.split(['"', '\'', '#']).find(|part| part.ends_with(file))?;
    Some(UriRef::parse(href).ok()?.resolve_against(&Uri::parse(page_url).ok()?).ok()?.into_string())
}

#[cfg(test)]
mod tests {
    use super::link;

    #[test]
    fn a_mirror_may_link_to_a_wheel_in_any_way() {
        for href in ["https://m/pypi/files/a.whl", "/pypi/files/a.whl", "../../files/a.whl"] {
            let page = format!("<a href='b.whl'>b.whl</a><a href=\"{href}#sha256=0\">a.whl</a>");
            assert_eq!(link("https://m/pypi/simple/a/", &page, "a.whl").unwrap(), "https://m/pypi/files/a.whl");
        }
    }
}
