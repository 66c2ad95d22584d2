//! Opening a file for its content, and telling whether two files hold the same bytes.

use std::{
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use batas_boundary::{Dir, ReadFile};
use xxhash_rust::xxh3::xxh3_64;

use super::skipped::Skip;
use crate::{Control, Result};

/// Most files that differ do so near their start, so blocks start small and grow.
const FIRST_BLOCK_BYTES: u64 = 4 << 10;
const LARGEST_BLOCK_BYTES: u64 = 128 << 10;

/// Opens a file that a walk has met. `None` if it has gone since.
pub fn open_content(dir: &Dir, beneath: &Path) -> Result<Option<ReadFile>, Skip> {
    // On these systems, merely opening a file that was evicted to the cloud can download it.
    if cfg!(any(target_os = "macos", windows)) && dir.meta_of(beneath).is_ok_and(|meta| meta.is_offline) {
        return Err(Skip::Offline);
    }
    match dir.open_file(beneath) {
        Ok(file) if file.meta().is_offline => Err(Skip::Offline),
        Ok(file) => Ok(Some(file)),
        Err(error) if error.is_missing() => Ok(None),
        Err(_) => Err(Skip::UnreadableFile),
    }
}

/// A file that is read a block at a time. The last block is kept, for comparing with many others.
pub struct Content<'a> {
    file: &'a ReadFile,
    block: Vec<u8>,
    /// Where `block` is from, once one has been read.
    block_start: Option<u64>,
    pub has_failed: bool,
}

impl<'a> Content<'a> {
    /// `file` must be at its start.
    pub fn new(file: &'a ReadFile) -> Self {
        Self { file, block: Vec::new(), block_start: None, has_failed: false }
    }

    /// The start of the first block that differs, in two files of one size that agree up to `from`.
    pub fn first_difference(&mut self, other: &mut Content, from: u64, control: &Control) -> Result<Option<u64>> {
        let (meta, other_meta) = (self.file.meta(), other.file.meta());
        if meta.links > 1 && meta.is_same_file(other_meta) {
            return Ok(None);
        }
        let mut start = from;
        while start < meta.size {
            control.advance(1)?;
            if self.read(start)? != other.read(start)? {
                return Ok(Some(start));
            }
            start += self.block.len() as u64;
        }
        Ok(None)
    }

    pub fn hash_of_last_block(&self) -> u64 {
        xxh3_64(&self.block)
    }

    fn read(&mut self, start: u64) -> Result<&[u8]> {
        if self.block_start != Some(start) {
            let mut file = self.file;
            let position = self.block_start.map_or(0, |start| start + self.block.len() as u64);
            let length =
                start.clamp(FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES).min(file.meta().size.saturating_sub(start));
            self.block.resize(length as usize, 0);
            let sought = if position == start { Ok(start) } else { file.seek(SeekFrom::Start(start)) };
            if let Err(source) = sought.and_then(|_| file.read_exact(&mut self.block)) {
                self.has_failed = true;
                return Err(file.fault(source).into());
            }
            self.block_start = Some(start);
        }
        Ok(&self.block)
    }
}
