//! The pages of a TIFF file, as scanners and fax machines save them.

use std::io::Cursor;

use batas_documents::Problem;
use tiff::decoder::Decoder;

use super::Result;

/// Where each page's directory lies, as far as they can be read.
pub(super) fn directories(bytes: &[u8]) -> Vec<u64> {
    let Ok(mut tiff) = Decoder::new(Cursor::new(bytes)) else { return Vec::new() };
    let mut offsets = Vec::new();
    loop {
        offsets.extend(tiff.ifd_pointer().map(|pointer| pointer.0));
        if tiff.next_image().is_err() {
            return offsets;
        }
    }
}

/// Image decoders read the page that the header points to, so this points it at another.
pub(super) fn turn_to(bytes: &mut [u8], directory: u64) -> Result<()> {
    let (little, big) = (directory.to_le_bytes(), directory.to_be_bytes());
    let (at, offset) = match bytes.get(..4) {
        Some(b"II*\0") => (4, &little[..4]),
        Some(b"MM\0*") => (4, &big[4..]),
        Some(b"II+\0") => (8, &little[..]),
        Some(b"MM\0+") => (8, &big[..]),
        _ => return Err(Problem::Damaged),
    };
    bytes.get_mut(at..at + offset.len()).ok_or(Problem::Damaged)?.copy_from_slice(offset);
    Ok(())
}
