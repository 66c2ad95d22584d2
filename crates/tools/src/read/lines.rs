//! Finding lines in encoded text of any size, in flat memory.

use std::io::{self, Read, Seek, SeekFrom};

use crate::{
    Control,
    text::{HEAD_BYTES, TextFormat},
};

/// Even, so that a block never splits a UTF-16 code unit.
const BLOCK_BYTES: usize = 128 * 1024;
/// Lines are counted unasked only in this much text.
const QUICK_BYTES: u64 = 16 << 20;

pub(super) trait Source: Read + Seek {
    /// Up to `length` bytes from `offset`; fewer only at the end.
    fn bytes_at(&mut self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        crate::document::bytes_at(self, offset, length)
    }
}

impl<T: Read + Seek> Source for T {}

/// How a text is encoded, and what ends its lines.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub format: TextFormat,
    /// A line feed, or a carriage return.
    pub line_end: u8,
}

impl Layout {
    pub const UTF_8: Self =
        Self { format: TextFormat { encoding: &encoding_rs::UTF_8_INIT, mark: 0 }, line_end: b'\n' };

    /// Carriage returns end lines only where there is no line feed, as in files from old Macs and
    /// some of Excel's. The end is looked at too, since a log may start with a long progress bar.
    pub fn of(format: TextFormat, head: &[u8], source: &mut dyn Source) -> io::Result<Self> {
        let [feeds, returns] = [b'\n', b'\r'].map(|line_end| Self { format, line_end });
        let has = |layout: Self, bytes: &[u8]| layout.line_ends(bytes).next().is_some();
        if has(feeds, head) || !has(returns, head) {
            return Ok(feeds);
        }
        let last_block = source.seek(SeekFrom::End(0))?.saturating_sub(HEAD_BYTES as u64) / 2 * 2;
        Ok(if has(feeds, &source.bytes_at(last_block, HEAD_BYTES + 1)?) { feeds } else { returns })
    }

    /// The offset just after each line end in `bytes`, which must start on a code unit.
    pub fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let newline = self.format.newline();
        let unit = newline.len();
        memchr::memchr_iter(self.line_end, bytes).filter_map(move |at| {
            // In UTF-16 the byte must lie where a line feed's does, beside a zero.
            let is_whole_unit = unit == 1 || (newline[at % 2] != 0 && bytes.get(at ^ 1) == Some(&0));
            is_whole_unit.then_some(at - at % unit + unit)
        })
    }
}

pub(super) struct Lines<'a> {
    pub source: &'a mut dyn Source,
    pub layout: Layout,
    pub control: &'a Control,
}

impl Lines<'_> {
    /// Passes at most `count` line ends that lie before the offset `limit`. Gives the offset
    /// after the last one passed, and how many there were.
    pub fn skip(&mut self, count: u64, limit: u64) -> io::Result<(u64, u64)> {
        let (mut offset, mut passed) = (self.layout.format.mark as u64, 0);
        let mut after = offset;
        while passed < count && offset < limit {
            let block = self.block(offset, limit - offset)?;
            if block.is_empty() {
                break;
            }
            for end in self.layout.line_ends(&block).take(usize::try_from(count - passed).unwrap_or(usize::MAX)) {
                (after, passed) = (offset + end as u64, passed + 1);
            }
            offset += block.len() as u64;
        }
        Ok((after, passed))
    }

    /// Where the last `count` lines start. A final line end starts no further line.
    pub fn start_of_last(&mut self, count: u64) -> io::Result<u64> {
        let start = self.layout.format.mark as u64;
        let size = self.source.seek(SeekFrom::End(0))?.max(start);
        let (mut end, mut wanted) = (size, count);
        while end > start && wanted > 0 {
            let offset = start + (end - start - 1) / BLOCK_BYTES as u64 * BLOCK_BYTES as u64;
            let block = self.block(offset, end - offset)?;
            for line in self.layout.line_ends(&block).rev().map(|at| offset + at as u64).filter(|&line| line < size) {
                wanted -= 1;
                if wanted == 0 {
                    return Ok(line);
                }
            }
            end = offset;
        }
        Ok(end)
    }

    /// How many lines there are, unless the text is long.
    pub fn quick_count(&mut self) -> io::Result<Option<u64>> {
        let size = self.source.seek(SeekFrom::End(0))?;
        if size > QUICK_BYTES {
            return Ok(None);
        }
        let (after, ends) = self.skip(u64::MAX, size)?;
        // Files such as those in /proc hold more than their size says.
        let has_more = !self.source.bytes_at(size, 1)?.is_empty();
        Ok((!has_more).then_some(ends + u64::from(after < size)))
    }

    /// The number of the line at an offset, unless that is far in.
    pub fn quick_number_at(&mut self, offset: u64) -> io::Result<Option<u64>> {
        Ok(if offset > QUICK_BYTES { None } else { Some(self.skip(u64::MAX, offset)?.1 + 1) })
    }

    fn block(&mut self, offset: u64, at_most: u64) -> io::Result<Vec<u8>> {
        self.control.advance(1).map_err(io::Error::other)?;
        self.source.bytes_at(offset, at_most.min(BLOCK_BYTES as u64) as usize)
    }
}
