//! Applying or discarding what the page has shown of the stage: all of it, a file or a hunk.
//!
//! The stage is locked and listed anew, and nothing is done unless that listing is the very one that the page has. So
//! neither what the agent has staged since nor what the person has edited since is acted on unseen.

use std::path::PathBuf;

use batas_boundary::Kind;
use batas_documents::Parser;

use super::{
    divided::{Divided, indivisible},
    listing::{Listing, files_of},
    messages::{Choice, Outcome},
    steps::Steps,
};
use crate::{
    Control, Result,
    show::ChangedFile,
    stage::{Action, Chosen},
};

pub struct Decision<'a> {
    pub shown: &'a Listing,
    pub action: Action,
    /// `None` for all that is shown.
    pub choice: Option<Choice>,
    pub anyway: bool,
}

pub fn listing_of(chosen: &Chosen) -> Result<Listing> {
    let mut listing = Listing::of(chosen.diff()?);
    listing.revision = format!("{}-{}", chosen.revision(), listing.revision);
    Ok(listing)
}

impl Decision<'_> {
    /// `chosen` is the part of the stage that the review is of.
    pub fn carry_out(&self, mut chosen: Chosen, documents: &Parser) -> Result<Outcome> {
        let now = listing_of(&chosen)?;
        if now.revision != self.shown.revision {
            return Ok(now.stale(now.not_in(self.shown).chain(self.shown.not_in(&now))));
        }
        let mut also = Vec::new();
        match &self.choice {
            None => {
                // A new folder has no row, and has to stay if it also holds staged files that are not shown.
                if chosen.narrow(chosen.steps().1.to_vec(), self.action).is_err() {
                    chosen.narrow(marks(&chosen, files_of(&now.diff)), self.action)?;
                }
            }
            Some(choice) => {
                let Some(file) = now.find(&choice.key) else { return Ok(now.stale([])) };
                match &choice.hunk {
                    None => also = self.choose_file(&mut chosen, &now, file)?,
                    Some(hunk) if self.choose_hunk(&mut chosen, &now, file, hunk, documents)? => {}
                    Some(_) => return Ok(now.stale([file])),
                }
            }
        }
        let conflicts = if self.action == Action::Apply { chosen.leave_conflicts()? } else { Vec::new() };
        let has_rest = conflicts.is_empty() || !chosen.is_empty();
        let is_as_asked = conflicts.is_empty() && also.is_empty();
        let may_go_on = is_as_asked || (self.anyway && has_rest);
        if !may_go_on {
            let also = also.iter().map(|path| now.shown(path)).collect();
            return Ok(Outcome::Question { conflicts, also, has_rest });
        }
        if self.action == Action::Discard {
            return chosen.discard().map(|()| Outcome::Done { change: None, skipped: 0, notices: Vec::new() });
        }
        let applied = chosen.apply(false)?;
        Ok(Outcome::Done { change: applied.id, skipped: conflicts.len(), notices: applied.notices })
    }

    /// Gives the other files that this touches.
    fn choose_file(&self, chosen: &mut Chosen, listing: &Listing, file: &ChangedFile) -> Result<Vec<PathBuf>> {
        chosen.narrow(marks(chosen, [file]), self.action)?;
        let (plan, marked) = chosen.steps();
        let steps = Steps::of(plan);
        let others = files_of(&listing.diff).filter(|it| !std::ptr::eq(*it, file) && it.kind != Kind::Directory);
        let touched = others.filter(|other| steps.behind(other).into_iter().any(|index| marked[index]));
        Ok(touched.map(ChangedFile::path).collect())
    }

    /// False if the file no longer has that hunk.
    fn choose_hunk(
        &self,
        chosen: &mut Chosen,
        listing: &Listing,
        file: &ChangedFile,
        hunk: &str,
        documents: &Parser,
    ) -> Result<bool> {
        let divided = Divided::of(listing, file, documents, &Control::default())?;
        let Some(divided) = divided.filter(|divided| divided.has_hunk(|id| id == hunk)) else { return Ok(false) };
        let plan = chosen.steps().0;
        let mut own = Steps::of(plan).own(file);
        own.dedup();
        let (index, place) = match (&own[..], &file.from) {
            ([index], Some(place)) if plan.steps[*index].is_rewrite() => (*index, place),
            _ => return Err(indivisible(&listing.shown(&file.path()))),
        };
        if self.action == Action::Apply {
            let partly = divided.without(|id| id != hunk)?;
            chosen.narrow_to_apply(index, place, [divided.old, partly, divided.new]);
        } else {
            let left = divided.without(|id| id == hunk)?;
            chosen.narrow_to_discard(index, divided.old, left);
        }
        Ok(true)
    }
}

/// A mark for each step of the stage that lies behind one of these files.
fn marks<'a>(chosen: &Chosen, files: impl IntoIterator<Item = &'a ChangedFile>) -> Vec<bool> {
    let plan = chosen.steps().0;
    let (steps, mut marked) = (Steps::of(plan), vec![false; plan.steps.len()]);
    files.into_iter().flat_map(|file| steps.behind(file)).for_each(|index| marked[index] = true);
    marked
}
