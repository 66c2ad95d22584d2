//! What the tests of every batas crate share.

use std::{
    env,
    fmt::Display,
    io::{self, Write},
    thread,
};

/// Says that the running test cannot run here, and why. In CI that fails the test.
///
/// The test runner hides what a passing test prints with `eprintln!`, so this writes to the stream itself.
#[track_caller]
pub fn cannot_run(reason: impl Display) {
    let current = thread::current();
    let test = current.name().unwrap_or("a test");
    assert!(env::var_os("CI").is_none(), "{test} cannot run, and in CI it must: {reason}");
    let _ = writeln!(io::stderr(), "SKIPPED {test}: {reason}");
}
