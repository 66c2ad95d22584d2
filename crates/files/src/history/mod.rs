//! The store of changes: one file for each, in a private folder that several processes may share.
//!
//! It knows nothing of the caller's files. `docs/history.md` describes the format.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

mod draft;
mod entry;
mod ledger;
mod record;

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io,
    path::{Path, PathBuf},
};

pub(crate) use draft::{Draft, Need};
pub(crate) use entry::Entry;
use ledger::Ledger;
pub(crate) use record::{Action, Attributes, Content, Intent, Name, Node, Place, Replacement, Shape, Tree};
use sha2::{Digest, Sha256};

/// Another format gets another folder, so that old and new releases can run side by side.
const FORMAT_FOLDER: &str = "history-1";
const ENTRIES: &str = "entries";
const PENDING: &str = "pending";

/// Holds no descriptor, so an idle user costs only this path.
pub(crate) struct Store {
    folder: PathBuf,
    cap: u64,
}

impl Store {
    pub fn folder_of(state_dir: &Path, user: Option<&str>) -> PathBuf {
        let name = match user {
            Some(user) => format!("user-{:032x}", u128::from_be_bytes(Sha256::digest(user).as_chunks().0[0])),
            #[cfg(unix)]
            None => format!("uid-{}", rustix::process::geteuid().as_raw()),
            #[cfg(not(unix))]
            None => "local".to_owned(),
        };
        state_dir.join(FORMAT_FOLDER).join(name)
    }

    pub fn open(folder: PathBuf, cap: u64) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        for part in [ENTRIES, PENDING] {
            builder.recursive(true).create(folder.join(part))?;
        }
        #[cfg(unix)]
        make_private(&folder)?;
        Ledger::open_file(&folder)?;
        Ok(Self { folder, cap })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The ids that may have an entry, the newest first.
    pub fn ids(&self) -> io::Result<impl Iterator<Item = u64> + use<>> {
        Ok(Ledger::lock(self)?.ids().rev())
    }

    pub fn entry(&self, id: u64) -> io::Result<Option<Entry>> {
        if_present(private_file().open(self.path(ENTRIES, id)))?.map(|file| Entry::read(id, file)).transpose()
    }

    /// The undo that keeps a change from standing. An undo that was itself undone does not count.
    pub fn undone_by(&self, entry: &Entry) -> io::Result<Option<u64>> {
        let (mut last, mut next, mut is_undone) = (entry.id, entry.undone_by(), false);
        while let Some(id) = next.filter(|id| *id > last) {
            is_undone = !is_undone;
            (last, next) = (id, self.entry(id)?.and_then(|undo| undo.undone_by()));
        }
        Ok(entry.undone_by().filter(|_| is_undone))
    }

    pub fn pending_ids(&self) -> io::Result<Vec<u64>> {
        self.ids_in(PENDING)
    }

    /// Takes over a pending change if the process that began it is gone.
    pub fn adopt(&self, id: u64) -> io::Result<Option<Draft<'_>>> {
        // A draft is created and locked under the ledger's lock, so it is never seen in between.
        let _ledger = Ledger::lock(self)?;
        let path = self.path(PENDING, id);
        let Some(file) = if_present(private_file().open(&path))? else { return Ok(None) };
        if file.try_lock().is_err() || !path.try_exists()? {
            return Ok(None);
        }
        match Entry::read(id, file) {
            Ok(entry) => Ok(Some(Draft::adopted(self, entry)?)),
            Err(error) if error.kind() != io::ErrorKind::InvalidData => Err(error),
            _ => fs::remove_file(path).map(|()| None),
        }
    }

    /// Drops the entries that are past their age.
    pub fn expire(&self) -> io::Result<()> {
        Ledger::lock(self)?.evict(u64::MAX)
    }

    /// Removes every entry, and says how many there were. Ids are not used again.
    pub fn purge(&self) -> io::Result<usize> {
        for id in self.pending_ids()? {
            self.adopt(id)?.into_iter().for_each(Draft::discard);
        }
        Ledger::lock(self)?.purge()
    }

    fn path(&self, part: &str, id: u64) -> PathBuf {
        self.folder.join(part).join(id.to_string())
    }

    fn ids_in(&self, part: &str) -> io::Result<Vec<u64>> {
        let mut ids = Vec::new();
        for entry in fs::read_dir(self.folder.join(part))? {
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

fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Little-endian words, as the ledger and an entry's header hold them.
fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| bytes.as_chunks().0.get(index).copied().map_or(0, u64::from_le_bytes))
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
