//! The stage's file: a header, and then one frame for each record. `docs/contributing/history-format.md` gives the layout.
//!
//! A frame's own header is written last, once the rest of it is durable. Until then it reads as zeros, so a frame that a
//! kill or a power cut left unfinished is told from one that was damaged later. The first is ignored and written over.
//! The second stops all use of the stage, since going on would drop the work behind it.

#![expect(clippy::disallowed_methods, reason = "the server's own files, at paths that no caller chooses")]

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File, Metadata},
    io,
    path::Path,
    sync::Arc,
    time::SystemTime,
};

use batas_boundary::disk::{read_exact_at, sync_data, write_all_at};
use xxhash_rust::xxh3::xxh3_64;

use super::{record::Record, unwritable};
use crate::{
    Control, Result,
    history::chunks_of,
    own_files::{bytes_of, if_present, private_file, sync_folder, words},
    plan::{Content, Places, Plan, Stream},
    store::{Chunk, Store, Writer},
};

const MAGIC: u64 = u64::from_le_bytes(*b"batas-st");
const FORMAT: u64 = 2;
/// The size of both kinds of header. Each starts at a multiple of it, so none lies in two sectors of a disk.
pub const HEADER_BYTES: u64 = 32;
/// How much content a record holds itself. Every server keeps every record in memory.
const INLINE_BYTES: u64 = 4 << 10;

/// What one process has read of the file.
pub struct Log {
    pub file: Arc<File>,
    /// New whenever the file is replaced.
    pub generation: u64,
    pub next_id: u64,
    /// Where the last whole frame ends.
    pub end: u64,
    /// In the order of their ids.
    pub records: Vec<Arc<Record>>,
    /// The ids of the withdrawn records and of their withdrawals.
    pub withdrawn: HashSet<u64>,
    /// For each record that has been undone, its newest undo.
    pub last_undos: HashMap<u64, u64>,
    pub last_partial_undo: u64,
    chunks: HashSet<Chunk>,
    /// What those chunks take.
    pub stored_bytes: u64,
    /// How the file was when it was last read to its very end.
    mark: Option<Mark>,
}

#[derive(PartialEq)]
struct Mark {
    inode: u64,
    length: u64,
    modified: Option<SystemTime>,
}

impl Mark {
    fn of(found: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(found);
        #[cfg(not(unix))]
        let inode = 0;
        Self { inode, length: found.len(), modified: found.modified().ok() }
    }
}

impl Log {
    /// Whether `log` is all that there is at `path`.
    pub fn is_current(log: Option<&Self>, path: &Path) -> bool {
        match (if_present(fs::metadata(path)), log) {
            (Ok(Some(found)), Some(log)) => log.mark == Some(Mark::of(&found)),
            (Ok(None), None) => true,
            _ => false,
        }
    }

    /// Goes on from `earlier` if the file is still that one. `None` if there is no file.
    pub fn read(path: &Path, earlier: Option<Self>, store: &Store) -> io::Result<Option<Self>> {
        let Some(file) = if_present(private_file().open(path))? else { return Ok(None) };
        let (mark, [generation, next_id]) = (Mark::of(&file.metadata()?), read_header(&file, FORMAT)?);
        let is_same = |log: &Self| {
            log.generation == generation
                && log.end <= mark.length
                && log.file.metadata().is_ok_and(|found| Mark::of(&found).inode == mark.inode)
        };
        let mut log = earlier.filter(is_same).unwrap_or_else(|| {
            let (records, withdrawn, last_undos, last_partial_undo, chunks, stored_bytes, mark) = Default::default();
            let (file, end) = (Arc::new(file), HEADER_BYTES);
            Self {
                file,
                generation,
                next_id,
                end,
                records,
                withdrawn,
                last_undos,
                last_partial_undo,
                chunks,
                stored_bytes,
                mark,
            }
        });
        // A header that is read just as it is written may look damaged, once.
        let next = |log: &Self| read_frame(&log.file, log.end, mark.length);
        while let Some((bytes, end)) = next(&log).or_else(|_| next(&log))? {
            log.push(Record::decode(&bytes, store).ok_or_else(damaged)?);
            log.end = end;
        }
        log.mark = (log.end == mark.length).then_some(mark);
        Ok(Some(log))
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        self.records.binary_search_by_key(&id, |record| record.head.id).ok()
    }

    /// Makes the file longer by a byte that is no frame, so that every server looks at it again.
    pub fn make_servers_reread(&self) -> io::Result<()> {
        self.file.set_len(self.end + 1)
    }

    fn push(&mut self, record: Record) {
        let head = &record.head;
        if let Some(undoing) = &head.undoing {
            self.last_undos.extend(undoing.wholly.iter().map(|id| (*id, head.id)));
            self.last_partial_undo = if undoing.is_partial { head.id } else { self.last_partial_undo };
        }
        if !head.withdraws.is_empty() {
            self.withdrawn.extend(head.withdraws.iter().chain([&head.id]));
        }
        let new = chunks_of(&record.plan).filter(|chunk| self.chunks.insert(**chunk));
        self.stored_bytes += new.map(Chunk::stored_bytes).sum::<u64>();
        self.next_id = self.next_id.max(head.id.saturating_add(1));
        self.records.push(Arc::new(record));
    }
}

/// The generation and the lowest free id of a log of this format.
pub fn read_header(file: &File, expected: u64) -> io::Result<[u64; 2]> {
    match header_at(file, 0)? {
        [MAGIC, format, generation, next_id] if format == expected => Ok([generation, next_id]),
        [MAGIC, format, ..] if format > FORMAT => Err(io::Error::other("a newer release of batas wrote it")),
        _ => Err(damaged()),
    }
}

/// The record of the frame at an offset, and where that frame ends. `None` at the end of the log. The first format had
/// contents between a frame's header and its record.
pub fn read_frame(file: &File, at: u64, length: u64) -> io::Result<Option<(Vec<u8>, u64)>> {
    let header = header_at(file, at)?;
    let [content_bytes, record_bytes, checksum, own_checksum] = header;
    if header == [0; 4] {
        return Ok(None);
    }
    if own_checksum != xxh3_64(&bytes_of(&header[..3])) {
        return Err(damaged());
    }
    let at = (at + HEADER_BYTES).saturating_add(content_bytes);
    let end = at.saturating_add(record_bytes).checked_next_multiple_of(HEADER_BYTES);
    let Some(end) = end.filter(|end| *end <= length) else { return Ok(None) };
    let mut bytes = vec![0; record_bytes as usize];
    read_exact_at(file, at, &mut bytes)?;
    if xxh3_64(&bytes) == checksum { Ok(Some((bytes, end))) } else { Err(damaged()) }
}

/// Zeros where the file ends too soon.
fn header_at(file: &File, at: u64) -> io::Result<[u64; 4]> {
    let mut bytes = [0; HEADER_BYTES as usize];
    match read_exact_at(file, at, &mut bytes) {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok([0; 4]),
        outcome => outcome.map(|()| words(&bytes)),
    }
}

pub fn damaged() -> io::Error {
    let remedy = "it is damaged. To start anew, the user can move the file `stage` out of the state folder.";
    io::Error::new(io::ErrorKind::InvalidData, remedy)
}

/// Writes a whole log at a path where none is in use, and syncs it. Contents that are not saved yet must be in none of
/// the user's files.
pub fn create(
    path: &Path,
    [generation, next_id]: [u64; 2],
    records: impl IntoIterator<Item = Record>,
    store: &Store,
) -> Result<Option<File>> {
    let file = private_file().create(true).truncate(true).open(path).map_err(unwritable)?;
    write_all_at(&file, 0, &bytes_of(&[MAGIC, FORMAT, generation, next_id])).map_err(unwritable)?;
    let (mut writer, mut end) = (store.writer(), HEADER_BYTES);
    for mut record in records {
        save_contents(&mut record.plan, None, &mut writer, &Control::default())?;
        end = Frame::write(&file, end, &record)?.finish()?;
    }
    let synced = writer.flush().and_then(|()| writer.sync()).and_then(|()| sync_data(&file));
    synced.and_then(|()| sync_folder(path.parent().unwrap_or(path))).map_err(unwritable)?;
    Ok(writer.publish())
}

/// Saves each content of a plan that the stage does not have. Only the holder of the stage's lock may do so, since
/// what it has must stay.
pub fn save_contents(plan: &mut Plan, places: Option<&Places>, writer: &mut Writer, control: &Control) -> Result<()> {
    let mut inline_bytes = INLINE_BYTES;
    for content in plan.contents_mut().filter(|content| !content.is_saved()) {
        let stream = places.map_or_else(|| Ok(Stream::own(content)), |places| content.stream(places))?;
        let saved: Content = stream.save(writer, &mut inline_bytes, control, &unwritable)?;
        drop(stream);
        *content = saved;
    }
    Ok(())
}

/// A frame that lacks only its header. Dropped unfinished, it leaves the log as it was.
pub struct Frame<'a> {
    file: &'a File,
    start: u64,
    end: u64,
    /// `None` once it is written.
    header: Option<Vec<u8>>,
}

impl<'a> Frame<'a> {
    /// Only the holder of the stage's lock may write one.
    pub fn write(file: &'a File, start: u64, record: &Record) -> Result<Self> {
        let mut bytes = record.encode();
        let mut header = bytes_of(&[0, bytes.len() as u64, xxh3_64(&bytes)]);
        header.extend(xxh3_64(&header).to_le_bytes());
        bytes.resize(bytes.len().next_multiple_of(HEADER_BYTES as usize), 0);
        let frame = Self { file, start, end: start + HEADER_BYTES + bytes.len() as u64, header: Some(header) };
        file.set_len(start).and_then(|()| write_all_at(file, start + HEADER_BYTES, &bytes)).map_err(unwritable)?;
        Ok(frame)
    }

    /// Makes it part of the log, and gives the log's new end.
    pub fn finish(mut self) -> Result<u64> {
        write_all_at(self.file, self.start, self.header.as_deref().unwrap_or_default()).map_err(unwritable)?;
        self.header = None;
        Ok(self.end)
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        if self.header.is_some() {
            let _ = self.file.set_len(self.start);
        }
    }
}
