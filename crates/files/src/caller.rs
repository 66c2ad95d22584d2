//! Who is calling, and what they have read.

mod reads;

use std::sync::{Mutex, PoisonError};

use reads::Reads;
pub(crate) use reads::{OwnChange, check_replaceable, note_read, note_writing};

use crate::{Context, Result};

/// The client of one connection on stdio, or of one user over HTTP.
#[derive(Debug, Default)]
pub struct Caller {
    client: Mutex<String>,
    /// `None` where no write is judged by what was read.
    reads: Mutex<Option<Reads>>,
}

impl Caller {
    /// From now on, a file that this caller has read is replaced only if they know all that it holds.
    pub fn remember_reads(&self) {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default();
    }

    /// Runs a change of the caller's own that may touch any file, such as an undo, so that it outdates no read.
    pub fn keeping_reads_current<T>(cx: &Context, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let own = OwnChange::to_any_file(cx);
        change().inspect(|_| own.made(cx))
    }

    fn with_reads<T>(&self, then: impl FnOnce(&mut Reads) -> T) -> Option<T> {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(then)
    }

    /// Takes note of the name that the client gives itself.
    pub fn set_client(&self, name: &str) {
        crate::clip(name, 200).clone_into(&mut self.client.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Empty if it gave none.
    pub fn client(&self) -> String {
        self.client.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
