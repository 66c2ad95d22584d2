//! What a review is of, and listing that.

use std::collections::HashSet;

use batas_boundary::{Location, printable_path};
use serde_json::{Value, json};

use super::{Review, decisions::Decisions, listing::Listing, staged};
use crate::{
    Control, Result,
    show::{Diff, Job, Selection, Viewer, WhichJob, jobs},
    stage::{Action, StagedPaths},
};

const JOBS_LISTED: usize = 50;
/// In place of a job's id: what the review was opened with.
pub const OWN: u64 = 0;

#[derive(Clone)]
pub enum Subject {
    History(Selection),
    Stage(StagedPaths),
}

/// The last listing that the page was given. Acting on it uses it up.
pub struct Shown {
    pub listing: Listing,
    pub subject: Subject,
    /// The ids of the changes in history that it is made of.
    pub changes: HashSet<u64>,
    /// What it covers, where that is not plain.
    coverage: &'static str,
}

impl Subject {
    fn whole_job(&self) -> Option<u64> {
        match self {
            Self::History(Selection { job: Some(WhichJob::Id(id)), since: None, paths, .. }) if paths.is_empty() => {
                Some(*id)
            }
            _ => None,
        }
    }
}

impl Review {
    /// Lists a job or else, again, what was listed last. Gives a sentence on each mark that could not be followed.
    pub(super) fn list(&self, decisions: &mut Decisions, job: Option<u64>) -> Result<Vec<String>> {
        let picked = job.map_or(decisions.picked, |job| if Some(job) == self.subject.whole_job() { OWN } else { job });
        let subject = match picked {
            OWN => self.subject.clone(),
            id => Subject::History(Selection { job: Some(WhichJob::Id(id)), ..Selection::default() }),
        };
        let (control, reach) = (Control::default(), self.reach.as_ref());
        let (listing, changes, coverage) = match &subject {
            Subject::Stage(scope) => {
                let listing = staged::listing_of(&self.recorder.staged_within(scope, Action::Apply, reach)?)?;
                (listing, HashSet::new(), "None of this is on the disk until you apply it.")
            }
            Subject::History(selection) => {
                let viewer = Viewer::new(&self.recorder, reach, &control)?;
                let selected = selection.some_entries(&viewer)?;
                let changes = selected.entries.iter().map(|entry| entry.id).collect();
                let coverage = self.recorder.coverage_of(&selected.entries).unwrap_or_default();
                // Beside the selected paths, this lists whatever would have to be taken back with them.
                (Listing::of(Diff::of_reversal(&viewer, &selected.reversal(&viewer)?)?, false), changes, coverage)
            }
        };
        Ok(decisions.show(picked, Shown { listing, subject, changes, coverage }, &self.documents))
    }

    /// All that the page draws, apart from diffs.
    pub(super) fn describe(&self, decisions: &Decisions, dropped: Vec<String>) -> Value {
        let Some(Shown { listing, subject, coverage, .. }) = &decisions.shown else { return Value::Null };
        let own_notes = if decisions.picked == OWN { &self.notes[..] } else { &[] };
        json!({
            "revision": listing.revision,
            "isStage": listing.is_of_stage,
            "job": subject.whole_job(),
            "picked": decisions.picked,
            "ownJob": self.subject.whole_job(),
            "hasStage": self.is_of_stage(),
            "notes": ([own_notes, &listing.diff.notes].concat()),
            "dropped": dropped,
            "coverage": coverage,
            "directory": listing.directory(),
            "files": decisions.rows(),
            "deeds": decisions.deeds(),
        })
    }

    pub(super) fn jobs(&self) -> Result<Value> {
        let control = Control::default();
        let viewer = Viewer::new(&self.recorder, self.reach.as_ref(), &control)?;
        let mut described = Vec::new();
        for job in jobs(&viewer, &Selection::default(), JOBS_LISTED)?.into_iter().filter(|job| !job.is_own_undo) {
            let Job { id, client, ended, files, directories, is_undone, .. } = job;
            // The last name is enough to tell them apart, and gives away no path.
            let folder = |directory| viewer.show(&Location::new(directory, "".into()));
            let name =
                |shown: String| printable_path(std::path::Path::new(&shown).file_name().unwrap_or_default().as_ref());
            let folders: Vec<_> = directories.into_iter().filter_map(folder).map(name).collect();
            let first = viewer.entry(id)?.map(|entry| viewer.summary(&entry));
            let command = first.as_ref().and_then(|first| first.command.clone());
            let path = first.and_then(|first| first.paths.into_iter().next()).map(name);
            described.push(json!({
                "id": id, "client": client, "ended": ended, "files": files, "folders": folders,
                "command": command, "firstName": path, "isUndone": is_undone,
            }));
        }
        Ok(json!({"jobs": described}))
    }
}
