//! A temporary folder whose `p` is the usual allowed directory.

use std::{
    fmt::Debug,
    fs, io,
    ops::ControlFlow,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use batas_boundary::{Denial, Directory, Error, Policy, Result, Rules, printable, real_directory};
use tempfile::TempDir;

pub struct Tree {
    _folder: TempDir,
    pub top: PathBuf,
}

impl Tree {
    /// An entry is `folder/`, `link -> target` or a file that holds its own path. `@` in a target is the top.
    pub fn new(entries: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tree = Self { top: real_directory(folder.path()).unwrap(), _folder: folder };
        ["p/"].iter().chain(entries).for_each(|entry| tree.add(entry));
        tree
    }

    pub fn add(&self, entry: &str) {
        let (name, target) = entry.split_once(" -> ").map_or((entry, None), |(name, target)| (name, Some(target)));
        let path = self.at(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match target {
            Some(target) => symlink(self.text(target), path),
            None if name.ends_with('/') => fs::create_dir_all(path),
            None => fs::write(path, name),
        }
        .unwrap();
    }

    pub fn at(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.top.join(relative)
    }

    /// With the top folder in place of a leading `@`.
    pub fn text(&self, text: &str) -> String {
        text.strip_prefix('@').map_or(text.to_owned(), |rest| format!("{}{rest}", self.top.display()))
    }

    /// Rules from flags as the program takes them. With no directory among them, `p` is allowed.
    pub fn rules(&self, flags: &[&str]) -> Rules {
        let mut rules = Rules::default();
        for flag in flags {
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("--deny", glob) => rules.deny.push(self.text(glob)),
                ("--protect", glob) => rules.protect.push(self.text(glob)),
                ("--allow", glob) => rules.allow.push(self.text(glob)),
                ("--read-only-dir", dir) => rules.read_only_dirs.push(self.at(dir)),
                ("--writable-dir", dir) => rules.writable_dirs.push(self.at(dir)),
                ("--audit", file) => rules.private.push(self.at(file)),
                ("--read-only", _) => rules.read_only = true,
                ("--safe", _) => rules.safe = true,
                ("--hide-paths", _) => rules.hide_paths = true,
                (dir, _) => rules.dirs.push(self.at(dir)),
            }
        }
        if rules.dirs.is_empty() {
            rules.dirs.push(self.at("p"));
        }
        rules
    }

    #[track_caller]
    pub fn policy(&self, flags: &[&str]) -> Policy {
        let (policy, skipped) = Policy::new(&self.rules(flags)).unwrap();
        assert!(skipped.is_empty(), "{skipped:?}");
        policy
    }

    pub fn with_roots(&self, policy: &Policy, roots: &[&str]) -> Policy {
        policy.with_directories(roots.iter().map(|root| Directory::resolve(&self.at(root)).unwrap()).collect())
    }
}

pub fn read(policy: &Policy, path: &str) -> Result<String> {
    Ok(io::read_to_string(&policy.open_file(path)?).unwrap())
}

pub fn list(policy: &Policy, path: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    policy.open_dir(path)?.list(|name, _| {
        names.push(printable(name).into_owned());
        ControlFlow::Continue(())
    })?;
    names.sort();
    Ok(names)
}

pub fn place(policy: &Policy, path: &str) -> Result<PathBuf> {
    Ok(policy.slot(path)?.location().path())
}

pub fn rename(policy: &Policy, from: &str, to: &str) -> Result<()> {
    policy.rename(&policy.entry_slot(from)?, &policy.entry_slot(to)?, &|| true, || Ok(()))
}

#[track_caller]
pub fn denial<T: Debug>(outcome: Result<T>) -> Denial {
    match outcome {
        Err(Error::Denied(denial)) => denial,
        other => panic!("not denied: {other:?}"),
    }
}
