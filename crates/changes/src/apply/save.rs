//! What of a change goes into its entry: all that it destroys, and new text where there is room.

use std::collections::HashSet;

use super::{Cause, Work, journal::Journal};
use crate::{
    Result,
    history::{Call, Demand, Script},
    plan::{Content, Data, MAX_EDIT_BYTES, Plan, Stamp, Step, attributes_of},
};

/// A new file up to this size is saved too, so that the change can be shown after later ones.
const SHOWN_BYTES: u64 = 256 * 1024;
/// Roughly what an entry takes apart from its contents and paths.
const ENTRY_BYTES: u64 = 512;
const STEP_BYTES: u64 = 64;

pub fn demand(plan: &Plan, cause: &Cause) -> Demand {
    let mut demand = Demand { needed: ENTRY_BYTES, is_undo: cause.undoing.is_some(), ..Demand::default() };
    for step in &plan.steps {
        let paths =
            step.from.iter().chain(&step.to).map(|at| at.directory.as_os_str().len() + at.beneath.as_os_str().len());
        let is_append = step.revisions.iter().any(|revision| revision.at.is_some());
        let tail = step.new_content().filter(|_| is_append).map_or(0, |tail| tail.size);
        let record_bytes = STEP_BYTES + 2 * paths.sum::<usize>() as u64;
        demand.record_bytes += record_bytes;
        demand.needed = demand.needed.saturating_add(destroyed_bytes(step)).saturating_add(tail + record_bytes);
        demand.wanted +=
            if is_worth_showing(step, plan.steps.len()) { step.new_content().map_or(0, |new| new.size) } else { 0 };
        demand.destroys |= step.deleted().is_some() || destroyed_bytes(step) > 0;
    }
    demand
}

pub fn destroyed_bytes(step: &Step) -> u64 {
    step.old_content().filter(|old| !matches!(old.data, Data::CopyOf(_))).map_or(0, |old| old.size)
}

/// Merging around later edits needs both sides of a rewrite. Of many new copies none is saved: their originals are there.
fn is_worth_showing(step: &Step, steps: usize) -> bool {
    let most = if step.is_rewrite() { MAX_EDIT_BYTES } else { SHOWN_BYTES };
    let is_copy = |new: &Content| matches!(new.data, Data::Disk(_) | Data::CopyOf(_));
    step.new_content().is_some_and(|new| new.size <= most && (steps == 1 || step.is_rewrite() || !is_copy(new)))
}

/// Afterwards the plan's contents are those in the entry.
pub fn save(work: &Work, journal: &mut Journal, plan: &mut Plan, script: &Script, cause: &Cause) -> Result<()> {
    let in_place =
        script.first.iter().filter_map(|call| if let Call::Overwrite { step } = call { Some(*step) } else { None });
    let in_place: HashSet<_> = in_place.collect();
    let steps = plan.steps.len();
    let may_be_reversed = script.first.len() + script.second.len() > 1;
    for (index, step) in plan.steps.iter_mut().enumerate() {
        work.control.advance(1)?;
        let is_in_place = in_place.contains(&index);
        if journal.keeps_history || (step.is_altered() && (is_in_place || may_be_reversed)) {
            save_old(work, journal, step)?;
        }
        let is_wanted = journal.keeps_history && is_worth_showing(step, steps);
        if let Some(new) = step.revisions.last_mut().and_then(|revision| revision.new.as_mut()) {
            // What is written in place is read from here, since its source may be changed by an earlier call.
            let mut saved = None;
            if is_in_place || (is_wanted && new.size <= journal.spare_bytes) {
                journal.spare_bytes = journal.spare_bytes.saturating_sub(new.size);
                saved = match new.stream(work.places).and_then(|stream| journal.save(&stream)) {
                    Err(cause) if is_in_place => return Err(cause),
                    outcome => outcome.ok(),
                };
            }
            *new = saved.map_or_else(|| unsaved(work, new), Ok)?;
        }
        if cause.undoing.is_none() {
            step.causes.clear();
        }
    }
    Ok(())
}

/// What an entry says of a content that it does not hold. One that an older entry holds may go with that.
fn unsaved(work: &Work, content: &Content) -> Result<Content> {
    let hash = match content.hash {
        None => content.stream(work.places)?.digest(work.control)?.hash,
        known => known,
    };
    let data = match &content.data {
        Data::Disk(original) | Data::CopyOf(original) => Data::CopyOf(original.clone()),
        _ => Data::Missing,
    };
    Ok(Content { size: content.size, hash, data })
}

fn save_old(work: &Work, journal: &mut Journal, step: &mut Step) -> Result<()> {
    if step.deleted().is_some() || step.is_remade() {
        step.old_attributes = Some(Box::new(attributes_of(&work.places.target(step.place())?)?));
    }
    let (Some(from), Some(revision)) = (&step.from, step.revisions.first_mut()) else { return Ok(()) };
    let Some(old) = revision.old.as_mut().filter(|old| !matches!(old.data, Data::CopyOf(_))) else { return Ok(()) };
    if old.size == 0 {
        *old = Content::of(Vec::new());
        return Ok(());
    }
    work.with_file(from, |locked| {
        locked.confirm(*step.seen.get_or_insert(Stamp::of(&locked.meta)))?;
        *old = journal.save(&locked.rest(revision.at.unwrap_or(0))?.expecting(old.hash))?;
        Ok(())
    })
}
