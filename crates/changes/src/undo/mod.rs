//! Taking changes back. An undo is a plan like any other, so it can be undone in turn.
//!
//! `reversal` composes the chosen changes and inverts the result, `fit` compares that with the folder as it is now, and
//! `contents` works around what has been edited since.

mod contents;
mod fit;
mod force;
mod reversal;
mod uncopied;

use std::{fs::File, thread, time::Duration};

pub(crate) use fit::fit;
pub(crate) use fit::{Conflict, Fit};
pub(crate) use reversal::{Effect, Reversal, UNDO, is_out_of_reach};

use crate::{
    Error, Result,
    history::unreadable,
    select::{Selected, Trail, Viewer},
};

/// Waits until no other undo is under way, and keeps others waiting while the result is held.
pub fn take_turn(viewer: &Viewer) -> Result<File> {
    let wait = || {
        thread::sleep(Duration::from_millis(2));
        viewer.control.check().is_ok()
    };
    viewer.history.lock_undos(wait).map_err(unreadable)?.ok_or(Error::Abandoned)
}

impl Selected {
    /// The net effect, with the steps of other paths too. [`Trail::choose`] tells them apart.
    pub fn effect(self, viewer: &Viewer) -> Result<(Effect, Trail)> {
        let entries = self.entries.into_iter().chain(self.others).collect();
        Ok((Effect::of(viewer, entries)?, self.trail))
    }

    /// What taking it back would do.
    pub fn reversal(self, viewer: &Viewer) -> Result<Reversal> {
        self.reversal_by(viewer, fit)
    }

    /// The same where later work is to be overwritten.
    pub fn forced_reversal(self, viewer: &Viewer) -> Result<Reversal> {
        self.reversal_by(viewer, force::fit_by_force)
    }

    fn reversal_by(self, viewer: &Viewer, fit: reversal::Fitting) -> Result<Reversal> {
        let (effect, trail) = self.effect(viewer)?;
        let chosen = trail.choose(&effect.plan);
        Reversal::fitted_by(viewer, effect, chosen, fit)
    }
}
