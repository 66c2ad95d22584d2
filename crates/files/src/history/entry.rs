//! One change's file: a header, the intent, saved contents, the steps and, until it is finished, the script.

use std::{
    fs::File,
    io,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use batas_boundary::disk::{self, read_exact_at, write_all_at};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Format, bytes_of,
    format1::{Action, OldIntent},
    record::{Intent, Script},
    steps::StoredStep,
    store, words,
};
use crate::plan::Plan;

const MAGIC_1: u64 = u64::from_le_bytes(*b"batas-1\n");
const MAGIC_2: u64 = u64::from_le_bytes(*b"batas-2\n");
pub(super) const HEADER_BYTES: u64 = 14 * 8;
/// The next two lie at the same offsets in both formats.
const UNDONE_BY_AT: u64 = 8;
const FLAGS_AT: u64 = 16;
const INTERRUPTED: u64 = 1;
const SHELVES: u64 = 2;
/// Clocks of two machines that share a folder differ by less than this.
const CLOCK_SLACK: Duration = Duration::from_secs(60 * 60);

/// The offset, length and checksum of a record.
pub(super) type Span = [u64; 3];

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
    pub(super) undone_by: u64,
    /// Whether a kill or a failure left only a part of the change made.
    pub is_interrupted: bool,
    /// Whether it moved something onto the shelf.
    pub shelves: bool,
    pub phase: Phase,
    /// The cap of the server that made it; 0 in the first format.
    pub cap: u64,
    pub(super) steps: Span,
    pub(super) script: Span,
    pub(super) intent: Span,
}

impl Header {
    pub(super) fn read(file: &File, format: Format) -> io::Result<Self> {
        let mut bytes = [0; HEADER_BYTES as usize];
        read_exact_at(file, 0, &mut bytes[..if format == Format::One { 72 } else { HEADER_BYTES as usize }])?;
        let [magic, undone_by, flags, rest @ ..] = words::<14>(&bytes);
        let span = |at: usize| [rest[at], rest[at + 1], rest[at + 2]];
        let header = Self { undone_by, is_interrupted: flags & INTERRUPTED != 0, ..Self::default() };
        match (format, magic) {
            (Format::One, MAGIC_1) => Ok(Self { steps: span(0), intent: span(3), ..header }),
            (Format::Two, MAGIC_2) => {
                let phases = [Phase::Preparing, Phase::First, Phase::Second, Phase::Made];
                let phase = *phases.get(rest[0] as usize).ok_or_else(damaged)?;
                let (steps, script, intent) = (span(2), span(5), span(8));
                Ok(Self { shelves: flags & SHELVES != 0, phase, cap: rest[1], steps, script, intent, ..header })
            }
            _ => Err(damaged()),
        }
    }

    /// One small write, which a kill cannot tear. Of the first format only the flags ever change.
    pub(super) fn write(&self, file: &File, format: Format) -> io::Result<()> {
        let flags = u64::from(self.is_interrupted) * INTERRUPTED + u64::from(self.shelves) * SHELVES;
        if format == Format::One {
            return write_all_at(file, FLAGS_AT, &flags.to_le_bytes());
        }
        let start = [MAGIC_2, self.undone_by, flags, self.phase as u64, self.cap];
        write_all_at(file, 0, &bytes_of(&[&start[..], &self.steps, &self.script, &self.intent].concat()))
    }
}

pub struct Entry {
    pub id: u64,
    pub header: Header,
    pub intent: Intent,
    pub(super) format: Format,
    pub(super) path: Arc<Path>,
    /// Its modification time, by which it ages.
    dated: SystemTime,
}

impl Entry {
    pub(super) fn read(id: u64, format: Format, path: Arc<Path>, file: &File) -> io::Result<Self> {
        let (header, found) = (Header::read(file, format)?, file.metadata()?);
        let spans = [header.intent, header.steps];
        if header.phase == Phase::Made && spans.iter().any(|[at, length, _]| at.saturating_add(*length) > found.len()) {
            return Err(damaged());
        }
        let intent = match format {
            Format::One => decode::<OldIntent>(file, header.intent)?.into_intent(id),
            Format::Two => decode(file, header.intent)?,
        };
        Ok(Self { id, header, intent, format, path, dated: found.modified()? })
    }

    pub fn plan(&self) -> io::Result<Plan> {
        self.plan_in(&File::open(&self.path)?)
    }

    /// Whether it wrote into files rather than replace them.
    pub fn was_in_place(&self) -> bool {
        let action = || File::open(&self.path).and_then(|file| decode::<Action>(&file, self.header.steps));
        self.intent.in_place || (self.format == Format::One && action().is_ok_and(|action| action.was_in_place()))
    }

    pub fn is_dated_in_the_future(&self) -> bool {
        age(self.dated).is_none()
    }

    pub(super) fn plan_in(&self, file: &File) -> io::Result<Plan> {
        let plan = match self.format {
            Format::One => decode::<Action>(file, self.header.steps)?.plan(&self.intent, &self.path),
            Format::Two => {
                let stored: Vec<StoredStep> = decode(file, self.header.steps)?;
                let steps: Option<_> = stored.into_iter().map(|step| step.into_step(&self.path)).collect();
                steps.map(|steps| store::with_present_shelf(Plan { steps }, &self.path))
            }
        };
        plan.ok_or_else(damaged)
    }

    pub(super) fn script_in(&self, file: &File) -> io::Result<Script> {
        match self.format {
            Format::One => decode::<Action>(file, self.header.steps)?.script(&self.intent).ok_or_else(damaged),
            Format::Two => decode(file, self.header.script),
        }
    }

    /// Notes the undo that takes it back, or with 0 that it stands again.
    pub(super) fn mark_undone(&self, by: u64, syncs: bool) -> io::Result<()> {
        let file = super::private_file().open(&self.path)?;
        write_all_at(&file, UNDONE_BY_AT, &by.to_le_bytes())?;
        file.set_modified(self.dated)?;
        if syncs { disk::sync_data(&file) } else { Ok(()) }
    }
}

/// `None` for a time that is clearly still to come.
pub(super) fn age(dated: SystemTime) -> Option<Duration> {
    dated.elapsed().map_or_else(|ahead| (ahead.duration() < CLOCK_SLACK).then_some(Duration::ZERO), Some)
}

/// A record's bytes, and their span if they are put at `at`.
pub(super) fn encode(record: &impl Serialize, at: u64) -> (Vec<u8>, Span) {
    let bytes = postcard::to_allocvec(record).expect("records hold plain data");
    let span = [at, bytes.len() as u64, xxh3_64(&bytes)];
    (bytes, span)
}

fn decode<T: DeserializeOwned>(file: &File, [at, length, checksum]: Span) -> io::Result<T> {
    // A damaged length must not become an allocation.
    if length > 1 << 16 && at.saturating_add(length) > file.metadata()?.len() {
        return Err(damaged());
    }
    let mut bytes = vec![0; length as usize];
    read_exact_at(file, at, &mut bytes).map_err(|_| damaged())?;
    postcard::from_bytes(&bytes).ok().filter(|_| xxh3_64(&bytes) == checksum).ok_or_else(damaged)
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the entry is damaged")
}

pub(super) fn is_damage(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof)
}
