//! A deletion that is too large to save in history is moved into the state folder instead, which copies nothing.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    time::SystemTime,
};

use batas_boundary::{Kind, Location};
use jiff::Timestamp;

use super::{Work, save::destroyed_bytes};
use crate::{
    Result,
    history::{KEPT_FOR, Recorder},
    plan::{Places, Plan, Step},
};

/// Turns the largest deletions into moves until the rest fits under the cap, and gives what the caller should know.
/// What cannot be moved stays as it is, and is then refused for its size.
pub fn shelve_what_is_too_large(work: &Work, recorder: &Recorder, plan: &mut Plan) -> Result<Vec<String>> {
    let Ok(history) = recorder.history() else { return Ok(Vec::new()) };
    let mut bytes = plan.steps.iter().map(destroyed_bytes).fold(0, u64::saturating_add);
    if bytes <= history.cap {
        return Ok(Vec::new());
    }
    let mut deletions = deletions(plan);
    deletions.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    let (mut gone, mut notices) = (HashSet::new(), Vec::new());
    for (steps, own_bytes) in deletions {
        let top = plan.steps[steps[0]].clone();
        let shelved = Location::new(history.shelf().to_owned(), format!("new-{}", steps[0]).into());
        if bytes <= history.cap || own_bytes == 0 || !can_be_shelved(work, plan, &steps, &shelved)? {
            continue;
        }
        if notices.is_empty() {
            let until = Timestamp::try_from(SystemTime::now() + KEPT_FOR).unwrap_or_default().strftime("%Y-%m-%d");
            notices.push(format!(
                "{} is too large to copy into history, so it was moved into the state folder, and can still be brought \
                 back. No space is freed until {until}, or until the user runs `batas history --purge`.",
                work.places.shown(top.place())
            ));
        }
        plan.steps[steps[0]] =
            Step { causes: top.causes.clone(), ..Step::relocate(top.place().clone(), shelved, top.kind) };
        gone.extend(steps.into_iter().skip(1));
        bytes -= own_bytes;
    }
    let steps = plan.steps.drain(..).enumerate().filter(|(index, _)| !gone.contains(index));
    plan.steps = steps.map(|(_, step)| step).collect();
    Ok(notices)
}

/// Names what is new on the shelf after the change that puts it there, so that it is kept as long as that change is.
pub fn name_after(id: u64, places: &Places, plan: &mut Plan) {
    for to in plan.steps.iter_mut().filter_map(|step| step.to.as_mut()).filter(|to| places.is_shelved(to)) {
        if let Some(number) = to.beneath.to_str().and_then(|name| name.strip_prefix("new-")) {
            to.beneath = format!("{id}-{number}").into();
        }
    }
}

/// The steps of each thing that is deleted whole, its own first, and the bytes in it.
fn deletions(plan: &Plan) -> Vec<(Vec<usize>, u64)> {
    let (mut deletions, mut part_of) = (Vec::<(Vec<usize>, u64)>::new(), HashMap::<PathBuf, usize>::new());
    for (index, path) in plan.departures().into_iter().rev().filter(|(index, _)| !plan.steps[*index].is_move) {
        let whole = path.parent().and_then(|folder| part_of.get(folder).copied()).unwrap_or_else(|| {
            deletions.push(Default::default());
            deletions.len() - 1
        });
        deletions[whole].0.push(index);
        deletions[whole].1 += destroyed_bytes(&plan.steps[index]);
        part_of.extend((plan.steps[index].kind == Kind::Directory).then_some((path, whole)));
    }
    deletions
}

/// A file with another name could still be changed through that one, so it would not be kept as it was. That all of it
/// can be removed later has been checked with the plan.
fn can_be_shelved(work: &Work, plan: &Plan, steps: &[usize], shelved: &Location) -> Result<bool> {
    if work.places.slot(plan.steps[steps[0]].place())?.mount()? != work.places.slot(shelved)?.mount()? {
        return Ok(false);
    }
    for step in steps.iter().map(|index| &plan.steps[*index]).filter(|step| step.kind == Kind::File) {
        work.control.advance(1)?;
        if work.places.original(step.place())?.existing()?.links > 1 {
            return Ok(false);
        }
    }
    Ok(true)
}
