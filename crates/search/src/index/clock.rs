//! The index's time, which a test can hold in its hand.
//!
//! A file is indexed only once it has been left alone for a while, and the builder works unseen, so a test would have to
//! sleep for both. With `BATAS_INDEX_CLOCK` set to a file, the time is that file's modification time instead, and
//! a file named `busy-…` stands in the user's part of the state folder while a builder has work.

#![allow(clippy::disallowed_methods, reason = "the path is from the server's own environment")]

use std::{env, fs, path::PathBuf, process, sync::LazyLock, time::SystemTime};

use super::folder::Folder;

static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::var_os("BATAS_INDEX_CLOCK").map(PathBuf::from));

pub(super) fn now() -> SystemTime {
    let of_file = |file: &PathBuf| file.metadata().and_then(|meta| meta.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    FILE.as_ref().map_or_else(SystemTime::now, of_file)
}

pub(super) fn signal(folder: &Folder, is_busy: bool) {
    if let Some(own) = folder.path().ancestors().nth(2).filter(|_| FILE.is_some()) {
        let sign = own.join(format!("busy-{}-{:x}", process::id(), folder.identity()));
        let _ = if is_busy { fs::write(sign, "") } else { fs::remove_file(sign) };
    }
}
