//! Removing the chunks that nothing refers to. It needs no free room, and a kill at any point leaves all others whole.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File, TryLockError},
    io,
};

use batas_boundary::disk::{sync_data, write_all_at};

use super::{
    Chunk, Store,
    index::{Index, Slot},
    pack::{NewPack, Pack, ROW_BYTES, Row},
};
use crate::own_files::{is_damage, private_file, replace};

/// Nothing is added to the store while this is held.
pub struct Sweep<'a> {
    store: &'a Store,
    _lock: File,
    kept: HashMap<u64, HashSet<u32>>,
}

impl Store {
    /// `None` if a writer is at work, unless it `waits` for that.
    pub fn sweep(&self, waits: bool) -> io::Result<Option<Sweep<'_>>> {
        let lock = self.lock_file()?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if waits => lock.lock()?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other?,
        }
        Ok(Some(Sweep { store: self, _lock: lock, kept: HashMap::new() }))
    }
}

impl Sweep<'_> {
    /// Gives what those of them take that were not kept already.
    pub fn keep<'c>(&mut self, chunks: impl IntoIterator<Item = &'c Chunk>) -> u64 {
        let new = chunks.into_iter().filter(|chunk| self.kept.entry(chunk.pack).or_default().insert(chunk.number));
        new.map(Chunk::stored_bytes).sum()
    }

    pub fn finish(self) -> io::Result<()> {
        // Whole packs go first, which frees the room that shrinking the others takes.
        let mut staying = Vec::new();
        for file in fs::read_dir(&self.store.0)? {
            let file = file?;
            match file.file_name().to_str().map(|name| (name, u64::from_str_radix(name, 16))) {
                Some((_, Ok(pack))) if self.kept.contains_key(&pack) => staying.push(pack),
                Some(("lock" | "index", _)) => {}
                _ => fs::remove_file(file.path())?,
            }
        }
        let mut slots = Vec::new();
        for name in staying {
            match self.shrink(name) {
                Err(cause) if is_damage(&cause) => tracing::warn!("the pack {name:016x} in history is damaged"),
                kept => slots.extend(kept?),
            }
        }
        // A key would confirm a guess at what was removed.
        Index::open(self.store)?.replace(&slots).or_else(|_| fs::remove_file(self.store.0.join("index")))
    }

    /// Gives the index's slots for what stays.
    fn shrink(&self, name: u64) -> io::Result<Vec<Slot>> {
        let (pack, kept) = (Pack::open(self.store, name)?, &self.kept[&name]);
        let rows = (0..).zip(pack.rows()?).filter(|(_, row)| row.length > 0);
        let (stay, go): (Vec<_>, Vec<_>) = rows.partition(|(number, _)| kept.contains(number));
        let staying_bytes = stay.iter().map(|(_, row)| row.length).fold(0, u64::saturating_add);
        let is_wasteful = staying_bytes < pack.table_at / 8 * 7;
        let is_rewritten = is_wasteful && self.rewrite(name, &stay).is_ok();
        if !is_rewritten && !go.is_empty() {
            self.erase(name, &pack, &stay, &go)?;
        }
        Ok(stay.iter().map(|(number, row)| Slot::new(&row.key, name, *number)).collect())
    }

    fn rewrite(&self, name: u64, stay: &[(u32, Row)]) -> io::Result<()> {
        let (old, mut new) = (Pack::open(self.store, name)?, NewPack::default());
        for (number, row) in stay {
            new.rows.resize(*number as usize, Row::default());
            new.add(row.key, &old.frame(row)?);
        }
        replace(&self.store.pack_path(name), &new.into_bytes())
    }

    /// The bytes go before their rows, so that after a kill the next sweep finds what is left of them.
    fn erase(&self, name: u64, pack: &Pack, stay: &[(u32, Row)], go: &[(u32, Row)]) -> io::Result<()> {
        let file = private_file().open(self.store.pack_path(name))?;
        // The gaps between what stays, since a disk frees only the blocks that lie wholly in one range.
        let (mut start, end) = (0, Row { at: pack.table_at, ..Row::default() });
        for row in stay.iter().map(|(_, row)| row).filter(|row| pack.holds(row)).chain([&end]) {
            if row.at > start {
                clear(&file, start, row.at - start)?;
            }
            start = start.max(row.at + row.length);
        }
        for (number, _) in go {
            write_all_at(&file, pack.table_at + u64::from(*number) * ROW_BYTES, &[0; ROW_BYTES as usize])?;
        }
        sync_data(&file)
    }
}

/// Afterwards the range reads as zeros. A disk that has holes also gets its room back.
fn clear(file: &File, at: u64, length: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate};
        if fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, at, length).is_ok() {
            return Ok(());
        }
    }
    write_all_at(file, at, &vec![0; length as usize])
}
