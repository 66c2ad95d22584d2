//! What stays the same for one caller however often their workspace is opened anew.
//!
//! A call that nobody waits for any more may still be running, so threads are counted here, apart
//! from requests. A thread keeps its place until its job ends. One that a dead mount holds may never
//! end, so after a while it is counted among the stalled instead, and the caller can go on working.

use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};

use batas_call::PATIENCE;
use batas_tools::Caller;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinHandle,
    time::{sleep, timeout},
};

const MAX_STALLED: usize = 32;

/// One connection on stdio, or one user over HTTP.
pub struct Tenant {
    pub caller: Caller,
    /// The least room for a reply among the clients that have shaken hands. Over HTTP their calls do not name them.
    pub least_room: AtomicUsize,
    working: Arc<Semaphore>,
    stalled: Arc<Semaphore>,
}

/// The right to run one job.
pub(super) struct ThreadPlace {
    working: OwnedSemaphorePermit,
    stalled: Arc<Semaphore>,
}

impl Tenant {
    pub fn new(threads: usize) -> Arc<Self> {
        let [working, stalled] = [threads, MAX_STALLED].map(|size| Arc::new(Semaphore::new(size)));
        Arc::new(Self { caller: Caller::default(), least_room: usize::MAX.into(), working, stalled })
    }

    /// `None` if no place comes free, even once the jobs that were given up have had time to count as stalled.
    pub(super) async fn thread_place(&self) -> Option<ThreadPlace> {
        let working = timeout(2 * PATIENCE, Arc::clone(&self.working).acquire_owned()).await.ok()?.ok()?;
        Some(ThreadPlace { working, stalled: Arc::clone(&self.stalled) })
    }
}

impl ThreadPlace {
    /// Keeps the place for a job that was given up, until it ends or, after `grace`, counts as stalled.
    pub fn keep_for<T: Send + 'static>(self, mut job: JoinHandle<T>, grace: Duration) {
        tokio::spawn(async move {
            let Self { working, stalled } = self;
            let stalling = async {
                sleep(grace).await;
                stalled.acquire().await
            };
            tokio::select! {
                _ = &mut job => {}
                _among_the_stalled = stalling => {
                    drop(working);
                    let _ = job.await;
                }
            }
        });
    }
}
