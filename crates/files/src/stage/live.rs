//! One server's picture of the stage, and the lock under which any process changes it.

use std::{
    fs::File,
    mem,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    thread,
    time::{Duration, Instant},
};

use batas_boundary::{
    Overlay, Policy,
    disk::{self, Lock},
};

use super::{
    log::Log,
    record::{Record, in_force},
    unreadable, unwritable,
};
use crate::{Control, Error, Result, history::Store, plan::lay};

const LONGEST_WAIT: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Stage {
    state: Mutex<State>,
    /// Set by this connection's first staged change. The file tells others that the connection is open.
    pub(super) presence: OnceLock<Option<File>>,
}

#[derive(Default)]
struct State {
    log: Option<Log>,
    overlay: Overlay,
}

impl Stage {
    /// `policy` with the stage as it is now in place of its own overlay.
    pub(super) fn view(&self, store: &Store, policy: &Policy, has_turn: bool, control: &Control) -> Result<Policy> {
        let path = store.stage_path();
        let mut state = self.state();
        if Log::is_current(state.log.as_ref(), &path) {
            return Ok(policy.with_overlay(state.overlay.clone()));
        }
        // While the stage is being applied, it does not fit the folder.
        let mut _turn = None;
        if !has_turn && store.has_next_stage() {
            drop(state);
            _turn = Some(take_turn(store, control)?);
            state = self.state();
        }
        let State { log, overlay } = mem::take(&mut *state);
        let before = log.as_ref().map(|log| (Arc::clone(&log.file), log.records.len()));
        let Some(log) = Log::read(&path, log).map_err(unreadable)? else {
            return Ok(policy.with_overlay(Overlay::default()));
        };
        let added = before.filter(|(file, _)| Arc::ptr_eq(file, &log.file)).map(|(_, count)| &log.records[count..]);
        let (overlay, records) = match added.filter(|added| added.iter().all(|record| !record.head.withdraws)) {
            Some(added) => (overlay, added.iter().collect()),
            None => (Overlay::default(), in_force(&log.records)),
        };
        let mut view = policy.with_overlay(overlay);
        records.into_iter().for_each(|record| lay(&mut view, &record.plan, record.head.time.into()));
        *state = State { log: Some(log), overlay: view.overlay_mut().clone() };
        Ok(view)
    }

    /// Looks at the log as the last [`Self::view`] found it.
    pub(super) fn with_log<T>(&self, look: impl FnOnce(&Log) -> Option<T>) -> Option<T> {
        self.state().log.as_ref().and_then(look)
    }

    pub(super) fn records(&self) -> Vec<Arc<Record>> {
        self.with_log(|log| Some(log.records.clone())).unwrap_or_default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps every other thread and process from changing the stage while the result is held.
pub(super) fn take_turn(store: &Store, control: &Control) -> Result<File> {
    let turn = lock(store, control)?;
    if store.has_next_stage() {
        settle(store)?;
    }
    Ok(turn)
}

/// Polls, since a thread blocked on a lock could not be cancelled.
pub(super) fn lock(store: &Store, control: &Control) -> Result<File> {
    let (file, start, mut pause) = (store.stage_lock().map_err(unwritable)?, Instant::now(), SHORTEST_PAUSE);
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
pub(super) fn settle(store: &Store) -> Result<()> {
    if store.is_apply_pending().map_err(unreadable)? {
        return Err(Error::refused(
            "Applying the stage was interrupted, and that is not settled yet. \
             The user can run `batas diff --staged` or restart the server.",
        ));
    }
    store.drop_next_stage().map_err(unwritable)
}
