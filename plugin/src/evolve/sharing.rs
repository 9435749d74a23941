//! Skills in and out of a bank: as folders that other agents read, and into another scope. Only the text travels.

use std::fs;
use std::path::{Path, PathBuf};

use ttse_host_api::Scope;

use super::{EvolveError, Evolver, Proposal, approval, is_in_use};
use crate::asset::{Asset, AssetId, Kind, Origin, Status};
use crate::bank::Bank;
use crate::clock::Time;
use crate::curate::{self, CurateError, LONGEST_TEXT};
use crate::episode::record;
use crate::episode::secret::Masker;
use crate::text::pattern;

const FILE_NAME: &str = "SKILL.md";

/// A skill's name and its SKILL.md.
pub fn skill_file(bank: &Bank, id: &str) -> Result<(String, String), EvolveError> {
    let asset = bank.read(|ledger| curate::find(ledger, id))?;
    let skill = asset.skill().ok_or(EvolveError::NotASkill(asset.id.clone()))?;
    Ok((skill.name.clone(), format!("{}\n", asset.text)))
}

/// Writes `folder/NAME/SKILL.md`, and returns its path. A different file that is there stays, unless `overwrite`.
pub fn export(bank: &Bank, id: &str, folder: &Path, overwrite: bool) -> Result<PathBuf, EvolveError> {
    let (name, text) = skill_file(bank, id)?;
    let path = folder.join(&name).join(FILE_NAME);
    if !overwrite && fs::read(&path).is_ok_and(|there| there != text.as_bytes()) {
        return Err(fault(&path, "a different skill is already there; --force replaces it"));
    }
    fs::create_dir_all(folder.join(name)).and_then(|()| fs::write(&path, text)).map_err(|error| fault(&path, error))?;
    Ok(path)
}

fn fault(path: &Path, cause: impl ToString) -> EvolveError {
    EvolveError::File { path: path.to_owned(), cause: cause.to_string() }
}

/// The SKILL.md at a path, in a skill's folder, or in each skill's folder within a folder.
fn files(path: &Path) -> Result<Vec<PathBuf>, EvolveError> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path).max_depth(2).follow_links(true).sort_by_file_name() {
        let entry =
            entry.map_err(|error| fault(path, error.io_error().map_or(error.to_string(), ToString::to_string)))?;
        if entry.file_type().is_file() && (entry.depth() == 0 || entry.file_name().eq_ignore_ascii_case(FILE_NAME)) {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() { Err(fault(path, "there is no SKILL.md here")) } else { Ok(found) }
}

impl Evolver<'_> {
    /// Proposes the skills at a path. If one cannot be read, none is taken.
    pub fn import(&self, path: &Path, scope: &Scope, by: &str) -> Result<Vec<Proposal>, EvolveError> {
        let read = |file: &PathBuf| {
            if file.metadata().is_ok_and(|about| about.len() > 2 * LONGEST_TEXT as u64) {
                return Err(fault(file, CurateError::TooLong));
            }
            let text = fs::read_to_string(file).map_err(|error| fault(file, error))?;
            self.written(&text, scope).map_err(|error| fault(file, error))
        };
        let skills = files(path)?.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        skills.into_iter().map(|skill| self.receive(skill, "imported", by)).collect()
    }

    /// Proposes a skill in another scope, without its evidence, its counts or its history.
    pub fn share(&self, id: &str, scope: &Scope, by: &str) -> Result<Proposal, EvolveError> {
        let asset = self.bank.read(|ledger| curate::find(ledger, id))?;
        asset.skill().ok_or(EvolveError::NotASkill(asset.id.clone()))?;
        // Distilling keeps records out. A person or a model may have written one in.
        let mut words = pattern!(r"[\w@.+-]+").find_iter(&asset.text).map(|word| word.as_str().trim_matches('.'));
        let is_amount = |word: &str| word.len() <= 5 && word.bytes().all(|byte| byte.is_ascii_digit());
        let standard = pattern!(r"(?i-u)\A(?:ISO|IEC|IEEE|RFC|ANSI|RSA|Windows)-?\d{3,5}(?:-\d{1,2}|-[a-z]+)*\z");
        let is_general = |word: &str| is_amount(word) || standard.is_match(word);
        if let Some(word) = words.find(|word| word.is_ascii() && record::is_record(word) && !is_general(word)) {
            return Err(EvolveError::Private {
                id: asset.id.clone(),
                what: format!("{word:?}, which looks like a record"),
            });
        }
        let mut shared = Asset { origin: asset.origin, ..self.written(&asset.text, scope)? };
        shared.review_mut().outcome_unverified = asset.review.is_some_and(|review| review.outcome_unverified);
        self.receive(shared, "shared", by)
    }

    fn written(&self, text: &str, scope: &Scope) -> Result<Asset, CurateError> {
        let text = curate::clean(text, &Masker::new(&self.config.redact))?;
        let asset = Asset::prose(Kind::Skill, scope.clone(), &text, Origin::Person, Time::now());
        Ok(Asset { status: Status::Proposed, ..asset }.reread()?)
    }

    /// A skill that has the name of one in use is a change to that one, which stays in use until it is approved.
    fn receive(&self, mut skill: Asset, cause: &str, by: &str) -> Result<Proposal, EvolveError> {
        let records = self.records(&skill.scope.workspace)?;
        let namesakes = records.procedures.iter().filter(|old| old.kind == Kind::Skill && old.scope == skill.scope);
        let namesakes: Vec<&Asset> = namesakes.filter(|old| old.name() == skill.name()).collect();
        if let Some(same) = namesakes.iter().find(|old| old.text == skill.text && old.status != Status::Retired) {
            return Ok(Proposal::from(*same));
        }
        let in_use = namesakes.iter().rfind(|old| is_in_use(old));
        skill.review_mut().replaces = in_use.map(|old| old.id.clone());
        if let Some(old) = namesakes.last() {
            skill.inherit_failure(old);
        }
        skill.id = AssetId::of(&skill.scope, Kind::Skill, &skill.text);
        records.check(&mut skill);
        let change = approval::change(cause.to_owned(), by, Time::now());
        Ok(Proposal::from(&self.bank.write(|ledger| {
            ledger.admit(&skill)?;
            Ok::<_, CurateError>(ledger.revise(skill, change)?)
        })?))
    }
}
