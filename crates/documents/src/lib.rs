//! Text from documents, scaled images and the members of archives, parsed in a confined process.
//!
//! Everything under `child` runs in that process. The rest runs in the server, looks at no more
//! of a file than its signature, and does not trust what the child sends back.

mod archive;
mod cache;
mod child;
mod edit;
mod error;
mod extract;
mod input;
mod kind;
mod launch;
pub mod limits;
mod media;
mod mime;
mod parser;
mod part;
mod photo;
mod start_files;
mod wire;

pub use archive::{Archive, Member, MemberKind, PackFormat, Packer, Packing};
pub use child::run_child;
pub use edit::{CellEdit, Edit, Edited, Replacement, SheetEdit, TextEdit, ValueType};
pub use error::{Error, Problem};
pub use input::Input;
pub use kind::{HEAD_BYTES, Kind, is_document_name};
pub use media::Media;
pub use mime::mime_type;
pub use parser::Parser;
pub use part::{Extract, Outline, Part, Place};
pub use photo::{Photo, Taken};
pub use start_files::files_needed_to_start;
pub use wire::CHILD_ARGUMENT;
