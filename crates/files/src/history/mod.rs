//! The store of changes: one file for each, in a private folder that several processes may share.
//!
//! It knows nothing of the caller's files. `docs/contributing/history-format.md` describes what is stored.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

mod changes;
mod entry;
mod format1;
mod ledger;
mod pending;
mod record;
mod room;
mod staged;
mod steps;
mod store;

use std::{
    fs::{File, OpenOptions},
    io,
};

pub(crate) use changes::{Begun, random};
pub use changes::{Changes, Options};
pub(crate) use entry::{Entry, Phase};
pub(crate) use pending::{Orphan, Pending};
pub(crate) use record::{Call, Discard, Intent, Name, Place, Script, Spot, StoredRules, Time, Undoing};
pub(crate) use room::{Demand, KEPT_FOR};
pub(crate) use staged::APPLY;
pub(crate) use steps::StoredStep;
pub(crate) use store::Store;

use crate::Error;

const ENTRIES: &str = "entries";
const PENDING: &str = "pending";

/// Each format has a folder of its own, so that old and new releases can run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    One,
    Two,
}

impl Format {
    const ALL: [Self; 2] = [Self::One, Self::Two];
}

pub(crate) fn unreadable(cause: io::Error) -> Error {
    Error::refused(format!("History cannot be read: {cause}"))
}

fn unsaved(cause: io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, NotFound, QuotaExceeded, StorageFull};
    #[cfg(unix)]
    let has_no_locks = cause.raw_os_error() == Some(rustix::io::Errno::NOLCK.raw_os_error());
    #[cfg(not(unix))]
    let has_no_locks = cause.kind() == io::ErrorKind::Unsupported;
    let remedy = match cause.kind() {
        _ if has_no_locks => "Its disk offers no file locks. The user can choose a --state-dir on a local disk.",
        NotFound => "Its folder was removed: restart the server.",
        StorageFull | QuotaExceeded | FileTooLarge => "The user can make room for it, or choose another --state-dir.",
        _ => "The user can choose another --state-dir.",
    };
    Error::refused(format!("History cannot save the old state: {cause}. Nothing was changed. {remedy}"))
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Little-endian words, as the ledger and an entry's header hold them.
pub(crate) fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| bytes.as_chunks().0.get(index).copied().map_or(0, u64::from_le_bytes))
}

pub(crate) fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
