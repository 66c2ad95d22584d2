//! What the review page shows, and what it can do.
//!
//! [`Review::answer`] takes one JSON request and gives one JSON reply, so any transport can carry the page's calls.
//! A `listing` is a [`Diff`] in which each file has a key made from its place and its contents. The
//! page names files only by those keys, and so cannot act on a state that it has not been given. `listing`, `detail` and
//! `hunks` work on the diff of any plan, a staged one too; only this file and `take_back` know that it is history's.

mod detail;
mod hunks;
mod listing;
mod messages;
mod take_back;
mod words;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use batas_documents::Parser;
use listing::Listing;
use messages::{Outcome, Request};
use serde_json::{Value, json};

use crate::{
    Control, Error, Result,
    history::Changes,
    show::{Diff, Selection, Viewer, WhichJob},
    undo::take_turn,
};

const JOBS_LISTED: usize = 50;

/// One person's review of history.
pub struct Review {
    changes: Changes,
    documents: Parser,
    /// What the page opens with.
    selection: Selection,
    notes: Vec<String>,
    state: Mutex<State>,
    is_finished: AtomicBool,
}

#[derive(Default)]
struct State {
    /// The last listing that the page was given, and what it is of.
    shown: Option<(Arc<Listing>, Selection)>,
    /// The changes that this review has made.
    made: Vec<u64>,
}

impl Review {
    /// Fails if the selection matches no change.
    pub fn new(changes: Changes, mut selection: Selection, documents: Parser) -> Result<Self> {
        let mut notes = Vec::new();
        let control = Control::default();
        let selected = selection.some_entries(&Viewer::new(&changes, None, &control)?)?;
        // A job that starts during the review must not take the place of the one on the page.
        if selection.job == Some(WhichJob::Last) {
            selection.job = selected.job.map(WhichJob::Id);
            if !selected.notes.is_empty() {
                selection.paths.extend(selection.directory(&changes)?);
                notes = selected.notes;
            }
        }
        Ok(Self { changes, documents, selection, notes, state: Mutex::default(), is_finished: AtomicBool::new(false) })
    }

    /// A failure is `{"error": "..."}`. Several requests may be under way at once.
    pub fn answer(&self, request: Value) -> Value {
        let request = serde_json::from_value(request).map_err(|cause| Error::refused(format!("Bad request: {cause}")));
        request.and_then(|request| self.perform(request)).unwrap_or_else(|error| json!({"error": error.to_string()}))
    }

    /// Whether the person has said that they are done.
    pub fn is_finished(&self) -> bool {
        self.is_finished.load(Ordering::Relaxed)
    }

    fn perform(&self, request: Request) -> Result<Value> {
        let control = Control::default();
        let (shown, stale) = (self.state().shown.clone(), json!(Outcome::Stale { paths: Vec::new() }));
        match request {
            Request::Jobs => {
                let mut jobs = self.changes.jobs(&Selection::default(), JOBS_LISTED)?;
                jobs.retain(|job| !job.is_own_undo);
                Ok(json!({"jobs": jobs}))
            }
            Request::Files { job } => self.list(job, &control),
            Request::File { key, lines } => {
                let detail = shown.and_then(|(listing, _)| {
                    detail::of(&listing.diff, listing.find(&key)?, lines, &self.documents, &control)
                });
                Ok(detail.map_or(stale, |detail| json!(detail)))
            }
            Request::TakeBack { revision, files, anyway } => {
                let Some((listing, selection)) = shown.filter(|(listing, _)| listing.revision == revision) else {
                    return Ok(stale);
                };
                let viewer = Viewer::new(&self.changes, None, &control)?;
                let _turn = take_turn(&viewer)?;
                let order = take_back::Order { listing: &listing, choices: &files, anyway };
                let outcome = order.carry_out(&viewer, &selection, &self.documents)?;
                if let Outcome::Done { change, .. } = outcome {
                    self.state().made.extend(change);
                }
                Ok(json!(outcome))
            }
            Request::PutBack { change } => {
                if !self.state().made.contains(&change) {
                    return Err(Error::refused(format!("Change {change} was not made by this review.")));
                }
                self.changes.undo(Some(change)).map(|_| json!({}))
            }
            Request::Finish => {
                self.is_finished.store(true, Ordering::Relaxed);
                Ok(json!({}))
            }
        }
    }

    fn list(&self, job: Option<u64>, control: &Control) -> Result<Value> {
        let (selection, notes) = match job {
            Some(id) => (Selection { job: Some(WhichJob::Id(id)), ..Selection::default() }, &[][..]),
            None => (self.selection.clone(), &self.notes[..]),
        };
        let viewer = Viewer::new(&self.changes, None, control)?;
        let selected = selection.some_entries(&viewer)?;
        let whole_job = selected.job.filter(|_| selection.since.is_none() && selection.paths.is_empty());
        // Beside the selected paths, this lists whatever would have to be taken back with them.
        let listing = Arc::new(Listing::of(Diff::of_reversal(&viewer, &selected.reversal(&viewer)?)?));
        let reply = json!({
            "revision": listing.revision,
            "job": whole_job,
            "notes": notes,
            "directory": listing.directory(),
            "files": listing.rows(),
        });
        self.state().shown = Some((listing, selection));
        Ok(reply)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
