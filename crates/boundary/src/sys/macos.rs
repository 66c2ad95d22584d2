//! Calls that only macOS has.

#![allow(unsafe_code, reason = "rustix has no safe form of these two calls")]

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::{fd::AsRawFd, macos::fs::MetadataExt},
};

use rustix::fs::{self, AtFlags, OFlags};

/// `SF_DATALESS`: the content is with iCloud or another file provider.
pub(super) const DATALESS: u32 = 0x4000_0000;
/// `O_NOFOLLOW_ANY`: no link anywhere in the path.
pub(super) const NO_LINKS: OFlags = OFlags::from_bits_retain(libc::O_NOFOLLOW_ANY as _);

pub fn filesystem(file: &File) -> Option<String> {
    let name = fs::fstatfs(file).ok()?.f_fstypename;
    Some(name.iter().take_while(|byte| **byte != 0).map(|byte| char::from(*byte as u8)).collect())
}

/// Whether a flag such as the Finder's "Locked" keeps an entry from being removed.
pub fn is_pinned(dir: &File, name: &OsStr) -> bool {
    let pins = libc::UF_IMMUTABLE | libc::UF_APPEND | libc::SF_IMMUTABLE | libc::SF_APPEND;
    fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).is_ok_and(|stat| stat.st_flags & pins != 0)
}

pub fn carry_over(old: &File, new: &File) -> io::Result<()> {
    let checked = |status| match (status, io::Error::last_os_error()) {
        (0, _) => Ok(()),
        (_, cause) if super::is_unsupported(&cause) => Ok(()),
        (_, cause) => Err(cause),
    };
    // SAFETY: both descriptors are open, and a null state asks the call to manage its own.
    checked(unsafe { libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL) })?;
    // The other flags describe the old content, or would have kept the file from being changed.
    match old.metadata()?.st_flags() & (libc::UF_HIDDEN | libc::UF_NODUMP) {
        0 => Ok(()),
        // SAFETY: the descriptor is open.
        flags => checked(unsafe { libc::fchflags(new.as_raw_fd(), flags) }),
    }
}
