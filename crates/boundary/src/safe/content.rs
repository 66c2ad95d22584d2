//! The two rules of `--safe` that go by content as well as by name: a `*.key` may be a Keynote presentation, and Git's
//! config is a secret only if it holds a login.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Seek},
};

use super::{git_config, preset::without_end, without_copy_suffix};
use crate::{Kind, sys, view::first_bytes};

const ZIP_START: &[u8] = b"PK\x03\x04";
pub const GIT_CONFIGS: [&str; 3] = ["config", "config.worktree", ".gitconfig"];

/// What is at a name, or would be.
pub(crate) enum Content {
    /// A folder, or nothing.
    None,
    /// As much of a file as was asked for.
    Start(Vec<u8>),
    Unknown,
}

impl Content {
    /// Looks through the handle that the entry will be opened from, so that no rename above it can come between.
    pub fn at(dir: &File, name: &OsStr, most: u64) -> Self {
        match sys::stat(dir, name).map(|meta| meta.kind) {
            Ok(Kind::Directory) => Self::None,
            _ => Self::starting(first_bytes(dir, name, most)),
        }
    }

    pub fn in_file(mut file: &File, most: u64) -> Self {
        let mut start = Vec::new();
        Self::starting(file.rewind().and_then(|()| file.take(most).read_to_end(&mut start)).ok().map(|_| start))
    }

    pub fn starting(start: Option<Vec<u8>>) -> Self {
        start.map_or(Self::Unknown, Self::Start)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ContentRule {
    Key,
    GitConfig,
}

impl ContentRule {
    pub fn on(folded_path: &str) -> Option<Self> {
        let (folder, name) = without_copy_suffix(folded_path).rsplit_once('/')?;
        let is_gits = || name == ".gitconfig" || folder.ends_with("/.config/git") || folded_path.contains("/.git/");
        match name {
            _ if name.ends_with(".key") => Some(Self::Key),
            _ if GIT_CONFIGS.contains(&name) && is_gits() => Some(Self::GitConfig),
            _ => None,
        }
    }

    /// The rule's name if it denies the entry, of which `look` gives so many bytes.
    pub fn denying(self, look: impl FnOnce(u64) -> Content) -> Option<&'static str> {
        match self {
            Self::Key => match look(ZIP_START.len() as u64) {
                Content::None => None,
                Content::Start(start) if start == ZIP_START => None,
                Content::Start(_) | Content::Unknown => Some("--safe (deny *.key)"),
            },
            Self::GitConfig => {
                matches!(look(git_config::MAX_BYTES), Content::Start(all) if git_config::holds_login(&all))
                    .then_some("--safe (deny a Git config that holds a login)")
            }
        }
    }
}

/// Whether a [`ContentRule`] could be on a path that ends in this name.
pub(crate) fn goes_by_content(name: &[u8]) -> bool {
    without_end(name, ".key").is_some() || GIT_CONFIGS.iter().any(|config| name.eq_ignore_ascii_case(config.as_bytes()))
}
