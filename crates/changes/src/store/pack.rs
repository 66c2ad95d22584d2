//! A pack's file: chunks, each a zstd frame, then a table with a row for each, then the number of rows and a mark.

use std::{fs::File, io};

use batas_boundary::disk::read_exact_at;

use super::Store;
use crate::own_files::{bytes_of, words};

const MARK: u64 = u64::from_le_bytes(*b"batas-pk");
pub const ROW_BYTES: u64 = 48;
const END_BYTES: u64 = 16;

/// BLAKE3 of a chunk's own bytes.
pub type Key = [u8; 32];

/// All zeros for a chunk that has been swept away.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub key: Key,
    pub at: u64,
    pub length: u64,
}

impl Row {
    fn of(bytes: &[u8; ROW_BYTES as usize]) -> Self {
        let [at, length] = words(&bytes[32..]);
        Self { key: bytes.as_chunks().0[0], at, length }
    }
}

/// A pack that is being put together in memory.
#[derive(Default)]
pub struct NewPack {
    pub bytes: Vec<u8>,
    pub rows: Vec<Row>,
}

impl NewPack {
    pub fn add(&mut self, key: Key, frame: &[u8]) {
        self.rows.push(Row { key, at: self.bytes.len() as u64, length: frame.len() as u64 });
        self.bytes.extend_from_slice(frame);
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        for row in &self.rows {
            self.bytes.extend(row.key);
            self.bytes.extend(bytes_of(&[row.at, row.length]));
        }
        self.bytes.extend(bytes_of(&[self.rows.len() as u64, MARK]));
        self.bytes
    }
}

pub struct Pack {
    file: File,
    pub table_at: u64,
    count: u64,
}

impl Pack {
    pub fn open(store: &Store, name: u64) -> io::Result<Self> {
        let (file, mut end) = (File::open(store.pack_path(name))?, [0; END_BYTES as usize]);
        let end_at = file.metadata()?.len().checked_sub(END_BYTES).ok_or_else(damaged)?;
        read_exact_at(&file, end_at, &mut end)?;
        let [count, mark] = words(&end);
        let table_at = end_at.checked_sub(count.saturating_mul(ROW_BYTES)).filter(|_| mark == MARK);
        Ok(Self { file, table_at: table_at.ok_or_else(damaged)?, count })
    }

    pub fn rows(&self) -> io::Result<Vec<Row>> {
        let mut table = vec![0; (self.count * ROW_BYTES) as usize];
        read_exact_at(&self.file, self.table_at, &mut table)?;
        Ok(table.as_chunks().0.iter().map(Row::of).collect())
    }

    /// A chunk's row, and its `size` bytes.
    pub fn read(&self, number: u32, size: u32) -> io::Result<(Row, Vec<u8>)> {
        let mut row = [0; ROW_BYTES as usize];
        read_exact_at(&self.file, self.table_at + u64::from(number) * ROW_BYTES, &mut row)?;
        let row = Row::of(&row);
        let bytes = zstd::bulk::decompress(&self.frame(&row)?, size as usize).ok();
        Ok((row, bytes.filter(|bytes| bytes.len() == size as usize).ok_or_else(damaged)?))
    }

    pub fn frame(&self, row: &Row) -> io::Result<Vec<u8>> {
        if !self.holds(row) {
            return Err(damaged());
        }
        let mut frame = vec![0; row.length as usize];
        read_exact_at(&self.file, row.at, &mut frame).map(|()| frame)
    }

    /// A damaged length must not become an allocation, or a range to erase.
    pub fn holds(&self, row: &Row) -> bool {
        row.at.saturating_add(row.length) <= self.table_at
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged")
}
