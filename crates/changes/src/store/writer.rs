//! Putting contents into the store.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, Write},
    mem,
};

use batas_boundary::disk;
use fastcdc::v2020::FastCDC;
use zstd::bulk::Compressor;

use super::{
    Chunk, LEVEL, Packed, Store,
    index::{Index, Slot},
    pack::{Key, NewPack, Pack},
};
use crate::own_files::{private_file, random};

/// Chunks end where the content says, so an edit changes only the chunk that it is in.
const LEAST_CHUNK_BYTES: usize = 32 << 10;
const USUAL_CHUNK_BYTES: usize = 64 << 10;
const MOST_CHUNK_BYTES: usize = 256 << 10;
/// A sweep needs this much memory and free room to shrink a pack.
const PACK_BYTES: usize = 4 << 20;

/// Its chunks can be read after [`Self::flush`], and are durable after [`Self::sync`]. Others share them only after
/// [`Self::publish`], so without that it can take them all back when it is dropped.
pub struct Writer {
    store: Store,
    /// Nothing is opened or locked until the first chunk.
    tools: Option<Tools>,
    /// The start of the content in hand, and what is not yet cut from it.
    chunks: Vec<Chunk>,
    uncut: Vec<u8>,
    known: HashMap<Key, Chunk>,
    pack: (u64, NewPack),
    written: Vec<u64>,
    unsynced: Cell<Option<File>>,
    /// Whether a pack could not be written, so that some of the chunks given out are lost.
    failure: Option<io::ErrorKind>,
    /// What its own packs take.
    pub stored_bytes: u64,
}

struct Tools {
    lock: File,
    index: Index,
    compressor: Compressor<'static>,
    last_read: Option<(u64, Pack)>,
}

impl Store {
    pub fn writer(&self) -> Writer {
        let (store, pack) = (self.clone(), new_pack());
        let (tools, chunks, uncut, known, written, unsynced, failure, stored_bytes) = Default::default();
        Writer { store, pack, tools, chunks, uncut, known, written, unsynced, failure, stored_bytes }
    }
}

impl Writer {
    /// Starts a content, and forgets one that was not ended.
    pub fn begin(&mut self) {
        self.chunks.clear();
        self.uncut.clear();
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        for part in bytes.chunks(4 * MOST_CHUNK_BYTES) {
            self.uncut.extend_from_slice(part);
            self.cut(MOST_CHUNK_BYTES)?;
        }
        Ok(())
    }

    pub fn end(&mut self) -> io::Result<Packed> {
        self.cut(0)?;
        Ok(self.store.content(mem::take(&mut self.chunks)))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match self.failure {
            Some(kind) => Err(kind.into()),
            None if self.pack.1.rows.is_empty() => Ok(()),
            None => self.write_pack().inspect_err(|cause| self.failure = Some(cause.kind())),
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        self.take_unsynced().as_ref().map_or(Ok(()), disk::sync_data)
    }

    /// The pack that [`Self::sync`] would wait for, for a caller who does that beside something else.
    pub fn take_unsynced(&self) -> Option<File> {
        self.unsynced.take()
    }

    /// For when its chunks are durable. No sweep starts while the result is held, so that must last until they are
    /// named where a sweep looks.
    pub fn publish(&mut self) -> Option<File> {
        let written: HashSet<_> = self.written.drain(..).collect();
        let own = self.known.drain().filter(|(_, chunk)| written.contains(&chunk.pack));
        let slots: Vec<_> = own.map(|(key, chunk)| Slot::new(&key, chunk.pack, chunk.number)).collect();
        let Tools { lock, index, .. } = self.tools.take()?;
        if !slots.is_empty() {
            let _ = index.add(slots);
        }
        Some(lock)
    }

    fn write_pack(&mut self) -> io::Result<()> {
        self.sync()?;
        let (name, pack) = mem::replace(&mut self.pack, new_pack());
        let mut file = private_file().create_new(true).open(self.store.pack_path(name))?;
        self.written.push(name);
        file.write_all(&pack.into_bytes())?;
        self.unsynced.set(Some(file));
        Ok(())
    }

    /// Cuts chunks off until at most `left` bytes remain. Where one ends depends on no more than the longest's bytes.
    fn cut(&mut self, left: usize) -> io::Result<()> {
        let (mut uncut, mut done) = (mem::take(&mut self.uncut), 0);
        while uncut.len() - done > left {
            let rest = &uncut[done..];
            let length =
                FastCDC::new(rest, LEAST_CHUNK_BYTES, USUAL_CHUNK_BYTES, MOST_CHUNK_BYTES).cut(0, rest.len()).1;
            let chunk = self.keep(&rest[..length])?;
            self.chunks.push(chunk);
            done += length;
        }
        uncut.drain(..done);
        self.uncut = uncut;
        Ok(())
    }

    fn keep(&mut self, bytes: &[u8]) -> io::Result<Chunk> {
        let key = *blake3::hash(bytes).as_bytes();
        if let Some(chunk) = self.known.get(&key) {
            return Ok(*chunk);
        }
        let tools = match &mut self.tools {
            Some(tools) => tools,
            none => none.insert(Tools::open(&self.store)?),
        };
        let chunk = match tools.find(&self.store, &key, bytes) {
            Some(chunk) => chunk,
            None => {
                let (frame, (name, pack)) = (tools.compressor.compress(bytes)?, &mut self.pack);
                let [number, size, packed] = [pack.rows.len(), bytes.len(), frame.len()].map(|count| count as u32);
                pack.add(key, &frame);
                let chunk = Chunk { pack: *name, number, size, packed };
                self.stored_bytes += chunk.stored_bytes();
                chunk
            }
        };
        self.known.insert(key, chunk);
        if self.pack.1.bytes.len() >= PACK_BYTES {
            self.flush()?;
        }
        Ok(chunk)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.unsynced.take();
        self.written.iter().for_each(|name| drop(fs::remove_file(self.store.pack_path(*name))));
    }
}

impl Tools {
    fn open(store: &Store) -> io::Result<Self> {
        let lock = store.put_off_sweeps()?;
        Ok(Self { lock, index: Index::open(store)?, compressor: Compressor::new(LEVEL)?, last_read: None })
    }

    fn find(&mut self, store: &Store, key: &Key, bytes: &[u8]) -> Option<Chunk> {
        let Slot { pack, number, .. } = self.index.find(key)?;
        let open = self.last_read.take().filter(|(name, _)| *name == pack);
        let open = self.last_read.insert(open.or_else(|| Some((pack, Pack::open(store, pack).ok()?)))?);
        let size = bytes.len() as u32;
        let (row, found) = open.1.read(number, size).ok()?;
        (found == bytes).then_some(Chunk { pack, number, size, packed: row.length as u32 })
    }
}

fn new_pack() -> (u64, NewPack) {
    (random() | 1, NewPack::default())
}
