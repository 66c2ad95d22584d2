//! What the tools of batas do: read, edit, compare and replace. A call goes in, and a reply comes out.
//!
//! Each operation is a blocking function from a [`Context`] and its arguments to a reply. It knows nothing of MCP,
//! reaches the caller's files only through `batas_boundary` handles, and changes them only by handing over a plan.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

pub mod archive;
mod caller;
pub mod change;
pub mod compare;
mod context;
mod edit;
pub mod log;
mod near;
pub mod query;
pub mod read;
pub mod replace;

use batas_call::{
    Attachment, Control, Error, FileState, Form, Given, Reply, Result, clip, counted, cursor, details, document, lines,
    schema, text, version, when,
};
use batas_changes::{apply, checkpoint, commands, companions, diff, history, office_lock, plan, select, show, stage};
use batas_search as search;
pub use caller::Caller;
pub use context::Context;
pub use near::with_suggestion;
