//! One connection's way of making changes: its history, and the job that it is in.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use batas_boundary::printable_path;

use super::{Demand, Intent, Pending, Store, Time, ledger::Ledger, unsaved};
use crate::{Error, Result};

/// A longer pause between two changes starts a new job.
const JOB_PAUSE: Duration = Duration::from_secs(15 * 60);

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
    /// The folder that is there once this user has any history, of whatever format.
    pub fn folder(&self) -> Option<PathBuf> {
        self.folders().map(|[first, _]| first)
    }

    /// Where this user's history is, or would be: one folder for each format.
    pub fn folders(&self) -> Option<[PathBuf; 2]> {
        Some(Store::folders_of(self.state_dir.as_ref()?, self.user.as_deref()))
    }
}

/// One user's way of making changes, with their history. On stdio there is one for each connection.
pub struct Changes {
    /// Without history it still records temporary files, so that a kill leaves no litter.
    pub(crate) store: Option<Store>,
    keep_history: bool,
    pub(crate) in_place: bool,
    pub(crate) connection: u64,
    /// Where tools put their changes instead of on the disk.
    pub(crate) stage: Option<crate::stage::Stage>,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    job: Option<(u64, Time)>,
    /// Locked from the first change on, which tells others that the connection is open.
    presence: Option<File>,
    has_made_changes: bool,
}

/// A change that history has room for.
pub(crate) struct Begun<'a> {
    pub pending: Pending<'a>,
    pub job: u64,
    /// How many bytes it may save besides those that it needs.
    pub spare_bytes: u64,
}

impl Changes {
    /// Runs on an unsealed thread. If history cannot be opened, it warns and goes without.
    pub fn open(options: &Options) -> Self {
        let store = options.folders().and_then(|folders| {
            let folder = printable_path(&folders[1]);
            let warn = |cause: &io::Error| {
                if options.keep_history {
                    tracing::warn!("changes cannot be undone, since history cannot be opened in {folder}: {cause}");
                }
            };
            Store::open(folders, options.history_bytes).inspect_err(warn).ok()
        });
        if options.keep_history && options.state_dir.is_none() {
            tracing::warn!("changes cannot be undone, since there is no state folder; give one with --state-dir");
        }
        let connection = if options.user.is_some() { Intent::OVER_HTTP } else { random() | 1 << 63 };
        let (keep_history, in_place) = (options.keep_history, options.in_place);
        Self { store, keep_history, in_place, connection, stage: None, session: Mutex::default() }
    }

    /// The folders that sealed threads need to write in besides the allowed directories. They exist.
    pub fn folders(&self) -> &[PathBuf] {
        self.store.as_ref().map_or(&[], |store| store.folders())
    }

    /// The folder of the format that is written.
    pub fn folder(&self) -> Option<&Path> {
        self.folders().last().map(PathBuf::as_path)
    }

    pub fn has_history(&self) -> bool {
        self.keep_history && self.store.is_some()
    }

    /// The allowed directories that changes were made in.
    pub fn directories(&self) -> Result<Vec<PathBuf>> {
        self.history()?.directories().map_err(super::unreadable)
    }

    pub(crate) fn history(&self) -> Result<&Store> {
        self.store.as_ref().filter(|_| self.keep_history).ok_or_else(|| Error::refused("No history is kept."))
    }

    /// Whether this connection has made a change that is not an undo.
    pub(crate) fn has_made_changes(&self) -> bool {
        self.session().has_made_changes
    }

    pub(crate) fn note_change(&self) {
        self.session().has_made_changes = true;
    }

    pub(crate) fn shelf(&self) -> Option<&Path> {
        self.store.as_ref().map(Store::shelf)
    }

    /// Starts an entry, which will count against `cap`. `None` if there is no history and nowhere to keep notes.
    pub(crate) fn begin(&self, demand: Demand, cap: u64, connection: u64) -> Result<Option<Begun<'_>>> {
        let Some(store) = &self.store else { return Ok(None) };
        if !self.keep_history {
            let pending = Ledger::lock(store).and_then(|mut ledger| Pending::begin(&mut ledger, cap));
            return Ok(pending.ok().map(|pending| Begun { pending, job: 0, spare_bytes: 0 }));
        }
        let mut ledger = Ledger::lock(store).map_err(unsaved)?;
        let spare_bytes = ledger.grant(demand).map_err(unsaved)??;
        let pending = Pending::begin(&mut ledger, cap).map_err(unsaved)?;
        let job = match connection {
            Intent::PERSON => pending.id,
            Intent::OVER_HTTP => {
                let job = go_on(&mut ledger.totals.job, pending.id);
                ledger.write_totals(false).map_err(unsaved)?;
                job
            }
            _ => {
                let mut session = self.session();
                if session.presence.is_none() {
                    session.presence = store.hold_connection(&ledger, connection).ok();
                }
                go_on(&mut session.job, pending.id)
            }
        };
        Ok(Some(Begun { pending, job, spare_bytes }))
    }

    /// A file with no name in the state folder, for contents that are too large to keep in memory.
    pub(crate) fn scratch_file(&self) -> Option<File> {
        tempfile::tempfile_in(self.folder()?).ok()
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The job that a change belongs to. A new one takes the id of its first change.
fn go_on(last: &mut Option<(u64, Time)>, id: u64) -> u64 {
    let is_recent = |(_, time): &(u64, Time)| SystemTime::from(*time).elapsed().unwrap_or_default() <= JOB_PAUSE;
    let job = last.filter(is_recent).map_or(id, |(job, _)| job);
    *last = Some((job, SystemTime::now().into()));
    job
}

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(SystemTime::now())
}
