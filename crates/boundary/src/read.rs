//! Handles that can only read.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::ControlFlow,
    path::{Component, Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use crate::{
    Denial, Error, Kind, Location, Meta, Policy, Result,
    guard::Guard,
    names::folded,
    printable_path,
    resolve::{Follow, Resolved},
    route::Route,
    safe::Found,
    slot::Access,
    sys,
};

impl Policy {
    /// Opens a regular file, following links that stay inside.
    pub fn open_file(&self, path: &str) -> Result<ReadFile> {
        let found = self.find(path)?;
        match found.existing()?.kind {
            Kind::File => ReadFile::open(&found.dir, found.name(), found.route.shown.clone()),
            other => Err(Error::NotAFile(found.route.printable(), other)),
        }
    }

    /// Opens a directory, following links that stay inside.
    pub fn open_dir(&self, path: &str) -> Result<Dir> {
        let found = self.find(path)?;
        found.existing()?;
        Dir::open(&found.dir, found.name(), found.route.clone(), &self.guard)
    }

    /// What is at a path, following links that stay inside, and when it was created if that is known.
    pub fn describe(&self, path: &str) -> Result<(Meta, Option<SystemTime>)> {
        let found = self.find(path)?;
        Ok((found.existing()?.clone(), sys::created(&found.dir, found.name())))
    }

    /// Where a readable path leads, whether or not anything is there.
    pub fn locate(&self, path: &str) -> Result<Location> {
        Ok(self.find(path)?.route.location())
    }

    fn find(&self, path: &str) -> Result<Resolved> {
        self.resolve(self.parse(path)?, Follow::All)
    }
}

/// A regular file, open for reading.
#[derive(Debug)]
pub struct ReadFile {
    file: File,
    meta: Meta,
    shown: PathBuf,
}

impl ReadFile {
    fn open(dir: &File, name: &OsStr, shown: PathBuf) -> Result<Self> {
        let (file, meta) = open_regular(dir, name, Access::Read, &shown)?;
        Ok(Self { file, meta, shown })
    }

    /// As it was when opened.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// Its path as the caller may see it. For replies only.
    pub fn shown(&self) -> &Path {
        &self.shown
    }

    /// The descriptor, which was opened read-only.
    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// Names this file in the error of a failed read.
    pub fn fault(&self, source: io::Error) -> Error {
        Error::from_io(printable_path(&self.shown), source)
    }
}

impl Read for &ReadFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.file).read(buffer)
    }
}

impl Seek for &ReadFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        (&self.file).seek(to)
    }
}

/// The kind is taken from the open handle, since the name may have changed hands meanwhile.
pub(crate) fn open_regular(dir: &File, name: &OsStr, access: Access, shown: &Path) -> Result<(File, Meta)> {
    let fault = |source| Error::from_io(printable_path(shown), source);
    let file = sys::open_file(dir, name, access).map_err(fault)?;
    let meta = Meta::of(&file).map_err(fault)?;
    match meta.kind {
        Kind::File => Ok((file, meta)),
        other => Err(Error::NotAFile(printable_path(shown), other)),
    }
}

/// An open directory. Nothing reached through it is denied, and it never follows a link.
pub struct Dir {
    handle: File,
    route: Route,
    guard: Arc<Guard>,
    /// The folded spellings of this directory below which a deny rule could match. Usually none.
    watched: Vec<String>,
    /// Whether `handle` has lost its place at the first entry.
    listed: AtomicBool,
}

impl Dir {
    pub(crate) fn open(parent: &File, name: &OsStr, route: Route, guard: &Arc<Guard>) -> Result<Self> {
        let handle = sys::open_dir(parent, name).map_err(|source| route.fault(source))?;
        let watched = route.spellings().map(folded).filter(|path| guard.may_deny_below(path)).collect();
        Ok(Self { handle, route, guard: Arc::clone(guard), watched, listed: AtomicBool::new(false) })
    }

    /// Its path as the caller may see it. For replies only.
    pub fn shown(&self) -> &Path {
        &self.route.shown
    }

    pub fn meta(&self) -> Result<Meta> {
        Meta::of(&self.handle).map_err(|source| self.route.fault(source))
    }

    /// Visits the entries in the disk's own order, leaving out those that are denied.
    pub fn list(&self, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> Result<()> {
        let fault = |source| self.route.fault(source);
        let anew = self.listed.swap(true, Ordering::Relaxed).then(|| sys::open_dir(&self.handle, OsStr::new(".")));
        let anew = anew.transpose().map_err(fault)?;
        let visible = |name: &OsStr, kind| match self.denying(name) {
            Some(_) => ControlFlow::Continue(()),
            None if self.check_found(&self.handle, Path::new(name)).is_err() => ControlFlow::Continue(()),
            None => visit(name, kind),
        };
        sys::list(anew.as_ref().unwrap_or(&self.handle), visible).map_err(fault)
    }

    /// Opens a directory one or more names below this one.
    pub fn open_dir(&self, beneath: &Path) -> Result<Self> {
        let (parent, name) = self.reach(beneath)?;
        Self::open(parent.as_ref().unwrap_or(&self.handle), name, self.route.join(beneath), &self.guard)
    }

    /// Opens a regular file one or more names below this directory.
    pub fn open_file(&self, beneath: &Path) -> Result<ReadFile> {
        let (parent, name) = self.reach(beneath)?;
        ReadFile::open(parent.as_ref().unwrap_or(&self.handle), name, self.route.shown.join(beneath))
    }

    /// Describes an entry itself, even if it is a link.
    pub fn meta_of(&self, beneath: &Path) -> Result<Meta> {
        let (parent, name) = self.reach(beneath)?;
        sys::stat(parent.as_ref().unwrap_or(&self.handle), name)
            .map_err(|source| self.route.join(beneath).fault(source))
    }

    pub fn location_of(&self, beneath: &Path) -> Location {
        self.route.join(beneath).location()
    }

    /// The rule that denies this very path beneath the directory, whatever the folders between do.
    fn denying(&self, beneath: &OsStr) -> Option<&str> {
        let path = |dir: &String| [dir.trim_end_matches('/'), "/", &folded(beneath)].concat();
        self.watched.iter().find_map(|dir| self.guard.denying(&path(dir)))
    }

    /// The last name of a path beneath this directory and, unless it is this one, the directory that holds it.
    fn reach<'a>(&self, beneath: &'a Path) -> Result<(Option<File>, &'a OsStr)> {
        let (parents, name) = split_beneath(beneath)?;
        if !self.watched.is_empty() {
            // Rebuilt name by name, so that `a//b` and `a/./b` are judged as `a/b`.
            let mut level = PathBuf::new();
            for name in beneath {
                level.push(name);
                if let Some(rule) = self.denying(level.as_os_str()) {
                    let path = printable_path(&self.route.shown.join(beneath));
                    return Err(Denial::Hidden { path, rule: rule.to_owned() }.into());
                }
            }
        }
        if parents.as_os_str().is_empty() {
            self.check_found(&self.handle, beneath)?;
            return Ok((None, name));
        }
        let parent =
            sys::pass_beneath(&self.handle, parents).map_err(|source| self.route.join(beneath).fault(source))?;
        self.check_found(&parent, beneath)?;
        Ok((Some(parent), name))
    }

    /// The rules that look at the disk, for a path beneath this directory whose last name is in `parent`.
    fn check_found(&self, parent: &File, beneath: &Path) -> Result<(), Denial> {
        if !self.guard.needs_a_look(beneath) {
            return Ok(());
        }
        let route = self.route.join(beneath);
        self.guard.check_found(&route, &route.shown, || Found::at(parent, beneath.file_name().unwrap_or_default()))
    }
}

/// Splits off the last name of a path that is made of plain names alone.
pub(crate) fn split_beneath(beneath: &Path) -> Result<(&Path, &OsStr)> {
    let is_plain = beneath.components().all(|part| matches!(part, Component::Normal(_)));
    let split = beneath.parent().zip(beneath.file_name()).filter(|_| is_plain);
    split.ok_or(Error::Invalid("it does not lie beneath its directory"))
}
