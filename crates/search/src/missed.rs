//! Where matches may lie that a walk does not give: behind links, under ignore rules, or elsewhere.

use std::{
    collections::BTreeSet,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use batas_boundary::{Dir, Kind, printable_path};

use super::{
    key::Key,
    skipped::{Skip, Skipped},
    walk::Entry,
};
use crate::Context;

const MAX_LINKS: usize = 32;
const MAX_IGNORED_ENTRIES: u64 = 200_000;

/// The first few links that a glob could have gone on through.
pub(super) struct Links<'a> {
    globs: Vec<&'a str>,
    /// Those that a glob spells out come first.
    met: Mutex<BTreeSet<(Mention, Key)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    ByName,
    ByWildcard,
}

impl<'a> Links<'a> {
    /// No globs stand for everything.
    pub fn new(globs: &[&'a str]) -> Self {
        let globs = globs.iter().map(|glob| glob.trim_start_matches("./")).collect();
        Self { globs, met: Mutex::default() }
    }

    pub fn note(&self, entry: &Entry) {
        if entry.kind != Kind::Link {
            return;
        }
        let path = [entry.relative, b"/"].concat();
        let mention = |glob: &&str| {
            let literal = &glob[..glob.find(['*', '?', '[', '{']).unwrap_or(glob.len())];
            if glob.as_bytes().starts_with(&path) {
                return Some(Mention::ByName);
            }
            let may_pass = !glob.contains('/') || (literal.len() < glob.len() && path.starts_with(literal.as_bytes()));
            may_pass.then_some(Mention::ByWildcard)
        };
        let everything = self.globs.is_empty().then_some(Mention::ByWildcard);
        if let Some(mention) = self.globs.iter().filter_map(mention).min().or(everything) {
            let mut met = self.met.lock().unwrap_or_else(PoisonError::into_inner);
            met.insert((mention, Key::of(entry.relative)));
            if met.len() > MAX_LINKS {
                met.pop_last();
            }
        }
    }

    /// For a search that found nothing. It never tells what lies behind a link that the caller may not follow.
    pub fn advice(&self, cx: &Context, top: &Dir) -> Option<String> {
        let met = self.met.lock().unwrap_or_else(PoisonError::into_inner);
        met.iter().take_while(|_| cx.control.check().is_ok()).find_map(|(mention, key)| {
            let path = printable_path(&key.path_under(top.shown()));
            let is_worth_telling = *mention == Mention::ByName || cx.policy.open_dir(&path).is_ok();
            is_worth_telling.then(|| format!("{path} is a link, which a search does not follow. Give it as `path`."))
        })
    }
}

/// Has a search go on into what is ignored, but only until it finds one match there.
pub(super) struct IgnoredMatch {
    entries_left: AtomicU64,
    is_sought: bool,
    /// Nearly any pattern matches something in `.git`, and hardly any is meant to.
    is_sought_in_git: bool,
}

impl IgnoredMatch {
    pub fn new(is_sought: bool, pattern: &str) -> Self {
        let is_sought_in_git = pattern.split('/').any(|name| name == ".git");
        Self { entries_left: MAX_IGNORED_ENTRIES.into(), is_sought, is_sought_in_git }
    }

    pub fn may_be_in(&self, entry: &Entry) -> bool {
        let fewer = |left: u64| left.checked_sub(1);
        self.is_sought
            && (self.is_sought_in_git || entry.name != ".git")
            && self.entries_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fewer).is_ok()
    }

    /// Counts what a walk skipped. Of the ignored matches it keeps the first, since the others depend on timing.
    pub fn add(&self, skipped: &mut Skipped, reason: Skip, key: Key) {
        match reason {
            Skip::IgnoredMatch if skipped.has(reason) => {}
            Skip::IgnoredMatch => {
                self.entries_left.store(0, Ordering::Relaxed);
                skipped.add(reason, key);
            }
            Skip::Ignored if self.is_sought => {}
            _ => skipped.add(reason, key),
        }
    }

    /// If there was too much to look through.
    pub fn doubt(&self, skipped: &Skipped) -> Option<String> {
        let has_given_up = self.entries_left.load(Ordering::Relaxed) == 0 && !skipped.has(Skip::IgnoredMatch);
        has_given_up.then(|| "Ignore files may have hidden matches. Pass gitignore: false to see them.".to_owned())
    }
}

/// For a call without `path`, which looks only in the first directory.
pub(super) fn other_directories(cx: &Context, path: &str) -> Option<String> {
    let is_partial = path.is_empty() && cx.policy.directories().len() > 1;
    is_partial.then(|| "Only the first allowed directory was searched. Give `path` for another.".to_owned())
}
