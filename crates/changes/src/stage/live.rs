//! One server's picture of the stage, and the lock under which any process changes it.

use std::{
    fs::File,
    io, mem,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use batas_boundary::{
    Overlay, Policy,
    disk::{self, Lock},
};

use super::{log::Log, unreadable, unwritable};
use crate::{
    Control, Error, Result,
    history::{ChangeLog, Entry, History},
    plan::lay,
};

/// After a withdrawal, at most this many of the records before it are laid again.
const LAID_BETWEEN_COPIES: usize = 16;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// What one server knows of the stage.
#[derive(Default)]
pub struct Stage(Mutex<State>);

#[derive(Default)]
struct State {
    log: Option<Log>,
    overlay: Overlay,
    /// The overlay as it was before some of the records, each with that record's index.
    copies: Vec<(usize, Overlay)>,
    laid_since_copy: usize,
}

impl Stage {
    /// `policy` with the stage as it is now in place of its own overlay.
    pub fn view(&self, history: &History, policy: &Policy, has_turn: bool, control: &Control) -> Result<Policy> {
        check_migrated(history)?;
        let path = history.stage_path();
        let mut state = self.state();
        if Log::is_current(state.log.as_ref(), &path) {
            return Ok(policy.with_overlay(state.overlay.clone()));
        }
        // While the stage is being applied, it does not fit the folder.
        let mut _turn = None;
        if !has_turn && history.has_next_stage() {
            drop(state);
            _turn = Some(take_turn(history, control)?);
            state = self.state();
        }
        let mut earlier = mem::take(&mut *state);
        let before = earlier.log.as_ref().map(|log| (Arc::clone(&log.file), log.records.len()));
        if let Some(log) = Log::read(&path, earlier.log.take(), &history.store).map_err(unreadable)? {
            *state = match before.filter(|(file, _)| Arc::ptr_eq(file, &log.file)) {
                Some((_, known)) => earlier.brought_up_to(log, known, policy),
                None => State::default().brought_up_to(log, 0, policy),
            };
        }
        Ok(policy.with_overlay(state.overlay.clone()))
    }

    /// Looks at the log as the last [`Self::view`] found it.
    pub(super) fn with_log<T>(&self, look: impl FnOnce(&Log) -> Option<T>) -> Option<T> {
        self.state().log.as_ref().and_then(look)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// The overlay has the log's records up to the index `next`.
    fn brought_up_to(mut self, log: Log, mut next: usize, policy: &Policy) -> Self {
        let withdrawn = log.records[next..].iter().flat_map(|record| &record.head.withdraws).min();
        if let Some(first) = withdrawn.and_then(|id| log.index_of(*id)).filter(|first| *first < next) {
            // From before a record that stays, since laying that gives the overlay a new change time.
            self.copies.truncate(self.copies.partition_point(|(index, _)| *index < first));
            (next, self.overlay) = self.copies.pop().unwrap_or_default();
            self.laid_since_copy = 0;
        }
        let mut view = policy.with_overlay(mem::take(&mut self.overlay));
        for (index, record) in log.records.iter().enumerate().skip(next) {
            if !log.withdrawn.contains(&record.head.id) {
                self.copies.extend((self.laid_since_copy == 0).then(|| (index, view.overlay_mut().clone())));
                self.laid_since_copy = (self.laid_since_copy + 1) % LAID_BETWEEN_COPIES;
                lay(&mut view, &record.plan, record.head.time.into());
            }
        }
        Self { log: Some(log), overlay: mem::take(view.overlay_mut()), ..self }
    }
}

/// As the last view of it found it.
impl ChangeLog for Stage {
    fn is_staged(&self) -> bool {
        true
    }

    fn ids(&self) -> io::Result<Range<u64>> {
        Ok(self.with_log(|log| Some(log.records.first()?.head.id..log.next_id)).unwrap_or_default())
    }

    fn taken_back(&self) -> io::Result<Range<u64>> {
        let taken_back = |log: &Log| {
            let undone_once = |id| log.last_undos.get(&id).is_some_and(|undo| !log.last_undos.contains_key(undo));
            let newest = log.records.iter().rfind(|it| it.head.undoing.is_none() && !undone_once(it.head.id));
            Some(newest.map_or(0, |newest| newest.head.id + 1)..log.next_id)
        };
        Ok(self.with_log(taken_back).unwrap_or_default())
    }

    fn entry(&self, id: u64) -> io::Result<Option<Entry>> {
        let record = self.with_log(|log| Some(Arc::clone(&log.records[log.index_of(id)?])));
        Ok(record.map(|record| record.entry(self.last_undo_of(id))))
    }

    fn last_undo_of(&self, id: u64) -> u64 {
        self.with_log(|log| log.last_undos.get(&id).copied()).unwrap_or(0)
    }

    fn last_partial_undo(&self) -> io::Result<u64> {
        Ok(self.with_log(|log| Some(log.last_partial_undo)).unwrap_or(0))
    }
}

/// Without an earlier release's records, the stage would pass for less than it is.
fn check_migrated(history: &History) -> Result<()> {
    let Some(cause) = history.unmigrated_stage.as_ref() else { return Ok(()) };
    Err(Error::refused(format!(
        "What an earlier release has staged cannot be taken in: {cause} The user can mend that, and start batas again."
    )))
}

/// Keeps every other thread and process from changing the stage while the result is held.
pub fn take_turn(history: &History, control: &Control) -> Result<File> {
    let turn = lock(history, control)?;
    if history.has_next_stage() {
        settle(history)?;
    }
    Ok(turn)
}

/// Polls, since a thread blocked on a lock could not be cancelled.
pub(super) fn lock(history: &History, control: &Control) -> Result<File> {
    check_migrated(history)?;
    let (file, start, mut pause) = (history.stage_lock().map_err(unwritable)?, Instant::now(), SHORTEST_PAUSE);
    loop {
        match disk::try_lock(&file) {
            Lock::Taken => return Ok(file),
            Lock::Busy if start.elapsed() < LONGEST_WAIT => thread::sleep(pause),
            Lock::Busy => return Err(Error::refused("Another process is using the stage. Try again later.")),
            Lock::Unavailable => {
                return Err(Error::refused(
                    "The stage needs file locks, and its disk offers none. The user can choose a --state-dir on a local disk.",
                ));
            }
        }
        pause = LONGEST_PAUSE.min(pause * 2);
        control.advance(1)?;
    }
}

/// For the holder of the lock. A next log is put in place by the change that it belongs to, as that joins history. So
/// one that is still there with no such change pending belongs to a change that was never made.
pub(super) fn settle(history: &History) -> Result<()> {
    if history.is_apply_pending().map_err(unreadable)? {
        return Err(Error::refused(
            "Applying the stage was interrupted, and that is not settled yet. \
             The user can run `batas diff --staged` or restart the server.",
        ));
    }
    history.drop_next_stage().map_err(unwritable)
}
