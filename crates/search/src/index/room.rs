//! Keeping all of a user's indexes within one cap.
//!
//! Adding up their sizes takes a look at every file, so a process does that once for each portion that it writes.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, Instant},
};

use super::{
    folder::{Folder, remove_all},
    locked,
};

const MAX_BYTES: u64 = 1 << 30;
const PORTION_BYTES: u64 = 16 << 20;
/// What the smallest file takes on a disk.
const BLOCK_BYTES: u64 = 4096;
/// An index must not take the last of the disk from history, or from the user.
const BYTES_LEFT_FREE: u64 = 256 << 20;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// An index that was used more recently is not removed for another's sake, or two could push each other out in turns.
const IN_USE_FOR: Duration = Duration::from_secs(60 * 60);
const RETRY_AFTER: Duration = Duration::from_secs(10 * 60);

#[derive(Default)]
pub(super) struct Room(Mutex<Allowance>);

#[derive(Default)]
struct Allowance {
    bytes: u64,
    exhausted_at: Option<Instant>,
}

impl Room {
    /// Whether a file of this size may be written.
    pub fn claim(&self, folder: &Folder, bytes: usize) -> bool {
        let (bytes, mut allowance) = ((bytes as u64).next_multiple_of(BLOCK_BYTES), locked(&self.0));
        if allowance.bytes < bytes && !allowance.is_exhausted() {
            let portion = bytes.max(PORTION_BYTES);
            if make_room(folder.path(), portion, MAX_BYTES) && has_free(folder.path(), portion + BYTES_LEFT_FREE) {
                allowance.bytes = portion;
            } else {
                allowance.exhaust(&"it has reached its cap, or its disk is nearly full");
            }
        }
        allowance.bytes.checked_sub(bytes).map(|left| allowance.bytes = left).is_some()
    }

    /// Whether there is no use in reading files for the index just now.
    pub fn is_exhausted(&self) -> bool {
        locked(&self.0).is_exhausted()
    }

    pub fn note_failure(&self, cause: &io::Error) {
        // The index may be deleted at any time, and is then simply begun again.
        if cause.kind() != io::ErrorKind::NotFound {
            locked(&self.0).exhaust(cause);
        }
    }

    /// Removes the indexes that have long been unused.
    pub fn review(&self, folder: &Folder) {
        make_room(folder.path(), 0, MAX_BYTES);
    }
}

impl Allowance {
    fn is_exhausted(&self) -> bool {
        self.exhausted_at.is_some_and(|time| time.elapsed() < RETRY_AFTER)
    }

    fn exhaust(&mut self, cause: &dyn std::fmt::Display) {
        if self.exhausted_at.is_none() {
            tracing::warn!("the search index cannot grow, so some searches are slower: {cause}");
        }
        *self = Self { bytes: 0, exhausted_at: Some(Instant::now()) };
    }
}

struct Usage {
    path: PathBuf,
    bytes: u64,
    unused_for: Duration,
}

/// Removes other indexes, the longest unused first, and says whether `wanted` more bytes then fit under the cap.
fn make_room(own: &Path, wanted: u64, cap: u64) -> bool {
    let folders = own.parent().and_then(|all| fs::read_dir(all).ok()).into_iter().flatten().flatten();
    let mut indexes: Vec<_> = folders.map(|folder| usage(folder.path())).collect();
    indexes.sort_by_key(|index| std::cmp::Reverse(index.unused_for));
    let mut total = wanted + indexes.iter().map(|index| index.bytes).sum::<u64>();
    for index in indexes.iter().filter(|index| index.path != own) {
        let spared_for = if total > cap { IN_USE_FOR } else { KEPT_FOR };
        if index.unused_for > spared_for && remove_all(&index.path).is_ok() {
            total -= index.bytes;
        }
    }
    total <= cap
}

fn usage(path: PathBuf) -> Usage {
    let (mut folders, mut usage) = (vec![path.clone()], Usage { path, bytes: 0, unused_for: Duration::MAX });
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(meta) = entry.metadata() else { continue };
            let age = meta.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
            usage.unused_for = usage.unused_for.min(age);
            usage.bytes += meta.len().next_multiple_of(BLOCK_BYTES);
            folders.extend(meta.is_dir().then(|| entry.path()));
        }
    }
    usage
}

/// The folder need not exist yet.
fn has_free(folder: &Path, bytes: u64) -> bool {
    #[cfg(unix)]
    if let Some(disk) = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok()) {
        return disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes;
    }
    let _ = (folder, bytes);
    true
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn other_indexes_give_way_by_age_and_one_in_use_never_does() {
        let all = tempfile::tempdir().unwrap();
        for (name, hours) in [("own", 9000), ("ancient", 1000), ("older", 5), ("old", 2), ("in use", 0)] {
            fs::create_dir(all.path().join(name)).unwrap();
            let file = fs::File::create(all.path().join(name).join("file")).unwrap();
            file.set_len(BLOCK_BYTES).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        let after_asking_for = |blocks: u64| {
            let fits = make_room(&all.path().join("own"), blocks * BLOCK_BYTES, 10 * BLOCK_BYTES);
            let mut left: Vec<_> = fs::read_dir(&all).unwrap().map(|entry| entry.unwrap().file_name()).collect();
            left.sort();
            (fits, left.join(", ".as_ref()).into_string().unwrap())
        };
        assert_eq!(after_asking_for(0), (true, "in use, old, older, own".into()));
        assert_eq!(after_asking_for(7), (true, "in use, old, own".into()));
        assert_eq!(after_asking_for(9), (false, "in use, own".into()));
    }
}
