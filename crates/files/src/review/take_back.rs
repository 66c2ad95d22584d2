//! Taking back files and hunks that the page has shown, as one change.
//!
//! The undo is worked out afresh from history and the disk, and is made only if every file in it still has a key that
//! the page was given. A file of which only some hunks go back is left out of the undo's own steps, so that its changes
//! count as still standing, and gets a step that rewrites it. History then holds a partial undo.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use batas_boundary::{Kind, Location};
use batas_documents::Parser;

use super::{
    detail::has_own_lines,
    hunks::{Hunk, have_one_encoding, hunks, without},
    listing::{Listing, files_of, key_of},
    messages::{Choice, Outcome},
};
use crate::{
    Error, Result,
    plan::{Content, Places, Plan, Step},
    show::{ChangedFile, Diff, Selection, Status, Texts, Viewer},
    undo::{Reversal, merge::lines},
};

const STALE_PATHS_NAMED: usize = 5;

pub struct Order<'a> {
    pub listing: &'a Listing,
    pub choices: &'a [Choice],
    pub anyway: bool,
}

impl Order<'_> {
    pub fn carry_out(&self, viewer: &Viewer, selection: &Selection, documents: &Parser) -> Result<Outcome> {
        let files = self.choices.iter().map(|choice| Some((choice, self.listing.find(&choice.key)?)));
        let Some(files) = files.collect::<Option<Vec<_>>>() else { return Ok(self.stale([])) };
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
            return Ok(self.stale(changed));
        }

        let mut rewrites = Vec::new();
        for ((choice, file), causes) in in_part.into_iter().zip(causes) {
            let places = Places::new(&reversal.policy, None);
            let step = if causes.is_empty() { None } else { self.rewrite(viewer, &places, choice, file, documents)? };
            match step {
                Some(step) if !now.contains_key(&choice.key) => rewrites.push(Step { causes, ..step }),
                Some(_) => {}
                None => return Ok(self.stale([file])),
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
            return Ok(self.stale([]));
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
        let (diff, control) = (&self.listing.diff, viewer.control);
        // Its state is noted before it is read, so that a write in between fails the step.
        let target = places.target(file.place())?;
        let Some(meta) = target.meta().filter(|meta| meta.size == file.new.size()) else { return Ok(None) };
        let Ok(new) = diff.bytes(file, &file.new, control) else { return Ok(None) };
        let old = diff.bytes(file, &file.old, control)?;
        let refusal = |why: &str| Error::refused(format!("{} {why}.", self.listing.shown(&file.path())));
        let hunks = match diff.texts(file, documents, control) {
            Texts::Lines { old: old_text, new: new_text, form }
                if has_own_lines(file, form) && have_one_encoding(&old, &new) =>
            {
                hunks(&lines(&old_text), &lines(&new_text))
            }
            _ => return Err(refusal("can only be taken back as a whole")),
        };
        let is_chosen =
            |hunk: &&Hunk| choice.hunk.as_ref().is_none_or(|id| *id == hunk.id) && !choice.kept.contains(&hunk.id);
        if choice.hunk.is_some() && !hunks.iter().any(|hunk| is_chosen(&hunk)) {
            return Ok(None);
        }
        let Some(bytes) = without(&old, &new, hunks.iter().filter(is_chosen)) else { return Ok(None) };
        if is_json(&new) && is_json(&old) && !is_json(&bytes) {
            return Err(refusal("would not be valid JSON with only that taken back. Nothing was changed"));
        }
        Ok(Some(Step::rewrite(file.place().clone(), meta, Content::of(bytes))))
    }

    fn stale<'f>(&self, files: impl IntoIterator<Item = &'f ChangedFile>) -> Outcome {
        let mut paths: Vec<_> = files.into_iter().map(|file| self.listing.shown(&file.path())).collect();
        paths.sort();
        paths.dedup();
        paths.truncate(STALE_PATHS_NAMED);
        Outcome::Stale { paths }
    }
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(&encoding_rs::UTF_8.decode(bytes).0).is_ok()
}

/// The steps of a net effect, by their paths.
struct Steps<'a> {
    steps: &'a [Step],
    by_from: HashMap<PathBuf, usize>,
    by_to: HashMap<PathBuf, usize>,
}

impl<'a> Steps<'a> {
    fn of(plan: &'a Plan) -> Self {
        let by = |side: fn(&Step) -> Option<&Location>| {
            plan.steps.iter().enumerate().filter_map(|(index, step)| Some((side(step)?.path(), index))).collect()
        };
        Self { steps: &plan.steps, by_from: by(|step| step.from.as_ref()), by_to: by(|step| step.to.as_ref()) }
    }

    /// The file's own steps: two if it was deleted and made anew.
    fn own(&self, file: &ChangedFile) -> Vec<usize> {
        let sides = [(&file.from, &self.by_from), (&file.to, &self.by_to)];
        sides.into_iter().filter_map(|(side, by)| by.get(&side.as_ref()?.path()).copied()).collect()
    }

    fn causes(&self, file: &ChangedFile) -> Vec<u64> {
        self.own(file).last().map(|index| self.steps[*index].causes.clone()).unwrap_or_default()
    }

    /// The file's own steps and, if it only went along with a folder, the move of that.
    fn behind(&self, file: &ChangedFile) -> Vec<usize> {
        let mut found = self.own(file);
        let has_left = matches!(file.status(), Status::Renamed | Status::Deleted);
        if has_left && found.iter().all(|index| self.steps[*index].departs().is_none()) {
            let moved = |folder: &Path| self.by_from.get(folder).copied().filter(|index| self.steps[*index].is_move);
            found.extend(file.from.as_ref().and_then(|from| from.path().ancestors().find_map(moved)));
        }
        found
    }
}
