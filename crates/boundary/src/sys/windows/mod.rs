//! The same calls on Windows.
//!
//! Its usual calls take a whole path. Asking a handle for its path, to use them, fails on shares, mapped drives and
//! `\\wsl.localhost`. The kernel's own calls take a directory's handle and a name, as Unix's `*at` calls do, so those
//! are used here. `nt` has all the unsafe code.

mod attributes;
mod errors;
mod names;
mod nt;
mod open;
mod records;
#[cfg(test)]
mod tests;

use std::{
    ffi::OsStr,
    fs::File,
    io,
    ops::ControlFlow,
    os::windows::io::OwnedHandle,
    path::{Path, PathBuf},
    time::SystemTime,
};

pub use attributes::{carry_over, set_streams, streams};
pub use errors::is_unsupported;
pub use names::{create_link, read_link, remove_dir, remove_file, rename_new, rename_over};
pub use open::{create_dir, create_file, for_attributes, open_dir, open_file, open_root, pass};
use windows_sys::Win32::{
    Foundation::ERROR_STOPPED_ON_SYMLINK,
    Storage::FileSystem::{FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS},
};

use crate::{Kind, Meta};

pub fn list(dir: &File, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()> {
    let mut from_the_start = true;
    while let Some(records) = nt::next_entries(dir, from_the_start)? {
        from_the_start = false;
        for entry in records::entries(&records) {
            let (name, kind) = entry?;
            if name != "." && name != ".." && visit(&name, kind).is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}

pub fn stat(dir: &File, name: &OsStr) -> io::Result<Meta> {
    stat_handle(&open::entry(dir, name, 0)?)
}

pub fn stat_handle(file: &File) -> io::Result<Meta> {
    let (found, identity) = (file.metadata()?, nt::identity(file)?);
    let kind = match found.file_type() {
        kind if kind.is_symlink() => Kind::Link,
        kind if kind.is_dir() => Kind::Directory,
        _ => Kind::File,
    };
    let modified = found.modified()?;
    Ok(Meta {
        kind,
        size: found.len(),
        // On a folder the flag only tells Explorer that the folder has its own look.
        mode: if kind != Kind::Directory && found.permissions().readonly() { 0o444 } else { 0o666 },
        owner: 0,
        group: 0,
        links: identity.nNumberOfLinks.into(),
        device: identity.dwVolumeSerialNumber.into(),
        inode: u64::from(identity.nFileIndexHigh) << 32 | u64::from(identity.nFileIndexLow),
        accessed: found.accessed()?,
        modified,
        changed: modified,
        is_offline: kind == Kind::File && is_placeholder(identity.dwFileAttributes),
    })
}

/// Whether a read would first fetch the content, as from OneDrive. Opening the file does not.
fn is_placeholder(attributes: u32) -> bool {
    attributes & (FILE_ATTRIBUTE_OFFLINE | FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS) != 0
}

/// For comparing an operator's directory with its handle.
pub fn stat_path(path: &Path) -> io::Result<Meta> {
    stat_handle(&open::by_path(path)?)
}

pub fn created(dir: &File, name: &OsStr) -> Option<SystemTime> {
    open::entry(dir, name, 0).ok()?.metadata().ok()?.created().ok()
}

/// Locks a file until it is closed, and says whether it could. A lock on the content would make every read through
/// another handle fail, batas's own too, so it is on a byte that no file reaches.
pub fn lock(file: &File, waits: bool) -> io::Result<bool> {
    nt::lock_far_byte(file, waits)
}

/// A lock that needs no handle on the file, but holds only against other batas processes on this machine. It lasts as
/// long as the result is kept. `None` if another has it.
pub fn claim(file: &Meta) -> io::Result<Option<OwnedHandle>> {
    nt::claim(&format!(r"Global\batas-{:x}-{:x}", file.device, file.inode))
}

/// Any disk may have short names, so none is known well enough to be trusted.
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

pub fn try_set_owner(_: &File, _: &OsStr, _: (u32, u32)) {}

/// NTFS journals a rename by itself, and offers no call for this.
pub fn sync_dir(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn met_link(error: &io::Error) -> bool {
    errors::is_any(error, &[ERROR_STOPPED_ON_SYMLINK])
}

pub fn plain_path(path: PathBuf) -> PathBuf {
    path.to_str().map(crate::windows::plain_spelling).map_or(path, PathBuf::from)
}
