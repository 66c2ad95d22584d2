//! The command line, the config file, and the commands that serve nothing.

mod config;
mod explain;
mod flags;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod setup;

use crate::support::{Disk, assert_has};

/// What a command that must succeed prints.
#[track_caller]
fn printed(disk: &Disk, arguments: &[&str]) -> String {
    let output = disk.run(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn explained(disk: &Disk, arguments: &[&str]) -> serde_json::Value {
    serde_json::from_str(&printed(disk, &[&["explain", "--json"], arguments].concat())).unwrap()
}

#[track_caller]
fn assert_stops(disk: &Disk, arguments: &[&str], saying: &[&str]) {
    let output = disk.run(arguments);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments:?}");
    assert_has(&String::from_utf8_lossy(&output.stderr), saying);
}
