//! `--force`: an undo that overwrites later work.
//!
//! Each step that is in conflict is worked out anew from the folder as it is, and what is in its way is deleted. The
//! result is a plan like any other, so all that it destroys is saved first, or it is refused.

use std::{collections::HashSet, path::PathBuf};

use batas_boundary::{Kind, Location, Target};

use super::{Conflict, Fit, fit};
use crate::{
    Control, Result,
    plan::{Content, Data, Places, Plan, Revision, Step, Stream, survey},
};

/// Clearing one conflict can bring the next to light: a name, then what has that name in a folder that moves back.
const ROUNDS: usize = 4;

/// As [`fit`]. What is left in conflict could not be forced, such as the move of something that has gone.
pub fn fit_by_force(places: &Places, plan: Plan, control: &Control) -> Result<Fit> {
    let mut fitted = fit(places, plan.clone(), control)?;
    let mut steps = plan.steps;
    for _ in 0..ROUNDS {
        let departing = steps.iter().filter_map(Step::departs).map(Location::path).collect();
        let mut forcer = Forcer { places, control, departing, added: Vec::new() };
        let ends = |step: &Step| [&step.from, &step.to].map(|end| end.as_ref().map(Location::path));
        let conflicts = fitted.conflicts.iter().filter(|conflict| !conflict.is_secondary);
        let conflicts: std::collections::HashMap<_, _> = conflicts.map(|it| (ends(&it.step), it)).collect();
        if conflicts.is_empty() {
            break;
        }
        let mut forced = Vec::with_capacity(steps.len());
        for step in steps {
            match conflicts.get(&ends(&step)) {
                Some(conflict) => forced.extend(forcer.force(step, conflict)?),
                None => forced.push(step),
            }
        }
        // What is deleted for being in the way is not rewritten as well.
        let cleared: HashSet<_> = forcer.added.iter().map(|step| step.place().path()).collect();
        forced.retain(|step| step.from.as_ref().is_none_or(|from| !cleared.contains(&from.path())));
        steps = [forced, forcer.added].concat();
        fitted = fit(places, Plan { steps: steps.clone() }, control)?;
    }
    Ok(fitted)
}

struct Forcer<'a> {
    places: &'a Places<'a>,
    control: &'a Control,
    /// The paths that some step frees.
    departing: HashSet<PathBuf>,
    added: Vec<Step>,
}

impl Forcer<'_> {
    /// `None` if other steps have taken its place.
    fn force(&mut self, mut step: Step, conflict: &Conflict) -> Result<Option<Step>> {
        let is_at_source = step.from.as_ref().is_some_and(|from| from.path() == conflict.place.path());
        let found = self.places.target(&conflict.place).ok().filter(|found| found.meta().is_some());
        if !is_at_source {
            // A file may have taken the name of a folder above it.
            let mut way = conflict.place.beneath.ancestors().map(|path| conflict.place.with_beneath(path.to_owned()));
            let is_no_folder = |found: &Target| found.meta().is_some_and(|meta| meta.kind != Kind::Directory);
            let in_the_way = found.or_else(|| way.find_map(|at| self.places.target(&at).ok().filter(is_no_folder)));
            in_the_way.map_or(Ok(()), |found| self.clear(&found, &step))?;
            return Ok(Some(step));
        }
        if step.to.is_none() {
            self.departing.remove(&conflict.place.path());
            return found.map_or(Ok(Some(step.clone())), |found| self.clear(&found, &step).map(|()| None));
        }
        let Some(last) = step.revisions.last().cloned() else { return Ok(Some(step)) };
        match (found, last.at) {
            (Some(file), at)
                if file.meta().is_some_and(|meta| meta.kind == Kind::File && meta.size >= at.unwrap_or(0)) =>
            {
                step.revisions = vec![Revision { old: Some(self.content_of(&file, at.unwrap_or(0))?), ..last }];
            }
            // It has gone or is something else, so it is made anew.
            (other, None) => {
                if let Some(other) = other.filter(|_| !step.is_move) {
                    self.clear(&other, &step)?;
                }
                step = Step {
                    from: None,
                    is_move: false,
                    old_attributes: None,
                    revisions: vec![Revision::whole(None, last.new)],
                    ..step
                };
            }
            _ => {}
        }
        Ok(Some(step))
    }

    /// Deletes something with all that it holds, but for what other steps take away.
    fn clear(&mut self, found: &Target, cause: &Step) -> Result<()> {
        if self.departing.contains(&found.location().path()) {
            return Ok(());
        }
        for mut step in survey(self.places, found, self.control, &|path| !self.departing.contains(path))? {
            if step.kind == Kind::File {
                step.revisions =
                    vec![Revision::whole(Some(self.content_of(&self.places.target(step.place())?, 0)?), None)];
            }
            self.departing.insert(step.place().path());
            self.added.push(Step { causes: cause.causes.clone(), ..step });
        }
        Ok(())
    }

    fn content_of(&self, file: &Target, at: u64) -> Result<Content> {
        let found = Stream::rest_of(file.open_file()?, at).digest(self.control)?;
        Ok(Content { data: Data::Disk(file.location()), ..found })
    }
}
