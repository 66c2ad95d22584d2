//! The files that wait to be indexed.

const MAX_PATHS_BYTES: usize = 16 << 20;

/// Paths beneath the allowed directory, each with a NUL after it. Those that do not fit are left out.
#[derive(Default)]
pub(super) struct Paths(pub Vec<u8>);

impl Paths {
    pub fn push<const N: usize>(&mut self, pieces: [&[u8]; N]) {
        if self.0.len() < MAX_PATHS_BYTES {
            pieces.into_iter().chain([&b"\0"[..]]).for_each(|piece| self.0.extend_from_slice(piece));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == 0).filter(|path| !path.is_empty())
    }
}
