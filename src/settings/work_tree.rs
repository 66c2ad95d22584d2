//! A client that works in one of Git's linked work trees, as `claude -w` does, starts the server there.
//!
//! Its config still names the main checkout. Relative paths must not start in that, or the agent would change the very
//! files that the work tree is there to spare.

use std::{env, fs, path::Path};

use batas_boundary::{Rules, real_directory};

/// Makes the work tree around the working directory the first directory, if it lies in an allowed one.
pub fn put_first(rules: &mut Rules) {
    let Some(here) = env::current_dir().ok().and_then(|here| real_directory(&here).ok()) else { return };
    let Some(tree) = here.ancestors().find(|folder| is_linked_work_tree(folder)) else { return };
    let mut allowed = rules.dirs.iter().chain(&rules.read_only_dirs).chain(&rules.writable_dirs);
    if allowed.any(|dir| real_directory(dir).is_ok_and(|dir| tree.starts_with(dir))) {
        rules.dirs.insert(0, tree.to_owned());
    }
}

/// A submodule has such a file too, but it points into `modules`.
fn is_linked_work_tree(folder: &Path) -> bool {
    let pointer = folder.join(".git");
    let text = pointer.is_file().then(|| fs::read_to_string(pointer).ok()).flatten().unwrap_or_default();
    let target = text.strip_prefix("gitdir:").map(|target| Path::new(target.trim()));
    target.and_then(Path::parent).is_some_and(|parent| parent.ends_with("worktrees"))
}
