//! A file as blocks of whole lines, in bounded memory whatever the length of a line.

use std::{
    io::{self, Read},
    ops::Range,
};

use memchr::{memchr, memrchr};

const BLOCK_BYTES: usize = 64 << 10;
/// A longer line is searched in parts.
pub(crate) const LINE_BYTES: usize = 4 << 20;
/// How much of a part is searched again with the next.
pub(crate) const OVERLAP_BYTES: usize = 32 << 10;

pub(crate) enum Block<'a> {
    Lines {
        lines: &'a [u8],
        is_last: bool,
    },
    /// Part of one line. Unless it is the first, it starts with the overlap.
    Part {
        bytes: &'a [u8],
        is_first: bool,
        is_last: bool,
    },
}

/// Kept from file to file.
#[derive(Default)]
pub(crate) struct Blocks {
    buffer: Vec<u8>,
    unread: Range<usize>,
    is_at_end: bool,
    is_in_line: bool,
}

impl Blocks {
    /// Starts on a new source, and gives its first bytes.
    pub fn start(&mut self, source: &mut dyn Read) -> io::Result<&[u8]> {
        self.buffer.resize(BLOCK_BYTES, 0);
        (self.unread, self.is_at_end, self.is_in_line) = (0..0, false, false);
        self.fill(source)?;
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Passes over some of the bytes that [`Self::start`] gave.
    pub fn skip(&mut self, bytes: usize) {
        self.unread.start += bytes;
    }

    pub fn next(&mut self, source: &mut dyn Read) -> io::Result<Option<Block<'_>>> {
        loop {
            self.fill(source)?;
            let Range { start, end } = self.unread;
            let unread = &self.buffer[start..end];
            let newline = if self.is_in_line { memchr(b'\n', unread) } else { memrchr(b'\n', unread) };
            let cut = match newline {
                _ if unread.is_empty() => return Ok(None),
                Some(newline) if self.is_in_line || !self.is_at_end => start + newline + 1,
                _ if self.is_at_end => end,
                _ if self.buffer.len() < LINE_BYTES => {
                    self.buffer.resize(self.buffer.len() * 2, 0);
                    continue;
                }
                _ => {
                    self.unread.start = end - OVERLAP_BYTES;
                    let is_first = !std::mem::replace(&mut self.is_in_line, true);
                    return Ok(Some(Block::Part { bytes: &self.buffer[start..end], is_first, is_last: false }));
                }
            };
            self.unread.start = cut;
            let bytes = &self.buffer[start..cut];
            return Ok(Some(if std::mem::take(&mut self.is_in_line) {
                Block::Part { bytes, is_first: false, is_last: true }
            } else {
                Block::Lines { lines: bytes, is_last: self.is_at_end }
            }));
        }
    }

    fn fill(&mut self, source: &mut dyn Read) -> io::Result<()> {
        if !self.is_at_end && self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        while !self.is_at_end && self.unread.end < self.buffer.len() {
            match source.read(&mut self.buffer[self.unread.end..]) {
                Ok(count) => (self.unread.end, self.is_at_end) = (self.unread.end + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
