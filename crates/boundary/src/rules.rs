//! What the operator asked for, before any of it is checked against the disk.

use std::{io, path::PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// The allowed directories in the order given. Relative paths start at the first.
    pub dirs: Vec<PathBuf>,
    /// Allowed as well, and read-only.
    pub read_only_dirs: Vec<PathBuf>,
    /// Allowed as well, and writable even inside a read-only directory.
    pub writable_dirs: Vec<PathBuf>,
    pub read_only: bool,
    pub deny: Vec<String>,
    pub protect: Vec<String>,
    /// Adds the rules in [`crate::safe`].
    pub safe: bool,
    /// Lifts the rules of `safe`, and no others, for what matches.
    pub allow: Vec<String>,
    pub hide_paths: bool,
    /// Shows what is in the first directory by its path from there. `hide_paths` comes before this.
    pub relative_paths: bool,
    /// Where relative paths start instead. It grants nothing, so if it is outside they are refused.
    pub relative_start: Option<PathBuf>,
    /// The server's own files and folders, which are always denied.
    pub private: Vec<PathBuf>,
    /// A directory that the server opens by its name under another policy. No change may lead that name elsewhere.
    pub notes: Option<PathBuf>,
}

/// Rules that would give other access than was meant. Each names the value at fault.
#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    #[error("--{option} {path:?} cannot be used: {source}")]
    Directory { option: &'static str, path: PathBuf, source: io::Error },
    #[error("{0:?} is given as both --read-only-dir and --writable-dir")]
    MarkedBothWays(PathBuf),
    #[error("--read-only contradicts --writable-dir {0:?}; use --read-only-dir for the rest")]
    ReadOnlyAndWritable(PathBuf),
    #[error("--{option} {glob:?} is not a usable glob: {reason}")]
    Glob { option: &'static str, glob: String, reason: String },
}

/// How strongly a rule holds an entry, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Restriction {
    Protected,
    Denied,
}
