//! Which files `grep_files` and `replace_in_files` look into.

use std::{
    marker::PhantomData,
    ops::ControlFlow,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use batas_boundary::{Dir, Kind, Location, ReadFile, printable_path};
use ignore::overrides::{Override, OverrideBuilder};
use serde::{Deserialize, Serialize};

use super::{
    Output,
    blocks::Blocks,
    file::{Ending, Searcher},
    pattern::Pattern,
    scan::{Progress, Scan, Wanted},
};
use crate::{
    Context, Error, Reply, Result,
    change::MAX_EDIT_BYTES,
    search::{
        glob::invalid,
        key::{Key, os_str},
        page::Sought,
        skipped::{Skip, Skipped},
        walk::{End, Entry, Event, Visitor, Walk},
    },
};

const MAX_GLOB_BYTES: usize = 64 << 10;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SelectionArgs<'a> {
    /// A cursor is tied to where the path leads, not to its spelling.
    #[serde(skip_serializing)]
    pub path: &'a str,
    pub pattern: &'a str,
    pub literal: bool,
    pub ignore_case: bool,
    pub whole_word: bool,
    pub include: Vec<&'a str>,
    pub exclude_patterns: Vec<&'a str>,
    pub include_ignored: bool,
}

pub(crate) struct Selection<'a> {
    cx: &'a Context<'a>,
    path: &'a str,
    top: Top,
    pub pattern: Pattern,
    globs: Override,
    includes_ignored: bool,
    has_met_a_file: AtomicBool,
}

enum Top {
    Folder(Dir),
    File(ReadFile),
}

/// A selected file, with its thread's own matcher and buffer.
pub(super) struct Candidate<'a> {
    pub file: &'a ReadFile,
    /// Empty if the call named this very file.
    pub relative: &'a [u8],
    pub pattern: &'a Pattern,
    pub blocks: &'a mut Blocks,
    pub is_unwanted: &'a dyn Fn() -> bool,
}

pub(super) type Verdict<T> = Result<Option<Event<T>>>;

/// What is found in a file, and the memory that it holds.
pub(super) trait Weighed: Send {
    fn weight(&self) -> usize;
}

impl Weighed for () {
    fn weight(&self) -> usize {
        0
    }
}

impl<'a> Selection<'a> {
    pub fn new(cx: &'a Context<'a>, args: &SelectionArgs<'a>) -> Result<Self> {
        let top = match cx.policy.open_dir(args.path) {
            Err(batas_boundary::Error::NotADirectory(_)) => Top::File(cx.policy.open_file(args.path)?),
            folder => Top::Folder(folder?),
        };
        let (pattern, globs) = (Pattern::new(args)?, globs(args)?);
        Ok(Self {
            cx,
            path: args.path,
            top,
            pattern,
            globs,
            includes_ignored: args.include_ignored,
            has_met_a_file: false.into(),
        })
    }

    pub fn shown(&self) -> &Path {
        match &self.top {
            Top::Folder(dir) => dir.shown(),
            Top::File(file) => file.shown(),
        }
    }

    pub fn path_of(&self, key: &Key) -> String {
        printable_path(&key.path_under(self.shown()))
    }

    /// Opens a file that [`Self::run`] gave, and says where it is.
    pub fn open(&self, key: &Key) -> Result<(ReadFile, Location)> {
        let (policy, beneath) = (self.cx.policy, key.path_under(Path::new("")));
        Ok(match &self.top {
            Top::Folder(top) => (top.open_file(&beneath)?, top.location_of(&beneath)),
            Top::File(_) => (policy.open_file(self.path)?, policy.locate(self.path)?),
        })
    }

    pub(super) fn seek(&self, sought: &Sought) -> Result<Option<Key>> {
        if let Top::Folder(top) = &self.top { self.walk(top).seek(sought) } else { Ok(None) }
    }

    /// Has `examine` look at each file from `start` on, and gives `sink` the results in order.
    pub(super) fn run<T: Weighed>(
        &self,
        start: &Key,
        examine: impl Fn(Candidate) -> Verdict<T> + Sync,
        mut sink: impl FnMut(Key, Event<T>) -> ControlFlow<()> + Send,
    ) -> Result<End> {
        let file = match &self.top {
            Top::Folder(top) => return self.walk(top).run(start, &Files(self, examine, PhantomData), sink),
            Top::File(file) => file,
        };
        self.has_met_a_file.store(true, Ordering::Relaxed);
        let (pattern, blocks) = (&self.pattern, &mut Blocks::default());
        let event = examine(Candidate { file, relative: b"", pattern, blocks, is_unwanted: &|| false })?;
        self.cx.control.check()?;
        Ok(if event.is_some_and(|event| sink(Key::default(), event).is_break()) { End::Stopped } else { End::Complete })
    }

    /// The text files that may hold a match. The walk is stopped once there are `most`.
    pub fn matching_files(&self, most: usize, skipped: &mut Skipped) -> Result<(Vec<Key>, End)> {
        let cx = self.cx;
        let examine = |Candidate { file, pattern, blocks, is_unwanted, .. }: Candidate| {
            let mut scan =
                Scan::new(pattern, Wanted { output: Output::Files, context: 0, bytes: 0 }, Progress::default());
            Ok(match (Searcher { cx, reads_documents: false, is_unwanted }).search(file, &mut scan, blocks) {
                Ok(Ending::EndOfFile) if !scan.remarks.has_split_line || file.meta().size > MAX_EDIT_BYTES => None,
                Ok(_) => Some(Event::Found(())),
                Err(reason) => Some(Event::Skipped(reason)),
            })
        };
        let mut keys = Vec::new();
        let end = self.run(&Key::default(), examine, |key, event| {
            match event {
                Event::Found(()) => keys.push(key),
                Event::Skipped(reason) => skipped.add(reason, key),
            }
            if keys.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok((keys, end))
    }

    /// Says what may have hidden the matches that a call did not find.
    pub fn explain_nothing(&self, mut reply: Reply, skipped: &Skipped) -> Reply {
        if !self.globs.is_empty() && !self.has_met_a_file.load(Ordering::Relaxed) {
            reply = reply.notice("No file passed `include` and `excludePatterns`. A folder's files are `folder/**`.");
        }
        if skipped.has(Skip::Ignored) {
            reply = reply.notice("To search ignored files too, pass includeIgnored: true.");
        }
        reply
    }

    fn walk(&self, top: &'a Dir) -> Walk<'a> {
        Walk { cx: self.cx, top, obeys_ignore_files: !self.includes_ignored }
    }
}

fn globs(args: &SelectionArgs) -> Result<Override> {
    let all =
        || args.include.iter().map(|glob| ("", *glob)).chain(args.exclude_patterns.iter().map(|glob| ("!", *glob)));
    if all().map(|(_, glob)| glob.len() + 1).sum::<usize>() > MAX_GLOB_BYTES {
        return Err(Error::refused("`include` and `excludePatterns` are too long: the limit is 64 KiB in all."));
    }
    let mut builder = OverrideBuilder::new(".");
    for (sign, glob) in all().filter(|(_, glob)| !glob.trim().is_empty()) {
        // These are lines of an ignore file to the builder, where `#` starts a comment.
        let line = match glob.strip_prefix("./") {
            Some(anchored) => format!("{sign}/{anchored}"),
            None if glob.starts_with('#') => format!("{sign}\\{glob}"),
            // ripgrep's `!*.log` excludes in either list.
            None if glob.starts_with('!') => glob.to_owned(),
            None => format!("{sign}{glob}"),
        };
        builder.add(&line).map_err(|error| match error {
            ignore::Error::Glob { err, .. } => invalid(glob, err),
            other => invalid(glob, other),
        })?;
    }
    builder.build().map_err(|_| Error::refused("The globs in `include` and `excludePatterns` are too complex."))
}

struct Files<'a, F, T>(&'a Selection<'a>, F, PhantomData<fn() -> T>);

impl<T: Weighed, F: Fn(Candidate) -> Verdict<T> + Sync> Visitor for Files<'_, F, T> {
    type Found = T;
    type Scratch = (Option<Pattern>, Blocks);

    const READS_FILES: bool = true;

    fn excludes(&self, entry: &Entry) -> bool {
        self.0.globs.matched(os_str(entry.relative), entry.is_folder()).is_ignore()
    }

    fn visit(&self, entry: &Entry, (pattern, blocks): &mut Self::Scratch) -> Verdict<T> {
        let Self(selection, examine, _) = self;
        let skipped = |reason| Ok(Some(Event::Skipped(reason)));
        let file = match entry.kind {
            Kind::Directory => return Ok(None),
            Kind::Link => return skipped(Skip::Link),
            Kind::Special => return skipped(Skip::Special),
            Kind::File => entry.open(),
        };
        if !selection.has_met_a_file.load(Ordering::Relaxed) {
            selection.has_met_a_file.store(true, Ordering::Relaxed);
        }
        let pattern = pattern.get_or_insert_with(|| selection.pattern.clone());
        let (relative, is_unwanted) = (entry.relative, &|| entry.is_unwanted());
        match file {
            Ok(file) => examine(Candidate { file: &file, relative, pattern, blocks, is_unwanted }),
            Err(error) if error.is_missing() => Ok(None),
            Err(_) => skipped(Skip::UnreadableFile),
        }
    }

    fn weight(found: &T) -> usize {
        found.weight()
    }
}
