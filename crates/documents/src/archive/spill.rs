//! All of a compressed stream's members, unpacked once into a file that has no name.
//!
//! Such a stream can only be read from its start, so a child for each batch would take time by the square of its size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::{INTACT, Listing, MemberKind, Piece};

pub(super) struct Spill {
    pub file: File,
    /// Where each member starts, by its index. It is followed by [`INTACT`] if it is.
    starts: Vec<u64>,
}

impl Spill {
    /// Also gives the pieces that are to be written to it.
    pub fn new(file: File, listing: &Listing) -> (Self, Vec<Piece>) {
        let members = listing.members.iter().enumerate();
        let mut files: Vec<_> = members.filter(|(_, it)| it.kind == MemberKind::File && it.size > 0).collect();
        files.sort_unstable_by_key(|(_, member)| member.entry);
        let (mut starts, mut end) = (vec![0; listing.members.len()], 0);
        for (index, member) in &files {
            (starts[*index], end) = (end, end + member.size + 1);
        }
        let pieces = files.iter().map(|(_, member)| Piece { entry: member.entry, from: 0, length: member.size });
        (Self { file, starts }, pieces.collect())
    }

    /// False if the member, which has `size` bytes, is damaged.
    pub fn read_exact_at(&mut self, index: usize, size: u64, at: u64, buffer: &mut [u8]) -> io::Result<bool> {
        let mut mark = [0];
        for (at, buffer) in [(size, &mut mark[..]), (at, buffer)] {
            self.file.seek(SeekFrom::Start(self.starts[index] + at))?;
            self.file.read_exact(buffer)?;
        }
        Ok(mark == [INTACT])
    }
}
