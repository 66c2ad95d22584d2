//! The `*at` calls of Linux and macOS.

use std::{
    ffi::{CStr, OsStr, OsString},
    fs::{File, TryLockError},
    io,
    ops::ControlFlow,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use rustix::{
    fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags, Stat},
    io::Errno,
};

use crate::{Access, Kind, Meta};

const NO_FOLLOW: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);
const DIRECTORY: OFlags = NO_FOLLOW.union(OFlags::DIRECTORY);
/// `O_PATH` needs no read permission, just as passing through a folder by path needs none.
#[cfg(target_os = "linux")]
pub(super) const PASS: OFlags = DIRECTORY.union(OFlags::PATH);
#[cfg(not(target_os = "linux"))]
const PASS: OFlags = DIRECTORY;
/// How long the holder of a lease is given to let go of it.
const LEASE_WAIT: Duration = Duration::from_secs(10);

/// Opens a directory by its real path, and fails if a link has been put anywhere in it.
pub fn open_root(real: &Path) -> io::Result<File> {
    // In one call, since passing through each folder would need the right to list it.
    #[cfg(target_os = "macos")]
    if let Ok(root) = fs::open(real, OFlags::DIRECTORY | OFlags::CLOEXEC | super::macos::NO_LINKS, Mode::empty()) {
        return Ok(root.into());
    }
    let top = File::from(fs::open("/", PASS, Mode::empty())?);
    super::pass_beneath(&top, real.strip_prefix("/").map_err(io::Error::other)?)
}

/// Opens a directory only to reach what is in it.
pub fn pass(dir: &File, name: &OsStr) -> io::Result<File> {
    Ok(fs::openat(dir, name, PASS, Mode::empty())?.into())
}

pub fn open_dir(dir: &File, name: &OsStr) -> io::Result<File> {
    Ok(fs::openat(dir, name, DIRECTORY, Mode::empty())?.into())
}

pub fn open_file(dir: &File, name: &OsStr, access: Access) -> io::Result<File> {
    let access = match access {
        Access::Read => OFlags::RDONLY,
        Access::Write => OFlags::RDWR,
        Access::Append => OFlags::RDWR | OFlags::APPEND,
    };
    // Without O_NONBLOCK, a FIFO swapped in at the last moment would block the open.
    let open = || fs::openat(dir, name, access | NO_FOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty());
    let mut waiting_since = None;
    loop {
        match open() {
            // Another program holds a lease on the file, as Samba does. The attempt has asked it to let go.
            Err(Errno::AGAIN) if waiting_since.get_or_insert_with(Instant::now).elapsed() < LEASE_WAIT => {
                thread::sleep(Duration::from_millis(5));
            }
            Err(Errno::AGAIN) => return Err(io::Error::other("another program holds a lease on it; try again later")),
            opened => return Ok(opened?.into()),
        }
    }
}

/// Fails unless this process may write to the file, or make and remove names in the directory. It opens nothing, since
/// in a container opening a file for writing makes a copy of it.
pub fn check_writable(dir: &File, name: &OsStr, kind: Kind) -> io::Result<()> {
    let search = if kind == Kind::Directory { fs::Access::EXEC_OK } else { fs::Access::empty() };
    Ok(fs::accessat(dir, name, fs::Access::WRITE_OK | search, AtFlags::empty())?)
}

pub fn create_file(dir: &File, name: &OsStr, permissions: u32) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | NO_FOLLOW;
    let file = File::from(fs::openat(dir, name, flags, mode(permissions))?);
    // rclone takes the first `close` of a file with no content as the start of its upload, and finishes that later, in
    // the background. It could then land on what was renamed there since. A second `close` waits for it.
    drop(file.try_clone());
    Ok(file)
}

pub fn create_dir(dir: &File, name: &OsStr, permissions: u32) -> io::Result<()> {
    Ok(fs::mkdirat(dir, name, mode(permissions))?)
}

pub fn create_link(target: &Path, dir: &File, name: &OsStr) -> io::Result<()> {
    Ok(fs::symlinkat(target, dir, name)?)
}

pub fn try_set_owner(dir: &File, name: &OsStr, (user, group): (u32, u32)) {
    let (user, group) = (fs::Uid::from_raw_unchecked(user), fs::Gid::from_raw_unchecked(group));
    let _ = fs::chownat(dir, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW);
}

pub fn read_link(dir: &File, name: &OsStr) -> io::Result<PathBuf> {
    Ok(OsString::from_vec(fs::readlinkat(dir, name, Vec::new())?.into_bytes()).into())
}

pub fn remove_file(dir: &File, name: &OsStr) -> io::Result<()> {
    Ok(fs::unlinkat(dir, name, AtFlags::empty())?)
}

pub fn remove_dir(dir: &File, name: &OsStr) -> io::Result<()> {
    Ok(fs::unlinkat(dir, name, AtFlags::REMOVEDIR)?)
}

pub fn rename_over(dir: &File, from: &OsStr, to: &OsStr) -> io::Result<()> {
    Ok(fs::renameat(dir, from, dir, to)?)
}

/// Renames, and fails if the new name is taken.
pub fn rename_new(from_dir: &File, from: &OsStr, to_dir: &File, to: &OsStr) -> io::Result<()> {
    match fs::renameat_with(from_dir, from, to_dir, to, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
        other => return Ok(other?),
    }
    // NFS and most FUSE filesystems lack the flag.
    let source = stat(from_dir, from)?;
    if source.kind == Kind::Directory {
        // A folder can only take the place of an empty folder, so no race with this check can lose anything.
        if stat(to_dir, to).is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        fs::renameat(from_dir, from, to_dir, to)?;
        super::renumbering::wait_for(&source, || stat(to_dir, to).ok());
        return Ok(());
    }
    match fs::linkat(from_dir, from, to_dir, to, AtFlags::empty()) {
        Ok(()) => remove_file(from_dir, from).inspect_err(|_| drop(remove_file(to_dir, to))),
        Err(cause @ (Errno::EXIST | Errno::XDEV)) => Err(cause.into()),
        // FAT has no hard links either. An empty file claims the name, and is then replaced.
        Err(_) => {
            drop(create_file(to_dir, to, 0o600)?);
            Ok(fs::renameat(from_dir, from, to_dir, to).inspect_err(|_| drop(remove_file(to_dir, to)))?)
        }
    }
}

/// Locks a file until it is closed, and says whether it could.
pub fn lock(file: &File, waits: bool) -> io::Result<bool> {
    match if waits { file.lock().map_err(TryLockError::Error) } else { file.try_lock() } {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

pub fn plain_sync(file: &File) -> io::Result<()> {
    Ok(fs::fsync(file)?)
}

/// Whether an error means that the disk lacks the call.
pub fn is_unsupported(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOTSUP | Errno::INVAL | Errno::NOSYS | Errno::NOTTY))
}

pub fn sync_dir(dir: &File) -> io::Result<()> {
    match open_dir(dir, OsStr::new(".")).and_then(|dir| crate::disk::sync(&dir)) {
        // Nothing more can be done for a folder that cannot be read, or that has gone.
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::ACCESS | Errno::NOENT)) => Ok(()),
        other => other,
    }
}

pub fn stat(dir: &File, name: &OsStr) -> io::Result<Meta> {
    Ok(meta(&fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW)?))
}

pub fn stat_handle(file: &File) -> io::Result<Meta> {
    Ok(meta(&fs::fstat(file)?))
}

/// For comparing an operator's directory with its handle. Nothing is opened by path.
pub fn stat_path(path: &Path) -> io::Result<Meta> {
    Ok(meta(&fs::lstat(path)?))
}

pub fn met_link(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::LOOP)
}

pub fn plain_path(path: PathBuf) -> PathBuf {
    path
}

#[cfg(not(target_os = "linux"))]
pub fn list(dir: &File, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()> {
    for entry in fs::Dir::read_from(dir)? {
        let entry = entry?;
        if visit_entry(dir, entry.file_name(), entry.file_type(), &mut visit).is_break() {
            break;
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn created(dir: &File, name: &OsStr) -> Option<SystemTime> {
    let stat = fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    Some(time(stat.st_birthtime, stat.st_birthtime_nsec as u32))
}

pub(super) fn visit_entry(
    dir: &File,
    name: &CStr,
    file_type: FileType,
    visit: &mut impl FnMut(&OsStr, Kind) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let name = OsStr::from_bytes(name.to_bytes());
    match file_type {
        _ if name == "." || name == ".." => ControlFlow::Continue(()),
        FileType::Unknown => stat(dir, name).map_or(ControlFlow::Continue(()), |meta| visit(name, meta.kind)),
        known => visit(name, kind(known)),
    }
}

fn kind(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Link,
        _ => Kind::Special,
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn meta(stat: &Stat) -> Meta {
    Meta {
        kind: kind(FileType::from_raw_mode(stat.st_mode)),
        size: stat.st_size as u64,
        mode: stat.st_mode as u32 & 0o7777,
        owner: stat.st_uid,
        group: stat.st_gid,
        links: stat.st_nlink as u64,
        device: stat.st_dev as u64,
        inode: stat.st_ino as u64,
        accessed: time(stat.st_atime as i64, stat.st_atime_nsec as u32),
        modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
        changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        #[cfg(target_os = "macos")]
        is_offline: stat.st_flags & super::macos::DATALESS != 0,
        #[cfg(not(target_os = "macos"))]
        is_offline: false,
    }
}

pub(super) fn mode(permissions: u32) -> Mode {
    Mode::from_raw_mode(permissions as _)
}

pub(super) fn time(seconds: i64, nanoseconds: u32) -> SystemTime {
    let (epoch, whole) = (SystemTime::UNIX_EPOCH, Duration::from_secs(seconds.unsigned_abs()));
    let second = if seconds < 0 { epoch.checked_sub(whole) } else { epoch.checked_add(whole) };
    second.and_then(|second| second.checked_add(Duration::from_nanos(nanoseconds.into()))).unwrap_or(epoch)
}
