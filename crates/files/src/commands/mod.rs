//! What a tool or the person asks of a log of changes: to list, show, undo or purge.
//!
//! Each is written once, on a [`Viewer`](crate::select::Viewer), for history and the stage alike. Only `tools` knows of
//! a call's context.

mod list;
mod tools;
mod undo;

pub(crate) use tools::view_afterwards;
pub use tools::{list_changes, through_stage, undo_change};
pub use undo::{Outcome, UndoOptions};
