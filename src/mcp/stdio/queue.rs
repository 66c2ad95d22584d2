//! The count of the calls that have been accepted and not yet answered.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_CALLS: usize = 10_000;
const MAX_BYTES: usize = 128 * 1024 * 1024;

pub struct Queue {
    calls: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// Room in the queue, given up on drop.
pub struct Room {
    _calls: OwnedSemaphorePermit,
    _bytes: OwnedSemaphorePermit,
}

impl Default for Queue {
    fn default() -> Self {
        Self { calls: Arc::new(Semaphore::new(MAX_CALLS)), bytes: Arc::new(Semaphore::new(MAX_BYTES)) }
    }
}

impl Queue {
    /// `None` if the queue is full.
    pub fn accept(&self, calls: usize, bytes: usize) -> Option<Room> {
        let take =
            |from, count: usize| Arc::<Semaphore>::clone(from).try_acquire_many_owned(count.try_into().ok()?).ok();
        Some(Room { _calls: take(&self.calls, calls)?, _bytes: take(&self.bytes, bytes)? })
    }
}
