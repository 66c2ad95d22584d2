//! Running a test that knows nothing of staging under `--stage`.
//!
//! Whatever a call stages is applied before the test sees the reply. So the test's own look at the disk also proves that
//! a refused call staged nothing, and that an accepted one can be applied.

use std::{
    cell::Cell,
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use super::{Disk, Server};

/// The size of a stage with no record.
const EMPTY_BYTES: u64 = 32;

thread_local!(static IS_STAGED: Cell<bool> = const { Cell::new(false) });

/// Runs these tests of the module a second time, staged.
#[macro_export]
macro_rules! also_staged {
    ($($test:ident),+ $(,)?) => {
        mod staged {
            $(#[test]
            fn $test() {
                $crate::support::staged(super::$test);
            })+
        }
    };
}

/// Each server that the test starts with [`Disk::serve`] or [`Disk::serve_with_roots`] gets `--stage`.
pub fn staged(test: fn()) {
    IS_STAGED.set(true);
    test();
    IS_STAGED.set(false);
}

pub struct Approver {
    histories: PathBuf,
    command: Command,
}

impl Approver {
    pub fn apply(&mut self) {
        let users = fs::read_dir(&self.histories).into_iter().flatten().flatten();
        if users.filter_map(|user| user.path().join("stage").metadata().ok()).any(|stage| stage.len() > EMPTY_BYTES) {
            let output = self.command.stdin(Stdio::null()).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

impl Disk {
    pub(super) fn spawn(&self, arguments: &[&str]) -> Server {
        if !IS_STAGED.get() {
            return Server::spawn(self.command(arguments));
        }
        let mut server = Server::spawn(self.command(&[&["--stage"], arguments].concat()));
        let (histories, command) = (self.top.join("state/batas/history-3"), self.command(&["apply", "--path", "."]));
        server.approver = Some(Approver { histories, command });
        server
    }
}
