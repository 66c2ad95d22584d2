//! On stdio, calls take effect in the order sent: reads may overlap, and a change goes alone.

use std::{
    sync::Arc,
    task::{Context, Poll, Waker},
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::coop::unconstrained,
};

/// How many calls may be running, or waiting for the client to read their replies.
pub const OVERLAP: u32 = 16;

/// The right to run a call, and to hold its reply until that is sent.
pub type Turn = OwnedSemaphorePermit;

/// tokio's semaphore serves waiters strictly in the order in which they first asked.
#[derive(Clone)]
pub struct Order(Arc<Semaphore>);

impl Default for Order {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(OVERLAP as usize)))
    }
}

impl Order {
    pub fn beside_others(&self) -> impl Future<Output = Turn> + use<> {
        self.join(1)
    }

    pub fn alone(&self) -> impl Future<Output = Turn> + use<> {
        self.join(OVERLAP)
    }

    /// Joins the queue now, not when the future is first awaited.
    fn join(&self, places: u32) -> impl Future<Output = Turn> + use<> {
        let mut waiting = Box::pin(unconstrained(Arc::clone(&self.0).acquire_many_owned(places)));
        let at_once = waiting.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        async move {
            let turn = if let Poll::Ready(turn) = at_once { turn } else { waiting.await };
            turn.expect("the semaphore is never closed")
        }
    }
}
