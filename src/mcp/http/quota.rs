//! One user's share of the server, so that nobody can starve the rest.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, RateLimiter};
use hyper::StatusCode;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit},
    time::timeout,
};

use super::response::Refusal;
use crate::{mcp::order::Turn, settings::server::Limits};

/// A pause earns this many seconds' worth of requests, to be sent at once.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(2).unwrap();
/// How many of a user's calls run, or wait for the client to read their replies. The rest queue.
pub const RUNNING: usize = 8;
const USER_BYTES: usize = 96 << 20;

/// The memory for large requests, of all users together.
static SERVER_BYTES: Semaphore = Semaphore::const_new(384 << 20);

pub struct Quota {
    pub limits: Limits,
    rate: DefaultDirectRateLimiter,
    in_flight: Arc<Semaphore>,
    running: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A request's place among its user's calls in flight, and the memory set aside for it.
pub struct Admission {
    quota: Arc<Quota>,
    _place: OwnedSemaphorePermit,
    memory: Vec<(OwnedSemaphorePermit, SemaphorePermit<'static>)>,
}

impl Quota {
    pub fn new(limits: Limits) -> Self {
        let rate = governor::Quota::per_second(limits.requests_per_second)
            .allow_burst(limits.requests_per_second.saturating_mul(BURST_SECONDS));
        let [in_flight, running, bytes] =
            [limits.calls_in_flight.get() as usize, RUNNING, USER_BYTES].map(|size| Arc::new(Semaphore::new(size)));
        Self { limits, rate: RateLimiter::direct(rate), in_flight, running, bytes }
    }

    pub fn admit(self: &Arc<Self>) -> Result<Admission, Refusal> {
        let place = Arc::clone(&self.in_flight).try_acquire_owned().map_err(|_| {
            too_many(format!("You have {} calls in flight, which is your limit.", self.limits.calls_in_flight))
        })?;
        let admission = Admission { quota: Arc::clone(self), _place: place, memory: Vec::new() };
        admission.count_requests(1).map(|()| admission)
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.available_permits() == self.limits.calls_in_flight.get() as usize
    }
}

impl Admission {
    pub fn count_requests(&self, requests: usize) -> Result<(), Refusal> {
        match NonZeroU32::new(requests as u32).map(|requests| self.quota.rate.check_n(requests)) {
            None | Some(Ok(Ok(()))) => Ok(()),
            _ => Err(too_many(format!(
                "You are over your limit of {} requests a second.",
                self.quota.limits.requests_per_second
            ))),
        }
    }

    /// Sets memory aside, up to `bytes` in all, waiting for other requests to end if need be.
    pub async fn reserve(&mut self, bytes: usize, patience: Duration) -> Result<(), Refusal> {
        let held: usize = self.memory.iter().map(|(own, _)| own.num_permits()).sum();
        let more = bytes.min(USER_BYTES).saturating_sub(held) as u32;
        let own = timeout(patience, Arc::clone(&self.quota.bytes).acquire_many_owned(more)).await;
        let own = own
            .ok()
            .and_then(Result::ok)
            .ok_or_else(|| too_many("Your large requests in flight are at their limit."))?;
        let common =
            timeout(patience, SERVER_BYTES.acquire_many(more)).await.ok().and_then(Result::ok).ok_or_else(|| {
                Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, "The server is busy with other large requests.")
            })?;
        self.memory.push((own, common));
        Ok(())
    }

    pub async fn turn(&self) -> Turn {
        Arc::clone(&self.quota.running).acquire_owned().await.expect("the semaphore is never closed")
    }
}

fn too_many(reason: impl Into<std::borrow::Cow<'static, str>>) -> Refusal {
    Refusal::for_now(StatusCode::TOO_MANY_REQUESTS, reason)
}
