//! Two folders: first a list of what differs, and then the diff of each changed file.
//!
//! The list comes first so that a reader of one page sees the whole shape. Each of its two parts is
//! a walk of one folder that looks every entry up in the other.

use std::{ops::ControlFlow, path::Path};

use batas_boundary::{Dir, Kind, ReadFile, printable_path};
use serde::{Deserialize, Serialize};

use super::{DiffArgs, NO_DIFFERENCES, Position, are_equal, push_diff, text};
use crate::{
    Error, Reply, Result,
    search::Context,
    search::{End, Entry, Event, Filter, Key, Page, Skip, Skipped, Sought, Visitor, Walk, open_content},
};

/// A folder that only one side has is listed with its contents, unless they are more than this.
const MAX_LISTED_INSIDE: usize = 20;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) enum Part {
    #[default]
    ChangedAndDeleted,
    Added,
    Diffs,
}

enum Difference {
    /// The lines for an entry that the other side lacks.
    Lone(String),
    Changed,
}

struct Comparison<'a> {
    cx: &'a Context<'a>,
    old: &'a Dir,
    new: &'a Dir,
    exclusions: Filter,
    context: usize,
}

pub(super) fn diff(
    cx: &Context,
    call: &impl Serialize,
    args: &DiffArgs,
    [old, new]: [&Dir; 2],
    context: usize,
) -> Result<Reply> {
    let comparison = Comparison { cx, old, new, exclusions: Filter::new(&[], &args.exclude_patterns, false)?, context };
    let seek = |sought: &Sought, position: &Position| comparison.walk(position.part).seek(sought);
    let mut page = Page::<Position>::open_carrying(cx, call, args.cursor, seek)?;
    let (mut skipped, mut notices) = (Skipped::default(), Vec::new());
    let _ = comparison.fill(&mut page, &mut skipped, &mut notices)?;
    let found_nothing = page.found_nothing();
    let mut reply = if found_nothing { page.finish_with(NO_DIFFERENCES.to_owned()) } else { page.finish() };
    reply.notices.extend(notices);
    Ok(skipped.tell(reply, true))
}

impl Comparison<'_> {
    fn walk(&self, part: Part) -> Walk<'_> {
        Walk { cx: self.cx, top: if part == Part::Added { self.new } else { self.old }, obeys_ignore_files: false }
    }

    fn fill(
        &self,
        page: &mut Page<Position>,
        skipped: &mut Skipped,
        notices: &mut Vec<String>,
    ) -> Result<ControlFlow<()>> {
        let first = page.start.carried.part;
        // A first page that holds the whole list need not compare everything again for the diffs.
        let mut changed = page.is_first.then(Vec::new);
        for part in [Part::ChangedAndDeleted, Part::Added, Part::Diffs].into_iter().filter(|part| *part >= first) {
            if part > first {
                (page.start.key, page.start.cut) = (Key::default(), 0);
            }
            let (start, position) = (page.start.key.clone(), Position { part, hash: 0 });
            if let Some(changed) = changed.take_if(|_| part == Part::Diffs) {
                return Ok(changed.iter().try_for_each(|key| self.add_diff(page, key, notices)));
            }
            let end = self.walk(part).run(&start, &Lookup { comparison: self, part }, |key, event| match event {
                Event::Found(Difference::Lone(lines)) => page.push(&key, &lines, position),
                Event::Found(Difference::Changed) if part == Part::Diffs => self.add_diff(page, &key, notices),
                Event::Found(Difference::Changed) => {
                    changed.iter_mut().for_each(|changed| changed.push(key.clone()));
                    page.push(&key, &line('M', &key, false), position)
                }
                Event::Skipped(_) if part == Part::Diffs => ControlFlow::Continue(()),
                Event::Skipped(reason) => {
                    skipped.add(reason, key);
                    ControlFlow::Continue(())
                }
            })?;
            match end {
                End::Complete => continue,
                End::OutOfTime(key) => page.stop_at(key, position),
                End::Stopped => {}
            }
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    fn add_diff(&self, page: &mut Page<Position>, key: &Key, notices: &mut Vec<String>) -> ControlFlow<()> {
        let control = self.cx.control;
        if control.check().is_err() || (control.is_past_deadline() && !page.is_empty()) {
            page.stop_at(key.clone(), Position { part: Part::Diffs, hash: 0 });
            return ControlFlow::Break(());
        }
        let path = key.path();
        let difference =
            || text::difference(self.cx, &self.old.open_file(&path)?, &self.new.open_file(&path)?, self.context);
        let body = difference().unwrap_or_else(|error| error.to_string());
        let shown = |top: &Dir| printable_path(&key.path_under(top.shown()));
        let header = match self.cx.form == crate::Form::Agent {
            true => line('M', key, false),
            false => format!("--- {}\n+++ {}", shown(self.old), shown(self.new)),
        };
        push_diff(page, key, &format!("\n{header}\n{body}"), Part::Diffs, notices)
    }
}

fn line(sign: char, key: &Key, is_folder: bool) -> String {
    format!("{sign} {}{}", printable_path(&key.path()), if is_folder { "/" } else { "" })
}

/// Walks one side, and looks each entry up on the other.
struct Lookup<'a> {
    comparison: &'a Comparison<'a>,
    part: Part,
}

impl Lookup<'_> {
    /// What the other side has there. A denied entry is absent, as it is from every listing.
    fn counterpart(&self, path: &Path) -> Result<Option<Kind>, Skip> {
        let Comparison { old, new, .. } = self.comparison;
        match if self.part == Part::Added { old } else { new }.meta_of(path) {
            Ok(meta) => Ok(Some(meta.kind)),
            Err(error) if error.is_missing() || matches!(error, batas_boundary::Error::Denied(_)) => Ok(None),
            Err(_) => Err(Skip::UnreadableFile),
        }
    }

    fn lone(&self, entry: &Entry) -> Result<String> {
        let (sign, key) = (if self.part == Part::Added { 'A' } else { 'D' }, Key::of(entry.relative));
        let mut lines = vec![line(sign, &key, entry.is_folder())];
        let walk = self.comparison.walk(self.part);
        if entry.is_folder()
            && let Ok(top) = &walk.top.open_dir(&key.path())
        {
            Walk { top, ..walk }.run(&Key::default(), &Everything, |inner, event| {
                if let Event::Found(is_folder) = event {
                    lines.push(line(sign, &Key([&key.0[..], &[0], &inner.0].concat()), is_folder));
                }
                if lines.len() > 1 + MAX_LISTED_INSIDE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        if lines.len() > 1 + MAX_LISTED_INSIDE {
            return Ok(format!("{} (over {MAX_LISTED_INSIDE} entries)", lines[0]));
        }
        Ok(lines.join("\n"))
    }

    fn changed(&self, path: &Path) -> Result<Option<Event<Difference>>> {
        let Comparison { cx, old, new, .. } = self.comparison;
        let open = || -> Result<Option<(ReadFile, ReadFile)>, Skip> {
            Ok(open_content(old, path)?.zip(open_content(new, path)?))
        };
        Ok(match open().map(|files| files.map(|(old, new)| are_equal(&old, &new, cx.control))) {
            Ok(None | Some(Ok(true))) => None,
            Ok(Some(Ok(false))) => Some(Event::Found(Difference::Changed)),
            Ok(Some(Err(Error::Abandoned))) => return Err(Error::Abandoned),
            Ok(Some(Err(_))) => Some(Event::Skipped(Skip::UnreadableFile)),
            Err(reason) => Some(Event::Skipped(reason)),
        })
    }
}

impl Visitor for Lookup<'_> {
    type Found = Difference;
    type Scratch = ();

    const READS_FILES: bool = true;

    fn excludes(&self, entry: &Entry) -> bool {
        entry.name == ".git" || self.comparison.exclusions.rejects(entry)
    }

    fn enters(&self, folder: &Entry) -> bool {
        self.counterpart(&Key::of(folder.relative).path()) == Ok(Some(Kind::Directory))
    }

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<Difference>>> {
        let path = Key::of(entry.relative).path();
        Ok(match (self.counterpart(&path), self.part) {
            (Err(reason), _) => Some(Event::Skipped(reason)),
            (Ok(kind), Part::Diffs) if kind != Some(entry.kind) => None,
            (Ok(kind), _) if kind != Some(entry.kind) => Some(Event::Found(Difference::Lone(self.lone(entry)?))),
            (Ok(_), Part::Added) => None,
            (Ok(_), _) => match entry.kind {
                Kind::File => self.changed(&path)?,
                Kind::Directory => None,
                Kind::Link => Some(Event::Skipped(Skip::Link)),
                Kind::Special => Some(Event::Skipped(Skip::Special)),
            },
        })
    }

    fn weight(found: &Difference) -> usize {
        if let Difference::Lone(lines) = found { lines.len() } else { 0 }
    }
}

/// Says of each entry whether it is a folder.
struct Everything;

impl Visitor for Everything {
    type Found = bool;
    type Scratch = ();

    const HEEDS_DEADLINE: bool = false;

    fn visit(&self, entry: &Entry, (): &mut ()) -> Result<Option<Event<bool>>> {
        Ok(Some(Event::Found(entry.is_folder())))
    }
}
