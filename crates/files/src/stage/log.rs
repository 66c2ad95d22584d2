//! The stage's file: a header, and then one frame for each record. `docs/staging.md` gives the layout.
//!
//! A frame's own header is written last, once the rest of it is durable. Until then it reads as zeros, so a frame that a
//! kill or a power cut left unfinished is told from one that was damaged later. The first is ignored and written over.
//! The second stops all use of the stage, since going on would drop the work behind it.

#![expect(clippy::disallowed_methods, reason = "the server's own files, at paths that no caller chooses")]

use std::{
    collections::HashMap,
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
    history::{bytes_of, if_present, private_file, random, words},
    plan::{Content, Data, Places, Plan},
};

const MAGIC: u64 = u64::from_le_bytes(*b"batas-st");
const FORMAT: u64 = 1;
/// The size of both kinds of header. Each starts at a multiple of it, so none lies in two sectors of a disk.
const HEADER_BYTES: u64 = 32;

/// What one process has read of the file.
pub struct Log {
    pub file: Arc<File>,
    /// Random, and new whenever the file is replaced.
    pub generation: u64,
    pub next_id: u64,
    /// Where the last whole frame ends.
    pub end: u64,
    pub records: Vec<Arc<Record>>,
    /// Where each content lies, by its hash. The old side of an edit is nearly always the new side of an earlier one.
    pub offsets: HashMap<u128, u64>,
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
    pub fn read(path: &Path, earlier: Option<Self>) -> io::Result<Option<Self>> {
        let Some(file) = if_present(private_file().open(path))? else { return Ok(None) };
        let (mark, [magic, format, generation, next_id]) = (Mark::of(&file.metadata()?), header_at(&file, 0)?);
        if magic != MAGIC {
            return Err(damaged());
        }
        if format != FORMAT {
            return Err(io::Error::other("a newer release of batas wrote it"));
        }
        let is_same = |log: &Self| {
            log.generation == generation
                && log.end <= mark.length
                && log.file.metadata().is_ok_and(|found| Mark::of(&found).inode == mark.inode)
        };
        let mut log = earlier.filter(is_same).unwrap_or_else(|| {
            let (records, offsets, mark) = Default::default();
            Self { file: Arc::new(file), generation, next_id, end: HEADER_BYTES, records, offsets, mark }
        });
        // A header that is read just as it is written may look damaged, once.
        while log.read_frame(mark.length).or_else(|_| log.read_frame(mark.length))? {}
        log.mark = (log.end == mark.length).then_some(mark);
        Ok(Some(log))
    }

    /// False at the end.
    fn read_frame(&mut self, length: u64) -> io::Result<bool> {
        let header = header_at(&self.file, self.end)?;
        let [content_bytes, record_bytes, checksum, own_checksum] = header;
        if header == [0; 4] {
            return Ok(false);
        }
        if own_checksum != xxh3_64(&bytes_of(&header[..3])) {
            return Err(damaged());
        }
        let at = (self.end + HEADER_BYTES).saturating_add(content_bytes);
        let end = at.saturating_add(record_bytes).checked_next_multiple_of(HEADER_BYTES);
        let Some(end) = end.filter(|end| *end <= length) else { return Ok(false) };
        let mut bytes = vec![0; record_bytes as usize];
        read_exact_at(&self.file, at, &mut bytes)?;
        let record = (xxh3_64(&bytes) == checksum).then(|| Record::decode(&bytes, &self.file)).flatten();
        let record = record.ok_or_else(damaged)?;
        self.offsets.extend(record.offsets());
        (self.end, self.next_id) = (end, self.next_id.max(record.head.id.saturating_add(1)));
        self.records.push(Arc::new(record));
        Ok(true)
    }

    /// Makes the file longer by a byte that is no frame, so that every server looks at it again.
    pub fn unsettle(&self) -> io::Result<()> {
        self.file.set_len(self.end + 1)
    }
}

/// Zeros where the file ends too soon.
fn header_at(file: &File, at: u64) -> io::Result<[u64; 4]> {
    let mut bytes = [0; HEADER_BYTES as usize];
    match read_exact_at(file, at, &mut bytes) {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok([0; 4]),
        outcome => outcome.map(|()| words(&bytes)),
    }
}

fn damaged() -> io::Error {
    let remedy =
        "it is damaged. To start anew, the user can move the file `stage` out of history-2 in the state folder.";
    io::Error::new(io::ErrorKind::InvalidData, remedy)
}

/// Starts a log with no records at a path where none is in use, and gives it with its end.
pub fn create(path: &Path, next_id: u64) -> io::Result<(Arc<File>, u64)> {
    let file = private_file().create(true).truncate(true).open(path)?;
    write_all_at(&file, 0, &bytes_of(&[MAGIC, FORMAT, random(), next_id]))?;
    Ok((Arc::new(file), HEADER_BYTES))
}

/// A frame that is being written. Dropped unfinished, it leaves the log as it was.
pub struct Frame {
    file: Arc<File>,
    start: u64,
    end: u64,
    header: Option<Vec<u8>>,
    is_finished: bool,
}

impl Frame {
    /// Only the holder of the stage's lock may begin one.
    pub fn begin(file: &Arc<File>, start: u64) -> Result<Self> {
        file.set_len(start).map_err(unwritable)?;
        Ok(Self { file: Arc::clone(file), start, end: start + HEADER_BYTES, header: None, is_finished: false })
    }

    /// Puts every content of a plan into the log, unless `offset_of` finds its hash there.
    pub fn keep_contents(
        &mut self,
        plan: &mut Plan,
        places: &Places,
        control: &Control,
        offset_of: &dyn Fn(u128) -> Option<u64>,
    ) -> Result<()> {
        let mut own = HashMap::new();
        let revisions = plan.steps.iter_mut().flat_map(|step| &mut step.revisions);
        for content in revisions.flat_map(|one| [&mut one.old, &mut one.new]).flatten() {
            let known = |hash: Option<u128>| offset_of(hash?).or_else(|| own.get(&hash?).copied());
            let hash = match content.hash.filter(|_| known(content.hash).is_some()) {
                Some(hash) => Some(hash),
                None => content.stream(places)?.write_to(&self.file, self.end, control, &unwritable)?.hash,
            };
            let at = known(hash).unwrap_or_else(|| {
                self.end += content.size;
                self.end - content.size
            });
            own.extend(hash.map(|hash| (hash, at)));
            *content = Content { size: content.size, hash, data: Data::Open(Arc::clone(&self.file), at) };
        }
        Ok(())
    }

    /// Writes all that is left but the header.
    pub fn describe(&mut self, record: &Record) -> Result<()> {
        let bytes = record.encode();
        let mut header = bytes_of(&[self.end - self.start - HEADER_BYTES, bytes.len() as u64, xxh3_64(&bytes)]);
        header.extend(xxh3_64(&header).to_le_bytes());
        write_all_at(&self.file, self.end, &bytes).map_err(unwritable)?;
        (self.end, self.header) = ((self.end + bytes.len() as u64).next_multiple_of(HEADER_BYTES), Some(header));
        self.file.set_len(self.end).map_err(unwritable)
    }

    pub fn sync(&self) -> Result<()> {
        sync_data(&self.file).map_err(unwritable)
    }

    /// Makes it part of the log, and gives the log's new end.
    pub fn finish(mut self) -> Result<u64> {
        let header = self.header.take().expect("a frame is described before it is finished");
        write_all_at(&self.file, self.start, &header).map_err(unwritable)?;
        self.is_finished = true;
        Ok(self.end)
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        if !self.is_finished {
            let _ = self.file.set_len(self.start);
        }
    }
}
