//! Calls that only Linux has.

use std::{
    ffi::OsStr, fs::File, io, mem::MaybeUninit, ops::ControlFlow, os::fd::AsRawFd, path::Path, time::SystemTime,
};

use rustix::fs::{self, AtFlags, CWD, OFlags, RawDir, ResolveFlags, StatxFlags};

use super::unix::{PASS, mode, time, visit_entry};
use crate::Kind;

/// Passes through several names in one call. On any failure the caller goes name by name, which
/// finds the cause, notices another disk on the way, and also serves kernels without `openat2`.
pub fn pass_all(dir: &File, names: &Path) -> Option<File> {
    let how = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS | ResolveFlags::NO_XDEV;
    fs::openat2(dir, names, PASS, mode(0), how).ok().map(File::from)
}

pub fn list(dir: &File, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); 32 * 1024];
    let mut entries = RawDir::new(dir, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        if visit_entry(dir, entry.file_name(), entry.file_type(), &mut visit).is_break() {
            break;
        }
    }
    Ok(())
}

pub fn created(dir: &File, name: &OsStr) -> Option<SystemTime> {
    let stat = fs::statx(dir, name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BTIME).ok()?;
    let known = stat.stx_mask & StatxFlags::BTIME.bits() != 0;
    known.then(|| time(stat.stx_btime.tv_sec, stat.stx_btime.tv_nsec))
}

/// The type of the filesystem, for those that [`crate::disk`] knows. The numbers are those of `statfs(2)`.
pub fn filesystem(file: &File) -> Option<String> {
    let name = match fs::fstatfs(file).ok()?.f_type as u32 {
        0xef53 => "ext4",
        0x9123_683e => "btrfs",
        0xf2f5_2010 => "f2fs",
        0x0102_1994 => "tmpfs",
        0x5846_5342 => "xfs",
        0x794c_7630 => "overlay",
        0x2fc1_2fc1 => "zfs",
        0x6573_5546 => "fuse",
        _ => return None,
    };
    Some(name.to_owned())
}

/// Tells two mounts of one device apart, between which nothing can be renamed either.
pub fn mount_id(file: &File) -> u64 {
    let stat = fs::statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID).ok();
    stat.filter(|stat| stat.stx_mask & StatxFlags::MNT_ID.bits() != 0).map_or(0, |stat| stat.stx_mnt_id)
}

/// Whether a flag such as `chattr +i` keeps an entry from being removed, even by root.
pub fn is_pinned(dir: &File, name: &OsStr) -> bool {
    let pins = fs::StatxAttributes::IMMUTABLE | fs::StatxAttributes::APPEND | fs::StatxAttributes::MOUNT_ROOT;
    fs::statx(dir, name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
        .is_ok_and(|stat| stat.stx_attributes.intersects(pins))
}

/// Whether the disk itself, asked past the kernel's cache, knows nothing of a name.
pub fn is_only_remembered(dir: &File, name: &OsStr) -> bool {
    let how = AtFlags::SYMLINK_NOFOLLOW | AtFlags::STATX_FORCE_SYNC;
    matches!(fs::statx(dir, name, how, StatxFlags::BASIC_STATS), Err(rustix::io::Errno::NOENT))
}

pub fn sync_filesystem(file: &File) -> io::Result<()> {
    Ok(fs::syncfs(file)?)
}

pub fn carry_over(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}

pub fn create_unnamed(dir: &File, permissions: u32) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    fs::openat(dir, ".", flags, mode(permissions)).ok().map(File::from)
}

pub fn link_unnamed(file: &File, dir: &File, name: &OsStr) -> io::Result<()> {
    match fs::linkat(file, "", dir, name, AtFlags::EMPTY_PATH) {
        // Before Linux 6.10 only a privileged process may link by descriptor.
        Err(rustix::io::Errno::NOENT) => {
            let by_proc = format!("/proc/self/fd/{}", file.as_raw_fd());
            Ok(fs::linkat(CWD, by_proc, dir, name, AtFlags::SYMLINK_FOLLOW)?)
        }
        other => Ok(other?),
    }
}
