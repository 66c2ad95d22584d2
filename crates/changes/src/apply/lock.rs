//! One change to a file at a time, among threads and unrelated processes.
//!
//! The lock is on the file itself. A change gives the name to a new file, so whoever gets the lock
//! confirms that the name still leads to it.

use std::{
    fs::File,
    thread,
    time::{Duration, Instant},
};

use batas_boundary::{
    Access, Kind, Meta, Slot,
    disk::{self, Hold, Lock},
};

use crate::{
    Control, Error, Result,
    plan::{Stamp, Stream},
};

/// How long one holder is waited for, and how long a succession of them.
const ONE_HOLDER: Duration = Duration::from_secs(10);
const ALL_HOLDERS: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

pub struct Locked {
    pub slot: Slot,
    pub hold: Hold,
    /// As it was when locked.
    pub meta: Meta,
}

impl Locked {
    /// `None` if no file is there. It is opened only for reading where that can be locked, since in a container opening
    /// a file for writing already changes it.
    pub fn open(slot: &Slot, control: &Control) -> Result<Option<Self>> {
        let (mut waiting, mut access) = (Waiting::new(), Access::Read);
        loop {
            let file = match slot.open(access) {
                Err(error) if error.is_missing() => return Ok(None),
                Err(batas_boundary::Error::NotAFile(..)) => return Ok(None),
                other => other?,
            };
            let is_ours = match disk::try_lock(&file) {
                Lock::Busy => false,
                Lock::Unavailable if access == Access::Read && slot.check_writable(Kind::File).is_ok() => {
                    access = Access::Write;
                    continue;
                }
                // Where there are no locks at all, `confirm` still catches nearly every clash.
                Lock::Taken | Lock::Unavailable => true,
            };
            let meta = Meta::of(&file).map_err(|cause| slot.fault(cause))?;
            // The name is looked at last, when no other change can give it to a new file any more.
            if let Some(hold) = is_ours.then_some(file).and_then(Hold::of)
                && let Some(named) = slot.meta()?.filter(|named| named.is_same_file(&meta))
            {
                // Under a name that is held in its place, the file may have changed since it was opened.
                let meta = if hold.file().is_some() { meta } else { named };
                return Ok(Some(Self { slot: slot.clone(), hold, meta }));
            }
            waiting.pause(slot, &meta, control)?;
        }
    }

    /// From an offset to the end that it had when it was locked.
    pub fn rest(&self, at: u64) -> Result<Stream<'_>> {
        let (name, size) = (self.slot.shown(), self.meta.size.saturating_sub(at));
        Ok(match self.hold.file() {
            Some(file) => Stream::range(file, name, at, size),
            None => Stream::owning(self.open_again(Access::Read)?, name, at, size),
        })
    }

    /// Another handle on the locked file.
    pub fn open_again(&self, access: Access) -> Result<File> {
        let file = self.slot.open(access)?;
        match (Meta::of(&file), self.hold.file().map_or_else(|| Ok(self.meta.clone()), Meta::of)) {
            (Ok(opened), Ok(held)) if is_one_file(&opened, &held) => Ok(file),
            _ => Err(changed_meanwhile(&self.slot.shown())),
        }
    }

    /// Refuses unless the file is as it was seen. Most programs take no locks, so its name is looked at anew.
    pub fn confirm(&self, seen: Stamp) -> Result<()> {
        match self.slot.meta()? {
            Some(now) if Stamp::of(&now) == seen && is_one_file(&now, &self.meta) => Ok(()),
            _ => Err(changed_meanwhile(&self.slot.shown())),
        }
    }
}

/// A number that the mount made up can change at any moment, so there the size and time have to do.
fn is_one_file(a: &Meta, b: &Meta) -> bool {
    a.is_same_file(b) || (a.lasting_inode() == 0 && a.device == b.device && Stamp::of(a) == Stamp::of(b))
}

pub fn changed_meanwhile(shown: &str) -> Error {
    Error::refused(format!(
        "{shown} was changed by something else during the call, so the call changed nothing. Look at it and try again."
    ))
}

/// Polls, since a thread blocked on a lock could not be cancelled.
struct Waiting {
    start: Instant,
    last_turn: Instant,
    seen: Option<Meta>,
    pause: Duration,
}

impl Waiting {
    fn new() -> Self {
        let now = Instant::now();
        Self { start: now, last_turn: now, seen: None, pause: SHORTEST_PAUSE }
    }

    fn pause(&mut self, slot: &Slot, meta: &Meta, control: &Control) -> Result<()> {
        if self.seen.replace(meta.clone()).is_none_or(|seen| Stamp::of(&seen) != Stamp::of(meta)) {
            self.last_turn = Instant::now();
            control.advance(1)?;
        }
        if self.last_turn.elapsed() > ONE_HOLDER || self.start.elapsed() > ALL_HOLDERS {
            return Err(Error::refused(format!("{} is locked by another program. Try again later.", slot.shown())));
        }
        thread::sleep(self.pause);
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        control.check()
    }
}
