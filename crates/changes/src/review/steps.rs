//! Which steps of a plan lie behind a row of the page.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use batas_boundary::Location;

use crate::{
    plan::{Plan, Step},
    show::{ChangedFile, Status},
};

/// The steps of a net effect, by their paths.
pub struct Steps<'a> {
    steps: &'a [Step],
    by_from: HashMap<PathBuf, usize>,
    by_to: HashMap<PathBuf, usize>,
}

impl<'a> Steps<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let by = |side: fn(&Step) -> Option<&Location>| {
            plan.steps.iter().enumerate().filter_map(|(index, step)| Some((side(step)?.path(), index))).collect()
        };
        Self { steps: &plan.steps, by_from: by(|step| step.from.as_ref()), by_to: by(|step| step.to.as_ref()) }
    }

    /// A mark for each step that lies behind one of these files.
    pub fn marks<'f>(&self, files: impl IntoIterator<Item = &'f ChangedFile>) -> Vec<bool> {
        let mut marked = vec![false; self.steps.len()];
        files.into_iter().flat_map(|file| self.behind(file)).for_each(|index| marked[index] = true);
        marked
    }

    pub fn marked(&self, marks: &[bool]) -> impl Iterator<Item = &'a Step> {
        self.steps.iter().zip(marks).filter(|(_, is_marked)| **is_marked).map(|(step, _)| step)
    }

    /// The file's own steps: two if it was deleted and made anew.
    pub fn own(&self, file: &ChangedFile) -> Vec<usize> {
        let sides = [(&file.from, &self.by_from), (&file.to, &self.by_to)];
        sides.into_iter().filter_map(|(side, by)| by.get(&side.as_ref()?.path()).copied()).collect()
    }

    pub fn causes(&self, file: &ChangedFile) -> Vec<u64> {
        self.own(file).last().map(|index| self.steps[*index].causes.clone()).unwrap_or_default()
    }

    /// The file's own steps and, if it only went along with a folder, the move of that.
    pub fn behind(&self, file: &ChangedFile) -> Vec<usize> {
        let mut found = self.own(file);
        let has_left = matches!(file.status(), Status::Renamed | Status::Deleted);
        if has_left && found.iter().all(|index| self.steps[*index].departs().is_none()) {
            let moved = |folder: &Path| self.by_from.get(folder).copied().filter(|index| self.steps[*index].is_move);
            found.extend(file.from.as_ref().and_then(|from| from.path().ancestors().find_map(moved)));
        }
        found
    }
}
