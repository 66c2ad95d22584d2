//! Renaming, removing and linking. Each acts on a handle of the entry itself.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::windows::{
        fs::{MetadataExt, symlink_dir, symlink_file},
        io::AsRawHandle,
    },
    path::{Path, PathBuf},
    ptr,
};

use windows_sys::{
    Wdk::Storage::FileSystem::{
        FILE_RENAME_POSIX_SEMANTICS, FILE_RENAME_REPLACE_IF_EXISTS, FileBasicInformation, FileDispositionInformation,
        FileDispositionInformationEx, FileRenameInformation, FileRenameInformationEx,
    },
    Win32::Storage::FileSystem::{
        DELETE, FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_READONLY, FILE_DISPOSITION_FLAG_DELETE,
        FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE, FILE_DISPOSITION_FLAG_POSIX_SEMANTICS,
    },
};

use super::{
    errors::{RENAMING, first_supported, open_elsewhere, patiently},
    nt,
    open::{entry, for_attributes, one_name, pinned, wide},
    plain_path, records, stat, stat_handle,
};
use crate::Kind;

pub fn rename_over(dir: &File, from: &OsStr, to: &OsStr) -> io::Result<()> {
    match rename(&entry(dir, from, DELETE)?, dir, to, FILE_RENAME_REPLACE_IF_EXISTS, true) {
        // Only a missing right may be reported as one, since the caller then writes into the file instead. If the
        // target may be deleted, what stood in the way is a program that has it open, and would read it half written.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            entry(dir, to, DELETE)?;
            Err(open_elsewhere())
        }
        outcome => outcome,
    }
}

/// Renames, and fails if the new name is taken.
pub fn rename_new(from_dir: &File, from: &OsStr, to_dir: &File, to: &OsStr) -> io::Result<()> {
    let is_beside = stat_handle(from_dir)?.is_same_file(&stat_handle(to_dir)?);
    rename(&entry(from_dir, from, DELETE)?, to_dir, to, 0, is_beside)
}

fn rename(source: &File, dir: &File, name: &OsStr, replace: u32, is_beside: bool) -> io::Result<()> {
    let units = one_name(name)?;
    let set = |class, flags, folder, name: &[u16]| nt::set(source, class, &records::rename(flags, folder, name));
    // Only this way replaces a file that is open. NTFS has it, and FAT and shares do not.
    let newer = || set(FileRenameInformationEx, replace | FILE_RENAME_POSIX_SEMANTICS, dir.as_raw_handle(), &units);
    let older = || set(FileRenameInformation, replace, dir.as_raw_handle(), &units);
    // A share may refuse a handle for the new place. A bare name then means the same folder.
    let by_name = || {
        if is_beside {
            return set(FileRenameInformation, replace, ptr::null_mut(), &units);
        }
        let (folder, _pin) = pinned(dir)?;
        let mut path = wide(folder.join(name).as_os_str());
        // The kernel spells `\\?\` as `\??\`.
        path[1] = b'?'.into();
        set(FileRenameInformation, replace, ptr::null_mut(), &path)
    };
    patiently(RENAMING, || first_supported(&[&newer, &older, &by_name]))
}

/// Removes a file or a link, even one to a directory.
pub fn remove_file(dir: &File, name: &OsStr) -> io::Result<()> {
    let found = entry(dir, name, DELETE)?;
    if found.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { remove(&found) }
}

pub fn remove_dir(dir: &File, name: &OsStr) -> io::Result<()> {
    let found = entry(dir, name, DELETE)?;
    if found.metadata()?.is_dir() { remove(&found) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// As on other systems, a file's being read-only does not keep its name from being removed.
fn remove(found: &File) -> io::Result<()> {
    let flags = FILE_DISPOSITION_FLAG_DELETE
        | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS
        | FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE;
    let at_once = || nt::set(found, FileDispositionInformationEx, &flags.to_le_bytes());
    let on_last_close = || {
        let attributes = found.metadata()?.file_attributes();
        let delete = || nt::set(found, FileDispositionInformation, &[1]);
        if attributes & FILE_ATTRIBUTE_READONLY == 0 {
            return delete();
        }
        let writable = for_attributes(found)?;
        let set = |attributes| nt::set(&writable, FileBasicInformation, &records::basic(0, attributes));
        set(FILE_ATTRIBUTE_NORMAL)?;
        let deleted = delete();
        // The file may stay, or have other names.
        let _ = set(attributes);
        deleted
    };
    first_supported(&[&at_once, &on_last_close])
}

/// By path, since only that call takes up the privilege that a link needs.
pub fn create_link(target: &Path, dir: &File, name: &OsStr) -> io::Result<()> {
    one_name(name)?;
    let (folder, _pin) = pinned(dir)?;
    // Windows must be told whether it leads to a directory. No other machine is asked about that.
    let is_remote = target.as_os_str().as_encoded_bytes().starts_with(br"\\");
    let make = if !is_remote && plain_path(folder.clone()).join(target).is_dir() { symlink_dir } else { symlink_file };
    make(target, folder.join(name))?;
    match stat(dir, name) {
        Ok(made) if made.kind == Kind::Link => Ok(()),
        _ => Err(io::Error::other("the system reported a new link, but made none")),
    }
}

pub fn read_link(dir: &File, name: &OsStr) -> io::Result<PathBuf> {
    records::link_target(&nt::reparse_data(&entry(dir, name, 0)?)?).map(plain_path)
}
