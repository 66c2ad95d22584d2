//! Making a path absolute by its text alone.

use std::{
    env,
    path::{Component, Path, PathBuf},
};

/// An operator's path with `~` expanded, made absolute from the working directory, and `..` collapsed.
pub fn absolute(path: &Path) -> PathBuf {
    let path = expand_home(path);
    collapse(&crate::sys::plain_path(std::path::absolute(&path).unwrap_or(path)))
}

pub(crate) fn expand_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.to_owned())
}

pub(crate) fn collapse(path: &Path) -> PathBuf {
    let mut collapsed = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(collapsed.pop()),
            other => collapsed.push(other),
        }
    }
    collapsed
}
