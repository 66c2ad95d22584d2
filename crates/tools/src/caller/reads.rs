//! What each conversation has read, so that it does not replace what it has never seen.
//!
//! Each file that was read has a record under its real path: the state that it was in, and which of its bytes were
//! given. A whole write goes ahead only if the file is still in that state and all of it was given, or if it has only
//! been edited by the same conversation and the write keeps those edits. The files that were used longest ago are
//! forgotten first, and a file with no record is never refused.

use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::Location;
use encoding_rs::{Encoding, UTF_8};

use super::taken_back::taken_back;
use crate::{
    Context, FileState, Given, Result,
    plan::{Content, Stream},
};

const MAX_FILES: usize = 8192;
const MAX_PATH_BYTES: usize = 4096;
/// Pieces that touch are joined, so only scattered reads come near this.
const MAX_PIECES: usize = 32;
/// For the contents that edited files had when they were read: each, and all together.
pub(super) const MAX_KEPT_FILE_BYTES: u64 = 2 << 20;
pub(super) const MAX_KEPT_BYTES: u64 = 16 << 20;

#[derive(Debug, Default)]
pub(super) struct Reads {
    /// By conversation and path.
    files: BTreeMap<(u64, PathBuf), Record>,
    clock: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub location: Location,
    pub state: FileState,
    /// The bytes of this state that were given as they are, in order. None, if the file was only seen through a view.
    pub pieces: Vec<Range<u64>>,
    /// All that the file held when the caller last knew it, if the caller has edited it since.
    pub before_edits: Option<Arc<Vec<u8>>>,
    /// False for a file that the caller only knows from writing it.
    pub was_read: bool,
    /// The one that the caller last read or wrote it in.
    encoding: &'static Encoding,
    /// The hash of a whole content that the caller has sent for the file, and so knows.
    pub sent: Option<u128>,
    used_at: u64,
}

impl Record {
    fn new(location: &Location, state: FileState) -> Self {
        let location = location.with_beneath(location.beneath.clone());
        Self {
            location,
            state,
            pieces: Vec::new(),
            before_edits: None,
            was_read: false,
            encoding: UTF_8,
            sent: None,
            used_at: 0,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.pieces.first().map_or(0, |piece| if piece.start == 0 { piece.end } else { 0 }) >= self.state.size
    }

    /// Whether the file, which is in this state now, holds what it did.
    pub fn holds_for(&self, cx: &Context, now: FileState) -> bool {
        // A staged file has its hash for an inode, and gets a real one when the person applies it.
        let was_staged = || Some(self.stream(cx).ok()?.digest(cx.control).ok()?.hash? as u64 == self.state.inode);
        now == self.state || (cx.stage.is_some() && now.size == self.state.size && was_staged() == Some(true))
    }

    pub fn stream(&self, cx: &Context) -> Result<Stream<'static>> {
        Ok(Stream::rest_of(cx.policy.original_at(&self.location)?.open_file()?, 0))
    }

    fn add(&mut self, mut new: Range<u64>) {
        self.pieces.retain(|piece| {
            let is_apart = piece.end < new.start || new.end < piece.start;
            if !is_apart {
                new = new.start.min(piece.start)..new.end.max(piece.end);
            }
            is_apart
        });
        self.pieces.insert(self.pieces.partition_point(|piece| piece.start < new.start), new);
        self.pieces.truncate(MAX_PIECES);
    }
}

impl Reads {
    pub fn add(&mut self, reader: u64, Given { location, state, bytes, encoding }: Given) {
        let earlier = self.remove(reader, location.path()).filter(|record| record.state == state);
        let mut record =
            Record { was_read: true, encoding, ..earlier.unwrap_or_else(|| Record::new(&location, state)) };
        bytes.into_iter().for_each(|bytes| record.add(bytes));
        if record.is_whole() {
            record.before_edits = None;
        }
        self.clock += 1;
        self.insert(reader, Record { used_at: self.clock, ..record });
    }

    pub fn insert(&mut self, reader: u64, record: Record) {
        let path = record.location.path();
        if path.as_os_str().len() <= MAX_PATH_BYTES {
            self.files.insert((reader, path), record);
        }
        if self.files.len() > MAX_FILES {
            // A quarter goes at once, so that few reads pay for the search. Only a read guards a file, so those go last.
            let rank = |record: &Record| (record.was_read, record.used_at);
            let mut ranks: Vec<_> = self.files.values().map(rank).collect();
            let lowest_kept = *ranks.select_nth_unstable(MAX_FILES / 4).1;
            self.files.retain(|_, record| rank(record) >= lowest_kept);
        }
    }

    pub fn remove(&mut self, reader: u64, path: PathBuf) -> Option<Record> {
        self.files.remove(&(reader, path))
    }

    /// A file whose content is dropped here has to be read again before it is replaced.
    pub fn limit_kept_bytes(&mut self) {
        let mut edited: Vec<_> = self.files.values_mut().filter(|record| record.before_edits.is_some()).collect();
        edited.sort_unstable_by_key(|record| std::cmp::Reverse(record.used_at));
        let mut kept = 0;
        for record in edited {
            kept += record.before_edits.as_ref().map_or(0, |bytes| bytes.len() as u64);
            if kept > MAX_KEPT_BYTES {
                (record.before_edits, record.state) = (None, FileState::NO_FILE);
            }
        }
    }

    pub fn at_or_below<'a>(&'a self, reader: u64, top: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Record)> {
        let from_top = self.files.range((reader, top.to_owned())..);
        let below = from_top.take_while(move |((owner, path), _)| *owner == reader && path.starts_with(top));
        below.map(|((_, path), record)| (path, record))
    }
}

/// Takes note of a whole content for a file. Once a change has put it there, the caller knows the file.
pub(crate) fn note_writing(cx: &Context, location: &Location, content: &Content, encoding: &'static Encoding) {
    cx.caller.with_reads(|reads, reader| {
        let record = reads.remove(reader, location.path()).unwrap_or_else(|| Record::new(location, FileState::NO_FILE));
        reads.clock += 1;
        reads.insert(reader, Record { sent: content.hash, encoding, used_at: reads.clock, ..record });
    });
}

/// For a file that was read: the encoding that the caller last named for it, unless that is UTF-8.
pub(crate) fn known_encoding(cx: &Context, location: &Location) -> Option<&'static Encoding> {
    let encoding = cx.caller.with_reads(|reads, reader| {
        reads.files.get(&(reader, location.path())).filter(|record| record.was_read).map(|record| record.encoding)
    });
    encoding.filter(|encoding| *encoding != UTF_8)
}

/// How well a caller who replaces a file knows it.
pub(crate) enum Acquaintance {
    Full,
    NeverRead,
    /// It was read, but the new content was made without some of it. The text goes on from the file's name.
    Misleading(String),
}

/// `location` is where the file was before this call, and `new` what it is to hold.
pub(crate) fn acquaintance(cx: &Context, location: &Location, new: &[u8]) -> Result<Acquaintance> {
    let record = cx.caller.with_reads(|reads, reader| reads.files.get(&(reader, location.path())).cloned());
    let Some(record) = record else { return Ok(Acquaintance::NeverRead) };
    let Some(state) = FileState::at(cx.policy, &record.location) else { return Ok(Acquaintance::NeverRead) };
    let problem = match &record.before_edits {
        _ if !record.holds_for(cx, state) => "has changed since you read it. Read it again, or use edit_file".into(),
        Some(as_read) if state.size <= 2 * MAX_KEPT_FILE_BYTES => {
            let Some(line) = taken_back(as_read, &record.stream(cx)?.to_vec(cx.control)?, new) else {
                return Ok(Acquaintance::Full);
            };
            format!(
                "was edited since you read it, and this text would take back the edit near line {line}. Read it \
                 again, or use edit_file"
            )
        }
        _ if record.is_whole() => return Ok(Acquaintance::Full),
        _ if record.pieces.is_empty() => "was not read as it now is on disk, but in a view, in part or in the wrong \
                                          encoding. Use edit_file, or read all of it with view: \"raw\""
            .into(),
        _ => "was read only in part, so the rest would be lost. Use edit_file, or read the rest".into(),
    };
    Ok(if record.was_read { Acquaintance::Misleading(problem) } else { Acquaintance::NeverRead })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(number: u64, bytes: Range<u64>) -> Given {
        let location = Location::new("/top".into(), number.to_string().into());
        Given {
            location,
            state: FileState { inode: number, size: 30, ..FileState::NO_FILE },
            bytes: Some(bytes),
            encoding: UTF_8,
        }
    }

    fn record(reads: &Reads, reader: u64, number: u64) -> Option<&Record> {
        reads.files.get(&(reader, Path::new("/top").join(number.to_string())))
    }

    #[test]
    fn pieces_add_up_in_any_order_but_not_across_a_gap_or_between_conversations() {
        let mut reads = Reads::default();
        for (reader, piece) in [(0, 20..30), (0, 0..10), (0, 11..20), (0, 5..8), (7, 10..11)] {
            reads.add(reader, given(1, piece));
            assert!(!record(&reads, 0, 1).unwrap().is_whole());
        }
        reads.add(0, given(1, 10..11));
        assert!(record(&reads, 0, 1).unwrap().is_whole());
    }

    #[test]
    fn the_oldest_reads_are_forgotten() {
        let mut reads = Reads::default();
        (0..20_000).for_each(|number| reads.add(0, given(number, 0..1)));
        assert!(reads.files.len() <= MAX_FILES);
        assert!(record(&reads, 0, 14_000).is_some() && record(&reads, 0, 0).is_none());
    }
}
