//! Room that is kept free for the day that the disk is full.
//!
//! An undo or a discard has to write a record before it can free anything. So a file holds that much room, and is
//! removed when they fail for the lack of it.

use std::{
    fs,
    io::{self, Read},
};

use super::{History, ledger::Ledger};
use crate::{
    Error, Result,
    own_files::{if_present, private_file},
};

const RESERVE: &str = "reserve";
const LEAST_BYTES: u64 = 512 << 10;
const MOST_BYTES: u64 = 64 << 20;

impl Ledger<'_> {
    /// Makes the reserve enough for records of this size, if the disk has the room. The ledger is still to be written.
    pub(super) fn fill_reserve(&mut self, record_bytes: u64) {
        let wanted = record_bytes.saturating_mul(2).clamp(LEAST_BYTES, MOST_BYTES).next_power_of_two();
        let (path, held) = (self.history.folder().join(RESERVE), &mut self.totals.uncounted.reserve_bytes);
        if *held >= wanted {
            return;
        }
        let Ok(mut file) = private_file().create(true).append(true).open(&path) else { return };
        let Ok(length) = file.metadata().map(|found| found.len()) else { return };
        // Noise, since a disk that compresses gives zeros no room.
        let mut noise = blake3::Hasher::new().finalize_xof().take(wanted.saturating_sub(length));
        match io::copy(&mut noise, &mut file) {
            Ok(_) => *held = wanted,
            Err(_) => drop(private_file().open(&path).and_then(|file| file.set_len(length))),
        }
    }
}

impl History {
    /// For what may free room: if the state folder's disk is full, it is tried again with the reserve.
    pub fn using_reserve<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::StateFolderFull(_)) if self.release_reserve().is_ok_and(|was_there| was_there) => attempt(),
            outcome => outcome,
        }
    }

    pub(super) fn release_reserve(&self) -> io::Result<bool> {
        let was_there = if_present(fs::remove_file(self.folder().join(RESERVE)))?.is_some();
        let mut ledger = Ledger::lock(self)?;
        ledger.totals.uncounted.reserve_bytes = 0;
        ledger.write().map(|()| was_there)
    }
}
