//! A change's pending entry, or what stands in for it where there is no state folder.
//!
//! Dropped unfinished, it removes what the change has built, and then the entry.

use std::io;

use super::{Actor, Cause, Work, discard::sweep};
use crate::{
    Error, Result,
    history::{Begun, Demand, Intent, Orphan, Pending, Phase, Script},
    plan::{Content, Plan, Stream},
};

/// What may be held in memory for putting back when there is no state folder.
const MEMORY_BYTES: u64 = 256 << 20;

pub struct Journal<'a> {
    work: &'a Work<'a>,
    pending: Option<Pending<'a>>,
    intent: Option<Intent>,
    job: u64,
    pub keeps_history: bool,
    /// How much may still be saved of what is not needed for an undo.
    pub spare_bytes: u64,
    bytes_in_memory: u64,
}

impl<'a> Journal<'a> {
    pub fn begin(actor: Actor<'a>, work: &'a Work<'a>, cause: &Cause, demand: Demand) -> Result<Self> {
        let cap = cause.cap.or(actor.recorder.state.as_ref().map(|history| history.cap)).unwrap_or(0);
        let (pending, job, spare_bytes) =
            match actor.recorder.begin(demand, cap, cause.joins.unwrap_or(cause.connection))? {
                Some(Begun { pending, job, spare_bytes }) => (Some(pending), job, spare_bytes),
                None => (None, 0, 0),
            };
        let keeps_history = actor.recorder.has_history();
        Ok(Self { work, pending, intent: None, job, keeps_history, spare_bytes, bytes_in_memory: 0 })
    }

    /// For a change that another process began. That one decided whether history is kept: without, it names no job.
    pub fn resume(work: &'a Work<'a>, Orphan { pending, intent, .. }: Orphan<'a>) -> Self {
        let (job, keeps_history) = (intent.job, intent.job != 0);
        Self {
            work,
            pending: Some(pending),
            intent: Some(intent),
            job,
            keeps_history,
            spare_bytes: 0,
            bytes_in_memory: 0,
        }
    }

    pub fn id(&self) -> u64 {
        self.pending.as_ref().map_or(0, |pending| pending.id)
    }

    /// Comes before anything is built.
    pub fn describe(&mut self, intent: Intent) -> Result<()> {
        let intent = self.intent.insert(Intent { job: self.job, ..intent });
        self.pending.as_mut().map_or(Ok(()), |pending| pending.describe(intent))
    }

    pub fn save(&mut self, stream: &Stream) -> Result<Content> {
        if let Some(pending) = &mut self.pending {
            return pending.save(stream, self.work.control);
        }
        self.bytes_in_memory += stream.size();
        if self.bytes_in_memory > MEMORY_BYTES {
            return Err(Error::refused(
                "Without a state folder, at most 256 MiB can be held for putting back if this change fails. \
                 Nothing was changed. The user can give one with --state-dir.",
            ));
        }
        stream.to_vec(self.work.control).map(Content::of)
    }

    pub fn record(&mut self, plan: &Plan, script: &Script, phase: Phase) -> Result<()> {
        let Some(pending) = &mut self.pending else { return Ok(()) };
        let moves = plan.steps.iter().filter(|step| step.is_move).filter_map(|step| step.to.as_ref());
        for shelved in moves.filter(|to| self.work.places.is_shelved(to)) {
            pending.keep_on_shelf(shelved.beneath.iter().next().unwrap_or_default())?;
        }
        pending.record(plan, script, phase)
    }

    pub fn enter(&mut self, phase: Phase) -> Result<()> {
        self.pending.as_mut().map_or(Ok(()), |pending| pending.enter(phase))
    }

    /// Without history nothing depends on the entry after a power cut, but for a plan of several calls.
    pub fn sync(&self) -> Result<()> {
        self.pending.as_ref().filter(|_| self.keeps_history).map_or(Ok(()), Pending::sync)
    }

    pub fn sync_always(&self) -> Result<()> {
        self.pending.as_ref().map_or(Ok(()), Pending::sync)
    }

    /// Enters the change in history, and gives its id if history is kept.
    pub fn finish(mut self) -> io::Result<Option<u64>> {
        let intent = self.intent.take();
        match (self.pending.take(), intent) {
            (Some(pending), Some(intent)) if self.keeps_history => pending.finish(&intent).map(Some),
            (pending, _) => {
                pending.into_iter().for_each(Pending::discard);
                Ok(None)
            }
        }
    }

    /// For a change that could be neither finished nor reversed. It joins history, so that an undo can take back the
    /// part that stands.
    pub fn interrupted(mut self, plan: &Plan, script: &Script, cause: &Error) -> Error {
        if let Some(pending) = &mut self.pending {
            pending.header.is_interrupted = true;
        }
        let _ = self.record(plan, script, Phase::Made).and_then(|()| self.sync());
        self.sweep();
        let id = self.finish().ok().flatten();
        let remedy =
            id.map_or_else(String::new, |id| format!(" History holds it as change {id}, which can be undone."));
        Error::refused(format!(
            "The change failed part-way, and a part could not be put back.{remedy} The cause: {cause}"
        ))
    }

    fn sweep(&self) {
        self.intent.iter().flat_map(|intent| &intent.built).for_each(|spot| sweep(self.work, spot));
    }
}

impl Drop for Journal<'_> {
    fn drop(&mut self) {
        // Recovery must not take a temporary name that has been swept for one that was given its place.
        let _ = self.enter(Phase::Preparing);
        self.sweep();
        self.pending.take().into_iter().for_each(Pending::discard);
    }
}
