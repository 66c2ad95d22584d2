//! Cursors: a position as a short string that needs no server memory.
//!
//! A caller can read and forge one. So it must hold no host path or denied name, and what it says
//! must only ever choose among things that the call could reach anyway.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, Result};

const CHECK_BYTES: usize = 3;

/// `call` is the tool's name and whichever arguments must stay the same for the position to hold.
pub fn encode(call: &impl Serialize, position: &impl Serialize) -> String {
    let mut bytes = serialised(position);
    bytes.extend(check(call, &bytes));
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn decode<T: DeserializeOwned>(call: &impl Serialize, cursor: &str) -> Result<T> {
    let position = || {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (position, found) = bytes.split_last_chunk::<CHECK_BYTES>()?;
        // A fuzzer stands for a caller who forges the check.
        (cfg!(fuzzing) || *found == check(call, position)).then(|| postcard::from_bytes(position).ok())?
    };
    position().ok_or_else(|| {
        Error::refused(
            "Invalid cursor. Repeat the earlier call with the same arguments and its nextCursor \
             exactly as given, or start again without a cursor.",
        )
    })
}

/// Catches a mistyped cursor, and one from another call.
fn check(call: &impl Serialize, position: &[u8]) -> [u8; CHECK_BYTES] {
    let [a, b, c, ..] = xxh3_64_with_seed(position, xxh3_64(&serialised(call))).to_le_bytes();
    [a, b, c]
}

fn serialised(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("cursors hold plain data")
}
