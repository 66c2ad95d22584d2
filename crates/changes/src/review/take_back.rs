//! Taking back files and hunks that the page has shown, as one change.
//!
//! The undo is worked out afresh from history and the disk, and is made only if every file in it still has a key that
//! the page was given. A file of which only some hunks go back is left out of the undo's own steps, so that its changes
//! count as still standing, and gets a step that rewrites it. History then holds a partial undo.

use std::collections::{HashMap, HashSet};

use batas_boundary::Kind;
use batas_documents::Parser;

use super::{
    divided::Divided,
    listing::{Listing, files_of, key_of},
    messages::{Choice, Outcome},
    steps::Steps,
};
use crate::{
    Result,
    plan::{Content, Places, Step},
    show::{ChangedFile, Diff, Selection, Viewer},
    undo::Reversal,
};

pub struct Order<'a> {
    pub listing: &'a Listing,
    pub choices: &'a [Choice],
    pub anyway: bool,
}

impl Order<'_> {
    pub fn carry_out(&self, viewer: &Viewer, selection: &Selection, documents: &Parser) -> Result<Outcome> {
        let files = self.choices.iter().map(|choice| Some((choice, self.listing.find(&choice.key)?)));
        let Some(files) = files.collect::<Option<Vec<_>>>() else { return Ok(self.listing.stale([])) };
        let (whole, in_part): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(choice, _)| choice.hunk.is_none() && choice.kept.is_empty());

        let (effect, _) = selection.some_entries(viewer)?.effect(viewer)?;
        let steps = Steps::of(&effect.plan);
        let mut chosen = vec![false; effect.plan.steps.len()];
        whole.iter().flat_map(|(_, file)| steps.behind(file)).for_each(|index| chosen[index] = true);
        let causes: Vec<_> = in_part.iter().map(|(_, file)| steps.causes(file)).collect();
        let mut reversal = Reversal::of_marked(viewer, effect, chosen)?;

        let now = Diff::of_reversal(viewer, &reversal)?;
        let now: HashMap<_, _> = files_of(&now).map(|file| (key_of(file), file)).collect();
        // A folder has no row while the files in it account for it.
        let unseen = now.iter().filter(|(key, file)| file.kind != Kind::Directory && self.listing.find(key).is_none());
        let gone = whole.iter().filter(|(choice, file)| file.kind != Kind::Directory && !now.contains_key(&choice.key));
        let changed: Vec<_> = unseen.map(|(_, file)| *file).chain(gone.map(|(_, file)| *file)).collect();
        if !changed.is_empty() {
            return Ok(self.listing.stale(changed));
        }

        let mut rewrites = Vec::new();
        for ((choice, file), causes) in in_part.into_iter().zip(causes) {
            let places = Places::new(&reversal.policy, None);
            let step = if causes.is_empty() { None } else { self.rewrite(viewer, &places, choice, file, documents)? };
            match step {
                Some(step) if !now.contains_key(&choice.key) => rewrites.push(Step { causes, ..step }),
                Some(_) => {}
                None => return Ok(self.listing.stale([file])),
            }
        }
        reversal.plan.steps.append(&mut rewrites);
        // This gives a rewritten file its place in a folder that moves back.
        let all = vec![true; reversal.plan.steps.len()];
        reversal.plan = std::mem::take(&mut reversal.plan).split(&all).0;

        let asked: HashSet<_> = whole.iter().map(|(choice, _)| &choice.key).collect();
        let also = now.iter().filter(|(key, file)| !asked.contains(key) && file.kind != Kind::Directory);
        let mut also: Vec<_> = also.map(|(_, file)| self.listing.shown(&file.path())).collect();
        also.sort();
        let conflicts = reversal.conflicts.iter().filter(|conflict| !conflict.is_secondary);
        let conflicts: Vec<_> =
            conflicts.map(|one| format!("{} {}.", self.listing.shown(&one.place.path()), one.reason)).collect();
        let has_rest = !reversal.plan.steps.is_empty();
        let is_as_asked = conflicts.is_empty() && also.is_empty();
        let goes_ahead = is_as_asked || (self.anyway && has_rest);
        if !goes_ahead {
            return Ok(Outcome::Question { conflicts, also, has_rest });
        }
        if !has_rest {
            return Ok(self.listing.stale([]));
        }
        let done = reversal.apply(viewer, String::new())?;
        Ok(Outcome::Done { change: done.id, skipped: conflicts.len(), notices: done.notices })
    }

    /// The step that takes the chosen hunks out of a file; `None` if it is not as it was shown.
    fn rewrite(
        &self,
        viewer: &Viewer,
        places: &Places,
        choice: &Choice,
        file: &ChangedFile,
        documents: &Parser,
    ) -> Result<Option<Step>> {
        // Its state is noted before it is read, so that a write in between fails the step.
        let target = places.target(file.place())?;
        let Some(meta) = target.meta().filter(|meta| meta.size == file.new.size()) else { return Ok(None) };
        let Some(divided) = Divided::of(self.listing, file, documents, viewer.control)? else { return Ok(None) };
        let is_chosen = |id: &String| choice.hunk.as_ref().is_none_or(|hunk| hunk == id) && !choice.kept.contains(id);
        if choice.hunk.is_some() && !divided.has_hunk(is_chosen) {
            return Ok(None);
        }
        Ok(Some(Step::rewrite(file.place().clone(), meta, Content::of(divided.without(is_chosen)?))))
    }
}
