//! Ignore files, read through the boundary like any other file.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use batas_boundary::{Dir, Error, printable_path};
use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

use super::{Entry, prefilter::Prefilter};
use crate::{Context, key::os_str, listing::Listing};

const MAX_FILE_BYTES: u64 = 256 << 10;
/// In one folder, a later file overrides an earlier one.
const FILES: [&str; 4] = [".git/info/exclude", ".gitignore", ".ignore", ".rgignore"];

/// The rules in force in one folder. Those of a deeper folder come first.
#[derive(Clone, Default)]
pub(super) struct Ignores {
    innermost: Option<Arc<Level>>,
    is_in_repository: bool,
}

struct Level {
    rules: Gitignore,
    clues: Prefilter,
    /// A path from the walk's top becomes one from this level by losing `below` bytes and gaining `above`.
    below: usize,
    above: Vec<u8>,
    outer: Option<Arc<Level>>,
}

impl Ignores {
    /// The rules of the folders above `top`, up to its repository's root or as far as the policy reaches.
    pub fn above(cx: &Context, top: &Dir) -> Self {
        let is_root = |dir: &Dir| dir.meta_of(Path::new(".git")).is_ok();
        let at_root = || Self { innermost: None, is_in_repository: true };
        if is_root(top) {
            return at_root();
        }
        let whole = cx.policy.in_full(top.shown());
        let names: Vec<_> = whole.iter().filter(|name| *name != ".").collect();
        let (mut ignores, mut path, mut outer) = (Self::default(), PathBuf::new(), None::<Dir>);
        // A relative path may start in the first directory, which then shows as `.`.
        for depth in (0..names.len()).take_while(|_| cx.control.advance(1).is_ok()) {
            let name = depth.checked_sub(1).map(|last| Path::new(names[last]));
            path.extend(name);
            if depth == 0 && whole.has_root() {
                continue;
            }
            // Each is opened from the one above, so that depth costs no more than in a walk. Only a link needs more.
            let shown = if depth == 0 { Path::new(".") } else { &path };
            let by_path = || {
                cx.policy.open_dir(&printable_path(shown)).ok().filter(|dir| cx.policy.in_full(dir.shown()) == shown)
            };
            outer = outer.zip(name).and_then(|(outer, name)| outer.open_dir(name).ok()).or_else(by_path);
            let Some(dir) = &outer else {
                ignores = Self::default();
                continue;
            };
            if is_root(dir) {
                ignores = at_root();
            }
            let above =
                || names[depth..].iter().flat_map(|name| [name.as_encoded_bytes(), b"/"]).flatten().copied().collect();
            ignores.add(dir, 0, above, |_| true);
        }
        ignores
    }

    /// These rules and those of a folder's own files, and whether all of them could be used.
    pub fn within(&self, dir: &Dir, path_bytes: usize, listing: &Listing) -> (Self, bool) {
        let may_exist = |path: &str| listing.has(path.split('/').next().unwrap_or(path).as_bytes()) != Some(false);
        let is_root = may_exist(".git") && dir.meta_of(Path::new(".git")).is_ok();
        let mut ignores = if is_root { Self { innermost: None, is_in_repository: true } } else { self.clone() };
        let is_whole = ignores.add(dir, path_bytes, Vec::new, may_exist);
        (ignores, is_whole)
    }

    pub fn ignores(&self, entry: &Entry) -> bool {
        let levels = std::iter::successors(self.innermost.as_deref(), |level| level.outer.as_deref());
        let verdict = |level: &Level| {
            let matched = |path: &[u8]| match level.clues.may_match(path, entry.name.as_encoded_bytes()) {
                true => level.rules.matched(os_str(path), entry.is_folder()),
                false => Match::None,
            };
            let path = &entry.relative[level.below..];
            let found = if level.above.is_empty() { matched(path) } else { matched(&[&level.above, path].concat()) };
            (!found.is_none()).then(|| found.is_ignore())
        };
        levels.filter_map(verdict).next().unwrap_or(false)
    }

    fn add(
        &mut self,
        dir: &Dir,
        below: usize,
        above: impl FnOnce() -> Vec<u8>,
        may_exist: impl Fn(&str) -> bool,
    ) -> bool {
        if !FILES.into_iter().any(&may_exist) {
            return true;
        }
        // Source archives, Debian's among them, carry such a rule from a repository that is not there.
        let would_hide_all = |line: &str| below == 0 && !self.is_in_repository && matches!(line.trim_end(), "*" | "/*");
        let (mut builder, mut clues, mut is_whole) = (GitignoreBuilder::new("."), Prefilter::default(), true);
        for name in FILES.into_iter().filter(|name| may_exist(name)) {
            let bytes = read(dir, name);
            is_whole &= bytes.is_some();
            let (text, ..) = encoding_rs::UTF_8.decode(bytes.as_deref().unwrap_or_default());
            for line in text.lines().filter(|line| !would_hide_all(line)) {
                // Git, too, passes over a line that it cannot parse.
                let _ = builder.add_line(None, line);
                clues.add(line);
            }
        }
        match builder.build() {
            Ok(rules) if rules.is_empty() => {}
            Ok(rules) => {
                self.innermost =
                    Some(Arc::new(Level { rules, clues, below, above: above(), outer: self.innermost.take() }))
            }
            Err(_) => is_whole = false,
        }
        is_whole
    }
}

/// Empty if there is no such file for the caller; `None` if there is one that cannot be used.
fn read(dir: &Dir, name: &str) -> Option<Vec<u8>> {
    let file = match dir.open_file(Path::new(name)) {
        Ok(file) => file,
        Err(Error::Io { .. }) => return None,
        Err(_) => return Some(Vec::new()),
    };
    let size = Some(file.meta().size).filter(|size| *size <= MAX_FILE_BYTES)?;
    let mut bytes = Vec::with_capacity(size as usize);
    (&file).take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
}

impl Drop for Level {
    /// A loop, since a chain can be too long for the stack.
    fn drop(&mut self) {
        while let Some(mut outer) = self.outer.take().and_then(Arc::into_inner) {
            self.outer = outer.outer.take();
        }
    }
}
