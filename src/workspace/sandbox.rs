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
pub(super) fn extras(parser_files: &[PathBuf], history: Option<&Path>) -> Extras {
    // A library may have been upgraded, or history removed, since the start.
    let existing = |path: &&Path| path.exists();
    Extras {
        read: Vec::new(),
        write: history.into_iter().filter(existing).map(Path::to_owned).collect(),
        run: parser_files.iter().map(PathBuf::as_path).filter(existing).map(Path::to_owned).collect(),
    }
}

/// What a user's threads are sealed to besides their policies.
#[derive(Default)]
pub struct Wall {
    pub extras: Extras,
    /// Under `--stage` no tool has any business writing in an allowed directory.
    pub is_read_only: bool,
}

impl Wall {
    pub(super) fn seal(&self, policies: &[&Policy]) -> Result<Seal, WallError> {
        if self.is_read_only { Seal::read_only(policies, &self.extras) } else { Seal::new(policies, &self.extras) }
    }
}

/// `--sandbox strict`. It must run before any other thread starts, since only later ones inherit it.
pub fn seal_process(workspace: &Workspace) -> Result<(), Failure> {
    seal_whole(&workspace.scope().policies().collect::<Vec<_>>(), &workspace.wall())
}

/// The same for a server whose users come and go, around all the folders that they may have.
pub fn seal_process_around(reach: Extras) -> Result<(), Failure> {
    let Extras { run, .. } = extras(&batas_documents::files_needed_to_start(&own_program()), None);
    seal_whole(&[], &Wall { extras: Extras { run, ..reach }, is_read_only: false })
}

fn seal_whole(policies: &[&Policy], wall: &Wall) -> Result<(), Failure> {
    let seal = || -> Result<(), WallError> {
        wall.seal(policies)?.apply()?;
        wall::forbid_sockets_and_foreign_code()
    };
    seal().map_err(|error| Failure::runtime(format!("--sandbox strict cannot be enforced: {error}")))
}
