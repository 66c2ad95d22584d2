//! `--allow`, which lifts the rules of `--safe`.
//!
//! A deny glob that matches too much only refuses too much, so it is tried on every spelling and on the folders above
//! an allowed directory. Here that would widen access. So no link in a glob is followed, and `--allow tests` does not
//! lift every rule for a project that happens to lie in a folder named `tests`.

use crate::{
    Directory, RulesError,
    globs::{Globs, GlobsBuilder, at_any_level, is_anchored},
    names::{beneath, folded_folder},
};

#[derive(Clone)]
pub(crate) struct Allow {
    anchored: Globs,
    floating: Globs,
    /// The folded real and given paths of each allowed directory.
    directories: Vec<[String; 2]>,
}

impl Allow {
    pub fn new(globs: &[String]) -> Result<Self, RulesError> {
        let build = |anchored: bool| {
            let mut builder = GlobsBuilder::new("allow").following_no_links();
            for glob in globs.iter().filter(|glob| is_anchored(glob) == anchored) {
                builder.add(glob, String::new())?;
            }
            builder.build()
        };
        Ok(Self { anchored: build(true)?, floating: build(false)?, directories: Vec::new() })
    }

    pub fn for_directories(&self, directories: &[Directory]) -> Self {
        let names = |dir: &Directory| [&dir.real, &dir.given].map(folded_folder);
        Self { directories: directories.iter().map(names).collect(), ..self.clone() }
    }

    /// Whether a folded path is exempt from a rule that matched `matched`, which is that path or a folder above it.
    pub fn lifts(&self, path: &str, matched: &str) -> bool {
        if self.anchored.is_empty() && self.floating.is_empty() {
            return false;
        }
        let covers = |globs: &Globs, path: &str| at_any_level(path, |level| globs.matching(level)).is_some();
        let lifts_in = |directory: &String, names: &[String; 2]| {
            let Some(beneath) = beneath(path, directory) else { return false };
            names.iter().any(|name| {
                let path = format!("{name}{beneath}");
                // The folders above the directory count only against a rule that matched up there itself.
                let start = if matched.len() > directory.len() { name.rfind('/').unwrap_or(0) } else { 0 };
                covers(&self.anchored, &path) || covers(&self.floating, &path[start..])
            })
        };
        self.directories.iter().any(|names| names.iter().any(|directory| lifts_in(directory, names)))
    }
}
