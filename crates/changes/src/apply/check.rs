//! Whether a plan may be carried out, and whether the disk is still as it expects. This changes nothing.

use std::{collections::HashSet, ops::ControlFlow, path::PathBuf, time::SystemTime};

use batas_boundary::{Item, Kind, Location, Meta, Policy, Target};

use super::changed_meanwhile;
use crate::{
    Control, Error, Result,
    office_lock::OfficeLock,
    plan::{Places, Plan, Stamp, Step, lay_admitting},
};

/// How many wrong steps a refusal names.
const PROBLEMS_NAMED: usize = 50;

/// What is wrong with one step.
pub struct Problem {
    pub step: usize,
    pub error: Error,
}

/// Fails only if the call is cancelled.
pub fn check(places: &Places, plan: &Plan, control: &Control) -> Result<Vec<Problem>> {
    let (mut problems, departures) = (Vec::new(), departing_paths(plan));
    for (index, step) in plan.steps.iter().enumerate() {
        control.advance(1)?;
        problems
            .extend(check_before(places, step, &departures, control).err().map(|error| Problem { step: index, error }));
    }
    // The plan is rehearsed in an overlay, since a name may only be free, or a folder only be there, once other steps
    // have been made.
    let mut from_shelf = Vec::new();
    let admits = |view: &mut Policy, index: usize| {
        control.advance(1)?;
        let step = &plan.steps[index];
        let outcome = check_arrival(places, view, step, &from_shelf, control);
        problems.extend(outcome.err().map(|error| Problem { step: index, error }));
        let Some(to) = step.to.as_ref().filter(|_| places.is_shelved(step.place())) else { return Ok(true) };
        // The overlay cannot see into the shelf.
        view.overlay_mut().set(&to.path(), Item::Folder(Meta::unwritten(Kind::Directory, 0, 0, SystemTime::now(), 0)));
        from_shelf.push(to.path());
        Ok(false)
    };
    let mut view = places.policy.clone();
    if plan.steps.iter().any(|step| step.arrives().is_some()) {
        lay_admitting(&mut view, plan, SystemTime::now(), admits)?;
    }
    // The rules judge the folder as the plan leaves it. A link can give a covered name to what arrived before it, and a
    // file that gets new content in a folder that moves has to be changeable under its new name too.
    let places_a_link = plan.steps.iter().any(|step| step.kind == Kind::Link && step.arrives().is_some());
    let reported: HashSet<_> = problems.iter().map(|problem| problem.step).collect();
    for (index, step) in plan.steps.iter().enumerate().filter(|(index, _)| !reported.contains(index)) {
        let to = step.to.as_ref().filter(|to| !places.is_shelved(to));
        let to = to.filter(|_| places_a_link || (step.is_altered() && step.from != step.to));
        let denial = to.and_then(|to| view.target_at(to).err()).map(Error::from).filter(Error::is_denial);
        let error = denial.or_else(|| check_closed(places, plan, step).err());
        problems.extend(error.map(|error| Problem { step: index, error }));
    }
    control.check().map(|()| problems)
}

/// The same once more for what is deleted, just before it goes. Saving it may have taken long.
pub(super) fn check_deletions(places: &Places, plan: &Plan, control: &Control) -> Result<Vec<Problem>> {
    let (mut problems, departures) = (Vec::new(), departing_paths(plan));
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.deleted().is_some()) {
        control.advance(1)?;
        let outcome = places.target(step.place()).and_then(|target| compare(&target, step, &departures));
        problems.extend(outcome.err().map(|error| Problem { step: index, error }));
    }
    Ok(problems)
}

/// One error for all the problems, if there are any.
pub fn refusal(mut problems: Vec<Problem>, plan: &Plan, has_numbered_steps: bool) -> Result<()> {
    if problems.len() <= 1 && !has_numbered_steps {
        return problems.pop().map_or(Ok(()), |problem| Err(problem.error));
    }
    let number = |problem: &Problem| plan.steps[problem.step].causes.last().copied().filter(|_| has_numbered_steps);
    let mut numbered: Vec<_> = problems.into_iter().map(|problem| (number(&problem), problem.error)).collect();
    numbered.sort_by_key(|(number, _)| *number);
    Error::of_many(numbered, PROBLEMS_NAMED).map_or(Ok(()), Err)
}

/// Root may write any file, but one that is marked read-only is meant to stay.
pub fn check_write_permission(target: &Target) -> Result<()> {
    if target.existing()?.mode & 0o222 == 0 {
        return Err(Error::refused(format!("Permission denied: {} has no write permission.", target.shown())));
    }
    Ok(())
}

/// A document that an office program has open stays as it is, under its name. Only deleting it is left to the caller.
fn check_closed(places: &Places, plan: &Plan, step: &Step) -> Result<()> {
    let changed = step.from.as_ref().filter(|_| step.is_move || step.is_rewrite());
    for document in changed.into_iter().chain(step.arrives()).filter(|_| step.kind == Kind::File) {
        let is_cleared =
            |lock: &OfficeLock| plan.steps.iter().filter_map(Step::deleted).any(|it| it.path() == lock.path);
        if let Some(lock) = OfficeLock::beside(places.policy, document).filter(|lock| !is_cleared(lock)) {
            return Err(lock.refusal(&places.shown(document)));
        }
    }
    Ok(())
}

fn departing_paths(plan: &Plan) -> HashSet<PathBuf> {
    let deletes_a_folder = plan.steps.iter().any(|step| step.deleted().is_some() && step.kind == Kind::Directory);
    plan.steps.iter().filter(|_| deletes_a_folder).filter_map(Step::departs).map(Location::path).collect()
}

fn check_before(places: &Places, step: &Step, departures: &HashSet<PathBuf>, control: &Control) -> Result<()> {
    let Some(from) = &step.from else { return Ok(()) };
    let target = places.target(from)?;
    compare(&target, step, departures)?;
    if step.is_remade() && step.kind == Kind::File {
        target.check_unlinkable()?;
    } else if step.is_rewrite() {
        check_write_permission(&target)?;
        target.check_writable()?;
    }
    if step.deleted().is_some() {
        if step.kind == Kind::Special {
            return Err(Error::special(&target.shown()));
        }
        if step.kind == Kind::Link && !places.is_shelved(from) {
            places.policy.check_contents_of(&target, None, &|| control.advance(1).is_ok())?;
        }
        target.check_unlinkable()?;
    }
    Ok(())
}

fn compare(target: &Target, step: &Step, departures: &HashSet<PathBuf>) -> Result<()> {
    let mut is_as_seen = target.meta().is_some_and(|meta| {
        meta.kind == step.kind
            && step.seen.filter(|_| !step.revisions.is_empty()).is_none_or(|seen| seen == Stamp::of(meta))
    });
    if is_as_seen && step.deleted().is_some() && step.kind == Kind::Directory {
        let folder = step.place().path();
        target.open_dir()?.list_whole(|name, _| {
            is_as_seen = departures.contains(&folder.join(name));
            if is_as_seen { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
    }
    if is_as_seen { Ok(()) } else { Err(changed_meanwhile(&target.shown())) }
}

fn check_arrival(places: &Places, view: &Policy, step: &Step, from_shelf: &[PathBuf], control: &Control) -> Result<()> {
    let proceed = || control.advance(1).is_ok();
    let Some(to) = step.to.as_ref().filter(|to| !places.is_shelved(to)) else {
        let from = step.from.as_ref().map(|from| places.target(from)).transpose()?;
        return Ok(from.map_or(Ok(()), |from| places.policy.check_contents_of(&from, None, &proceed))?);
    };
    let target = view.target_at(to)?;
    if target.meta().is_some() {
        return Err(batas_boundary::Error::Exists(target.shown()).into());
    }
    if !from_shelf.iter().any(|folder| to.path().starts_with(folder)) {
        target.check_parent()?;
    }
    // A source that has gone is reported once, with the other sources.
    match step.from.as_ref().filter(|_| step.kind != Kind::File).and_then(|from| places.target(from).ok()) {
        Some(from) if from.meta().is_some() => Ok(places.policy.check_contents_of(&from, Some(&target), &proceed)?),
        _ => Ok(()),
    }
}
