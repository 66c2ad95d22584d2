//! What a file has besides its content, which a new file under its name would otherwise lack.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::windows::fs::MetadataExt,
};

use windows_sys::{
    Wdk::Storage::FileSystem::{FILE_OVERWRITE_IF, FileBasicInformation, FileStreamInformation},
    Win32::Storage::FileSystem::{
        FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, FILE_ATTRIBUTE_SYSTEM, FILE_GENERIC_READ,
        FILE_GENERIC_WRITE, READ_CONTROL, WRITE_DAC,
    },
};

use super::{
    errors::is_unsupported,
    nt::{self, How},
    open::{LOOK, for_attributes, wide},
    records,
};

/// They are held in memory, as extended attributes are elsewhere.
const MAX_STREAM_BYTES: u64 = 64 << 20;
const KEPT_FLAGS: u32 = FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;

/// A file's other streams, by name. One of them marks a file as downloaded.
pub fn streams(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let names = match nt::query(file, FileStreamInformation) {
        Err(error) if is_unsupported(&error) => return Ok(Vec::new()),
        listed => records::streams(&listed?)?,
    };
    let (mut all, mut room) = (Vec::new(), MAX_STREAM_BYTES);
    for name in names {
        let mut content = Vec::new();
        let stream = nt::open(file, &wide(&name), How { access: FILE_GENERIC_READ, ..LOOK })?;
        let length = stream.take(room + 1).read_to_end(&mut content)? as u64;
        room = room.checked_sub(length).ok_or_else(|| io::Error::other("its other streams hold over 64 MiB"))?;
        all.push((name.to_string_lossy().into_owned().into_bytes(), content));
    }
    Ok(all)
}

pub fn set_streams(file: &File, streams: &[(Vec<u8>, Vec<u8>)]) -> io::Result<()> {
    streams.iter().try_for_each(|(name, content)| {
        let name = String::from_utf8_lossy(name);
        // The name may come from history, and must not lead to another entry or to the content itself.
        if !name.starts_with(':') || name.starts_with("::") || name.contains(['\\', '/']) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let how = How { access: FILE_GENERIC_WRITE, disposition: FILE_OVERWRITE_IF, ..LOOK };
        nt::open(file, &name.encode_utf16().collect::<Vec<_>>(), how)?.write_all(content)
    })
}

/// Gives a new file the access list, flags and creation time of the one that it replaces.
pub fn carry_over(from: &File, to: &File) -> io::Result<()> {
    let (old, new) = (from.metadata()?, to.metadata()?);
    let attributes = new.file_attributes() | (old.file_attributes() & KEPT_FLAGS);
    let flagged = nt::set(&for_attributes(to)?, FileBasicInformation, &records::basic(old.creation_time(), attributes));
    match flagged.and_then(|()| copy_access_list(from, to)) {
        Err(error) if is_unsupported(&error) => Ok(()),
        other => other,
    }
}

/// A new file inherits its folder's list, which could let in more people than before.
fn copy_access_list(from: &File, to: &File) -> io::Result<()> {
    const IS_INHERITING: u8 = 0x04;
    const KEEP_INHERITING: u8 = 0x01;
    let mut wanted = nt::access_list(from)?;
    if wanted == nt::access_list(to)? {
        return Ok(());
    }
    // This is the upper byte of the descriptor's control flags. The first flag is dropped unless the second asks for it.
    if let Some(control) = wanted.get_mut(3).filter(|control| **control & IS_INHERITING != 0) {
        *control |= KEEP_INHERITING;
    }
    nt::set_access_list(&nt::open(to, &[], How { access: READ_CONTROL | WRITE_DAC, ..LOOK })?, &wanted)
}
