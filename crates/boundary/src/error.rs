//! Why a path gave no handle. Every message is fit to show to the caller.

use std::io;

use crate::Kind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Access denied - {0}")]
    Denied(#[from] Denial),
    #[error("Invalid path: {0}")]
    Invalid(&'static str),
    #[error("ENOENT: no such file or directory: {0}")]
    NotFound(String),
    #[error("Parent directory does not exist: {0}. Make it with create_directory first.")]
    ParentMissing(String),
    #[error("Broken symlink: {0} leads to a target that does not exist")]
    BrokenLink(String),
    #[error("ELOOP: too many levels of links: {0}")]
    LinkLoop(String),
    #[error("Not a regular file: {0} is a {1}")]
    NotAFile(String, Kind),
    #[error("ENOTDIR: not a directory: {0}")]
    NotADirectory(String),
    #[error("Destination already exists: {0}")]
    Exists(String),
    #[error("Ambiguous name in {path}: it looks like {candidates}. Use one of them exactly.")]
    Ambiguous { path: String, candidates: String },
    #[error("{0} is or passes through a link that was not there before")]
    UnexpectedLink(String),
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
}

/// A refusal by the policy. `rule` is for the operator: it may hold a host path, so messages show only those of `--safe`.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("no allowed directories{0}")]
    NoDirectories(&'static str),
    #[error("path outside allowed directories: {path} not in {allowed}")]
    Outside { path: String, allowed: String },
    #[error(
        "path outside allowed directories: {path} not in {allowed}. The client's Roots displaced \
         the directory that the server was started with; --roots ignore or --roots merge keeps it."
    )]
    Displaced { path: String, allowed: String },
    #[error(
        "path outside allowed directories: {path} not in {allowed}. The client's Roots are ignored; the user can \
         add a directory to the server's arguments, or start it with --roots replace."
    )]
    RootsIgnored { path: String, allowed: String },
    #[error("symlink target outside allowed directories: {path} leads out of {allowed}")]
    LinkOutside { path: String, allowed: String },
    #[error("absolute paths, and `..` out of a directory, are not accepted. Start with one of: {0}")]
    NotRelative(String),
    #[error("{0}")]
    Spelling(&'static str),
    #[error("{path} is covered by a deny rule{}", way_past(.rule))]
    Hidden { path: String, rule: String },
    #[error("{path} is protected: it can be read, but not changed or created{}", way_past(.rule))]
    Protected { path: String, rule: String },
    #[error("read-only directory: {path} can be read, but not changed")]
    ReadOnly { path: String, rule: String },
    #[error(
        "{path} holds, or would come to hold, something denied, protected or read-only. \
         Handle its other entries one by one.{}",
        way_past(.rule).trim_start_matches('.')
    )]
    Holds { path: String, rule: String },
    #[error("{0} is an allowed directory itself; name something inside it")]
    AllowedDirectory(String),
    #[error("{0} holds or leads to an allowed directory, so it cannot be moved, deleted or replaced")]
    AboveAllowedDirectory(String),
    #[error(
        "the allowed directory {0} was removed or replaced. \
         Put the directory back, or restart the server."
    )]
    Replaced(String),
}

/// The operator did not write the rules of `--safe`, so a refusal says which one it was, and what lifts it.
fn way_past(rule: &str) -> String {
    if !rule.starts_with("--safe") {
        return String::new();
    }
    format!(". The rule is {rule}; the user can lift it by starting the server with --allow GLOB, or --no-safe.")
}

impl Denial {
    /// The option that caused the refusal, as the operator wrote it.
    pub fn rule(&self) -> Option<&str> {
        match self {
            Self::Hidden { rule, .. }
            | Self::Protected { rule, .. }
            | Self::ReadOnly { rule, .. }
            | Self::Holds { rule, .. } => Some(rule),
            _ => None,
        }
    }
}

impl Error {
    /// Names the cause of a failed system call on `path`, given as the caller may see it.
    pub fn from_io(path: impl Into<String>, source: io::Error) -> Self {
        let path = path.into();
        match source.kind() {
            io::ErrorKind::NotFound => Self::NotFound(path),
            io::ErrorKind::AlreadyExists => Self::Exists(path),
            io::ErrorKind::NotADirectory => Self::NotADirectory(path),
            _ if crate::sys::met_link(&source) => Self::UnexpectedLink(path),
            _ => Self::Io { path, source },
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Self::NotFound(_) | Self::ParentMissing(_) | Self::BrokenLink(_))
    }

    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { source, .. } => Some(source.kind()),
            _ => None,
        }
    }
}
