//! Listing an archive, and unpacking pieces of its entries.

mod streams;

use std::ffi::OsStr;
use std::io::{self, BufRead, BufWriter, Cursor, Read, Seek, SeekFrom, Write};

use batas_documents::limits::{ARCHIVE_MEMBERS, LISTING_BYTES, UNPACKED_BYTES};
use batas_documents::wire::{Entry, INTACT, Layout, Piece, Stored};
use batas_documents::{Packing, Problem};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use zip::{CompressionMethod, ZipArchive};

use super::channel::{RemoteFile, Reply};
use super::markup::attachments;
use super::{Result, damaged};

const TAR_HEADER_BYTES: u64 = 512;
const FILE_TYPE: u32 = 0o170_000;

enum Opened {
    Zip(ZipArchive<RemoteFile>),
    /// Entries can be skipped without reading them.
    PlainTar(tar::Archive<RemoteFile>),
    CompressedTar(tar::Archive<Box<dyn Read>>),
    SingleFile(Box<dyn Read>),
    /// Each attachment's name and bytes.
    Mail(Vec<(String, Vec<u8>)>),
}

fn open(mut file: RemoteFile) -> Result<Opened> {
    // The server has told documents apart already, for which it has the file's name.
    let packing_of = |head: &[u8]| Packing::of(&head[..head.len().min(TAR_HEADER_BYTES as usize)], OsStr::new("a.zip"));
    Ok(match packing_of(file.fill_buf().map_err(damaged)?).unwrap_or(Packing::Mail) {
        Packing::Mail => Opened::Mail(attachments::files(&file.whole()?)?),
        Packing::Zip => Opened::Zip(ZipArchive::new(file).map_err(damaged)?),
        Packing::Tar => Opened::PlainTar(tar::Archive::new(file)),
        packing => {
            let (mut stream, mut head) = (streams::decompressed(packing, file), Vec::new());
            stream.by_ref().take(TAR_HEADER_BYTES).read_to_end(&mut head).map_err(damaged)?;
            let is_tar = packing_of(&head) == Some(Packing::Tar);
            let stream: Box<dyn Read> = Box::new(Cursor::new(head).chain(stream));
            if is_tar { Opened::CompressedTar(tar::Archive::new(stream)) } else { Opened::SingleFile(stream) }
        }
    })
}

pub(super) fn list(file: RemoteFile) -> Result<Vec<u8>> {
    let opened = open(file.clone())?;
    let layout = match opened {
        Opened::Zip(_) => Layout::Zip,
        Opened::PlainTar(_) => Layout::PlainTar,
        Opened::CompressedTar(_) => Layout::CompressedTar,
        Opened::SingleFile(_) => Layout::SingleFile,
        Opened::Mail(_) => Layout::Mail,
    };
    let mut list = List { bytes: postcard::to_allocvec(&layout).map_err(damaged)?, count: 0 };
    match opened {
        Opened::Zip(zip) => list_zip(&zip, file, &mut list)?,
        Opened::PlainTar(mut tar) => list_tar(tar.entries_with_seek().map_err(damaged)?, u64::MAX, &mut list)?,
        Opened::CompressedTar(mut tar) => {
            list_tar(tar.entries().map_err(damaged)?, UNPACKED_BYTES, &mut list)?;
            // The checksum comes last.
            length_of(tar.into_inner())?;
        }
        Opened::Mail(files) => {
            let entry = |(name, bytes): &(String, Vec<u8>)| {
                list.add(&Entry { is_utf8: true, ..plain_entry(name.as_bytes(), Stored::File, bytes.len() as u64) })
            };
            files.iter().try_for_each(entry)?;
        }
        Opened::SingleFile(stream) => list.add(&plain_entry(b"file", Stored::File, length_of(stream)?))?,
    }
    Ok(list.bytes)
}

fn plain_entry(name: &[u8], stored: Stored, size: u64) -> Entry<'_> {
    Entry {
        name,
        is_utf8: false,
        is_in_zip: false,
        is_from_unix: false,
        stored,
        size,
        mode: None,
        modified: 0,
        is_local_time: false,
    }
}

struct List {
    bytes: Vec<u8>,
    count: usize,
}

impl List {
    fn add(&mut self, entry: &Entry) -> Result<()> {
        self.bytes.extend(postcard::to_allocvec(entry).map_err(damaged)?);
        self.count += 1;
        if self.count > ARCHIVE_MEMBERS || self.bytes.len() > LISTING_BYTES {
            Err(Problem::TooManyMembers)
        } else {
            Ok(())
        }
    }
}

fn length_of(stream: impl Read) -> Result<u64> {
    let length = io::copy(&mut stream.take(UNPACKED_BYTES + 1), &mut io::sink()).map_err(damaged)?;
    if length > UNPACKED_BYTES { Err(Problem::UnpacksTooLarge) } else { Ok(length) }
}

fn list_zip(zip: &ZipArchive<RemoteFile>, mut bytes: RemoteFile, list: &mut List) -> Result<()> {
    for index in 0..zip.len() {
        let file = zip.by_index_data(index).map_err(damaged)?;
        let stored = match file.unix_mode().map(|mode| mode & FILE_TYPE) {
            Some(0o120_000) => Stored::Link,
            // What `zip` reads from a pipe, it stores as a FIFO with content.
            Some(0o010_000 | 0o020_000 | 0o060_000 | 0o140_000) if file.size() == 0 => Stored::Special,
            _ if file.encrypted() => Stored::Encrypted,
            _ if matches!(file.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) => Stored::File,
            _ => Stored::Unsupported,
        };
        let record = Record::at(&mut bytes, file.central_header_start()).map_err(damaged)?;
        let exact_time = exact_time(&record.fields);
        list.add(&Entry {
            // The library has put a name from a field for Unicode in the place of the first.
            is_utf8: record.is_utf8 || record.name != file.name_raw(),
            is_in_zip: true,
            is_from_unix: record.is_from_unix,
            mode: file.unix_mode(),
            modified: exact_time.or_else(|| seconds(file.last_modified()?)).unwrap_or(0),
            is_local_time: exact_time.is_none(),
            ..plain_entry(file.name_raw(), stored, file.size())
        })?;
    }
    Ok(())
}

/// What the library does not tell of an entry in the directory, or tells only once it has visited the entry's content,
/// which for all entries would mean reading the whole file.
struct Record {
    is_from_unix: bool,
    is_utf8: bool,
    name: Vec<u8>,
    fields: Vec<u8>,
}

impl Record {
    fn at(bytes: &mut RemoteFile, start: u64) -> io::Result<Self> {
        let mut header = [0; 46];
        bytes.seek(SeekFrom::Start(start))?;
        bytes.read_exact(&mut header)?;
        let [mut name, mut fields] =
            [28, 30].map(|at| vec![0; u16::from_le_bytes([header[at], header[at + 1]]).into()]);
        bytes.read_exact(&mut name)?;
        bytes.read_exact(&mut fields)?;
        Ok(Self { is_from_unix: header[5] == 3, is_utf8: header[9] & 8 != 0, name, fields })
    }
}

/// The time that programs for Unix add to an entry.
fn exact_time(mut rest: &[u8]) -> Option<u64> {
    loop {
        match *rest {
            [b'U', b'T', 5..=255, 0, flags, a, b, c, d, ..] if flags & 1 == 1 => {
                return Some(u32::from_le_bytes([a, b, c, d]).into());
            }
            [_, _, low, high, ..] => rest = rest.get(4 + usize::from(u16::from_le_bytes([low, high]))..)?,
            _ => return None,
        }
    }
}

/// A zip's own times have no zone. They are passed on as if they were in UTC.
fn seconds(time: zip::DateTime) -> Option<u64> {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(u8::cast_signed);
    let time = DateTime::new(time.year().cast_signed(), month, day, hour, minute, second, 0).ok()?;
    Offset::UTC.to_timestamp(time).ok()?.as_second().try_into().ok()
}

/// Refuses the archive at the header that takes it past `room` bytes, before any of those are unpacked.
fn list_tar(entries: tar::Entries<impl Read>, mut room: u64, list: &mut List) -> Result<()> {
    use tar::EntryType::{Continuous, Directory, GNUSparse, Link, Regular, Symlink, XGlobalHeader};
    for entry in entries {
        let mut entry = entry.map_err(damaged)?;
        room = room.checked_sub(entry.size()).ok_or(Problem::UnpacksTooLarge)?;
        let stored = match entry.header().entry_type() {
            XGlobalHeader => Stored::Remark,
            Directory => Stored::Folder,
            Regular if entry.path_bytes().ends_with(b"/") => Stored::Folder,
            // The library would give the map of its holes as its content.
            Regular if is_pax_sparse(&mut entry) => Stored::Unsupported,
            Regular | Continuous | GNUSparse => Stored::File,
            Link | Symlink => Stored::Link,
            _ => Stored::Special,
        };
        let (mode, modified) = (entry.header().mode().ok(), entry.header().mtime().unwrap_or(0));
        list.add(&Entry { mode, modified, ..plain_entry(&entry.path_bytes(), stored, entry.size()) })?;
    }
    Ok(())
}

fn is_pax_sparse(entry: &mut tar::Entry<impl Read>) -> bool {
    let mut records = entry.pax_extensions().ok().flatten().into_iter().flatten().flatten();
    records.any(|record| record.key_bytes().starts_with(b"GNU.sparse."))
}

/// Sends each piece at its full length, and then a byte that says whether it is intact. So one
/// damaged member does not cost the others.
pub(super) fn unpack(file: RemoteFile, pieces: &[Piece]) -> Result<()> {
    let mut reply = BufWriter::with_capacity(256 * 1024, Reply);
    match open(file)? {
        Opened::Zip(mut zip) => {
            for piece in pieces {
                match zip.by_index(piece.entry) {
                    Ok(entry) => {
                        let is_last = piece.from + piece.length == entry.size();
                        send(entry, piece, is_last, &mut reply)?;
                    }
                    Err(_) => send(io::empty(), piece, false, &mut reply)?,
                }
            }
        }
        Opened::PlainTar(mut tar) => unpack_tar(tar.entries_with_seek().map_err(damaged)?, pieces, &mut reply)?,
        Opened::CompressedTar(mut tar) => unpack_tar(tar.entries().map_err(damaged)?, pieces, &mut reply)?,
        Opened::Mail(files) => {
            pieces.iter().try_for_each(|piece| {
                send(&*files.get(piece.entry).ok_or(Problem::Damaged)?.1, piece, false, &mut reply)
            })?;
        }
        Opened::SingleFile(stream) => send(stream, pieces.first().ok_or(Problem::Damaged)?, false, &mut reply)?,
    }
    reply.flush().map_err(damaged)
}

fn unpack_tar(entries: tar::Entries<impl Read>, pieces: &[Piece], reply: &mut impl Write) -> Result<()> {
    let mut entries = entries.enumerate();
    for piece in pieces {
        let (_, entry) = entries.find(|(index, _)| *index == piece.entry).ok_or(Problem::Damaged)?;
        send(entry.map_err(damaged)?, piece, false, reply)?;
    }
    Ok(())
}

/// With `must_end`, nothing may follow the piece. Finding that out also tests a zip entry's checksum.
fn send(mut entry: impl Read, piece: &Piece, must_end: bool, reply: &mut impl Write) -> Result<()> {
    let (mut left, mut buffer) = (piece.length, vec![0; piece.length.min(256 << 10) as usize]);
    let mut is_intact = io::copy(&mut entry.by_ref().take(piece.from), &mut io::sink()).is_ok();
    while left > 0 {
        let buffer = &mut buffer[..left.min(256 << 10) as usize];
        is_intact = is_intact && entry.read_exact(buffer).is_ok();
        reply.write_all(buffer).map_err(damaged)?;
        left -= buffer.len() as u64;
    }
    is_intact = is_intact && (!must_end || matches!(entry.read(&mut [0]), Ok(0)));
    reply.write_all(&[if is_intact { INTACT } else { 0 }]).map_err(damaged)
}
