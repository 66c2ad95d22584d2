//! The server's side of parsing.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::archive::Unpacker;
use crate::cache::{Cache, Key};
use crate::input::{InMemory, Joined};
use crate::launch::Launcher;
use crate::limits::CACHE_BYTES;
use crate::query::{Answer, Query};
use crate::wire::Job;
use crate::{Archive, ArchiveOptions, Edit, Edited, Error, Extract, Input, Kind, Media, Part, Photo, Problem, media};

/// Starts a confined child for each file that it reads.
///
/// Each method asks `cancelled` every few milliseconds while it waits.
/// A clone shares its limits and what it has kept.
#[derive(Clone)]
pub struct Parser {
    launcher: Arc<Launcher>,
    extracts: Arc<Mutex<Extracts>>,
    unpacker: Arc<Unpacker>,
}

type Extracts = Cache<(Key, Kind, Part), Extract>;

impl Parser {
    /// `program` must call `batas_parsers::run_child` when its first argument is
    /// [`CHILD_ARGUMENT`](crate::CHILD_ARGUMENT).
    pub fn new(program: PathBuf) -> Self {
        Self {
            launcher: Arc::new(Launcher::new(program.clone())),
            extracts: Arc::new(Mutex::new(Cache::new(CACHE_BYTES))),
            unpacker: Arc::new(Unpacker::new(Launcher::new(program))),
        }
    }

    /// A part of a document. A part that it does not have is an [`Error::NoSuchPart`].
    pub fn read(
        &self,
        input: &dyn Input,
        kind: Kind,
        part: &Part,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<Extract>, Error> {
        self.extract(Key::new(input, "")?, input, kind, part, cancelled)
    }

    /// The whole text of a document. `cache_key` must change whenever the file does.
    pub fn text(
        &self,
        file: &File,
        kind: Kind,
        cache_key: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<str>, Error> {
        Ok(self.extract(Key::new(file, cache_key)?, file, kind, &Part::default(), cancelled)?.text.as_str().into())
    }

    /// What a workbook stores, for [`StoredWorkbook::decode`](crate::StoredWorkbook::decode).
    pub fn cells(&self, input: &dyn Input, kind: Kind, cancelled: &dyn Fn() -> bool) -> Result<Vec<u8>, Error> {
        self.launcher.turn(cancelled)?.run(&Job::Cells, input, kind.label())
    }

    /// What a document becomes by an edit. `file` is empty for a new one.
    pub fn edit(&self, file: &[u8], kind: Kind, edit: &Edit, cancelled: &dyn Fn() -> bool) -> Result<Edited, Error> {
        let (what, edit) = (kind.label(), postcard::to_allocvec(edit).map_err(std::io::Error::other)?);
        let parts = [InMemory(file), InMemory(&edit)];
        let input = Joined::of(parts.iter().map(|part| part as &dyn Input))?;
        let reply = self.launcher.turn(cancelled)?.run(&Job::Edit(file.len()), &input, what)?;
        Edited::decode(reply).ok_or(Error::Unreadable { what, problem: Problem::Damaged })?.map_err(Error::Refused)
    }

    /// `files` are those that the query describes, in its order.
    pub fn query(&self, files: &[&dyn Input], query: &Query, cancelled: &dyn Fn() -> bool) -> Result<Answer, Error> {
        let (what, query) = ("table", postcard::to_allocvec(query).map_err(std::io::Error::other)?);
        let request = InMemory(&query);
        let input = Joined::of(files.iter().copied().chain([&request as &dyn Input]))?;
        let reply = self.launcher.turn(cancelled)?.run(&Job::Query(input.size()? - request.size()?), &input, what)?;
        Answer::decode(&reply).ok_or(Error::Unreadable { what, problem: Problem::Damaged })?.map_err(Error::Refused)
    }

    /// A file in a form that a model accepts, within [`MEDIA_BYTES`](crate::limits::MEDIA_BYTES).
    /// With `original`, its exact bytes, within [`ORIGINAL_BYTES`](crate::limits::ORIGINAL_BYTES).
    pub fn media(
        &self,
        input: &dyn Input,
        name: &OsStr,
        original: bool,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Media, Error> {
        media::read(&self.launcher, input, name, original, cancelled)
    }

    /// One page of a PDF or a TIFF as a picture. Pages count from 1.
    pub fn page(
        &self,
        input: &dyn Input,
        name: &OsStr,
        page: usize,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Media, Error> {
        media::page(&self.launcher, input, name, page, cancelled)
    }

    /// What the header of each image or video says. One process reads them all, so one file can fail them all.
    pub fn photos(&self, inputs: &[&dyn Input], cancelled: &dyn Fn() -> bool) -> Result<Vec<Photo>, Error> {
        let (what, files) = ("image", Joined::of(inputs.iter().copied())?);
        let reply = self.launcher.turn(cancelled)?.run(&Job::Photos(files.sizes().collect()), &files, what)?;
        let photos = postcard::from_bytes(&reply).ok().filter(|photos: &Vec<Photo>| photos.len() == inputs.len());
        photos.ok_or(Error::Unreadable { what, problem: Problem::Damaged })
    }

    /// Lists a file that [`Packing::of`](crate::Packing::of) knows. The archive keeps `input`, to unpack from it later.
    pub fn archive(
        &self,
        input: impl Input + Send + Sync + 'static,
        options: ArchiveOptions,
        cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Result<Archive, Error> {
        Archive::open(Arc::clone(&self.unpacker), Box::new(input), options, Box::new(cancelled))
    }

    fn extract(
        &self,
        file: Key,
        input: &dyn Input,
        kind: Kind,
        part: &Part,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<Extract>, Error> {
        // A caller who asks for ever later lines starts a child only each time their number doubles.
        let part = Part { lines: part.lines.and_then(usize::checked_next_power_of_two), ..part.clone() };
        let whole = (file.clone(), kind, Part { lines: None, ..part.clone() });
        let start = (file, kind, part.clone());
        let cache = || self.extracts.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = || [&whole, &start].into_iter().find_map(|key| cache().get(key));
        if let Some(extract) = cached() {
            return Ok(extract);
        }
        let turn = self.launcher.turn(cancelled)?;
        // A call that was ahead in the queue may have parsed the same file.
        if let Some(extract) = cached() {
            return Ok(extract);
        }
        let what = kind.label();
        let reply = turn.run(&Job::Text { kind, part }, input, what)?;
        let mut extract = Extract::decode(reply).ok_or(Error::Unreadable { what, problem: Problem::Damaged })?;
        if let Some(refusal) = extract.refusal.take() {
            return Err(Error::NoSuchPart(refusal));
        }
        let extract = Arc::new(extract);
        cache().insert(if extract.is_cut { start } else { whole }, Arc::clone(&extract), extract.memory());
        Ok(extract)
    }
}
