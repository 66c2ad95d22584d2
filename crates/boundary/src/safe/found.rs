//! The two rules of `--safe` that a name alone does not settle: whether a `*.key` is a key, and whether a folder is
//! Git's. A cheap test of the name comes first, so that walks seldom touch the disk for them.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use super::{KEY_RULE, git};
use crate::{
    Access, Denial, Error, Kind, Location, Policy, guard::Guard, names::folded, printable_path, resolve::Follow,
    route::Route, spelling::Asked, sys,
};

pub(crate) const ZIP_START: &[u8] = b"PK\x03\x04";
pub(crate) const GIT_RULE: &str = "--safe (protect .git)";

/// What is at a name, as far as the rule on `*.key` cares.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Found {
    /// A folder or a zip, as a Keynote presentation is.
    NoKey,
    MaybeKey,
}

impl Found {
    /// Looks through the handle that the entry will be opened from, so that no rename above it can come between.
    pub fn at(dir: &File, name: &OsStr) -> Self {
        match sys::stat(dir, name).map(|meta| meta.kind) {
            Ok(Kind::Directory) => Self::NoKey,
            Ok(Kind::File) => Self::starting(first_bytes(dir, name, ZIP_START.len() as u64)),
            _ => Self::MaybeKey,
        }
    }

    pub fn in_file(mut file: &File) -> Self {
        let mut start = [0; ZIP_START.len()];
        Self::starting(file.rewind().and_then(|()| file.read_exact(&mut start)).map(|()| start.to_vec()))
    }

    pub fn starting(start: io::Result<Vec<u8>>) -> Self {
        if start.is_ok_and(|start| start == ZIP_START) { Self::NoKey } else { Self::MaybeKey }
    }
}

pub(crate) fn first_bytes(dir: &File, name: &OsStr, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    sys::open_file(dir, name, Access::Read)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Policy {
    /// Whether what a file at this place once held may be shown as text. A `*.key` that is gone, or is a zip now, may
    /// have been a key, and history may still have it.
    pub fn shows_past_text(&self, location: &Location) -> bool {
        self.show(location).is_some() && !self.guard.is_denied_if_key(&folded(location.path()))
    }

    pub(crate) fn is_found_secret(&self, real: &Path) -> bool {
        let asked = || Asked { path: real.to_owned(), shown: real.to_owned() };
        self.guard.needs_a_look(real) && matches!(self.resolve(asked(), Follow::Nothing), Err(Error::Denied(_)))
    }
}

impl Guard {
    /// Whether [`Self::check_found`] could refuse a path that ends in these names.
    pub fn needs_a_look(&self, names: &Path) -> bool {
        self.safe && {
            let names = folded(names);
            is_key_name(&names) || names_objects(&names)
        }
    }

    /// Refuses a key, and the commits in a folder of Git's. `look` says what is at the route's end, or would be.
    pub fn check_found(&self, route: &Route, shown: &Path, look: impl FnOnce() -> Found) -> Result<(), Denial> {
        if !self.safe {
            return Ok(());
        }
        let is_key = route.spellings().any(|path| self.is_denied_if_key(&folded(path))) && look() == Found::MaybeKey;
        let commits = || route.spellings().find_map(|path| self.denying_commits(path));
        match is_key.then_some(KEY_RULE).or_else(commits) {
            Some(rule) => Err(Denial::Hidden { path: printable_path(shown), rule: rule.to_owned() }),
            None => Ok(()),
        }
    }

    pub fn is_denied_if_key(&self, folded_path: &str) -> bool {
        self.safe && is_key_name(folded_path) && !self.allow.lifts(folded_path, folded_path)
    }

    /// Whether a path is, or lies in, a folder of Git's that `--safe` protects.
    pub fn is_in_git_folder(&self, path: &Path) -> bool {
        self.safe && self.beneath_git_folders(path).next().is_some()
    }

    /// Whether a `.git` above points to a place at or below `path`, which would go along if that were moved.
    pub fn holds_git_folder(&self, path: &Path) -> bool {
        let is_held = |folder: &PathBuf| {
            let folder = folded(folder);
            Path::new(&folder).starts_with(folded(path)) && !self.allow.lifts(&folder, &folder)
        };
        self.safe && git::folders_on_the_way(&self.directories, path.parent().unwrap_or(path)).iter().any(is_held)
    }

    /// The rule that would deny a path if the folder of Git's that it lies in were named `.git`.
    fn denying_commits(&self, path: &Path) -> Option<&str> {
        if !names_objects(&folded(path)) {
            return None;
        }
        let mut beneath = self.beneath_git_folders(path);
        beneath.find_map(|rest| self.secret_at_any_level(&format!("/{}{rest}", git::DOT_GIT)))
    }

    /// The folded rest of a path after each folder of Git's that it lies in.
    fn beneath_git_folders(&self, path: &Path) -> impl Iterator<Item = String> {
        let folders = git::folders_on_the_way(&self.directories, path);
        let path = folded(path);
        folders.into_iter().filter_map(move |folder| {
            let folder = folded(folder);
            let folder = folder.trim_end_matches('/');
            let rest = path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            (!self.allow.lifts(&path, folder)).then(|| rest.to_owned())
        })
    }
}

fn is_key_name(folded_path: &str) -> bool {
    folded_path.ends_with(".key")
}

fn names_objects(folded_path: &str) -> bool {
    folded_path.split('/').any(|name| name == "objects")
}
