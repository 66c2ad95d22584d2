//! One user's folders of entries, in both formats.

use std::{
    cell::LazyCell,
    fs::{self, DirBuilder, File},
    io,
    ops::Range,
    path::{Path, PathBuf},
};

use batas_boundary::{
    disk::{self, Lock},
    real_directory,
};
use sha2::{Digest, Sha256};

use super::{
    ENTRIES, Entry, Format, Orphan, PENDING, Pending,
    entry::{Header, is_damage},
    if_present,
    ledger::Ledger,
    private_file,
};
use crate::plan::Plan;

const FORMAT_FOLDERS: [&str; 2] = ["history-1", "history-2"];
const SHELF: &str = "shelf";
/// In the name of an empty file on the shelf, between the id of a change and the name of what it keeps there.
pub(super) const KEEPS: &str = "-keeps-";
const CONNECTIONS: &str = "connections";
/// Past this many marks, they are left to the system to write. One that is lost only lets an undo find nothing to do.
const MARKS_SYNCED: usize = 32;

/// Holds no descriptor, so an idle user costs only these paths.
pub struct Store {
    folders: [PathBuf; 2],
    shelf: PathBuf,
    pub cap: u64,
}

impl Store {
    pub fn folders_of(state_dir: &Path, user: Option<&str>) -> [PathBuf; 2] {
        let name = match user {
            Some(user) => format!("user-{:032x}", u128::from_be_bytes(Sha256::digest(user).as_chunks().0[0])),
            #[cfg(unix)]
            None => format!("uid-{}", rustix::process::geteuid().as_raw()),
            #[cfg(not(unix))]
            None => "local".to_owned(),
        };
        FORMAT_FOLDERS.map(|format| state_dir.join(format).join(&name))
    }

    pub fn open(folders: [PathBuf; 2], cap: u64) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let parts: [&[&str]; 2] = [&[ENTRIES, PENDING], &[ENTRIES, PENDING, SHELF, CONNECTIONS]];
        for (folder, parts) in folders.iter().zip(parts) {
            parts.iter().try_for_each(|part| builder.recursive(true).create(folder.join(part)))?;
            #[cfg(unix)]
            make_private(folder)?;
        }
        let store = Self { shelf: real_directory(&folders[1].join(SHELF))?, folders, cap };
        Format::ALL.into_iter().try_for_each(|format| Ledger::open_file(&store, format).map(drop))?;
        Ok(store)
    }

    pub fn folders(&self) -> &[PathBuf; 2] {
        &self.folders
    }

    /// Where a deletion that is too large to save is moved. Each name in it starts with its change's id and a dash.
    pub fn shelf(&self) -> &Path {
        &self.shelf
    }

    /// The ids that may have an entry.
    pub fn ids(&self) -> io::Result<Range<u64>> {
        Ok(Ledger::lock(self)?.ids())
    }

    pub fn last_partial_undo(&self) -> io::Result<u64> {
        Ok(Ledger::lock(self)?.totals.last_partial_undo)
    }

    /// The allowed directories that changes were made in.
    pub fn directories(&self) -> io::Result<Vec<PathBuf>> {
        let mut directories = Ledger::lock(self)?.directories();
        for entry in self.ids_in(Format::One, ENTRIES)?.into_iter().filter_map(|id| self.entry(id).ok()?) {
            for place in entry.intent.places {
                if !directories.contains(&place.0.directory) {
                    directories.push(place.0.directory);
                }
            }
        }
        Ok(directories)
    }

    pub fn entry(&self, id: u64) -> io::Result<Option<Entry>> {
        for format in [Format::Two, Format::One] {
            let path = self.path(format, ENTRIES, id);
            if let Some(file) = if_present(File::open(&path))? {
                return Entry::read(id, format, path.into(), &file).map(Some);
            }
        }
        Ok(None)
    }

    /// The undo that keeps a change from standing. An undo that was itself undone does not count.
    pub fn undone_by(&self, entry: &Entry) -> Option<u64> {
        let (mut last, mut next, mut is_undone) = (entry.id, entry.header.undone_by, false);
        while next > last {
            is_undone = !is_undone;
            let header = |format| Header::read(&File::open(self.path(format, ENTRIES, next)).ok()?, format).ok();
            let undo = header(Format::Two).or_else(|| header(Format::One));
            (last, next) = (next, undo.map_or(0, |header| header.undone_by));
        }
        is_undone.then_some(entry.header.undone_by)
    }

    /// Marks changes as undone. Where one is itself an undo, what it took back stands again, and so on down. A reader
    /// could follow that chain itself, but not the first format's program, which cannot see the newer links.
    pub(super) fn mark_undone(&self, ids: &[u64], by: u64) -> io::Result<()> {
        let mut pending: Vec<_> = ids.iter().map(|id| (*id, by)).collect();
        while let Some((id, by)) = pending.pop() {
            let Ok(Some(entry)) = self.entry(id) else { continue };
            entry.mark_undone(by, ids.len() <= MARKS_SYNCED)?;
            let earlier = entry.intent.undoing.iter().flat_map(|undoing| &undoing.wholly).filter(|other| **other < id);
            pending.extend(earlier.map(|other| (*other, if by == 0 { id } else { 0 })));
        }
        Ok(())
    }

    /// Waits until no other undo is under way. Of two at once, the second must see what the first did.
    pub fn lock_undos(&self, mut wait: impl FnMut() -> bool) -> io::Result<Option<File>> {
        let file = private_file().create(true).open(self.folder(Format::Two).join("undo-lock"))?;
        while disk::try_lock(&file) == Lock::Busy {
            if !wait() {
                return Ok(None);
            }
        }
        Ok(Some(file))
    }

    /// Marks a connection as open for as long as the file that this gives is.
    pub(super) fn hold_connection(&self, _: &Ledger, connection: u64) -> io::Result<File> {
        let file = private_file().create(true).open(self.path(Format::Two, CONNECTIONS, connection))?;
        file.lock().map(|()| file)
    }

    pub fn is_connection_open(&self, connection: u64) -> bool {
        let file = private_file().open(self.path(Format::Two, CONNECTIONS, connection));
        // Shared, so that two who ask at once do not take each other for the connection.
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    pub fn pending_ids(&self) -> io::Result<Vec<(Format, u64)>> {
        let mut ids = Vec::new();
        for format in Format::ALL {
            ids.extend(self.ids_in(format, PENDING)?.into_iter().map(|id| (format, id)));
        }
        Ok(ids)
    }

    /// Takes over a pending change if the process that began it is gone.
    pub fn adopt(&self, format: Format, id: u64) -> io::Result<Option<Orphan<'_>>> {
        // A pending file is created and locked under the ledger's lock, so it is never seen in between.
        let _ledger = Ledger::lock(self)?;
        let path = self.path(format, PENDING, id);
        let Some(file) = if_present(private_file().open(&path))? else { return Ok(None) };
        if file.try_lock().is_err() || !path.try_exists()? {
            return Ok(None);
        }
        match Entry::read(id, format, path.as_path().into(), &file) {
            Ok(entry) => Pending::adopt(self, format, entry, file).map(Some),
            Err(cause) if is_damage(&cause) => fs::remove_file(path).map(|()| None),
            Err(cause) => Err(cause),
        }
    }

    /// Drops the entries that are past their age, and what only entries or connections that have gone needed.
    pub fn tidy(&self) -> io::Result<()> {
        let mut ledger = Ledger::lock(self)?;
        ledger.evict(false)?;
        for connection in self.ids_in(Format::Two, CONNECTIONS)?.into_iter().filter(|id| !self.is_connection_open(*id))
        {
            fs::remove_file(self.path(Format::Two, CONNECTIONS, connection))?;
        }
        let is_needed = |name: &str| {
            let id = name.split_once('-').and_then(|(id, _)| id.parse().ok());
            id.is_none_or(|id| [PENDING, ENTRIES].iter().any(|part| self.path(Format::Two, part, id).exists()))
        };
        let mut unneeded: Vec<_> = fs::read_dir(&self.shelf)?.collect::<io::Result<_>>()?;
        let names = unneeded.iter().filter_map(|found| found.file_name().into_string().ok());
        let kept: Vec<_> = names
            .filter(|name| is_needed(name))
            .filter_map(|mark| Some(mark.split_once(KEEPS)?.1.to_owned()))
            .collect();
        unneeded.retain(|found| {
            found.file_name().into_string().is_ok_and(|name| !is_needed(&name) && !kept.contains(&name))
        });
        // Removing them may take long, and must not hold up changes.
        drop(ledger);
        unneeded.into_iter().try_for_each(|found| match found.file_type()?.is_dir() {
            true => fs::remove_dir_all(found.path()),
            false => fs::remove_file(found.path()),
        })
    }

    /// Removes the entries with these ids, or else all of them, and says how many there were. Ids are not used again.
    pub fn purge(&self, ids: Option<&[u64]>) -> io::Result<usize> {
        if ids.is_none() {
            for (format, id) in self.pending_ids()? {
                self.adopt(format, id)?.into_iter().for_each(|orphan| orphan.pending.discard());
            }
        }
        let mut ledger = Ledger::lock(self)?;
        ledger.write_totals(true)?;
        let mut count = 0;
        for id in ids.map_or_else(|| self.entry_ids(), |ids| Ok(ids.to_vec()))? {
            for format in Format::ALL {
                count += if_present(fs::remove_file(self.path(format, ENTRIES, id)))?.iter().count();
            }
        }
        ledger.recount()?;
        drop(ledger);
        self.tidy().map(|()| count)
    }

    pub(super) fn folder(&self, format: Format) -> &Path {
        &self.folders[format as usize]
    }

    pub(super) fn path(&self, format: Format, part: &str, id: u64) -> PathBuf {
        self.folder(format).join(part).join(id.to_string())
    }

    /// The ids of all entries, the oldest first.
    pub(super) fn entry_ids(&self) -> io::Result<Vec<u64>> {
        let mut ids = [self.ids_in(Format::One, ENTRIES)?, self.ids_in(Format::Two, ENTRIES)?].concat();
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    pub(super) fn ids_in(&self, format: Format, part: &str) -> io::Result<Vec<u64>> {
        let mut ids = Vec::new();
        for entry in fs::read_dir(self.folder(format).join(part))? {
            ids.extend(entry?.file_name().to_str().and_then(|name| name.parse::<u64>().ok()));
        }
        ids.sort_unstable();
        Ok(ids)
    }
}

/// An undo writes what history says, so nobody else may have a hand in it.
#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let found = fs::symlink_metadata(folder)?;
    if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    if found.mode() & 0o077 == 0 { Ok(()) } else { fs::set_permissions(folder, fs::Permissions::from_mode(0o700)) }
}

/// A stored plan names the shelf by its whole path, but the state folder may since have been moved, or be mounted
/// elsewhere. The shelf that is meant is the one beside the plan's `entry`.
pub(super) fn with_present_shelf(mut plan: Plan, entry: &Path) -> Plan {
    let is_shelf = |folder: &Path| {
        folder.ends_with(SHELF) && folder.ancestors().nth(2).is_some_and(|format| format.ends_with(FORMAT_FOLDERS[1]))
    };
    let present = LazyCell::new(|| real_directory(&entry.ancestors().nth(2)?.join(SHELF)).ok());
    for place in plan.steps.iter_mut().flat_map(|step| [&mut step.from, &mut step.to]).flatten() {
        if is_shelf(&place.directory)
            && let Some(present) = &*present
        {
            place.directory.clone_from(present);
        }
    }
    plan
}
