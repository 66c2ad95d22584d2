//! Looking at history. A caller sees only changes whose every path the policy in force lets them see.

use std::{cell::RefCell, time::SystemTime};

use batas_boundary::{Policy, printable_path};
use jiff::Timestamp;

use super::Summary;
use crate::{
    Control, Error, Result,
    apply::recover,
    history::{Changes, Entry, Place, Store, unreadable},
};

pub struct Viewer<'a> {
    pub changes: &'a Changes,
    pub store: &'a Store,
    /// `None` for the person at the terminal, who sees all.
    pub policy: Option<&'a Policy>,
    pub control: &'a Control,
    /// The entries met that cannot be read.
    pub damaged: RefCell<Vec<u64>>,
}

impl<'a> Viewer<'a> {
    /// Settles what killed processes left first, so that history agrees with the disk.
    pub fn new(changes: &'a Changes, policy: Option<&'a Policy>, control: &'a Control) -> Result<Self> {
        recover(changes, policy);
        Ok(Self { changes, store: changes.history()?, policy, control, damaged: RefCell::default() })
    }

    /// The entries that may be seen, from `newest` back.
    pub fn entries(&self, newest: u64) -> Result<impl Iterator<Item = Result<Entry>>> {
        let ids = self.store.ids().map_err(unreadable)?;
        Ok((ids.start..ids.end.min(newest.saturating_add(1))).rev().filter_map(|id| self.entry(id).transpose()))
    }

    /// `None` if there is none to see. A damaged entry is noted, and must not hide the others.
    pub fn entry(&self, id: u64) -> Result<Option<Entry>> {
        self.control.advance(1)?;
        let entry = self.store.entry(id).unwrap_or_else(|cause| {
            tracing::warn!("change {id} in history cannot be read: {cause}");
            self.damaged.borrow_mut().push(id);
            None
        });
        let is_shown = |place: &Place| self.policy.is_none_or(|policy| policy.show(&place.0).is_some());
        Ok(entry.filter(|entry| entry.intent.places.iter().all(is_shown)))
    }

    pub fn find(&self, id: u64) -> Result<Entry> {
        self.entry(id)?.ok_or_else(|| {
            let (place, list) = match self.policy {
                _ if self.damaged.borrow().contains(&id) => return Error::refused(format!("Change {id} is damaged.")),
                Some(_) => (" in the allowed directories", "list_changes"),
                None => ("", "`batas history`"),
            };
            Error::refused(format!("History has no change {id}{place}. See {list} for those that it has."))
        })
    }

    pub fn summary(&self, entry: &Entry) -> Summary {
        let show = |Place(location): &Place| match self.policy {
            Some(policy) => policy.show(location),
            None => Some(printable_path(&location.path())),
        };
        let undoing = entry.intent.undoing.as_ref();
        let undone = undoing.iter().flat_map(|undoing| undoing.wholly.iter().chain(&undoing.partly));
        Summary {
            id: entry.id,
            time: time_of(entry),
            tool: entry.intent.tool.clone(),
            paths: entry.intent.places.iter().filter_map(show).collect(),
            undoes: undone.clone().max().copied(),
            undone_by: self.store.undone_by(entry),
            interrupted: entry.header.is_interrupted,
            undoes_count: undone.count(),
            is_partial_undo: undoing.is_some_and(|undoing| !undoing.partly.is_empty()),
            is_dated_in_the_future: entry.is_dated_in_the_future(),
        }
    }
}

pub fn time_of(entry: &Entry) -> Timestamp {
    Timestamp::try_from(SystemTime::from(entry.intent.time)).unwrap_or_default()
}
