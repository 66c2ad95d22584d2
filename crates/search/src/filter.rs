//! ripgrep's globs, as `grep_files`, `replace_in_files`, `find_files` and `diff_files` take them.

use std::borrow::Cow;

use ignore::overrides::{Override, OverrideBuilder};

use super::{
    glob::{invalid, spellings},
    key::os_str,
    walk::Entry,
};
use crate::{Error, Result};

const MAX_BYTES: usize = 64 << 10;

pub struct Filter {
    globs: Override,
    ignores_case: bool,
}

impl Filter {
    pub fn new(include: &[&str], exclude: &[&str], ignores_case: bool) -> Result<Self> {
        let all = || include.iter().map(|glob| ("", *glob)).chain(exclude.iter().map(|glob| ("!", *glob)));
        if all().map(|(_, glob)| glob.len() + 1).sum::<usize>() > MAX_BYTES {
            return Err(Error::refused("The globs are too long: the limit is 64 KiB in all."));
        }
        let mut builder = OverrideBuilder::new(".");
        builder.case_insensitive(ignores_case).map_err(|error| Error::refused(error.to_string()))?;
        for (sign, glob) in all().filter(|(_, glob)| !glob.trim().is_empty()) {
            let spellings = spellings(&if ignores_case { glob.to_lowercase() } else { glob.to_owned() });
            for (index, spelling) in spellings.into_iter().enumerate() {
                // These are lines of an ignore file to the builder, where `#` starts a comment.
                let line = match spelling.strip_prefix("./") {
                    Some(anchored) => format!("{sign}/{anchored}"),
                    None if spelling.starts_with('#') => format!("{sign}\\{spelling}"),
                    // ripgrep's `!*.log` excludes in either list.
                    None if spelling.starts_with('!') => spelling,
                    None => format!("{sign}{spelling}"),
                };
                match builder.add(&line) {
                    Err(ignore::Error::Glob { err, .. }) if index == 0 => return Err(invalid(glob, err)),
                    Err(other) if index == 0 => return Err(invalid(glob, other)),
                    _ => {}
                }
            }
        }
        let globs = builder.build().map_err(|_| Error::refused("The globs are too complex."))?;
        Ok(Self { globs, ignores_case })
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    /// Whether the entry is excluded, or is a file that is not included.
    pub fn rejects(&self, entry: &Entry) -> bool {
        self.globs.matched(os_str(&self.path_of(entry)), entry.is_folder()).is_ignore()
    }

    /// A folder that is not rejected may hold files that are included. This says whether it is included itself.
    pub fn selects(&self, entry: &Entry) -> bool {
        let verdict = self.globs.matched(os_str(&self.path_of(entry)), entry.is_folder());
        verdict.is_whitelist() || (verdict.is_none() && self.globs.num_whitelists() == 0)
    }

    /// The library ignores the case of ASCII letters alone.
    fn path_of<'e>(&self, entry: &Entry<'e>) -> Cow<'e, [u8]> {
        if self.ignores_case && !entry.relative.is_ascii() {
            String::from_utf8_lossy(entry.relative).to_lowercase().into_bytes().into()
        } else {
            entry.relative.into()
        }
    }
}
