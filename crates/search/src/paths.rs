//! `search_files`: the paths that match a glob.

use std::{ops::ControlFlow, path::PathBuf};

use batas_boundary::{Dir, Kind, printable_path};
use serde::Deserialize;

use super::{
    glob::{Exclusions, Glob},
    key::Key,
    missed::{IgnoredMatch, Links},
    page::Page,
    size_behind_link,
    skipped::{Skip, Skipped},
    walk::{End, Entry, Event, Visitor, Walk},
};
use crate::{Context, Error, Form, Reply, Result, clip, schema::Declared};

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct SearchFilesArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    /// Glob relative to path: *.ts is directly in it, **/*.ts at any depth
    #[argument(required)]
    pub pattern: &'a str,
    /// A name such as node_modules, at any depth, or a glob relative to path, such as **/*.log
    pub exclude_patterns: Vec<&'a str>,
    /// Leave out .git and ignored files
    pub gitignore: Option<bool>,
    pub cursor: Option<&'a str>,
}

struct Finder<'a> {
    walk: Walk<'a>,
    glob: Glob,
    exclusions: &'a Exclusions,
    ignored_match: &'a IgnoredMatch,
    links: &'a Links<'a>,
}

impl Visitor for Finder<'_> {
    type Found = ();
    /// Threads that shared one regular expression would queue for its working memory.
    type Scratch = Option<Glob>;

    fn excludes(&self, entry: &Entry) -> bool {
        self.exclusions.cover(entry)
    }

    fn sees_ignored(&self, entry: &Entry) -> bool {
        self.ignored_match.may_be_in(entry)
    }

    fn enters(&self, folder: &Entry) -> bool {
        self.glob.may_match_in(folder)
    }

    fn visit(&self, entry: &Entry, glob: &mut Option<Glob>) -> Result<Option<Event<()>>> {
        let can_be_followed =
            || size_behind_link(self.walk.cx, &Key::of(entry.relative).path_under(self.walk.top.shown())).is_ok();
        let matches = glob.get_or_insert_with(|| self.glob.clone()).matches(entry);
        self.links.note(entry);
        let event = if entry.is_ignored { Event::Skipped(Skip::IgnoredMatch) } else { Event::Found(()) };
        Ok((matches && (entry.kind != Kind::Link || can_be_followed())).then_some(event))
    }
}

pub fn search_files(cx: &Context, args: &SearchFilesArgs) -> Result<Reply> {
    let top = cx.policy.open_dir(args.path)?;
    let gitignore = args.gitignore.unwrap_or(cx.form == Form::Agent);
    let walk = Walk { cx, top: &top, obeys_ignore_files: gitignore };
    let (glob, exclusions) = (Glob::new(args.pattern)?, &Exclusions::new(&args.exclude_patterns)?);
    let (ignored_match, links) = (&IgnoredMatch::new(gitignore, args.pattern), &Links::new(&[args.pattern]));
    let finder = Finder { walk, glob, exclusions, ignored_match, links };
    let call = ("search_files", printable_path(top.shown()), args.pattern, &args.exclude_patterns, gitignore);
    let mut page = Page::open(cx, &call, args.cursor, |sought| walk.seek(sought))?;
    let mut skipped = Skipped::default();
    let end = walk.run(&page.start.key.clone(), &finder, |key, event| match event {
        Event::Found(()) => page.push(&key, &printable_path(&key.path_under(top.shown())), ()),
        Event::Skipped(reason) => {
            ignored_match.add(&mut skipped, reason, key);
            ControlFlow::Continue(())
        }
    })?;
    if let End::OutOfTime(key) = end {
        page.stop_at(key, ());
    }
    let found_nothing = page.found_nothing();
    let mut reply = if found_nothing { page.finish_with("No matches found".to_owned()) } else { page.finish() };
    reply.notices.extend(ignored_match.doubt(&skipped));
    if found_nothing && !skipped.has(Skip::IgnoredMatch) {
        let through_link = links.advice(cx, &top);
        reply.notices.extend(advice(finder, args.pattern)?.into_iter().chain(through_link));
    }
    Ok(skipped.tell(reply, found_nothing))
}

/// The first `most` files below `top` that a glob names, and links to files. Ignore files hide none. A folder that cannot
/// be read is an error, since the caller needs all of them.
pub fn files_matching(cx: &Context, top: &Dir, pattern: &str, most: usize) -> Result<Vec<PathBuf>> {
    let walk = Walk { cx, top, obeys_ignore_files: false };
    let (glob, exclusions) = (Glob::new(pattern)?, &Exclusions::new(&[])?);
    let finder =
        Finder { walk, glob, exclusions, ignored_match: &IgnoredMatch::new(false, pattern), links: &Links::new(&[]) };
    let (mut files, mut unread) = (Vec::new(), None);
    let end = walk.run(&Key::default(), &finder, |key, event| {
        let shown = printable_path(&key.path_under(top.shown()));
        match event {
            Event::Found(()) if cx.policy.open_dir(&shown).is_ok() => {}
            Event::Found(()) => files.push(key.path()),
            Event::Skipped(_) => unread = Some(shown),
        }
        if files.len() < most && unread.is_none() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    match (unread, end) {
        (Some(shown), _) => {
            Err(Error::refused(format!("{shown} cannot be read, and the glob may match something there.")))
        }
        (_, End::OutOfTime(_)) => {
            Err(Error::refused("The glob could not be followed in time. Start it in a deeper folder."))
        }
        _ => Ok(files),
    }
}

/// Why a pattern that found nothing may not mean what its author thought.
fn advice(finder: Finder, pattern: &str) -> Result<Option<String>> {
    if pattern.starts_with(['/', '~']) || pattern.starts_with("./") || pattern.ends_with('/') {
        return Ok(Some("Patterns match paths relative to `path`, with no leading ./ and no / at either end.".into()));
    }
    let ignored_match = &IgnoredMatch::new(false, pattern);
    let first_match = |glob: Result<Glob>| -> Result<Option<Key>> {
        let (Ok(glob), mut first) = (glob, None) else { return Ok(None) };
        finder.walk.run(&Key::default(), &Finder { glob, ignored_match, ..finder }, |key, event| {
            first = matches!(event, Event::Found(())).then_some(key);
            if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(first)
    };
    let anywhere = format!("**/{}", pattern.trim_start_matches("**/"));
    if !pattern.starts_with("**/") && first_match(Glob::new(&anywhere))?.is_some() {
        return Ok(Some(format!("There are matches in subfolders: use the pattern {:?}.", clip(&anywhere, 100))));
    }
    // To ignore the case of a wide class is slow, and a long pattern can hold many.
    if pattern.len() < 100
        && let Some(key) = first_match(Glob::ignoring_case(&anywhere))?
    {
        let path = printable_path(&key.path());
        return Ok(Some(format!("Patterns match with their case. In another case there is {}.", clip(&path, 200))));
    }
    let is_word = !pattern.is_empty() && !pattern.contains(['*', '?', '[', '{', '/']);
    let advice = "Patterns match whole names, with their case: try \"**/*part*\". For file contents, use grep_files.";
    Ok(is_word.then(|| advice.to_owned()))
}
