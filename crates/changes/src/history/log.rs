//! A log of changes, of which there are two: history and the stage. Listing, selecting and undoing see only this.

use std::{io, ops::Range};

use super::Entry;

pub trait ChangeLog {
    /// Whether its changes are not on the disk.
    fn is_staged(&self) -> bool;

    /// The ids that may have an entry.
    fn ids(&self) -> io::Result<Range<u64>>;

    /// Ids among which no change stands, unless it is an undo. It spares a run of undos a look at all those before.
    fn taken_back(&self) -> io::Result<Range<u64>>;

    fn entry(&self, id: u64) -> io::Result<Option<Entry>>;

    /// The newest undo of all of a change, or 0. That may have been undone in turn.
    fn last_undo_of(&self, id: u64) -> u64;

    /// The newest undo that left a part of its selection standing, or 0.
    fn last_partial_undo(&self) -> io::Result<u64>;

    /// The undo that keeps a change from standing. An undo that was itself undone does not count.
    fn undone_by(&self, entry: &Entry) -> Option<u64> {
        let (mut last, mut next, mut is_undone) = (entry.id, entry.header.last_undo, false);
        while next > last {
            (last, next, is_undone) = (next, self.last_undo_of(next), !is_undone);
        }
        is_undone.then_some(entry.header.last_undo)
    }

    /// Whether it is a change that stands, and neither an undo nor the person's own work.
    fn can_be_next_to_undo(&self, entry: &Entry) -> bool {
        entry.intent.undoing.is_none() && !entry.intent.is_outside() && self.undone_by(entry).is_none()
    }
}
