//! The process that parses. It has one file, as standard input, and can open no other.

mod confine;
mod office;
mod pdf;
mod picture;
mod text;
mod ycbcr;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::panic;
use std::process::ExitCode;

use crate::limits::FILE_BYTES;
use crate::wire::Job;
use crate::{Part, Problem};

type Result<T> = std::result::Result<T, Problem>;

/// The child's `main`; call it before any thread starts. `args` are those after
/// [`CHILD_ARGUMENT`](crate::CHILD_ARGUMENT).
pub fn run_child(mut args: impl Iterator<Item = OsString>) -> ExitCode {
    let Some(job) = args.find_map(|argument| Job::from_argument(&argument)) else {
        eprintln!("This option is for the server's own use.");
        return ExitCode::from(2);
    };
    // A parser's panic means a damaged file, and its message could fill the unread pipe.
    panic::set_hook(Box::new(|_| {}));
    match panic::catch_unwind(|| work(job)).unwrap_or(Err(Problem::Damaged)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => ExitCode::from(problem.status()),
    }
}

fn work(job: Job) -> Result<()> {
    let size = rewind_input().map_err(damaged)?;
    confine::confine().map_err(|_| Problem::Unconfined)?;
    let mut bytes = Vec::with_capacity(size.min(FILE_BYTES as u64) as usize);
    io::stdin().take(FILE_BYTES as u64).read_to_end(&mut bytes).map_err(damaged)?;
    let reply = match job {
        Job::Pdf => pdf::read(bytes, &Part::default())?.text.into_bytes(),
        Job::Office => office::read(&bytes, &Part::default())?.text.into_bytes(),
        Job::Image => picture::fit(&bytes)?,
    };
    let mut stdout = io::stdout();
    stdout.write_all(&reply).and_then(|()| stdout.flush()).map_err(damaged)
}

/// Returns the size of the file.
fn rewind_input() -> io::Result<u64> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
    let mut file = File::from(handle);
    file.rewind()?;
    Ok(file.metadata()?.len())
}

/// A parser's own words are dropped: they would quote the file, and help nobody mend it.
fn damaged<E>(_: E) -> Problem {
    Problem::Damaged
}
