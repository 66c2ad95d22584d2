//! `diff_files`: how two files, two documents or two folders differ.

mod folders;
mod text;

use std::ops::ControlFlow;

use batas_boundary::{ReadFile, printable_path};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Control, Error, Reply, Result,
    schema::Declared,
    search::{Content, FileOrFolder, Key, Page},
};

const DEFAULT_CONTEXT: u64 = 3;
const MAX_CONTEXT: u64 = 100;
const NO_DIFFERENCES: &str = "No differences";

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct DiffArgs<'a> {
    #[argument(required, kind = PATH)]
    pub old_path: &'a str,
    #[argument(required, kind = PATH)]
    pub new_path: &'a str,
    /// Lines; default 3
    pub context: Option<u64>,
    pub exclude_patterns: Vec<&'a str>,
    pub cursor: Option<&'a str>,
}

/// What a cursor carries.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Position {
    part: folders::Part,
    /// Of the diff that the page ended in.
    hash: u32,
}

pub fn diff(cx: &crate::Context, args: &DiffArgs) -> Result<Reply> {
    let cx = &cx.search();
    // An empty path would stand for the first directory.
    if args.old_path.is_empty() || args.new_path.is_empty() {
        return Err(Error::refused("Give both `oldPath` and `newPath`."));
    }
    let (old, new) = (FileOrFolder::open(cx, args.old_path)?, FileOrFolder::open(cx, args.new_path)?);
    let context = Some(args.context.unwrap_or(DEFAULT_CONTEXT)).filter(|lines| *lines <= MAX_CONTEXT);
    let context = context.ok_or_else(|| Error::refused("`context` is at most 100."))? as usize;
    let (old_path, new_path) = (printable_path(old.shown()), printable_path(new.shown()));
    let call = ("diff_files", &old_path, &new_path, context, &args.exclude_patterns);
    match (&old, &new) {
        (FileOrFolder::Folder(old), FileOrFolder::Folder(new)) => folders::diff(cx, &call, args, [old, new], context),
        (FileOrFolder::File(old), FileOrFolder::File(new)) => {
            let mut page = Page::<Position>::open(cx, &call, args.cursor, |_| Ok(None))?;
            if are_equal(old, new, cx.control)? {
                return Ok(page.finish_with(NO_DIFFERENCES.to_owned()));
            }
            let header =
                if cx.form == crate::Form::Agent { String::new() } else { format!("--- {old_path}\n+++ {new_path}\n") };
            let text = header + &text::difference(cx, old, new, context)?;
            let mut notices = Vec::new();
            let _ = push_diff(&mut page, &Key::default(), &text, folders::Part::default(), &mut notices);
            Ok(notices.into_iter().fold(page.finish(), Reply::notice))
        }
        _ => Err(Error::refused(format!(
            "One of {old_path} and {new_path} is a folder, and the other a file. Give two of a kind."
        ))),
    }
}

fn are_equal(old: &ReadFile, new: &ReadFile, control: &Control) -> Result<bool> {
    Ok(old.meta().size == new.meta().size
        && Content::new(old).first_difference(&mut Content::new(new), 0, control)?.is_none())
}

/// Adds as much of one file's diff as fits. A cursor counts bytes into it, which holds only while it is the same.
fn push_diff(
    page: &mut Page<Position>,
    key: &Key,
    text: &str,
    part: folders::Part,
    notices: &mut Vec<String>,
) -> ControlFlow<()> {
    let hash = xxh3_64(text.as_bytes()) as u32;
    if page.start.cut > 0 && page.start.key == *key && page.start.carried.hash != hash {
        page.start.cut = 0;
        notices.push("A file has changed since the previous page, so its diff starts over.".to_owned());
    }
    page.push_some(key, text.strip_suffix('\n').unwrap_or(text), Position { part, hash })
}
