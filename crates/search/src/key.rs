//! A place in a walk.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

/// A path beneath the walk's folder, with NUL for `/`. Comparing keys as bytes therefore gives the
/// order of the walk: by name, with a folder's contents straight after it. A key that ends in NUL is
/// the start of a folder's contents, and any prefix of a key is a place at or before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub Vec<u8>);

impl Key {
    pub fn of(relative: &[u8]) -> Self {
        Self(relative.iter().map(|&byte| if byte == b'/' { 0 } else { byte }).collect())
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.0.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(os_str)
    }

    pub fn name(&self) -> &OsStr {
        self.names().next_back().unwrap_or_default()
    }

    /// From the walk's folder.
    pub fn path(&self) -> PathBuf {
        self.names().collect()
    }

    /// As a reply shows it. Under `.` it has no `./`, unless a tool would then take it for another path.
    pub fn path_under(&self, top: &Path) -> PathBuf {
        let is_plain = |first: &OsStr| !matches!(first.as_encoded_bytes(), b"~" | b"file:" | [b'A'..=b'Z' | b'a'..=b'z', b':', ..]);
        let mut path = PathBuf::with_capacity(top.as_os_str().len() + 1 + self.0.len());
        if top.as_os_str() != "." || !self.names().next().is_some_and(is_plain) {
            path.push(top);
        }
        path.extend(self.names());
        path
    }
}

/// The reverse of [`OsStr::as_encoded_bytes`].
#[cfg(unix)]
pub(super) fn os_str(bytes: &[u8]) -> &OsStr {
    std::os::unix::ffi::OsStrExt::from_bytes(bytes)
}

/// A Windows name with half a surrogate pair has no safe way back. `?` names nothing there.
#[cfg(not(unix))]
pub(super) fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::new(str::from_utf8(bytes).unwrap_or("?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_under_the_first_directory_has_no_dot_unless_it_needs_one() {
        for (top, relative, shown) in [
            (".", "a/b", "a/b"),
            (".", "", "."),
            ("src", "a", "src/a"),
            (".", "~/a", "./~/a"),
            (".", "file:/a", "./file:/a"),
        ] {
            assert_eq!(Key::of(relative.as_bytes()).path_under(Path::new(top)), Path::new(shown));
        }
    }
}
