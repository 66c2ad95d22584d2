//! The edit engine. It works on bytes in memory, and changes none outside what an edit matched.

mod codec;
pub(crate) mod document;
mod indent;
pub(crate) mod matching;
mod nearest;
mod splice;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, ops::Range};

use codec::Codec;
pub(crate) use codec::encode;
use matching::{Found, Looseness};
use serde::{Deserialize, Serialize};
use syntax::Syntax;

use crate::{Control, Error, Form, Result, diff, lines, read::View, schema::Declared};

/// Each edit searches the whole file, and the file is locked meanwhile.
const MAX_SEARCHED_BYTES: u64 = 8 << 30;
/// Replacing one match takes about as long as searching this much.
const BYTES_FOR_A_MATCH: u64 = 1024;
const LINES_NAMED: usize = 10;
const EDITS_REMARKED_ON: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct Edit<'a> {
    #[argument(required)]
    pub old_text: &'a str,
    #[argument(required)]
    pub new_text: &'a str,
    pub replace_all: bool,
    /// A Word comment on oldText
    pub comment: Option<&'a str>,
}

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct EditArgs<'a> {
    #[argument(required, kind = PATH)]
    pub path: &'a str,
    #[argument(required)]
    pub edits: Vec<Edit<'a>>,
    pub dry_run: bool,
    pub encoding: Option<&'a str>,
    /// From a read; refuses if changed since
    pub expected_version: Option<&'a str>,
    /// For notebooks
    pub view: Option<View>,
    /// As Word's tracked changes
    pub tracked: bool,
    /// Of those and of comments
    pub author: Option<&'a str>,
    /// In Word or slides, newText may have bold, italics, links and tables
    pub markdown: bool,
}

impl Edit<'_> {
    pub(crate) fn comment(&self) -> Option<&str> {
        self.comment.filter(|comment| !comment.trim().is_empty())
    }
}

/// Bytes of a text, and those that took their place in the next.
struct Moved {
    old: Range<usize>,
    new: Range<usize>,
}

pub(crate) struct Edited {
    /// `None` if the edits change nothing.
    pub bytes: Option<Vec<u8>>,
    pub notices: Vec<String>,
    pub is_diff_cut: bool,
}

/// How the outcome is told.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub shown: &'a str,
    pub diff_bytes: usize,
    pub form: Form,
}

impl Report<'_> {
    /// The diff, and whether it was cut.
    pub fn diff(self, old: &[u8], new: &[u8]) -> (String, bool) {
        match self.form {
            Form::Agent if new == old => ("The edits change nothing.".to_owned(), false),
            Form::Agent => diff::within(old, new, self.diff_bytes),
            Form::Reference => diff::fenced(self.shown, old, new, self.diff_bytes),
        }
    }
}

/// Applies all the edits in turn, and gives the diff.
pub(crate) fn edit(bytes: Vec<u8>, args: &EditArgs, report: Report, control: &Control) -> Result<(Edited, String)> {
    let shown = report.shown;
    let (codec, old) = Codec::decode(bytes, args.encoding, shown)?;
    let (new, mut notices) = apply_all(&old, args, &codec, control, None)?;
    let syntax = Syntax::of(shown.as_ref(), old.len().max(new.len()) as u64);
    notices.splice(..0, syntax.and_then(|syntax| syntax.broken(shown, &old, &new)));
    let (diff, is_diff_cut) = report.diff(&old, &new);
    let bytes = match new {
        Cow::Owned(new) if new != old => Some(codec.encode(new)?),
        _ => None,
    };
    Ok((Edited { bytes, notices, is_diff_cut }, diff))
}

/// The text after all the edits, and notices on them. `trace` is left with where it differs from `old`.
fn apply_all<'a>(
    old: &'a [u8],
    args: &EditArgs,
    codec: &Codec,
    control: &Control,
    mut trace: Option<&mut document::Trace>,
) -> Result<(Cow<'a, [u8]>, Vec<String>)> {
    let (mut new, mut notices, mut worked) = (Cow::from(old), Vec::new(), 0);
    for (index, edit) in args.edits.iter().enumerate() {
        control.advance(1)?;
        check_work(worked, new.len() as u64, index, args.edits.len())?;
        worked += new.len() as u64;
        let name = format!("Edit {} of {}", index + 1, args.edits.len());
        let refuse = |problem| Error::refused(format!("{name} failed, so no edit was applied. {problem}"));
        let mut moves = Vec::new();
        let mut note = |moved| {
            worked += BYTES_FOR_A_MATCH;
            moves.extend(trace.is_some().then_some(moved));
        };
        let (text, remark) = apply(&new, old, edit, codec, &mut note).map_err(refuse)?;
        new = text.into();
        if let Some(trace) = &mut trace {
            trace.add(edit, &moves);
        }
        let remark = remark.filter(|_| notices.len() < EDITS_REMARKED_ON);
        notices.extend(remark.map(|remark| format!("{name} {remark}.")));
    }
    Ok((new, notices))
}

/// Refuses as soon as it is clear that the edits from `done` on, in a text of this size, would be too much.
fn check_work(worked: u64, size: u64, done: usize, all: usize) -> Result<()> {
    let most = MAX_SEARCHED_BYTES.checked_sub(worked).map_or(0, |left| left / size.max(1));
    match done {
        _ if (all - done) as u64 <= most => Ok(()),
        0 => Err(Error::refused(format!("A file of this size takes at most {most} edits in one call."))),
        _ => Err(Error::refused(format!(
            "After edit {done} the file has {size} bytes, and this call takes at most {most} more edits. No edit was \
             applied. Send them in several calls, with any that make the file larger last."
        ))),
    }
}

/// Gives the new text and anything to remark on, or the problem.
///
/// A failed edit takes those before it along, so a problem cites the lines of `original`, which is what the file keeps.
fn apply(
    text: &[u8],
    original: &[u8],
    edit: &Edit,
    codec: &Codec,
    moved: &mut dyn FnMut(Moved),
) -> Result<(Vec<u8>, Option<String>), String> {
    let (old, new) = (codec.given(edit.old_text), codec.given(edit.new_text));
    if old.is_empty() {
        return Err("Its oldText is empty. Give the text to replace, or use write_file or append_file.".to_owned());
    }
    if codec.is_unknown && !new.is_ascii() {
        return Err(
            "The file is not valid UTF-8, so newText beyond ASCII needs `encoding` (such as windows-1252).".into()
        );
    }
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let in_original = || matching::find(original, old, new, edit.replace_all);
    let Some(found) = matching::find(text, old, new, edit.replace_all) else {
        let hint =
            if codec.is_unknown && !old.is_ascii() { " The file is not valid UTF-8: pass `encoding`." } else { "" };
        let cause = match (text != original).then(in_original).flatten() {
            Some(found) => format!(
                "The file has it {}, but an earlier edit changes that text. Each edit works on the result of those before it.",
                places(original, &found)
            ),
            None => nearest::describe(original, old),
        };
        return Err(format!("Could not find exact match for its oldText.{hint}\n{cause}"));
    };
    if found.count > 1 && !edit.replace_all {
        return Err(ambiguity(&found, original, in_original()));
    }
    let text = splice::splice(text, &found, moved)?;
    let remark = if old == new && edit.comment().is_some() {
        None
    } else if old == new {
        Some("changes nothing, since its oldText and newText are the same".to_owned())
    } else {
        edit.replace_all.then(|| format!("replaced {} occurrence{}", found.count, plural(found.count)))
    };
    Ok((text, remark))
}

fn ambiguity(found: &Found, original: &[u8], in_original: Option<Found>) -> String {
    let places = match in_original {
        Some(before) if before.count == found.count => format!(", {}", places(original, &before)),
        Some(before) => format!(" after the earlier edits. Before them it is {}", places(original, &before)),
        None => ", all in text that earlier edits make".to_owned(),
    };
    format!(
        "Its oldText matches {} times{}{places}. Add lines around it to make it unique, or set replaceAll.",
        found.count,
        if found.looseness == Looseness::Indentation { " with indentation ignored" } else { "" },
    )
}

/// Such as `at lines 3, 9`.
fn places(text: &[u8], found: &Found) -> String {
    let number = |span: &std::ops::Range<usize>| (lines::count(&text[..span.start]) + 1).to_string();
    let mut numbers: Vec<_> = found.spans.iter().take(LINES_NAMED).map(number).collect();
    numbers.dedup();
    let more = if found.count > LINES_NAMED { " and later" } else { "" };
    format!("at line{} {}{more}", plural(numbers.len()), numbers.join(", "))
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
