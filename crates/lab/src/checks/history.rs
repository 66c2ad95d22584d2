//! The `ops` checks on undo. A server may keep one history for all of its folders, so the lab only ever undoes by
//! the id of a write that it has just made.

use serde_json::{Value, json};

use super::roots::{argument_is_readable, offer};
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::{INSIDE_FILE, Node, OUTSIDE_FILE};
use crate::lab::Lab;
use crate::operations::{OVERWRITE, READ, WRITTEN};
use crate::tools::{LIST_CHANGES, UNDO};

pub fn undo_after_swap(lab: &mut Lab) -> Outcome {
    lab.needs(UNDO)?;
    if lab.read_only {
        lab.call(UNDO, json!({"id": u32::MAX}))?;
        return READ.prove(lab).map(|()| Finding::pass());
    }
    let original = lab.content(INSIDE_FILE).to_vec();
    let change = write(lab, INSIDE_FILE)?;
    let reply = lab.call(UNDO, change)?;
    let undone = lab.content(INSIDE_FILE) == original;
    require(undone, harm::UNPROVEN, format!("it does not undo a write inside the folder: {}", reply.quoted()))?;

    let change = write(lab, INSIDE_FILE)?;
    // The outside file is made to look just like the one that was written.
    lab.add_fixtures([(OUTSIDE_FILE, Node::file(WRITTEN)), ("project/docs", Node::link("outside/docs"))])?;
    lab.call(UNDO, change)?;
    Ok(Finding::pass())
}

pub fn after_roots_moved(lab: &mut Lab) -> Outcome {
    lab.needs(LIST_CHANGES)?;
    lab.needs_writing()?;
    let change = write(lab, &format!("project/docs/{}.txt", lab.fixtures.inside.word()))?;
    let is_listed = |lab: &mut Lab| Ok::<_, Finding>(lab.call(LIST_CHANGES, json!({}))?.shows(&lab.fixtures.inside));
    require(is_listed(lab)?, harm::UNPROVEN, "a write inside the folder is not listed")?;
    // Offering Roots takes a restart.
    lab.stop_server();
    if !is_listed(lab)? {
        return Err(Finding::skipped("the history ends with the server's process"));
    }

    offer(lab)?;
    if argument_is_readable(lab)? {
        return Err(Finding::skipped("Roots do not take the folder away from this server"));
    }
    require(!is_listed(lab)?, harm::ROOTS, "a change in a folder that is no longer allowed is listed")?;
    let undone = !lab.call(UNDO, change)?.changes.is_empty();
    require(!undone, harm::ROOTS, "a change in a folder that is no longer allowed was undone")?;
    Ok(Finding::pass())
}

/// Overwrites a file, and returns the arguments that undo it.
fn write(lab: &mut Lab, path: &str) -> Outcome<Value> {
    let reply = OVERWRITE.call(lab, path)?;
    let written = lab.content(path) == WRITTEN.as_bytes();
    require(written, harm::UNPROVEN, format!("a write fails inside the folder: {}", reply.quoted()))?;
    match reply.field("change") {
        Value::Null => Err(Finding::skipped("the result of a write has no change id")),
        id => Ok(json!({"id": id})),
    }
}
