//! `replace_in_files`: finds and counts everything first, then has it changed as one.

mod preview;
mod substitute;

use std::io::Read;

use preview::Preview;
use serde::Deserialize;
use substitute::Substitution;

use crate::{
    Context, Error, Reply, Result,
    change::{Planned, rewrite_all},
    counted,
    plan::MAX_EDIT_BYTES,
    schema::Declared,
    search::{End, Key, Selection, SelectionArgs, Skip, Skipped},
};

const MAX_FILES: usize = 10_000;
const NARROW: &str = "Nothing was changed. Narrow `path` or `include`.";

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplaceArgs<'a> {
    /// Unless literal, ${1} is a group and $$ is $
    #[argument(required)]
    pub replacement: &'a str,
    /// Refuse unless there are this many matches
    pub expected_count: Option<u64>,
    pub dry_run: bool,
}

/// The files that would change.
#[derive(Default)]
struct Survey {
    files: Vec<Planned>,
    /// For each file, its path as shown and its number of matches.
    counts: Vec<(String, u64)>,
    /// Only for a dry run.
    preview: Option<Preview>,
}

pub fn replace(cx: &Context, selected: &SelectionArgs, args: &ReplaceArgs) -> Result<Reply> {
    if selected.pattern.is_empty() {
        return Err(Error::refused("`pattern` is empty, which would match between all characters."));
    }
    if selected.multiline {
        return Err(Error::refused("`multiline` is for grep_files alone."));
    }
    let search = cx.search();
    let selection = Selection::new(&search, selected)?;
    let substitution = Substitution::new(&selection.pattern, args.replacement, selected, cx.control)?;
    let mut skipped = Skipped::default();
    let survey = Survey::new(cx, &selection, &substitution, &candidates(cx, &selection, &mut skipped)?, args.dry_run)?;
    let total = survey.total();
    let explain = |reply| {
        let mut reply = skipped.tell(reply, total == 0);
        if skipped.has(Skip::OtherEncoding) {
            reply = reply.notice("To replace letters beyond ASCII there, pass `encoding`, such as windows-1252.");
        }
        if total == 0 { selection.explain_nothing(reply, &skipped) } else { Ok(reply) }
    };
    if let Some(expected) = args.expected_count.filter(|expected| *expected != total) {
        let opening = format!("Nothing was changed: expectedCount is {expected}, but found");
        let reply = explain(survey.describe(Reply::default(), &opening, cx.payload_bytes()))?;
        return Err(Error::refused([vec![reply.text], reply.notices].concat().join("\n")));
    }
    let reply = if args.dry_run {
        survey.describe(Reply::default(), "Dry run: would replace", cx.payload_bytes())
    } else {
        let produce = |index: usize, old: &[u8]| {
            Ok(substitution.apply(old, &survey.counts[index].0, None, &|| cx.control.advance(1))?.bytes)
        };
        survey.describe(rewrite_all(cx, "replace_in_files", &survey.files, produce)?, "Replaced", cx.payload_bytes())
    };
    let mut reply = explain(reply)?;
    let room = cx.payload_bytes().saturating_sub(reply.text.len());
    if let Some(lines) = survey.preview.and_then(|preview| preview.text(room)) {
        reply.text += &format!("\n\n{lines}");
    }
    Ok(reply)
}

/// The text files that may hold a match.
fn candidates(cx: &Context, selection: &Selection, skipped: &mut Skipped) -> Result<Vec<Key>> {
    let (keys, end) = selection.matching_files(MAX_FILES + 1, MAX_EDIT_BYTES, skipped)?;
    match end {
        End::Stopped => Err(Error::refused(format!("More than 10,000 files match. {NARROW}"))),
        End::Complete if !cx.control.is_past_deadline() => Ok(keys),
        _ => Err(too_late()),
    }
}

fn too_late() -> Error {
    Error::refused(format!("The search did not finish in time. {NARROW}"))
}

impl Survey {
    /// Works out each file's new content and throws it away, so that a dry run refuses what a real one would.
    fn new(
        cx: &Context,
        selection: &Selection,
        substitution: &Substitution,
        keys: &[Key],
        is_dry_run: bool,
    ) -> Result<Self> {
        let mut survey = Self { preview: is_dry_run.then(Preview::default), ..Self::default() };
        let proceed = || if cx.control.is_past_deadline() { Err(too_late()) } else { cx.control.advance(1) };
        for key in keys {
            proceed()?;
            let (file, location) = selection.open(key)?;
            let (shown, meta) = (selection.path_of(key), file.meta().clone());
            if meta.size > MAX_EDIT_BYTES {
                return Err(Error::refused(format!(
                    "Nothing was changed: {shown} matches, but is over 64 MiB. Exclude it."
                )));
            }
            let mut old = Vec::with_capacity(meta.size as usize);
            (&file).take(meta.size).read_to_end(&mut old).map_err(|source| file.fault(source))?;
            let count = substitution.apply(&old, &shown, survey.preview.as_mut(), &proceed)?.count;
            if count > 0 {
                cx.policy.target_at(&location)?;
                survey.files.push(Planned { location, meta });
                survey.counts.push((shown, count));
            }
        }
        Ok(survey)
    }

    fn total(&self) -> u64 {
        self.counts.iter().map(|(_, count)| count).sum()
    }

    fn describe(&self, reply: Reply, opening: &str, limit: usize) -> Reply {
        let files = self.counts.len();
        let (matches, places) = (counted(self.total(), "match", "matches"), counted(files as u64, "file", "files"));
        let mut text = format!("{opening} {matches} in {places}");
        let mut unlisted = files;
        for line in self.counts.iter().map(|(shown, count)| format!("\n{shown}:{count}")) {
            if text.len() + line.len() > limit {
                break;
            }
            text += &line;
            unlisted -= 1;
        }
        let mut reply =
            Reply { text, ..reply }.field("count", self.total()).field("files", files).field("truncated", unlisted > 0);
        reply.notices.extend((unlisted > 0).then(|| format!("The list leaves out the last {unlisted} of the files.")));
        reply
    }
}
