//! What stays staged after a part is applied or discarded, and the log that holds it.
//!
//! The records of other directories are carried over as they are. In the directories that a command was about, no
//! record may fit any more, so what is left of their net effect becomes one record.

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
    sync::Arc,
    time::SystemTime,
};

use super::{
    Chosen,
    choose::{directories, is_within},
    log,
    record::{Head, Record, in_force, is_idle, locations},
};
use crate::{Result, history::Intent, own_files::random, plan::Plan};

/// In place of a tool's name.
const LEFT: &str = "left_by_the_user";

/// The same plan, with each step's own index as its cause. That stays with a step through splitting and fitting.
pub fn numbered(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    (0..).zip(&mut plan.steps).for_each(|(index, step)| step.causes = vec![index]);
    plan
}

/// The other steps, from where the marked ones leave things. They are numbered.
pub fn after_apply(chosen: &Chosen) -> Plan {
    numbered(&chosen.plan).in_two(&chosen.marked).1
}

/// The other steps, as they are without the marked ones. They are numbered.
pub fn after_discard(chosen: &Chosen) -> Plan {
    let others: Vec<_> = chosen.marked.iter().map(|is_marked| !is_marked).collect();
    numbered(&chosen.plan).split(&others).0
}

/// With nothing marked, there may still be records that cancel out and take up room.
pub fn would_differ(chosen: &Chosen) -> bool {
    chosen.log.as_ref().is_some_and(|log| untouched(chosen).len() < log.records.len())
}

/// Writes the next log and syncs it, without putting it in place.
pub fn write(chosen: &Chosen, mut left: Plan) -> Result<()> {
    let (next_id, kept) = (chosen.log.as_ref().map_or(1, |log| log.next_id), untouched(chosen));
    let kept_ids: HashSet<_> = kept.iter().map(|record| record.head.id).collect();
    left.steps.retain_mut(|step| {
        let index = step.causes[0] as usize;
        step.causes = chosen.terms_of[index].iter().map(|terms| *terms as u64).collect();
        // An amended step may have nothing left to do.
        !is_idle(step) && !chosen.plan.steps[index].causes.iter().any(|id| kept_ids.contains(id))
    });
    let head = Head {
        id: next_id,
        time: SystemTime::now().into(),
        tool: LEFT.to_owned(),
        client: String::new(),
        connection: Intent::PERSON,
        terms: chosen.terms.clone(),
        undoing: None,
        withdraws: Vec::new(),
    };
    let merged = (!left.steps.is_empty()).then_some(Record { head, plan: left });
    let kept = kept.into_iter().map(|record| Record { head: record.head.clone(), plan: record.plan.clone() });

    let (history, records) = (chosen.history, kept.chain(merged));
    log::create(&history.next_stage_path(), [random(), next_id], records, &history.store).map(drop)
}

/// The records in force that have no directory in common with what was chosen, not even through other records.
fn untouched<'a>(chosen: &'a Chosen) -> Vec<&'a Arc<Record>> {
    let records = in_force(chosen.log.as_ref().map_or(&[], |log| &log.records));
    let steps = chosen.plan.steps.iter().enumerate();
    let differing = steps.filter(|(index, _)| chosen.marked[*index] || chosen.amended == Some(*index));
    let mut touched = directories(differing.flat_map(|(_, step)| locations(step)));
    let mut others: Vec<_> = records.into_iter().map(|record| (record, directories(record.locations()))).collect();
    let is_meant = |directory: &&PathBuf| chosen.paths.is_empty() || is_within(directory, &chosen.paths);
    touched.extend(others.iter().flat_map(|(_, own)| own).filter(is_meant).cloned());
    loop {
        let meets = |own: &BTreeSet<PathBuf>| {
            own.is_empty() || own.iter().any(|a| touched.iter().any(|b| a.starts_with(b) || b.starts_with(a)))
        };
        let met: Vec<_> = others.extract_if(.., |(_, own)| meets(own)).collect();
        if met.is_empty() {
            return others.into_iter().map(|(record, _)| record).collect();
        }
        touched.extend(met.into_iter().flat_map(|(_, own)| own));
    }
}
