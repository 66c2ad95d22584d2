//! What the tools of batas do: read, walk, search, edit and undo.
//!
//! Each operation is a blocking function from a [`Context`] and its arguments to a [`Reply`]. It
//! knows nothing of MCP, and reaches the caller's files only through `batas_boundary` handles.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod apply;
pub mod archive;
mod caller;
pub mod change;
pub mod checkpoint;
pub mod commands;
pub mod compare;
mod context;
mod control;
pub mod cursor;
mod diff;
mod edit;
mod error;
mod history;
mod lines;
mod migrate;
mod office_lock;
mod own_files;
mod plan;
pub mod read;
pub mod replace;
mod reply;
pub mod review;
pub mod schema;
pub mod search;
pub mod select;
pub mod show;
pub mod signals;
pub mod stage;
mod store;
mod text;
mod undo;
mod version;
pub mod when;

pub use caller::{Caller, Given};
pub use context::{Context, Form};
pub use control::{Abandoned, Control, PATIENCE};
pub use error::{Error, Result};
pub use reply::{Attachment, Reply, clip};
