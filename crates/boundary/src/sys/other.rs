//! Other systems lack Linux's shortcuts, and callers take the longer way.

use std::{ffi::OsStr, fs::File, io, path::Path};

pub fn pass_all(_: &File, _: &Path) -> Option<File> {
    None
}

pub fn create_unnamed(_: &File, _: u32) -> Option<File> {
    None
}

pub fn link_unnamed(_: &File, _: &File, _: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn mount_id(_: &File) -> u64 {
    0
}

pub fn sync_filesystem(_: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
