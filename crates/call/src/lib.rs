//! What every operation shares: the shape of its arguments, its progress and cancellation, its errors, its reply and
//! cursors, and how a file's bytes are taken as text or handed to the parser.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod control;
pub mod cursor;
pub mod details;
pub mod document;
mod error;
mod given;
pub mod lines;
mod reply;
pub mod schema;
pub mod signals;
pub mod text;
pub mod version;
pub mod when;

pub use control::{Abandoned, Control, PATIENCE};
pub use error::{Error, Result};
pub use given::{FileState, Given};
pub use reply::{Attachment, Form, Reply, clip, counted, payload_bytes};
