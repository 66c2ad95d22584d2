//! What a reply shows of a file. It counts as read once the reply is sent.

use std::{ops::Range, time::SystemTime};

use batas_boundary::{Location, Meta, Policy, ReadFile, printable_path};
use encoding_rs::{Encoding, UTF_8};

#[derive(Clone, Debug)]
pub struct Given {
    pub location: Location,
    pub state: FileState,
    pub bytes: Option<Range<u64>>,
    pub encoding: &'static Encoding,
}

impl Given {
    /// These bytes of a file or, with `None`, something that is made from it.
    pub fn of(policy: &Policy, file: &ReadFile, bytes: Option<Range<u64>>) -> Option<Self> {
        let location = policy.locate(&printable_path(file.shown())).ok()?;
        Some(match file.is_decompressed() {
            true => Self { state: FileState::at(policy, &location)?, location, bytes: None, encoding: UTF_8 },
            false => Self { state: FileState::of(file.meta()), location, bytes, encoding: UTF_8 },
        })
    }

    #[must_use]
    pub fn in_encoding(self, encoding: &'static Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// For a reply that is cut after all, so that nobody knows which bytes it holds.
    pub fn forget_bytes(&mut self) {
        self.bytes = None;
    }
}

/// Unlike a `version`, this outlasts a rename or a change of mode, which leave the content alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileState {
    pub inode: u64,
    pub size: u64,
    pub modified: SystemTime,
}

impl FileState {
    pub const NO_FILE: Self = Self { inode: 0, size: u64::MAX, modified: SystemTime::UNIX_EPOCH };

    pub fn of(meta: &Meta) -> Self {
        Self { inode: meta.lasting_inode(), size: meta.size, modified: meta.modified }
    }

    pub fn at(policy: &Policy, location: &Location) -> Option<Self> {
        policy.original_at(location).ok()?.meta().map(Self::of)
    }
}
