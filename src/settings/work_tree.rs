//! A client that works in one of Git's linked work trees, as `claude -w` does, starts the server there.
//!
//! Its config still names the main checkout. Relative paths must not start in that, or the agent would change the very
//! files that the work tree is there to spare.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use batas_boundary::{Rules, real_directory};

/// Makes the work tree around the working directory the first directory, if it lies in an allowed one. If it does not,
/// and relative paths would start in its main checkout, they are refused instead.
pub fn start_there(rules: &mut Rules) {
    let Some(here) = env::current_dir().ok().and_then(|here| real_directory(&here).ok()) else { return };
    let Some((tree, main)) = here.ancestors().find_map(|folder| Some((folder, main_checkout(folder)?))) else { return };
    let named = rules.dirs.iter().chain(&rules.read_only_dirs).chain(&rules.writable_dirs);
    let allowed: Vec<_> = named.filter_map(|dir| real_directory(dir).ok()).collect();
    if allowed.iter().any(|dir| tree.starts_with(dir)) {
        rules.dirs.insert(0, tree.to_owned());
    } else if allowed.first().is_some_and(|first| first.starts_with(main)) {
        (rules.relative_start, rules.relative_paths) = (Some(tree.to_owned()), false);
    }
}

/// `None` unless the folder is a linked work tree. A submodule has such a `.git` file too, but that points into `modules`.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let pointer = Some(folder.join(".git")).filter(|pointer| pointer.is_file())?;
    let own = folder.join(fs::read_to_string(pointer).ok()?.strip_prefix("gitdir:")?.trim());
    let git = own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    real_directory(if git.ends_with(".git") { git.parent()? } else { git }).ok()
}
