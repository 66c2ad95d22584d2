//! Looking at a log of changes. A caller sees only changes whose every path the policy in force lets them see.

use std::{cell::RefCell, time::SystemTime};

use batas_boundary::{Location, Policy, printable_path};
use jiff::Timestamp;

use super::Summary;
use crate::{
    Control, Error, Result,
    apply::recover,
    history::{ChangeLog, Entry, History, Recorder, unreadable},
};

pub struct Viewer<'a> {
    pub recorder: &'a Recorder,
    pub history: &'a History,
    /// That history, or the stage.
    pub log: &'a dyn ChangeLog,
    /// `None` for the person at the terminal, who sees all.
    pub policy: Option<&'a Policy>,
    pub control: &'a Control,
    /// Whose an undo is.
    pub connection: u64,
    /// The entries met that cannot be read.
    pub damaged: RefCell<Vec<u64>>,
}

impl<'a> Viewer<'a> {
    /// Settles what killed processes left first, so that history agrees with the disk.
    pub fn new(recorder: &'a Recorder, policy: Option<&'a Policy>, control: &'a Control) -> Result<Self> {
        recover(recorder, policy);
        Self::of(recorder, recorder.history()?, policy, control)
    }

    pub fn of(
        recorder: &'a Recorder,
        log: &'a dyn ChangeLog,
        policy: Option<&'a Policy>,
        control: &'a Control,
    ) -> Result<Self> {
        let (history, connection) = (recorder.history()?, recorder.connection);
        Ok(Self { recorder, history, log, policy, control, connection, damaged: RefCell::default() })
    }

    /// The entries that may be seen, from `newest` back.
    pub fn entries(&self, newest: u64) -> Result<impl Iterator<Item = Result<Entry>>> {
        let ids = self.log.ids().map_err(unreadable)?;
        Ok((ids.start..ids.end.min(newest.saturating_add(1))).rev().filter_map(|id| self.entry(id).transpose()))
    }

    /// The changes that stand and are no undos, the newest first. So one undo after another goes further back.
    pub fn standing(&self) -> Result<impl Iterator<Item = Result<Entry>>> {
        let (ids, gone) = (self.log.ids().map_err(unreadable)?, self.log.taken_back().map_err(unreadable)?);
        let ids = (ids.start..gone.start.min(ids.end)).chain(gone.end.max(ids.start)..ids.end).rev();
        let entries = ids.filter_map(|id| self.entry(id).transpose());
        Ok(entries.filter(|entry| entry.as_ref().map_or(true, |entry| self.log.can_be_next_to_undo(entry))))
    }

    /// `None` if there is none to see. A damaged entry is noted, and must not hide the others.
    pub fn entry(&self, id: u64) -> Result<Option<Entry>> {
        self.control.advance(1)?;
        let entry = self.log.entry(id).unwrap_or_else(|cause| {
            tracing::warn!("change {id} in history cannot be read: {cause}");
            self.damaged.borrow_mut().push(id);
            None
        });
        Ok(entry.filter(|entry| self.policy.is_none_or(|policy| is_visible(entry, policy))))
    }

    pub fn find(&self, id: u64) -> Result<Entry> {
        self.entry(id)?.ok_or_else(|| {
            let (place, list) = match self.policy {
                _ if self.damaged.borrow().contains(&id) => return Error::refused(format!("Change {id} is damaged.")),
                Some(_) => (" in the allowed directories", "list_changes"),
                None => ("", "`batas history`"),
            };
            let (log, cause) = match self.log.is_staged() {
                true => ("The stage", " The user may have applied or discarded it."),
                false => ("History", ""),
            };
            Error::refused(format!("{log} has no change {id}{place}.{cause} See {list} for those that it has."))
        })
    }

    /// For a choice such as "the newest", which an entry that is newer than `id` and cannot be read may have falsified.
    pub fn check_none_damaged_after(&self, id: u64) -> Result<()> {
        let cause =
            match (self.damaged.borrow().iter().filter(|damaged| **damaged > id).max(), &self.history.unmigrated) {
                (Some(damaged), _) => format!("Change {damaged} is damaged"),
                (None, Some(cause)) => format!("Some changes of an earlier release cannot be read yet ({cause})"),
                (None, None) => return Ok(()),
            };
        Err(Error::refused(format!("{cause}, so there is no telling what is meant. Name a change or a job by its id.")))
    }

    /// As the viewer may see it.
    pub fn show(&self, location: &Location) -> Option<String> {
        self.policy.map_or_else(|| Some(printable_path(&location.path())), |policy| policy.show(location))
    }

    pub fn summary(&self, entry: &Entry) -> Summary {
        let undoing = entry.intent.undoing.as_ref();
        let undone = undoing.iter().flat_map(|undoing| undoing.wholly.iter().chain(&undoing.partly));
        Summary {
            id: entry.id,
            time: time_of(entry),
            tool: entry.intent.tool.clone(),
            command: entry.intent.observed.as_ref().and_then(|observed| {
                let text = if self.policy.is_some() { &observed.program } else { &observed.command };
                (!text.is_empty()).then(|| text.clone())
            }),
            paths: entry.intent.places.iter().filter_map(|place| self.show(&place.0)).collect(),
            undoes: undone.clone().max().copied(),
            undone_by: self.log.undone_by(entry),
            interrupted: entry.header.is_interrupted,
            undoes_count: undone.count(),
            is_partial_undo: undoing.is_some_and(|undoing| !undoing.partly.is_empty()),
            is_dated_in_the_future: entry.is_dated_in_the_future(),
        }
    }
}

/// A staged change may be withdrawn with no look at the folder, so each of its steps counts. Of what a checkpoint has
/// found, a caller is shown the part that they may see.
fn is_visible(entry: &Entry, policy: &Policy) -> bool {
    if entry.intent.covers_secrets {
        return entry.intent.places.iter().any(|place| policy.show(&place.0).is_some());
    }
    let steps = entry.plan_at_hand().into_iter().flat_map(|plan| &plan.steps);
    let places = entry.intent.places.iter().map(|place| &place.0);
    places.chain(steps.flat_map(|step| step.from.iter().chain(&step.to))).all(|place| policy.show(place).is_some())
}

pub fn time_of(entry: &Entry) -> Timestamp {
    Timestamp::try_from(SystemTime::from(entry.intent.time)).unwrap_or_default()
}
