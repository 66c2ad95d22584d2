//! A file's bytes, wherever they are kept, and reading them in flat memory.

use std::{any::Any, fs::File, io, sync::Arc};

use batas_boundary::{Bytes, Location, ReadFile, disk, printable_path};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::{Places, Plan};
use crate::{
    Control, Error, Result,
    store::{Packed, Writer},
};

const CHUNK_BYTES: usize = 256 * 1024;
/// One sync at the end of a long copy would look like a stall.
const SYNC_EVERY_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct Content {
    pub size: u64,
    /// XXH3-128, once the bytes have been read. Bytes that do not have it are never used.
    pub hash: Option<u128>,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub enum Data {
    Memory(Arc<Vec<u8>>),
    /// At an offset in one of the server's own files that is open.
    Open(Arc<File>, u64),
    /// Saved in the record of its change, which for a few bytes takes less room and time than a pack.
    Inline(Arc<Vec<u8>>),
    /// Saved in the store.
    Packed(Arc<Packed>),
    /// These, one after another.
    Joined(Arc<Vec<Content>>),
    /// The end of a user's file, at its path before the plan.
    Disk(Location),
    /// Not saved, since this file of the user's had the same bytes.
    CopyOf(Location),
    Missing,
}

impl Content {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { size: bytes.len() as u64, hash: Some(xxh3_128(&bytes)), data: Data::Memory(Arc::new(bytes)) }
    }

    pub fn on_disk(location: Location, size: u64) -> Self {
        Self { size, hash: None, data: Data::Disk(location) }
    }

    /// Its hash is not known until it is read.
    pub fn joined(parts: Vec<Self>) -> Self {
        Self { size: parts.iter().map(|part| part.size).sum(), hash: None, data: Data::Joined(Arc::new(parts)) }
    }

    /// This tail, after the `size` bytes of a file that a plan has laid in an overlay.
    pub fn after(&self, size: u64, start: &dyn Bytes) -> Self {
        let mut parts = match (start as &dyn Any).downcast_ref::<Data>() {
            // Flat, so that no number of appends makes it deep.
            Some(Data::Joined(parts)) => parts.to_vec(),
            data => vec![Self { size, hash: None, data: data.cloned().unwrap_or(Data::Missing) }],
        };
        parts.push(self.clone());
        Self::joined(parts)
    }

    /// Whether history or the stage has its bytes.
    pub fn is_saved(&self) -> bool {
        matches!(self.data, Data::Inline(_) | Data::Packed(_))
    }

    /// Whether the two are known to be the same bytes.
    pub fn equals(&self, other: &Self) -> bool {
        self.size == other.size && (self.size == 0 || (self.hash.is_some() && self.hash == other.hash))
    }

    pub fn stream<'a>(&'a self, places: &Places) -> Result<Stream<'a>> {
        let name = "The content saved in history".to_owned();
        let (body, at, name) = match &self.data {
            _ if self.size == 0 => (Body::Memory(&[]), 0, name),
            Data::Memory(bytes) | Data::Inline(bytes) => (Body::Memory(bytes), 0, name),
            Data::Open(file, at) => (Body::Borrowed(file), *at, name),
            Data::Packed(_) => (Body::Own(&self.data), 0, name),
            Data::Joined(parts) => {
                (Body::Joined(parts.iter().map(|part| part.stream(places)).collect::<Result<_>>()?), 0, name)
            }
            Data::Disk(location) | Data::CopyOf(location) => {
                let file = places.original(location)?.open_file()?;
                let (at, name) = (file.meta().size.saturating_sub(self.size), printable_path(file.shown()));
                // Only a hash can vouch for a file's end alone.
                (Body::User(Box::new(file)), if self.hash.is_some() { at } else { 0 }, name)
            }
            Data::Missing => return Err(Error::refused(format!("{name} is missing."))),
        };
        Ok(Stream { body, at, size: self.size, hash: self.hash, name })
    }

    pub fn read(&self, places: &Places, control: &Control) -> Result<Vec<u8>> {
        self.stream(places)?.to_vec(control)
    }
}

impl Plan {
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        self.steps.iter().flat_map(|step| &step.revisions).flat_map(|one| [&one.old, &one.new]).flatten()
    }

    pub fn contents_mut(&mut self) -> impl Iterator<Item = &mut Content> {
        self.steps
            .iter_mut()
            .flat_map(|step| &mut step.revisions)
            .flat_map(|one| [&mut one.old, &mut one.new])
            .flatten()
    }
}

impl Bytes for Data {
    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(bytes) | Self::Inline(bytes) => Body::Memory(bytes).read_exact_at(offset, buffer),
            Self::Open(file, at) => disk::read_exact_at(file, at + offset, buffer),
            Self::Packed(packed) => packed.read_exact_at(offset, buffer),
            Self::Joined(parts) => read_across(
                parts,
                |part| part.size,
                offset,
                buffer,
                |part, at, buffer| part.data.read_exact_at(at, buffer),
            ),
            Self::Disk(_) | Self::CopyOf(_) | Self::Missing => Err(io::Error::other("its content was not kept")),
        }
    }
}

/// Fills `buffer` from an offset in parts that lie end to end.
fn read_across<T>(
    parts: &[T],
    size_of: impl Fn(&T) -> u64,
    mut at: u64,
    mut buffer: &mut [u8],
    read: impl Fn(&T, u64, &mut [u8]) -> io::Result<()>,
) -> io::Result<()> {
    for part in parts {
        let length = size_of(part).saturating_sub(at).min(buffer.len() as u64);
        let (filled, rest) = buffer.split_at_mut(length as usize);
        if length > 0 {
            read(part, at, filled)?;
        }
        (at, buffer) = (at.saturating_sub(size_of(part)), rest);
    }
    if buffer.is_empty() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// A range of bytes that is hashed as it is read.
pub struct Stream<'a> {
    body: Body<'a>,
    at: u64,
    size: u64,
    hash: Option<u128>,
    /// What to call it in an error.
    name: String,
}

enum Body<'a> {
    Memory(&'a [u8]),
    Borrowed(&'a File),
    Owned(File),
    User(Box<ReadFile>),
    /// What needs no user's file to be read.
    Own(&'a Data),
    Joined(Vec<Stream<'a>>),
}

impl Body<'_> {
    fn read_exact_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => io::Read::read_exact(&mut bytes.get(at as usize..).unwrap_or_default(), buffer),
            Self::Borrowed(file) => disk::read_exact_at(file, at, buffer),
            Self::Owned(file) => disk::read_exact_at(file, at, buffer),
            Self::User(file) => file.read_exact_at(at, buffer),
            Self::Own(data) => data.read_exact_at(at, buffer),
            Self::Joined(parts) => read_across(parts, Stream::size, at, buffer, |part, at, buffer| {
                part.body.read_exact_at(part.at + at, buffer)
            }),
        }
    }
}

impl<'a> Stream<'a> {
    pub fn range(file: &'a File, name: String, at: u64, size: u64) -> Self {
        Self { body: Body::Borrowed(file), at, size, hash: None, name }
    }

    pub fn owning(file: File, name: String, at: u64, size: u64) -> Self {
        Self { body: Body::Owned(file), at, size, hash: None, name }
    }

    /// For a content that is in none of the user's files.
    pub fn own(content: &'a Content) -> Self {
        let name = "The content saved in history".to_owned();
        Self { body: Body::Own(&content.data), at: 0, size: content.size, hash: content.hash, name }
    }

    /// A user's file from an offset to its end.
    pub fn rest_of(file: ReadFile, at: u64) -> Self {
        let (size, name) = (file.meta().size.saturating_sub(at), printable_path(file.shown()));
        Self { body: Body::User(Box::new(file)), at, size, hash: None, name }
    }

    /// Fails at the end of reading unless the bytes have this hash.
    #[must_use]
    pub fn expecting(self, hash: Option<u128>) -> Self {
        Self { hash, ..self }
    }

    #[must_use]
    pub fn first(self, most: u64) -> Self {
        Self { size: self.size.min(most), hash: self.hash.filter(|_| most >= self.size), ..self }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size and hash, without the bytes.
    pub fn digest(&self, control: &Control) -> Result<Content> {
        self.each_chunk(control, |_, _| Ok(()))
    }

    pub fn to_vec(&self, control: &Control) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size.min(super::MAX_EDIT_BYTES) as usize);
        self.each_chunk(control, |_, chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(bytes)
    }

    /// Saves the bytes: in the record if `inline_bytes` has room for them, which they then take, and else in the store.
    pub fn save(
        &self,
        writer: &mut Writer,
        inline_bytes: &mut u64,
        control: &Control,
        fault: &dyn Fn(io::Error) -> Error,
    ) -> Result<Content> {
        if let Some(left) = inline_bytes.checked_sub(self.size) {
            let bytes = self.to_vec(control)?;
            *inline_bytes = left;
            return Ok(Content { size: self.size, hash: Some(xxh3_128(&bytes)), data: Data::Inline(Arc::new(bytes)) });
        }
        writer.begin();
        let content = self.each_chunk(control, |_, bytes| {
            bytes.chunks(CHUNK_BYTES).try_for_each(|part| control.advance(1).and(writer.write(part).map_err(fault)))
        })?;
        Ok(Content { data: Data::Packed(Arc::new(writer.end().map_err(fault)?)), ..content })
    }

    /// Writes the bytes at an offset. Past the file's end, long runs of zeros are left as holes, as a sparse original has them.
    pub fn write_to(
        &self,
        file: &File,
        at: u64,
        control: &Control,
        fault: &dyn Fn(io::Error) -> Error,
    ) -> Result<Content> {
        let end = if self.size < CHUNK_BYTES as u64 { u64::MAX } else { file.metadata().map_err(fault)?.len() };
        self.each_chunk(control, |offset, chunk| {
            if offset > 0 && offset % SYNC_EVERY_BYTES == 0 {
                disk::sync_data(file).map_err(fault)?;
            }
            let is_hole = at + offset >= end && chunk.len() == CHUNK_BYTES && chunk.iter().all(|byte| *byte == 0);
            if is_hole && file.set_len(at + offset + CHUNK_BYTES as u64).is_ok() {
                return Ok(());
            }
            disk::write_all_at(file, at + offset, chunk).map_err(fault)
        })
    }

    /// Hands each chunk to `take`, with its offset, and gives the size and hash.
    pub fn each_chunk(&self, control: &Control, mut take: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<Content> {
        if let (Body::Memory(bytes), Some(_)) = (&self.body, self.hash) {
            control.advance(1)?;
            take(0, bytes)?;
            return Ok(Content { size: self.size, hash: self.hash, data: Data::Missing });
        }
        let (mut hasher, mut buffer) = (Xxh3Default::new(), vec![0; self.size.min(CHUNK_BYTES as u64) as usize]);
        for offset in (0..self.size).step_by(CHUNK_BYTES) {
            control.advance(1)?;
            let chunk = &mut buffer[..(self.size - offset).min(CHUNK_BYTES as u64) as usize];
            self.body.read_exact_at(self.at + offset, chunk).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => self.altered(),
                _ => Error::refused(format!("{}: {cause}", self.name)),
            })?;
            hasher.update(chunk);
            take(offset, chunk)?;
        }
        let hash = hasher.digest128();
        if self.hash.is_some_and(|expected| expected != hash) {
            return Err(self.altered());
        }
        Ok(Content { size: self.size, hash: Some(hash), data: Data::Missing })
    }

    fn altered(&self) -> Error {
        Error::refused(format!("{} was altered or damaged by something else. Nothing was changed.", self.name))
    }
}
