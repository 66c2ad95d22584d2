//! The name under which a folder lists an entry, which is the only one that rules are sure to be written for.
//!
//! NTFS and FAT also open `.env` as `ENV~1`, and other disks ignore case or a trailing dot. No call tells the listed
//! name from such another, so on a disk that is not known to be exact, the name is looked for in the folder.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    fs::File,
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use crate::{
    Policy,
    disk::{Disk, Names},
    names::folded,
    printable, sys,
};

/// How many folders' names one call keeps.
const MAX_FOLDERS: usize = 256;

/// Folders' names by their [`key`], so that a call with many paths in one folder does not list it for each.
#[derive(Default)]
pub(crate) struct Listings(Mutex<HashMap<PathBuf, HashMap<String, Vec<OsString>>>>);

pub(crate) enum Listed {
    AsAsked,
    /// In another case or Unicode form.
    As(OsString),
    /// The folder lists nothing like it.
    Not,
}

impl Policy {
    /// How `dir`, which is at `path`, lists a name that it has just been seen to open.
    pub(crate) fn listed_name(&self, dir: &File, path: &Path, name: &OsStr) -> Listed {
        let is_listed = |names: &Vec<OsString>| names.iter().any(|listed| listed == name);
        // A second look, since what was remembered may be old, and a listing can miss a name that is being replaced.
        let like = self.names_like(dir, path, name).ok().filter(is_listed).map(Ok).unwrap_or_else(|| {
            self.listings.iter().for_each(|listings| drop(listings.lock().remove(path)));
            self.names_like(dir, path, name)
        });
        match like {
            Ok(names) if is_listed(&names) => Listed::AsAsked,
            Ok(mut names) => names.pop().map_or(Listed::Not, Listed::As),
            // In a folder that cannot be listed, only the usual forms of another name can be told.
            Err(_) if name.as_encoded_bytes().contains(&b'~') || bare(name).is_some() => Listed::Not,
            Err(_) => Listed::AsAsked,
        }
    }

    /// The entries whose names differ from `name` at most in case, Unicode form, kind of space or quoting.
    pub(crate) fn names_like(&self, dir: &File, path: &Path, name: &OsStr) -> io::Result<Vec<OsString>> {
        let wanted = [folded(name), key(name)];
        let Some(listings) = &self.listings else {
            let mut found = Vec::new();
            list(dir, |entry| {
                if wanted.contains(&key(entry)) {
                    found.push(entry.to_owned());
                }
                if entry == name { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            return Ok(found);
        };
        let mut folders = listings.lock();
        if !folders.contains_key(path) {
            let mut names = HashMap::<_, Vec<_>>::new();
            list(dir, |entry| {
                names.entry(key(entry)).or_default().push(entry.to_owned());
                ControlFlow::Continue(())
            })?;
            if folders.len() >= MAX_FOLDERS {
                folders.clear();
            }
            folders.insert(path.to_owned(), names);
        }
        Ok(wanted.iter().find_map(|wanted| folders[path].get(wanted)).cloned().unwrap_or_default())
    }
}

impl Listings {
    fn lock(&self) -> std::sync::MutexGuard<'_, HashMap<PathBuf, HashMap<String, Vec<OsString>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a name that opened a moment ago no longer does. The kernel remembers a FUSE disk's other spellings of a name
/// for a while after the entry has gone, and refuses to use them, so this waits until it has forgotten.
pub(crate) fn has_gone(dir: &File, name: &OsStr) -> bool {
    #[cfg(target_os = "linux")]
    if sys::is_only_remembered(dir, name) {
        let started = std::time::Instant::now();
        while sys::stat(dir, name).is_ok() && started.elapsed().as_secs() < 3 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
    sys::stat(dir, name).is_err()
}

fn key(name: &OsStr) -> String {
    folded(&*printable(name))
}

fn list(dir: &File, mut visit: impl FnMut(&OsStr) -> ControlFlow<()>) -> io::Result<()> {
    sys::list(&sys::open_dir(dir, OsStr::new("."))?, |name, _| visit(name))
}

/// The name that FAT, NTFS or a Windows share may make of this one: without a stream, or dots and spaces at its end.
pub(crate) fn bare(name: &OsStr) -> Option<&str> {
    let name = name.to_str()?;
    let bare = name.split(':').next()?.trim_end_matches(['.', ' ']);
    (bare != name && !bare.is_empty()).then_some(bare)
}

/// A real path of the operator's or of a client's Roots, with each name as its folder lists it.
pub(crate) fn as_listed(real: PathBuf) -> PathBuf {
    if !cfg!(target_os = "linux") {
        // There, finding the real path has already done this.
        return real;
    }
    let mut path = PathBuf::new();
    for name in &real {
        let inexact = sys::open_root(&path).ok().filter(|dir| Disk::of(dir).names != Names::Exact);
        path.push(inexact.and_then(|dir| other_name(&dir, name)).as_deref().unwrap_or(name));
    }
    path
}

/// The listed name of the entry that `name` opens, unless that is `name` itself.
fn other_name(dir: &File, name: &OsStr) -> Option<OsString> {
    let (meta, mut names) = (sys::stat(dir, name).ok()?, Vec::new());
    list(dir, |entry| {
        names.push(entry.to_owned());
        ControlFlow::Continue(())
    })
    .ok()?;
    if names.iter().any(|listed| listed == name) {
        return None;
    }
    let same_entry = names.iter().find(|listed| sys::stat(dir, listed).is_ok_and(|found| found.is_same_file(&meta)));
    same_entry.or_else(|| names.iter().find(|listed| folded(listed) == folded(name))).cloned()
}
