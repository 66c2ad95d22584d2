//! Who is calling, and what they have read.

mod own_change;
mod reads;
mod taken_back;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use own_change::OwnChange;
use reads::Reads;
pub(crate) use reads::{Acquaintance, acquaintance, known_encoding, note_writing};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Given, clip};

const NAME_BYTES: usize = 200;

/// Who makes one call. Clones share their memory of reads.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    client: String,
    conversation: Option<String>,
    /// Of all conversations on one connection, or of one user over HTTP, so that one limit bounds them.
    reads: Arc<Mutex<Reads>>,
}

impl Caller {
    /// The same connection or user, under the names that a call gives for its client and its conversation.
    #[must_use]
    pub fn named(&self, client: &str, conversation: Option<&str>) -> Self {
        Self {
            client: clip(client, NAME_BYTES).to_owned(),
            conversation: conversation.filter(|name| !name.is_empty()).map(str::to_owned),
            reads: Arc::clone(&self.reads),
        }
    }

    /// Empty if it gave no name.
    pub fn client(&self) -> String {
        self.client.clone()
    }

    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    /// The top bit keeps it apart from the numbers that history reserves.
    pub(crate) fn conversation_number(&self) -> Option<u64> {
        self.conversation().map(|name| xxh3_64(name.as_bytes()) | 1 << 63)
    }

    /// To be called once a reply is certain to be sent as it is. One that is dropped has shown the caller nothing.
    pub fn remember(&self, given: impl IntoIterator<Item = Given>) {
        self.with_reads(|reads, reader| given.into_iter().for_each(|given| reads.add(reader, given)));
    }

    /// `then` is also given the number under which this conversation's reads are kept.
    fn with_reads<T>(&self, then: impl FnOnce(&mut Reads, u64) -> T) -> T {
        let reader = self.conversation_number().unwrap_or(0);
        then(&mut self.reads.lock().unwrap_or_else(PoisonError::into_inner), reader)
    }
}
