//! The process that parses. It has two pipes to the server, and can open nothing.

mod archive;
mod calculation;
mod channel;
mod confine;
mod edit;
mod failure;
mod fax;
mod markup;
mod math;
mod numerals;
mod office;
mod palette;
mod pdf;
mod photo;
mod picture;
mod query;
mod table;
mod tiff_pages;
mod tree;
mod video;
mod workbook;
mod ycbcr;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic;
use std::process::ExitCode;

use batas_documents::wire::{self, Job, PIPED_ARGUMENT};
use batas_documents::{Extract, Kind, Part, Problem};
use channel::{RemoteFile, Reply};

type Result<T> = std::result::Result<T, Problem>;

/// The child's `main`; call it before any thread starts. `args` are those after
/// [`CHILD_ARGUMENT`](batas_documents::CHILD_ARGUMENT).
pub fn run_child(mut args: impl Iterator<Item = OsString>) -> ExitCode {
    if !args.any(|argument| argument == PIPED_ARGUMENT) {
        eprintln!("This option is for the server's own use.");
        return ExitCode::from(2);
    }
    // A parser's panic means a damaged file, and its message could fill the unread pipe.
    panic::set_hook(Box::new(|_| {}));
    match panic::catch_unwind(work).unwrap_or(Err(Problem::Damaged)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => ExitCode::from(problem.status()),
    }
}

fn work() -> Result<()> {
    confine::confine().map_err(|_| Problem::Unconfined)?;
    let request = wire::read_block(&mut io::stdin()).map_err(damaged)?;
    let (job, size): (Job, u64) = postcard::from_bytes(&request).map_err(damaged)?;
    let file = RemoteFile::new(size);
    let reply = match job {
        Job::Text { kind, part } => read(file.whole()?, kind, &part)?.encode().ok_or(Problem::Damaged)?,
        Job::Cells => office::sheets::stored_cells(&file.whole()?)?,
        Job::Image => picture::fit(&file.whole()?)?,
        Job::PdfPage(page) => postcard::to_allocvec(&pdf::picture(file.whole()?, page)?).map_err(damaged)?,
        Job::TiffPage(page) => postcard::to_allocvec(&picture::page(file.whole()?, page)?).map_err(damaged)?,
        Job::Edit(edit_at) => edit::reply(&file.whole()?, edit_at)?,
        Job::Query(query_at) => query::reply(&file, query_at)?,
        Job::List => archive::list(file)?,
        Job::Unpack(pieces) => return archive::unpack(file, &pieces),
        Job::Photos(sizes) => {
            let photos: Vec<_> = RemoteFile::each_of(&sizes).map(|mut file| photo::describe(&mut file)).collect();
            postcard::to_allocvec(&photos).map_err(damaged)?
        }
    };
    Reply.write_all(&reply).map_err(damaged)
}

fn read(bytes: Vec<u8>, kind: Kind, part: &Part) -> Result<Extract> {
    match kind {
        Kind::Pdf => pdf::read(bytes, part),
        Kind::Epub => markup::epub::read(&bytes, part),
        Kind::Notebook => markup::notebook::read(&bytes),
        Kind::Mail => markup::mail::read(&bytes),
        Kind::Outlook => markup::outlook::read(&bytes),
        Kind::WebPage => markup::html::read(&bytes),
        Kind::Rtf => markup::rtf::read(&bytes),
        _ => office::read(&bytes, part),
    }
}

/// A parser's own words are dropped: they would quote the file, and help nobody mend it.
fn damaged<E>(_: E) -> Problem {
    Problem::Damaged
}
