//! Changing documents. An editor changes only the markup that it must, and reads its own result back before it
//! returns it. What it cannot do without harm, it refuses in a sentence that says why.

mod markdown;
mod notebook;
mod parts;
mod replacements;
mod rewrite;
mod sheet;
mod tags;
mod text;

use std::ops::Range;

use batas_documents::OLE_MAGIC;
use batas_documents::{Edit, Edited, Part, Problem};
use gix_imara_diff::{Algorithm, Diff, InternedInput};

use super::office::package::Package;
use super::{Result, damaged};
use crate::failure::{Failure, Outcome, refuse};
pub(crate) use sheet::typed_workbook;

/// `input` is the file, and from `edit_at` on the edit.
pub(super) fn reply(input: &[u8], edit_at: usize) -> Result<Vec<u8>> {
    let (bytes, request) = input.split_at_checked(edit_at).ok_or(Problem::Damaged)?;
    let reply = Failure::sorted(edit(bytes, postcard::from_bytes(request).map_err(damaged)?))?;
    Edited::encode(reply).ok_or(Problem::Damaged)
}

fn edit(bytes: &[u8], edit: Edit) -> Outcome<Edited> {
    match edit {
        Edit::Sheet(edit) => sheet::edit(bytes, &edit),
        Edit::NewWorkbook { csv } => sheet::new_workbook(&csv),
        Edit::Text(edit) => text::edit(bytes, &edit),
        Edit::Notebook(replacements) => notebook::edit(bytes, &replacements),
        Edit::NewDocument { markdown } => markdown::document(&markdown),
    }
}

/// The package of an Office file that may be changed.
fn open(bytes: &[u8]) -> Outcome<Package<'_>> {
    if bytes.starts_with(OLE_MAGIC) {
        // The reader tells a file with a password from an old one.
        super::office::read(bytes, &Part { outline_only: true, ..Part::default() })?;
        return refuse("It is in the 97-2003 format, which is read but not changed. Save it in today's format first.");
    }
    let package = Package::open(bytes)?;
    // Office links the signatures from one part, the origin, which stays when the last of them is removed.
    let root = package.source("")?;
    let origins = root.targets("origin").map(|origin| package.source(origin)).collect::<Result<Vec<_>>>()?;
    if origins.iter().any(|origin| origin.targets("signature").next().is_some()) {
        return refuse("It is digitally signed, and any change would break the signature. Edit an unsigned copy.");
    }
    Ok(package)
}

/// A part as it is stored, with any byte order mark.
fn exact_part(package: &Package, name: &str) -> Outcome<String> {
    let bytes = package.bytes(name)?.ok_or(Problem::Damaged)?;
    String::from_utf8(bytes).or_else(|_| refuse("Its markup is not in UTF-8. Open it in Office and save it again."))
}

/// Each run of old lines or words that differs, with the new ones that take its place.
fn differing(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after))).collect()
}

/// Text as it stands in an element or an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn check_storable(text: &str) -> Outcome<()> {
    let is_forbidden = |c: &char| matches!(c, '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}') && !"\t\n\r".contains(*c);
    match text.chars().find(is_forbidden) {
        Some(found) => refuse(format!("The new text holds U+{:04X}, which an Office file cannot store.", found as u32)),
        None => Ok(()),
    }
}
