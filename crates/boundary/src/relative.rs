//! Paths that replies give from the first allowed directory, where a caller's relative paths start too.

use std::path::{Path, PathBuf};

use crate::{Policy, windows};

impl Policy {
    /// A shown path as it is shown without [`crate::Rules::relative_paths`], for a URI or to go up from.
    pub fn in_full(&self, shown: &Path) -> PathBuf {
        match self.start_of_shown_paths() {
            Some(start) if shown.is_relative() => {
                start.iter().chain(shown.iter().filter(|name| *name != ".")).collect()
            }
            _ => shown.to_owned(),
        }
    }

    /// `None` for a real path outside the first directory, and where paths are not shown from there.
    pub(crate) fn relative(&self, real: &Path) -> Option<PathBuf> {
        Some(join_shown(Path::new("."), real.strip_prefix(self.start_of_shown_paths()?).ok()?))
    }

    pub(crate) fn start_of_shown_paths(&self) -> Option<&Path> {
        self.listed().next().filter(|_| self.rules.relative_paths && !self.hide_paths).map(|root| root.real.as_path())
    }
}

/// Below `.` a path has no `./`, unless it would then be taken for the home folder, a drive or a URI.
pub(crate) fn join_shown(folder: &Path, beneath: &Path) -> PathBuf {
    let Some(first) = beneath.iter().next() else { return folder.to_owned() };
    let needs_dot = || {
        let first = first.to_string_lossy();
        first == "~" || first.eq_ignore_ascii_case("file:") || windows::starts_with_drive(&beneath.to_string_lossy())
    };
    if folder.as_os_str() == "." && !needs_dot() { beneath.to_owned() } else { folder.join(beneath) }
}
