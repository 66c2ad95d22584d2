//! The counters that spare each change a look at all the others, and the lock on them.
//!
//! There are two files. The first format's ledger hands out the ids and is the lock, so that programs of both formats
//! can share a state folder. The second format's has the totals of its own entries. Neither is ever synced: whenever
//! one is in doubt, both are counted anew from the entries.

use std::{
    fs::{self, File},
    io::{self, Read},
    ops::Range,
    path::PathBuf,
};

use batas_boundary::disk::{read_exact_at, write_all_at};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    ENTRIES, Format, PENDING, Store, bytes_of,
    entry::Header,
    private_file,
    record::{Intent, Name, Time},
    words,
};

const BLOCK: u64 = 4096;
const MAX_DIRECTORIES: usize = 256;

pub struct Ledger<'a> {
    pub(super) store: &'a Store,
    files: [File; 2],
    next: u64,
    /// The first format's oldest id, and what its entries take.
    pub(super) old_oldest: u64,
    pub(super) old_bytes: u64,
    pub totals: Totals,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    is_changing: bool,
    /// No entry of the second format has a lower id.
    pub(super) oldest: u64,
    /// What the entries take, by the cap that they were made under.
    by_cap: Vec<(u64, u64)>,
    /// The newest undo that left a part of its selection standing.
    pub last_partial_undo: u64,
    /// Over HTTP, the user's job and the time of its last change. Any replica may serve the next one.
    pub(super) job: Option<(u64, Time)>,
    /// The allowed directories that changes were made in, the latest last.
    directories: Vec<Name>,
}

impl<'a> Ledger<'a> {
    pub fn open_file(store: &Store, format: Format) -> io::Result<File> {
        private_file().create(true).open(store.folder(format).join("ledger"))
    }

    pub fn lock(store: &'a Store) -> io::Result<Self> {
        let files = [Self::open_file(store, Format::One)?, Self::open_file(store, Format::Two)?];
        files[0].lock()?;
        let mut stored = [0; 40];
        let is_whole = read_exact_at(&files[0], 0, &mut stored).is_ok();
        let [old_oldest, next, old_bytes, is_changing, checksum] = words(&stored);
        let is_valid = is_whole && checksum == xxh3_64(&stored[..32]);
        let totals = read_totals(&files[1]).filter(|totals| !totals.is_changing);
        let is_taken = |format| store.path(format, ENTRIES, next).exists();
        let is_in_doubt = !is_valid || is_changing != 0 || totals.is_none() || Format::ALL.into_iter().any(is_taken);
        let next = if is_valid { next } else { 1 };
        let mut ledger = Self { store, files, next, old_oldest, old_bytes, totals: totals.unwrap_or_default() };
        if is_in_doubt {
            ledger.recount()?;
        }
        Ok(ledger)
    }

    /// The ids that may have an entry.
    pub fn ids(&self) -> Range<u64> {
        if self.old_bytes > 0 {
            self.totals.oldest.min(self.old_oldest)..self.next
        } else {
            self.totals.oldest..self.next
        }
    }

    /// What counts against a cap: all but the entries of servers that were given a larger one.
    pub fn used(&self, cap: u64) -> u64 {
        let within = self.totals.by_cap.iter().filter(|(own, _)| *own <= cap);
        self.old_bytes + within.map(|(_, bytes)| bytes).sum::<u64>()
    }

    pub fn directories(&self) -> Vec<PathBuf> {
        self.totals.directories.iter().map(Name::path).collect()
    }

    /// Takes the next id, and creates its locked file among the pending.
    pub fn begin(&mut self) -> io::Result<(u64, File)> {
        loop {
            let id = self.next;
            self.next += 1;
            self.write_ids(false)?;
            match private_file().create_new(true).open(self.store.path(Format::Two, PENDING, id)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.and_then(|file| batas_boundary::disk::lock(&file).map(|()| (id, file))),
            }
        }
    }

    /// Moves a pending file among the entries.
    pub fn admit(&mut self, format: Format, id: u64, length: u64, cap: u64, intent: &Intent) -> io::Result<()> {
        self.write_totals(true)?;
        fs::rename(self.store.path(format, PENDING, id), self.store.path(format, ENTRIES, id))?;
        if format == Format::One || id >= self.next {
            return self.recount();
        }
        self.totals.oldest = self.totals.oldest.min(id);
        *self.bytes_under(cap) += cost(length);
        self.note(id, intent);
        self.write_totals(false)
    }

    /// Removes entries, each given with its format and cap.
    pub(super) fn remove(&mut self, entries: impl IntoIterator<Item = (Format, u64, u64)>) -> io::Result<()> {
        self.write_ids(true)?;
        for (format, id, cap) in entries {
            let path = self.store.path(format, ENTRIES, id);
            let length = fs::metadata(&path)?.len();
            fs::remove_file(path)?;
            let bytes = if format == Format::One { &mut self.old_bytes } else { self.bytes_under(cap) };
            *bytes = bytes.saturating_sub(cost(length));
        }
        self.write_totals(false)?;
        self.write_ids(false)
    }

    pub(super) fn recount(&mut self) -> io::Result<()> {
        let store = self.store;
        let [old, new] = [store.ids_in(Format::One, ENTRIES)?, store.ids_in(Format::Two, ENTRIES)?];
        let pending = store.pending_ids()?.into_iter().map(|(_, id)| id);
        let newest = old.last().into_iter().chain(new.last()).copied().chain(pending).max();
        self.next = self.next.max(newest.map_or(1, |id| id.saturating_add(1)));
        (self.old_oldest, self.old_bytes) = (old.first().copied().unwrap_or(self.next), 0);
        for id in old {
            self.old_bytes += cost(fs::metadata(store.path(Format::One, ENTRIES, id))?.len());
        }
        let oldest = new.first().copied().unwrap_or(self.next);
        self.totals = Totals { oldest, job: self.totals.job, ..Totals::default() };
        for id in new {
            let file = File::open(store.path(Format::Two, ENTRIES, id))?;
            let cap = Header::read(&file, Format::Two).map_or(0, |header| header.cap);
            *self.bytes_under(cap) += cost(file.metadata()?.len());
            store.entry(id).into_iter().flatten().for_each(|entry| self.note(id, &entry.intent));
        }
        self.write_totals(false)?;
        self.write_ids(false)
    }

    pub(super) fn write_totals(&mut self, is_changing: bool) -> io::Result<()> {
        self.totals.is_changing = is_changing;
        let record = postcard::to_allocvec(&self.totals).expect("totals are plain data");
        write_all_at(&self.files[1], 0, &[bytes_of(&[record.len() as u64, xxh3_64(&record)]), record].concat())
    }

    fn write_ids(&self, is_changing: bool) -> io::Result<()> {
        let mut bytes = bytes_of(&[self.old_oldest, self.next, self.old_bytes, is_changing.into()]);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        write_all_at(&self.files[0], 0, &bytes)
    }

    fn note(&mut self, id: u64, intent: &Intent) {
        if intent.undoing.as_ref().is_some_and(|undoing| undoing.is_partial) {
            self.totals.last_partial_undo = self.totals.last_partial_undo.max(id);
        }
        let known = &mut self.totals.directories;
        for places in intent.places.chunk_by(|a, b| a.0.directory == b.0.directory) {
            let directory = Name::of(&places[0].0.directory);
            known.retain(|other| *other != directory);
            known.push(directory);
        }
        known.drain(..known.len().saturating_sub(MAX_DIRECTORIES));
    }

    fn bytes_under(&mut self, cap: u64) -> &mut u64 {
        let by_cap = &mut self.totals.by_cap;
        let index = by_cap.iter().position(|(own, _)| *own == cap).unwrap_or_else(|| {
            by_cap.push((cap, 0));
            by_cap.len() - 1
        });
        &mut by_cap[index].1
    }
}

fn read_totals(mut file: &File) -> Option<Totals> {
    let mut bytes = Vec::with_capacity(1024);
    file.read_to_end(&mut bytes).ok()?;
    let [length, checksum] = words(&bytes);
    let record = bytes.get(16..)?.get(..usize::try_from(length).ok()?).filter(|record| xxh3_64(record) == checksum)?;
    postcard::from_bytes(record).ok()
}

/// What a file of this length takes on most disks.
pub fn cost(length: u64) -> u64 {
    length.div_ceil(BLOCK).saturating_mul(BLOCK)
}
