//! The names by which a place was reached.

use std::{
    iter,
    path::{Path, PathBuf},
};

use crate::{Error, printable_path, relative::join_shown};

/// Where an entry is, fit for storing. It grants nothing: [`crate::Policy::slot_at`] judges it anew.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The real path of the allowed directory.
    pub directory: PathBuf,
    /// A path beneath it that has no links.
    pub beneath: PathBuf,
    pub(crate) aliases: Vec<PathBuf>,
}

impl Location {
    pub fn new(directory: PathBuf, beneath: PathBuf) -> Self {
        Self { directory, beneath, aliases: Vec::new() }
    }

    /// The same place at another path, which lies in the same allowed directory.
    #[must_use]
    pub fn with_beneath(&self, beneath: PathBuf) -> Self {
        Self::new(self.directory.clone(), beneath)
    }

    /// A place one or more names below this one.
    #[must_use]
    pub fn join(&self, names: &Path) -> Self {
        let join = |path: &PathBuf| path.iter().chain(names).collect();
        let aliases = self.aliases.iter().map(join).collect();
        Self { directory: self.directory.clone(), beneath: join(&self.beneath), aliases }
    }

    pub fn path(&self) -> PathBuf {
        if self.beneath.as_os_str().is_empty() { self.directory.clone() } else { self.directory.join(&self.beneath) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Route {
    /// Absolute, with no links.
    pub real: PathBuf,
    /// How many leading components of `real` are the allowed directory.
    pub root_depth: usize,
    /// Every other absolute spelling met on the way. Rules hold for each of them.
    pub aliases: Vec<PathBuf>,
    /// The spelling for replies.
    pub shown: PathBuf,
}

impl Route {
    pub fn spellings(&self) -> impl Iterator<Item = &PathBuf> {
        iter::once(&self.real).chain(&self.aliases)
    }

    pub fn join(&self, beneath: &Path) -> Self {
        Self {
            real: self.real.join(beneath),
            root_depth: self.root_depth,
            aliases: self.aliases.iter().map(|alias| alias.join(beneath)).collect(),
            shown: join_shown(&self.shown, beneath),
        }
    }

    pub fn pop(&mut self) {
        for path in [&mut self.real, &mut self.shown].into_iter().chain(&mut self.aliases) {
            path.pop();
        }
    }

    pub fn location(&self) -> Location {
        let mut parts = self.real.components();
        let directory = parts.by_ref().take(self.root_depth).collect();
        Location { directory, beneath: parts.collect(), aliases: self.aliases.clone() }
    }

    pub fn printable(&self) -> String {
        printable_path(&self.shown)
    }

    pub fn fault(&self, source: std::io::Error) -> Error {
        Error::from_io(self.printable(), source)
    }
}
