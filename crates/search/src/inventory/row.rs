//! One result of `find_files`: as a line, and as a record that sorts as bytes.

use std::{path::Path, time::SystemTime};

use batas_boundary::{Meta, printable_path};
use jiff::Timestamp;

use super::SortBy;
use crate::key::Key;

/// A record is a rank, a group's number, the key, two NULs, the size, the time and one flag.
pub(super) const RANK_BYTES: usize = 8;
const HEAD_BYTES: usize = RANK_BYTES + 4;
const TAIL_BYTES: usize = 2 + 8 + 8 + 1;

pub(super) struct Row {
    pub key: Key,
    pub bytes: u64,
    /// In microseconds, so that files written within a second still sort by age.
    pub modified: i64,
    /// False only for a duplicate of the row before.
    pub starts_group: bool,
}

/// A time outside the years -9999 to 9999 counts as the nearest one inside.
pub(super) fn timestamp(time: SystemTime) -> Timestamp {
    Timestamp::try_from(time).unwrap_or(if time < SystemTime::UNIX_EPOCH { Timestamp::MIN } else { Timestamp::MAX })
}

pub(super) fn largest_first(bytes: u64) -> [u8; RANK_BYTES] {
    (!bytes).to_be_bytes()
}

impl Row {
    pub fn new(key: Key, meta: &Meta) -> Self {
        Self { key, bytes: meta.size, modified: timestamp(meta.modified).as_microsecond(), starts_group: true }
    }

    pub fn write(&self, order: SortBy, group: u32, record: &mut Vec<u8>) {
        record.extend(match order {
            SortBy::Name => [0; RANK_BYTES],
            SortBy::Size => largest_first(self.bytes),
            SortBy::Modified => largest_first(self.modified.abs_diff(i64::MIN)),
        });
        record.extend(group.to_be_bytes());
        record.extend(&self.key.0);
        // No key holds two NULs together, so a folder sorts before its contents whatever follows here.
        record.extend([0, 0]);
        record.extend(self.bytes.to_be_bytes());
        record.extend(self.modified.to_be_bytes());
        record.push(self.starts_group.into());
    }

    /// The reverse of [`Self::write`].
    pub fn read(record: &[u8]) -> Self {
        let (key, tail) = record[HEAD_BYTES..].split_at(record.len() - HEAD_BYTES - TAIL_BYTES);
        let number = |at: usize| std::array::from_fn(|index| tail[at + index]);
        Self {
            key: Key(key.to_vec()),
            bytes: u64::from_be_bytes(number(2)),
            modified: i64::from_be_bytes(number(10)),
            starts_group: tail[TAIL_BYTES - 1] == 1,
        }
    }

    pub fn line(&self, shown: &Path) -> String {
        let time = Timestamp::from_second(self.modified.div_euclid(1_000_000)).unwrap_or(Timestamp::MIN);
        format!("{}\t{}\t{time}", printable_path(shown), self.bytes)
    }
}
