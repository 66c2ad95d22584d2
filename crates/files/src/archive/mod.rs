//! Archives: as read-only folders for the tools that read, and the `extract` and `pack` steps.

mod extract;
mod folders;
mod pack;

use std::{fs::File, sync::Arc};

pub(crate) use extract::plan_extract;
pub use folders::Unpacking;
pub(crate) use pack::plan_pack;

use crate::{
    Context, Error, Result,
    plan::{Content, Data, Stream},
};

/// New content up to this size is made in memory.
const SMALL_BYTES: u64 = 32 << 20;
const MOST_BYTES_WITHOUT_A_FILE: u64 = 256 << 20;

/// A file of the server's own, for new content that is too large for memory.
fn scratch_for(cx: &Context, size: u64) -> Result<Option<File>> {
    let file = (size > SMALL_BYTES).then(|| cx.changes.scratch_file()).flatten();
    if file.is_none() && size > MOST_BYTES_WITHOUT_A_FILE {
        return Err(Error::refused(
            "Without a state folder, at most 256 MiB can be packed or extracted. The user can give one with --state-dir.",
        ));
    }
    Ok(file)
}

fn content_of(cx: &Context, scratch: File) -> Result<Content> {
    let size = scratch.metadata().map_err(no_room)?.len();
    let content = Stream::range(&scratch, "The new content".to_owned(), 0, size).digest(cx.control)?;
    Ok(Content { data: Data::Open(Arc::new(scratch), 0), ..content })
}

fn no_room(cause: std::io::Error) -> Error {
    Error::refused(format!("The state folder cannot hold the new content: {cause}."))
}

fn skipped(count: usize) -> String {
    let (what, they) = if count == 1 { ("link or special file", "it") } else { ("links or special files", "them") };
    format!("Skipped {count} {what}, and did not follow {they}.")
}
