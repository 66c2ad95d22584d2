//! The same calls on Windows, through cap-primitives, which opens names relative to a handle.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt};
use cap_primitives::{
    ambient_authority,
    fs::{self, DirOptions, FileType, Metadata, OpenOptions},
};

use crate::{Access, Kind, Meta};

const ERROR_STOPPED_ON_SYMLINK: i32 = 681;

/// Opens a directory by its real path, and fails if a link has been put anywhere in it.
pub fn open_root(real: &Path) -> io::Result<File> {
    let drive = real.ancestors().last().unwrap_or(real);
    let top = fs::open_ambient_dir(drive, ambient_authority())?;
    super::pass_beneath(&top, real.strip_prefix(drive).map_err(io::Error::other)?)
}

pub fn pass(dir: &File, name: &OsStr) -> io::Result<File> {
    fs::open_dir_nofollow(dir, name.as_ref())
}

pub use pass as open_dir;

pub fn open_file(dir: &File, name: &OsStr, access: Access) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(access != Access::Read).append(access == Access::Append);
    fs::open(dir, name.as_ref(), options.follow(FollowSymlinks::No))
}

pub fn create_file(dir: &File, name: &OsStr, _: u32) -> io::Result<File> {
    fs::open(dir, name.as_ref(), OpenOptions::new().read(true).write(true).create_new(true).follow(FollowSymlinks::No))
}

pub fn create_dir(dir: &File, name: &OsStr, _: u32) -> io::Result<()> {
    fs::create_dir(dir, name.as_ref(), &DirOptions::new())
}

pub fn create_link(target: &Path, dir: &File, name: &OsStr) -> io::Result<()> {
    match fs::stat(dir, target, FollowSymlinks::Yes) {
        Ok(found) if found.is_dir() => fs::symlink_dir(target, dir, name.as_ref()),
        _ => fs::symlink_file(target, dir, name.as_ref()),
    }
}

pub fn try_set_owner(_: &File, _: &OsStr, _: (u32, u32)) {}

pub fn read_link(dir: &File, name: &OsStr) -> io::Result<PathBuf> {
    fs::read_link_contents(dir, name.as_ref()).map(plain_path)
}

pub fn remove_file(dir: &File, name: &OsStr) -> io::Result<()> {
    // Windows removes a link to a directory as it does a directory.
    fs::remove_file(dir, name.as_ref()).or_else(|error| match stat(dir, name) {
        Ok(meta) if meta.kind == Kind::Link => remove_dir(dir, name),
        _ => Err(error),
    })
}

pub fn remove_dir(dir: &File, name: &OsStr) -> io::Result<()> {
    fs::remove_dir(dir, name.as_ref())
}

pub fn rename_over(dir: &File, from: &OsStr, to: &OsStr) -> io::Result<()> {
    fs::rename(dir, from.as_ref(), dir, to.as_ref())
}

/// A file claims its new name with a hard link, which never overwrites. For a directory, or on a
/// volume without hard links, the name is only checked first.
pub fn rename_new(from_dir: &File, from: &OsStr, to_dir: &File, to: &OsStr) -> io::Result<()> {
    if stat(from_dir, from)?.kind == Kind::File && fs::hard_link(from_dir, from.as_ref(), to_dir, to.as_ref()).is_ok() {
        return remove_file(from_dir, from).inspect_err(|_| drop(remove_file(to_dir, to)));
    }
    if stat(to_dir, to).is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    fs::rename(from_dir, from.as_ref(), to_dir, to.as_ref())
}

/// NTFS journals a rename by itself, and offers no call for this.
pub fn sync_dir(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn list(dir: &File, mut visit: impl FnMut(&OsStr, Kind) -> ControlFlow<()>) -> io::Result<()> {
    for entry in fs::read_base_dir(dir)? {
        let entry = entry?;
        if visit(&entry.file_name(), kind(entry.file_type()?)).is_break() {
            break;
        }
    }
    Ok(())
}

pub fn stat(dir: &File, name: &OsStr) -> io::Result<Meta> {
    fs::stat(dir, name.as_ref(), FollowSymlinks::No).map(|found| meta(&found))
}

pub fn stat_handle(file: &File) -> io::Result<Meta> {
    Metadata::from_file(file).map(|found| meta(&found))
}

pub fn stat_path(path: &Path) -> io::Result<Meta> {
    stat_handle(&open_root(path)?)
}

pub fn created(dir: &File, name: &OsStr) -> Option<SystemTime> {
    Some(fs::stat(dir, name.as_ref(), FollowSymlinks::No).ok()?.created().ok()?.into_std())
}

pub fn met_link(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_STOPPED_ON_SYMLINK)
}

pub fn plain_path(path: PathBuf) -> PathBuf {
    path.to_str().map(crate::windows::plain_spelling).map_or(path, PathBuf::from)
}

fn kind(file_type: FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Link,
        _ if file_type.is_dir() => Kind::Directory,
        _ if file_type.is_file() => Kind::File,
        _ => Kind::Special,
    }
}

fn meta(found: &Metadata) -> Meta {
    let time = |time: io::Result<cap_primitives::time::SystemTime>| {
        time.map_or(SystemTime::UNIX_EPOCH, |time| time.into_std())
    };
    Meta {
        kind: kind(found.file_type()),
        size: found.len(),
        mode: if found.permissions().readonly() { 0o444 } else { 0o666 },
        owner: 0,
        group: 0,
        links: found.nlink(),
        device: found.dev(),
        inode: found.ino(),
        accessed: time(found.accessed()),
        modified: time(found.modified()),
        changed: time(found.modified()),
        is_offline: false,
    }
}
