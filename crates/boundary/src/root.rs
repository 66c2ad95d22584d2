//! One allowed directory and the handle that everything in it is opened from.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Kind, Meta, absolute, disk::Disk, listed, sys};

/// An allowed directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directory {
    pub given: PathBuf,
    pub real: PathBuf,
}

impl Directory {
    pub fn resolve(path: &Path) -> io::Result<Self> {
        Ok(Self { real: real_directory(path)?, given: absolute(path) })
    }
}

#[derive(Clone)]
pub(crate) struct Root {
    /// As the operator or client spelled it, made absolute.
    pub given: PathBuf,
    /// Fixed when the directory is first allowed: a link put there later is never followed.
    pub real: PathBuf,
    /// Its name when host paths are hidden. `None` for a directory that only carries a kernel rule.
    pub name: Option<String>,
    pub handle: Arc<File>,
    pub disk: Disk,
    pub identity: Meta,
}

pub(crate) enum Standing {
    Current,
    /// Another directory is at the path now.
    Replaced,
    Gone,
}

impl Root {
    pub fn open(given: PathBuf, real: PathBuf, name: Option<String>) -> io::Result<Self> {
        let handle = sys::open_root(&real)?;
        Ok(Self { given, real, name, disk: Disk::of(&handle), identity: Meta::of(&handle)?, handle: Arc::new(handle) })
    }

    /// A handle follows a renamed folder, so this is asked on every call.
    pub fn standing(&self) -> Standing {
        match sys::stat_path(&self.real) {
            Ok(now) if now.is_same_file(&self.identity) => Standing::Current,
            Ok(now) if now.kind == Kind::Directory => Standing::Replaced,
            _ => Standing::Gone,
        }
    }

    pub fn reopened(&self) -> Self {
        Self::open(self.given.clone(), self.real.clone(), self.name.clone()).unwrap_or_else(|_| self.clone())
    }

    pub fn depth(&self) -> usize {
        self.real.components().count()
    }
}

/// The real path of a directory that the operator or a client's Roots name. Never for a caller's path.
pub fn real_directory(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().is_empty() {
        // Most likely an unset variable; taking it for the working directory would widen access.
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the path is empty"));
    }
    let real = real_path(&absolute(path))?;
    if real.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = match path.canonicalize() {
        // Windows cannot name the real path on some shares and virtual drives. One without links is real already.
        Err(_) if cfg!(windows) && sys::open_root(path).is_ok() => Ok(path.to_owned()),
        other => other,
    };
    real.map(sys::plain_path).map(listed::as_listed)
}
