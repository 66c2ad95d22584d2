//! A file's filter: one bit for each run of four bytes in it, at a place that a hash of the run picks.
//!
//! A bit that is clear proves that the file lacks every run with that place. Its length is a power of two, and a
//! place is the low bits of the hash, so a filter can be halved by laying one half over the other. It is made far too
//! large and then halved to fit, which spares counting the distinct runs first.

pub(super) const GRAM_BYTES: usize = 4;
pub(super) const MIN_BYTES: usize = 64;
pub(super) const MAX_BYTES: usize = 1 << 20;
/// The share of set bits is the chance that a run which is absent passes for present.
const MAX_PERCENT_SET: usize = 36;
/// Reading a large file in vain costs much, so its filter stays this large however little its text varies.
const FILE_BYTES_PER_BYTE: usize = 128;

/// The hash of a run of bytes. It is the same for ASCII letters of either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gram(u32);

impl Gram {
    pub fn of(bytes: [u8; GRAM_BYTES]) -> Self {
        let folded = u32::from_le_bytes(bytes) | 0x2020_2020;
        Self((u64::from(folded).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32)
    }

    /// Its byte in a filter of this length, and its bit in that byte.
    pub fn place(self, filter_bytes: usize) -> (usize, u8) {
        ((self.0 >> 3) as usize & (filter_bytes - 1), 1 << (self.0 & 7))
    }
}

pub(super) struct Filter {
    bytes: Vec<u8>,
    least_bytes: usize,
}

impl Filter {
    pub fn for_file_of(size: usize) -> Self {
        let length = (size / 3).clamp(MIN_BYTES, MAX_BYTES).next_power_of_two();
        Self { bytes: vec![0; length], least_bytes: (size / FILE_BYTES_PER_BYTE).max(MIN_BYTES) }
    }

    pub fn add(&mut self, text: &[u8]) {
        let filter = &mut self.bytes[..];
        for run in text.array_windows() {
            let (byte, bit) = Gram::of(*run).place(filter.len());
            filter[byte] |= bit;
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        while self.bytes.len() / 2 >= self.least_bytes {
            let half = self.bytes.len() / 2;
            let (low, high) = self.bytes.split_at_mut(half);
            let words = low.as_chunks().0.iter().zip(high.as_chunks().0);
            let set = words.map(|(low, high)| (u64::from_ne_bytes(*low) | u64::from_ne_bytes(*high)).count_ones());
            if set.sum::<u32>() as usize * 100 > half * 8 * MAX_PERCENT_SET {
                break;
            }
            low.iter_mut().zip(high).for_each(|(low, high)| *low |= *high);
            self.bytes.truncate(half);
        }
        self.bytes
    }
}
