//! The requests that a client can still cancel by their id.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

type ById = HashMap<String, Vec<Arc<CancellationToken>>>;

#[derive(Clone, Default)]
pub struct InFlight(Arc<Mutex<ById>>);

/// A request can be cancelled until this is dropped.
pub struct Ticket {
    in_flight: InFlight,
    id: String,
    cancelled: Arc<CancellationToken>,
}

impl InFlight {
    pub fn enter(&self, id: &Value, cancelled: CancellationToken) -> Ticket {
        let ticket = Ticket { in_flight: self.clone(), id: id.to_string(), cancelled: Arc::new(cancelled) };
        self.lock().entry(ticket.id.clone()).or_default().push(Arc::clone(&ticket.cancelled));
        ticket
    }

    /// Two clients of one HTTP user may use the same id. Nothing tells whose request is meant then, so both go on.
    pub fn cancel(&self, id: &Value) {
        if let Some([only]) = self.lock().get(&id.to_string()).map(Vec::as_slice) {
            only.cancel();
        }
    }

    fn lock(&self) -> MutexGuard<'_, ById> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut by_id = self.in_flight.lock();
        if let Some(requests) = by_id.get_mut(&self.id) {
            requests.retain(|other| !Arc::ptr_eq(other, &self.cancelled));
            if requests.is_empty() {
                by_id.remove(&self.id);
            }
        }
    }
}
