//! Opening one name from its directory's handle, without following a link.

use std::{
    ffi::OsStr,
    fs::{File, OpenOptions},
    io,
    os::windows::{
        ffi::OsStrExt,
        fs::{MetadataExt, OpenOptionsExt},
    },
    path::{Component, Path, PathBuf},
};

use windows_sys::{
    Wdk::Storage::FileSystem::{
        FILE_CREATE, FILE_DIRECTORY_FILE, FILE_NON_DIRECTORY_FILE, FILE_OPEN, FILE_OPEN_REPARSE_POINT,
    },
    Win32::{
        Foundation::{ERROR_DELETE_PENDING, ERROR_STOPPED_ON_SYMLINK},
        Storage::FileSystem::{
            FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_GENERIC_READ,
            FILE_GENERIC_WRITE, FILE_LIST_DIRECTORY, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
            FILE_TRAVERSE, FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA,
        },
    },
};

use super::{
    errors::{CREATING, OPENING, is_any, patiently},
    nt::{self, How},
    stat_handle,
};
use crate::Access;

/// Opens what exists, itself and not where it leads, and hinders no other program.
pub(super) const LOOK: How = How {
    access: 0,
    share: FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    disposition: FILE_OPEN,
    options: FILE_OPEN_REPARSE_POINT,
};

/// Opens a directory by its real path, and fails if a link has been put anywhere in it.
pub fn open_root(real: &Path) -> io::Result<File> {
    walk_down(real, |above, names| {
        let opened = match above {
            Some(dir) => nt::open(dir, &wide(names.as_os_str()), LOOK),
            None => by_path(names),
        };
        as_directory(opened?, 0)
    })
}

/// Opens each folder of a path from the one above. One that may not even be looked at is passed together with the next
/// name, as Windows allows: a caller cannot have put a link there either.
fn walk_down<T>(path: &Path, open: impl Fn(Option<&T>, &Path) -> io::Result<T>) -> io::Result<T> {
    let (mut reached, mut pending) = (None, PathBuf::new());
    let mut parts = path.components().peekable();
    while let Some(part) = parts.next() {
        pending.push(part);
        if matches!(part, Component::Prefix(_)) && parts.peek().is_some() {
            continue;
        }
        match open(reached.as_ref(), &pending) {
            Ok(dir) => (reached, pending) = (Some(dir), PathBuf::new()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && parts.peek().is_some() => {}
            Err(error) => return Err(error),
        }
    }
    reached.ok_or(io::ErrorKind::NotFound.into())
}

/// For an operator's directory, with no right but to look at it.
pub(super) fn by_path(path: &Path) -> io::Result<File> {
    OpenOptions::new().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT).open(path)
}

/// Opens a directory only to reach what is in it, which needs no right to list it.
pub fn pass(dir: &File, name: &OsStr) -> io::Result<File> {
    as_directory(entry(dir, name, 0)?, 0)
}

pub fn open_dir(dir: &File, name: &OsStr) -> io::Result<File> {
    let access = FILE_LIST_DIRECTORY | FILE_TRAVERSE;
    as_directory(entry(dir, name, access)?, access)
}

pub fn open_file(dir: &File, name: &OsStr, access: Access) -> io::Result<File> {
    let access = match access {
        Access::Read => FILE_GENERIC_READ,
        Access::Write => FILE_GENERIC_READ | FILE_GENERIC_WRITE,
        Access::Append => FILE_GENERIC_READ | (FILE_GENERIC_WRITE & !FILE_WRITE_DATA),
    };
    for_content(entry(dir, name, access)?, access)
}

pub fn create_file(dir: &File, name: &OsStr, _: u32) -> io::Result<File> {
    create(dir, name, FILE_GENERIC_READ | FILE_GENERIC_WRITE, FILE_NON_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT)
}

pub fn create_dir(dir: &File, name: &OsStr, _: u32) -> io::Result<()> {
    create(dir, name, FILE_LIST_DIRECTORY, FILE_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT).map(drop)
}

fn create(dir: &File, name: &OsStr, access: u32, options: u32) -> io::Result<File> {
    let name = one_name(name)?;
    patiently(CREATING, || nt::open(dir, &name, How { access, disposition: FILE_CREATE, options, ..LOOK }))
}

/// Opens an entry itself, even if it is a link.
pub(super) fn entry(dir: &File, name: &OsStr, access: u32) -> io::Result<File> {
    let name = one_name(name)?;
    patiently(OPENING, || nt::open(dir, &name, How { access, ..LOOK })).map_err(|error| {
        // It has been deleted, and only lingers until another program closes it.
        if is_any(&error, &[ERROR_DELETE_PENDING]) { io::ErrorKind::NotFound.into() } else { error }
    })
}

/// Another handle on the same entry, through which its attributes can be set.
pub fn for_attributes(file: &File) -> io::Result<File> {
    nt::open(file, &[], How { access: FILE_WRITE_ATTRIBUTES, ..LOOK })
}

/// The path of a directory, and a handle that keeps the directory at that path for as long as it is open.
pub(super) fn pinned(dir: &File) -> io::Result<(PathBuf, File)> {
    let how = How { access: FILE_TRAVERSE, share: FILE_SHARE_READ | FILE_SHARE_WRITE, ..LOOK };
    let pin = patiently(OPENING, || nt::open(dir, &[], how))?;
    Ok((nt::path_of(&pin)?.into(), pin))
}

fn as_directory(entry: File, access: u32) -> io::Result<File> {
    let dir = for_content(entry, access)?;
    if dir.metadata()?.is_dir() { Ok(dir) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// Refuses a link. Any other reparse point, such as OneDrive's placeholder or a deduplicated file, has its content
/// supplied by a driver that the first opening went round. So it is opened again, from its own handle.
fn for_content(entry: File, access: u32) -> io::Result<File> {
    let met_link = || io::Error::from_raw_os_error(ERROR_STOPPED_ON_SYMLINK as i32);
    let found = entry.metadata()?;
    if found.is_symlink() {
        return Err(met_link());
    }
    if found.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT == 0 {
        return Ok(entry);
    }
    let content = nt::open(&entry, &[], How { access, options: 0, ..LOOK })?;
    // It could have been made a link in between.
    if stat_handle(&content)?.is_same_file(&stat_handle(&entry)?) { Ok(content) } else { Err(met_link()) }
}

/// Windows would take a separator for a way through other entries, and a colon for a stream.
pub(super) fn one_name(name: &OsStr) -> io::Result<Vec<u16>> {
    match name.as_encoded_bytes() {
        b"." => Ok(Vec::new()),
        b"" | b".." => Err(io::ErrorKind::InvalidFilename.into()),
        bytes if bytes.iter().any(|byte| br"\/:".contains(byte)) => Err(io::ErrorKind::InvalidFilename.into()),
        _ => Ok(wide(name)),
    }
}

pub(super) fn wide(text: &OsStr) -> Vec<u16> {
    text.encode_wide().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names that were opened in turn, where those that end in `closed` are refused.
    fn opened(path: &str) -> io::Result<Vec<String>> {
        walk_down(Path::new(path), |above: Option<&Vec<String>>, names| {
            let names = names.to_str().unwrap();
            if names.trim_end_matches('\\').ends_with("closed") {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Ok([above.cloned().unwrap_or_default(), vec![names.to_owned()]].concat())
        })
    }

    #[test]
    fn a_folder_above_that_cannot_be_opened_is_passed_over() {
        assert_eq!(opened(r"C:\a\closed\b\c").unwrap(), [r"C:\", "a", r"closed\b", "c"]);
        assert_eq!(opened(r"\\server\closed\b").unwrap(), [r"\\server\closed\b"]);
        assert_eq!(opened(r"\\wsl.localhost\Debian\home").unwrap(), [r"\\wsl.localhost\Debian\", "home"]);
        assert!(opened(r"C:\a\closed").is_err());
    }
}
