//! What a tool or the person asks of a log of changes: to list, show, undo or purge.
//!
//! Each is written once, on a [`Viewer`](crate::select::Viewer), for history and the stage alike.

mod list;
mod undo;

pub use list::diff_of;
pub use undo::{Limits, Outcome, Preview, Request, UndoOptions, undo};
