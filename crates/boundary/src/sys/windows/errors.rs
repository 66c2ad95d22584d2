//! The failures that are worth another attempt, or another way.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_CALL_NOT_IMPLEMENTED, ERROR_DELETE_PENDING, ERROR_INVALID_FUNCTION,
    ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED, ERROR_SHARING_VIOLATION,
};

const PATIENCE: Duration = Duration::from_secs(2);
/// Short, since a program that reads a file again and again leaves only brief gaps.
const PAUSE: Duration = Duration::from_millis(5);

/// What an attempt fails with while another program has the file open.
pub const OPENING: &[u32] = &[ERROR_SHARING_VIOLATION];
/// A name that was deleted stays taken until its last handle is closed.
pub const CREATING: &[u32] = &[ERROR_DELETE_PENDING];
/// An open target, or an open file in a folder, is reported as if the right were missing.
pub const RENAMING: &[u32] = &[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING];

pub fn is_any(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as u32)))
}

/// Whether an error means that the disk, or this version of Windows, lacks the call.
pub fn is_unsupported(error: &io::Error) -> bool {
    is_any(error, &[ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_INVALID_PARAMETER, ERROR_CALL_NOT_IMPLEMENTED])
}

/// Tries again for a while, since virus scanners, indexers and sync clients open every new file for a moment.
pub fn patiently<T>(passing: &[u32], mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match (attempt(), start.elapsed() < PATIENCE) {
            (Err(error), true) if is_any(&error, passing) => thread::sleep(PAUSE),
            (Err(error), false) if is_any(&error, OPENING) => return Err(open_elsewhere()),
            (outcome, _) => return outcome,
        }
    }
}

pub fn open_elsewhere() -> io::Error {
    io::Error::other("another program has it open. Close it there, and try again")
}

/// The outcome of the first way that the disk does not lack.
pub fn first_supported(ways: &[&dyn Fn() -> io::Result<()>]) -> io::Result<()> {
    let mut outcome = Err(io::ErrorKind::Unsupported.into());
    for way in ways {
        outcome = way();
        if !outcome.as_ref().is_err_and(is_unsupported) {
            break;
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(code: u32) -> io::Result<()> {
        Err(io::Error::from_raw_os_error(code as i32))
    }

    #[test]
    fn only_a_passing_failure_is_tried_again() {
        let mut outcomes = [failure(ERROR_SHARING_VIOLATION), failure(ERROR_ACCESS_DENIED), Ok(())].into_iter();
        patiently(RENAMING, || outcomes.next().unwrap()).unwrap();
        let mut outcomes = [failure(ERROR_ACCESS_DENIED), Ok(())].into_iter();
        assert!(patiently(OPENING, || outcomes.next().unwrap()).is_err());
        let lasting = patiently(OPENING, || failure(ERROR_SHARING_VIOLATION)).unwrap_err();
        assert!(lasting.to_string().contains("another program has it open"));
    }

    #[test]
    fn another_way_is_taken_only_where_one_is_lacking() {
        first_supported(&[&|| failure(ERROR_INVALID_PARAMETER), &|| failure(ERROR_NOT_SUPPORTED), &|| Ok(())]).unwrap();
        assert!(first_supported(&[&|| failure(ERROR_ACCESS_DENIED), &|| Ok(())]).is_err());
    }
}
