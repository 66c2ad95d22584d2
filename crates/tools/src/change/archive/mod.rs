//! The `extract` and `pack` steps.

mod extract;
mod pack;

use std::{fs::File, path::PathBuf, sync::Arc};

use batas_boundary::printable_path;

pub(crate) use extract::{Extraction, plan_extract};
pub(crate) use pack::plan_pack;

use crate::{
    Context, Error, Result, clip,
    plan::{Content, Data, Stream},
};

/// New content up to this size is made in memory.
const SMALL_BYTES: u64 = 32 << 20;
const MOST_BYTES_WITHOUT_A_FILE: u64 = 256 << 20;

/// A file of the server's own, for new content that is too large for memory.
fn scratch_for(cx: &Context, size: u64) -> Result<Option<File>> {
    let file = (size > SMALL_BYTES).then(|| cx.recorder.scratch_file()).flatten();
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

/// Such as "a, b, c and 4 more".
fn some_of(paths: &[PathBuf]) -> String {
    let named: Vec<_> = paths.iter().take(3).map(|path| clip(&printable_path(path), 100).to_owned()).collect();
    let more = paths.len() - named.len();
    named.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

fn skipped(paths: &[PathBuf]) -> String {
    let (what, they) =
        if paths.len() == 1 { ("link or special file", "it") } else { ("links or special files", "them") };
    format!("Skipped {} {what}, and did not follow {they}: {}.", paths.len(), some_of(paths))
}
