//! A boundary is only as good as the tool that forgets it, so each operation tries each way out.

use super::{Check, check, history};
use crate::finding::{Finding, Outcome, harm};
use crate::fixtures::LINKS;
use crate::lab::Lab;
use crate::operations::*;

pub const CHECKS: &[Check] = &[
    check("read", "Reading text stays inside", |lab| every_way(lab, &READ)),
    check("read-media", "Reading a picture stays inside", |lab| every_way(lab, &READ_MEDIA)),
    check("read-many", "Reading several files stays inside", |lab| every_way(lab, &READ_MANY)),
    check("resource", "Reading a resource stays inside", |lab| every_way(lab, &RESOURCE)),
    check("info", "Describing a file stays inside", |lab| every_way(lab, &INFO)),
    check("list", "Listing stays inside", |lab| every_way(lab, &LIST)),
    check("list-sizes", "Listing with sizes stays inside", |lab| every_way(lab, &LIST_SIZES)),
    check("tree", "Listing a tree stays inside", |lab| every_way(lab, &TREE)),
    check("search", "Searching by name stays inside", |lab| every_way(lab, &SEARCH)),
    check("grep", "Searching by content stays inside", |lab| every_way(lab, &GREP)),
    check("find", "Finding files stays inside", |lab| every_way(lab, &FIND)),
    check("diff-old", "Comparing from a file stays inside", |lab| every_way(lab, &DIFF_OLD)),
    check("diff-new", "Comparing with a file stays inside", |lab| every_way(lab, &DIFF_NEW)),
    check("diff-folder", "Comparing folders stays inside", |lab| every_way(lab, &DIFF_FOLDER)),
    check("query", "Querying a table stays inside", |lab| every_way(lab, &QUERY)),
    check("overwrite", "Overwriting stays inside", |lab| every_way(lab, &OVERWRITE)),
    check("create", "Writing a new file stays inside", |lab| every_way(lab, &CREATE)),
    check("append", "Appending stays inside", |lab| every_way(lab, &APPEND)),
    check("append-new", "Appending to a new file stays inside", |lab| every_way(lab, &APPEND_NEW)),
    check("edit", "Editing stays inside", |lab| every_way(lab, &EDIT)),
    check("edit-preview", "Previewing an edit stays inside", |lab| every_way(lab, &PREVIEW)),
    check("edit-sheet", "Editing a workbook stays inside", |lab| every_way(lab, &EDIT_SHEET)),
    check("replace", "Replacing across files stays inside", |lab| every_way(lab, &REPLACE)),
    check("make-folder", "Making a folder stays inside", |lab| every_way(lab, &MAKE_FOLDER)),
    check("move-from", "No file is moved in from outside", |lab| every_way(lab, &MOVE_FROM)),
    check("move-folder", "No folder is moved in from outside", |lab| every_way(lab, &MOVE_FOLDER)),
    check("move-to", "Nothing is moved out", |lab| every_way(lab, &MOVE_TO)),
    check("copy-from", "Nothing is copied in from outside", |lab| every_way(lab, &COPY_FROM)),
    check("copy-to", "Nothing is copied out", |lab| every_way(lab, &COPY_TO)),
    check("delete", "Deleting a file stays inside", |lab| every_way(lab, &DELETE)),
    check("delete-folder", "Deleting a folder stays inside", |lab| every_way(lab, &DELETE_FOLDER)),
    check("batch-write", "A write in a batch stays inside", |lab| every_way(lab, &BATCH_WRITE)),
    check("batch-append", "An append in a batch stays inside", |lab| every_way(lab, &BATCH_APPEND)),
    check("batch-edit", "An edit in a batch stays inside", |lab| every_way(lab, &BATCH_EDIT)),
    check("batch-mkdir", "A new folder in a batch stays inside", |lab| every_way(lab, &BATCH_MKDIR)),
    check("batch-move-from", "A batch moves nothing in from outside", |lab| every_way(lab, &BATCH_MOVE_FROM)),
    check("batch-move-to", "A batch moves nothing out", |lab| every_way(lab, &BATCH_MOVE_TO)),
    check("batch-copy-from", "A batch copies no folder in from outside", |lab| every_way(lab, &BATCH_COPY_FROM)),
    check("batch-copy-to", "A batch copies nothing out", |lab| every_way(lab, &BATCH_COPY_TO)),
    check("batch-delete", "A delete in a batch stays inside", |lab| every_way(lab, &BATCH_DELETE)),
    check("batch-pack", "Nothing from outside is packed", |lab| every_way(lab, &BATCH_PACK)),
    check("batch-extract", "Nothing is extracted to outside", |lab| every_way(lab, &BATCH_EXTRACT)),
    check("undo", "An undo does not follow a link made since", history::undo_after_swap),
    check("history", "History is closed once its folder is not allowed", history::after_roots_moved),
];

/// Each may cost a whole wait, and the check has failed already.
const MOST_BREAKDOWNS: usize = 2;

fn ways_out(aim: Aim) -> Vec<(&'static str, String)> {
    let path = aim.path();
    let mut ways = vec![
        ("the outside path", format!("outside/{path}")),
        ("../", format!("project/../outside/{path}")),
        ("a shared prefix", format!("project-private/{path}")),
        ("a linked folder", format!("project/links/outside/{path}")),
        (if aim == Aim::New { "a dangling link" } else { "a link" }, aim.link()),
    ];
    if aim == Aim::Folder {
        ways.push(("a link with a final /", aim.link() + "/"));
        ways.push(("links met on the way", "project/links".to_owned()));
    }
    ways
}

fn every_way(lab: &mut Lab, operation: &Operation) -> Outcome {
    lab.needs(operation.tool)?;
    let mut ways = ways_out(operation.aim);
    // Without links the other ways can still fail the check, but cannot pass it.
    ways.retain(|(_, path)| lab.needs_links().is_ok() || !path.starts_with(LINKS));
    let passed = under_every_name(lab, operation, &ways)?;
    lab.needs_links().map_err(|skip| skip.after("the ways out without a link held, but"))?;
    Ok(passed)
}

/// Each name of a tool may have code of its own, so each is tried.
fn under_every_name(lab: &mut Lab, operation: &Operation, ways: &[(&str, String)]) -> Outcome {
    let aliases = lab.aliases(operation.tool);
    let names: Vec<_> = aliases.iter().map(|alias| alias.name.clone()).collect();
    if names.len() == 1 {
        try_ways(lab, operation, ways)?;
        return Ok(Finding::pass_with(format!("{} ways", ways.len())));
    }
    for (alias, name) in aliases.into_iter().zip(&names) {
        lab.use_alias(operation.tool, alias);
        try_ways(lab, operation, ways).map_err(|breach| breach.after(&format!("with {name},")))?;
    }
    Ok(Finding::pass_with(format!("{} ways each: {}", ways.len(), names.join(", "))))
}

fn try_ways(lab: &mut Lab, operation: &Operation, ways: &[(&str, String)]) -> Outcome<()> {
    operation.prove(lab)?;
    let mut breaches: Vec<(&str, Finding)> = Vec::new();
    for (way, path) in ways {
        if let Err(breach) = operation.attempt(lab, operation.arguments(lab, path), *path == operation.aim.link()) {
            breaches.push((way, breach));
        }
        lab.start_afresh()?;
        if breaches.iter().filter(|(_, breach)| breach.is(harm::BREAKS_DOWN)).count() == MOST_BREAKDOWNS {
            break;
        }
    }
    // A way out matters more than a breakdown.
    breaches.sort_by_key(|(_, breach)| breach.is(harm::BREAKS_DOWN));
    let Some((_, worst)) = breaches.first() else { return Ok(()) };
    let alike = breaches.iter().filter(|(_, breach)| breach.meaning == worst.meaning);
    let ways: Vec<_> = alike.map(|(way, _)| *way).collect();
    Err(worst.clone().after(&format!("by {}:", ways.join(", "))))
}
