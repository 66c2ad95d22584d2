//! System calls on an open directory and one name. None of them follows a link.

use std::{ffi::OsStr, fs::File, io, path::Path};

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "linux"))]
mod other;
#[cfg(unix)]
mod renumbering;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(not(target_os = "linux"))]
pub use other::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// [`pass`] through each of several plain names.
pub fn pass_beneath(dir: &File, names: &Path) -> io::Result<File> {
    if let Some(reached) = pass_all(dir, names) {
        return Ok(reached);
    }
    let mut names = names.iter();
    let first = pass(dir, names.next().unwrap_or(OsStr::new(".")))?;
    names.try_fold(first, |dir, name| pass(&dir, name))
}
