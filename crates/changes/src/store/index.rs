//! Where a chunk with some key may be: a hash table in a file, so that a look costs one read however large the store is.
//!
//! It is a cache. It is never synced, is read without a lock, and may be deleted at any time.

use std::{fs::File, io};

use batas_boundary::disk::{self, read_exact_at, write_all_at};

use super::{Store, pack::Key};
use crate::own_files::{bytes_of, private_file, words};

const SLOT_BYTES: usize = 16;
const BUCKET_BYTES: usize = 64 * SLOT_BYTES;

/// An empty slot is all zeros, and no pack is named 0.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The start of the key. It also chooses the bucket.
    tag: u32,
    pub number: u32,
    pub pack: u64,
}

impl Slot {
    pub fn new(key: &Key, pack: u64, number: u32) -> Self {
        Self { tag: tag(key), number, pack }
    }

    fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let slots = bytes.as_chunks::<SLOT_BYTES>().0.iter().map(|slot| words(slot));
        slots.map(|[both, pack]| Self { tag: both as u32, number: (both >> 32) as u32, pack })
    }

    /// False if the bucket is full.
    fn put_in(self, bucket: &mut [u8]) -> bool {
        let Some(free) = Self::all_in(bucket).position(|slot| slot.pack == 0 || slot.tag == self.tag) else {
            return false;
        };
        let bytes = bytes_of(&[u64::from(self.tag) | u64::from(self.number) << 32, self.pack]);
        bucket[free * SLOT_BYTES..][..SLOT_BYTES].copy_from_slice(&bytes);
        true
    }
}

pub struct Index {
    file: File,
    buckets: usize,
}

impl Index {
    pub fn open(store: &Store) -> io::Result<Self> {
        let file = private_file().create(true).open(store.0.join("index"))?;
        Ok(Self { buckets: file.metadata()?.len() as usize / BUCKET_BYTES, file })
    }

    pub fn find(&self, key: &Key) -> Option<Slot> {
        let bucket = self.bucket(tag(key))?.1;
        Slot::all_in(&bucket).find(|slot| slot.pack != 0 && slot.tag == tag(key))
    }

    pub fn add(mut self, mut slots: Vec<Slot>) -> io::Result<()> {
        disk::lock(&self.file)?;
        self.buckets = self.file.metadata()?.len() as usize / BUCKET_BYTES;
        // One write of it all is quicker than a write for most of its buckets.
        while let Some(slot) = slots.last().filter(|_| slots.len() <= self.buckets) {
            let Some((at, mut bucket)) = self.bucket(slot.tag) else { break };
            if !slot.put_in(&mut bucket) {
                break;
            }
            write_all_at(&self.file, at, &bucket)?;
            slots.pop();
        }
        if slots.is_empty() {
            return Ok(());
        }
        let mut table = vec![0; self.buckets * BUCKET_BYTES];
        read_exact_at(&self.file, 0, &mut table)?;
        let all: Vec<_> = Slot::all_in(&table).filter(|slot| slot.pack != 0).chain(slots).collect();
        self.replace(&all)
    }

    pub fn replace(self, slots: &[Slot]) -> io::Result<()> {
        // A third full, so that a bucket hardly ever overflows. A slot that finds no room is only a chunk kept twice.
        let buckets = (3 * slots.len() * SLOT_BYTES).div_ceil(BUCKET_BYTES);
        let mut table = vec![0; buckets * BUCKET_BYTES];
        for slot in slots {
            slot.put_in(&mut table[slot.tag as usize % buckets * BUCKET_BYTES..][..BUCKET_BYTES]);
        }
        self.file.set_len(table.len() as u64)?;
        write_all_at(&self.file, 0, &table)
    }

    fn bucket(&self, tag: u32) -> Option<(u64, [u8; BUCKET_BYTES])> {
        let (at, mut bucket) = (((tag as usize).checked_rem(self.buckets)? * BUCKET_BYTES) as u64, [0; BUCKET_BYTES]);
        read_exact_at(&self.file, at, &mut bucket).ok().map(|()| (at, bucket))
    }
}

fn tag(key: &Key) -> u32 {
    u32::from_le_bytes(key.as_chunks().0[0])
}
