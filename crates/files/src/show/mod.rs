//! Describing changes: lists of what history holds, and plans as text.

mod summary;
mod text;
mod viewer;

pub use summary::{Summary, list_changes};
pub(crate) use text::{preview, tally};
pub(crate) use viewer::Viewer;
