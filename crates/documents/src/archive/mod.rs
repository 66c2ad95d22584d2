//! Zip and tar archives, and single compressed files.
//!
//! One child lists an archive. The server, which does not trust the list, puts it in order of name
//! and cuts it into batches of up to [`BATCH_BYTES`]. The first read of a member starts one more
//! child, which unpacks that member's whole batch into memory. So a walk over thousands of small
//! members costs a process for each batch, whatever their order in the archive, and a member of any
//! size is read in bounded memory. Only a compressed stream of which much is read goes to the disk (`spill`).

mod listing;
mod names;
mod pack;
mod spill;

use std::ffi::OsStr;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::tz::TimeZone;
use listing::Listing;
pub use listing::{Entry, Layout, Member, MemberKind, Piece, Stored};
pub use names::MemberNames;
pub use pack::{PackFormat, Packer};
use spill::Spill;

use crate::cache::{Cache, Key};
use crate::kind::ZIP_MAGIC;
use crate::launch::Launcher;
use crate::limits::{BATCH_BYTES, CACHE_BYTES, MIB};
use crate::wire::Job;
use crate::{Error, Input, Kind, Problem};

const WHAT: &str = "archive";
/// Follows a piece that was unpacked whole.
pub const INTACT: u8 = 1;
/// Enough for the start and the end of a large file.
const BATCHES_BEFORE_SPILL: usize = 2;

pub struct ArchiveOptions {
    pub names: MemberNames,
    /// That of a zip's times, which name none.
    pub zone: TimeZone,
    /// Makes a private file with no name, if there is a place for one.
    pub scratch: Box<dyn Fn() -> Option<File> + Send + Sync>,
}

/// What a file's first bytes say about how it is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Zip,
    Tar,
    /// Its attachments are its members.
    Mail,
    /// This and the next two hold a tar archive, or else a single file.
    Gzip,
    Xz,
    Zstd,
}

impl Packing {
    /// A document is no archive, though many are zip files.
    pub fn of(head: &[u8], name: &OsStr) -> Option<Self> {
        match head {
            _ if matches!(Kind::of(head, name).or(Kind::of_text(head, name)), Some(Kind::Mail | Kind::Outlook)) => {
                Some(Self::Mail)
            }
            _ if Kind::of(head, name).is_some() => None,
            _ if head.starts_with(ZIP_MAGIC) || head.starts_with(b"PK\x05\x06") => Some(Self::Zip),
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) => Some(Self::Tar),
            _ => None,
        }
    }

    /// For a walk, which does not open a file to see whether to enter it.
    pub fn is_archive_name(name: &OsStr) -> bool {
        let name = name.as_encoded_bytes().to_ascii_lowercase();
        let endings = [
            ".zip", ".jar", ".war", ".whl", ".tar", ".tar.gz", ".tgz", ".crate", ".tar.xz", ".txz", ".tar.zst", ".tzst",
        ];
        endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
    }

    pub fn is_compression(self) -> bool {
        !matches!(self, Self::Zip | Self::Tar | Self::Mail)
    }
}

/// What all open archives share. Their children take turns apart from those for documents, since a
/// document's child may be waiting for a member's bytes.
pub(crate) struct Unpacker {
    launcher: Launcher,
    listings: Mutex<Cache<Key, Listing>>,
    batches: Mutex<Cache<(Key, usize), Vec<u8>>>,
}

impl Unpacker {
    pub(crate) fn new(launcher: Launcher) -> Self {
        let batches = Mutex::new(Cache::new(2 * BATCH_BYTES + MIB));
        Self { launcher, listings: Mutex::new(Cache::new(CACHE_BYTES / 2)), batches }
    }
}

/// An archive that has been listed, and whose members can be read.
pub struct Archive {
    unpacker: Arc<Unpacker>,
    input: Box<dyn Input + Send + Sync>,
    cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    key: Key,
    listing: Arc<Listing>,
    scratch: Box<dyn Fn() -> Option<File> + Send + Sync>,
    /// Held while a child runs, so that the threads of a walk wait for one child.
    unpacked: Mutex<Unpacked>,
}

#[derive(Default)]
struct Unpacked {
    /// The batch that was read last, which other calls cannot push out of the cache.
    current: Option<(usize, Arc<Vec<u8>>)>,
    children: usize,
    /// Once it has been tried.
    spill: Option<Option<Spill>>,
}

impl Archive {
    pub(crate) fn open(
        unpacker: Arc<Unpacker>,
        input: Box<dyn Input + Send + Sync>,
        options: ArchiveOptions,
        cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    ) -> Result<Self, Error> {
        // The names decide the order of members, and so what each batch holds.
        let mut key = Key::new(&*input, &format!(" {:?}", options.names.encoding))?;
        let listings = || unpacker.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = listings().get(&key);
        let listing = match cached {
            Some(listing) => listing,
            None => {
                let reply = unpacker.launcher.turn(&*cancelled)?.run(&Job::List, &*input, WHAT)?;
                let listing = Arc::new(Listing::decode(&reply, &options)?);
                match listing.found_in {
                    Some(label) => key = Key::new(&*input, &format!(" found in {label}"))?,
                    None => listings().insert(key.clone(), Arc::clone(&listing), listing.memory()),
                }
                listing
            }
        };
        Ok(Self { unpacker, input, cancelled, key, listing, scratch: options.scratch, unpacked: Mutex::default() })
    }

    /// Whether it is one compressed file, which is then its only member.
    pub fn is_single_file(&self) -> bool {
        self.listing.layout == Layout::SingleFile
    }

    /// Whether its names can be trusted only for the files that were asked for.
    pub fn is_only_for_asked(&self) -> bool {
        self.listing.found_in.is_some()
    }

    /// Whether it takes a backslash for the end of a folder's name where `unzip` would not.
    pub fn has_backslashes_from_unix(&self) -> bool {
        self.listing.has_backslashes_from_unix
    }

    /// Tells it that this many bytes are about to be read.
    pub fn expect(&self, bytes: u64) {
        if bytes > BATCH_BYTES as u64 {
            self.spill(&mut self.unpacked.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// Where that fails, as on a full disk, batches are still read one by one.
    fn spill(&self, unpacked: &mut Unpacked) {
        let is_stream = matches!(self.listing.layout, Layout::CompressedTar | Layout::SingleFile);
        unpacked.spill.get_or_insert_with(|| {
            let file = (is_stream && self.listing.batches.len() > 1).then(&self.scratch)??;
            let (mut spill, pieces) = Spill::new(file, &self.listing);
            let turn = self.unpacker.launcher.turn(&*self.cancelled).ok()?;
            turn.run_into(&Job::Unpack(pieces), &*self.input, WHAT, &mut spill.file).ok().map(|()| spill)
        });
    }

    /// In order of name. Each path comes once, and after the folder that holds it.
    pub fn members(&self) -> &[Member] {
        &self.listing.members
    }

    /// Fills `buffer` from an offset in the member that has this index among [`Self::members`].
    pub fn read_exact_at(&self, index: usize, mut at: u64, mut buffer: &mut [u8]) -> Result<(), Error> {
        let unreadable = |problem| Error::Unreadable { what: "member of the archive", problem };
        let member = &self.listing.members[index];
        if let MemberKind::Unreadable(problem) = member.kind {
            return Err(unreadable(problem));
        }
        if at.saturating_add(buffer.len() as u64) > member.size {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        while !buffer.is_empty() {
            let mut unpacked = self.unpacked.lock().unwrap_or_else(PoisonError::into_inner);
            if unpacked.children > BATCHES_BEFORE_SPILL {
                self.spill(&mut unpacked);
            }
            if let Some(Some(spill)) = &mut unpacked.spill {
                let is_intact = spill.read_exact_at(index, member.size, at, buffer)?;
                return if is_intact { Ok(()) } else { Err(unreadable(Problem::Damaged)) };
            }
            // Only a member that is larger than a batch has more than one piece.
            let (earlier_pieces, within) = (at / BATCH_BYTES as u64, (at % BATCH_BYTES as u64) as usize);
            let length = (member.size - earlier_pieces * BATCH_BYTES as u64).min(BATCH_BYTES as u64) as usize;
            let batch = self.batch(&mut unpacked, member.batch + earlier_pieces as usize)?;
            drop(unpacked);
            let Some([piece @ .., INTACT]) = batch.get(member.offset..=member.offset + length) else {
                return Err(unreadable(Problem::Damaged));
            };
            let count = buffer.len().min(length - within);
            let (filled, rest) = buffer.split_at_mut(count);
            filled.copy_from_slice(&piece[within..][..count]);
            (at, buffer) = (at + count as u64, rest);
        }
        Ok(())
    }

    fn batch(&self, unpacked: &mut Unpacked, number: usize) -> Result<Arc<Vec<u8>>, Error> {
        if let Some((_, bytes)) = unpacked.current.as_ref().filter(|(held, _)| *held == number) {
            return Ok(Arc::clone(bytes));
        }
        let batches = || self.unpacker.batches.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (self.key.clone(), number);
        let cached = batches().get(&key);
        let bytes = match cached {
            Some(bytes) => bytes,
            None => {
                unpacked.children += 1;
                let job = Job::Unpack(self.listing.batches[number].clone());
                let mut bytes = self.unpacker.launcher.turn(&*self.cancelled)?.run(&job, &*self.input, WHAT)?;
                bytes.shrink_to_fit();
                let bytes = Arc::new(bytes);
                batches().insert(key, Arc::clone(&bytes), bytes.len());
                bytes
            }
        };
        unpacked.current = Some((number, Arc::clone(&bytes)));
        Ok(bytes)
    }
}
