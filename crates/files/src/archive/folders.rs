//! What the boundary lays over an archive, so that it reads as a folder.

use std::{
    io::{self, Seek},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use batas_boundary::{Archives, Bytes, Entries, Item, Kind, Meta, Policy, ReadFile, Result, printable_path};
use batas_documents::{Archive, HEAD_BYTES, Input, MemberKind, Packing, Parser};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Control, read::FileInput, version::fingerprint};

/// The extensions of files that are read as the one file that they hold.
const COMPRESSED: [&str; 3] = ["gz", "xz", "zst"];

/// A file's device and version.
type State = (u64, u64);

/// Opens archives for one call.
pub struct Unpacking {
    parser: Parser,
    control: Arc<Control>,
    /// A call may name many members of one archive. This is the last that was opened.
    last: Mutex<Option<(State, Arc<Archive>)>>,
}

impl Unpacking {
    /// The policy for a call that only reads.
    pub fn policy(policy: &Policy, parser: &Parser, control: &Arc<Control>) -> Policy {
        policy.with_archives(Arc::new(Self {
            parser: parser.clone(),
            control: Arc::clone(control),
            last: Mutex::default(),
        }))
    }

    fn open(&self, file: ReadFile) -> Result<Arc<Archive>> {
        let (identity, shown) = ((file.meta().device, fingerprint(file.meta())), printable_path(file.shown()));
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, archive)) = last().as_ref().filter(|(held, _)| *held == identity) {
            return Ok(Arc::clone(archive));
        }
        let control = Arc::clone(&self.control);
        // The child has a time limit of its own, so waiting for it is no stall.
        let archive = self.parser.archive(OwnedInput(file), move || control.advance(1).is_err());
        let archive =
            Arc::new(archive.map_err(|cause| batas_boundary::Error::from_io(shown, io::Error::other(cause)))?);
        *last() = Some((identity, Arc::clone(&archive)));
        Ok(archive)
    }
}

impl Archives for Unpacking {
    fn entries(&self, file: ReadFile) -> Result<Option<Entries>> {
        if packing_of(&file)?.is_none() {
            return Ok(None);
        }
        let outer = file.meta().clone();
        let archive = self.open(file)?;
        if archive.is_single_file() {
            return Ok(None);
        }
        let top = Meta::unwritten(Kind::Directory, 0, 0o755, outer.modified, identity(&outer, Path::new("")));
        let members = archive.members().iter().enumerate().map(|(index, member)| {
            let meta =
                |kind| Meta::unwritten(kind, member.size, member.mode, member.modified, identity(&outer, &member.path));
            let item = match member.kind {
                MemberKind::File | MemberKind::Unreadable(_) => {
                    Item::File(meta(Kind::File), Arc::new(MemberBytes(Arc::clone(&archive), index)))
                }
                MemberKind::Folder => Item::Folder(meta(Kind::Directory)),
                MemberKind::Link => Item::Inert(meta(Kind::Link)),
                MemberKind::Special => Item::Inert(meta(Kind::Special)),
                MemberKind::Escaping => Item::Escaping(meta(Kind::Special)),
            };
            (member.path.clone(), item)
        });
        Ok(Some([(PathBuf::new(), Item::Folder(top))].into_iter().chain(members).collect()))
    }

    fn decompressed(&self, file: ReadFile) -> Result<ReadFile> {
        let extension = file.shown().extension().unwrap_or_default();
        if !COMPRESSED.iter().any(|known| extension.eq_ignore_ascii_case(known))
            || !packing_of(&file)?.is_some_and(Packing::is_compression)
        {
            return Ok(file);
        }
        let archive = self.open(file.duplicate()?)?;
        if !archive.is_single_file() {
            (&file).rewind().map_err(|cause| file.fault(cause))?;
            return Ok(file);
        }
        let (outer, size) = (file.meta(), archive.members()[0].size);
        let meta = Meta::unwritten(Kind::File, size, outer.mode, outer.modified, identity(outer, Path::new("")));
        Ok(file.decompressed_as(meta, Arc::new(MemberBytes(archive, 0))))
    }
}

fn packing_of(file: &ReadFile) -> Result<Option<Packing>> {
    let mut head = vec![0; file.meta().size.min(HEAD_BYTES as u64) as usize];
    file.read_exact_at(0, &mut head).map_err(|cause| file.fault(cause))?;
    Ok(Packing::of(&head, file.shown().file_name().unwrap_or_default()))
}

/// Stands for a member's inode, so that its version, and what is cached for it, change with the archive.
fn identity(archive: &Meta, member: &Path) -> u64 {
    xxh3_64_with_seed(member.as_os_str().as_encoded_bytes(), fingerprint(archive) ^ archive.device)
}

struct OwnedInput(ReadFile);

impl Input for OwnedInput {
    fn size(&self) -> io::Result<u64> {
        FileInput(&self.0).size()
    }

    fn bytes_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        FileInput(&self.0).bytes_at(offset, length)
    }

    fn identity(&self) -> io::Result<String> {
        FileInput(&self.0).identity()
    }
}

struct MemberBytes(Arc<Archive>, usize);

impl Bytes for MemberBytes {
    fn read_exact_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_exact_at(self.1, at, buffer).map_err(io::Error::other)
    }
}
