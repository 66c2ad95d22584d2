//! A SQLite file as it is with its write-ahead log, where the rows that were committed last may be.
//!
//! SQLite reads a log only through shared memory and files, so its pages are put in place here. The format is in section 4
//! of <https://www.sqlite.org/fileformat2.html>. A frame counts if its salts and running checksum are right, and a later
//! frame of the same kind ends a transaction.

use batas_documents::Problem;

use crate::failure::Outcome;

const LOG_MAGIC: u32 = 0x377f_0682;
const LOG_HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
/// The two bytes of a database's header that say which kind of journal it has.
const JOURNAL_KIND: std::ops::Range<usize> = 18..20;

pub(super) fn with_log(mut image: Vec<u8>, log: &[u8], most_bytes: usize) -> Outcome<Vec<u8>> {
    let mut uncommitted = Vec::new();
    for (header, page) in valid_frames(log) {
        uncommitted.push((word(header, 0) as usize, page));
        let size = (word(header, 4) as usize).saturating_mul(page.len());
        if size > most_bytes {
            return Err(Problem::TooLarge.into());
        }
        if size > 0 {
            image.resize(size, 0);
            for (number, page) in uncommitted.drain(..) {
                let place = number.checked_sub(1).and_then(|index| image.chunks_exact_mut(page.len()).nth(index));
                place.into_iter().for_each(|place| place.copy_from_slice(page));
            }
        }
    }
    image.get_mut(JOURNAL_KIND).ok_or(Problem::Damaged)?.fill(1);
    Ok(image)
}

fn valid_frames(log: &[u8]) -> Vec<(&[u8], &[u8])> {
    let Some((header, frames)) = log.split_at_checked(LOG_HEADER_BYTES) else { return Vec::new() };
    let (is_big_endian, page_bytes) = (word(header, 0) & 1 == 1, word(header, 8) as usize);
    let checksum = |start: [u32; 2], bytes: &[u8]| {
        bytes.as_chunks::<8>().0.iter().fold(start, |[first, second], pair| {
            let [a, b] = [0, 4].map(|at| if is_big_endian { word(pair, at) } else { word(pair, at).swap_bytes() });
            let first = first.wrapping_add(a).wrapping_add(second);
            [first, second.wrapping_add(b).wrapping_add(first)]
        })
    };
    let mut sum = checksum([0, 0], &header[..24]);
    if word(header, 0) & !1 != LOG_MAGIC
        || !(512..=65536).contains(&page_bytes)
        || sum != [word(header, 24), word(header, 28)]
    {
        return Vec::new();
    }
    let frames = frames.chunks_exact(FRAME_HEADER_BYTES + page_bytes).map(|frame| frame.split_at(FRAME_HEADER_BYTES));
    let is_valid = |(frame, page): &(&[u8], &[u8])| {
        sum = checksum(checksum(sum, &frame[..8]), page);
        frame[8..16] == header[16..24] && sum == [word(frame, 16), word(frame, 20)]
    };
    frames.take_while(is_valid).collect()
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
