//! Reading one file, or a few named ones.

mod arguments;
mod binary;
mod info;
mod lines;
mod many;
mod media;
mod note;
mod open;
mod page;
mod text;

pub use arguments::{TextArgs, View};
pub use info::info;
pub use many::many;
pub use media::{Whole, media, page_picture, whole};
pub use note::note;
pub use text::text;

use crate::{
    details::details,
    document::{self, cannot_read, name_of},
};
