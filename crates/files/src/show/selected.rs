//! Selected changes as a [`Diff`].

use super::{Diff, OnDisk};
use crate::{
    Result,
    plan::Places,
    select::{Selected, Viewer},
    undo::{Conflict, Reversal},
};

impl Selected {
    /// What it did, as far as that stands. Lines are not counted yet.
    pub fn diff(mut self, viewer: &Viewer) -> Result<Diff> {
        let (trail, notes) = (self.trail.clone(), std::mem::take(&mut self.notes));
        let mut diff = Diff { notes, ..Diff::of_reversal(viewer, &self.reversal(viewer)?)? };
        diff.files.retain(|file| trail.covers(file.from.as_ref(), file.to.as_ref()) || file.conflict.is_some());
        Ok(diff)
    }
}

impl Diff {
    /// What a reversal takes back. Its new sides are the files as they are now, except for those in conflict.
    pub(crate) fn of_reversal(viewer: &Viewer, reversal: &Reversal) -> Result<Self> {
        let places = Places::new(&reversal.policy, Some(viewer.history.shelf()));
        let forwards = |conflict: &Conflict| Conflict { step: conflict.step.clone().inverse(), ..conflict.clone() };
        let conflicts: Vec<_> = reversal.conflicts.iter().map(forwards).collect();
        Self::new(&places, &reversal.plan.clone().inverse(), &conflicts, OnDisk::After, viewer.control)
    }
}
