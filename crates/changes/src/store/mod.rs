//! The one store of contents, under history, the stage and checkpoints.
//!
//! A content is cut into chunks, and a chunk that the store has is never written again. What makes that safe is that a
//! [`Chunk`] names the same bytes for as long as anything refers to it:
//!
//! - A pack is written once, by one process, under a random name. Sweeping may shrink it, but renumbers nothing.
//! - The index only says where to look. A chunk is shared after it has been read back and compared, so a lost, stale or
//!   damaged index costs room and never data.
//! - A [`Writer`] holds a shared lock until its chunks are named in a file that a [`Sweep`] reads, and a sweep needs
//!   that lock for itself.
//!
//! Nothing here needs shared memory or a database, so replicas can share it over NFS.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

mod index;
mod pack;
mod sweep;
mod writer;

use std::{
    cell::RefCell,
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use pack::Pack;
use serde::{Deserialize, Serialize};
pub(crate) use sweep::Sweep;
pub(crate) use writer::Writer;

use crate::own_files::private_file;

/// zstd's quickest ordinary level. The next ones save a few percent, at half the speed.
pub(crate) const LEVEL: i32 = 1;

/// A folder of packs. It holds no descriptor.
#[derive(Clone, Debug)]
pub struct Store(Arc<Path>);

/// This type is the stored format: its fields keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chunk {
    #[serde(with = "postcard::fixint::le")]
    pack: u64,
    number: u32,
    size: u32,
    /// Its size once compressed.
    packed: u32,
}

/// A content that the store has.
#[derive(Debug)]
pub struct Packed {
    store: Store,
    chunks: Vec<Chunk>,
    /// The offset in the content at which each chunk ends.
    ends: Vec<u64>,
}

impl Store {
    pub fn at(folder: &Path) -> Self {
        Self(folder.into())
    }

    pub fn content(&self, chunks: Vec<Chunk>) -> Packed {
        let mut end = 0;
        let ends = chunks.iter().map(|chunk| {
            end += u64::from(chunk.size);
            end
        });
        Packed { store: self.clone(), ends: ends.collect(), chunks }
    }

    /// No sweep starts while the result is held.
    pub fn put_off_sweeps(&self) -> io::Result<File> {
        let lock = self.lock_file()?;
        lock.lock_shared().map(|()| lock)
    }

    fn pack_path(&self, pack: u64) -> PathBuf {
        self.0.join(format!("{pack:016x}"))
    }

    /// Not locked yet.
    fn lock_file(&self) -> io::Result<File> {
        private_file().create(true).open(self.0.join("lock"))
    }
}

impl Chunk {
    /// What it takes on the disk, with its row in its pack's table.
    pub fn stored_bytes(&self) -> u64 {
        u64::from(self.packed) + pack::ROW_BYTES
    }
}

impl Packed {
    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    pub fn read_exact_at(&self, mut at: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        // Readers ask for less than a chunk at a time.
        thread_local!(static LAST: RefCell<Option<(Chunk, Vec<u8>)>> = const { RefCell::new(None) });
        while !buffer.is_empty() {
            let index = self.ends.partition_point(|end| *end <= at);
            let chunk = *self.chunks.get(index).ok_or(io::ErrorKind::UnexpectedEof)?;
            let bytes = match LAST.take() {
                Some((last, bytes)) if last == chunk => bytes,
                _ => Pack::open(&self.store, chunk.pack)?.read(chunk.number, chunk.size)?.1,
            };
            let rest = &bytes[bytes.len() - (self.ends[index] - at) as usize..];
            let (filled, left) = buffer.split_at_mut(rest.len().min(buffer.len()));
            filled.copy_from_slice(&rest[..filled.len()]);
            (at, buffer) = (at + filled.len() as u64, left);
            LAST.set((at < self.ends[index]).then_some((chunk, bytes)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
