//! Taking back files and hunks that the page has shown, as one change.
//!
//! The undo is worked out afresh from history and the disk, and is made only if every file in it still has a key that
//! the page was given. A file of which only some hunks go back is left out of the undo's own steps, so that its changes
//! count as still standing, and gets a step that rewrites it. History then holds a partial undo.

use std::collections::HashMap;

use batas_boundary::Kind;
use batas_documents::Parser;

use super::{
    conflict::Later,
    decisions::WayBack,
    divided::Divided,
    listing::{Listing, files_of, is_rewritten, key_of},
    order::{CarriedOut, Effects, Order, Part},
    steps::Steps,
    wording::moved_folders,
};
use crate::{
    Control, Error, Result,
    diff::merge,
    plan::{Content, Needs, Step},
    show::{ChangedFile, Diff, Selection, Viewer},
    undo::Reversal,
};

pub fn carry_out(mut order: Order, viewer: &Viewer, selection: &Selection, documents: &Parser) -> Result<CarriedOut> {
    let (listing, control) = (order.listing, viewer.control);
    let (effect, _) = selection.some_entries(viewer)?.effect(viewer)?;
    let steps = Steps::of(&effect.plan);
    let chosen = order.mark_steps(&steps, |held| Needs::of(&effect.plan.clone().inverse()).add_dependent(held));
    let mut effects = Effects { cause: moved_folders(listing, steps.marked(&chosen)), ..Effects::default() };
    let mut rewrites = Vec::new();
    for (index, part) in std::mem::take(&mut order.rows) {
        let file = listing.file(index);
        match &part {
            Part::Whole => {}
            Part::Overwriting(seen)
                if Later::of(listing, file, control).is_some_and(|later| later.fingerprint() == *seen) => {}
            Part::Overwriting(_) => return Ok(Err(listing.stale([file]))),
            Part::Hunk(_) | Part::AllBut(_) => {
                match (rewrite(listing, file, &part, documents, control), steps.causes(file)) {
                    (Ok(Some(step)), causes) if !causes.is_empty() => {
                        effects.in_part.push(index);
                        rewrites.push(Step { causes, ..step });
                    }
                    (Ok(_), _) => return Ok(Err(listing.stale([file]))),
                    (Err(cause), _) => {
                        order.staying.push(cause.to_string());
                        continue;
                    }
                }
            }
        }
        order.rows.push((index, part));
    }

    let overwritten = order.rows.iter().find(|(_, part)| matches!(part, Part::Overwriting(_))).map(|(index, _)| *index);
    let mut reversal = match overwritten {
        Some(_) => Reversal::forced(viewer, effect, chosen)?,
        None => Reversal::of_marked(viewer, effect, chosen)?,
    };
    let now = Diff::of_reversal(viewer, &reversal)?;
    let changed = account(&order, &now, overwritten, &mut effects);
    if !changed.is_empty() {
        return Ok(Err(listing.stale(changed)));
    }
    if let Some(question) = order.question(&effects) {
        return Ok(Err(question));
    }
    reversal.plan.steps.append(&mut rewrites);
    let done = reversal.apply(viewer, String::new())?;
    Ok(Ok(order.done(effects, done.id.map(WayBack::Undo), done.notices)))
}

/// Finds the row of each file that the undo touches. Gives the files that have none as they are now, and the rows that
/// were asked for and have no such file.
fn account<'a>(
    order: &Order<'a>,
    now: &'a Diff,
    overwritten: Option<usize>,
    effects: &mut Effects,
) -> Vec<&'a ChangedFile> {
    let (listing, mut changed) = (order.listing, Vec::new());
    let mut by_path = None;
    for file in files_of(now) {
        let mut same_path = || {
            let by_path: &HashMap<_, _> =
                by_path.get_or_insert_with(|| listing.files().map(ChangedFile::path).zip(0..).collect());
            by_path.get(&file.path()).copied()
        };
        match listing.index_of(&key_of(file)) {
            _ if file.conflict.is_some() => changed.push(file),
            Some(index) => effects.whole.push(index),
            // A folder has no row while the files in it account for it.
            None if file.kind == Kind::Directory => {}
            None => match same_path() {
                Some(index) if Some(index) == overwritten => effects.whole.push(index),
                // It only goes along with its folder.
                Some(index) if file.keeps_its_content() && is_rewritten(listing.file(index)) => {
                    effects.in_part.push(index)
                }
                _ => changed.push(file),
            },
        }
    }
    let mut is_touched = vec![false; listing.len()];
    effects.whole.iter().chain(&effects.in_part).for_each(|index| is_touched[*index] = true);
    changed.extend(order.rows.iter().filter(|(index, _)| !is_touched[*index]).map(|(index, _)| listing.file(*index)));
    changed
}

/// The step that takes some hunks out of a file; `None` if it is not as it was shown.
fn rewrite(
    listing: &Listing,
    file: &ChangedFile,
    part: &Part,
    documents: &Parser,
    control: &Control,
) -> Result<Option<Step>> {
    let later = Later::of(listing, file, control);
    let (Some(later), Some(divided)) = (later, Divided::of(listing, file, documents, control)?) else {
        return Ok(None);
    };
    let mut bytes = match part {
        Part::Hunk(chosen) if divided.has_hunk(chosen) => divided.without(|id| id == chosen)?,
        Part::AllBut(kept) => divided.without(|id| !kept.contains(id))?,
        _ => return Ok(None),
    };
    if file.conflict.is_some() {
        let (name, shown) = (later.place.beneath.file_name().unwrap_or_default(), listing.shown(&file.path()));
        bytes = merge(&divided.new, &later.bytes, &bytes, name)
            .map_err(|reason| Error::refused(format!("{shown} {reason}.")))?;
    } else if later.bytes != divided.new {
        return Ok(None);
    }
    Ok(Some(Step::rewrite(later.place, &later.meta, Content::of(bytes))))
}
