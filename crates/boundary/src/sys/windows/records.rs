//! The records that Windows gives and takes, laid out as in its specification MS-FSCC. A record may come from a
//! file server, so every length in it is checked.

use std::{
    ffi::OsString,
    io, iter,
    os::windows::{ffi::OsStringExt, io::RawHandle},
    path::PathBuf,
};

use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT};

use crate::Kind;

const SYMLINK_TAG: u32 = 0xa000_000c;
const JUNCTION_TAG: u32 = 0xa000_0003;
/// Set in the tag of every reparse point that stands for another name. OneDrive's placeholders lack it.
const NAME_SURROGATE: u32 = 0x2000_0000;

/// The names and kinds in a run of `FILE_FULL_DIR_INFORMATION`.
pub fn entries(records: &[u8]) -> impl Iterator<Item = io::Result<(OsString, Kind)>> {
    chain(records).map(|record| {
        // For a reparse point, the field for the size of extended attributes holds the tag.
        let (attributes, tag) = (number(record, 56)?, number(record, 64)?);
        let kind = match attributes {
            _ if attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && tag & NAME_SURROGATE != 0 => Kind::Link,
            _ if attributes & FILE_ATTRIBUTE_DIRECTORY != 0 => Kind::Directory,
            _ => Kind::File,
        };
        Ok((text(record, 68, number(record, 60)? as usize)?, kind))
    })
}

/// The names, such as `:Zone.Identifier:$DATA`, in a run of `FILE_STREAM_INFORMATION`. The content itself is left out.
pub fn streams(records: &[u8]) -> io::Result<Vec<OsString>> {
    let names = chain(records).map(|record| text(record, 24, number(record, 4)? as usize));
    names.filter(|name| !name.as_ref().is_ok_and(|name| name == "::$DATA")).collect()
}

/// Where the link or junction with this `REPARSE_DATA_BUFFER` leads.
pub fn link_target(record: &[u8]) -> io::Result<PathBuf> {
    let names_at = match number(record, 0)? {
        SYMLINK_TAG => 20,
        JUNCTION_TAG => 16,
        _ => return Err(io::Error::other("it is a kind of link that Windows programs cannot follow")),
    };
    let place = number(record, 8)? as usize;
    let target = text(record, names_at + (place & 0xffff), place >> 16)?;
    Ok(match target.to_str().and_then(|target| target.strip_prefix(r"\??\")) {
        Some(absolute) => format!(r"\\?\{absolute}").into(),
        None => target.into(),
    })
}

/// A `FILE_RENAME_INFORMATION`. Its older form takes the lowest flag for "replace".
pub fn rename(flags: u32, folder: RawHandle, name: &[u16]) -> Vec<u8> {
    let mut record = [(flags as usize).to_le_bytes(), (folder as usize).to_le_bytes()].concat();
    record.extend((size_of_val(name) as u32).to_le_bytes());
    // Two more characters make it no shorter than the declared record, however short the name.
    record.extend(name.iter().chain(&[0, 0]).flat_map(|unit| unit.to_le_bytes()));
    record
}

/// A `FILE_BASIC_INFORMATION`. A field that is 0 stays as it is.
pub fn basic(created: u64, attributes: u32) -> Vec<u8> {
    [created, 0, 0, 0, attributes.into()].map(u64::to_le_bytes).concat()
}

/// Each record starts with the distance to the next, or 0.
fn chain(records: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::successors(Some(records).filter(|all| !all.is_empty()), |record| match number(record, 0).ok()? {
        0 => None,
        distance => Some(record.get(distance as usize..).unwrap_or_default()),
    })
}

fn number(record: &[u8], at: usize) -> io::Result<u32> {
    Ok(u32::from_le_bytes(*record.get(at..).and_then(<[u8]>::first_chunk).ok_or(io::ErrorKind::InvalidData)?))
}

fn text(record: &[u8], at: usize, bytes: usize) -> io::Result<OsString> {
    let units = record.get(at..).and_then(|rest| rest.get(..bytes)).ok_or(io::ErrorKind::InvalidData)?.as_chunks().0;
    Ok(OsString::from_wide(&units.iter().map(|unit| u16::from_le_bytes(*unit)).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A record with numbers at these offsets, and a name after its fixed part.
    fn record(fixed: usize, numbers: &[(usize, u32)], name: &str) -> Vec<u8> {
        let mut record = vec![0; fixed];
        numbers.iter().for_each(|(at, number)| record[*at..at + 4].copy_from_slice(&number.to_le_bytes()));
        record.extend(name.encode_utf16().flat_map(u16::to_le_bytes));
        record
    }

    #[test]
    fn a_placeholder_is_a_file_or_folder_and_a_junction_is_a_link() {
        const CLOUD_TAG: u32 = 0x9000_601a;
        let entry = |next, attributes, tag| record(68, &[(0, next), (56, attributes), (60, 4), (64, tag)], "ab");
        let all =
            [entry(72, 0x40_0420, CLOUD_TAG), entry(72, 0x410, CLOUD_TAG), entry(0, 0x410, JUNCTION_TAG)].concat();
        let kinds: Vec<_> = entries(&all).map(|entry| entry.unwrap().1).collect();
        assert_eq!(kinds, [Kind::File, Kind::Directory, Kind::Link]);
        for end in 1..all.len() {
            assert!(entries(&all[..end]).any(|entry| entry.is_err()), "cut at {end}");
        }
    }

    #[test]
    fn links_and_junctions_give_their_targets() {
        let link = record(20, &[(0, SYMLINK_TAG), (8, 8 << 16 | 4)], r"xx..\a");
        assert_eq!(link_target(&link).unwrap().as_os_str(), r"..\a");
        let junction = record(16, &[(0, JUNCTION_TAG), (8, 16 << 16)], r"\??\C:\a");
        assert_eq!(link_target(&junction).unwrap().as_os_str(), r"\\?\C:\a");
        assert!(link_target(&junction[..20]).is_err());
    }

    #[test]
    fn streams_are_named_without_the_content() {
        let all = [record(24, &[(0, 38), (4, 14)], "::$DATA"), record(24, &[(4, 16)], ":z:$DATA")].concat();
        assert_eq!(streams(&all).unwrap(), [":z:$DATA"]);
        assert!(streams(&[]).unwrap().is_empty());
    }
}
