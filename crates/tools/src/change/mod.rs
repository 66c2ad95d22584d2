//! The tools that change files. Each works out a plan on a view of the folder, and hands it to `apply`.
//!
//! `planner` has what they share. A tool's own function, such as `write::plan_write`, only returns the plan, so
//! `batch` can run the same functions one after another on an overlay.

mod archive;
mod batch;
mod commit;
mod document;
mod document_text;
mod entries;
mod own_format;
mod planner;
mod query;
mod revise;
mod rewrite;
mod sheet;
mod spool;
mod write;

pub use batch::{BatchArgs, apply_changes};
pub use document_text::edit_file;
pub use entries::{copy_file, create_directory, delete_path, move_file};
pub(crate) use planner::Planner;
pub use rewrite::{Planned, rewrite_all};
pub use sheet::{SheetArgs, edit_sheet};
pub(crate) use spool::Spool;
pub use write::{WriteArgs, append_file, write_file};

pub use crate::edit::EditArgs;
