//! One index's folder, and the form that all its files share.
//!
//! A file is written whole under a temporary name, renamed, and never changed. It holds the lengths of three parts and
//! then the parts, cut into pages that each end in a checksum. So a reader can check the few bytes that it needs
//! without reading the rest. A checksum also covers the page's number, the file's name and the index's identity, which
//! makes a file from anywhere else look damaged. Nothing is synced: what a crash tears is damaged too, and is dropped.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

use std::{
    fs::{self, DirBuilder, File},
    io::{self, BufWriter, ErrorKind, Read, Write},
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use batas_boundary::disk::{self, Lock};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const PAGE_BYTES: usize = 1024;
const SUM_BYTES: usize = size_of::<u64>();
const PARTS: usize = 3;
const HEADER_BYTES: usize = PARTS * size_of::<u64>();
/// No file that batas writes here comes near this.
const MAX_FILE_BYTES: u64 = 128 << 20;
const LOCK: &str = "lock";
/// A younger file under a temporary name may still have its writer.
const LITTER_AGE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name {
    Segment(u64),
    Text(u64),
}

impl Name {
    fn spelled(self) -> String {
        match self {
            Self::Segment(id) => format!("{id:016x}.filters"),
            Self::Text(id) => format!("{id:016x}.text"),
        }
    }

    fn parse(spelled: &str) -> Option<Self> {
        let id = u64::from_str_radix(spelled.split_once('.')?.0, 16).ok()?;
        [Self::Segment(id), Self::Text(id)].into_iter().find(|name| name.spelled() == spelled)
    }
}

pub(super) struct Folder {
    path: PathBuf,
    identity: u64,
}

impl Folder {
    /// `all` is the folder that holds all the user's indexes.
    pub fn new(all: &Path, identity: u64) -> Self {
        Self { path: all.join(format!("{identity:016x}")), identity }
    }

    /// This index and the user's others, such as those that were made under other rules.
    pub fn with_siblings(&self) -> Vec<Self> {
        let Some(all) = self.path.parent() else { return Vec::new() };
        let identity = |entry: fs::DirEntry| u64::from_str_radix(entry.file_name().to_str()?, 16).ok();
        fs::read_dir(all).into_iter().flatten().flatten().filter_map(identity).map(|id| Self::new(all, id)).collect()
    }

    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Texts lie apart, so that each search can list the segments at little cost.
    fn texts(&self) -> PathBuf {
        self.path.join("texts")
    }

    fn path_of(&self, name: Name) -> PathBuf {
        match name {
            Name::Segment(_) => self.path.join(name.spelled()),
            Name::Text(_) => self.texts().join(name.spelled()),
        }
    }

    pub fn segment_names(&self) -> Vec<Name> {
        names_in(&self.path, |name| matches!(name, Name::Segment(_)))
    }

    pub fn text_names(&self) -> Vec<Name> {
        names_in(&self.texts(), |name| matches!(name, Name::Text(_)))
    }

    pub fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        // One by one, so that a folder of history that was removed is not made again here.
        builder.recursive(false);
        for folder in self.path.parent().into_iter().chain([&*self.path, &self.texts()]) {
            match builder.create(folder) {
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }

    /// Marks the index as in use, and keeps other processes from doing the same work. `None` if one is at it.
    pub fn lock(&self) -> io::Result<Option<File>> {
        self.create()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(false).open(self.path.join(LOCK))?;
        file.set_modified(SystemTime::now())?;
        Ok((disk::try_lock(&file) != Lock::Busy).then_some(file))
    }

    pub fn write(&self, name: Name, parts: [&[u8]; PARTS]) -> io::Result<()> {
        self.create()?;
        let header = parts.map(|part| (part.len() as u64).to_le_bytes());
        let mut content = header.as_flattened().chain(parts[0]).chain(parts[1]).chain(parts[2]);
        let mut file = BufWriter::with_capacity(64 << 10, tempfile::NamedTempFile::new_in(&self.path)?);
        let (seed, mut page) = (self.seed(name), Vec::with_capacity(PAGE_BYTES));
        for number in 0.. {
            page.clear();
            if (&mut content).take(PAGE_BYTES as u64).read_to_end(&mut page)? == 0 {
                break;
            }
            file.write_all(&page)?;
            file.write_all(&checksum(&page, seed, number))?;
        }
        file.into_inner()?.persist(self.path_of(name))?;
        Ok(())
    }

    /// Has `read` take what it needs from a file. A file that turns out to be damaged is removed.
    pub fn read<T>(&self, name: Name, read: impl FnOnce(&Stored) -> io::Result<T>) -> Option<T> {
        let outcome = Stored::open(&self.path_of(name), self.seed(name)).and_then(|stored| read(&stored));
        if outcome
            .as_ref()
            .is_err_and(|cause| matches!(cause.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof))
        {
            self.remove(name);
        }
        outcome.ok()
    }

    pub fn remove(&self, name: Name) {
        let _ = fs::remove_file(self.path_of(name));
    }

    /// Removes the files that killed writers have left.
    pub fn remove_litter(&self) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let is_own = entry.file_name().to_str().is_some_and(|name| name == LOCK || Name::parse(name).is_some());
            let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
            if !is_own && age.is_some_and(|age| age > LITTER_AGE) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn seed(&self, name: Name) -> u64 {
        xxh3_64_with_seed(name.spelled().as_bytes(), self.identity)
    }
}

fn names_in(folder: &Path, is_wanted: impl Fn(&Name) -> bool) -> Vec<Name> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut names: Vec<_> =
        files.filter_map(|file| Name::parse(file.file_name().to_str()?)).filter(is_wanted).collect();
    names.sort_unstable();
    names
}

/// Says whether the folder was there.
pub(super) fn remove_all(folder: &Path) -> io::Result<bool> {
    let remove = || match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true),
    };
    // A running server may add a file just before its folder goes.
    remove().or_else(|_| remove()).or_else(|_| remove())
}

/// A file of the index, open for reading.
pub(super) struct Stored {
    file: File,
    file_bytes: usize,
    seed: u64,
    lengths: [usize; PARTS],
}

impl Stored {
    fn open(path: &Path, seed: u64) -> io::Result<Self> {
        let file = File::open(path)?;
        let file_bytes = Some(file.metadata()?.len()).filter(|bytes| *bytes <= MAX_FILE_BYTES).ok_or_else(damaged)?;
        let mut stored = Self { file, file_bytes: file_bytes as usize, seed, lengths: [0; PARTS] };
        let header = stored.content(0..HEADER_BYTES)?;
        stored.lengths =
            std::array::from_fn(|part| u64::from_le_bytes(header.as_chunks().0[part]).min(MAX_FILE_BYTES) as usize);
        let content_bytes = HEADER_BYTES + stored.lengths.iter().sum::<usize>();
        let is_whole = content_bytes + content_bytes.div_ceil(PAGE_BYTES) * SUM_BYTES == stored.file_bytes;
        is_whole.then_some(stored).ok_or_else(damaged)
    }

    pub fn file_bytes(&self) -> usize {
        self.file_bytes
    }

    pub fn length_of(&self, part: usize) -> usize {
        self.lengths[part]
    }

    pub fn decode<T: DeserializeOwned>(&self, part: usize) -> io::Result<T> {
        postcard::from_bytes(&self.bytes(part, 0..self.lengths[part])?).map_err(|_| damaged())
    }

    pub fn bytes(&self, part: usize, range: Range<usize>) -> io::Result<Vec<u8>> {
        if range.end > self.lengths[part] {
            return Err(damaged());
        }
        let start = HEADER_BYTES + self.lengths[..part].iter().sum::<usize>();
        self.content(start + range.start..start + range.end)
    }

    /// A range of the file as it would be without its checksums.
    fn content(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        const STRIDE: usize = PAGE_BYTES + SUM_BYTES;
        let pages = range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES);
        let mut bytes = vec![0; (pages.end * STRIDE).min(self.file_bytes).saturating_sub(pages.start * STRIDE)];
        disk::read_exact_at(&self.file, (pages.start * STRIDE) as u64, &mut bytes)?;
        let mut checked = 0;
        for (number, start) in pages.zip((0..bytes.len()).step_by(STRIDE)) {
            let stored = &bytes[start..bytes.len().min(start + STRIDE)];
            let (page, sum) = stored.split_last_chunk().ok_or_else(damaged)?;
            if *sum != checksum(page, self.seed, number) {
                return Err(damaged());
            }
            let length = page.len();
            bytes.copy_within(start..start + length, checked);
            checked += length;
        }
        let skipped = range.start % PAGE_BYTES;
        if checked < skipped + range.len() {
            return Err(damaged());
        }
        bytes.truncate(skipped + range.len());
        bytes.drain(..skipped);
        Ok(bytes)
    }
}

fn checksum(page: &[u8], seed: u64, number: usize) -> [u8; SUM_BYTES] {
    xxh3_64_with_seed(page, seed.wrapping_add(number as u64)).to_le_bytes()
}

pub(super) fn damaged() -> io::Error {
    ErrorKind::InvalidData.into()
}
