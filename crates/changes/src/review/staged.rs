//! Applying or discarding what the page has shown of the stage.
//!
//! The stage is locked and listed anew, and nothing is done unless that listing is the very one that the page has. So
//! neither what the agent has staged since nor what the person has edited since is acted on unseen.

use batas_documents::Parser;

use super::{
    conflict::Later,
    decisions::WayBack,
    divided::{Divided, indivisible},
    listing::Listing,
    messages::{Action, Outcome},
    order::{CarriedOut, Effects, Order, Part},
    steps::Steps,
    wording::moved_folders,
};
use crate::{
    Control, Result,
    plan::{Content, Needs, Plan, Revision, Step},
    show::ChangedFile,
    stage::{self, Chosen},
};

pub fn listing_of(chosen: &Chosen) -> Result<Listing> {
    let mut listing = Listing::of(chosen.diff()?, true);
    listing.revision = format!("{}-{}", chosen.revision(), listing.revision);
    Ok(listing)
}

/// `chosen` is the part of the stage that the review is of.
pub fn carry_out(mut order: Order, mut chosen: Chosen, documents: &Parser) -> Result<CarriedOut> {
    let (listing, now) = (order.listing, listing_of(&chosen)?);
    if now.revision != listing.revision {
        return Ok(Err(listing.stale(now.not_in(listing).chain(listing.not_in(&now)))));
    }
    let (effects, dropped) = match &order.rows[..] {
        [(index, part @ (Part::Hunk(_) | Part::Overwriting(_)))] => {
            let (index, is_whole) = (*index, matches!(part, Part::Overwriting(_)));
            let dropped = match choose_part(&mut chosen, &order, listing.file(index), part, documents)? {
                Ok(dropped) => dropped,
                Err(stale) => return Ok(Err(stale)),
            };
            let mut effects = Effects::default();
            match if order.action == Action::Apply { chosen.leave_conflicts()? } else { Vec::new() } {
                conflicts if !conflicts.is_empty() => order.staying = conflicts,
                _ if is_whole => effects.whole.push(index),
                _ => effects.in_part.push(index),
            }
            (effects, dropped)
        }
        _ => (choose_rows(&mut chosen, &mut order)?, None),
    };
    if let Some(question) = order.question(&effects) {
        return Ok(Err(question));
    }
    if order.action == Action::Apply {
        let applied = chosen.apply(false)?;
        return Ok(Ok(order.done(effects, applied.id.map(WayBack::Undo), applied.notices)));
    }
    let discarded = chosen.copy_to_stage_again(dropped)?;
    chosen.discard()?;
    Ok(Ok(order.done(effects, Some(WayBack::Stage(Box::new(discarded))), Vec::new())))
}

fn choose_rows(chosen: &mut Chosen, order: &mut Order) -> Result<Effects> {
    let (listing, applies) = (order.listing, order.action == Action::Apply);
    let action = if applies { stage::Action::Apply } else { stage::Action::Discard };
    let (plan, all) = (chosen.steps().0.clone(), chosen.steps().1.to_vec());
    let steps = Steps::of(&plan);
    let marked = order.mark_steps(&steps, |held| match Needs::of(&plan) {
        needs if applies => needs.add_dependent(held),
        needs => needs.add_needed(held),
    });
    // All takes in the steps that have no row, unless a new folder also holds staged files that are not shown.
    if !(order.is_all && order.staying.is_empty() && order.held.is_empty()) || chosen.narrow(all, action).is_err() {
        chosen.narrow(marked, action)?;
    }
    let mut effects = Effects::default();
    if applies {
        effects.cause = chosen.leave_conflicts()?;
    }
    let marked = chosen.steps().1;
    effects.cause.extend(moved_folders(listing, steps.marked(marked)));
    let mut is_touched = vec![false; listing.len()];
    for (index, file) in listing.files().enumerate() {
        let behind = steps.behind(file);
        match behind.iter().filter(|step| marked[**step]).count() {
            0 => continue,
            count if count == behind.len() => effects.whole.push(index),
            _ => effects.in_part.push(index),
        }
        is_touched[index] = true;
    }
    for (index, _) in order.rows.extract_if(.., |(index, _)| !is_touched[*index]).collect::<Vec<_>>() {
        order.leave(index, "cannot be applied");
    }
    Ok(effects)
}

/// For a hunk that is to be discarded, gives the plan that makes it again.
fn choose_part(
    chosen: &mut Chosen,
    order: &Order,
    file: &ChangedFile,
    part: &Part,
    documents: &Parser,
) -> Result<std::result::Result<Option<Plan>, Outcome>> {
    let (listing, control, plan) = (order.listing, Control::default(), chosen.steps().0);
    let (stale, cannot) = (|| Ok(Err(listing.stale([file]))), || indivisible(&listing.shown(&file.path())));
    let mut own = Steps::of(plan).own(file);
    own.dedup();
    let [index] = own[..] else { return Err(cannot()) };
    let hunk = match part {
        Part::Hunk(hunk) => hunk,
        Part::Overwriting(seen) if order.action == Action::Apply && !plan.steps[index].is_move => {
            let Some(later) = Later::of(listing, file, &control).filter(|later| later.fingerprint() == *seen) else {
                return stale();
            };
            chosen.narrow_to_overwrite(index, &later.place, later.bytes);
            return Ok(Ok(None));
        }
        _ => return Err(cannot()),
    };
    let Some(divided) = Divided::of(listing, file, documents, &control)?.filter(|it| it.has_hunk(hunk)) else {
        return stale();
    };
    let place = file.from.as_ref().filter(|_| plan.steps[index].is_rewrite()).ok_or_else(cannot)?;
    if order.action == Action::Apply {
        let partly = divided.without(|id| id != hunk)?;
        chosen.narrow_to_apply(index, place, [divided.old, partly, divided.new]);
        return Ok(Ok(None));
    }
    let left = divided.without(|id| id == hunk)?;
    let again = Revision::whole(Some(Content::of(left.clone())), Some(Content::of(divided.new)));
    chosen.narrow_to_discard(index, divided.old, left);
    Ok(Ok(Some(Plan::of(Step::revise(file.place().clone(), again)))))
}
