//! A file whose hunks can be dealt with one by one.

use batas_documents::Parser;

use super::{
    detail::has_own_lines,
    hunks::{Sides, have_like_lines, without},
    listing::Listing,
};
use crate::{
    Control, Error, Result,
    diff::{Difference, is_json},
    show::{ChangedFile, Texts},
};

pub struct Divided {
    name: String,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// Each with its id.
    hunks: Vec<(String, Difference)>,
}

impl Divided {
    /// `None` if the file is no longer as the listing has it.
    pub fn of(listing: &Listing, file: &ChangedFile, documents: &Parser, control: &Control) -> Result<Option<Self>> {
        let (diff, name) = (&listing.diff, listing.shown(&file.path()));
        let Ok(new) = diff.bytes(file, &file.new, control) else { return Ok(None) };
        let old = diff.bytes(file, &file.old, control)?;
        match diff.texts(file, documents, control) {
            Texts::Lines { old: old_text, new: new_text, form }
                if has_own_lines(file, form) && have_like_lines(&old, &new) =>
            {
                let hunks =
                    Sides::new(old_text, new_text).hunks().into_iter().map(|(id, hunk)| (id, hunk.lines)).collect();
                Ok(Some(Self { name, old, new, hunks }))
            }
            _ => Err(indivisible(&name)),
        }
    }

    pub fn has_hunk(&self, is_wanted: impl Fn(&String) -> bool) -> bool {
        self.hunks.iter().any(|(id, _)| is_wanted(id))
    }

    /// The new bytes, with the hunks of these ids as they are in the old.
    pub fn without(&self, is_left_out: impl Fn(&String) -> bool) -> Result<Vec<u8>> {
        let left_out = self.hunks.iter().filter(|(id, _)| is_left_out(id)).map(|(_, lines)| lines);
        let bytes = without(&self.old, &self.new, left_out).ok_or_else(|| indivisible(&self.name))?;
        if is_json(&self.new) && is_json(&self.old) && !is_json(&bytes) {
            let name = &self.name;
            return Err(Error::refused(format!(
                "{name} would not be valid JSON with only some of its hunks. Nothing was changed."
            )));
        }
        Ok(bytes)
    }
}

pub fn indivisible(name: &str) -> Error {
    Error::refused(format!("{name} cannot be divided into hunks. Nothing was changed."))
}
