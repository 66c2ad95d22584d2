//! The changed files as the page has them, each under a key that changes whenever the file does.

use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
    path::{MAIN_SEPARATOR_STR, Path, PathBuf},
};

use batas_boundary::{Kind, printable, printable_path};
use xxhash_rust::xxh3::Xxh3;

use super::messages::{Outcome, Row};
use crate::show::{ChangedFile, Diff, Status};

pub struct Listing {
    pub diff: Diff,
    pub revision: String,
    pub is_of_stage: bool,
    /// One for each of [`files_of`] the diff. A row's index is its place among these.
    keys: Vec<String>,
    by_key: HashMap<String, usize>,
    /// The directory that paths are shown from, if all are in one.
    top: Option<PathBuf>,
}

impl Listing {
    pub fn of(diff: Diff, is_of_stage: bool) -> Self {
        let keys: Vec<_> = files_of(&diff).map(key_of).collect();
        let by_key = keys.iter().cloned().zip(0..).collect();
        let mut directories = diff.directories();
        let top = directories.pop().filter(|_| directories.is_empty());
        Self { revision: fingerprint(&(&keys, &diff.notes)), diff, is_of_stage, keys, by_key, top }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn files(&self) -> impl Iterator<Item = &ChangedFile> {
        files_of(&self.diff)
    }

    pub fn file(&self, index: usize) -> &ChangedFile {
        self.diff.files.get(index).unwrap_or_else(|| &self.diff.folders[index - self.diff.files.len()])
    }

    pub fn key(&self, index: usize) -> &str {
        &self.keys[index]
    }

    pub fn index_of(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    pub fn directory(&self) -> String {
        self.top.as_deref().map(|top| self.diff.in_full(top)).unwrap_or_default()
    }

    pub fn shown(&self, path: &Path) -> String {
        let beneath = self.top.as_ref().and_then(|top| path.strip_prefix(top).ok());
        beneath.map_or_else(|| self.diff.in_full(path), printable_path)
    }

    /// Its files that the other listing lacks, or has in another state.
    pub fn not_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a ChangedFile> {
        self.files().zip(&self.keys).filter(|(_, key)| other.index_of(key).is_none()).map(|(file, _)| file)
    }

    /// Tells the page that these files, or others, are no longer as it has them.
    pub fn stale<'f>(&self, files: impl IntoIterator<Item = &'f ChangedFile>) -> Outcome {
        let mut paths: Vec<_> = files.into_iter().map(|file| self.shown(&file.path())).collect();
        paths.sort();
        paths.dedup();
        Outcome::Stale { paths }
    }

    /// With no marks.
    pub fn row(&self, index: usize) -> Row {
        let file = self.file(index);
        let (path, status) = (file.path(), file.status());
        let mut folder = self.shown(path.parent().unwrap_or(&path));
        if !folder.is_empty() && !folder.ends_with(MAIN_SEPARATOR_STR) {
            folder += MAIN_SEPARATOR_STR;
        }
        let mut name = printable(path.file_name().unwrap_or_default()).into_owned();
        if file.kind == Kind::Directory {
            name += MAIN_SEPARATOR_STR;
        }
        Row {
            key: self.keys[index].clone(),
            folder,
            name,
            status,
            from: file.from.as_ref().filter(|_| status == Status::Renamed).map(|from| self.shown(&from.path())),
            is_rewritten: is_rewritten(file),
            conflict: file.conflict.clone(),
            kept: None,
            is_unseen: false,
        }
    }
}

/// Whether a file that was there before has other content or permissions, wherever it is now.
pub fn is_rewritten(file: &ChangedFile) -> bool {
    file.status() == Status::Modified
        || (file.status() == Status::Renamed && (!file.keeps_its_content() || file.modes().is_some()))
}

pub fn files_of(diff: &Diff) -> impl Iterator<Item = &ChangedFile> {
    diff.files.iter().chain(&diff.folders)
}

/// All that tells two states of a row apart, but for its paths.
pub fn state_of(file: &ChangedFile) -> impl Hash {
    let contents =
        [&file.old, &file.new].map(|side| side.parts.iter().map(|part| (part.size, part.hash)).collect::<Vec<_>>());
    (file.from.is_some(), file.to.is_some(), contents, file.conflict.is_some())
}

/// The old name of what is still there is left out, since that depends on which moves are taken back along with it.
pub fn key_of(file: &ChangedFile) -> String {
    fingerprint(&(file.path(), state_of(file)))
}

pub fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
