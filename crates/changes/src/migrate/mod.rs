//! Opening a user's state, and taking in what earlier releases have left there.
//!
//! Old data goes only once the new is synced, and each step can be repeated. So after a kill or on a full disk the next
//! opening just goes on. The old folders stay, empty, since a server of that release may still be running. What it adds
//! is taken in the same way, under new ids where its own have been used meanwhile.

#![allow(clippy::disallowed_methods, reason = "these are the server's own files, at paths that no caller chooses")]

mod entries;
mod format1;
mod format2;
mod ids;
mod stage;

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use batas_boundary::disk;

use crate::{
    Result,
    history::{History, Holder, Options, Recorder, SHELF, unreadable},
    own_files::{if_present, make_private, numbers_in, private_file, remove},
};

const OLD_FORMATS: [&str; 2] = ["history-1", "history-2"];
const HOLDERS: &[Holder] = &[crate::stage::keep_contents, crate::checkpoint::keep_contents];
const ENTRIES: &str = "entries";
const PENDING: &str = "pending";
/// It is only a cache, and holds the text of documents.
const OLD_INDEX: &str = "index-1";

impl Options {
    /// Whether this user has any history, of whatever format. Asking creates nothing.
    pub fn has_state(&self) -> bool {
        let mut folders = OLD_FORMATS.iter().map(|format| self.folder_in(format)).chain([self.folder()]).flatten();
        folders.any(|folder| !matches!(folder.try_exists(), Ok(false)))
    }
}

impl Recorder {
    /// Runs on an unsealed thread. If history cannot be opened, it warns and goes without.
    pub fn open(options: &Options) -> Self {
        Self::with(options, |folder| {
            let mut history = History::open(folder, options.history_bytes, HOLDERS)?;
            let outcomes = migrate(&history).unwrap_or_else(|cause| [Some(cause.to_string()), None]);
            if let Some(cause) = outcomes.iter().flatten().next() {
                tracing::warn!("what an earlier release has recorded cannot be taken in yet: {cause}");
            }
            [history.unmigrated, history.unmigrated_stage] = outcomes;
            Ok(history)
        })
    }
}

/// The same user's folders in the first format and in the second.
struct OldFolders([PathBuf; 2]);

impl OldFolders {
    fn beside(history: &History) -> Self {
        let (state, user) = (history.folder().ancestors().nth(2), history.folder().file_name());
        Self(OLD_FORMATS.map(|format| state.unwrap_or(Path::new("")).join(format).join(user.unwrap_or_default())))
    }

    fn second(&self, name: &str) -> PathBuf {
        self.0[1].join(name)
    }

    /// A sealed thread cannot look, and leaves it to the next start.
    fn hold_anything(&self) -> bool {
        let folders = self.0.iter().flat_map(|folder| [ENTRIES, PENDING].map(|part| folder.join(part)));
        let is_filled = |folder: PathBuf| folder.read_dir().is_ok_and(|mut names| names.next().is_some());
        folders.chain([self.second(SHELF)]).any(is_filled)
            || ["stage", OLD_INDEX].iter().any(|name| self.0[1].read_dir().is_ok() && self.second(name).exists())
    }
}

/// Says why not all of the entries, and why not the stage, could be taken in.
fn migrate(history: &History) -> Result<[Option<String>; 2]> {
    let old = OldFolders::beside(history);
    if !old.hold_anything() {
        return Ok([None, None]);
    }
    old.0.iter().try_for_each(|folder| if_present(make_private(folder)).map(drop)).map_err(unreadable)?;
    // In the order in which every program takes them. The first also keeps other migrations waiting.
    let locks = [history.folder().join("stage-lock"), old.second("stage-lock"), old.0[0].join("ledger")];
    let locks: Vec<_> = locks.iter().map(|path| lock(path)).collect::<io::Result<_>>().map_err(unreadable)?;
    remove(&old.second(OLD_INDEX)).map_err(unreadable)?;
    // The stage comes first: an apply that is still pending puts the next log in place when it is settled.
    let staged = stage::take_in(history, &old);
    let recorded = entries::take_in(history, &old, locks[2].as_ref(), staged.is_ok());
    Ok([recorded, staged].map(|outcome| outcome.err().map(|cause| cause.to_string())))
}

fn lock(path: &Path) -> io::Result<Option<File>> {
    let file = if_present(private_file().create(true).open(path))?;
    file.iter().try_for_each(disk::lock).map(|()| file)
}

/// Removes the entries that could not be taken in, and says how many there were.
pub(crate) fn purge(history: &History) -> io::Result<usize> {
    let (old, mut count) = (OldFolders::beside(history), 0);
    for folder in old.0.iter().map(|folder| folder.join(ENTRIES)).filter(|_| history.unmigrated.is_some()) {
        for id in numbers_in(&folder)? {
            remove(&folder.join(id.to_string()))?;
            count += 1;
        }
    }
    // With the room that this has freed, the rest can be taken in, and so be removed with all else.
    let _ = migrate(history);
    Ok(count)
}
