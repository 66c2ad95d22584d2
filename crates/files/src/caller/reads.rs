//! What one connection has read, so that it does not replace what it has never seen.
//!
//! Each file that was read has a record under its real path: the state that it was in, and which of its bytes were
//! given. A change of the connection's own carries a record along, to the file's new state and new name, but only if the
//! record was current before: an edit does not tell the caller what somebody else wrote. The files that were read longest
//! ago are forgotten first, and a file with no record is never refused.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    path::{Path, PathBuf},
    time::SystemTime,
};

use batas_boundary::{Location, Meta, ReadFile, printable_path};

use crate::{
    Context, Error, Result,
    plan::{Content, Plan, Stream, carried},
};

const MAX_FILES: usize = 4096;
const MAX_PATH_BYTES: usize = 4096;
/// Pieces that touch are joined, so only scattered reads come near this.
const MAX_PIECES: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Reads {
    files: BTreeMap<PathBuf, Record>,
    clock: u64,
}

#[derive(Clone, Debug)]
struct Record {
    location: Location,
    state: State,
    /// The bytes that were given as they are, in order. None, if the file was only seen through a view.
    pieces: Vec<Range<u64>>,
    /// The hash of a whole content that the caller has sent for the file, and so knows.
    sent: Option<u128>,
    read_at: u64,
}

/// Unlike a `version`, this outlasts a rename or a change of mode, which leave the content alone.
#[derive(Clone, Copy, Debug, PartialEq)]
struct State {
    inode: u64,
    size: u64,
    modified: SystemTime,
}

impl State {
    fn of(meta: &Meta) -> Self {
        Self { inode: meta.lasting_inode(), size: meta.size, modified: meta.modified }
    }

    fn at(cx: &Context, location: &Location) -> Option<Self> {
        cx.policy.original_at(location).ok()?.meta().map(Self::of)
    }
}

impl Record {
    fn is_whole(&self) -> bool {
        self.state.size == 0
            || self.pieces.first().is_some_and(|piece| piece.start == 0 && piece.end >= self.state.size)
    }

    /// Whether the file, which is in this state now, holds what it did.
    fn holds_for(&self, cx: &Context, now: State) -> bool {
        // A staged file has its hash for an inode, and gets a real one when the person applies it.
        let was_staged = || {
            let file = cx.policy.original_at(&self.location).ok()?.open_file().ok()?;
            Some(Stream::rest_of(file, 0).digest(cx.control).ok()?.hash? as u64 == self.state.inode)
        };
        now == self.state || (cx.stage.is_some() && now.size == self.state.size && was_staged() == Some(true))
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
    fn insert(&mut self, record: Record) {
        let path = record.location.path();
        if path.as_os_str().len() <= MAX_PATH_BYTES {
            self.files.insert(path, record);
        }
        if self.files.len() > MAX_FILES {
            // A quarter goes at once, so that few reads pay for the search.
            let mut times: Vec<_> = self.files.values().map(|record| record.read_at).collect();
            let oldest_kept = *times.select_nth_unstable(MAX_FILES / 4).1;
            self.files.retain(|_, record| record.read_at >= oldest_kept);
        }
    }

    fn at_or_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Record)> {
        let from_top = self.files.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
        from_top.take_while(move |(path, _)| path.starts_with(top))
    }
}

/// Takes note that the caller is given these bytes of a file or, with `None`, something that is made from it.
pub(crate) fn note_read(cx: &Context, file: &ReadFile, bytes: Option<Range<u64>>) {
    let location = cx.caller.with_reads(|_| ()).and_then(|()| cx.policy.locate(&printable_path(file.shown())).ok());
    let Some(location) = location else { return };
    let state = State::of(file.meta());
    cx.caller.with_reads(|reads| {
        let earlier = reads.files.remove(&location.path()).filter(|record| record.state == state);
        let pieces = earlier.map(|record| record.pieces).unwrap_or_default();
        reads.clock += 1;
        let location = location.with_beneath(location.beneath.clone());
        let mut record = Record { location, state, pieces, sent: None, read_at: reads.clock };
        bytes.into_iter().for_each(|bytes| record.add(bytes));
        reads.insert(record);
    });
}

/// Takes note of a whole content for a file. Once a change has put it there, the caller knows the file again.
pub(crate) fn note_writing(cx: &Context, location: &Location, content: &Content) {
    cx.caller.with_reads(|reads| reads.files.get_mut(&location.path()).map(|record| record.sent = content.hash));
}

/// Refuses if the caller has read the file that was at `location` before this call, but does not know all that it holds.
pub(crate) fn check_replaceable(cx: &Context, location: &Location, shown: &str) -> Result<()> {
    let Some(record) = cx.caller.with_reads(|reads| reads.files.get(&location.path()).cloned()).flatten() else {
        return Ok(());
    };
    let problem = match State::at(cx, &record.location) {
        Some(state) if !record.holds_for(cx, state) => "has changed since you read it. Read it again, or use edit_file",
        Some(_) if record.is_whole() => return Ok(()),
        Some(_) if record.pieces.is_empty() => {
            "was not read as it now is on disk, but in a view, in part or in the wrong encoding. Use edit_file, or \
             read all of it with view: \"raw\""
        }
        Some(_) => "was read only in part, so the rest would be lost. Use edit_file, or read the rest",
        None => return Ok(()),
    };
    Err(Error::refused(format!("{shown} {problem}. Nothing was written. overwrite: true replaces it anyway.")))
}

/// What becomes of the records when a change of the caller's own is made.
#[derive(Default)]
pub(crate) struct OwnChange {
    /// The paths whose records end.
    ended: Vec<PathBuf>,
    carried: Vec<Carried>,
}

struct Carried {
    record: Record,
    to: Location,
    /// The caller sent all that the file will hold.
    is_sent: bool,
    is_current: bool,
}

impl OwnChange {
    /// To be called before the plan is carried out.
    pub fn of(cx: &Context, plan: &Plan) -> Self {
        let mut change = Self::default();
        cx.caller.with_reads(|reads| {
            // A file in a moved folder may have a step of its own, which knows better where it goes.
            let mut fates = BTreeMap::new();
            let mut steps: Vec<_> = plan.steps.iter().map(|step| (step.place().path(), step)).collect();
            steps.retain(|(top, _)| reads.at_or_below(top).next().is_some());
            steps.sort_by_key(|(top, step)| (top.iter().count(), step.from.is_none()));
            for (top, step) in &steps {
                for (path, record) in reads.at_or_below(top) {
                    let is_sent = record.sent.is_some() && record.sent == step.new_content().and_then(|new| new.hash);
                    let to = step.to.as_ref().filter(|_| step.from.is_some() || is_sent);
                    let fate = to.map(|to| (record.clone(), carried(path, top, to), is_sent));
                    if step.from.is_some() || is_sent || !fates.contains_key(path) {
                        fates.insert(path.clone(), fate);
                    }
                }
            }
            for arrival in plan.steps.iter().filter_map(|step| step.arrives()) {
                change.ended.extend(reads.at_or_below(&arrival.path()).map(|(path, _)| path.clone()));
            }
            for (path, fate) in fates {
                change.ended.push(path);
                change.carried.extend(fate.map(|(record, to, is_sent)| Carried {
                    record,
                    to,
                    is_sent,
                    is_current: false,
                }));
            }
        });
        change.compared_with_disk(cx)
    }

    pub(super) fn to_any_file(cx: &Context) -> Self {
        let stays = |record: &Record| Carried {
            record: record.clone(),
            to: record.location.clone(),
            is_sent: false,
            is_current: false,
        };
        let carried = cx.caller.with_reads(|reads| reads.files.values().map(stays).collect()).unwrap_or_default();
        Self { ended: Vec::new(), carried }.compared_with_disk(cx)
    }

    /// The disk is never asked while the records are locked, since it may stall.
    fn compared_with_disk(mut self, cx: &Context) -> Self {
        for Carried { record, is_current, .. } in &mut self.carried {
            *is_current = State::at(cx, &record.location).is_some_and(|now| record.holds_for(cx, now));
        }
        self
    }

    pub fn made(self, cx: &Context) {
        let staged = (!self.carried.is_empty()).then(|| crate::commands::view_afterwards(cx)).flatten();
        let cx = &Context { policy: staged.as_ref().unwrap_or(cx.policy), ..*cx };
        let renew = |Carried { mut record, to, is_sent, is_current }| {
            if let Some(state) = State::at(cx, &to).filter(|state| is_sent || (is_current && *state != record.state)) {
                // The offsets of a part do not outlast a change.
                let is_whole = is_sent || record.is_whole();
                record.pieces = is_whole.then_some(0..state.size).into_iter().collect();
                record.state = state;
            }
            Record { location: to.with_beneath(to.beneath.clone()), sent: None, ..record }
        };
        let records: Vec<_> = self.carried.into_iter().map(renew).collect();
        cx.caller.with_reads(|reads| {
            self.ended.iter().for_each(|path| drop(reads.files.remove(path)));
            records.into_iter().for_each(|record| reads.insert(record));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(number: u64) -> Record {
        let location = Location::new("/top".into(), number.to_string().into());
        let state = State { inode: number, size: 30, modified: SystemTime::UNIX_EPOCH };
        Record { location, state, pieces: Vec::new(), sent: None, read_at: number }
    }

    #[test]
    fn pieces_add_up_in_any_order_but_not_across_a_gap() {
        let mut record = record(1);
        for piece in [20..30, 0..10, 11..20, 5..8] {
            record.add(piece);
            assert!(!record.is_whole());
        }
        record.add(10..11);
        assert!(record.is_whole());
    }

    #[test]
    fn the_oldest_reads_are_forgotten() {
        let mut reads = Reads::default();
        (0..10_000).for_each(|number| reads.insert(record(number)));
        assert!(reads.files.len() <= MAX_FILES);
        assert!(reads.files.contains_key(Path::new("/top/7000")) && !reads.files.contains_key(Path::new("/top/0")));
    }
}
