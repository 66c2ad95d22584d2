//! History as a list of jobs. A job is the changes of one connection with no long pause, and has the id of its first.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use batas_boundary::Kind;
use jiff::Timestamp;
use serde::Serialize;

use super::{Selection, Viewer, viewer::time_of};
use crate::{
    Result,
    history::{Entry, Intent},
};

#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub id: u64,
    /// As the client gave it, so any text.
    pub client: String,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub changes: usize,
    /// How many it touched. A folder that was moved counts as one.
    pub files: usize,
    #[serde(skip)]
    pub directories: Vec<PathBuf>,
    /// Whether it is an undo that the person made.
    #[serde(skip)]
    pub is_own_undo: bool,
    /// Whether none of its changes stands.
    #[serde(skip)]
    pub is_undone: bool,
}

pub(crate) fn jobs(viewer: &Viewer, selection: &Selection, most: usize) -> Result<Vec<Job>> {
    // The jobs whose first change is still to come, each with its index and the files met so far.
    let (mut jobs, mut open) = (Vec::new(), HashMap::<u64, (usize, HashSet<PathBuf>)>::new());
    for entry in selection.each_entry(viewer)? {
        let entry = entry?;
        let id = entry.intent.job;
        if !open.contains_key(&id) && jobs.len() < most {
            open.insert(id, (jobs.len(), HashSet::new()));
            jobs.push(Job::ending_with(&entry));
        }
        if let Some((index, files)) = open.get_mut(&id) {
            jobs[*index].add_earlier(viewer, &entry, files);
        }
        open.remove(&entry.id);
        if jobs.len() == most && open.keys().all(|id| *id > entry.id) {
            break;
        }
    }
    Ok(jobs)
}

impl Job {
    fn ending_with(entry: &Entry) -> Self {
        Self {
            id: entry.intent.job,
            client: entry.intent.client.clone(),
            started: time_of(entry),
            ended: time_of(entry),
            changes: 0,
            files: 0,
            directories: Vec::new(),
            is_own_undo: entry.intent.connection == Intent::PERSON && entry.intent.undoing.is_some(),
            is_undone: true,
        }
    }

    /// `files` has each file under the name that it had before the changes added so far.
    fn add_earlier(&mut self, viewer: &Viewer, entry: &Entry, files: &mut HashSet<PathBuf>) {
        self.started = self.started.min(time_of(entry));
        self.changes += 1;
        self.is_undone = self.is_undone && viewer.log.undone_by(entry).is_some();
        for place in &entry.intent.places {
            if !self.directories.contains(&place.0.directory) {
                self.directories.push(place.0.directory.clone());
            }
        }
        let mut steps = entry.plan().unwrap_or_default().steps;
        steps.retain(|step| step.kind != Kind::Directory || step.is_move);
        let later_names = steps.iter().map(|step| step.to.as_ref().unwrap_or(step.place()).path());
        self.files += later_names.filter(|name| !files.remove(name)).count();
        files.extend(steps.iter().map(|step| step.place().path()));
    }
}
