//! One change's file: a header, the intent, the steps and, until it is finished, the script.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use batas_boundary::disk::{self, read_exact_at, write_all_at};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    folder::with_present_shelf,
    record::{Intent, Script},
    steps::StoredStep,
};
use crate::{
    own_files::{bytes_of, private_file, words},
    plan::Plan,
    store::{self, Store},
};

const MAGIC: u64 = u64::from_le_bytes(*b"batas-3\n");
pub(super) const HEADER_BYTES: u64 = 15 * 8;
const LAST_UNDO_AT: u64 = 8;
const STORED_BYTES_AT: u64 = 40;
const STEPS_AT: u64 = 48;
const INTERRUPTED: u64 = 1;
const SHELVES: u64 = 2;
/// A shorter record would take no fewer blocks of the disk for being compressed.
const LEAST_COMPRESSED_BYTES: usize = 2048;
/// Clocks of two machines that share a folder differ by less than this.
const CLOCK_SLACK: Duration = Duration::from_secs(60 * 60);

/// The offset, length and checksum of a record.
pub type Span = [u64; 3];

/// How far a change has come. The script's calls are in two rounds, since a name may be freed and then taken again,
/// and the disk alone could not tell which of the two it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Nothing of the user's is changed: only temporary files may exist.
    #[default]
    Preparing,
    First,
    Second,
    Made,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    /// The newest undo of all of it, or 0.
    pub last_undo: u64,
    /// Whether a kill or a failure left only a part of the change made.
    pub is_interrupted: bool,
    /// Whether it moved something onto the shelf.
    pub shelves: bool,
    pub phase: Phase,
    /// The cap of the server that made it.
    pub cap: u64,
    /// Its share of the store: the chunks that it added or, after a sweep, those that no newer entry has.
    pub stored_bytes: u64,
    pub steps: Span,
    pub script: Span,
    pub intent: Span,
}

impl Header {
    /// Without the spans. These four words begin the header of each format.
    pub fn starting([last_undo, flags, phase, cap]: [u64; 4]) -> io::Result<Self> {
        let phases = [Phase::Preparing, Phase::First, Phase::Second, Phase::Made];
        let phase = *phases.get(phase as usize).ok_or_else(damaged)?;
        let (is_interrupted, shelves) = (flags & INTERRUPTED != 0, flags & SHELVES != 0);
        Ok(Self { last_undo, is_interrupted, shelves, phase, cap, ..Self::default() })
    }

    pub(super) fn read(file: &File) -> io::Result<Self> {
        let mut bytes = [0; HEADER_BYTES as usize];
        read_exact_at(file, 0, &mut bytes)?;
        let [MAGIC, last_undo, flags, phase, cap, stored_bytes, spans @ ..] = words::<15>(&bytes) else {
            return Err(damaged());
        };
        let [steps, script, intent] = std::array::from_fn(|index| spans.as_chunks().0[index]);
        Ok(Self { stored_bytes, steps, script, intent, ..Self::starting([last_undo, flags, phase, cap])? })
    }

    /// One small write, which a kill cannot tear.
    pub(super) fn write(&self, file: &File) -> io::Result<()> {
        let flags = u64::from(self.is_interrupted) * INTERRUPTED + u64::from(self.shelves) * SHELVES;
        let start = [MAGIC, self.last_undo, flags, self.phase as u64, self.cap, self.stored_bytes];
        write_all_at(file, 0, &bytes_of(&[&start[..], &self.steps, &self.script, &self.intent].concat()))
    }
}

/// A change in history or in the stage.
pub struct Entry {
    pub id: u64,
    pub header: Header,
    pub intent: Intent,
    steps: Steps,
    /// Its file's modification time, by which it ages.
    dated: SystemTime,
}

enum Steps {
    InFile(PathBuf, Store),
    InMemory(Arc<dyn AsRef<Plan> + Send + Sync>),
}

impl Entry {
    pub fn in_memory(id: u64, header: Header, intent: Intent, plan: Arc<dyn AsRef<Plan> + Send + Sync>) -> Self {
        Self { id, header, dated: intent.time.into(), intent, steps: Steps::InMemory(plan) }
    }

    pub(super) fn read(id: u64, path: PathBuf, file: &File, store: &Store) -> io::Result<Self> {
        let (header, found) = (Header::read(file)?, file.metadata()?);
        let spans = [header.intent, header.steps];
        if header.phase == Phase::Made && spans.iter().any(|[at, length, _]| at.saturating_add(*length) > found.len()) {
            return Err(damaged());
        }
        let (intent, steps) = (decode(file, header.intent)?, Steps::InFile(path, store.clone()));
        Ok(Self { id, header, intent, steps, dated: found.modified()? })
    }

    pub fn plan(&self) -> io::Result<Plan> {
        match &self.steps {
            Steps::InFile(path, store) => read_plan(&File::open(path)?, path, &self.header, store),
            Steps::InMemory(plan) => Ok((**plan).as_ref().clone()),
        }
    }

    /// Its plan, if that can be had without a read.
    pub fn plan_at_hand(&self) -> Option<&Plan> {
        if let Steps::InMemory(plan) = &self.steps { Some((**plan).as_ref()) } else { None }
    }

    pub fn is_dated_in_the_future(&self) -> bool {
        age(self.dated).is_none()
    }

    pub(super) fn mark_undone(&self, by: u64, syncs: bool) -> io::Result<()> {
        self.set_words(LAST_UNDO_AT, &[by], syncs)
    }

    pub(super) fn set_stored_bytes(&self, bytes: u64) -> io::Result<()> {
        self.set_words(STORED_BYTES_AT, &[bytes], false)
    }

    pub(super) fn set_steps(&self, span: Span) -> io::Result<()> {
        self.set_words(STEPS_AT, &span, true)
    }

    fn set_words(&self, at: u64, words: &[u64], syncs: bool) -> io::Result<()> {
        let Steps::InFile(path, _) = &self.steps else { return Ok(()) };
        let file = private_file().open(path)?;
        write_all_at(&file, at, &bytes_of(words))?;
        file.set_modified(self.dated)?;
        if syncs { disk::sync_data(&file) } else { Ok(()) }
    }
}

pub(super) fn read_plan(file: &File, path: &Path, header: &Header, store: &Store) -> io::Result<Plan> {
    let stored: Vec<StoredStep> = decode(file, header.steps)?;
    let steps = stored.into_iter().map(|step| step.into_step(store)).collect::<Option<_>>().ok_or_else(damaged)?;
    Ok(with_present_shelf(Plan { steps }, path))
}

pub(super) fn read_script(file: &File, header: &Header) -> io::Result<Script> {
    decode(file, header.script)
}

/// `None` for a time that is clearly still to come.
pub(super) fn age(dated: SystemTime) -> Option<Duration> {
    dated.elapsed().map_or_else(|ahead| (ahead.duration() < CLOCK_SLACK).then_some(Duration::ZERO), Some)
}

/// A record's bytes, and their span if they are put at `at`. They start with the length that they have once
/// decompressed, or with 0 if they are not compressed.
pub(super) fn encode(record: &impl Serialize, at: u64) -> io::Result<(Vec<u8>, Span)> {
    let mut bytes = postcard::to_extend(record, vec![0; 8]).expect("records hold plain data");
    if bytes.len() >= LEAST_COMPRESSED_BYTES {
        bytes = [bytes_of(&[bytes.len() as u64 - 8]), zstd::bulk::compress(&bytes[8..], store::LEVEL)?].concat();
    }
    let span = [at, bytes.len() as u64, xxh3_64(&bytes)];
    Ok((bytes, span))
}

fn decode<T: DeserializeOwned>(file: &File, span: Span) -> io::Result<T> {
    let bytes = read_record(file, span)?;
    let (length, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
    match u64::from_le_bytes(*length) {
        0 => postcard::from_bytes(rest),
        length => postcard::from_bytes(&zstd::bulk::decompress(rest, length as usize).map_err(|_| damaged())?),
    }
    .map_err(|_| damaged())
}

pub fn read_record(file: &File, [at, length, checksum]: Span) -> io::Result<Vec<u8>> {
    // A damaged length must not become an allocation.
    if at > u64::MAX / 4 || (length > 1 << 16 && at.saturating_add(length) > file.metadata()?.len()) {
        return Err(damaged());
    }
    let mut bytes = vec![0; length as usize];
    read_exact_at(file, at, &mut bytes)?;
    if xxh3_64(&bytes) == checksum { Ok(bytes) } else { Err(damaged()) }
}

pub fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the entry is damaged")
}
