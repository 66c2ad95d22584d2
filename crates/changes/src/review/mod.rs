//! What the review page shows, and what it can do.
//!
//! Nothing is acted on that the person has not seen as it is, and nothing that they have kept is taken back. Both hold
//! because the page keeps no decision for itself. Each row of a `listing` has a key made from its place and contents,
//! and the page names rows only by those. `decisions` holds which keys were seen and kept, and what was done. An `order`
//! is worked out from these, and `take_back` carries it out in history, or `staged` on the stage, each after a fresh look
//! at the disk.
//!
//! [`Review::answer`] takes one JSON request and gives one JSON reply, so any transport can carry the page's calls.

mod conflict;
mod decisions;
mod detail;
mod divided;
mod hunks;
mod listing;
mod marks;
mod messages;
mod order;
mod staged;
mod steps;
mod subject;
mod take_back;
mod wording;
mod words;

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use batas_boundary::Policy;
use batas_documents::Parser;
use decisions::{Decisions, WayBack};
use messages::{Action, Decision, Outcome, Request};
use order::Order;
use serde_json::{Value, json};
use subject::Subject;

use crate::{
    Control, Error, Result,
    history::{Intent, Recorder},
    show::{Selection, Viewer, WhichJob},
    stage::{self, StagedPaths},
    undo::take_turn,
};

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
    decisions: Mutex<Decisions>,
    is_finished: AtomicBool,
}

impl Review {
    /// Fails if the selection matches no change.
    pub fn of_history(recorder: Recorder, selection: Selection, documents: Parser) -> Result<Self> {
        Self::of_history_within(recorder, selection, documents, None)
    }

    /// Fails if nothing is staged there.
    pub fn of_stage(recorder: Recorder, scope: &StagedPaths, documents: Parser) -> Result<Self> {
        let scope = recorder.staged(scope, stage::Action::Apply)?.scope();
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
        let review = if is_staging && !recorder.staged_within(&scope, stage::Action::Apply, Some(policy))?.is_empty() {
            Self::new(recorder, Subject::Stage(scope), documents, reach)
        } else {
            let last = Selection { job: Some(WhichJob::Last), ..Selection::default() };
            if last.entries(&Viewer::new(&recorder, Some(policy), &Control::default())?)?.entries.is_empty() {
                return Ok(None);
            }
            Self::of_history_within(recorder, last, documents, reach)?
        };
        review.list(&mut review.decisions(), None)?;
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
        let (notes, decisions, is_finished) = Default::default();
        Self { recorder, documents, reach, subject, notes, decisions, is_finished }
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

    /// Whether all that was staged for it has been applied or discarded.
    pub fn is_settled(&self) -> bool {
        self.decisions().has_emptied_the_stage
    }

    pub fn is_of_stage(&self) -> bool {
        matches!(self.subject, Subject::Stage(_))
    }

    /// The one revision that can be acted on now, if any.
    pub fn revision(&self) -> Option<String> {
        self.decisions().shown.as_ref().map(|shown| shown.listing.revision.clone())
    }

    pub fn files_shown(&self) -> usize {
        self.decisions().shown.as_ref().map_or(0, |shown| shown.listing.len())
    }

    fn perform(&self, request: Request) -> Result<Value> {
        let stale = || json!(Outcome::Stale { paths: Vec::new() });
        match request {
            Request::Jobs => self.jobs(),
            Request::Files { job } => {
                let mut decisions = self.decisions();
                let dropped = self.list(&mut decisions, job)?;
                Ok(self.describe(&decisions, dropped))
            }
            Request::File { key, lines } => Ok(self.open(&key, lines)?.unwrap_or_else(stale)),
            Request::Keep { keys, hunk, is_kept } => {
                let rows = self.decisions().keep(&keys, hunk.as_deref(), is_kept, &self.documents)?;
                Ok(rows.map_or_else(stale, |rows| json!({"rows": rows})))
            }
            Request::Decide(decision) => Ok(json!(self.decide(&decision)?)),
            Request::PutBack { deed } => Ok(json!(self.put_back(deed)?)),
            Request::Finish => {
                self.is_finished.store(true, Ordering::Relaxed);
                Ok(json!({}))
            }
        }
    }

    /// One row's diff, which the person has then seen. `None` if the row is no longer as it was listed.
    fn open(&self, key: &str, lines: usize) -> Result<Option<Value>> {
        let (control, mut decisions) = (Control::default(), self.decisions());
        let Some((shown, marks)) = decisions.on_the_page() else { return Ok(None) };
        let (listing, Some(index)) = (&shown.listing, shown.listing.index_of(key)) else { return Ok(None) };
        let picture_bytes = if self.reach.is_some() { MAX_PICTURE_BYTES_IN_A_CHAT } else { MAX_PICTURE_BYTES };
        let (file, most) = (listing.file(index), detail::Most { lines, picture_bytes });
        let Some(mut detail) = detail::of(listing, file, most, &self.documents, &control) else { return Ok(None) };
        if file.conflict.is_some() {
            conflict::explain(listing, file, most, &mut detail, &self.documents, &control);
            let viewer = Viewer::new(&self.recorder, self.reach.as_ref(), &control)?;
            detail.job_in_the_way = conflict::job_in_the_way(&viewer, &shown.changes, file)?;
        }
        marks.see(listing, index);
        detail.hunks.iter_mut().for_each(|hunk| hunk.is_kept = marks.keeps_hunk(listing, index, &hunk.id));
        detail.row = Some(marks.row(listing, index));
        Ok(Some(json!(detail)))
    }

    fn decide(&self, decision: &Decision) -> Result<Outcome> {
        let (control, reach, mut decisions) = (Control::default(), self.reach.as_ref(), self.decisions());
        let on_the_page = decisions.on_the_page().filter(|(shown, _)| shown.listing.revision == decision.revision);
        let Some((shown, marks)) = on_the_page else { return Ok(Outcome::Stale { paths: Vec::new() }) };
        let order = match Order::new(&shown.listing, marks, decision) {
            Ok(order) => order,
            Err(stale) => return Ok(stale),
        };
        let carried_out = match (&shown.subject, decision.action) {
            (Subject::History(selection), Action::TakeBack) => {
                let viewer = Viewer::new(&self.recorder, reach, &control)?;
                let _turn = take_turn(&viewer)?;
                take_back::carry_out(order, &viewer, selection, &self.documents)?
            }
            (Subject::Stage(scope), Action::Apply | Action::Discard) => {
                let chosen = self.recorder.staged_within(scope, stage::Action::Apply, reach)?;
                staged::carry_out(order, chosen, &self.documents)?
            }
            _ => return Err(Error::refused("Bad request: that cannot be done with what is shown.")),
        };
        Ok(carried_out.map_or_else(|outcome| outcome, |done| decisions.record(done)))
    }

    /// The deed stays listed unless this succeeds.
    fn put_back(&self, deed: usize) -> Result<Outcome> {
        let (reach, mut decisions) = (self.reach.as_ref(), self.decisions());
        let change =
            match decisions.way_back(deed).ok_or_else(|| Error::refused("That cannot be put back any more."))? {
                WayBack::Undo(change) => Some(self.recorder.undo_within(*change, reach)?),
                WayBack::Stage(discarded) => self.recorder.stage_again(discarded, reach).map(|()| None)?,
            };
        Ok(decisions.record_reversal(deed, change.flatten()))
    }

    fn decisions(&self) -> MutexGuard<'_, Decisions> {
        self.decisions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
