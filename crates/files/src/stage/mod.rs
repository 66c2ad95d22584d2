//! `--stage`: changes wait in the state folder until the person approves them.
//!
//! The stage is one file for each user, to which every change is appended as a record with all its contents. Nothing
//! else is stored: the overlay that tools see, and the net effect that is applied, are both worked out from the records.
//! So any number of processes agree on it, and one `stat` tells a server whether another has changed it.
//!
//! `log` and `record` are the stored format, `live` keeps one process up to date with it, and `add` and `undo` are what
//! a server does to it. `choose`, `narrow`, `approve` and `rest` are the person's side: taking a part or all,
//! applying or discarding that, and writing the log of what is left.

mod add;
mod approve;
mod choose;
mod list;
mod live;
mod log;
mod narrow;
mod record;
mod rest;
mod undo;

use std::io;

pub(crate) use add::add;
pub use approve::Applied;
use batas_boundary::Policy;
pub use choose::{Action, Chosen, NO_REVISION, Scope};
pub use list::list_changes;
pub(crate) use live::Stage;
pub use undo::undo_change;

use crate::{
    Context, Error, Result,
    history::{Changes, Store},
};

impl Changes {
    /// From here on tools stage their changes. If the state folder could not be opened, they are refused.
    #[must_use]
    pub fn staging(mut self) -> Self {
        self.stage = Some(Stage::default());
        self
    }

    pub fn is_staging(&self) -> bool {
        self.stage.is_some()
    }
}

/// Runs a call on the folder with the stage over it, if there is one. A call that may change anything has the stage to
/// itself from its first look to its record, which is why no file of the user's needs a lock.
pub fn through<T>(cx: &Context, only_reads: bool, call: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
    let (Some(stage), Some(store)) = (&cx.changes.stage, &cx.changes.store) else { return call(cx) };
    let turn = (!only_reads).then(|| live::take_turn(store, cx.control)).transpose()?;
    let view = stage.view(store, cx.policy, turn.is_some(), cx.control)?;
    call(&Context { policy: &view, ..*cx })
}

/// For a call that has just changed something: the policy over the stage as that has left it. `None` without a stage.
pub(crate) fn view_afterwards(cx: &Context) -> Option<Policy> {
    let (stage, store) = of(cx).ok()?;
    stage.view(store, cx.policy, true, cx.control).ok()
}

fn of<'a>(cx: &Context<'a>) -> Result<(&'a Stage, &'a Store)> {
    cx.changes.stage.as_ref().zip(cx.changes.store.as_ref()).ok_or_else(|| {
        Error::refused(
            "Changes are to be staged, but the state folder cannot be opened. Nothing was changed. \
             The user can choose another --state-dir.",
        )
    })
}

fn unreadable(cause: io::Error) -> Error {
    Error::refused(format!("The stage cannot be read: {cause}"))
}

fn unwritable(cause: io::Error) -> Error {
    Error::refused(format!("The stage cannot be written: {cause}. Nothing was changed."))
}
