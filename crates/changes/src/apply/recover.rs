//! Settling what a killed process left, so that each of its changes is wholly made or wholly not.

use batas_boundary::{Policy, disk::Flush};

use super::{Work, journal::Journal, run::Runner};
use crate::{
    Control, Error, Result,
    history::{Intent, Orphan, Phase, Recorder, unreadable},
    plan::Places,
    signals::ChangeInProgress,
};

impl Recorder {
    /// Settles what a killed process left half-done within this policy. Runs on a sealed thread,
    /// once for each new policy, before its first call.
    pub fn recover(&self, policy: &Policy) {
        recover(self, Some(policy));
    }
}

/// With no policy, each change is settled under the rules that it was made with.
pub fn recover(recorder: &Recorder, policy: Option<&Policy>) {
    let Some(history) = &recorder.state else { return };
    let settle_one = |id| {
        let Some(orphan) = history.adopt(id).map_err(unreadable)? else { return Ok(()) };
        let policy = policy.map_or_else(|| orphan.intent.policy(), |policy| Ok(policy.clone()));
        match policy.and_then(|policy| check_reach(&policy, &orphan.intent).map(|()| policy)) {
            Ok(policy) => settle(orphan, &Places::new(&policy.for_many_paths(), Some(history.shelf()))),
            Err(cause) if !orphan.pending.is_expired() => return Err(cause),
            Err(_) => orphan.pending.discard(),
        }
        Ok(())
    };
    // The newest first, since it may have been built on what an older one left.
    for id in history.pending_ids().unwrap_or_default().into_iter().rev() {
        // One that lies outside this policy waits for a server that may change it.
        if let Some(cause) = settle_one(id).err().filter(|cause: &Error| !cause.is_denial()) {
            tracing::warn!("the interrupted change {id} cannot be settled yet: {cause}");
        }
    }
    let _ = history.tidy();
}

fn check_reach(policy: &Policy, intent: &Intent) -> Result<()> {
    let denial = |place: &crate::history::StoredLocation| {
        policy.target_at(&place.0).err().map(Error::from).filter(Error::is_denial)
    };
    intent.places.iter().find_map(denial).map_or(Ok(()), Err)
}

fn settle(mut orphan: Orphan, places: &Places) {
    let _in_progress = ChangeInProgress::begin("a change that had been interrupted was settled first");
    let work = Work { places, control: &Control::committing(), held: None };
    let (id, phase, record) = (orphan.pending.id, orphan.pending.header.phase, orphan.record.take());
    // If it never began to commit, dropping the journal sweeps what it built.
    let mut journal = Journal::resume(&work, orphan);
    let Some((mut plan, script)) = record else { return };
    let mut runner =
        Runner { work: &work, plan: &mut plan, flush: Flush::default(), notices: Vec::new(), is_plan_amended: false };
    let is_made = match phase {
        Phase::Made => true,
        Phase::Second => script.second.iter().all(|call| runner.was_made(call)),
        Phase::First => script.second.is_empty() && script.first.iter().all(|call| runner.was_made(call)),
        Phase::Preparing => false,
    };
    let begun = script.first.len() + if phase == Phase::Second { script.second.len() } else { 0 };
    let is_settled = if is_made {
        runner.conclude(&script, &mut journal).is_ok()
    } else {
        runner.reverse(&script, begun, &mut journal)
    };
    runner.notices.iter().for_each(|remark| tracing::warn!("{remark}"));
    if is_made {
        let _ =
            journal.finish().inspect_err(|cause| tracing::warn!("change {id} cannot be entered in history: {cause}"));
    } else if !is_settled {
        let outcome = journal.interrupted(&plan, &script, &Error::refused("its process was killed"));
        tracing::warn!("{outcome}");
    }
}
