//! The handle for reading a file. Nothing that could change the file ever leaves it.

use std::{
    ffi::OsStr,
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::SystemTime,
};

use crate::{
    Access, Bytes, Denial, Error, Item, Kind, Location, Meta, Policy, Result, disk, printable_path, resolve::Resolved,
    sys,
};

const ESCAPING: &str = "a member of the archive has a name that would lead out of it: one that is absolute, has `..`, or passes through a link";

impl Policy {
    /// Opens a regular file, following links that stay inside.
    pub fn open_file(&self, path: &str) -> Result<ReadFile> {
        let found = self.find(path)?;
        ReadFile::of(&found, found.route.shown.clone())
    }

    /// What is at a path, following links that stay inside, and when it was created if that is known.
    pub fn describe(&self, path: &str) -> Result<(Meta, Option<SystemTime>)> {
        let found = self.find(path)?;
        Ok((found.existing()?.clone(), found.created()))
    }

    /// Where a readable path leads, whether or not anything is there.
    pub fn locate(&self, path: &str) -> Result<Location> {
        Ok(self.find(path)?.route.location())
    }

    pub(crate) fn find(&self, path: &str) -> Result<Resolved> {
        Ok(self.find_through_archives(path, false)?.1)
    }
}

/// A regular file, open for reading.
pub struct ReadFile {
    body: Body,
    meta: Meta,
    shown: PathBuf,
    is_decompressed: bool,
}

enum Body {
    Disk(File),
    Overlay { bytes: Arc<dyn Bytes>, position: AtomicU64 },
}

impl ReadFile {
    pub(crate) fn of(found: &Resolved, shown: PathBuf) -> Result<Self> {
        match (found.existing()?.kind, &found.made) {
            (_, Some(Item::File(meta, bytes))) => {
                let body = Body::Overlay { bytes: Arc::clone(bytes), position: AtomicU64::new(0) };
                Ok(Self { body, meta: meta.clone(), shown, is_decompressed: false })
            }
            (_, Some(Item::Escaping(_))) => Err(Denial::Spelling(ESCAPING).into()),
            (Kind::File, None) => Self::open(&found.dir, found.name(), shown),
            (other, _) => Err(Error::NotAFile(printable_path(&shown), other)),
        }
    }

    pub(crate) fn open(dir: &File, name: &OsStr, shown: PathBuf) -> Result<Self> {
        let (file, meta) = open_regular(dir, name, Access::Read, &shown)?;
        Ok(Self { body: Body::Disk(file), meta, shown, is_decompressed: false })
    }

    /// A handle under the same name, for what this compressed file holds.
    #[must_use]
    pub fn decompressed_as(&self, meta: Meta, bytes: Arc<dyn Bytes>) -> Self {
        let body = Body::Overlay { bytes, position: AtomicU64::new(0) };
        Self { body, meta, shown: self.shown.clone(), is_decompressed: true }
    }

    pub fn is_decompressed(&self) -> bool {
        self.is_decompressed
    }

    /// Another handle to the same file. The two may share their position.
    pub fn duplicate(&self) -> Result<Self> {
        let body = match &self.body {
            Body::Disk(file) => Body::Disk(file.try_clone().map_err(|cause| self.fault(cause))?),
            Body::Overlay { bytes, .. } => Body::Overlay { bytes: Arc::clone(bytes), position: AtomicU64::new(0) },
        };
        Ok(Self { body, meta: self.meta.clone(), shown: self.shown.clone(), is_decompressed: self.is_decompressed })
    }

    /// As it was when opened.
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// Whether every write is sure to move [`Meta::changed`]. Never for a file that is not on the disk.
    pub fn has_reliable_change_time(&self) -> bool {
        matches!(&self.body, Body::Disk(file) if disk::Disk::of(file).keeps_change_times)
    }

    /// Its path as the caller may see it. For replies only.
    pub fn shown(&self) -> &Path {
        &self.shown
    }

    /// Fills `buffer` from an offset. On some systems this moves the position that `read` goes on from.
    pub fn read_exact_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<()> {
        match &self.body {
            Body::Disk(file) => disk::read_exact_at(file, at, buffer),
            Body::Overlay { bytes, .. } if at.saturating_add(buffer.len() as u64) <= self.meta.size => {
                bytes.read_exact_at(at, buffer)
            }
            Body::Overlay { .. } => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Names this file in the error of a failed read.
    pub fn fault(&self, source: io::Error) -> Error {
        Error::from_io(printable_path(&self.shown), source)
    }
}

impl fmt::Debug for ReadFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadFile").field("shown", &self.shown).finish_non_exhaustive()
    }
}

impl Read for &ReadFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &self.body {
            Body::Disk(file) => (&*file).read(buffer),
            Body::Overlay { bytes, position } => {
                let at = position.load(Ordering::Relaxed);
                let length = self.meta.size.saturating_sub(at).min(buffer.len() as u64);
                if length > 0 {
                    bytes.read_exact_at(at, &mut buffer[..length as usize])?;
                }
                position.store(at + length, Ordering::Relaxed);
                Ok(length as usize)
            }
        }
    }
}

impl Seek for &ReadFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &self.body {
            Body::Disk(file) => (&*file).seek(to),
            Body::Overlay { position, .. } => {
                let at = match to {
                    SeekFrom::Start(at) => Some(at),
                    SeekFrom::End(offset) => self.meta.size.checked_add_signed(offset),
                    SeekFrom::Current(offset) => position.load(Ordering::Relaxed).checked_add_signed(offset),
                };
                at.inspect(|at| position.store(*at, Ordering::Relaxed)).ok_or(io::ErrorKind::InvalidInput.into())
            }
        }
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
