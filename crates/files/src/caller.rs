//! Who is calling, as far as history needs to know.

use std::sync::{Mutex, PoisonError};

/// The client of one connection on stdio, or of one user over HTTP.
#[derive(Debug, Default)]
pub struct Caller {
    client: Mutex<String>,
}

impl Caller {
    /// Takes note of the name that the client gives itself.
    pub fn set_client(&self, name: &str) {
        crate::clip(name, 200).clone_into(&mut self.client.lock().unwrap_or_else(PoisonError::into_inner));
    }

    /// Empty if it gave none.
    pub fn client(&self) -> String {
        self.client.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
