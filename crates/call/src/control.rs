//! The link between a running call and whoever waits for it: progress, giving up and committing.

use std::{
    sync::atomic::{AtomicU8, AtomicU64, Ordering},
    time::{Duration, Instant},
};

use crate::{Error, Result};

/// How long a walk may run, and how long any call may go without progress.
pub const PATIENCE: Duration = Duration::from_secs(15);

const RUNNING: u8 = 0;
const ABANDONED: u8 = 1;
const COMMITTING: u8 = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum Abandoned {
    /// The call has changed nothing, and now never will.
    Cleanly,
    /// The call may or may not complete its change.
    WhileCommitting,
}

#[derive(Debug)]
pub struct Control {
    state: AtomicU8,
    progress: AtomicU64,
    deadline: Instant,
}

impl Default for Control {
    fn default() -> Self {
        Self::with_deadline(Instant::now() + PATIENCE)
    }
}

impl Control {
    pub fn with_deadline(deadline: Instant) -> Self {
        Self { state: AtomicU8::new(RUNNING), progress: AtomicU64::new(0), deadline }
    }

    /// For work that nothing may cut short.
    pub fn committing() -> Self {
        Self { state: AtomicU8::new(COMMITTING), ..Self::default() }
    }

    /// Records work done, such as entries visited or blocks copied, and fails once nobody waits for it.
    /// A call that goes [`PATIENCE`] without this counts as stalled.
    pub fn advance(&self, steps: u64) -> Result<()> {
        self.progress.fetch_add(steps, Ordering::Relaxed);
        self.check()
    }

    /// Fails once the call was cancelled or has timed out, or the process is told to stop.
    pub fn check(&self) -> Result<()> {
        match self.state.load(Ordering::Relaxed) {
            ABANDONED => Err(Error::Abandoned),
            RUNNING if crate::signals::is_stopping() => Err(Error::Abandoned),
            _ => Ok(()),
        }
    }

    /// Whether a walk should return what it has, with a cursor.
    pub fn is_past_deadline(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Must come just before the first step that changes a caller's file. Once it has succeeded,
    /// the call can no longer be abandoned.
    pub fn begin_commit(&self) -> Result<()> {
        match self.state.compare_exchange(RUNNING, COMMITTING, Ordering::SeqCst, Ordering::SeqCst) {
            Err(ABANDONED) => Err(Error::Abandoned),
            _ => Ok(()),
        }
    }

    pub fn progress(&self) -> u64 {
        self.progress.load(Ordering::Relaxed)
    }

    pub fn abandon(&self) -> Abandoned {
        match self.state.compare_exchange(RUNNING, ABANDONED, Ordering::SeqCst, Ordering::SeqCst) {
            Err(COMMITTING) => Abandoned::WhileCommitting,
            _ => Abandoned::Cleanly,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whichever_comes_first_of_abandoning_and_committing_wins() {
        let abandoned = Control::default();
        assert_eq!(abandoned.abandon(), Abandoned::Cleanly);
        assert!(abandoned.begin_commit().is_err());

        let committing = Control::default();
        committing.begin_commit().unwrap();
        assert_eq!(committing.abandon(), Abandoned::WhileCommitting);
        assert!(committing.advance(1).is_ok());
    }
}
