//! Telling that Git has checked out or made another commit, without running it.

#![allow(clippy::disallowed_methods, reason = "a repository may begin above the directory, and only a hash is kept")]

use std::{fs, path::Path};

use xxhash_rust::xxh3::xxh3_64;

use super::scan::GIT;

const MAX_BYTES: u64 = 4096;
const MAX_PACKED_BYTES: u64 = 16 << 20;

/// Changes when `HEAD` names another branch or commit. `None` outside a repository.
pub fn head(directory: &Path) -> Option<u64> {
    let found = directory.ancestors().map(|folder| folder.join(GIT)).find(|path| path.exists())?;
    // In a worktree or a submodule it is a file that names the real one.
    let own = match text(&found, MAX_BYTES) {
        Some(pointer) => found.parent()?.join(pointer.strip_prefix("gitdir:")?.trim()),
        None => found,
    };
    let head = text(&own.join("HEAD"), MAX_BYTES)?;
    let common = text(&own.join("commondir"), MAX_BYTES).map_or_else(|| own.clone(), |path| own.join(path));
    let commit = head.strip_prefix("ref: ").and_then(|branch| {
        let is_own = |line: &str| Some(line.strip_suffix(branch)?.strip_suffix(' ')?.to_owned());
        text(&common.join(branch), MAX_BYTES)
            .or_else(|| text(&common.join("packed-refs"), MAX_PACKED_BYTES)?.lines().find_map(is_own))
    });
    Some(xxh3_64(format!("{head}\n{}", commit.unwrap_or_default()).as_bytes()))
}

/// Anything but a small, plain file could hold a checkpoint up.
fn text(path: &Path, most: u64) -> Option<String> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() <= most)?;
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}
