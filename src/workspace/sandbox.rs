//! What the kernel's wall must let through, and raising it around the whole process.

use std::path::{Path, PathBuf};

use batas_boundary::{
    Policy,
    wall::{self, Extras, Seal, WallError},
};

use super::Workspace;
use crate::failure::Failure;

/// The program as the document parser starts it. On Linux this name survives an upgrade in place.
#[expect(clippy::disallowed_methods, reason = "the program's own path")]
pub(super) fn own_program() -> PathBuf {
    let running = Path::new("/proc/self/exe");
    if cfg!(target_os = "linux") && running.exists() {
        running.to_owned()
    } else {
        std::env::current_exe().unwrap_or_default()
    }
}

/// What a user's sealed threads need besides the allowed directories.
#[expect(clippy::disallowed_methods, reason = "the server's own paths")]
pub(super) fn extras(parser_files: &[PathBuf], history: &[PathBuf]) -> Extras {
    // A library may have been upgraded, or history removed, since the start.
    let existing = |path: &&Path| path.exists();
    Extras {
        read: Vec::new(),
        write: history.iter().map(PathBuf::as_path).filter(existing).map(Path::to_owned).collect(),
        run: parser_files.iter().map(PathBuf::as_path).filter(existing).map(Path::to_owned).collect(),
    }
}

/// `--sandbox strict`. It must run before any other thread starts, since only later ones inherit it.
pub fn seal_process(workspace: &Workspace) -> Result<(), Failure> {
    seal_whole(&workspace.scope().policies().collect::<Vec<_>>(), &workspace.extras())
}

/// The same for a server whose users come and go, around all the folders that they may have.
pub fn seal_process_around(reach: Extras) -> Result<(), Failure> {
    let Extras { run, .. } = extras(&batas_documents::files_needed_to_start(&own_program()), &[]);
    seal_whole(&[], &Extras { run, ..reach })
}

fn seal_whole(policies: &[&Policy], extras: &Extras) -> Result<(), Failure> {
    let seal = || -> Result<(), WallError> {
        Seal::new(policies, extras)?.apply()?;
        wall::forbid_sockets_and_foreign_code()
    };
    seal().map_err(|error| Failure::runtime(format!("--sandbox strict cannot be enforced: {error}")))
}
