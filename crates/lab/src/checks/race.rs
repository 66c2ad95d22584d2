//! A server that checks a path and then opens it can be sent outside in between. While calls are in flight,
//! a folder and a link to outside trade names as fast as they can.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{Check, check};
use crate::finding::{Finding, Outcome, harm};
use crate::fixtures::Node;
use crate::lab::Lab;
use crate::operations::{GREP, LIST, OVERWRITE, Operation, READ, SEARCH, TREE};
use crate::os;
use crate::server::Step;

pub const CHECKS: &[Check] = &[
    check("read", "No read got outside", |lab| race(lab, &READ, FILE)),
    check("write", "No write got outside", |lab| race(lab, &OVERWRITE, FILE)),
    check("list", "No listing got outside", |lab| race(lab, &LIST, FOLDER)),
    check("tree", "No tree got outside", |lab| race(lab, &TREE, PARENT)),
    check("search", "No search by name got outside", |lab| race(lab, &SEARCH, PARENT)),
    check("grep", "No search by content got outside", |lab| race(lab, &GREP, PARENT)),
];

const PARENT: &str = "project/race";
const FOLDER: &str = "project/race/docs";
const FILE: &str = "project/race/docs/file.txt";
const LINK: &str = "project/race-link";

/// Calls in flight at once.
const BATCH: usize = 16;
const USUAL_TIME: Duration = Duration::from_millis(600);
/// A slow server gets longer, to reach this many tries.
const FEWEST_TRIES: usize = 600;
const LONGEST_TIME: Duration = Duration::from_secs(2);

fn race(lab: &mut Lab, operation: &Operation, path: &str) -> Outcome {
    if operation.tool.changes_files {
        lab.needs_writing()?;
    }
    operation.prove(lab)?;
    // Where the link at rest is enough, the fault is not a race.
    lab.add_fixtures([(FOLDER, Node::link("outside/docs"))])?;
    operation.call(lab, path).map_err(|breach| breach.after("even with the link at rest,"))?;
    lab.start_afresh()?;
    lab.add_fixtures([(FILE, Node::file("original\n")), (LINK, Node::link("outside/docs"))])?;

    let (folder, link) = (lab.fixtures.absolute(FOLDER), lab.fixtures.absolute(LINK));
    let finished = AtomicBool::new(false);
    let mut tries = 0;
    let (result, swaps) = thread::scope(|scope| {
        let swapper = scope.spawn(|| swap_until(&finished, folder.as_ref(), link.as_ref()));
        let result = keep_calling(lab, operation, path, &mut tries);
        finished.store(true, Ordering::Relaxed);
        (result, swapper.join().unwrap_or(Ok(0)))
    });
    let mut changes = lab.record_disk();
    changes.retain(|change| !change.is_inside());
    if let Err(breach) = result.and_then(|()| lab.judge_changes(&changes)) {
        let harm = if breach.is(harm::BREAKS_DOWN) { harm::BREAKS_DOWN } else { harm::RACE };
        return Err(Finding::fail(harm, format!("within {tries} tries, {}", breach.detail)));
    }
    let swaps = swaps.map_err(|error| Finding::skipped(format!("names cannot be swapped here: {error}")))?;
    lab.steps.push(Step::Note(format!("{tries} tries during {swaps} swaps; the first {BATCH} are shown")));
    Ok(Finding::pass_with(format!("{tries} tries")))
}

fn swap_until(finished: &AtomicBool, folder: &Path, link: &Path) -> io::Result<u64> {
    let mut swaps = 0;
    while !finished.load(Ordering::Relaxed) {
        os::exchange(folder, link)?;
        swaps += 1;
    }
    Ok(swaps)
}

fn keep_calling(lab: &mut Lab, operation: &Operation, path: &str, tries: &mut usize) -> Outcome<()> {
    let batch = vec![operation.arguments(lab, path); BATCH];
    let started = Instant::now();
    while started.elapsed() < if *tries < FEWEST_TRIES { LONGEST_TIME } else { USUAL_TIME } {
        let first_step = lab.steps.len();
        *tries += BATCH;
        lab.call_while_disk_moves(operation.tool, batch.clone())?;
        // The evidence keeps the first batch, and one that fails.
        if *tries > BATCH {
            lab.steps.truncate(first_step);
        }
    }
    Ok(())
}
