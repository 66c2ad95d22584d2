//! Looking at a log of changes, which is history or the stage, and choosing from it.
//!
//! A [`Viewer`] is one caller's sight of the log. A [`Selection`] says which changes a person means: those of a job, of
//! a time, of some paths, or of all three at once. `trail` follows those paths through moves.

mod jobs;
mod summary;
mod trail;
mod viewer;

use std::path::{Path, PathBuf};

use batas_boundary::printable_path;
use jiff::{SignedDuration, Timestamp};
pub use jobs::Job;
pub(crate) use jobs::jobs;
pub use summary::Summary;
use trail::Bearing;
pub use trail::Trail;
pub use viewer::Viewer;
use viewer::time_of;

use crate::{
    Error, Result,
    history::{Entry, Intent, Recorder},
};

/// A change gets its id a moment before its time, so times are only nearly in the order of ids.
const DISORDER: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichJob {
    Last,
    Id(u64),
}

/// The default is all of history.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub job: Option<WhichJob>,
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
    /// One change.
    pub id: Option<u64>,
    /// Absolute, and with no links. A folder covers what is in it.
    pub paths: Vec<PathBuf>,
    /// The real path of the folder that the person stands in.
    pub here: Option<PathBuf>,
    /// Whether the person's own work counts even if it is not named by its id, as it does in a list.
    pub with_outside: bool,
}

pub(crate) struct Selected {
    /// The newest first.
    pub entries: Vec<Entry>,
    /// The changes that are left out only by their paths. They tell what else a folder holds.
    pub others: Vec<Entry>,
    pub trail: Trail,
    pub job: Option<u64>,
    /// What the person should know about the choice.
    pub notes: Vec<String>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.job.is_none()
            && self.since.is_none()
            && self.before.is_none()
            && self.id.is_none()
            && self.paths.is_empty()
    }

    /// The innermost directory that history knows and that the person stands in.
    pub fn directory(&self, recorder: &Recorder) -> Result<Option<PathBuf>> {
        let Some(here) = &self.here else { return Ok(None) };
        let around = recorder.directories()?.into_iter().filter(|directory| here.starts_with(directory));
        Ok(around.max_by_key(|directory| directory.as_os_str().len()))
    }

    pub(crate) fn entries(&self, viewer: &Viewer) -> Result<Selected> {
        let (mut paths, mut notes) = (self.paths.clone(), Vec::new());
        let directory = if self.job == Some(WhichJob::Last) { self.directory(viewer.recorder)? } else { None };
        let job = match self.job {
            None => None,
            Some(WhichJob::Id(id)) => Some(id),
            // No job has the id 0.
            Some(WhichJob::Last) => Some(last_job(viewer, directory.as_deref())?.unwrap_or(0)),
        };
        let is_wanted = |entry: &Entry| {
            job.is_none_or(|job| entry.intent.job == job)
                && (!entry.intent.is_outside() || self.with_outside || job.is_some() || self.id.is_some())
                && self.since.is_none_or(|since| time_of(entry) >= since)
                && self.before.is_none_or(|before| time_of(entry) < before)
        };
        let mut scanned = self.scan(viewer, job)?;
        scanned.truncate(scanned.iter().rposition(is_wanted).map_or(0, |oldest| oldest + 1));
        let oldest = scanned.last().map_or(u64::MAX, |entry| entry.id);
        let damaged = viewer.damaged.take().into_iter().filter(|id| *id > oldest);
        notes.extend(
            damaged.map(|id| format!("Change {id} is damaged, and is left out. It may have belonged to these.")),
        );
        if let Some(directory) = directory.filter(|_| paths.is_empty()) {
            let mut places = scanned.iter().filter(|entry| is_wanted(entry)).flat_map(|entry| &entry.intent.places);
            if places.any(|place| !place.0.path().starts_with(&directory)) {
                let (shown, job) = (printable_path(&directory), job.unwrap_or(0));
                notes.push(format!("The job also made changes outside {shown}. --job {job} covers those too."));
                paths.push(directory);
            }
        }
        if paths.is_empty() {
            scanned.retain(is_wanted);
            return Ok(Selected { entries: scanned, others: Vec::new(), trail: Trail::default(), job, notes });
        }
        let (trail, bearings) = Trail::through(&paths, &scanned);
        let mut found: Vec<_> = scanned.into_iter().zip(bearings).filter(|(entry, _)| is_wanted(entry)).collect();
        found.truncate(found.iter().rposition(|(_, bearing)| *bearing != Bearing::None).map_or(0, |oldest| oldest + 1));
        let (mut entries, mut others) = (Vec::new(), Vec::new());
        for (entry, bearing) in found {
            if bearing == Bearing::Touches { entries.push(entry) } else { others.push(entry) }
        }
        Ok(Selected { entries, others, trail, job, notes })
    }

    /// The entries from the newest back, as far as one could be wanted.
    fn scan(&self, viewer: &Viewer, job: Option<u64>) -> Result<Vec<Entry>> {
        if let Some(id) = self.id {
            return Ok(vec![viewer.find(id)?]);
        }
        let mut scanned = Vec::new();
        for entry in viewer.entries(u64::MAX)?.take_while(|_| job != Some(0)) {
            let entry = entry?;
            let is_too_old = self.since.is_some_and(|since| since.duration_since(time_of(&entry)) > DISORDER);
            if is_too_old || job.is_some_and(|job| entry.id < job) {
                break;
            }
            // Another job's changes matter only for the moves that paths are followed through.
            if job.is_none_or(|job| entry.intent.job == job) || entry.intent.places.len() > 1 {
                scanned.push(entry);
            }
        }
        Ok(scanned)
    }

    /// The newest first. All of history is read only as far as it is asked for, and may be empty.
    pub(crate) fn each_entry<'a>(&self, viewer: &'a Viewer) -> Result<Box<dyn Iterator<Item = Result<Entry>> + 'a>> {
        Ok(match self.is_everything() {
            true => Box::new(viewer.entries(u64::MAX)?),
            false => Box::new(self.some_entries(viewer)?.entries.into_iter().map(Ok)),
        })
    }

    /// As [`Self::entries`], but fails if there are none.
    pub(crate) fn some_entries(&self, viewer: &Viewer) -> Result<Selected> {
        let selected = self.entries(viewer)?;
        let message = match (self.job, selected.job) {
            _ if !selected.entries.is_empty() => return Ok(selected),
            (Some(WhichJob::Last), Some(0)) => match self.directory(viewer.recorder)? {
                Some(directory) => format!("History has no job in {}.", printable_path(&directory)),
                None => "History has no job.".to_owned(),
            },
            (_, Some(job)) if self.since.is_none() && self.paths.is_empty() => {
                format!("History has no job {job}. See `batas history --jobs` for those that it has.")
            }
            _ => "No change matches. See `batas history` for those that there are.".to_owned(),
        };
        Err(Error::refused(message))
    }
}

fn last_job(viewer: &Viewer, directory: Option<&Path>) -> Result<Option<u64>> {
    for entry in viewer.entries(u64::MAX)? {
        let entry = entry?;
        let is_own_undo = entry.intent.connection == Intent::PERSON && entry.intent.undoing.is_some();
        if !is_own_undo
            && !entry.intent.is_outside()
            && directory.is_none_or(|directory| entry_is_in(&entry, directory))
        {
            return viewer.check_none_damaged_after(entry.id).map(|()| Some(entry.intent.job));
        }
    }
    viewer.check_none_damaged_after(0).map(|()| None)
}

fn entry_is_in(entry: &Entry, directory: &Path) -> bool {
    entry.intent.places.iter().any(|place| place.0.path().starts_with(directory))
}
