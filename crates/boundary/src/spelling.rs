//! From the text that a caller sends to an absolute path, without touching the disk.

use std::{
    borrow::Cow,
    ffi::OsStr,
    path::{Component, Path, PathBuf},
};

use crate::{
    Denial, Error, Policy, Result,
    absolute::{collapse, expand_home},
    names::{appearance, folded},
    printable_path, windows,
};

const MAX_PATH_BYTES: usize = 32 * 1024;

/// A path that a caller asked for.
pub(crate) struct Asked {
    /// Absolute, with no `.` or `..`.
    pub path: PathBuf,
    /// The spelling for refusals.
    pub shown: PathBuf,
}

impl Policy {
    /// A caller's own text, fit to repeat in a reply. With hidden paths, one that was refused is not repeated.
    pub fn echo<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if text.len() > MAX_PATH_BYTES || (self.hide_paths && self.parse(text).is_err()) {
            "(refused path)".into()
        } else if let Some(asked) = self.start_of_shown_paths().and_then(|_| self.parse(text).ok()) {
            printable_path(&asked.shown).into()
        } else if text.contains(char::is_control) {
            printable_path(Path::new(text)).into()
        } else {
            text.into()
        }
    }

    pub(crate) fn parse(&self, text: &str) -> Result<Asked> {
        if text.len() > MAX_PATH_BYTES {
            return Err(Error::Invalid("it is longer than 32 KiB"));
        }
        if text.contains('\0') {
            return Err(Error::Invalid("it holds a NUL character"));
        }
        let text = if cfg!(windows) {
            Cow::Owned(windows::checked_spelling(text).map_err(Denial::Spelling)?)
        } else if windows::starts_with_drive(text) {
            return Err(Denial::Spelling("Windows-style path received on a POSIX host").into());
        } else {
            Cow::Borrowed(text)
        };
        let path = expand_home(Path::new(text.as_ref()));
        if self.hide_paths {
            return self.parse_by_name(&path).ok_or_else(|| self.outside(Path::new("")).into());
        }
        let path = self.rules.relative_start.as_ref().map_or_else(|| path.clone(), |start| start.join(&path));
        let candidates = || self.listed().map(|root| collapse(&root.given.join(&path)));
        let path = candidates()
            .find(|candidate| self.in_real_spelling(candidate).is_some())
            .or_else(|| candidates().next())
            .ok_or_else(|| self.outside(&path))?;
        let relative = self.start_of_shown_paths().and_then(|_| self.relative(&self.in_real_spelling(&path)?));
        Ok(Asked { shown: relative.unwrap_or_else(|| path.clone()), path })
    }

    /// Reads `project/src/a.rs`, or a path that starts in the first directory.
    fn parse_by_name(&self, path: &Path) -> Option<Asked> {
        let named = self.listed().find_map(|root| Some((root, path.strip_prefix(root.name.as_ref()?).ok()?)));
        let (root, rest) = named.or(Some((self.listed().next()?, path)))?;
        let mut beneath = PathBuf::new();
        for part in rest.components() {
            match part {
                Component::Normal(name) => beneath.push(name),
                Component::CurDir => {}
                Component::ParentDir if beneath.pop() => {}
                _ => return None,
            }
        }
        let under = |start: &Path| start.iter().chain(&beneath).collect();
        Some(Asked { path: under(&root.given), shown: under(Path::new(root.name.as_ref()?)) })
    }

    /// Rewrites the allowed directory that a path starts with to its real path. `None` if it starts with none.
    pub(crate) fn in_real_spelling(&self, path: &Path) -> Option<PathBuf> {
        let rewrite = |same: fn(&OsStr, &OsStr) -> bool| {
            let spellings = self.listed().flat_map(|root| [(root, &root.given), (root, &root.real)]);
            let (root, depth) = spellings
                .map(|(root, spelling)| (root, spelling, spelling.iter().count()))
                .filter(|(_, spelling, depth)| spelling.iter().zip(path).filter(|(a, b)| same(a, b)).count() == *depth)
                .map(|(root, _, depth)| (root, depth))
                .max_by_key(|(_, depth)| *depth)?;
            Some(root.real.iter().chain(path.iter().skip(depth)).collect())
        };
        rewrite(|a, b| a == b).or_else(|| rewrite(passes_for))
    }
}

fn passes_for(a: &OsStr, b: &OsStr) -> bool {
    if cfg!(any(windows, target_os = "macos")) {
        return folded(a) == folded(b);
    }
    a == b || matches!((a.to_str(), b.to_str()), (Some(a), Some(b)) if appearance(a) == appearance(b))
}
