//! Which files and folders a `find_files` call asks for, and the walks that find them.

use std::{
    ops::{ControlFlow, Range, RangeInclusive},
    sync::atomic::{AtomicBool, Ordering},
};

use batas_boundary::{Dir, Kind, Meta};
use jiff::Timestamp;

use super::{
    EntryType, FindFilesArgs, SortBy, Totals,
    row::{Row, timestamp},
    tops,
};
use crate::{
    Context, Error, Result, clip,
    filter::Filter,
    key::Key,
    missed::{IgnoredMatch, Links},
    skipped::{Skip, Skipped},
    walk::{End, Entry, Event, Visitor, Walk},
    when,
};

pub(super) struct Query<'a> {
    /// Of the first of `tops`.
    pub walk: Walk<'a>,
    pub tops: &'a [Dir],
    pub args: &'a FindFilesArgs<'a>,
    pub ignored_match: IgnoredMatch,
    pattern: Filter,
    exclusions: Filter,
    sizes: RangeInclusive<u64>,
    times: Range<Option<Timestamp>>,
    links: Links<'a>,
    /// Whether the pattern has matched anything, of whatever size and age.
    has_met_the_name: AtomicBool,
}

impl<'a> Query<'a> {
    /// `now` is in seconds.
    pub fn new(cx: &'a Context<'a>, tops: &'a [Dir], args: &'a FindFilesArgs<'a>, now: i64) -> Result<Self> {
        let obeys_ignore_files = args.gitignore.unwrap_or(true);
        let now = Timestamp::from_second(now).unwrap_or_default();
        let moment = |text: &str| (!text.is_empty()).then(|| when::parse_at(text, now)).transpose();
        let times = moment(args.modified_after)?..moment(args.modified_before)?;
        if let (Some(after), Some(before)) = (times.start, times.end)
            && after > before
        {
            return Err(Error::refused(format!("modifiedAfter ({after}) is later than modifiedBefore ({before}).")));
        }
        // All empty files are equal, which is rarely what a search for duplicates is after.
        let sizes = args.min_size.unwrap_or(args.duplicates.into())..=args.max_size.unwrap_or(u64::MAX);
        if args.min_size.is_some() && sizes.is_empty() {
            return Err(Error::refused("minSize is larger than maxSize."));
        }
        Ok(Self {
            walk: Walk { cx, top: &tops[0], obeys_ignore_files },
            tops,
            args,
            ignored_match: IgnoredMatch::new(obeys_ignore_files, args.pattern),
            pattern: Filter::new(&[args.pattern], &[], true)?,
            exclusions: Filter::new(&[], &args.exclude_patterns, true)?,
            sizes,
            times,
            links: Links::new(&[args.pattern]),
            has_met_the_name: false.into(),
        })
    }

    pub fn is_in_walk_order(&self) -> bool {
        self.args.r#type == EntryType::File
            && self.args.sort_by == SortBy::Name
            && !self.args.duplicates
            && self.tops.len() == 1
    }

    pub fn each_file(
        &self,
        walk: Walk,
        start: &Key,
        skipped: &mut Skipped,
        mut take: impl FnMut(Row) -> ControlFlow<()> + Send,
    ) -> Result<End> {
        walk.run(start, &Files(self), |key, event| match event {
            Event::Found(row) => take(Row { key, ..row }),
            Event::Skipped(reason) => {
                self.ignored_match.add(skipped, reason, key);
                ControlFlow::Continue(())
            }
        })
    }

    /// Every match, in any order. It refuses if time runs out, since the order needs them all.
    pub fn each_row(&self, skipped: &mut Skipped, mut take: impl FnMut(Row) + Send) -> Result<Totals> {
        let mut totals = Totals::default();
        for (index, top) in self.tops.iter().enumerate() {
            let walk = Walk { top, ..self.walk };
            let mut take = |row: Row| take(Row { key: tops::key_in(self.tops, index, row.key), ..row });
            let end = match self.args.r#type {
                EntryType::Directory => self.each_folder(walk, skipped, &mut totals, &mut take)?,
                EntryType::File => self.each_file(walk, &Key::default(), skipped, |row| {
                    totals.add(&row);
                    take(row);
                    ControlFlow::Continue(())
                })?,
            };
            if !matches!(end, End::Complete) {
                return Err(Error::refused(
                    "There is too much here to go through in time. Give a folder further down as `path`.",
                ));
            }
        }
        Ok(totals)
    }

    /// Why a call may have found nothing.
    pub fn advice(&self) -> Option<String> {
        let pattern = self.args.pattern;
        let is_word = !pattern.is_empty() && !pattern.contains(['*', '?', '[', '{']);
        let is_absolute = pattern.starts_with(['/', '~']);
        self.links.advice(self.walk.cx, self.walk.top).or_else(|| match self.args.r#type {
            // Then the pattern is not to blame.
            _ if self.has_met_the_name.load(Ordering::Relaxed) => None,
            _ if pattern.contains([',', '|']) && !pattern.contains('{') => {
                Some("For several patterns, write them in braces: *.{jpg,png}.".to_owned())
            }
            _ if is_absolute => Some("A pattern with / in it starts at `path`.".to_owned()),
            EntryType::File if is_word => {
                let word = clip(pattern.trim_end_matches('/'), 60);
                Some(format!(
                    "Patterns match whole names of files: try \"*{word}*\", or \"**/{word}/**\" for a folder."
                ))
            }
            _ if is_word => Some(format!("Patterns match whole names: try \"*{}*\".", clip(pattern, 60))),
            _ if pattern.contains('/') && !pattern.contains("**") => Some(
                "A pattern with / in it starts at `path`, and * stays within one name. ** spans folders.".to_owned(),
            ),
            _ => None,
        })
    }

    fn note_the_name(&self) {
        // Threads that all wrote to it would slow each other.
        if !self.has_met_the_name.load(Ordering::Relaxed) {
            self.has_met_the_name.store(true, Ordering::Relaxed);
        }
    }

    fn is_of_wanted_age(&self, meta: &Meta) -> bool {
        let (Range { start, end }, time) = (self.times.clone(), timestamp(meta.modified));
        start.is_none_or(|start| time >= start) && end.is_none_or(|end| time < end)
    }

    /// The walk gives a folder before its contents, so each is held open until the walk has left it.
    fn each_folder(
        &self,
        walk: Walk,
        skipped: &mut Skipped,
        totals: &mut Totals,
        take: &mut (impl FnMut(Row) + Send),
    ) -> Result<End> {
        let mut open = Vec::<Folder>::new();
        let mut close_to = |open: &mut Vec<Folder>, depth: usize, skipped: &mut Skipped| {
            while open.len() > depth
                && let Some(mut folder) = open.pop()
            {
                let bytes = folder.row.bytes;
                let is_match = folder.is_selected && !folder.is_excluded && self.sizes.contains(&bytes);
                if is_match && folder.is_ignored {
                    skipped.add(Skip::IgnoredMatch, folder.row.key);
                } else if is_match {
                    (totals.count, folder.matched_bytes) = (totals.count + 1, bytes);
                    take(folder.row);
                }
                let matched_above = open.last_mut().map_or(&mut totals.bytes, |parent| {
                    parent.row.bytes = parent.row.bytes.saturating_add(bytes);
                    &mut parent.matched_bytes
                });
                *matched_above = matched_above.saturating_add(folder.matched_bytes);
            }
        };
        let end = walk.run(&Key::default(), &Folders(self), |key, event| {
            match event {
                Event::Found((depth, piece)) => {
                    close_to(&mut open, depth - 1, skipped);
                    match (piece, open.last_mut()) {
                        (Piece::File(bytes), Some(parent)) => parent.row.bytes = parent.row.bytes.saturating_add(bytes),
                        (Piece::File(_), None) => {}
                        (Piece::Folder(mut folder), parent) => {
                            folder.is_excluded |= parent.is_some_and(|parent| parent.is_excluded);
                            folder.row.key = key;
                            open.push(folder);
                        }
                    }
                }
                Event::Skipped(reason) => skipped.add(reason, key),
            }
            ControlFlow::Continue(())
        })?;
        close_to(&mut open, 0, skipped);
        Ok(end)
    }
}

fn unreadable<T>(error: &batas_boundary::Error) -> Result<Option<Event<T>>> {
    Ok((!error.is_missing()).then_some(Event::Skipped(Skip::UnreadableFile)))
}

pub(super) struct Files<'a>(pub &'a Query<'a>);

impl Visitor for Files<'_> {
    /// Its key is left for the sink to fill in.
    type Found = Row;
    type Scratch = ();

    fn excludes(&self, entry: &Entry) -> bool {
        self.0.exclusions.rejects(entry)
    }

    fn sees_ignored(&self, entry: &Entry) -> bool {
        self.0.ignored_match.may_be_in(entry)
    }

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<Row>>> {
        let Self(query) = self;
        query.links.note(entry);
        if entry.is_folder() || query.pattern.rejects(entry) {
            return Ok(None);
        }
        query.note_the_name();
        let meta = match entry.meta() {
            Ok(meta) => meta,
            Err(error) => return unreadable(&error),
        };
        let is_match = query.sizes.contains(&meta.size) && query.is_of_wanted_age(&meta);
        Ok(match meta.kind {
            Kind::File if is_match && entry.is_ignored => Some(Event::Skipped(Skip::IgnoredMatch)),
            Kind::File if is_match => Some(Event::Found(Row::new(Key::default(), &meta))),
            Kind::Link if !entry.is_ignored => Some(Event::Skipped(Skip::Link)),
            Kind::Special if !entry.is_ignored => Some(Event::Skipped(Skip::Special)),
            _ => None,
        })
    }
}

enum Piece {
    File(u64),
    Folder(Folder),
}

struct Folder {
    row: Row,
    /// By its name and age. Its size is known only once the walk has left it.
    is_selected: bool,
    is_excluded: bool,
    is_ignored: bool,
    /// How much of it lies in folders that match, so that the total counts each byte once.
    matched_bytes: u64,
}

/// Goes everywhere, since what is ignored or excluded still takes up room.
struct Folders<'a>(&'a Query<'a>);

impl Visitor for Folders<'_> {
    type Found = (usize, Piece);
    type Scratch = ();

    fn sees_ignored(&self, _: &Entry) -> bool {
        true
    }

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<Self::Found>>> {
        let Self(query) = self;
        query.links.note(entry);
        let piece = match (entry.kind, entry.meta()) {
            (Kind::Directory, meta) => {
                let has_the_name = query.pattern.selects(entry);
                if has_the_name {
                    query.note_the_name();
                }
                let is_selected = has_the_name && meta.as_ref().is_ok_and(|meta| query.is_of_wanted_age(meta));
                let modified = meta.map_or(0, |meta| timestamp(meta.modified).as_microsecond());
                Piece::Folder(Folder {
                    row: Row { key: Key::default(), bytes: 0, modified, starts_group: true },
                    is_selected,
                    is_excluded: query.exclusions.rejects(entry),
                    is_ignored: entry.is_ignored,
                    matched_bytes: 0,
                })
            }
            (Kind::File, Ok(meta)) => Piece::File(meta.size),
            (Kind::File, Err(error)) => return unreadable(&error),
            (Kind::Link | Kind::Special, _) => return Ok(None),
        };
        Ok(Some(Event::Found((entry.depth, piece))))
    }
}
