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

#[cfg(windows)]
pub use for_windows::*;

#[cfg(windows)]
mod for_windows {
    use std::{ffi::OsStr, fs::File, io};

    use crate::Kind;

    pub fn filesystem(_: &File) -> Option<String> {
        None
    }

    pub fn is_pinned(_: &File, _: &OsStr) -> bool {
        false
    }

    /// An access list is only tried by opening, which the change itself does.
    pub fn check_writable(_: &File, _: &OsStr, _: Kind) -> io::Result<()> {
        Ok(())
    }

    pub fn plain_sync(file: &File) -> io::Result<()> {
        file.sync_all()
    }

    /// `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`.
    pub fn is_unsupported(error: &io::Error) -> bool {
        matches!(error.raw_os_error(), Some(1 | 50))
    }

    pub fn carry_over(_: &File, _: &File) -> io::Result<()> {
        Ok(())
    }
}
