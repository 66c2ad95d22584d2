//! Describing changes: lists of what history holds, and plans as text.
//!
//! A [`Selection`] picks changes out of history. A [`Diff`] is a plan as a list of changed files, which `patch` and
//! `stat` print. `summary` and `text` describe one change at a time.

mod diff;
mod files;
mod jobs;
mod patch;
mod selection;
mod stat;
mod summary;
mod text;
mod trail;
mod viewer;

pub(crate) use diff::InMemory;
pub use diff::{Diff, Form, Texts};
pub(crate) use files::OnDisk;
pub use files::{ChangedFile, Side, Status};
pub use jobs::Job;
pub(crate) use jobs::jobs;
pub use patch::{Look, as_text};
pub(crate) use selection::Selected;
pub use selection::{Selection, WhichJob};
pub use stat::{counted, short_path};
pub use summary::{Summary, list_changes};
pub(crate) use text::{preview, tally};
pub(crate) use viewer::Viewer;
