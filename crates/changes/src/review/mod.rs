//! What the review page shows, and what it can do.
//!
//! [`Review::answer`] takes one JSON request and gives one JSON reply, so any transport can carry the page's calls.
//! A `listing` is a [`Diff`] in which each file has a key made from its place and its contents. The page names files
//! only by those keys, and so cannot act on a state that it has not been given. `take_back` acts on history and `decide`
//! on the stage; the other modules work on the diff of any plan.

mod decide;
mod detail;
mod divided;
mod hunks;
mod listing;
mod messages;
mod steps;
mod take_back;
mod words;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use batas_boundary::Policy;
use batas_documents::Parser;
use listing::{Listing, files_of};
use messages::{Outcome, Request};
use serde_json::{Value, json};

use crate::{
    Control, Error, Result,
    history::{Intent, Recorder},
    show::{Diff, Selection, Viewer, WhichJob, jobs},
    stage::{Action, StagedPaths},
    undo::take_turn,
};

const JOBS_LISTED: usize = 50;
const MAX_PICTURE_BYTES: usize = 16 << 20;
/// Clients limit the size of a message.
const MAX_PICTURE_BYTES_IN_A_CHAT: usize = 2 << 20;

/// One person's review of history, or of the stage.
pub struct Review {
    recorder: Recorder,
    documents: Parser,
    /// In a chat, the server's policy, beyond which nothing is shown or changed.
    reach: Option<Policy>,
    /// What the page opens with.
    subject: Subject,
    notes: Vec<String>,
    state: Mutex<State>,
    is_finished: AtomicBool,
}

#[derive(Clone)]
enum Subject {
    History(Selection),
    Stage(StagedPaths),
}

#[derive(Default)]
struct State {
    /// The last listing that the page was given, and what it is of. Acting on it uses it up.
    shown: Option<(Arc<Listing>, Subject)>,
    /// The changes that this review has made by taking something back.
    made: Vec<u64>,
}

impl Review {
    /// Fails if the selection matches no change.
    pub fn of_history(recorder: Recorder, selection: Selection, documents: Parser) -> Result<Self> {
        Self::of_history_within(recorder, selection, documents, None)
    }

    /// Fails if nothing is staged there.
    pub fn of_stage(recorder: Recorder, scope: &StagedPaths, documents: Parser) -> Result<Self> {
        let scope = recorder.staged(scope, Action::Apply)?.scope();
        let scope = scope.ok_or_else(|| Error::refused("Nothing is staged for this."))?;
        Ok(Self::new(recorder, Subject::Stage(scope), documents, None))
    }

    /// For the person in a server's chat: the stage, if that server stages and there is something in it, or else the last
    /// job. It is listed at once, so that it has a revision. `None` if there is neither.
    pub fn in_chat(
        mut recorder: Recorder,
        policy: &Policy,
        is_staging: bool,
        documents: Parser,
    ) -> Result<Option<Self>> {
        recorder.connection = Intent::PERSON;
        let paths = policy.directories().into_iter().map(|directory| directory.real).collect();
        let (scope, reach) = (StagedPaths { paths, working_dir: None }, Some(policy.clone()));
        let review = if is_staging && !recorder.staged_within(&scope, Action::Apply, Some(policy))?.is_empty() {
            Self::new(recorder, Subject::Stage(scope), documents, reach)
        } else {
            let last = Selection { job: Some(WhichJob::Last), ..Selection::default() };
            if last.entries(&Viewer::new(&recorder, Some(policy), &Control::default())?)?.entries.is_empty() {
                return Ok(None);
            }
            Self::of_history_within(recorder, last, documents, reach)?
        };
        review.list(None, &Control::default())?;
        Ok(Some(review))
    }

    fn of_history_within(
        recorder: Recorder,
        mut selection: Selection,
        documents: Parser,
        reach: Option<Policy>,
    ) -> Result<Self> {
        let (mut notes, control) = (Vec::new(), Control::default());
        let selected = selection.some_entries(&Viewer::new(&recorder, reach.as_ref(), &control)?)?;
        // A job that starts during the review must not take the place of the one on the page.
        if selection.job == Some(WhichJob::Last) {
            selection.job = selected.job.map(WhichJob::Id);
            if !selected.notes.is_empty() {
                selection.paths.extend(selection.directory(&recorder)?);
                notes = selected.notes;
            }
        }
        Ok(Self { notes, ..Self::new(recorder, Subject::History(selection), documents, reach) })
    }

    fn new(recorder: Recorder, subject: Subject, documents: Parser, reach: Option<Policy>) -> Self {
        let (notes, state, is_finished) = Default::default();
        Self { recorder, documents, reach, subject, notes, state, is_finished }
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

    pub fn is_of_stage(&self) -> bool {
        matches!(self.subject, Subject::Stage(_))
    }

    /// The one revision that can be acted on now, if any.
    pub fn revision(&self) -> Option<String> {
        self.state().shown.as_ref().map(|(listing, _)| listing.revision.clone())
    }

    pub fn files_shown(&self) -> usize {
        self.state().shown.as_ref().map_or(0, |(listing, _)| files_of(&listing.diff).count())
    }

    fn perform(&self, request: Request) -> Result<Value> {
        let (control, reach) = (Control::default(), self.reach.as_ref());
        let (shown, stale) = (self.state().shown.clone(), json!(Outcome::Stale { paths: Vec::new() }));
        let shown_at = |revision: &str| shown.clone().filter(|(listing, _)| listing.revision == revision);
        match request {
            Request::Jobs => {
                let mut jobs =
                    jobs(&Viewer::new(&self.recorder, reach, &control)?, &Selection::default(), JOBS_LISTED)?;
                jobs.retain(|job| !job.is_own_undo);
                Ok(json!({"jobs": jobs}))
            }
            Request::Files { job } => self.list(job, &control),
            Request::File { key, lines } => {
                let picture_bytes = if reach.is_some() { MAX_PICTURE_BYTES_IN_A_CHAT } else { MAX_PICTURE_BYTES };
                let most = detail::Most { lines, picture_bytes };
                let detail = shown.and_then(|(listing, _)| {
                    detail::of(&listing.diff, listing.find(&key)?, most, &self.documents, &control)
                });
                Ok(detail.map_or(stale, |detail| json!(detail)))
            }
            Request::TakeBack { revision, files, anyway } => {
                let Some((listing, Subject::History(selection))) = shown_at(&revision) else { return Ok(stale) };
                let viewer = Viewer::new(&self.recorder, reach, &control)?;
                let _turn = take_turn(&viewer)?;
                let order = take_back::Order { listing: &listing, choices: &files, anyway };
                let outcome = order.carry_out(&viewer, &selection, &self.documents)?;
                if let Outcome::Done { change, .. } = outcome {
                    self.state().made.extend(change);
                }
                Ok(self.conclude(&outcome))
            }
            Request::Decide { revision, action, file, anyway } => {
                let Some((listing, Subject::Stage(scope))) = shown_at(&revision) else { return Ok(stale) };
                let chosen = self.recorder.staged_within(&scope, Action::Apply, reach)?;
                let decision = decide::Decision { shown: &listing, action, choice: file, anyway };
                Ok(self.conclude(&decision.carry_out(chosen, &self.documents)?))
            }
            Request::PutBack { change } => {
                if !self.state().made.contains(&change) {
                    return Err(Error::refused(format!("Change {change} was not made by this review.")));
                }
                let reply = self.recorder.undo_within(change, reach)?;
                let change = reply.change;
                Ok(self.conclude(&Outcome::Done { change, skipped: 0, notices: Vec::new() }))
            }
            Request::Finish => {
                self.is_finished.store(true, Ordering::Relaxed);
                Ok(json!({}))
            }
        }
    }

    fn conclude(&self, outcome: &Outcome) -> Value {
        if matches!(outcome, Outcome::Done { .. }) {
            self.state().shown = None;
        }
        json!(outcome)
    }

    fn list(&self, job: Option<u64>, control: &Control) -> Result<Value> {
        let (subject, notes) = match job.filter(|_| !self.is_of_stage()) {
            Some(id) => (Subject::History(Selection { job: Some(WhichJob::Id(id)), ..Selection::default() }), &[][..]),
            None => (self.subject.clone(), &self.notes[..]),
        };
        let (listing, whole_job) = match &subject {
            Subject::Stage(scope) => {
                (decide::listing_of(&self.recorder.staged_within(scope, Action::Apply, self.reach.as_ref())?)?, None)
            }
            Subject::History(selection) => {
                let viewer = Viewer::new(&self.recorder, self.reach.as_ref(), control)?;
                let selected = selection.some_entries(&viewer)?;
                let whole_job = selected.job.filter(|_| selection.since.is_none() && selection.paths.is_empty());
                // Beside the selected paths, this lists whatever would have to be taken back with them.
                (Listing::of(Diff::of_reversal(&viewer, &selected.reversal(&viewer)?)?), whole_job)
            }
        };
        let notes = [notes, &listing.diff.notes].concat();
        let reply = json!({
            "revision": listing.revision,
            "isStage": self.is_of_stage(),
            "job": whole_job,
            "notes": notes,
            "directory": listing.directory(),
            "files": listing.rows(),
        });
        self.state().shown = Some((Arc::new(listing), subject));
        Ok(reply)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
