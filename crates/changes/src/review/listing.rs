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

const STALE_PATHS_NAMED: usize = 5;

pub struct Listing {
    pub diff: Diff,
    pub revision: String,
    /// One for each of [`files_of`] the diff.
    keys: Vec<String>,
    by_key: HashMap<String, usize>,
    /// The directory that paths are shown from, if all are in one.
    top: Option<PathBuf>,
}

impl Listing {
    pub fn of(diff: Diff) -> Self {
        let keys: Vec<_> = files_of(&diff).map(key_of).collect();
        let by_key = keys.iter().cloned().zip(0..).collect();
        let mut directories = diff.directories();
        let top = directories.pop().filter(|_| directories.is_empty());
        Self { revision: fingerprint(&(&keys, &diff.notes)), diff, keys, by_key, top }
    }

    pub fn find(&self, key: &str) -> Option<&ChangedFile> {
        let index = *self.by_key.get(key)?;
        self.diff.files.get(index).or_else(|| self.diff.folders.get(index - self.diff.files.len()))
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
        files_of(&self.diff).zip(&self.keys).filter(|(_, key)| other.find(key).is_none()).map(|(file, _)| file)
    }

    /// Tells the page that these files, or others, are no longer as it has them.
    pub fn stale<'f>(&self, files: impl IntoIterator<Item = &'f ChangedFile>) -> Outcome {
        let mut paths: Vec<_> = files.into_iter().map(|file| self.shown(&file.path())).collect();
        paths.sort();
        paths.dedup();
        paths.truncate(STALE_PATHS_NAMED);
        Outcome::Stale { paths }
    }

    /// Deletions first, then by folder.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<_> = files_of(&self.diff).zip(&self.keys).map(|(file, key)| self.row(file, key)).collect();
        rows.sort_by_cached_key(|row| (row.status != Status::Deleted, row.folder.clone(), row.name.clone()));
        rows
    }

    fn row<'a>(&self, file: &'a ChangedFile, key: &'a str) -> Row<'a> {
        let (path, status) = (file.path(), file.status());
        let mut folder = self.shown(path.parent().unwrap_or(&path));
        if !folder.is_empty() && !folder.ends_with(MAIN_SEPARATOR_STR) {
            folder += MAIN_SEPARATOR_STR;
        }
        let mut name = printable(path.file_name().unwrap_or_default()).into_owned();
        if file.kind == Kind::Directory {
            name += MAIN_SEPARATOR_STR;
        }
        let from = file.from.as_ref().filter(|_| status == Status::Renamed).map(|from| self.shown(&from.path()));
        Row { key, folder, name, status, from, conflict: file.conflict.as_deref() }
    }
}

pub fn files_of(diff: &Diff) -> impl Iterator<Item = &ChangedFile> {
    diff.files.iter().chain(&diff.folders)
}

/// The old name of what is still there is left out, since that depends on which moves are taken back along with it.
pub fn key_of(file: &ChangedFile) -> String {
    let contents =
        [&file.old, &file.new].map(|side| side.parts.iter().map(|part| (part.size, part.hash)).collect::<Vec<_>>());
    fingerprint(&(file.path(), file.from.is_some(), file.to.is_some(), contents, file.conflict.is_some()))
}

pub fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
