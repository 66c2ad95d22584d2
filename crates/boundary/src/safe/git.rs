//! Finds Git's own folders under names other than `.git`.
//!
//! `.git` may be a file that says `gitdir: .bare`, or a link, and Git then runs the hooks of the folder that it names.
//! Such a folder is known in two ways. A `.git` in a folder above points to it, which holds even before it exists. Or it
//! has what Git itself looks for, which also finds one that is pointed to from the side, as by a work tree.
//! The disk is asked each time, since a repository can be cloned while the server runs.

use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
};

use super::first_bytes;
use crate::{Directory, Kind, absolute, sys};

pub const DOT_GIT: &str = ".git";
/// Enough for `gitdir: ` and the longest path that a system takes.
pub const POINTER_BYTES: u64 = 4200;
/// A folder with all of these is a repository to Git.
pub const MARKS: [&str; 3] = ["HEAD", "objects", "refs"];

/// The folders of Git's that are met or pointed to on the way from an allowed directory down to `path`.
pub fn folders_on_the_way(directories: &[Directory], path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let around = directories.iter().map(|dir| &dir.real).filter(|real| path.starts_with(real));
    let Some(top) = around.min_by_key(|real| real.as_os_str().len()) else { return found };
    let (mut place, mut handle) = (top.clone(), sys::open_root(top).ok());
    let mut names = path.iter().skip(top.iter().count());
    while let Some(dir) = handle {
        found.extend(pointer_in(&dir).map(|target| in_real_spelling(directories, absolute(&place.join(target)))));
        if has_marks(&dir) {
            found.push(place.clone());
        }
        let Some(name) = names.next() else { break };
        place.push(name);
        handle = sys::pass(&dir, name).ok();
    }
    found
}

/// The path that a `.git` file with this content names.
pub fn target_of(content: &[u8]) -> Option<PathBuf> {
    let text = String::from_utf8_lossy(content);
    Some(text.strip_prefix("gitdir:")?.trim()).filter(|target| !target.is_empty()).map(PathBuf::from)
}

fn pointer_in(dir: &File) -> Option<PathBuf> {
    let name = OsStr::new(DOT_GIT);
    match sys::stat(dir, name).ok()?.kind {
        Kind::File => target_of(&first_bytes(dir, name, POINTER_BYTES).ok()?),
        Kind::Link => sys::read_link(dir, name).ok(),
        Kind::Directory | Kind::Special => None,
    }
}

fn has_marks(dir: &File) -> bool {
    MARKS.iter().all(|name| sys::stat(dir, OsStr::new(name)).is_ok())
}

fn in_real_spelling(directories: &[Directory], path: PathBuf) -> PathBuf {
    let respelled = directories.iter().find_map(|dir| Some(dir.real.join(path.strip_prefix(&dir.given).ok()?)));
    respelled.unwrap_or(path)
}
