//! A file whose hunks can be dealt with one by one.

use batas_documents::Parser;

use super::{
    detail::has_own_lines,
    hunks::{Sides, have_like_lines, without},
    listing::{Listing, fingerprint},
};
use crate::{
    Control, Error, Result,
    diff::{Compared, Difference, Hunk, is_json},
    show::ChangedFile,
};

pub struct Divided {
    name: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub hunks: Vec<SeparateHunk>,
}

#[derive(Clone)]
pub struct SeparateHunk {
    pub id: String,
    /// Stands for each of its runs of changed lines, wherever that is.
    pub edits: Vec<String>,
    lines: Difference,
}

impl Divided {
    /// `None` if the file is no longer as the listing has it.
    pub fn of(listing: &Listing, file: &ChangedFile, documents: &Parser, control: &Control) -> Result<Option<Self>> {
        let (diff, name) = (&listing.diff, listing.shown(&file.path()));
        let [Ok(old), Ok(new)] = [&file.old, &file.new].map(|side| diff.bytes(file, side, control)) else {
            return Ok(None);
        };
        let separate = |(id, hunk): (String, Hunk)| {
            let edits = hunk.runs.iter().filter(|run| run.is_changed).map(|run| fingerprint(&(run.old, run.new)));
            SeparateHunk { id, edits: edits.collect(), lines: hunk.lines }
        };
        match file.compare(&old, &new, documents, control) {
            Ok(Compared::Lines { old: old_text, new: new_text, kind })
                if has_own_lines(file, kind) && have_like_lines(&old, &new) =>
            {
                let hunks = Sides::new(old_text, new_text).hunks().into_iter().map(separate).collect();
                Ok(Some(Self { name, old, new, hunks }))
            }
            _ => Err(indivisible(&name)),
        }
    }

    pub fn has_hunk(&self, id: &str) -> bool {
        self.hunks.iter().any(|hunk| hunk.id == id)
    }

    /// The new bytes, with the hunks of these ids as they are in the old.
    pub fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
        let left_out = self.hunks.iter().filter(|hunk| is_left_out(&hunk.id)).map(|hunk| &hunk.lines);
        let bytes = without(&self.old, &self.new, left_out).ok_or_else(|| indivisible(&self.name))?;
        if is_json(&self.new) && is_json(&self.old) && !is_json(&bytes) {
            return Err(Error::refused(format!("{} would not be valid JSON with only some of its hunks.", self.name)));
        }
        Ok(bytes)
    }
}

pub fn indivisible(name: &str) -> Error {
    Error::refused(format!("{name} cannot be divided into hunks."))
}
