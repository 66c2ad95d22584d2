//! One user's way of making changes: their history, and how files are written.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use batas_boundary::printable_path;
use sha2::{Digest, Sha256};

use super::{Demand, History, Intent, Pending, folder::FORMAT_FOLDER, ledger::Ledger, unsaved};
use crate::{Error, Result, own_files::random};

#[derive(Clone, Debug)]
pub struct Options {
    /// `None` if the platform has no state folder and none was given.
    pub state_dir: Option<PathBuf>,
    pub keep_history: bool,
    pub history_bytes: u64,
    pub in_place: bool,
    /// Who makes the changes over HTTP, as any text; `None` for the OS user on stdio.
    pub user: Option<String>,
}

impl Options {
    /// Where this user's history is, or would be.
    pub fn folder(&self) -> Option<PathBuf> {
        self.folder_in(FORMAT_FOLDER)
    }

    pub(crate) fn folder_in(&self, format: &str) -> Option<PathBuf> {
        let name = match &self.user {
            Some(user) => format!("user-{:032x}", u128::from_be_bytes(Sha256::digest(user).as_chunks().0[0])),
            #[cfg(unix)]
            None => format!("uid-{}", rustix::process::geteuid().as_raw()),
            #[cfg(not(unix))]
            None => "local".to_owned(),
        };
        Some(self.state_dir.as_ref()?.join(format).join(name))
    }
}

/// What a user's changes are made and recorded through. On stdio there is one for each connection.
pub struct Recorder {
    /// Without history it still records temporary files, so that a kill leaves no litter.
    pub state: Option<History>,
    keep_history: bool,
    pub in_place: bool,
    pub connection: u64,
}

/// A change that history has room for.
pub(crate) struct Begun<'a> {
    pub pending: Pending<'a>,
    pub job: u64,
    /// How many bytes it may save besides those that it needs.
    pub spare_bytes: u64,
}

impl Recorder {
    /// If history cannot be opened, it warns and goes without.
    pub fn with(options: &Options, open: impl FnOnce(PathBuf) -> io::Result<History>) -> Self {
        let state = options.folder().and_then(|folder| {
            let shown = printable_path(&folder);
            let warn = |cause: &io::Error| {
                if options.keep_history {
                    tracing::warn!("changes cannot be undone, since history cannot be opened in {shown}: {cause}");
                }
            };
            open(folder).inspect_err(warn).ok()
        });
        if options.keep_history && options.state_dir.is_none() {
            tracing::warn!("changes cannot be undone, since there is no state folder; give one with --state-dir");
        }
        let connection = if options.user.is_some() { Intent::OVER_HTTP } else { random() | 1 << 63 };
        Self { state, keep_history: options.keep_history, in_place: options.in_place, connection }
    }

    /// The folder that sealed threads need to write in besides the allowed directories. It exists.
    pub fn folder(&self) -> Option<&Path> {
        self.state.as_ref().map(History::folder)
    }

    pub fn has_history(&self) -> bool {
        self.keep_history && self.state.is_some()
    }

    /// The allowed directories that changes were made in.
    pub fn directories(&self) -> Result<Vec<PathBuf>> {
        self.history()?.directories().map_err(super::unreadable)
    }

    pub fn history(&self) -> Result<&History> {
        self.state.as_ref().filter(|_| self.keep_history).ok_or_else(|| Error::refused("No history is kept."))
    }

    pub(crate) fn shelf(&self) -> Option<&Path> {
        self.state.as_ref().map(History::shelf)
    }

    /// Starts an entry, which will count against `cap`. `None` if there is no history and nowhere to keep notes.
    pub(crate) fn begin(&self, demand: Demand, cap: u64, connection: u64) -> Result<Option<Begun<'_>>> {
        let Some(history) = &self.state else { return Ok(None) };
        let begin = || {
            let mut ledger = Ledger::lock(history).map_err(unsaved)?;
            let spare_bytes = if self.keep_history { ledger.grant(demand).map_err(unsaved)?? } else { 0 };
            let pending = Pending::begin(&mut ledger, cap).map_err(unsaved)?;
            let job = if self.keep_history { ledger.job_of(connection, pending.id) } else { 0 };
            match ledger.write() {
                Ok(()) => Ok(Begun { pending, job, spare_bytes }),
                Err(cause) => {
                    pending.discard();
                    Err(unsaved(cause))
                }
            }
        };
        if self.keep_history { begin().map(Some) } else { Ok(begin().ok()) }
    }

    /// A file with no name in the state folder, for contents that are too large to keep in memory.
    pub fn scratch_file(&self) -> Option<File> {
        tempfile::tempfile_in(self.folder()?).ok()
    }
}
