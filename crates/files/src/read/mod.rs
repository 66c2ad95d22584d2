//! Reading one file, or a few named ones.

mod arguments;
mod binary;
mod details;
mod document;
mod info;
mod lines;
mod many;
mod media;
mod note;
mod open;
mod page;
mod text;

use std::ffi::OsStr;

pub use arguments::{TextArgs, View};
use batas_boundary::{ReadFile, printable_path};
pub use details::details;
pub(crate) use details::taken;
pub(crate) use document::FileInput;
pub use document::document;
pub use info::info;
pub use many::many;
pub use media::{Whole, media, page_picture, whole};
pub use note::note;
pub use text::text;

use crate::Error;

fn name_of(file: &ReadFile) -> &OsStr {
    file.shown().file_name().unwrap_or_default()
}

fn cannot_read(file: &ReadFile, cause: impl std::fmt::Display) -> Error {
    Error::refused(format!("Cannot read {}: {cause}", printable_path(file.shown())))
}
